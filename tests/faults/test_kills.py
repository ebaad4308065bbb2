"""kill -9 at random moments under writes. MARGINLINE_TEST_ROUNDS sets how many times."""

import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import cache
from itertools import count

import httpx
import numpy as np
import psutil

from marginline.data import table_from_arrays
from marginline.learn import fit
from marginline.limits import Limits
from marginline.schemas.params import PerceptronParams, SvmParams
from marginline.settings import Settings
from marginline.store import Store
from tests.faults import calls
from tests.server import Server
from tests.store import samples
from tests.worker.support import eventually, gone

ROUNDS = int(os.environ.get("MARGINLINE_TEST_ROUNDS", 6))
LEARNERS = {"/svm/fit": SvmParams(), "/perceptron/train": PerceptronParams()}


def rows(seed):
    X = np.random.default_rng(seed).normal(size=(60, 2))
    return {"X": X.tolist(), "y": (X.sum(axis=1) > 0).tolist()}


@cache
def true_scores(path, seed):
    """Of the same fit, made in this process."""
    table = table_from_arrays(**rows(seed), features=None, limits=Limits())
    return fit(table, LEARNERS[path], Limits()).predict(np.array([[0.5, 1], [3, -2]])).scores


class Writers:
    """Clients that write without pause, and remember what the server acknowledged."""

    def __init__(self):
        self.datasets, self.models, self.jobs, self.deleted = {}, {}, set(), set()
        self.requests = {}  # by the name of the model, acknowledged or not
        self.acknowledged = threading.Event()
        self._names = count()

    def repeat(self, write, client, stop):
        with suppress(httpx.TransportError):
            while not stop.is_set():
                write(client)

    def train(self, client):
        number = next(self._names)
        path, seed = self.requests[f"m{number}"] = list(LEARNERS)[number % 2], number % 7
        body = {"dataset": rows(seed), "name": f"m{number}"}
        if number % 3:
            model = calls.post(client, path, body)
            self.models[model["id"]] = model
            self.acknowledged.set()
        else:
            self.jobs.add(calls.post(client, path, body, headers=calls.ASYNC)["id"])

    def upload(self, client):
        """Datasets that are kept as files. Most are deleted again, to keep the folder small."""
        dataset = calls.post(client, "/datasets/generate", {"kind": "xor", "rows": 400_000})
        if next(self._names) % 8:
            assert client.delete(f"/datasets/{dataset['id']}").is_success
            self.deleted.add(dataset["id"])
        else:
            self.datasets[dataset["id"]] = dataset


def write_and_kill(server, writers, chance, victim):
    stop = threading.Event()
    writers.acknowledged.clear()
    with ThreadPoolExecutor() as threads:
        writes = (writers.train, writers.train, writers.upload)
        running = [threads.submit(writers.repeat, write, server.client, stop) for write in writes]
        try:
            assert writers.acknowledged.wait(120)
            time.sleep(chance.uniform(0, 1.5))
            workers = server.workers()
            if victim == "server":
                server.kill()
                eventually(lambda: all(gone(worker.pid) for worker in workers))
            else:
                with suppress(psutil.NoSuchProcess):
                    chance.choice(workers).kill()
                time.sleep(0.2)
        finally:
            stop.set()
    for writer in running:
        writer.result()


def check_answers(client, writers):
    jobs = [calls.ended(client, job["id"]) for job in calls.everything(client, "jobs")]
    models = {model["id"]: model for model in calls.everything(client, "models")}
    datasets = {dataset["id"]: dataset for dataset in calls.everything(client, "datasets")}
    assert writers.jobs <= {job["id"] for job in jobs}
    assert Counter(job["model_id"] for job in jobs) == Counter(models.keys())
    assert len({model["name"] for model in models.values()}) == len(models)
    assert all(models[id] == model for id, model in writers.models.items())
    assert all(datasets[id] == dataset for id, dataset in writers.datasets.items())
    assert not writers.deleted & datasets.keys()
    for id, model in models.items():
        expected = true_scores(*writers.requests[model["name"]])
        np.testing.assert_allclose(calls.scores(client, id), expected, rtol=1e-9)
        assert model["dataset_id"] in datasets
    return datasets.keys(), models.keys()


def test_nothing_acknowledged_is_lost_duplicated_or_half_written(tmp_path):
    chance, writers, server = random.Random(0), Writers(), None
    with ExitStack() as stack:
        for victim in [*(["server", "worker", "server"] * ROUNDS)[:ROUNDS], None]:
            if server is None or server.process.poll() is not None:
                server = stack.enter_context(Server("--data-dir", tmp_path, "--workers", 2))
            if victim:
                write_and_kill(server, writers, chance, victim)
        datasets, models = check_answers(server.client, writers)
    with closing(Store(Settings(data_dir=tmp_path))) as store:
        assert all(store.datasets.load(id) for id in datasets)  # each against its checksum
        eventually(lambda: samples.blob_ids(store) == datasets | models)
        with store.database.read() as connection:
            assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
    print(f"{ROUNDS} kills, {len(models)} models, {len(datasets) + len(writers.deleted)} datasets")
