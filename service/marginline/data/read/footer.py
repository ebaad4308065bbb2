"""What stands below a table and is no part of it: totals, notes and empty rows."""

import re

import numpy as np

from marginline.data.cells import Cells, Sheet
from marginline.data.dates import looks_like_date
from marginline.data.names import default_label
from marginline.data.numerals import marks_that_fit
from marginline.data.options import ReadOptions
from marginline.data.values import counted, shown, text_of
from marginline.numerics.arrays import Ints

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_STATISTIC = re.compile(r"(average|avg|mean|median|count|min|max|std ?dev):?", re.IGNORECASE)
_FOOTER = 10  # rows


def drop_footer_and_empty_rows(sheet: Sheet, options: ReadOptions) -> None:
    """An empty row stays wherever it may be owed a result."""
    filled = np.zeros(len(sheet.columns[0].codes), np.bool_)
    for column in sheet.columns:
        filled |= column.filled()
        if filled.all():
            break
    rows = np.flatnonzero(filled)
    table = _without_totals(sheet, _without_notes(sheet, rows, options), options)
    if options.expected and len(table) == len(rows):
        return
    end = int(table[-1]) + 1 if len(table) else 0
    sheet.keep_rows(slice(end))
    has_label = options.label or default_label(sheet.names)
    if len(table) < end and has_label and not options.expected:
        sheet.warnings.append(f"Skipped {counted(end - len(table), 'empty row')}.")
        sheet.keep_rows(filled[:end])


def _without_notes(sheet: Sheet, rows: Ints, options: ReadOptions) -> Ints:
    """Notes are last rows that hold only a phrase, in the first column."""
    first, *others = sheet.columns
    end, note = len(rows), None
    while others and end > max(len(rows) - _FOOTER, 1 if options.expected else 2):
        row = rows[end - 1]
        text = _remark(first, row, options)
        if " " not in text or marks_that_fit(text) or any(_has(each, row) for each in others):
            break
        end, note = end - 1, text
    if note:
        sheet.warnings.append(f"Skipped the text below the table: {shown(note)}.")
    return rows[:end]


def _without_totals(sheet: Sheet, rows: Ints, options: ReadOptions) -> Ints:
    """A row of totals ends the table, if only rows of other statistics follow it."""
    first = sheet.columns[0]
    for at in range(len(rows) - 1, max(len(rows) - _FOOTER, 0 if options.expected else 1), -1):
        # The word stands in the first column, or anywhere if that is empty.
        searched = [first] if _has(first, rows[at]) else sheet.columns
        words = [_remark(column, rows[at], options) for column in searched]
        if total := next(filter(_TOTAL.fullmatch, words), None):
            count = len(rows) - at
            skipped = "The last row was" if count == 1 else f"The last {count} rows were"
            sheet.warnings.append(f"{skipped} skipped, because of the word {shown(total)}.")
            return rows[:at]
        if not any(map(_STATISTIC.fullmatch, words)):
            break
    return rows


def _remark(column: Cells, row: int, options: ReadOptions) -> str:
    """The cell's text, unless another row has it too, or it is a value that the model reads."""
    code = column.codes[row]
    if code < 0 or np.count_nonzero(column.codes == code) > 1:
        return ""
    text = text_of(column.levels[code])
    if options.expected and looks_like_date(text) and looks_like_date(column.levels[0]):
        return ""
    return "" if options.expected and options.expected.has_category(text) else text


def _has(column: Cells, row: int) -> bool:
    return bool(column.take(slice(row, row + 1)).filled()[0])
