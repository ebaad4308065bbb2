"""Exports through HTTP, and our ONNX files against the quickest way to run scikit-learn's model."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession

from benchmarks.harness import compare, comparison_header, curved, duration, marginline, row, timed
from benchmarks.peers import peer

ROWS = 3000
FEATURES = 20
BATCHES = (1, 2000)
TARGET = 2


def made_and_run(options):
    """Exports of a model of 3,000 x 20, and their predictions in ONNX Runtime"""
    comparison_header("Test accuracy")
    every_X, every_y = curved(ROWS + max(BATCHES), FEATURES, 0)
    (X, X_test), (y, y_test) = np.split(every_X, [ROWS]), np.split(every_y, [ROWS])
    with marginline() as server:
        body = {"dataset": server.http.dataset(X, y), "scale": "none"}
        linear = server.http.post("/svm/fit", body)
        seconds, _ = _export(server.http, linear, "format=sql&table=rows")
        row("making SQL, linear", duration(seconds), "", "", "", "")
        for kernel in ("linear", "rbf"):
            model = server.http.post("/svm/fit", body | {"kernel": kernel})
            _onnx(kernel, *_export(server.http, model, "format=onnx"), X, y, X_test, y_test)


def _export(http, model, query):
    download = partial(http.send, "GET", f"/models/{model['id']}/export?{query}")
    download()  # load its code
    return timed(download)


def _onnx(kernel, making, content, X, y, X_test, y_test):
    batches = [X_test[:count] for count in BATCHES]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        theirs = peer("exported", X, y, batches, kernel, path)
        sessions = InferenceSession(content), InferenceSession(path)
    accuracies = (np.mean(_labels(each, X_test)[1] == y_test) for each in sessions)
    both = "; ".join(f"{accuracy:.2%}" for accuracy in accuracies)
    compare(f"making ONNX, {kernel}", "skl2onnx", [(making, theirs["seconds"], both)], TARGET)
    library = "LinearSVC" if kernel == "linear" else "intelex"
    for batch, predicting in zip(batches, theirs["predicting"], strict=True):
        ours, converted = (_labels(each, batch)[0] for each in sessions)
        quickest, name = min((converted, "skl2onnx"), (predicting, library))
        work = f"labels, {kernel}, {len(batch):,} x {FEATURES}"
        compare(work, name, [(ours, quickest, both)], TARGET)


def _labels(session, X):
    """Our file takes a column of doubles for each feature, and the peer's one matrix of singles."""
    names = [each.name for each in session.get_inputs()]
    parts = np.hsplit(X, len(names)) if len(names) > 1 else [X.astype(np.float32)]
    inputs = dict(zip(names, map(np.ascontiguousarray, parts), strict=True))
    label = session.get_outputs()[0].name
    seconds, [labels] = timed(partial(session.run, [label], inputs), budget=0.3)
    return seconds, labels
