"""Requests that the tests of faults share."""

import numpy as np

from tests.worker.support import eventually

ASYNC = {"Prefer": "respond-async"}
TWO_ROWS = {"X": [[0, 0], [6, 8]], "y": [0, 1]}


def post(client, path, body, **options):
    response = client.post(path, json=body, **options)
    assert response.is_success, response.text
    return response.json()


def everything(client, collection):
    page = client.get(f"/{collection}").json()
    items = page["items"]
    while page["next"]:
        page = client.get(f"/{collection}", params={"cursor": page["next"]}).json()
        items += page["items"]
    return items


def noise(client, rows, columns):
    """The id of a dataset with random labels, which is slow to fit."""
    random = np.random.default_rng(0)
    X, y = random.normal(size=(rows, columns)).round(3), random.integers(2, size=rows)
    return post(client, "/datasets", {"X": X.tolist(), "y": y.tolist()})["id"]


def fit(client, **fields):
    return post(client, "/svm/fit", {"dataset": TWO_ROWS, **fields})


def large_fit(client):
    """A request that is soon done, yet too large to pass other jobs."""
    dataset = post(client, "/datasets/generate", {"kind": "moons", "rows": 100_000})["id"]
    return "/svm/fit", {"dataset": dataset}


def scores(client, model):
    return post(client, f"/models/{model}/predict", {"X": [[0.5, 1], [3, -2]]})["scores"]


def job(client, id):
    return client.get(f"/jobs/{id}").json()


def under_way(client, path, body):
    """Start a job, and give its id once it has made progress."""
    id = post(client, path, body, headers=ASYNC)["id"]
    eventually(lambda: job(client, id)["progress"] > 0 or job(client, id)["finished_at"])
    assert job(client, id)["state"] == "running"
    return id


def ended(client, id):
    eventually(lambda: job(client, id).get("finished_at"), 120)
    return job(client, id)


def slow_training(client):
    """A request that takes a second or two and reports all the while."""
    dataset = post(client, "/datasets/generate", {"kind": "moons", "rows": 20_000})["id"]
    return "/perceptron/train", {"dataset": dataset, "epochs": 3000}
