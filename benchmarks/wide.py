"""Text, embeddings and many categories through HTTP, against solvers called in process."""

import tempfile
from functools import partial
from itertools import product

import numpy as np
from scipy.sparse import csr_matrix, hstack, issparse

from benchmarks.harness import (
    Http,
    as_json,
    compare,
    comparison_header,
    header,
    marginline,
    row,
    timed,
)
from benchmarks.peers import peer
from benchmarks.wide_data import (
    as_csv,
    as_libsvm,
    categories,
    documents,
    embeddings,
    requests,
    word_weights,
)
from tests.memory import PeakMemory
from tests.server import Server

TEST_ROWS = 2000
COSTS = [0.01, 0.1, 1, 10]

# What is fitted, its generator, rows, terms, C and the target.
LINEAR = [
    ("sparse", word_weights, 200_000, 100_000, 1, 2),
    ("sparse", word_weights, 10_000, 125_000, 1, 1),
    ("dense", embeddings, 20_000, 384, 1, 3),
    ("dense", embeddings, 20_000, 1536, 1, 5),
    ("dense", embeddings, 5000, 768, 100, 2),
]


def linear(options):
    """Linear fits of wide data"""
    comparison_header("Test accuracy")
    with marginline() as server:
        for kind, generate, rows, terms, C, target in LINEAR:
            runs = []
            for seed in range(options.seeds):
                X, y, X_test, y_test = _split(*generate(rows + TEST_ROWS, terms, seed))
                body = {"dataset": _upload(server.http, X, y), "C": C}
                seconds, model = _fit(server.http, "/svm/fit", body)
                ours = _accuracy(server.http, model, _to_predict(X_test, y_test), y_test)
                theirs = peer("wide_linear", X, y, X_test, y_test, C)
                runs.append(_run(seconds, ours, theirs))
            compare(f"{kind}, {rows:,} x {terms:,}, C = {C}", "LinearSVC", runs, target)


def text(options, rows=100_000, tuned_rows=10_000):
    """Raw text to a model, and tuning on it"""
    comparison_header("Test accuracy")
    raw, tuned = [], []
    with marginline() as server:
        for seed in range(options.seeds):
            raw.append(_raw_text(server.http, *_split(*documents(rows + TEST_ROWS, seed))))
            tuned.append(_tuning(server.http, *_split(*documents(tuned_rows + TEST_ROWS, seed))))
    compare(f"upload and fit, {rows:,} documents", "TfidfVectorizer and LinearSVC", raw, 2)
    compare(f"{len(COSTS)} values of C, {tuned_rows:,} documents", "GridSearchCV", tuned, 3)


def many_topics(options, rows=10_000):
    """Raw text of many classes to a model. `SVC` parts every pair of them, as we do"""
    comparison_header("Test accuracy")
    with marginline() as server:
        for classes, solver in product((8, 20, 77), ("SVC", "LinearSVC")):
            sets = (requests(rows + TEST_ROWS, classes, seed) for seed in range(options.seeds))
            runs = [_raw_text(server.http, *_split(*each), solver) for each in sets]
            compare(f"{classes} classes, {rows:,} texts", f"TfidfVectorizer and {solver}", runs, 2)


def _raw_text(http, texts, y, test_texts, y_test, solver="LinearSVC"):
    content = as_csv({"text": texts, "y": y})

    def upload_and_fit():
        return http.post("/svm/fit", {"dataset": http.post("/datasets", content)["id"], "C": 1})

    seconds, model = timed(upload_and_fit)
    assert model["solver"]["converged"]
    ours = _accuracy(http, model, as_csv({"text": test_texts}), y_test)
    return _run(seconds, ours, peer("text", texts, y, test_texts, y_test, solver))


def _tuning(http, texts, y, test_texts, y_test):
    dataset = http.post("/datasets", as_csv({"text": texts, "y": y}))["id"]
    seconds, model = _fit(http, "/svm/tune", {"dataset": dataset, "C": COSTS})
    ours = _accuracy(http, model, as_csv({"text": test_texts}), y_test)
    return _run(seconds, ours, peer("tuned_text", texts, y, test_texts, y_test, COSTS))


def rbf(options, rows=10_000, terms=384):
    """RBF fits of embeddings"""
    comparison_header("Test accuracy")
    runs = []
    with marginline() as server:
        for seed in range(options.seeds):
            X, y, X_test, y_test = _split(*embeddings(rows + TEST_ROWS, terms, seed))
            body = {"dataset": _upload(server.http, X, y), "kernel": "rbf", "scale": "none"}
            seconds, model = _fit(server.http, "/svm/fit", body)
            ours = _accuracy(server.http, model, _to_predict(X_test, y_test), y_test)
            theirs = peer("rbf", X, y, X_test, y_test, "intelex")
            runs.append(_run(seconds, ours, theirs | {"seconds": theirs["fit"]}))
    compare(f"{rows:,} x {terms:,}", "intelex", runs, 2)


def perceptron(options, sparse=(20_000, 100_000), dense=(20_000, 384)):
    """Perceptron on wide data, 50 epochs on all the rows"""
    comparison_header("Training accuracy")
    shapes = [("sparse", word_weights, sparse, 1.5), ("dense", embeddings, dense, 2)]
    with marginline() as server:
        for kind, generate, (rows, terms), target in shapes:
            runs = []
            for seed in range(options.seeds):
                X, y = generate(rows, terms, seed)
                body = {"dataset": _upload(server.http, X, y), "validation_fraction": 0}
                seconds, model = timed(partial(server.http.post, "/perceptron/train", body))
                ours = model["metrics"]["train"]["accuracy"]
                runs.append(_run(seconds, ours, peer("sgd", X, y, 50)))
            compare(f"{kind}, {rows:,} x {terms:,}", "SGDClassifier", runs, target)


def many_categories(options, rows=50_000, counts=(500, 5000)):
    """Linear fits of five numbers and a column of many categories, C = 1"""
    comparison_header("Test accuracy")
    with marginline() as server:
        for count in counts:
            sets = (categories(rows + TEST_ROWS, count, seed) for seed in range(options.seeds))
            runs = [_categories(server.http, *each) for each in sets]
            compare(f"{rows:,} rows, {count:,} categories", "LinearSVC", runs, None)


def _categories(http, codes, numbers, y):
    """The peer is given the categories encoded already."""
    columns = {"shop": [f"s{code}" for code in codes], "y": y}
    columns |= {f"x{at}": column for at, column in enumerate(numbers.T)}
    train = as_csv({name: cells[:-TEST_ROWS] for name, cells in columns.items()})
    test = as_csv({name: cells[-TEST_ROWS:] for name, cells in columns.items()})
    body = {"dataset": http.post("/datasets?type=shop:category", train)["id"], "C": 1}
    seconds, model = _fit(http, "/svm/fit", body)
    one_hot = csr_matrix((np.ones(len(codes)), (np.arange(len(codes)), codes)))
    theirs = peer("wide_linear", *_split(hstack([one_hot, csr_matrix(numbers)], "csr"), y), 1)
    return _run(seconds, _accuracy(http, model, test, y[-TEST_ROWS:]), theirs)


def memory(options):
    """Peak memory of a linear fit of wide data, against four times its matrix plus 300 MB"""
    header("Work", "Matrix", "Largest process", "Limit")
    for kind, generate, rows, terms, C, _ in LINEAR:
        X, y = generate(rows, terms, 0)
        size = X.data.nbytes + X.indices.nbytes + X.indptr.nbytes if issparse(X) else X.nbytes
        with tempfile.TemporaryDirectory() as folder:
            # Another server takes the upload, so that what reading it needed is not counted.
            with Server("--data-dir", folder) as server:
                body = {"dataset": _upload(Http(server.port), X, y), "C": C}
            with Server("--data-dir", folder) as server, PeakMemory(server.process.pid) as peak:
                assert Http(server.port).post("/svm/fit", body)["solver"]["converged"]
        used, limit = peak.largest_process, 4 * size + 3e8
        verdict = f"{limit / 1e6:.0f} MB" + (", missed" if used > limit else "")
        work = f"{kind}, {rows:,} x {terms:,}"
        row(work, f"{size / 1e6:.0f} MB", f"{used / 1e6:.0f} MB", verdict)


def _split(X, y):
    return X[:-TEST_ROWS], y[:-TEST_ROWS], X[-TEST_ROWS:], y[-TEST_ROWS:]


def _to_predict(X, y):
    return as_libsvm(X, y) if issparse(X) else as_json({"X": X})


def _upload(http, X, y):
    return http.post("/datasets", as_libsvm(X, y))["id"] if issparse(X) else http.dataset(X, y)


def _fit(http, path, body):
    seconds, model = timed(partial(http.post, path, body), budget=2, most=20)
    assert model["solver"]["converged"]
    return seconds, model


def _accuracy(http, model, content, y):
    return np.mean(http.post(f"/models/{model['id']}/predict", content)["labels"] == y)


def _run(seconds, accuracy, theirs):
    return seconds, theirs["seconds"], f"{accuracy:.2%}; {theirs['accuracy']:.2%}"
