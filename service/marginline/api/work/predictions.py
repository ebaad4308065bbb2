"""Rows to predictions and evaluations."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from marginline.api.schemas.bodies import Evaluate, InlineDataset, Predict
from marginline.api.schemas.validation import validate
from marginline.api.work.datasets import inline_table
from marginline.api.work.encoding import to_json
from marginline.arrays import Buffer, Floats, Ints, Matrix
from marginline.data import Coded, ReadOptions, Table, parse_json, read_table, write_csv
from marginline.learn import metrics
from marginline.learn.labelled import rows_to_test
from marginline.limits import Limits
from marginline.model import Model


class Encoded(NamedTuple):
    X: Matrix
    warnings: list[str]


class Answer(NamedTuple):
    content: bytes
    warnings: list[str]


class Predicted(NamedTuple):
    codes: Ints
    scores: Floats
    probabilities: Floats | None


def encode_json(model: Model, body: Buffer, limits: Limits) -> Encoded | str:
    """The rows of a JSON body, or the id of the dataset that it names."""
    document = parse_json(body, limits)
    request = validate(Predict, {"records": document} if type(document) is list else document)
    if request.dataset is not None:
        return request.dataset
    if request.X is not None:
        return Encoded(*model.encoder.encode_rows(request.X, limits))
    return Encoded(*model.encoder.encode_records(request.records, limits))


def predict(model: Model, X: Matrix, limits: Limits) -> Predicted:
    limits.check("max_cells", X.shape[0] * len(model.classes), "scores")
    scores = model.finite_scores(X)
    return Predicted(
        model.decide(scores),
        np.ascontiguousarray(scores),
        model.probabilities(scores) if model.kind == "perceptron" else None,
    )


def answer_rows(model: Model, rows: Encoded, model_id: str, csv: bool, limits: Limits) -> Answer:
    predicted = predict(model, rows.X, limits)
    if csv:
        return Answer(write_csv(_columns(model, predicted)), rows.warnings)
    document = {
        "model_id": model_id,
        "classes": model.classes,
        "labels": model.labels(predicted.codes),
        "scores": predicted.scores,
        "warnings": rows.warnings,
    }
    if predicted.probabilities is not None:
        document["probabilities"] = predicted.probabilities
    return Answer(to_json(document), rows.warnings)


def answer_json(
    model: Model, body: Buffer, model_id: str, csv: bool, limits: Limits
) -> Answer | str:
    rows = encode_json(model, body, limits)
    return rows if isinstance(rows, str) else answer_rows(model, rows, model_id, csv, limits)


def answer_table(model: Model, table: Table, model_id: str, csv: bool, limits: Limits) -> Answer:
    rows = Encoded(*model.encoder.encode(table, None, limits))
    return answer_rows(model, rows, model_id, csv, limits)


def answer_file(
    model: Model, body: Buffer, options: ReadOptions, model_id: str, csv: bool, limits: Limits
) -> Answer:
    table = read_table(body, replace(options, expected=model.encoder), limits)
    X, warnings = model.encoder.encode(table, None, limits)
    return answer_rows(model, Encoded(X, [*table.warnings, *warnings]), model_id, csv, limits)


def evaluate_json(model: Model, body: Buffer, model_id: str, limits: Limits) -> bytes | str:
    """The evaluation on inline rows, or the id of the dataset that the body names."""
    dataset = validate(Evaluate, parse_json(body, limits)).dataset
    if isinstance(dataset, str):
        return dataset
    rows = validate(InlineDataset, dataset, "/dataset")
    table = inline_table(rows, limits, "/dataset", expected=model.encoder)
    return evaluate_table(model, table, model_id, limits)


def evaluate_table(model: Model, table: Table, model_id: str, limits: Limits) -> bytes:
    limits.check("max_cells", table.rows * len(model.classes), "scores")
    rows, warnings = rows_to_test(table, model.label, model.classes, model.encoder, limits)
    evaluation = metrics.evaluate(model, rows)
    evaluation["warnings"] += warnings
    return to_json({"model_id": model_id, **evaluation})


def _columns(model: Model, predicted: Predicted) -> dict[str, Any]:
    columns: dict[str, Any] = {"label": Coded(model.classes, predicted.codes)}
    for name, values in (("score", predicted.scores), ("probability", predicted.probabilities)):
        if values is not None and values.ndim == 1:
            columns[name] = values
        elif values is not None:
            columns |= {f"{name}_{label}": values[:, at] for at, label in enumerate(model.classes)}
    return columns
