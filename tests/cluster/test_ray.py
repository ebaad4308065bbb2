import subprocess
import sys
from pathlib import Path

import pytest

from tests.cluster.ray_cluster import isolated, obstacle
from tests.worker.support import ROOT


@pytest.mark.slow
@pytest.mark.timeout(960)  # each scenario has the usual limit
def test_the_scenarios_on_a_cluster_of_two_nodes():
    if reason := obstacle():
        pytest.skip(reason)
    scenarios = Path(__file__).with_name("scenarios.py")
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--tb=short", scenarios]
    assert subprocess.run(isolated(command), cwd=ROOT, timeout=900).returncode == 0
