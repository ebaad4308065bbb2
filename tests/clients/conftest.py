import os
import subprocess
import venv
from pathlib import Path

import pytest

from tests.api.calls import ASYNC, TWO_POINTS, ok, wait_for
from tests.server import Server


@pytest.fixture(scope="session")
def run_apart(pytestconfig, tmp_path_factory):
    """Runs a command of the clients' own virtual environment, which is kept between runs."""
    folder, scratch = pytestconfig.cache.mkdir("clients"), tmp_path_factory.mktemp("clients")
    variables = os.environ | {
        "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(scratch),
        "NO_PROXY": "127.0.0.1",
    }

    def run(*command):
        done = subprocess.run(command, cwd=scratch, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    if not (folder / "bin/pip").exists():
        venv.create(folder, with_pip=True)
    run("pip", "install", "--no-compile", "-r", Path(__file__).with_name("requirements.txt"))
    return run


@pytest.fixture(scope="session")
def server():
    with Server("--in-memory", "--workers", 1) as server:
        yield server


@pytest.fixture(scope="session")
def job(server):
    """One that has trained a perceptron named `demo`."""
    body = {"dataset": TWO_POINTS, "epochs": 3, "name": "demo"}
    queued = ok(server.client.post("/perceptron/train", json=body, headers=ASYNC))
    return wait_for(server.client, queued, "succeeded")
