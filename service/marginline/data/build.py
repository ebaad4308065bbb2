"""From a reader's sheet to a table: types, the label, and where each column is kept."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from marginline.data.cells import Sheet
from marginline.data.column_types import looks_like_vectors, typed_column
from marginline.data.columns import Column
from marginline.data.names import Names
from marginline.data.numerals import decimal_mark, spelling_matters
from marginline.data.options import ReadOptions
from marginline.data.table import Table
from marginline.data.values import MISSING_MARKS, folded, shown
from marginline.data.vectors import vectors_of_text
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
    names, block = sheet.names, sheet.block
    Names(names).check_distinct()
    label_at = options.label_position(names, sheet.label)
    rows, first = (len(sheet.columns[0].codes), 0) if block is None else block.shape
    if not rows:
        raise InvalidInput("The table has no rows of data. Send at least one, below any header.")
    if block is not None and is_sparse(block):  # Its columns, perhaps a million, are all numbers.
        options = ReadOptions()
    vectors = _vector_columns(sheet, first, label_at, options, limits)
    coded = _typed_columns(sheet, first, label_at, options)
    units = {at: column.unit for at, column in coded.items() if column.unit}
    found = enumerate((cells.numbers for cells in sheet.columns), first)
    measured = {at: numbers for at, numbers in found if numbers is not None}
    as_written = options.as_written(names, sheet.origin)
    for at, column in list(coded.items()):
        if at in measured or (
            block is None and at not in as_written and _is_varied(column, limits)
        ):
            written = column.numbers.take(column.codes)
            measured[at] = np.where(column.codes < 0, measured.get(at, np.nan), written)
            if coded.pop(at).strays.any():
                coded[at] = column.only(column.strays[:-1])

    slots = np.full(len(names), -1)
    slots[[*range(first), *sorted(measured)]] = np.arange(first + len(measured))
    if block is None:
        block = _side_by_side([measured[at] for at in sorted(measured)], rows)
    block_gaps = np.zeros(first, np.int64) if is_sparse(block) else gaps(block)
    label = None if label_at is None else names[label_at]
    origin = replace(sheet.origin, dayfirst=options.dayfirst)
    table = Table(names, label, block, block_gaps, slots, coded, units, origin, (), vectors)
    return replace(table, warnings=tuple(brief(sheet.warnings + _label_warnings(table, limits))))


def brief(warnings: list[str]) -> list[str]:
    if len(warnings) <= MOST_WARNINGS:
        return warnings
    return [*warnings[:MOST_WARNINGS], f"{len(warnings) - MOST_WARNINGS:,} more are not shown."]


def _vector_columns(
    sheet: Sheet, first: int, label: int | None, options: ReadOptions, limits: Limits
) -> dict[int, Floats]:
    """By position. Lists that are written as text become vectors in the sheet too."""
    types = options.column_types(sheet.names, sheet.origin)
    for at, cells in enumerate(sheet.columns, first):
        if cells.vectors is None and types.get(at) == "vector":
            sheet.columns[at - first] = vectors_of_text(sheet, at, cells, limits)
        elif at not in types and at != label and not options.expected and looks_like_vectors(cells):
            with suppress(InvalidInput):  # Then they are some other text in brackets.
                sheet.columns[at - first] = vectors_of_text(sheet, at, cells, limits)
    found = enumerate((cells.vectors for cells in sheet.columns), first)
    return {at: matrix for at, matrix in found if matrix is not None}


def _typed_columns(
    sheet: Sheet, first: int, label: int | None, options: ReadOptions
) -> dict[int, Column]:
    """By position, all but those that the reader found to be plain numbers."""
    types = options.column_types(sheet.names, sheet.origin)
    cells = dict(enumerate(sheet.columns, first))
    maybe_numbers = (each.levels for at, each in cells.items() if types.get(at) in (None, "number"))
    sheet.mark = options.mark or sheet.mark or decimal_mark(maybe_numbers)
    if sheet.mark == ",":
        sheet.warnings.append("Commas in numbers were read as decimal marks.")
    return {
        at: typed_column(sheet.names[at], each, types.get(at), sheet, at == label)
        for at, each in cells.items()
        if each.levels or (each.numbers is None and each.vectors is None)
    }


def _is_varied(column: Column, limits: Limits) -> bool:
    """Whether a column has too many values to be classes, and loses nothing as plain numbers."""
    many = column.type == "number" and len(column.levels) > limits.max_classes
    return many and not spelling_matters(column.levels, column.unit)


def _side_by_side(columns: list[Floats], rows: int) -> Floats:
    """With no copy, if they are the columns of one matrix already."""
    whole = columns[0].base if columns else None
    if isinstance(whole, np.ndarray) and whole.shape == (rows, len(columns)):
        views = zip(columns, whole.T, strict=True)
        if all(given.__array_interface__ == own.__array_interface__ for given, own in views):
            return np.ascontiguousarray(whole)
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
