"""Delimited text, row by row: which separator it has, and what is wrong with which line."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile, filterfalse, islice
from typing import NamedTuple

from marginline.data.cells import SAMPLE_ROWS
from marginline.data.names import name_key
from marginline.data.numerals import marks_that_fit
from marginline.data.options import ReadOptions
from marginline.data.read.layout import REPEATED_HEADER, Header, is_comment
from marginline.data.values import counted, shown
from marginline.errors import InvalidInput
from marginline.limits import Limits

# Of two that fit as well, the earlier is the less likely to be part of a value.
SEPARATORS = "\t;|,"
_ROWS_TO_SNIFF = 100
_HEAD_CELLS = 200_000
_LEAST_HEAD_ROWS = 5
_ORDINARY_LINE = 100_000
# Programs that write tabs seldom quote cells, so a cell may just begin with a quoted word.
_OPENS_WITH_QUOTATION = re.compile(r'(?<![^\t])"[^"\t]+"[^"\t\r\n][^\t\r\n]*')
_LINE_END = re.compile(rb"\r\n?|\n")

csv.field_size_limit(2**31 - 1)  # A cell may be a whole document. The body has its own limit.


class Form(NamedTuple):
    separator: str
    lines_above: int  # the header too
    above: list[list[str]]  # the rows on those lines
    header: Header | None
    width: int  # cells in a row
    needed: int  # the same, less empty ones at the end of every row
    sample: list[tuple[str, ...]]  # the first cells of each column


def lines_of(text: memoryview) -> Iterator[bytes]:
    start = 0
    while start < len(text):
        found = _LINE_END.search(text, start + 2**15)
        end = found.end() if found else len(text)
        yield from bytes(text[start:end]).splitlines(keepends=True)
        start = end


def numbered_rows(
    text: memoryview, separator: str, limits: Limits
) -> Iterator[tuple[int, list[str]]]:
    """Each row, blank ones too, with the number of the line on which it ends."""
    padded_quote = re.compile(rf'" +(?=[{re.escape(separator)}\r\n]|$)')

    def lines() -> Iterator[str]:
        for raw in lines_of(text):
            if len(raw) > limits.max_features + _ORDINARY_LINE:
                limits.check("max_features", raw.count(separator.encode()) + 1, "columns")
            line = raw.decode().removeprefix("\ufeff")
            if '" ' in line and separator != " ":
                line = padded_quote.sub('"', line)
            if '"' in line and separator == "\t":
                line = _OPENS_WITH_QUOTATION.sub(_quoted, line)
            yield line

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for row in reader:
            yield reader.line_num, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise InvalidInput(
            f"Line {start} cannot be read ({error}). A cell that opens with a quote must close "
            "with one, and a quote within it is written twice."
        ) from None


def _quoted(cell: re.Match[str]) -> str:
    return '"' + cell[0].replace('"', '""') + '"'


def head_rows(text: memoryview, separator: str, limits: Limits) -> list[tuple[int, list[str]]]:
    head: list[tuple[int, list[str]]] = []
    cells = filled = 0
    for line, row in numbered_rows(text, separator, limits):
        if any(row) or (head and any(head[-1][1])):  # One blank row stands for a run of them.
            head.append((line, row))
        cells, filled = cells + len(row), filled + any(row)
        if filled >= SAMPLE_ROWS or (cells > _HEAD_CELLS and filled >= _LEAST_HEAD_ROWS):
            break
    return head


def find_separator(text: memoryview, options: ReadOptions, limits: Limits) -> str:
    """The one that cuts most of the first lines into the same number of cells."""
    if stated := re.match(rb'"?sep=([\t;|,])', text):
        return stated[1].decode()
    start = bytes(text[: 1 << 18])
    if options.expected and len(options.expected.columns) == 1:  # Its name may hold a separator.
        header = _LINE_END.split(start, 1)[0].decode(errors="ignore").strip('"')
        if name_key(header) == name_key(options.expected.columns[0]):
            return "\t"
    present = [each for each in SEPARATORS if each.encode() in start]
    fits = {each: _fit(_first_rows(text, each, limits)) for each in present}
    best = max(fits, key=fits.__getitem__, default=",")
    return " " if not fits.get(best) and _splits_at_spaces(_first_rows(text, " ", limits)) else best


def _first_rows(text: memoryview, separator: str, limits: Limits) -> list[list[str]]:
    """As many as can be read with this separator, but for blank ones and comments."""
    rows = []
    with suppress(InvalidInput):
        filled = (row for _, row in numbered_rows(text, separator, limits) if any(row))
        for row in filterfalse(is_comment, islice(filled, _ROWS_TO_SNIFF)):
            rows.append(row[:-1] if separator == " " and not row[-1] else row)
            if len(row) * len(rows) > _HEAD_CELLS:
                break
    return rows


def _fit(rows: list[list[str]]) -> float:
    """The share of the rows that have the usual number of cells, if most have several."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values()) / len(rows) if 2 * widths.total() >= len(rows) > 0 else 0.0


def _splits_at_spaces(rows: list[list[str]]) -> bool:
    """Whether spaces set numbers apart. Below a lone name, `5 years` is one cell."""
    if not _fit(rows) or (len(rows[0]) == 1 and marks_that_fit(" ".join(rows[-1]))):
        return False
    return any(map(marks_that_fit, rows[-1][:100]))


def regular_rows(
    text: memoryview, form: Form, limits: Limits, warnings: list[str]
) -> Iterator[list[str]]:
    """Rows of `width` cells. One with fewer than `needed` has lost a cell, and nobody can tell
    which, so it is refused; but lines of text below the table are notes. The rows `above` the
    table come again where two exports were joined."""
    notes: list[tuple[int, list[str]]] = []
    width, needed = form.width, form.needed
    rows = numbered_rows(text, form.separator, limits)
    for line, row in dropwhile(lambda row: row[0] <= form.lines_above, rows):
        if len(row) == width and not notes and not row[0].startswith("#"):
            yield row
            continue
        if row in form.above:
            if REPEATED_HEADER not in warnings:
                warnings.append(REPEATED_HEADER)
            notes.clear()
            continue
        filled = sum(bool(cell.strip()) for cell in row)
        if not filled and not notes and (width == 1 or len(row) > 1):
            yield [""] * width
        if not filled or (is_comment(row) and len(row) < needed):
            continue
        if len(row) == 1 < needed and not marks_that_fit(row[0]):
            notes.append((line, row))
        elif notes or len(row) < needed or any(cell.strip() for cell in row[width:]):
            raise _ragged(*(notes[0] if notes else (line, row)), needed)
        else:
            yield row[:width] + [""] * (width - len(row))
        del notes[1:]
    if notes:
        line, row = notes[0]
        warnings.append(f"Skipped the text below the table, from line {line}: {shown(row[0])}.")


def _ragged(line: int, row: list[str], width: int) -> InvalidInput:
    way_out = (
        "Put quotes around a value that holds the separator, such as a number with a comma."
        if len(row) > width
        else "Keep the separator of a cell that is empty."
    )
    return InvalidInput(
        f"Line {line} has {counted(len(row), 'cell')}, starting with {shown(row[0])}, but the "
        f"table has {counted(width, 'column')}. {way_out}"
    )
