"""Saves a store with every kind of model, data and unfinished job, and what was answered from it.

Run `python -m tests.store.save_every_kind` at each release, and keep the older folders.
"""

import gzip
import json
import shutil
import subprocess
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import numpy as np

from marginline.api.work.training import read_fit, resumed
from marginline.limits import Limits
from marginline.schemas.bodies import PerceptronTrain, SvmFit, SvmTune
from marginline.settings import Settings
from marginline.store import Store
from tests.faults import calls
from tests.server import Server
from tests.store.postgres import PostgresServer, binaries

ROWS = range(36)
NOISE = np.random.default_rng(0).normal(size=(len(ROWS), 3)).round(2).tolist()


def csv(rows, header=True):
    lines = [rows[0].keys()] * header + [row.values() for row in rows]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def measures(row, classes=2):
    a, b, _ = NOISE[row]
    return {"a": round(a + 6 * (row % classes), 2), "b": round(10 * b + row % 2, 2)}


def customer(row):
    return {
        "Id": 100 + row,
        "age": "" if row % 11 == 5 else round(40 + 9 * NOISE[row][0] + 12 * (row % 2)),
        "plan": ["basic", "pro", "", "team", "pro"][row % 5],
        "note": f"call {'abcdefghijklmnopqr'[row // 2]}{'xy'[row % 2]} back",
        "joined": f"2024-0{1 + row % 3}-15",
        "stayed": ["yes", "no"][row % 2],
        "y": row % 2,
    }


def loan(row):
    term, rate = 12 * (1 + row % 5), 5 + row % 7 + 4 * (row % 2)
    return {"term": f"{term} months", "rate": f"{rate}%", "sum": f"${90 + row**2}", "y": row % 2}


def spelt(row):
    return {
        "zone": ["1", "1.0", "2", "north", "south"][row % 5],
        "flag": ["true", "1", "false", "0", "maybe", "1", "true"][row % 7],
        "size": NOISE[row][2] + row % 4,
        "y": ["0", "0.0", "1", "1.0"][row % 4],
    }


def sparse(row):
    return f"{row % 2 * 2 - 1} {1 + row % 4}:{NOISE[row][0]} {5 + row % 3}:1 9:{row % 2 + 0.5}\n"


def message(row):
    words = ["see you at lunch", "win a free prize"][row % 2]
    return {
        "text": f"{words} {'abcdefghijklmnopqr'[row // 2]}",
        "sent": f"{10 + row % 19}/{1 + row % 12:02}/{2023 + row % 2}",
        "embedding": [*NOISE[row][:2], row % 2],
        "y": ["ham", "spam"][row % 2],
    }


MESSAGES = [message(row) for row in ROWS]
TABLES = {
    "prices": [measures(row) | {"y": round(3 * NOISE[row][0] + row / 7, 3)} for row in ROWS],
    "two": [measures(row) | {"y": ["no", "yes"][row % 2]} for row in ROWS],
    "three": [measures(row, 3) | {"y": "abc"[row % 3]} for row in ROWS],
    "customers": [customer(row) for row in ROWS],
    "loans": [loan(row) for row in ROWS],
    "spellings": [spelt(row) for row in ROWS],
}
FILES = {name: csv(rows) for name, rows in TABLES.items()} | {
    "numbered": csv([{"n": row + 1, **measures(row), "y": row // 18} for row in ROWS], False),
    "noted": csv([TABLES["two"][row] | {"": "checked" * (row == 3)} for row in ROWS]),
    "sparse": "".join(map(sparse, ROWS)),
    "scattered": "".join(f"{row % 6} {1 + row % 6}:1 {10 + 30 * row}:0.5\n" for row in ROWS),
}
GRIDS = {
    "bare": [[row, *measures(row).values()] for row in ROWS],
    "bare-text": [[*measures(row).values(), customer(row)["note"]] for row in ROWS],
}

FIT, TUNE, TRAIN = "/svm/fit", "/svm/tune", "/perceptron/train"
SCHEMAS = {FIT: SvmFit, TUNE: SvmTune, TRAIN: PerceptronTrain}
IMPORT = "/models/import"
WEIGHTS = {"weights": [0.5, 0.01], "bias": -1.5, "classes": ["no", "yes"]}
MODELS = {
    "linear": (FIT, "two", {"validation_fraction": 0.25}),
    "hard": (FIT, "two", {"C": "hard"}),
    "libsvm": (FIT, "two", {"solver": "libsvm", "kernel": "rbf"}),
    "reordered": (FIT, "two", {"features": ["b", "a"], "class_weight": "balanced"}),
    "linear-three": (FIT, "three", {"scale": "minmax"}),
    "rbf-three": (FIT, "three", {"kernel": "rbf"}),
    "poly": (FIT, "three", {"kernel": "poly", "degree": 2, "coef0": 1.0}),
    "tuned": (TUNE, "two", {"kernel": "rbf", "C": [1, 10], "folds": 2}),
    "perceptron-three": (TRAIN, "three", {"epochs": 3}),
    "customers": (FIT, "customers", {}),
    "customers-rbf": (FIT, "customers", {"kernel": "rbf"}),
    "customers-perceptron": (TRAIN, "customers", {"epochs": 3}),
    "customers-text": (FIT, "customers", {"features": ["note", "age", "joined"]}),
    "loans": (FIT, "loans", {}),
    "spellings": (FIT, "spellings", {}),
    "spellings-perceptron": (TRAIN, "spellings", {"epochs": 3}),
    "numbered": (FIT, "numbered", {}),
    "numbered-excluded": (FIT, "numbered", {"exclude": ["x0"]}),
    "noted": (FIT, "noted", {}),
    "sparse": (FIT, "sparse", {}),
    "sparse-rbf": (FIT, "sparse", {"kernel": "rbf"}),
    "sparse-weights": (FIT, "scattered", {}),
    "bare": (FIT, "bare", {}),
    "bare-text": (FIT, "bare-text", {}),
    "bare-text-perceptron": (TRAIN, "bare-text", {"epochs": 3}),
    "regression": (FIT, "prices", {}),
    "regression-rbf": (FIT, "prices", {"kernel": "rbf", "folds": 2}),
    "novelty": (FIT, "two", {"task": "novelty", "nu": 0.2}),
    "step": (TRAIN, "customers", {"activation": "step", "features": ["age"], "epochs": 3}),
    "text": (FIT, "messages", {"features": ["text"]}),
    "text-perceptron": (TRAIN, "messages", {"features": ["text"], "epochs": 3}),
    "dates": (FIT, "messages", {"features": ["sent"], "scale": "auto"}),
    "vectors": (FIT, "messages", {"features": ["embedding"], "kernel": "rbf"}),
    "calibrated-three": (FIT, "three", {"folds": 3}),
    "threshold": (FIT, "loans", {"threshold": {"recall": 0.95}}),
    "weights": (IMPORT, "two", WEIGHTS | {"C": 1}),
}
PIN = {"name": "live", "model": "threshold"}
PERCEPTRONS = [name for name, (path, _, _) in MODELS.items() if path == TRAIN]
JOBS = {
    "running": (FIT, "customers", {"kernel": "rbf"}),
    "queued-fit": (FIT, "customers", {"label": "STAYED", "exclude": ["y"]}),
    "queued-tune": (TUNE, "customers", {"kernel": "rbf", "label": "joined", "folds": 2}),
    "queued-uneven": (TUNE, "customers", {"label": "plan", "folds": 2}),
    "queued-perceptron": (TRAIN, "numbered", {"epochs": 3}),
    "queued-resume": (TRAIN, "customers", {"resume": "customers-perceptron", "epochs": 2}),
    "queued-noted": (FIT, "noted", {}),
    "queued-spellings": (FIT, "spellings", {}),
    "queued-sparse": (FIT, "sparse", {"kernel": "rbf"}),
    "queued-text": (FIT, "bare-text", {}),
    "queued-regression": (TUNE, "prices", {"folds": 2}),
    "queued-words": (TRAIN, "messages", {"features": ["text"], "epochs": 3}),
}
# With no scaling, a linear fit gives all of these one class, so the default is to fit again.
TINY = {"X": [[0.001], [0.002], [0.003], [0.008], [0.009]], "y": list("aaabb")}


def fill(client):
    """Gives the ids of the datasets."""
    ids = {
        name: client.post("/datasets", content=content, params={"name": name}).json()["id"]
        for name, content in FILES.items()
    }
    for name, X in GRIDS.items():
        body = {"X": X, "y": [row % 2 for row in ROWS], "name": name}
        ids[name] = calls.post(client, "/datasets", body)["id"]
    ids["messages"] = calls.post(client, "/datasets", {"records": MESSAGES})["id"]
    for name, (path, data, fields) in MODELS.items():
        calls.post(client, path, {"dataset": ids[data], "name": name, **fields})
    calls.post(client, IMPORT, WEIGHTS | {"name": "bare-weights"})
    client.put(f"/names/{PIN['name']}", json={"model": PIN["model"]}).raise_for_status()
    return ids


def leave_jobs(store, ids):
    """As a server that dies leaves them. A live one would finish such small jobs at once."""

    def add(path, **body):
        fit = read_fit(json.dumps(body).encode(), SCHEMAS[path], Limits())
        if fit.resume:
            fit = resumed(fit, store.models.get(fit.resume))
        return store.queue.add(fit.spec, fit.datasets, fit.name, 3600, small=True)

    store.queue.cancel(add(FIT, dataset=ids["two"])["id"])
    for name, (path, data, fields) in JOBS.items():
        add(path, dataset=ids[data], name=name, **fields)
    add(FIT, dataset=TINY, name="queued-inline")
    store.queue.claim(0, 1)


def get(url, **query):
    return {"method": "GET", "url": url, "params": query}


def post(url, **body):
    return {"method": "POST", "url": url, **body}


def predictions(model, data, ids):
    url = f"/models/{model}/predict"
    yield post(url, json={"dataset": ids[data]})
    if data in FILES:
        yield post(url, content=FILES[data])
    if data in TABLES:
        yield post(url, json={"records": TABLES[data]})


def questions(client, ids):
    """For each subject, the requests to make in turn."""
    for name, id in ids.items():
        yield f"dataset-{name}", [get(f"/datasets/{id}"), get(f"/datasets/{id}/rows")]
    for name, (path, data, _) in MODELS.items():
        url = f"/models/{name}"
        features = client.get(url).json()["features"]
        records = client.get(f"/datasets/{ids[data]}/rows").json()["items"]
        X = [[record[feature] for feature in features] for record in records]
        yield (
            name,
            [
                get(url),
                *predictions(name, data, ids),
                post(f"{url}/predict", json={"X": X}),
                post(f"{url}/evaluate", json={"dataset": ids[data]}),
                get(f"{url}/margins", resolution=8),
                get(f"{url}/points"),
                *[get(f"{url}/history")] * (path == TRAIN),
            ],
        )
        export = client.get(f"{url}/export").json() | {"name": f"imported-{name}"}
        asked = predictions(export["name"], data, ids)
        yield export["name"], [post(IMPORT, json=export), *asked]
    yield "bare-weights", [post("/models/bare-weights/predict", json={"X": [[1, 2], [5, 2]]})]
    yield "pin", [get("/names"), *predictions(PIN["name"], MODELS[PIN["model"]][1], ids)]
    for name in PERCEPTRONS:
        body = {"resume": name, "epochs": 2, "name": f"resumed-{name}"}
        asked = predictions(body["name"], MODELS[name][1], ids)
        yield body["name"], [post(TRAIN, json=body), get(f"/models/resumed-{name}/history"), *asked]
    for name, (_, data, _) in JOBS.items():
        yield name, [get(f"/models/{name}"), *predictions(name, data, ids)]
    yield "queued-inline", [post("/models/queued-inline/predict", json={"X": TINY["X"]})]


def answered(client, request):
    response = client.request(**request)
    assert response.is_success, (request["url"], response.text)
    return {"request": request, "answer": response.json()}


def postgres_schema():
    with PostgresServer() as server:
        url = server.new_database()
        Store(Settings(database_url=url)).close()
        command = [binaries() / "pg_dump", "--schema-only", "--no-owner", url]
        lines = subprocess.check_output(command, text=True).splitlines(keepends=True)
    return "".join(line for line in lines if line.strip() and not line.startswith(("--", "\\")))


def save(folder):
    folder.mkdir(parents=True)
    (folder / "postgres-schema.sql").write_text(postgres_schema())
    with tempfile.TemporaryDirectory() as data:
        with Server("--data-dir", data, "--workers", 1) as server:
            ids = fill(server.client)
        with closing(Store(Settings(data_dir=data))) as store:
            leave_jobs(store, ids)
            assert store.jobs.counts() == {"running": 1, "queued": len(JOBS)}
        shutil.make_archive(folder / "store", "zip", data)

        with Server("--data-dir", data, "--workers", 1) as server:
            client = server.client
            for job in calls.everything(client, "jobs"):
                calls.ended(client, job["id"])
            answers = {
                subject: [answered(client, request) for request in requests]
                for subject, requests in questions(client, ids)
            }
    (folder / "answers.json.gz").write_bytes(gzip.compress(json.dumps(answers).encode()))


if __name__ == "__main__":
    save(Path(__file__).with_name("saved") / f"{version('marginline')}-every-kind")
