"""The routes that have no peer, on a small input and a large one."""

import itertools
from functools import partial

import numpy as np

from benchmarks.harness import duration, header, marginline, overlapping, row, timed


def every_route(options):
    """Other routes"""
    header("Route", "The 600 reference rows", "100,000 x 20")
    with marginline() as server:
        http = server.http
        small = http.post("/datasets/generate", {"kind": "fixed_covariance"})["id"]
        columns = [
            _calls(http, dataset) for dataset in (small, http.dataset(*overlapping(10**5, 20, 0)))
        ]
        for name in columns[0]:
            row(
                name,
                *(
                    duration(timed(calls[name], most=30)[0]) if name in calls else ""
                    for calls in columns
                ),
            )

        print()
        header("Work", "Time")
        for name, call in _large_calls(http, options):
            row(name, duration(timed(call, most=30)[0]))


def _calls(http, dataset):
    body = {"dataset": dataset}
    svm = f"/models/{http.post('/svm/fit', body)['id']}"
    perceptron = f"/models/{http.post('/perceptron/train', body)['id']}"
    get, post = (partial(partial, http.send, method) for method in ("GET", "POST"))
    rates = itertools.count(4)  # the server keeps a video, so each call asks for another
    calls = {
        "linear fit": post("/svm/fit", body),
        "linear tuning, 6 x 5 fits": post("/svm/tune", body),
        "perceptron, 50 epochs": post("/perceptron/train", body),
        "predict the dataset": post(f"{svm}/predict", body),
        "evaluate": post(f"{svm}/evaluate", body),
        **{
            name: get(f"{svm}/{name}")
            for name in ("margins", "surface", "points", "plot.png", "plot.svg")
        },
        **{name: get(f"{perceptron}/{name}") for name in ("history", "animation.gif")},
        "animation.mp4": lambda: http.send("GET", f"{perceptron}/animation.mp4?fps={next(rates)}"),
        "export": get(f"{svm}/export"),
        "import": post("/models/import", http.send("GET", f"{svm}/export")),
        "a page of rows": get(f"/datasets/{dataset}/rows"),
        "all rows as CSV": get(f"/datasets/{dataset}/rows", None, {"Accept": "text/csv"}),
    }
    if http.get(f"/datasets/{dataset}")["rows"] == 600:
        inline = {"records": http.get(f"/datasets/{dataset}/rows?limit=600")["items"]}
        calls["linear preview, rows inline"] = post("/svm/preview", {"dataset": inline})
        calls["RBF preview, rows inline"] = post(
            "/svm/preview", {"dataset": inline, "kernel": "rbf"}
        )
    return calls


def _large_calls(http, options):
    if options.data:
        letters = http.post("/datasets?label=letter", (options.data / "letter.csv").read_bytes())[
            "id"
        ]
        for kernel in ("linear", "rbf"):
            body = {"dataset": letters, "kernel": kernel, "name": "letters"}
            yield f"letter, 26 classes, {kernel}: fit", partial(http.send, "POST", "/svm/fit", body)
            ask = partial(http.send, "POST", "/models/letters/predict", {"dataset": letters})
            yield f"letter, {kernel}: predict 20,000 rows", ask
            for route in ("margins", "plot.png"):
                yield (
                    f"letter, {kernel}: {route}",
                    partial(http.send, "GET", f"/models/letters/{route}"),
                )

    tiny = http.post("/svm/fit", {"dataset": {"X": np.eye(2), "y": [0, 1]}, "name": "tiny"})
    exported = http.send("GET", f"/models/{tiny['id']}/export")
    for _ in range(10_000):
        http.send("POST", "/models/import", exported)
    for query in ("limit=100", "limit=1000", "name=letters", "kind=perceptron"):
        yield f"list 10,000 models, {query}", partial(http.send, "GET", f"/models?{query}")
