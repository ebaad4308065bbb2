"""Run by `test_ray.py`, inside a network namespace. They share one cluster, in order."""

import os
import time
from contextlib import closing

import pytest

from marginline.errors import InvalidInput, TooLarge
from marginline.limits import MB
from marginline.settings import Settings
from marginline.worker.calls import Call, Kept
from marginline.worker.cluster import Cluster
from marginline.worker.pending import Lane, PendingCall
from tests.cluster.ray_cluster import RayCluster
from tests.faults import calls
from tests.server import Server
from tests.worker import functions
from tests.worker.support import eventually, gone, path_with_tests


@pytest.fixture(scope="module")
def cluster():
    os.environ["PYTHONPATH"] = path_with_tests()
    with RayCluster(nodes=2) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def local():
    with Server("--in-memory", "--workers", 1) as server:
        yield server.client


@pytest.fixture(scope="module")
def client(cluster):
    with Server("--in-memory", env=cluster.environment) as server:
        yield server.client
        print(server.log)


def has_workers(client):
    return client.get("/health/ready").json()["workers"]


def outcome(client, path, fields, rows):
    dataset = calls.post(client, "/datasets/generate", {"kind": "moons", "rows": rows})["id"]
    return essence(client, calls.post(client, path, {"dataset": dataset, **fields})["id"])


def essence(client, id):
    model = client.get(f"/models/{id}").json()
    return model["separators"], model["metrics"], model.get("tuning"), calls.scores(client, id)


def test_calls_behave_as_they_do_locally(cluster, monkeypatch, tmp_path_factory):
    for name, value in cluster.environment.items():
        monkeypatch.setenv(name, value)
    with closing(Cluster(Settings(max_worker_bytes=600 * MB), Call(functions.nothing))) as engine:

        def submit(function, *args):
            pending = PendingCall(Call(function, args), Lane.JOB)
            engine.submit(pending)
            return pending

        engine.start()
        eventually(lambda: engine.width == 2)
        loads, held = [], tmp_path_factory.mktemp("held")
        holding = [submit(functions.hold_the_gil, held) for _ in range(2)]
        eventually(lambda: len(functions.signed_in(held)) == 2)
        kept = Kept("a", lambda: loads.append(1) or b"abc", functions.decode)
        assert submit(functions.echo, kept).result(60) == b"ABC"  # with every CPU taken
        for future in holding:
            engine.stop(future)
        eventually(lambda: all(map(gone, functions.signed_in(held))))

        echoes = [submit(functions.echo, kept) for _ in range(4)]
        assert ([echo.result(60) for echo in echoes], loads) == ([b"ABC"] * 4, [1])
        assert isinstance(submit(functions.refuse).exception(60), InvalidInput)
        assert isinstance(submit(functions.hoard, 600 * MB).exception(60), TooLarge)
        always = tmp_path_factory.mktemp("always")
        assert "3 times" in str(submit(functions.die, always, 100).exception(60))


@pytest.mark.parametrize(
    ("path", "fields", "rows"),  # too many rows for a small job, which the server would run itself
    [
        ("/svm/fit", {}, 70_000),
        ("/svm/fit", {"kernel": "rbf"}, 3000),
        ("/perceptron/train", {}, 70_000),
        ("/svm/tune", {}, 600),
    ],
)
def test_models_equal_the_local_ones(client, local, path, fields, rows):
    assert outcome(client, path, fields, rows) == outcome(local, path, fields, rows)


def test_a_cancel_or_a_time_limit_stops_the_task(client, cluster):
    endless = {"dataset": calls.noise(client, 20_000, 2), "epochs": 100_000}
    id = calls.under_way(client, "/perceptron/train", endless)
    [worker] = cluster.busy_workers()
    calls.post(client, f"/jobs/{id}/cancel", None)
    eventually(lambda: gone(worker.pid))
    assert "train_error" in client.get(f"/jobs/{id}/events").text

    refusal = client.post("/perceptron/train", json=endless | {"time_limit": 1})
    assert refusal.json()["title"] == "Time limit reached"
    eventually(lambda: not cluster.busy_workers())


def test_a_tuning_survives_the_loss_of_a_node(client, local, cluster):
    def tuning(client):
        fields = {"kernel": "rbf", "C": [1, 3, 10], "gamma": [0.1, 0.3, 1], "folds": 10}
        return "/svm/tune", {"dataset": calls.noise(client, 5000, 2), **fields}

    def caught_on_both_nodes():
        """A tuning's id, unless it ends before a node whose worker was killed above joins in."""
        id = calls.post(client, *tuning(client), headers=calls.ASYNC)["id"]
        while not calls.job(client, id)["finished_at"]:
            if len(cluster.busy_workers()) == 2:
                return id
        return None

    id = eventually(caught_on_both_nodes, 120)
    cluster.kill_node()
    survivor = essence(client, calls.ended(client, id)["model_id"])
    assert survivor == essence(local, calls.post(local, *tuning(local))["id"])


def test_jobs_wait_while_the_cluster_is_away(client, cluster):
    model = calls.fit(client)["id"]
    interrupted = calls.under_way(client, *calls.slow_training(client))
    cluster.kill()
    eventually(lambda: not has_workers(client))
    assert calls.scores(client, model)

    with Server("--in-memory", env=cluster.environment) as newcomer:
        request = calls.large_fit(newcomer.client)
        queued = calls.post(newcomer.client, *request, headers=calls.ASYNC)["id"]
        assert calls.fit(newcomer.client)["solver"]["converged"]  # a small job needs no cluster
        time.sleep(2)
        assert not has_workers(newcomer.client)
        assert calls.job(newcomer.client, queued)["state"] == "queued"
        assert calls.job(client, interrupted)["state"] == "queued"
        cluster.start()
        assert calls.ended(newcomer.client, queued)["state"] == "succeeded"
    assert calls.ended(client, interrupted)["state"] == "succeeded"
    assert has_workers(client)
