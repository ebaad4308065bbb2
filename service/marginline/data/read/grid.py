"""What CSV files and workbooks share: from cells under a header to a table."""

import re
from collections.abc import Sequence

import numpy as np

from marginline.data.build import build_table
from marginline.data.cells import Cells, Origin, Sheet
from marginline.data.names import default_names, name_key
from marginline.data.numerals import marks_that_fit, read_numbers
from marginline.data.options import ReadOptions
from marginline.data.table import Table
from marginline.data.values import shown, text_of
from marginline.limits import Limits

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_STATISTIC = re.compile(r"(average|avg|mean|median|count|min|max|std ?dev):?", re.IGNORECASE)
_FOOTER = 10  # rows


def column_names(header: Sequence[str] | None, width: int) -> list[str]:
    """A column with no name is called by its position."""
    names = [*(header or ())[:width], *[""] * (width - len(header or ()))]
    return [name or default for name, default in zip(names, default_names(width), strict=True)]


def columns_to_spell(header: Sequence[str] | None, width: int, options: ReadOptions) -> set[int]:
    """The columns whose cells must be kept as written, even if all are numbers."""
    names = column_names(header, width)
    if options.expected:
        return set(range(width))
    wanted = {name_key(name) for name, kind in options.types.items() if kind != "number"}
    shifted = header is not None and not all(header)
    return {at for at, name in enumerate(names) if name_key(name) in wanted or (wanted and shifted)}


def grid_table(
    sheet: Sheet, header: Sequence[str] | None, options: ReadOptions, limits: Limits
) -> Table:
    """`sheet` has its columns, and gets its names here."""
    # In a file of one column to predict from, an empty row is a missing cell, owed a result.
    if not (options.expected and len(sheet.columns) == 1):
        _drop_blank_rows(sheet, warn=options.expected is not None)
    if header is None:
        least = len(options.expected.columns) if options.expected else 1
        while len(sheet.columns) > least and not sheet.columns[-1].filled().any():
            sheet.columns.pop()
        sheet.origin = Origin(positional=True)
    else:
        header = _drop_nameless(sheet, header)
    sheet.names = column_names(header, len(sheet.columns))
    _drop_notes(sheet)
    _drop_totals(sheet)
    sheet.label = sheet.names[-1] if header is None else None
    return build_table(sheet, options, limits)


def _drop_blank_rows(sheet: Sheet, *, warn: bool) -> None:
    filled = np.zeros(len(sheet.columns[0].codes), np.bool_)
    for column in sheet.columns:
        filled |= column.filled()
        if filled.all():
            return
    count = int(filled.sum())
    kept = slice(count) if filled[:count].all() else filled
    if warn and kept is filled:
        sheet.warnings.append(
            f"Empty rows were skipped and have no result; the first is row {filled.argmin()} "
            "(counted from 0)."
        )
    sheet.columns = [column.take(kept) for column in sheet.columns]


def _drop_nameless(sheet: Sheet, header: Sequence[str]) -> list[str]:
    """Drop columns that have no name and are empty, or only number the rows."""
    names = [*header, *[""] * len(sheet.columns)]
    pairs = zip(names, sheet.columns, strict=False)
    kept = [(name, column) for name, column in pairs if name or column.filled().any()]
    if len(kept) > 1 and not kept[0][0] and _numbers_rows(kept[0][1]):
        sheet.warnings.append("The first column was dropped: it has no name, and numbers the rows.")
        del kept[0]
    sheet.columns = [column for _, column in kept]
    return [name for name, _ in kept]


def _numbers_rows(column: Cells) -> bool:
    numbers = column.numbers
    if numbers is None:
        numbers = np.append(read_numbers(column.levels, ".")[0], np.nan)[column.codes]
    return bool((numbers == np.round(numbers)).all()) and len(np.unique(numbers)) == len(numbers)


def _drop_notes(sheet: Sheet) -> None:
    """Drop last rows that hold only a phrase, in the first column."""
    first, *others = sheet.columns
    end = len(first.codes)
    while others and end > max(len(first.codes) - _FOOTER, 2):
        text = _unique_text(first, end - 1) or ""
        if " " not in text or marks_that_fit(text) or any(_has(each, end - 1) for each in others):
            break
        end -= 1
    if end < len(first.codes):
        sheet.warnings.append(
            f"Skipped the text below the table: {shown(_unique_text(first, end))}."
        )
        _cut(sheet, end)


def _drop_totals(sheet: Sheet) -> None:
    """Drop a row of totals at the end, and any rows of other statistics that follow it."""
    first, rows = sheet.columns[0], len(sheet.columns[0].codes)
    for row in range(rows - 1, max(rows - _FOOTER, 1), -1):
        # The word stands in the first column, or anywhere if that is empty.
        searched = [first] if _has(first, row) else sheet.columns
        words = [word for column in searched if (word := _unique_text(column, row))]
        if total := next(filter(_TOTAL.fullmatch, words), None):
            skipped = "The last row was" if row == rows - 1 else f"The last {rows - row} rows were"
            sheet.warnings.append(f"{skipped} skipped, because of the word {shown(total)}.")
            _cut(sheet, row)
        if total or not any(map(_STATISTIC.fullmatch, words)):
            return


def _has(column: Cells, row: int) -> bool:
    return bool(column.take(slice(row, row + 1)).filled()[0])


def _unique_text(column: Cells, row: int) -> str | None:
    """The cell, if no other row has the same."""
    code = column.codes[row]
    unique = code >= 0 and np.count_nonzero(column.codes == code) == 1
    return text_of(column.levels[code]) if unique else None


def _cut(sheet: Sheet, rows: int) -> None:
    sheet.columns = [column.take(slice(rows)) for column in sheet.columns]
