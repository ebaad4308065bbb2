"""CSV, and any other delimited text.

Python's reader settles what the file's form is, and reads all of a small one. Polars reads a large
one, which is first written again in regular form if it is not in that form already.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, islice

from marginline.data.build import check_size
from marginline.data.cells import Cells, Sheet
from marginline.data.csv_output import unguarded
from marginline.data.names import Names, default_label
from marginline.data.numerals import decimal_mark
from marginline.data.options import ReadOptions
from marginline.data.read.grid import column_names, columns_to_spell, grid_table
from marginline.data.read.layout import Header, find_layout
from marginline.data.read.rows import (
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
_FRACTION = re.compile(r" *[-+]?\d*\.\d+([eE][-+]?\d+)?")


@dataclass(frozen=True)
class _Form:
    separator: str
    lines_above: int  # the header too
    above: list[list[str]]  # the rows on those lines
    header: Header | None
    width: int  # cells in a row
    needed: int  # the same, less empty ones at the end of every row
    sample: list[list[str]]  # the first rows of data


def read_delimited(text: memoryview, options: ReadOptions, limits: Limits) -> Table:
    text = text[: _end_of(text)]  # Blank lines at the very end are no rows.
    sheet = Sheet([], [], typed=False, mark=options.mark)
    form = _find_form(text, options, limits, sheet.warnings)
    sheet.points_may_group = form.separator == ";"
    rows = dropwhile(
        lambda row: row[0] <= form.lines_above, numbered_rows(text, form.separator, limits)
    )
    regular = regular_rows(rows, form.width, form.needed, form.above, sheet.warnings)
    data = _within_limits(regular, form, limits)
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
        if used == len(header.names) + 1 and _have_row_names(data, separator):
            header = replace(header, names=["", *header.names])
        needed = _extent(header.names)
        width = max(len(header.names), usual if used <= len(header.names) else 0)
    limits.check("max_features", needed, "columns")
    above = [row for _, row in head[: layout.start] if any(row)]
    sample = [row for row in data if len(row) == width and row not in above]
    lines_above = head[layout.start - 1][0] if layout.start else 0
    return _Form(separator, lines_above, above, header, width, needed, sample)


def _extent(row: list[str]) -> int:
    return next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 1)


def _have_row_names(rows: list[list[str]], separator: str) -> bool:
    """R writes no name for its column of row names. With commas, a cell too many is more likely a
    value that lacks its quotes, so there only 1, 2, 3 will do."""
    firsts = [row[0] for row in rows]
    if separator in "\t ":
        return len(set(firsts)) == len(firsts)
    return len(firsts) > 2 and firsts == [str(number + 1) for number in range(len(firsts))]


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
    from marginline.data.read import large_text  # Polars takes a while to import.

    sample = list(zip(*form.sample, strict=True))
    sheet.mark = sheet.mark or decimal_mark(sample)
    spelt = columns_to_spell(form.header, form.width, options)
    if form.header is None and form.needed < form.width:  # The last columns may prove empty.
        spelt |= columns_to_spell(None, form.needed, options)
    floats = [
        sheet.mark == "." and at not in spelt and _are_measurements(column, limits)
        for at, column in enumerate(sample)
    ]
    above = b"".join(islice(lines_of(text), form.lines_above))
    body = text[len(above) :]
    columns = None
    if form.separator != " " and form.width > 1:
        lines = large_text.count_of("\n", body) + 1
        if lines * form.width > limits.max_cells or lines > limits.max_rows:
            full_rows = large_text.count_of(form.separator, body) // (form.width - 1)
            check_size(min(lines, full_rows), form.needed, limits)
        else:
            columns = large_text.read_regular(_as_bytes(text), above, form.separator, floats)
    columns = columns or large_text.parse(_rewritten(rows), ",", floats)
    assert columns is not None
    may_measure = [at not in spelt for at in range(form.width)]
    label = _label_position(form, options)
    return large_text.to_cells(columns, may_measure, label, sheet.mark, limits.max_classes)


def _as_bytes(text: memoryview) -> bytes:
    """Without a copy, if it is all of them but for the last line's end."""
    whole = text.obj
    return (
        whole
        if type(whole) is bytes and whole[len(text) :] in (b"", b"\n", b"\r\n")
        else bytes(text)
    )


def _end_of(text: memoryview) -> int:
    """Where the last line that is not blank ends."""
    tail = bytes(text[-4096:])
    return len(text) - len(tail) + len(tail.rstrip(b"\r\n"))


def _rewritten(rows: Iterator[list[str]]) -> bytes:
    file = io.TextIOWrapper(body := io.BytesIO(), "utf-8", newline="")
    csv.writer(file).writerows(rows)
    file.flush()
    return body.getvalue()


def _are_measurements(sample: tuple[str, ...], limits: Limits) -> bool:
    """Whether a column starts with plain fractions that are too varied to be classes."""
    values = set(sample)
    if len(values) <= limits.max_classes + 1:
        return False
    return sum(map(bool, map(_FRACTION.fullmatch, values))) > len(values) / 2


def _label_position(form: _Form, options: ReadOptions) -> int | None:
    names = column_names(form.header, form.width)
    label = options.label or (default_label(names) if form.header else names[form.needed - 1])
    return Names(names).find(label) if label else None
