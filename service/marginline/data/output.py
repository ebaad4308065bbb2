"""A table's rows as they are handed back: as records, or as CSV."""

from typing import Any

import numpy as np

from marginline.data.csv_output import Coded, write_csv
from marginline.data.dates import iso_moment
from marginline.data.table import Table
from marginline.data.values import EXACT_INTEGERS, Label
from marginline.limits import Limits
from marginline.numerics.arrays import Flags, Floats, dense


def to_records(table: Table, start: int, stop: int) -> list[dict[str, Any]]:
    start, stop, _ = slice(start, stop).indices(table.rows)
    block = dense(table.block[start : max(start, stop)])
    cells = np.full((len(block), len(table.names)), None, object)
    values = np.where(np.isnan(block), np.array(None), block)
    whole = _are_whole(block)
    values[whole] = block[whole].astype(np.int64)
    cells[:, table.slots >= 0] = values
    for position in table.coded:
        codes = table.shown_column(position).codes[start:stop]
        rows = np.flatnonzero(codes >= 0)
        cells[rows, position] = np.array(_cells(table, position, codes[rows].tolist()), object)
    for position, matrix in table.vectors.items():
        for row in np.flatnonzero(~np.isnan(matrix[start:stop, 0])).tolist():
            cells[row, position] = matrix[start + row].tolist()
    return [dict(zip(table.names, row, strict=True)) for row in cells.tolist()]


def to_csv(table: Table, limits: Limits | None = None) -> bytes:
    cells = table.rows * table.cells_per_row
    (limits or Limits()).check("max_cells", cells, "cells for a CSV file")
    block = dense(table.block)
    columns: dict[str, Floats | Coded] = {}
    for position, name in enumerate(table.names):
        slot = table.slots[position]
        if position in table.vectors:
            columns[name] = table.as_typed(name)
        elif position in table.coded or _are_whole(np.nan_to_num(block[:, slot])).all():
            column = table.column_at(position)
            columns[name] = Coded(column.levels, column.codes)
        else:
            columns[name] = block[:, slot]
    return write_csv(columns)


def _cells(table: Table, position: int, codes: list[int]) -> list[Label | None]:
    column = table.shown_column(position)
    if table.names[position] == table.label:
        return [column.levels[code] for code in codes]
    cells = list(map(column.value, codes))
    if column.type != "date" or (dayfirst := table.origin.dayfirst) is None:
        return cells
    # The sender had to state the order, and records that are sent on would lose that.
    dates = zip(cells, table.dates_at(position).read(dayfirst)[codes].tolist(), strict=True)
    return [cell if np.isnan(seconds) else iso_moment(seconds) for cell, seconds in dates]


def _are_whole(numbers: Floats) -> Flags:
    whole: Flags = (numbers == np.rint(numbers)) & (np.abs(numbers) <= EXACT_INTEGERS)
    return whole
