"""CSV, and any other delimited text.

Python's reader settles what the file's form is, and reads all of a small one. Polars reads a large
one, which is first written again in regular form if it is not in that form already.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from marginline.data.build import check_size
from marginline.data.cells import Cells, Sheet
from marginline.data.csv_output import unguarded
from marginline.data.numerals import decimal_mark
from marginline.data.options import ReadOptions
from marginline.data.read.grid import settled
from marginline.data.read.layout import find_header
from marginline.data.read.rows import Form, find_separator, head_rows, regular_rows
from marginline.errors import InvalidInput
from marginline.limits import Limits

SMALL_BYTES = 250_000


def read_delimited(text: memoryview, options: ReadOptions, limits: Limits) -> Sheet:
    tail = bytes(text[-4096:])  # Blank lines at the very end are no rows.
    text = text[: len(text) - len(tail) + len(tail.rstrip(b"\r\n"))]
    sheet = Sheet([], [], typed=False)
    form = _find_form(text, options, limits, sheet.warnings)
    sheet.points_may_group = form.separator == ";"
    rows = _within_limits(regular_rows(text, form, limits, sheet.warnings), form, limits)
    if len(text) <= SMALL_BYTES or not form.sample:
        columns = [Cells.of(column) for column in zip(*rows, strict=True)]
    else:
        from marginline.data.read.large_text import read_large  # Polars takes a while to import.

        sheet.mark = options.mark or decimal_mark(form.sample)
        columns = read_large(text, form, rows, sheet.mark, options, limits)
    if not columns:
        raise InvalidInput("The file has no rows of data. Send at least one, below any header.")
    sheet.columns = [_unguarded(column) for column in columns]
    return settled(sheet, form.header, options)


def _find_form(text: memoryview, options: ReadOptions, limits: Limits, warnings: list[str]) -> Form:
    separator = find_separator(text, options, limits)
    head = head_rows(text, separator, limits)
    header, start = find_header([row for _, row in head], options, warnings)
    data = [row for _, row in head[start:] if any(row)]
    lengths = Counter(len(row) for row in data if len(row) > 1)
    usual = lengths.most_common(1)[0][0] if lengths else 1
    used = max((_extent(row) for row in data if len(row) == usual), default=1)
    if header is None:
        width, needed = usual, used
    else:
        if used == len(header.names) + 1 and _have_row_names(data, separator):
            header = header._replace(names=["", *header.names])
        needed = _extent(header.names)
        width = max(len(header.names), usual if used <= len(header.names) else 0)
    limits.check("max_features", needed, "columns")
    above = [row for _, row in head[:start] if any(row)]
    whole = (row for row in data if len(row) == width and row not in above)
    lines_above = head[start - 1][0] if start else 0
    return Form(
        separator, lines_above, above, header, width, needed, list(zip(*whole, strict=True))
    )


def _extent(row: list[str]) -> int:
    return next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 1)


def _have_row_names(rows: list[list[str]], separator: str) -> bool:
    """R writes no name for its column of row names. With commas, a cell too many is more likely a
    value that lacks its quotes, so there only 1, 2, 3 will do."""
    firsts = [row[0] for row in rows]
    if separator in "\t ":
        return len(set(firsts)) == len(firsts)
    return len(firsts) > 2 and firsts == [str(number + 1) for number in range(len(firsts))]


def _within_limits(rows: Iterator[list[str]], form: Form, limits: Limits) -> Iterator[list[str]]:
    most = min(limits.max_rows, limits.max_cells // form.needed)
    yield from islice(rows, most)
    if next(rows, None) is not None:
        check_size(most + 1, form.needed, limits)


def _unguarded(column: Cells) -> Cells:
    """Without the apostrophes that keep a spreadsheet from running text as a formula."""
    texts = list(map(str, column.levels))
    return replace(column, levels=list(map(unguarded, texts))) if "'" in "".join(texts) else column
