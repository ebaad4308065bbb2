"""Tables from the values in a JSON body: arrays of rows, or records."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import chain, count
from typing import Any, Literal, TypeAlias

import numpy as np

from marginline.data.build import build_table, check_size
from marginline.data.cells import NUMBER_TYPES, Cells, Origin, Sheet
from marginline.data.names import Names, default_names
from marginline.data.options import ReadOptions
from marginline.data.table import Table
from marginline.data.values import counted, shown, trimmed
from marginline.data.vectors import LIST_TYPES, vectors_of_lists
from marginline.errors import InvalidInput, listing
from marginline.limits import Limits
from marginline.numerics.arrays import Floats

_NO_OPTIONS = ReadOptions()
_SCALARS = NUMBER_TYPES | {str, bool}

Place: TypeAlias = Callable[[int, int], str]  # from a row and a column to a JSON pointer


def escaped(key: str) -> str:
    """A key as a step of a JSON pointer."""
    return key.replace("~", "~0").replace("/", "~1")


def numeric_rows(X: list[Any]) -> Floats | None:
    """Rows of equal length that hold only numbers and nulls (as NaN); else None."""
    with suppress(TypeError, ValueError, OverflowError):
        if set(map(type, chain.from_iterable(X))) <= NUMBER_TYPES:
            rows = np.array(X, np.float64)
            return rows if rows.ndim == 2 and rows.size else None
    return None


def table_from_arrays(X: Any, y: Any, features: Any, limits: Limits, pointer: str = "") -> Table:
    sheet = arrays_sheet(X, y, features, pointer, _NO_OPTIONS, limits)
    return build_table(sheet, _NO_OPTIONS, limits)


def table_from_records(records: Any, limits: Limits, pointer: str = "") -> Table:
    return build_table(records_sheet(records, pointer, _NO_OPTIONS, limits), _NO_OPTIONS, limits)


def arrays_sheet(
    X: Any, y: Any, features: Any, pointer: str, options: ReadOptions, limits: Limits
) -> Sheet:
    width = row_width(X, f"{pointer}/X", limits)
    names = default_names(width) if features is None else _names(features, width, pointer)
    origin = Origin(features is None, is_matrix=True, nameless=() if y is None else (width,))
    sheet = Sheet(names, [], typed=True, origin=origin)
    if y is not None:
        # The label is called y, unless a feature is.
        choices = chain(["y", "label"], map("label_{}".format, count(1)))
        sheet.label = next(name for name in choices if name not in names)
        names.append(sheet.label)
    _add_rows(sheet, X, lambda row, at: f"{pointer}/X/{row}/{at}", options, limits)
    if y is not None:
        sheet.columns.append(_labels(y, len(X), f"{pointer}/y"))
    return sheet


def records_sheet(records: Any, pointer: str, options: ReadOptions, limits: Limits) -> Sheet:
    pointer = f"{pointer}/records"
    _check_records(records, pointer, limits)
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    if not keys:
        raise InvalidInput.at(pointer, "The records are empty. Give each a key for every column.")
    check_size(len(records), len(keys), limits)
    sheet = Sheet(list(map(trimmed, keys)), [], typed=True)
    columns = ([each.get(key) for each in records] for key in keys)
    add_columns(
        sheet, columns, lambda row, at: f"{pointer}/{row}/{escaped(keys[at])}", options, limits
    )
    return sheet


def add_columns(
    sheet: Sheet,
    columns: Iterable[Sequence[Any]],
    place: Place,
    options: ReadOptions,
    limits: Limits,
) -> None:
    """Give a sheet that has its names these columns of JSON values."""
    as_written = options.as_written(sheet.names, sheet.origin)
    types = options.column_types(sheet.names, sheet.origin)
    for at, values in enumerate(columns):
        first = next((value for value in values if value is not None), None)
        if type(first) in LIST_TYPES and types.get(at, "vector") == "vector":
            cells = vectors_of_lists(sheet, at, values, limits)
        else:
            _check_cells(values, place, at)
            cells = Cells.of(values, None if at in as_written else limits.max_classes)
        sheet.columns.append(cells)


def table_of_rows(
    X: Any,
    names: Sequence[str],
    field: Literal["X", "records"],
    options: ReadOptions,
    limits: Limits,
) -> Table:
    """Rows of exactly these columns. `field` is where they were in the request."""
    if (width := row_width(X, f"/{field}", limits)) != len(names):
        raise InvalidInput.at(
            f"/{field}/0",
            f"This row has {counted(width, 'value')}, but the model has "
            f"{counted(len(names), 'feature')}: {listing(names)}.",
        )
    steps = range(width) if field == "X" else list(map(escaped, names))
    sheet = Sheet(list(names), [], typed=True)
    _add_rows(sheet, X, lambda row, at: f"/{field}/{row}/{steps[at]}", options, limits)
    return build_table(sheet, options, limits)


def rows_of_records(records: Any, names: Sequence[str], limits: Limits) -> list[list[Any]]:
    """The named values of each record, which must have them all."""
    _check_records(records, "/records", limits)
    rows = []
    for row, record in enumerate(records):
        try:
            rows.append([record[name] for name in names])
        except KeyError:
            keys = Names(list(record))
            found = [keys.find(name) for name in names]
            if lacking := [name for name, at in zip(names, found, strict=True) if at is None]:
                detail = f"This record lacks {listing(lacking)}. Write null for a missing value."
                raise InvalidInput.at(f"/records/{row}", detail) from None
            rows.append([record[keys.names[at]] for at in found if at is not None])
    return rows


def _check_records(records: Any, pointer: str, limits: Limits) -> None:
    if not isinstance(records, list) or not records:
        raise InvalidInput.at(pointer, 'Expected a list of at least one record, as in [{"a": 1}].')
    limits.check("max_rows", len(records), "rows")
    if set(map(type, records)) != {dict}:
        row = next(row for row, each in enumerate(records) if not isinstance(each, dict))
        detail = f'A record is an object, as in {{"a": 1}}, but this is {shown(records[row])}.'
        raise InvalidInput.at(f"{pointer}/{row}", detail)


def row_width(X: Any, pointer: str, limits: Limits) -> int:
    """The length that all rows share."""
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.size:
        if np.isinf(X).any():
            row, at = np.argwhere(np.isinf(X))[0]
            raise InvalidInput.at(f"{pointer}/{row}/{at}", "Numbers must be finite.")
    elif not isinstance(X, list) or not X:
        raise InvalidInput.at(pointer, "Expected a list of at least one row, as in [[1, 2]].")
    for at, row in enumerate(X if isinstance(X, list) else []):
        if not isinstance(row, list) or not row:
            detail = f"A row is a list of values, as in [[1, 2]], but this is {shown(row)}."
            raise InvalidInput.at(f"{pointer}/{at}", detail)
        if len(row) != len(X[0]):
            detail = f"This row has {counted(len(row), 'value')}, but the first has {len(X[0])}."
            raise InvalidInput.at(f"{pointer}/{at}", f"{detail} Write null for a missing one.")
    check_size(len(X), len(X[0]), limits)
    return len(X[0])


def _names(features: Any, width: int, pointer: str) -> list[str]:
    if not isinstance(features, list | tuple) or not all(isinstance(n, str) for n in features):
        raise InvalidInput.at(f"{pointer}/features", "Expected a list of names, as strings.")
    names = [trimmed(name) for name in features]
    if len(names) != width:
        detail = (
            f"There are {counted(len(names), 'name')}, but a row has {counted(width, 'value')}."
        )
        raise InvalidInput.at(f"{pointer}/features", detail)
    if "" in names:
        raise InvalidInput.at(f"{pointer}/features/{names.index('')}", "A name cannot be empty.")
    return names


def _labels(y: Any, rows: int, pointer: str) -> Cells:
    labels = y.tolist() if isinstance(y, np.ndarray) else y
    if not isinstance(labels, list):
        raise InvalidInput.at(pointer, "Expected a list with a label for each row.")
    if len(labels) != rows:
        detail = f"X has {counted(rows, 'row')}, but y has {counted(len(labels), 'label')}."
        raise InvalidInput.at(pointer, f"{detail} Give one for each row.")
    _check_cells(labels, lambda row, _: f"{pointer}/{row}", 0)
    return Cells.of(labels)


def _add_rows(sheet: Sheet, X: Any, place: Place, options: ReadOptions, limits: Limits) -> None:
    """As one block, if they are all numbers and none has to keep its spelling."""
    width = len(X[0])
    if all(at >= width for at in options.as_written(sheet.names, sheet.origin)):
        sheet.block = X if isinstance(X, np.ndarray) else numeric_rows(X)
    if sheet.block is not None:
        return
    if isinstance(X, np.ndarray):
        columns = (np.where(np.isnan(each), np.array(None), each).tolist() for each in X.T)
    else:
        columns = ([row[at] for row in X] for at in range(width))
    add_columns(sheet, columns, place, options, limits)


def _check_cells(values: Sequence[Any], place: Place, at: int) -> None:
    if not set(map(type, values)) <= _SCALARS:
        row, odd = next(each for each in enumerate(values) if type(each[1]) not in _SCALARS)
        detail = f"A cell here is a number, a string, a boolean or null, but this is {shown(odd)}."
        raise InvalidInput.at(place(row, at), detail)
