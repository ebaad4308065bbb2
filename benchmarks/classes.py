"""Many classes, for which a model holds a separator for every pair."""

from functools import partial
from itertools import product

import numpy as np
from sklearn.datasets import make_blobs

from benchmarks.harness import as_json, compare, comparison_header, duration, marginline, row, timed
from benchmarks.peers import peer

ROWS, NEW_ROWS, FEATURES = 10_000, 1000, 20
PEERS = {"linear": ("SVC", "intelex", "LinearSVC"), "rbf": ("SVC", "intelex")}


def many(options):
    """Fits of 10,000 x 20 blobs, predictions of 1,000 new rows, and pictures"""
    comparison_header("Test accuracy")
    with marginline() as server:
        for kernel, classes in product(PEERS, (10, 100)):
            _measure(server.http, kernel, classes)


def _measure(http, kernel, classes):
    every_X, every_y = make_blobs(
        ROWS + NEW_ROWS, FEATURES, centers=classes, cluster_std=4, random_state=0
    )
    X, y, X_test, y_test = every_X[:ROWS], every_y[:ROWS], every_X[ROWS:], every_y[ROWS:]
    body = {"dataset": http.dataset(X, y), "kernel": kernel}
    fit, model = timed(partial(http.post, "/svm/fit", body))
    assert model["solver"]["converged"]
    path = f"/models/{model['id']}"
    predict, answer = timed(partial(http.post, f"{path}/predict", as_json({"X": X_test})))
    plot, _ = timed(partial(http.send, "GET", f"{path}/plot.png"), most=1)

    peers = {
        name: peer("many_classes", X, y, X_test, y_test, name, kernel) for name in PEERS[kernel]
    }
    name, theirs = min(peers.items(), key=lambda each: each[1]["seconds"])
    accuracy = f"{np.mean(answer['labels'] == y_test):.2%}; {theirs['accuracy']:.2%}"
    compare(f"fit, {kernel}, {classes} classes", name, [(fit, theirs["seconds"], accuracy)], None)
    for work, seconds in (("predict", predict), ("first plot.png", plot)):
        row(f"{work}, {kernel}, {classes} classes", duration(seconds), "", "", "", "")
