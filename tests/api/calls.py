"""Short forms of the calls that many tests make."""

import json
import time

import numpy as np

LEVELS = {"boundary": 0, "margin_negative": -1, "margin_positive": 1}
ASYNC = {"Prefer": "respond-async"}
TWO_POINTS = {"X": [[0, 0], [6, 8]], "y": [0, 1]}


def ok(response, status=None):
    assert response.status_code in ([status] if status else [200, 201, 202]), response.text
    return json.loads(response.text, parse_constant=lambda name: 1 / 0)


def refused(response, status=422):
    """The problem's detail."""
    assert response.status_code == status, response.text
    kind = "json" if "/v2/" in f"{response.url.path}/" else "problem+json"
    assert response.headers["content-type"] == f"application/{kind}"
    assert response.json()["status"] == status
    return response.json()["detail"]


def rows(X, y):
    return {"X": np.asarray(X).tolist(), "y": np.asarray(y).tolist()}


def upload(client, content, **query):
    return ok(client.post("/datasets", content=content, params=query), 201)


def generate(client, kind="fixed_covariance", **fields):
    return ok(client.post("/datasets/generate", json={"kind": kind, **fields}), 201)["id"]


def fit(client, dataset, **fields):
    return ok(client.post("/svm/fit", json={"dataset": dataset, **fields}), 201)


def train(client, dataset, **fields):
    return ok(client.post("/perceptron/train", json={"dataset": dataset, **fields}), 201)


def predict(client, model, **body):
    return ok(client.post(f"/models/{model['id']}/predict", json=body))


def read(client, model, what="margins", **query):
    return ok(client.get(f"/models/{model['id']}/{what}", params=query))


def wait_for(client, job, *states):
    deadline = time.monotonic() + 120
    while (job := ok(client.get(f"/jobs/{job['id']}")))["state"] not in states:
        assert time.monotonic() < deadline, job
        time.sleep(0.02)
    return job


def events(response):
    """Each server-sent event as (name, id, data)."""
    blocks = [block for block in response.text.split("\n\n") if block.startswith("event")]
    fields = [dict(line.split(": ", 1) for line in block.splitlines()) for block in blocks]
    return [(each["event"], each.get("id"), json.loads(each["data"])) for each in fields]


def endless_job(client, **fields):
    """A perceptron that would train for many minutes."""
    body = {"dataset": generate(client, rows=400_000), "epochs": 100_000, "minibatch_size": 1}
    return ok(client.post("/perceptron/train", json=body | fields, headers=ASYNC), 202)
