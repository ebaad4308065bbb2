"""The variables and limits that a container is given."""

import json
import os
import subprocess
import sys

import psutil
import pytest
from pydantic import ValidationError

from marginline.limits import MB
from marginline.settings import Settings
from tests.deploy.sandbox import sandbox

SERVICE_LINKS = {
    "MARGINLINE_SERVICE_HOST": "10.0.0.11",
    "MARGINLINE_SERVICE_PORT": "80",
    "MARGINLINE_SERVICE_PORT_HTTP": "80",
    "MARGINLINE_PORT": "tcp://10.0.0.11:80",
    "MARGINLINE_PORT_80_TCP": "tcp://10.0.0.11:80",
    "MARGINLINE_PORT_80_TCP_PROTO": "tcp",
    "MARGINLINE_PORT_80_TCP_PORT": "80",
    "MARGINLINE_PORT_80_TCP_ADDR": "10.0.0.11",
    "MARGINLINE_DATABASE_PORT": "tcp://10.0.0.12:5432",
}
DEFAULTS = """
import json
from marginline.machine import cores
from marginline.settings import Settings

settings = Settings()
print(json.dumps({"cores": cores(), **settings.model_dump(mode="json")}))
"""


def test_the_variables_that_kubernetes_adds_change_nothing(monkeypatch):
    plain = Settings()
    for name, value in SERVICE_LINKS.items():
        monkeypatch.setenv(name, value)
    assert Settings() == plain
    assert Settings(port=9000).port == 9000

    monkeypatch.setenv("MARGINLINE_PORT", "eighty")
    with pytest.raises(ValidationError, match="port"):
        Settings()


def defaults_under(folder, files):
    """The default settings of a process whose control group has these files."""
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(f"{content}\n")
    prefix = sandbox("--dev-bind", "/", "/", "--ro-bind", folder, "/sys/fs/cgroup")
    return json.loads(subprocess.check_output([*prefix, sys.executable, "-c", DEFAULTS]))


def version_1(quota, memory):
    cpu = {"cpu/cpu.cfs_quota_us": quota, "cpu/cpu.cfs_period_us": 100_000}
    return cpu | {"memory/memory.limit_in_bytes": memory}


def version_2(quota, memory):
    return {"cpu.max": f"{quota} 100000", "memory.max": memory}


@pytest.mark.slow
@pytest.mark.parametrize("files", [version_1(50_000, 1024 * MB), version_2(50_000, 1024 * MB)])
def test_defaults_follow_the_limits_of_a_container(tmp_path, files):
    found = defaults_under(tmp_path, files)
    assert (found["cores"], found["workers"]) == (1, 1)
    assert (found["max_worker_bytes"], found["max_registry_bytes"]) == (512 * MB, 128 * MB)


@pytest.mark.slow
@pytest.mark.parametrize("files", [version_1(-1, 2**63 - 4096), version_2("max", "max")])
def test_with_no_limits_they_follow_the_machine(tmp_path, files):
    found = defaults_under(tmp_path, files)
    assert found["cores"] == len(os.sched_getaffinity(0))
    assert found["max_worker_bytes"] == psutil.virtual_memory().total // 2
