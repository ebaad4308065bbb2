"""Explanations through HTTP: their time, and their changes beside the training rows."""

import statistics
from functools import partial

import numpy as np
import polars as pl

from benchmarks.harness import duration, header, marginline, row, timed

TARGETS = {"linear": 0.02, "rbf": 0.5}
FIXED = [[], ["age", "job", "marital", "education"], ["duration"]]
ROWS_A_LABEL = 15
KEYS = {"API key": "benchmark-api-key", "read key": "benchmark-read-key"}


def explanations(options):
    """Explaining one row of bank.csv, and its change beside that to the nearest training row"""
    if not options.data:
        print("This needs the real files: give --data.")
        return
    header(
        "Model",
        "Fixed",
        "Median",
        "Slowest row",
        "Target",
        "Larger than the nearest training row",
        "Median share of that",
    )
    path = options.data / "bank.csv"
    with marginline(API_KEY=KEYS["API key"], READ_KEY=KEYS["read key"]) as server:
        post = _post_with(server, "API key")
        dataset = post("/datasets", path.read_bytes())["id"]
        for kernel, target in TARGETS.items():
            model = post("/svm/fit", {"dataset": dataset, "kernel": kernel, "scale": "auto"})
            url, table = f"/models/{model['id']}", pl.read_csv(path).select(model["features"])
            labels = np.array(post(f"{url}/predict", {"dataset": dataset})["labels"])
            for key in KEYS if kernel == "rbf" else ["API key"]:  # a linear model uses no rows
                for fixed in FIXED:
                    times, shares = _measure(_post_with(server, key), url, table, labels, fixed)
                    row(
                        f"{kernel}, {key}",
                        ", ".join(fixed) or "nothing",
                        duration(statistics.median(times)),
                        duration(max(times)),
                        duration(target) + (", missed" if max(times) > target else ""),
                        f"{sum(share > 1 + 1e-9 for share in shares)} of {len(shares)}",
                        f"{statistics.median(shares):.0%}",
                    )


def _post_with(server, key):
    return partial(server.http.post, headers={"Authorization": f"Bearer {KEYS[key]}"})


def _measure(post, url, table, labels, fixed):
    """Each row's time, and its change as a share of that to its nearest rival, if it has one."""
    random, times, shares = np.random.default_rng(0), [], []
    url = f"{url}/explain?" + "&".join(f"fixed={name}" for name in fixed)
    for label in np.unique(labels):
        for at in random.choice(np.flatnonzero(labels == label), ROWS_A_LABEL).tolist():
            record = table.row(at, named=True)
            seconds, answer = timed(partial(post, url, {"records": [record]}), most=3)
            times.append(seconds)
            rivals = table.filter(labels != label, *(table[name] == record[name] for name in fixed))
            if len(rivals):
                nearest = answer["items"][0]["nearest"]
                ours = (
                    _least(table, record, pl.DataFrame([nearest["record"]])) if nearest else np.inf
                )
                shares.append(ours / _least(table, record, rivals))
    return times, shares


def _least(table, record, others):
    """The least distance to the others: in standard deviations, and 1 for another category."""
    moves = [
        (others[name] - value).to_numpy() / table[name].std(ddof=0)
        if table[name].dtype.is_numeric()
        else (others[name] != value).to_numpy()
        for name, value in record.items()
    ]
    return np.linalg.norm(moves, axis=0).min()
