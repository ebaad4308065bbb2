"""What CSV files and workbooks share: from cells under a header to a sheet of named columns."""

from contextlib import suppress

import numpy as np

from marginline.data.cells import Cells, Origin, Sheet
from marginline.data.names import completed_names
from marginline.data.numerals import marks_that_fit, read_numbers
from marginline.data.options import ReadOptions
from marginline.data.read.footer import drop_footer_and_empty_rows
from marginline.data.read.layout import REPEATED_HEADER, Header
from marginline.data.values import text_of
from marginline.errors import InvalidInput
from marginline.numerics.arrays import Flags


def column_names(header: Header | None, width: int) -> list[str]:
    return completed_names(_padded(header.names if header else [], width))


def columns_to_spell(header: Header | None, width: int, options: ReadOptions) -> set[int]:
    """The columns whose cells must be kept as written, even if all are numbers."""
    # Columns that do not fit are refused later, when it is known which of them are empty.
    with suppress(InvalidInput):
        return options.as_written(column_names(header, width), Origin(positional=header is None))
    return set(range(width))


def settled(sheet: Sheet, header: Header | None, options: ReadOptions) -> Sheet:
    """`sheet` with its names, and without the rows and columns that are no part of its table."""
    sheet.names = column_names(header, len(sheet.columns))
    if header:
        _drop_repeated_header(sheet, header)
    if not _starts_with_text(sheet, header, options):
        drop_footer_and_empty_rows(sheet, options)
    if header:
        _settle_named_columns(sheet, header)
    else:
        _settle_positional_columns(sheet, options)
    return sheet


def _settle_named_columns(sheet: Sheet, header: Header) -> None:
    width = len(sheet.columns)
    written, units = _padded(header.names, width), _padded(header.units, width)
    kept = [at for at in range(width) if written[at] or sheet.columns[at].filled().any()] or [0]
    sheet.columns = [sheet.columns[at] for at in kept]
    sheet.names = [sheet.names[at] for at in kept]
    has_index = len(kept) > 1 and not written[kept[0]] and _names_rows(sheet.columns[0])
    sheet.origin = Origin(
        nameless=tuple(new for new, at in enumerate(kept) if not written[at]),
        stored_index=(0,) if has_index else (),
        units_row=tuple(units[at] for at in kept) if header.units else (),
    )


def _settle_positional_columns(sheet: Sheet, options: ReadOptions) -> None:
    """The label is the last column, not counting empty ones and side notes."""
    columns = sheet.columns
    least = len(options.expected.columns) if options.expected else 1
    while len(columns) > least and not columns[-1].filled().any():
        columns.pop()
    end = len(columns)
    while not options.expected and end > 2 and _is_almost_empty(columns[end - 1]):
        end -= 1
    sheet.names = sheet.names[: len(columns)]
    sheet.label = sheet.names[end - 1]
    sheet.origin = Origin(positional=True, nameless=tuple(range(end, len(columns))))


def _is_almost_empty(column: Cells) -> bool:
    rows = len(column.codes)
    return rows > 2 and int(column.filled().sum()) <= max(1, rows // 20)


def _names_rows(column: Cells) -> bool:
    """Whether every row has a whole number or a name of its own."""
    numbers, filled = column.numbers, column.filled()
    if numbers is None:
        numbers = np.append(read_numbers(column.levels, ".")[0], np.nan)[column.codes]
    numbers, codes = numbers[filled], column.codes[filled]
    if np.isnan(numbers).any():
        return bool(filled.all()) and len(np.unique(codes)) == len(codes)
    return bool((numbers == np.round(numbers)).all()) and len(np.unique(numbers)) == len(filled)


def _drop_repeated_header(sheet: Sheet, header: Header) -> None:
    """Exports that were joined each bring their header, with its titles and units."""
    if all(marks_that_fit(name) for name in header.names if name):
        return
    repeats = _rows_that_read(sheet, header.names)
    if repeats.any():
        for row in filter(any, [header.units, *header.titles]):
            repeats |= _rows_that_read(sheet, row)
        sheet.warnings.append(REPEATED_HEADER)
        sheet.keep_rows(~repeats)


def _rows_that_read(sheet: Sheet, texts: list[str]) -> Flags:
    found = np.ones(len(sheet.columns[0].codes), np.bool_)
    for column, text in zip(sheet.columns, _padded(texts, len(sheet.columns)), strict=True):
        codes = [code for code, level in enumerate(column.levels) if text_of(level) == text]
        same = np.isin(column.codes, codes) if text else ~column.filled()
        if column.numbers is not None:
            same |= column.numbers == read_numbers([text], ".")[0][0]
        found &= same
        if not found.any():
            break
    return found


def _starts_with_text(sheet: Sheet, header: Header | None, options: ReadOptions) -> bool:
    """Whether a model reads text or lists in the first column, where no phrase is then a note."""
    with suppress(InvalidInput):
        if model := options.expected:
            types = model.column_types(sheet.names, Origin(header is None))
            return types.get(0) in ("text", "vector")
    return False


def _padded(texts: list[str], width: int) -> list[str]:
    return [*texts[:width], *[""] * (width - len(texts))]
