"""Many classes, for which a model holds a separator for every pair."""

from functools import partial

import numpy as np
from sklearn.datasets import load_digits, make_blobs
from sklearn.preprocessing import normalize

from benchmarks.harness import as_json, compare, comparison_header, duration, marginline, row, timed
from benchmarks.peers import peer

PEERS = {"linear": ("SVC", "intelex", "LinearSVC"), "rbf": ("SVC", "intelex")}


def many(options):
    """Fits of many classes, predictions of a tenth as many new rows, and pictures"""
    comparison_header("Test accuracy")
    with marginline() as server:
        for kernel in PEERS:
            _measure(server.http, kernel, *load_digits(return_X_y=True))
            for classes in (10, 100):
                _measure(server.http, kernel, *_blobs(11_000, 20, classes, spread=4))
        for rows, classes in ((11_000, 20), (8800, 77)):  # like embeddings of topics, or of intents
            X, y = _blobs(rows, 384, classes, spread=35)
            for kernel in PEERS:
                _measure(server.http, kernel, normalize(X), y)


def _blobs(rows, features, classes, spread):
    return make_blobs(rows, features, centers=classes, cluster_std=spread, random_state=0)


def _measure(http, kernel, every_X, every_y):
    rows = len(every_y) * 10 // 11
    (X, X_test), (y, y_test) = np.split(every_X.copy(), [rows]), np.split(every_y, [rows])
    body = {"dataset": http.dataset(X, y), "kernel": kernel, "scale": "none"}
    fit, model = timed(partial(http.post, "/svm/fit", body))
    assert model["solver"]["converged"]
    path = f"/models/{model['id']}"
    predict, answer = timed(partial(http.post, f"{path}/predict", as_json({"X": X_test})))
    plot, _ = timed(partial(http.send, "GET", f"{path}/plot.png"), most=1)

    ask = partial(peer, "many_classes", X, y, X_test, y_test, kernel=kernel)
    peers = {name: ask(name) for name in PEERS[kernel]}
    name, theirs = min(peers.items(), key=lambda each: each[1]["seconds"])
    accuracy = f"{np.mean(answer['labels'] == y_test):.2%}; {theirs['accuracy']:.2%}"
    shape = f"{kernel}, {len(model['classes'])} classes, {rows:,} x {X.shape[1]}"
    compare(f"fit, {shape}", name, [(fit, theirs["seconds"], accuracy)], 2)
    for work, seconds in (("predict", predict), ("first plot.png", plot)):
        row(f"{work}, {shape}", duration(seconds), "", "", "", "")
