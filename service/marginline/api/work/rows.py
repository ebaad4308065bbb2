"""The rows that a model is asked about: as JSON, as a file, or as a stored dataset."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np

from marginline.data import (
    Coded,
    ReadOptions,
    Table,
    is_data_frame,
    json_table,
    parse_json,
    read_table,
)
from marginline.data.read.inline import rows_of_records, table_of_rows
from marginline.limits import Limits
from marginline.model import Model
from marginline.numerics.arrays import Buffer, Ints, Matrix
from marginline.schemas.bodies import Predict
from marginline.schemas.validation import validate

DataFrameJson: TypeAlias = dict[str, Any]
Answer = TypeVar("Answer", covariant=True)

_REQUEST_FIELDS = frozenset(Predict.model_fields)


class Inputs(NamedTuple):
    """Rows to predict, and the columns that go back with their results."""

    X: Matrix
    warnings: list[str]
    kept: dict[str, Coded]
    table: Table | None = None  # that they were read from; plain JSON rows need none


class StoredRows(NamedTuple):
    """The request named a dataset, which only the server can fetch."""

    dataset_id: str


class Question(Protocol[Answer]):
    """What a route asks about rows. It holds all that the answer needs but those and the model."""

    @property
    def limits(self) -> Limits: ...

    def answer_json(self, body: Buffer, model: Model, options: ReadOptions) -> Answer | StoredRows:
        """JSON is the question's to read, as plain rows need never become a table."""

    def answer_table(self, table: Table, model: Model, warnings: Sequence[str]) -> Answer:
        """The warnings are those of reading the table, and lead the answer's own."""


def answer_file(
    question: Question[Answer], body: Buffer, model: Model, options: ReadOptions
) -> Answer:
    table = read_table(body, replace(options, expected=model.encoder), question.limits)
    return question.answer_table(table, model, table.warnings)


def answer_dataset(question: Question[Answer], table: Table, id: str, model: Model) -> Answer:
    is_own = id == model.record.dataset_id
    return question.answer_table(table.by_own_names() if is_own else table, model, ())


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


def inputs_of(
    model: Model, table: Table, keep: Sequence[str], limits: Limits, warnings: Sequence[str] = ()
) -> Inputs:
    X, more = model.encode(table, limits)
    return Inputs(X, [*warnings, *more], {name: table.as_typed(name) for name in keep}, table)


def kept_cells(kept: dict[str, Coded], rows: Ints | slice) -> dict[str, list[Any]]:
    return {
        name: np.array([*levels, None], object)[codes[rows]].tolist()
        for name, (levels, codes) in kept.items()
    }
