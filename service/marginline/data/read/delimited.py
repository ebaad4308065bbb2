"""CSV, and any other delimited text.

Python's reader settles what the file's form is, and reads all of a small one. A compiled pass
reads a large one, which is first written again in regular form if it is not in that form already.
"""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, islice

import numpy as np

from marginline import parallel
from marginline.data.build import check_size
from marginline.data.cells import Cells, Sheet
from marginline.data.csv_output import unguarded
from marginline.data.numerals import decimal_mark, read_numbers
from marginline.data.options import ReadOptions
from marginline.data.read.grid import columns_to_spell, grid_table
from marginline.data.read.layout import find_layout
from marginline.data.read.rows import (
    cut,
    find_separator,
    head_rows,
    lines_of,
    numbered_rows,
    regular_rows,
)
from marginline.data.table import Table
from marginline.errors import InvalidInput
from marginline.limits import Limits

SMALL_BYTES = 250_000
_PIECE_BYTES = 1 << 20


@dataclass(frozen=True)
class _Form:
    separator: str
    lines_above: int  # the header too
    header: list[str] | None
    width: int  # cells in a row
    needed: int  # the same, less empty ones at the end of every row
    sample: list[list[str]]  # the first rows of data


def read_delimited(text: memoryview, options: ReadOptions, limits: Limits) -> Table:
    tail = bytes(text[-4096:])
    text = text[: len(text) - len(tail) + len(tail.rstrip(b"\r\n"))]  # no row ends the file empty
    sheet = Sheet([], [], typed=False, mark=options.mark)
    form = _find_form(text, options, limits, sheet.warnings)
    sheet.points_may_group = form.separator == ";"
    rows = dropwhile(
        lambda row: row[0] <= form.lines_above, numbered_rows(text, form.separator, limits)
    )
    data = _within_limits(regular_rows(rows, form.width, form.needed, sheet.warnings), form, limits)
    if len(text) <= SMALL_BYTES or not form.sample:
        columns = [Cells.of(column) for column in zip(*data, strict=True)]
    else:
        columns = _read_large(text, form, data, sheet, options, limits)
    if not columns:
        raise InvalidInput("The file has no rows of data. Send at least one, below any header.")
    sheet.columns = [_unguarded(column) for column in columns]
    return grid_table(sheet, form.header, options, limits)


def _find_form(
    text: memoryview, options: ReadOptions, limits: Limits, warnings: list[str]
) -> _Form:
    separator = find_separator(text, options, limits)
    head = head_rows(text, separator, limits)
    layout = find_layout([row for _, row in head], options)
    warnings += layout.warnings
    header, data = layout.header, [row for _, row in head[layout.start :] if any(row)]
    lengths = Counter(len(row) for row in data if len(row) > 1)
    usual = lengths.most_common(1)[0][0] if lengths else 1
    used = max((_extent(row) for row in data if len(row) == usual), default=1)
    if header is None:
        width, needed = usual, used
    else:
        # R writes no name for its column of row names.
        firsts = [row[0] for row in data]
        if used == len(header) + 1 and _are_row_numbers(firsts):
            header = ["", *header]
        needed = _extent(header)
        width = max(len(header), usual if used <= len(header) else 0)
    limits.check("max_features", needed, "columns")
    sample = [row for row in data if len(row) == width]
    return _Form(
        separator, head[layout.start - 1][0] if layout.start else 0, header, width, needed, sample
    )


def _extent(row: list[str]) -> int:
    return next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 1)


def _are_row_numbers(cells: list[str]) -> bool:
    return len(cells) > 2 and cells == [str(number + 1) for number in range(len(cells))]


def _within_limits(rows: Iterator[list[str]], form: _Form, limits: Limits) -> Iterator[list[str]]:
    most = min(limits.max_rows, limits.max_cells // form.needed)
    for count, row in enumerate(rows, 1):
        if count > most:
            check_size(count, form.needed, limits)
        yield row


def _unguarded(column: Cells) -> Cells:
    """Without the apostrophes that keep a spreadsheet from running text as a formula."""
    texts = list(map(str, column.levels))
    return replace(column, levels=list(map(unguarded, texts))) if "'" in "".join(texts) else column


def _read_large(
    text: memoryview,
    form: _Form,
    rows: Iterator[list[str]],
    sheet: Sheet,
    options: ReadOptions,
    limits: Limits,
) -> list[Cells]:
    from marginline.data.read.bulk import count_lines, read_regular

    sample = list(zip(*form.sample, strict=True))
    sheet.mark = sheet.mark or decimal_mark(sample)
    spelt = columns_to_spell(form.header, form.width, options)
    measured = [
        at not in spelt and _is_measured(column, sheet, limits) for at, column in enumerate(sample)
    ]

    above = sum(map(len, islice(lines_of(text), form.lines_above)))
    pieces = list(cut(text[above:], _PIECE_BYTES))
    lines = parallel.each(count_lines, pieces)
    check_size(sum(lines), form.width, limits)
    found = None
    if form.separator != " ":
        found = read_regular(pieces, lines, form.separator, measured, sheet.mark)
    if found is None:
        pieces, lines = map(list, zip(*_rewritten(rows, form.width), strict=True))
        found = read_regular(pieces, lines, "\t", measured, sheet.mark)
    assert found is not None
    return found[0]


def _rewritten(rows: Iterator[list[str]], width: int) -> Iterator[tuple[memoryview, int]]:
    """Pieces of regular text, each with its number of rows."""
    while batch := list(islice(rows, 1 + _PIECE_BYTES // (10 * width))):
        file = io.StringIO()
        csv.writer(file, delimiter="\t").writerows(batch)
        yield memoryview(file.getvalue().encode()), len(batch)


def _is_measured(sample: tuple[str, ...], sheet: Sheet, limits: Limits) -> bool:
    """Whether a column starts with numbers that are too varied to be classes."""
    values = list({cell.strip() for cell in sample})
    if len(values) <= limits.max_classes + 1:
        return False
    numbers, unit = read_numbers(values, sheet.mark or ".")
    return not unit and np.isnan(numbers).mean() < 0.05
