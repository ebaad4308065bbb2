"""Cancelling fits, and stopping the server."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from tests.faults import calls
from tests.server import Server
from tests.worker.support import eventually, gone

ENDLESS = {
    "libsvm": ("/svm/fit", {"solver": "libsvm", "C": 1e6}),
    "kernel": ("/svm/fit", {"kernel": "rbf", "C": 1e6}),
    "tuning": ("/svm/tune", {"C": np.geomspace(1, 1e4, 400).tolist(), "folds": 10}),
    "perceptron": ("/perceptron/train", {"epochs": 100_000}),
}


@pytest.fixture(scope="module")
def server():
    with Server("--in-memory", "--workers", 2) as server:
        yield server


@pytest.fixture(scope="module")
def noise(server):
    return calls.noise(server.client, 30_000, 8)


def cpu_seconds(server):
    return {worker.pid: sum(worker.cpu_times()[:2]) for worker in server.workers()}


def working(server):
    """The workers that use the CPU over the next moment."""
    before = cpu_seconds(server)
    time.sleep(0.25)
    return {pid for pid, used in cpu_seconds(server).items() if used > before.get(pid, 0) + 0.02}


def start_endless(server, dataset, kind):
    """Gives the job's id, once it has had a worker to itself for a while."""
    calls.fit(server.client)
    eventually(lambda: not working(server), 240)
    before = sum(cpu_seconds(server).values())
    path, fields = ENDLESS[kind]
    id = calls.post(server.client, path, {"dataset": dataset, **fields}, headers=calls.ASYNC)["id"]
    eventually(lambda: sum(cpu_seconds(server).values()) > before + 1.5)
    return id


@pytest.mark.parametrize("kind", ENDLESS)
def test_cancelling_any_fit_frees_the_cpu(server, noise, kind):
    id = start_endless(server, noise, kind)
    assert calls.post(server.client, f"/jobs/{id}/cancel", None)["state"] == "cancelled"
    eventually(lambda: not working(server))
    assert calls.fit(server.client)["solver"]["converged"]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_no_worker_outlives_a_server_in_mid_libsvm(how):
    with Server("--in-memory", "--workers", 1, popen={"start_new_session": True}) as server:
        start_endless(server, calls.noise(server.client, 5000, 8), "libsvm")
        workers = server.workers()
        os.killpg(server.process.pid, how)  # as a terminal sends it
        server.process.wait(30)
        eventually(lambda: all(gone(worker.pid) for worker in workers))
        assert "Traceback" not in server.log


def test_sigterm_answers_those_who_wait_and_their_jobs_go_on(tmp_path):
    with Server("--data-dir", tmp_path, "--workers", 1) as server, ThreadPoolExecutor() as threads:
        path, body = calls.large_fit(server.client)
        running = calls.under_way(server.client, *calls.slow_training(server.client))
        waiting = threads.submit(server.client.post, path, json=body)
        eventually(lambda: len(calls.everything(server.client, "jobs")) == 2)
        workers = server.workers()
        assert server.stop() == 0
        assert all(gone(worker.pid) for worker in workers)
        assert "Traceback" not in server.log
    with Server("--data-dir", tmp_path, "--workers", 1) as server:
        queued = calls.everything(server.client, "jobs")[0]["id"]
        assert waiting.result().status_code == 503
        assert queued in waiting.result().json()["detail"]
        models = [calls.ended(server.client, id)["model_id"] for id in (queued, running)]
        assert [model["id"] for model in calls.everything(server.client, "models")] == models


def test_a_second_server_on_a_folder_is_refused(tmp_path):
    with Server("--data-dir", tmp_path, "--workers", 1) as first:
        with pytest.raises(RuntimeError, match="marginline: Another Marginline server"):
            Server("--data-dir", tmp_path)
        assert calls.fit(first.client)


UNCLOSED_SCRIPT = """
import psutil
from fastapi.testclient import TestClient
from marginline import Settings, create_app
client = TestClient(create_app(Settings(in_memory=True, workers=1)))
rows = {"X": [[0], [1]] * 5000, "y": [0, 1] * 5000}
assert client.post("/svm/fit", json={"dataset": rows}).status_code == 201
endless = {"dataset": rows, "epochs": 100_000}
client.post("/perceptron/train", json=endless, headers={"Prefer": "respond-async"})
print(*(child.pid for child in psutil.Process().children()))
"""


def test_a_script_that_never_closes_its_client_ends_silently():
    command = [sys.executable, "-W", "error", "-c", UNCLOSED_SCRIPT]
    script = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (script.returncode, script.stderr) == (0, "")
    workers = [int(pid) for pid in script.stdout.split()]
    assert workers
    assert not any(map(psutil.pid_exists, workers))
