"""A column that orders or weighs the rows, read as strictly as a feature but never filled in."""

import numpy as np

from marginline.data.table import Table
from marginline.data.values import shown
from marginline.errors import InvalidInput
from marginline.features.date import read_seconds
from marginline.features.feature import Excerpt
from marginline.features.numbers import refuse_strays
from marginline.numerics.arrays import Floats, Ints, dense


def moments(table: Table, position: int, rows: Ints | None) -> Floats:
    """Each row's number, or its date in seconds since 1970; NaN for a gap."""
    cells, kind = Excerpt(table, np.array([position]), rows), table.type_at(position)
    if kind == "date":
        return read_seconds(cells, table.dayfirst_at(position))
    if kind != "number":
        raise InvalidInput(
            f"Column {shown(table.names[position])} is a {kind} column, not one of numbers or "
            "dates. Name another column, or correct its cells."
        )
    refuse_strays(cells, position)
    return np.array(dense(table.numbers(cells.positions, rows))[:, 0])
