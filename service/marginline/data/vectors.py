"""Columns whose cells are lists of numbers. Each is one matrix, with a row of NaN for a gap."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import orjson

from marginline.data.cells import Cells, Sheet
from marginline.data.values import MISSING_NUMBER_MARKS, Label, counted, folded, shown
from marginline.errors import InvalidInput
from marginline.limits import Limits
from marginline.numerics.arrays import Floats, Ints

LIST_TYPES = frozenset({list, np.ndarray})


def is_list_of_numbers(value: Any) -> bool:
    return type(value) is list and set(map(type, value)) <= {int, float}


def not_a_vector(name: str, row: int, found: str) -> InvalidInput:
    return InvalidInput(
        f"Column {shown(name)} holds vectors, but row {row} (counted from 0) has {found}. "
        "Give each row a list of as many finite numbers, or null if it has no vector."
    )


def vector_length(sheet: Sheet, at: int, lengths: Ints, limits: Limits) -> int:
    """The length that a column's vectors share, given each row's, or -1 for a gap."""
    given = lengths[lengths >= 0]
    if not len(given):
        return 0
    values, counts = np.unique(given, return_counts=True)
    usual = int(given[np.isin(given, values[counts == counts.max()])][0])
    if len(odd := np.flatnonzero((lengths == 0) | ((lengths > 0) & (lengths != usual)))):
        count = int(lengths[odd[0]])
        found = f"{counted(count, 'number')} where others have {usual:,}"
        raise not_a_vector(sheet.names[at], odd[0], found if count else "an empty list")
    sheet.further_cells += usual - 1
    limits.check("max_features", usual, "numbers in a vector")
    limits.check("max_cells", len(lengths) * (len(sheet.names) + sheet.further_cells), "cells")
    return usual


def vectors_of_lists(sheet: Sheet, at: int, values: Sequence[Any], limits: Limits) -> Cells:
    """From JSON values. An array among them is known to hold finite numbers."""
    for row, value in enumerate(values):
        if type(value) is list and not is_list_of_numbers(value):
            odd = next(each for each in value if type(each) not in (int, float))
            found = "null" if odd is None else shown(odd)
            raise not_a_vector(sheet.names[at], row, f"{found} in its list")
        if value is not None and type(value) not in LIST_TYPES:
            raise not_a_vector(sheet.names[at], row, shown(value))
    lengths = np.array([-1 if value is None else len(value) for value in values])
    matrix = np.empty((len(values), vector_length(sheet, at, lengths, limits)))
    for row, value in enumerate(values):
        matrix[row] = np.nan if value is None else value
    return Cells.of_vectors(matrix)


def vectors_of_text(sheet: Sheet, at: int, cells: Cells, limits: Limits) -> Cells:
    """From cells such as `[0.5, 2]`."""
    by_level = [*map(_parsed, cells.levels), None]
    values = [by_level[code] for code in cells.codes.tolist()]
    if cells.numbers is not None:
        for row in np.flatnonzero(~np.isnan(cells.numbers)):
            values[row] = float(cells.numbers[row])
    return vectors_of_lists(sheet, at, values, limits)


def vectors_as_text(matrix: Floats) -> list[str]:
    return [orjson.dumps(row, option=orjson.OPT_SERIALIZE_NUMPY).decode() for row in matrix]


def _parsed(level: Label) -> Any:
    if isinstance(level, str) and level.startswith("[") and level.count("[") == 1:
        with suppress(orjson.JSONDecodeError):
            values = orjson.loads(level)
            return np.array(values, float) if is_list_of_numbers(values) else values
    return None if folded(level) in MISSING_NUMBER_MARKS else level
