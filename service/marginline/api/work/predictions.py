"""Rows to predictions and evaluations."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from marginline.api.work.datasets import inline_table
from marginline.data import (
    Coded,
    ReadOptions,
    Table,
    is_data_frame,
    json_table,
    parse_json,
    read_table,
    write_csv,
)
from marginline.data.read.inline import rows_of_records, table_of_rows
from marginline.learn import evaluate
from marginline.limits import Limits
from marginline.model import Model
from marginline.model.heads.head import Predicted
from marginline.numerics.arrays import Buffer, Ints, Matrix
from marginline.schemas.answer import to_json
from marginline.schemas.bodies import Evaluate, InlineDataset, Predict
from marginline.schemas.validation import validate

DataFrameJson: TypeAlias = dict[str, Any]

_REQUEST_FIELDS = frozenset(Predict.model_fields)
_PLURALS = {"label": "labels", "value": "values", "score": "scores", "probability": "probabilities"}


class Inputs(NamedTuple):
    """Rows to predict, and the columns that go back with their results."""

    X: Matrix
    warnings: list[str]
    kept: dict[str, Coded]
    table: Table | None = None  # that they were read from; plain JSON rows need none


class StoredRows(NamedTuple):
    """The request named a dataset, which only the server can fetch."""

    dataset_id: str


class Written(NamedTuple):
    """Predictions as JSON or CSV."""

    content: bytes
    warnings: list[str]


def read_json(
    body: Buffer, model: Model, options: ReadOptions, limits: Limits
) -> Inputs | StoredRows:
    """The rows of a JSON body, or the dataset that it names."""
    request = parse_request(Predict, body, model, options, limits)
    return read_request(request, model, options, limits)


def parse_request(
    schema: type[Predict], body: Buffer, model: Model, options: ReadOptions, limits: Limits
) -> Predict | DataFrameJson:
    document = parse_json(body, limits, options.encoding)
    if is_data_frame(document):
        return dict(document)
    if (
        type(document) is dict
        and _REQUEST_FIELDS.isdisjoint(document)
        and model.encoder.columns[0] in document
    ):
        document = [document]  # JSON lines, of one line
    return validate(schema, {"records": document} if type(document) is list else document)


def read_request(
    request: Predict | DataFrameJson, model: Model, options: ReadOptions, limits: Limits
) -> Inputs | StoredRows:
    if isinstance(request, dict) or request.features is not None:
        table = json_table(dict(request), replace(options, expected=model.encoder), limits)
        return inputs_of(model, table, options.keep, limits)
    if request.dataset is not None:
        return StoredRows(request.dataset)
    if request.X is not None:
        return read_rows(model, request.X, model.encoder.columns, options, limits)
    names = list(dict.fromkeys([*model.encoder.columns, *options.keep]))
    X = rows_of_records(request.records, names, limits)
    return read_rows(model, X, names, options, limits, "records")


def read_rows(
    model: Model,
    X: Any,
    names: Sequence[str],
    options: ReadOptions,
    limits: Limits,
    field: Literal["X", "records"] = "X",
) -> Inputs:
    """Rows of the model's features in order, then of any other columns to keep."""
    keep = options.keep
    if field == "X":
        X = as_cells(model, X)
    if not keep and (plain := model.encoder.encode_plain(X, limits)) is not None:
        return Inputs(plain, [], {})
    options = ReadOptions(expected=model.encoder, keep=keep, dayfirst=options.dayfirst)
    return inputs_of(model, table_of_rows(X, names, field, options, limits), keep, limits)


def as_cells(model: Model, X: Any) -> Any:
    """Rows in the order of the model's features, with one cell for each."""
    return [[row] for row in X] if _are_bare_vectors(model, X) else X


def _are_bare_vectors(model: Model, X: Any) -> bool:
    """Whether each row is itself the one vector that the model takes."""
    if len(model.encoder.columns) > 1 or model.encoder.features[0].type != "vector":
        return False
    match X:
        case np.ndarray():
            return not np.isnan(X).any()
        case [[int() | float(), *_], *_]:
            return True
    return False


def read_file(body: Buffer, model: Model, options: ReadOptions, limits: Limits) -> Inputs:
    table = read_table(body, replace(options, expected=model.encoder), limits)
    inputs = inputs_of(model, table, options.keep, limits)
    return inputs._replace(warnings=[*table.warnings, *inputs.warnings])


def inputs_of(model: Model, table: Table, keep: Sequence[str], limits: Limits) -> Inputs:
    X, warnings = model.encode(table, limits)
    return Inputs(X, warnings, {name: table.as_typed(name) for name in keep}, table)


def kept_cells(kept: dict[str, Coded], rows: Ints | slice) -> dict[str, list[Any]]:
    return {
        name: np.array([*levels, None], object)[codes[rows]].tolist()
        for name, (levels, codes) in kept.items()
    }


def predict(model: Model, X: Matrix, limits: Limits, *, probabilities: bool = True) -> Predicted:
    model.check_room_for_scores(X.shape[0], limits)
    return model.predict(X, probabilities=probabilities)


def answer_rows(model: Model, rows: Inputs, model_id: str, csv: bool, limits: Limits) -> Written:
    predicted = predict(model, rows.X, limits)
    if csv:
        return Written(write_csv(_beside(rows.kept, _columns(model, predicted))), rows.warnings)
    document: dict[str, Any] = {"model_id": model_id, "classes": model.head.classes}
    document |= {_PLURALS[name]: each for name, each in model.head.results(predicted).items()}
    document["warnings"] = rows.warnings
    if rows.kept:
        document["kept"] = kept_cells(rows.kept, slice(None))
    return Written(to_json(document), rows.warnings)


def answer_json(
    body: Buffer, model: Model, options: ReadOptions, model_id: str, csv: bool, limits: Limits
) -> Written | StoredRows:
    rows = read_json(body, model, options, limits)
    return rows if isinstance(rows, StoredRows) else answer_rows(model, rows, model_id, csv, limits)


def answer_dataset(
    model: Model,
    table: Table,
    dataset_id: str,
    keep: Sequence[str],
    model_id: str,
    csv: bool,
    limits: Limits,
) -> Written:
    rows = inputs_of(model, as_known(model, table, dataset_id), keep, limits)
    return answer_rows(model, rows, model_id, csv, limits)


def answer_file(
    body: Buffer, model: Model, options: ReadOptions, model_id: str, csv: bool, limits: Limits
) -> Written:
    return answer_rows(model, read_file(body, model, options, limits), model_id, csv, limits)


def evaluate_json(
    body: Buffer, model: Model, model_id: str, outlier: list[str], limits: Limits
) -> bytes | StoredRows:
    """The evaluation on inline rows, or the dataset that the body names."""
    dataset = validate(Evaluate, parse_json(body, limits)).dataset
    if isinstance(dataset, str):
        return StoredRows(dataset)
    rows = validate(InlineDataset, dataset, "/dataset")
    table = inline_table(rows, limits, "/dataset", expected=model.encoder)
    return to_json(evaluate(model, table, model_id, outlier, limits))


def evaluate_dataset(
    model: Model, table: Table, dataset_id: str, model_id: str, outlier: list[str], limits: Limits
) -> bytes:
    return to_json(evaluate(model, as_known(model, table, dataset_id), model_id, outlier, limits))


def as_known(model: Model, table: Table, dataset_id: str) -> Table:
    return table.by_own_names() if dataset_id == model.record.dataset_id else table


def _beside(kept: dict[str, Coded], outputs: dict[str, Any]) -> dict[str, Any]:
    columns: dict[str, Any] = dict(kept)
    for name, values in outputs.items():
        while name in columns:
            name = f"predicted_{name}"
        columns[name] = values
    return columns


def _columns(model: Model, predicted: Predicted) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name, values in model.head.results(predicted).items():
        if name == "label":
            columns[name] = Coded(model.head.classes, predicted.codes)
        elif values.ndim == 1:
            columns[name] = values
        else:
            columns |= {
                f"{name}_{label}": values[:, at] for at, label in enumerate(model.head.classes)
            }
    return columns
