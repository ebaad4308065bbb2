"""Saves a small store and an exported model, which every later version must open.

Run `python -m tests.store.save` when a release changes a format, and keep the older folders.
"""

import json
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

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
# Enough rows to be kept as a file, and regular enough to compress.
LARGE_X = [[row % 101 / 4, row % 2 * 3 + row % 101 / 100] for row in range(101 * 1400)]
LARGE_Y = [row % 2 for row in range(len(LARGE_X))]


def predict(client, model):
    return calls.post(client, f"/models/{model}/predict", {"records": RECORDS})


def save(folder):
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as data:
        with Server("--data-dir", data, "--workers", 1) as server:
            client = server.client
            calls.post(client, "/datasets", {"X": LARGE_X, "y": LARGE_Y, "name": "large"})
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
        shutil.make_archive(folder / "store", "zip", data)


if __name__ == "__main__":
    save(Path(__file__).with_name("saved") / version("marginline"))
