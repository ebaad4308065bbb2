"""The columns that say how rows count and are split: `weight`, `group` and `time`."""

import numpy as np

from marginline.data import Table
from marginline.data.names import Names
from marginline.data.values import shown
from marginline.errors import InvalidInput
from marginline.features import moments
from marginline.numerics.arrays import Flags, Floats, Ints
from marginline.schemas.params import Params

_LARGEST_WEIGHT = 1e15


def reserved(index: Names, params: Params, label: str | None) -> list[str]:
    """Their names, as they are not features."""
    names = []
    for role in ("weight", "group", "time"):
        if (given := getattr(params, role)) is not None:
            names.append(index.names[_position(index, role, given)])
            if names[-1] == label:
                raise InvalidInput.at(
                    f"/{role}", f"{shown(label)} is the label. Name another column."
                )
    return names


def weighted_rows(table: Table, name: str | None, rows: Ints) -> tuple[Ints, Floats | None]:
    """Those of the rows that weigh something, and their weights."""
    if name is None:
        return rows, None
    position = _position(table.index, "weight", name)
    if table.type_at(position) == "date":
        raise InvalidInput.at("/weight", f"Column {shown(name)} holds dates, not weights.")
    weights = moments(table, position, rows)
    _refuse(np.isnan(weights), "weight", name, rows, "is missing a weight")
    _refuse(weights < 0, "weight", name, rows, "has a negative weight")
    _refuse(weights > _LARGEST_WEIGHT, "weight", name, rows, f"is above {_LARGEST_WEIGHT:g}")
    if not weights.any():
        raise InvalidInput.at("/weight", f"Every weight in column {shown(name)} is 0.")
    return rows[weights > 0], weights[weights > 0]


def groups(table: Table, name: str | None, rows: Ints) -> Ints | None:
    if name is None:
        return None
    position = _position(table.index, "group", name)
    if table.type_at(position) == "vector":
        raise InvalidInput.at("/group", f"Column {shown(name)} holds vectors, not names of groups.")
    _refuse(table.missing_at(position)[rows], "group", name, rows, "is missing a group")
    codes: Ints = table.column_at(position).codes[rows].astype(np.int64)
    if codes.min() == codes.max():
        detail = f"Column {shown(name)} has only one group, so no rows could be held out."
        raise InvalidInput.at("/group", detail)
    return codes


def times(table: Table, name: str | None, rows: Ints) -> Floats | None:
    if name is None:
        return None
    values = moments(table, _position(table.index, "time", name), rows)
    _refuse(np.isnan(values), "time", name, rows, "is missing a time")
    return values


def _position(index: Names, role: str, name: str) -> int:
    return index.require(name, f"to use as the {role}")


def _refuse(is_wrong: Flags, role: str, name: str, rows: Ints, fault: str) -> None:
    if is_wrong.any():
        row = rows[is_wrong.argmax()]
        detail = f"Column {shown(name)} {fault} in row {row} (counted from 0). Correct the cell."
        raise InvalidInput.at(f"/{role}", detail)
