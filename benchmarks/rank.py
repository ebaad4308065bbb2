"""Ranking rows through HTTP, against predicting the same rows."""

from functools import partial

import numpy as np
import orjson
import polars as pl

from benchmarks.harness import as_json, duration, header, marginline, quadratic, row, timed

ROWS = 1_000_000
FEATURES = 10
TRAINING_ROWS = 5000
MOST = 2


def against_predicting(options):
    """Ranking 1,000,000 x 10 with a linear model, against predicting them"""
    header("Classes", "Rows sent as", "Predicting", "Order", "Ranking", "Ratio")
    X, values = quadratic(ROWS, FEATURES, 0)
    X = X.round(6)
    with marginline() as server:
        for classes in (2, 10):
            y = np.digitize(values, np.quantile(values, np.arange(1, classes) / classes))
            _compare(server.http, X, y, classes)


def _compare(http, X, y, classes):
    model = http.post("/svm/fit", {"dataset": http.dataset(X[:TRAINING_ROWS], y[:TRAINING_ROWS])})
    url = f"/models/{model['id']}"
    table = pl.DataFrame(X, schema=model["features"])
    by_id = {"dataset": http.dataset(X, y)}
    bodies = {  # without their labels, and with them
        "a dataset's id": (by_id, by_id),
        "JSON": (as_json({"X": X}), as_json({"X": X, "y": y})),
        "CSV": (table.write_csv().encode(), table.with_columns(y=y).write_csv().encode()),
    }
    for form, (bare, labelled) in bodies.items():
        predicting, answer = _thrice(http, f"{url}/predict", bare)
        labels = orjson.loads(answer)["labels"]
        for order, body in {"uncertain": bare, "wrong": labelled}.items():
            ranking, answer = _thrice(http, f"{url}/rank?order={order}", body)
            items = orjson.loads(answer)["items"]
            assert items
            assert all(item["label"] == labels[item["row"]] for item in items)
            ratio = ranking / predicting
            verdict = f"{ratio:.1f}x (at most {MOST}x{', missed' if ratio > MOST else ''})"
            row(classes, form, duration(predicting), order, duration(ranking), verdict)


def _thrice(http, url, body):
    return timed(partial(http.send, "POST", url, body), budget=10, most=3)
