"""From a reader's sheet to a table: types, the label, and where each column is kept."""

from dataclasses import replace

import numpy as np

from marginline.data.cells import Cells, Sheet
from marginline.data.column_types import typed_column
from marginline.data.columns import Column
from marginline.data.names import Names, default_label
from marginline.data.numerals import decimal_mark, spelling_matters
from marginline.data.options import ReadOptions
from marginline.data.table import Table
from marginline.data.values import MISSING_MARKS, counted, folded, shown
from marginline.errors import InvalidInput
from marginline.limits import Limits
from marginline.numerics import parallel
from marginline.numerics.arrays import Floats, is_sparse
from marginline.numerics.statistics import CELLS_IN_CACHE, gaps, row_slices

MOST_WARNINGS = 20


def check_size(rows: int, columns: int, limits: Limits) -> None:
    limits.check("max_rows", rows, "rows")
    limits.check("max_features", columns, "columns")
    limits.check("max_cells", rows * columns, "cells")


def build_table(sheet: Sheet, options: ReadOptions, limits: Limits) -> Table:
    index, block = Names(sheet.names), sheet.block
    index.check_distinct()
    label = options.label or sheet.label or default_label(sheet.names)
    if label is not None:
        label = sheet.names[index.require(label, "to use as the label")]
    first = 0 if block is None else block.shape[1]
    rows = len(sheet.columns[0].codes) if block is None else block.shape[0]
    if not rows:
        raise InvalidInput("The table has no rows of data. Send at least one, below any header.")
    cells = dict(enumerate(sheet.columns, first))
    columns = _typed_columns(sheet, cells, label, options)
    units = {at: column.unit for at, column in columns.items() if column.unit}

    as_written = options.as_written(sheet.names, sheet.origin)
    coded: dict[int, Column] = {}
    measured: dict[int, Floats] = {}
    for position, each in cells.items():
        column = columns.get(position)
        may_move = block is None and position not in as_written
        if column is None or each.numbers is not None or (may_move and _is_varied(column, limits)):
            measured[position] = _all_numbers(each, column)
            if column is not None and column.strays.any():
                coded[position] = column.only(column.strays[:-1])
        else:
            coded[position] = column

    slots = np.full(len(sheet.names), -1)
    slots[[*range(first), *measured]] = np.arange(first + len(measured))
    block = _side_by_side(list(measured.values()), rows) if block is None else block
    block_gaps = np.zeros(first, np.int64) if is_sparse(block) else gaps(block)
    table = Table(sheet.names, label, block, block_gaps, slots, coded, units, sheet.origin, ())
    warnings = [*sheet.warnings, *_label_warnings(table, limits), *_stray_warnings(table)]
    return replace(table, warnings=tuple(brief(warnings)))


def brief(warnings: list[str]) -> list[str]:
    if len(warnings) <= MOST_WARNINGS:
        return warnings
    return [*warnings[:MOST_WARNINGS], f"{len(warnings) - MOST_WARNINGS:,} more are not shown."]


def _typed_columns(
    sheet: Sheet, cells: dict[int, Cells], label: str | None, options: ReadOptions
) -> dict[int, Column]:
    """By position, all but those that the reader found to be plain numbers."""
    types = options.column_types(sheet.names, sheet.origin)
    maybe_numbers = (each.levels for at, each in cells.items() if types.get(at) in (None, "number"))
    sheet.mark = options.mark or sheet.mark or decimal_mark(maybe_numbers)
    if sheet.mark == ",":
        sheet.warnings.append("Commas in numbers were read as decimal marks.")
    return {
        at: typed_column(sheet.names[at], each, types.get(at), sheet, sheet.names[at] == label)
        for at, each in cells.items()
        if each.numbers is None or each.levels
    }


def _is_varied(column: Column, limits: Limits) -> bool:
    """Whether a column has too many values to be classes, and loses nothing as plain numbers."""
    many = column.type == "number" and len(column.levels) > limits.max_classes
    return many and not spelling_matters(column.levels, column.unit)


def _all_numbers(cells: Cells, column: Column | None) -> Floats:
    if column is None:
        assert cells.numbers is not None
        return cells.numbers
    written = column.numbers.take(column.codes)
    return written if cells.numbers is None else np.where(column.codes < 0, cells.numbers, written)


def _side_by_side(columns: list[Floats], rows: int) -> Floats:
    block = np.empty((rows, len(columns)))

    def fill(piece: slice) -> None:
        block[piece] = np.array([column[piece] for column in columns]).T

    if columns:
        parallel.each(fill, row_slices(rows, len(columns), CELLS_IN_CACHE))
    return block


def _label_warnings(table: Table, limits: Limits) -> list[str]:
    if table.label is None:
        return []
    classes, name = table.own_classes(), shown(table.label)
    if len(classes) > limits.max_classes or table.slots[table.index.exact[table.label]] >= 0:
        return [
            f"The label {name} holds measurements or too many values, so no classes are listed."
        ]
    return [
        f"{shown(each)} is a class of {name}. To say that a row has no label, leave the cell empty."
        for each in classes
        if folded(each) in MISSING_MARKS
    ]


def _stray_warnings(table: Table) -> list[str]:
    warnings = []
    for position, column in table.coded.items():
        name = table.names[position]
        if column.type == "number" and name != table.label and column.strays.any():
            rows = np.flatnonzero(column.strays[column.codes])
            warnings.append(
                f"Column {shown(name)} is numbers but for {counted(len(rows), 'cell')}, such as "
                f"{shown(column.levels[column.codes[rows[0]]])} in row {rows[0]} (counted from 0). "
                "A fit that uses the column will refuse them."
            )
    return warnings
