"""Saves a small store and an exported model, which every later version must open.

Run `python -m tests.store.save` when a release changes a format, and keep the older folders.
"""

import gzip
import json
import tempfile
from importlib.metadata import version
from pathlib import Path

from marginline.store.sqlite import FILE_NAME
from tests.faults import calls
from tests.server import Server

RECORDS = [
    {"age": 20 + 3 * row, "plan": ["basic", "pro", None][row % 3], "y": "abc"[row // 6]}
    for row in range(18)
]
TRAININGS = {
    "linear": ("/svm/fit", {}),
    "rbf": ("/svm/fit", {"kernel": "rbf"}),
    "perceptron": ("/perceptron/train", {"epochs": 3}),
}


def predict(client, model):
    return calls.post(client, f"/models/{model}/predict", {"records": RECORDS})


def save(folder):
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as data:
        with Server("--data-dir", data, "--workers", 1) as server:
            client = server.client
            dataset = calls.post(client, "/datasets", {"records": RECORDS})["id"]
            for name, (path, fields) in TRAININGS.items():
                calls.post(client, path, {"dataset": dataset, "name": name, **fields})
            answers = {name: predict(client, name) for name in TRAININGS}
            (folder / "predictions.json").write_text(json.dumps(answers))
            (folder / "rbf.json").write_bytes(client.get("/models/rbf/export").content)

            endless = {"dataset": calls.noise(client, 200, 2), "solver": "libsvm", "C": 1e12}
            unfinished = [endless | {"time_limit": 1}, {"dataset": dataset, "name": "queued"}]
            for body in unfinished:
                calls.post(client, "/svm/fit", body, headers=calls.ASYNC)
        (folder / f"{FILE_NAME}.gz").write_bytes(gzip.compress(Path(data, FILE_NAME).read_bytes()))


if __name__ == "__main__":
    save(Path(__file__).with_name("saved") / version("marginline"))
