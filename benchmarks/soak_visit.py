"""One visit of a client of the soak: upload, fit, and check each answer against plain NumPy."""

import gzip
import io
import socket
import sqlite3
from contextlib import closing, suppress
from functools import partial

import httpx
import numpy as np
import orjson
import polars as pl
from PIL import Image
from scipy.spatial.distance import cdist

from benchmarks.harness import as_json, overlapping, request_head

# The route, its fields, and the most rows that keep the fit short.
FITS = [
    ("/svm/fit", {}, 60_000),
    ("/svm/fit", {"scale": "standard"}, 60_000),
    ("/svm/fit", {"kernel": "rbf"}, 3000),
    ("/svm/fit", {"kernel": "poly", "degree": 2, "coef0": 1}, 300),
    ("/svm/fit", {"task": "regress"}, 3000),
    ("/svm/fit", {"task": "novelty", "kernel": "rbf", "features": ["x0", "x1"]}, 3000),
    ("/svm/tune", {"kernel": ["linear", "rbf"], "C": [0.1, 1], "gamma": [0.1], "folds": 3}, 300),
    ("/perceptron/train", {"epochs": 20}, 20_000),
]
ROWS = [300, 300, 3000, 3000, 20_000, 60_000]

assert_close = partial(np.testing.assert_allclose, rtol=1e-6, atol=1e-6)


class Visit:
    """The seed decides the data, the file's format and the kind of fit."""

    def __init__(self, api, seed):
        self._api, self._random = api, np.random.default_rng(seed)
        self._route, self._fields, most_rows = FITS[seed % len(FITS)]
        rows = min(self._random.choice(ROWS), most_rows)
        width = 2 if "features" in self._fields else self._random.choice([2, 10])
        self._X, self._y = overlapping(rows, width, seed)
        self._table = pl.from_numpy(self._X, [f"x{at}" for at in range(width)])
        self._stored = []

    def run(self):
        dataset = self._upload()
        self._model = self._fit(dataset)
        self._url = f"/models/{self._model['id']}"
        self._scorer = self._get("export").json()["model"]["scorer"]
        self._predict()
        self._explain()
        if self._model["task"] == "classify":
            self._evaluate(dataset)
            if self._X.shape[1] == 2:
                self._read_geometry()
        if self._scorer["type"] == "linear":
            self._run_as_sql()
        if self._random.random() < 0.3:
            self._draw()
        if self._random.random() < 0.1:
            self._hang_up()

    def delete(self):
        for url in self._stored:
            self._api.delete(url)

    def _upload(self):
        table, parquet = self._table.with_columns(y=self._y), io.BytesIO()
        match self._random.choice(["json", "csv", "gzip", "lines", "parquet"]):
            case "json":
                body = {"content": as_json({"X": self._X, "y": self._y})}
            case "csv":
                body = {"content": table.write_csv()}
            case "gzip":
                body = {"content": gzip.compress(table.write_csv().encode(), 1)}
            case "lines":
                body = {"files": {"file": table.write_ndjson().encode()}}
            case "parquet":
                table.write_parquet(parquet)
                body = {"files": {"file": parquet.getvalue()}}
        id = self._api.post("/datasets", **body).json()["id"]
        self._stored.append(f"/datasets/{id}")
        page = self._api.get(f"/datasets/{id}/rows?limit=20").json()["items"]
        assert page == table.head(20).to_dicts()
        return id

    def _fit(self, dataset):
        label = {} if self._fields.get("task") == "novelty" else {"label": "y"}
        body = {"dataset": dataset, **label, **self._fields}
        job = self._api.post(self._route, json=body, headers={"Prefer": "respond-async"}).json()
        stream = self._api.get(f"/jobs/{job['id']}/events").text
        job = orjson.loads(stream.rpartition("data: ")[2].partition("\n")[0])
        assert job["state"] == "succeeded", job
        self._stored.append(f"/models/{job['model_id']}")
        model = self._api.get(self._stored[-1]).json()
        assert model["solver"]["converged"] is not False
        return model

    def _scores(self, X):
        """From the exported numbers alone."""
        scorer = self._scorer
        scaling = scorer["scaling"] or {"center": 0, "scale": 1}

        def scaled(rows):
            return (np.array(rows) - scaling["center"]) / scaling["scale"]

        if scorer["type"] == "linear":
            return X @ scorer["weights"][0] + scorer["biases"][0]
        kernel, coefficients = scorer["kernel"], scorer["coefficients"]
        vectors = scaled(scorer["vectors"])[coefficients["indices"]]
        if kernel["name"] == "rbf":
            near = np.exp(-kernel["gamma"] * cdist(scaled(X), vectors, "sqeuclidean"))
        else:
            near = (kernel["gamma"] * scaled(X) @ vectors.T + kernel["coef0"]) ** kernel["degree"]
        return near @ coefficients["values"] + scorer["biases"][0]

    @property
    def _output(self):
        return "value" if self._model["task"] == "regress" else "score"

    def _predict(self):
        for X in [*self._X[:20, None], self._X[:5000]]:
            answer = self._post("predict", content=as_json({"X": X})).json()
            assert_close(answer[f"{self._output}s"], self._scores(X))
        answer = self._post(
            "predict", content=self._table.write_csv(), headers={"Accept": "text/csv"}
        )
        assert_close(pl.read_csv(answer.content)[self._output], self._scores(self._X))

    def _explain(self):
        [item] = self._post("explain", content=as_json({"X": self._X[:1]})).json()["items"]
        parts = sum(each["contribution"] for each in item["contributions"])
        assert_close(item["base"] + parts, self._scores(self._X[:1])[0])

    def _evaluate(self, dataset):
        accuracy = self._post("evaluate", json={"dataset": dataset}).json()["accuracy"]
        assert_close(accuracy, np.mean((self._scores(self._X) > 0) == self._y))
        assert accuracy > 0.55  # a model of some other visit's rows would be guessing

    def _read_geometry(self):
        surface = self._get("surface?resolution=30").json()
        grid = np.stack(np.meshgrid(surface["xs"], surface["ys"]), axis=-1).reshape(-1, 2)
        if self._model["kind"] == "svm":  # a perceptron's surface holds probabilities
            assert_close(np.ravel(surface["values"]), self._scores(grid))
        [separator] = self._get("margins").json()["separators"]
        off = self._scores(np.concatenate(separator["boundary"]))
        assert_close(off, 0, atol=1e-6 if self._scorer["type"] == "linear" else 0.05)

    def _run_as_sql(self):
        query = self._get("export?format=sql&table=new").text
        with closing(sqlite3.connect(":memory:")) as database:
            cells = ", ".join(f"? AS {name}" for name in self._table.columns)
            database.execute(f"CREATE TABLE new AS SELECT {cells}", self._table.row(0))
            assert_close(database.execute(query).fetchone()[-1], self._scores(self._X[:1])[0])

    def _draw(self):
        picture = Image.open(io.BytesIO(self._get("plot.png").content))
        assert len(picture.convert("RGB").getcolors(10**6)) > 10

    def _hang_up(self):
        """Once half way through a body, and once while waiting for a picture."""
        body = self._table.write_csv().encode()
        with socket.create_connection((self._api.base_url.host, self._api.base_url.port)) as wire:
            wire.sendall(request_head("POST", "/datasets", body, {}) + body[: len(body) // 2])
        with suppress(httpx.ReadTimeout):
            self._api.get(f"{self._url}/plot.svg", timeout=0.05)

    def _get(self, route):
        return self._api.get(f"{self._url}/{route}")

    def _post(self, route, **body):
        return self._api.post(f"{self._url}/{route}", **body)
