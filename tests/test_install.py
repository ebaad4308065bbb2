"""The package works outside the checkout, from a plain script with no `__main__` guard."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import sys
from contextlib import nullcontext

{prelude}
from fastapi.testclient import TestClient
import marginline
from marginline import Settings, create_app

assert "installed" in marginline.__file__
client = TestClient(create_app(Settings(in_memory=True)))
with {context}:
    body = dict(dataset=dict(X=[[0, 0], [6, 8]], y=[0, 1]))
    model = client.post("/svm/fit", json=body).json()
    [lines] = client.get(f"/models/{{model['id']}}/margins").json()["separators"]
    print(round(lines["margin"], 9))
    assert client.get("/").is_success and client.get("/dashboard/icon.svg").is_success
assert not {{"ray", "psycopg", "numba", "sklearn", "polars", "matplotlib"}} & set(sys.modules)
"""
ONLY_HTTPX = """
import warnings
sys.modules["httpx2"] = None
warnings.filterwarnings("ignore", ".*httpx")
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    target = tmp_path_factory.mktemp("installed")
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--quiet"]
    source = Path(__file__).parents[1]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "--target", target, source], check=True
    )
    return target


@pytest.mark.parametrize(
    ("context", "prelude"), [("client", ""), ("nullcontext()", ONLY_HTTPX)], ids=["with", "bare"]
)
def test_a_script_uses_the_installed_wheel(installed, tmp_path, context, prelude):
    (tmp_path / "script.py").write_text(SCRIPT.format(context=context, prelude=prelude))
    run = subprocess.run(
        [sys.executable, "script.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(installed)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, "5.0\n", "")
