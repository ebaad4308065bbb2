"""What CSV files and workbooks share: from cells under a header to a table."""

import re
from collections.abc import Sequence

import numpy as np

from marginline.limits import Limits
from marginline.tables.build import build_table
from marginline.tables.cells import Cells, Sheet
from marginline.tables.names import default_label, default_names, name_key
from marginline.tables.numerals import read_numbers
from marginline.tables.options import ReadOptions
from marginline.tables.table import Table
from marginline.tables.values import shown, text_of

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


def column_names(header: Sequence[str] | None, width: int) -> list[str]:
    """A column with no name is called by its position."""
    names = [*(header or ())[:width], *[""] * (width - len(header or ()))]
    return [name or default for name, default in zip(names, default_names(width), strict=True)]


def columns_to_spell(header: Sequence[str] | None, width: int, options: ReadOptions) -> set[int]:
    """The columns whose cells must be kept as written, even if all are numbers."""
    names = column_names(header, width)
    if options.expected and options.expected.categories:
        return set(range(width))
    wanted = {name_key(name) for name, kind in options.types.items() if kind != "number"}
    shifted = header is not None and not all(header)
    return {at for at, name in enumerate(names) if name_key(name) in wanted or (wanted and shifted)}


def grid_table(
    sheet: Sheet, header: Sequence[str] | None, options: ReadOptions, limits: Limits
) -> Table:
    """`sheet` has its columns, and gets its names here."""
    _drop_blank_rows(sheet)
    if header is None:
        least = len(options.expected.features) if options.expected else 1
        while len(sheet.columns) > least and not sheet.columns[-1].filled().any():
            sheet.columns.pop()
        sheet.unnamed = len(sheet.columns)
    else:
        header = _drop_nameless(sheet, header)
    sheet.names = column_names(header, len(sheet.columns))
    _drop_total(sheet)
    label = options.label
    if label is None:
        label = sheet.names[-1] if header is None else default_label(sheet.names)
    return build_table(sheet, label, options.column_types(sheet.names, sheet.unnamed), limits)


def _drop_blank_rows(sheet: Sheet) -> None:
    filled = np.zeros(len(sheet.columns[0].codes), np.bool_)
    for column in sheet.columns:
        filled |= column.filled()
        if filled.all():
            return
    count = int(filled.sum())
    kept = slice(count) if filled[:count].all() else filled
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


def _drop_total(sheet: Sheet) -> None:
    """Drop a last row that starts with a word such as Total, which no other row does."""
    first = sheet.columns[0]
    if len(first.codes) < 3 or (code := first.codes[-1]) < 0:
        return
    word = text_of(first.levels[code])
    if _TOTAL.fullmatch(word) and np.count_nonzero(first.codes == code) == 1:
        sheet.warnings.append(f"The last row was skipped, because it starts with {shown(word)}.")
        sheet.columns = [column.take(slice(-1)) for column in sheet.columns]
