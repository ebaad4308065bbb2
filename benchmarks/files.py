"""Taking in CSV files: long ones, wide ones, and ones to predict from."""

import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import orjson
import polars as pl
import psutil

from benchmarks.harness import duration, header, marginline, overlapping, row, settle, timed
from tests.memory import PeakMemory

ROWS = 1_000_000
COLUMNS = 1000


def upload(options):
    """Uploading and storing a CSV file of 1,000,000 x 20"""
    header("Numbers", "File", "Time", "Only writing its matrix to disk", "Cells read exactly")
    every_digit, y = overlapping(ROWS, 20, 0)
    with marginline() as server, tempfile.TemporaryDirectory() as folder:
        for work, X in {"17 digits": every_digit, "6 decimals": every_digit.round(6)}.items():
            content = _csv(pl.DataFrame(X).with_columns(y=y))
            seconds, dataset = _thrice(partial(server.http.post, "/datasets", content))
            records = server.http.get(f"/datasets/{dataset['id']}/rows?limit=1000")["items"]
            exact = np.mean([list(record.values())[:-1] for record in records] == X[:1000])
            floor, _ = _thrice(partial(_write_through, Path(folder, "raw"), X))
            row(work, _megabytes(len(content)), duration(seconds), duration(floor), f"{exact:.0%}")


def wide(options):
    """Uploading 1,000 rows of small integers, with ten times the columns"""
    header("Columns", "File", "Time", "Peak memory", "Of that, above the server at rest")
    costs = []
    for columns in (COLUMNS, 10 * COLUMNS):
        content = _small_integers(columns)
        seconds, peak, added = _cost_of_uploading(content)
        costs.append((len(content), seconds, peak, added))
        sizes = map(_megabytes, (peak, added))
        row(f"{columns:,}", _megabytes(len(content)), duration(seconds), *sizes)
    size, *ratios = np.divide(costs[1], costs[0])
    row("Ratio", f"{size:.1f}x", *(_against(ratio, 12) for ratio in ratios))


def _small_integers(columns):
    return _csv(pl.DataFrame(np.random.default_rng(0).integers(0, 256, (1000, columns))))


def _cost_of_uploading(content):
    """Seconds, peak bytes, and how many of those the upload added."""
    with marginline() as server:
        server.http.post("/datasets", _small_integers(100))  # loads the readers
        settle(server)
        family = [psutil.Process(server.process.pid), *server.workers()]
        at_rest = sum(process.memory_full_info().pss for process in family)
        send = partial(server.http.post, "/datasets", content)
        with PeakMemory(server.process.pid, interval=0.005) as memory:
            send()
        return _thrice(send)[0], memory.total, memory.total - at_rest


def predict_from_a_file(options):
    """Predicting from a CSV file of 1,000,000 rows with categories and gaps"""
    header("File", "Predicting from it", "Uploading it and predicting by id", "Ratio")
    table = _customers(ROWS)
    content = _csv(table.drop("y"))
    with marginline() as server:
        http = server.http
        training = http.post("/datasets", _csv(table.head(10_000)))["id"]
        url = f"/models/{http.post('/svm/fit', {'dataset': training})['id']}/predict"

        def by_id():
            return http.send("POST", url, {"dataset": http.post("/datasets", content)["id"]})

        direct, answer = _thrice(partial(http.send, "POST", url, content))
        stored, other_answer = _thrice(by_id)
    assert orjson.loads(answer)["labels"] == orjson.loads(other_answer)["labels"]
    row(
        _megabytes(len(content)), duration(direct), duration(stored), _against(direct / stored, 1.5)
    )


def _customers(rows):
    """Six columns of numbers and three of categories. One cell in twenty is empty."""
    random = np.random.default_rng(0)
    X, y = overlapping(rows, 6, 0)
    table = pl.DataFrame(X.round(3)).with_columns(
        pl.Series(name, random.choice([f"{name} {letter}" for letter in "abcdefgh"], rows))
        for name in ("plan", "region", "channel")
    )
    gaps = (pl.when(pl.Series(random.random(rows) > 0.05)).then(name) for name in table.columns)
    return table.select(*gaps, y=y)


def _csv(table):
    return table.write_csv().encode()


def _thrice(call):
    return timed(call, budget=20, most=3)


def _megabytes(count):
    return f"{count / 1e6:,.0f} MB"


def _against(ratio, most):
    return f"{ratio:.1f}x (at most {most}x{', missed' if ratio > most else ''})"


def _write_through(path, X):
    with path.open("wb") as file:
        file.write(X.data)
        os.fsync(file.fileno())
