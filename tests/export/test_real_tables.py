"""Every kind of model predicts the same elsewhere, on public tables."""

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_svmlight_file

from tests.api.calls import fit, train, upload
from tests.export.runtimes import check_onnx, check_sql

CLASSES = {
    "titanic_raw.csv": "survived",
    "bank.csv": "y",
    "penguins.csv": "species",
    "taxis.csv": "pickup_borough",
    "heart_scale": "y",
}
SVMS = {"linear": {}, "rbf": {"kernel": "rbf"}, "poly": {"kernel": "poly"}}


def table(data, name):
    if not name.endswith(".csv"):
        X, y = load_svmlight_file(data / name)
        return pl.DataFrame(X.toarray()).with_columns(y=y.astype(int))
    return pl.read_csv(data / name, null_values="NA", infer_schema_length=None)


def split(client, data, name, label, rows=400):
    """A dataset, and other rows to predict, of which some have gaps or are in capitals."""
    frame = table(data, name).drop_nulls(label).sample(fraction=1, shuffle=True, seed=0)
    frame = frame.drop("name", "ticket", "pickup", "dropoff", strict=False)
    dataset = upload(client, frame[60 : 60 + rows].write_csv(), label=label)["id"]
    records, random = frame[:60].drop(label).to_dicts(), np.random.default_rng(0)
    for record in records[30:]:
        for column, cell in record.items():
            changed = cell.upper() if isinstance(cell, str) else cell
            record[column] = None if random.random() < 0.2 else changed
    return dataset, records


@pytest.mark.parametrize("name", CLASSES)
@pytest.mark.parametrize("kind", SVMS)
def test_svms(client, data, databases, name, kind):
    dataset, records = split(client, data, name, CLASSES[name])
    model = fit(client, dataset, **SVMS[kind], folds=3)
    check_onnx(client, model, records)
    if kind == "linear":
        check_sql(client, model, records, databases)


@pytest.mark.parametrize("name", ["titanic_raw.csv", "penguins.csv"])
@pytest.mark.parametrize("activation", ["sigmoid", "step"])
def test_perceptrons(client, data, databases, name, activation):
    dataset, records = split(client, data, name, CLASSES[name])
    model = train(client, dataset, activation=activation, epochs=10)
    check_onnx(client, model, records)
    check_sql(client, model, records, databases)


@pytest.mark.parametrize(("name", "label"), [("concrete.csv", "strength"), ("taxis.csv", "tip")])
@pytest.mark.parametrize(
    ("task", "kernel"), [("regress", "linear"), ("regress", "rbf"), ("novelty", "rbf")]
)
def test_regression_and_novelty(client, data, databases, name, label, task, kernel):
    dataset, records = split(client, data, name, label)
    model = fit(client, dataset, task=task, kernel=kernel)
    check_onnx(client, model, records)
    if kernel == "linear":
        check_sql(client, model, records, databases)


def test_a_kernel_on_unscaled_numbers(client, data):
    dataset, records = split(client, data, "bank.csv", "y")
    model = fit(client, dataset, kernel="rbf", gamma=1, scale="none")
    training_rows = table(data, "bank.csv").sample(fraction=1, shuffle=True, seed=0)[60:160]
    check_onnx(client, model, records + training_rows.drop("y").to_dicts())


def test_a_threshold(client, data, databases):
    dataset, records = split(client, data, "bank.csv", "y")
    model = fit(client, dataset, threshold={"score": -0.7}, folds=3)
    check_onnx(client, model, records)
    check_sql(client, model, records, databases)


def test_twenty_six_classes(client, data, databases):
    dataset, records = split(client, data, "letter.csv", "letter")
    model = fit(client, dataset, folds=2)
    check_onnx(client, model, records)
    check_sql(client, model, records, databases)
