"""Excel workbooks (xlsx): the largest sheet that holds a table."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from itertools import dropwhile, islice
from warnings import catch_warnings
from xml.etree.ElementTree import ParseError

from marginline.data.build import check_size
from marginline.data.cells import Cells, Sheet
from marginline.data.numerals import decimal_mark
from marginline.data.options import ReadOptions
from marginline.data.read.grid import columns_to_spell, settled
from marginline.data.read.layout import find_header
from marginline.data.read.refusals import unreadable
from marginline.data.read.spreadsheet import UNCALCULATED, Book, Percentage, SparseRow
from marginline.data.values import shown
from marginline.errors import InvalidInput, MarginlineError, UnsupportedFormat, listing
from marginline.limits import Limits

_HEAD_ROWS = 200
_DAMAGE = (zipfile.BadZipFile, zlib.error, ParseError, EOFError)


def read_workbook(data: memoryview, options: ReadOptions, limits: Limits) -> Sheet:
    try:
        # openpyxl warns of each part that it passes over, such as a chart or a style.
        with catch_warnings(action="ignore"):
            rows, warnings = _choose_sheet(_open(bytes(data), limits))
            by_position = _columns(rows, limits)
    except (MarginlineError, MemoryError):
        raise
    except Exception as error:  # openpyxl has no error type of its own for what it cannot read
        raise unreadable("xlsx", error, is_damaged=isinstance(error, _DAMAGE)) from None
    columns = [by_position[at] for at in sorted(by_position)]
    _match_decimal_mark(columns, options)
    head = list(islice(zip(*columns, strict=True), _HEAD_ROWS))
    header, start = find_header(head, options, warnings)
    if options.expected and header is None and max(by_position) >= len(columns) > 1:
        raise InvalidInput(
            "The sheet has no header and an empty column, which may be a missing feature or only a "
            "margin. Put the features' names in a first row."
        )
    spelt = columns_to_spell(header, len(columns), options)
    check_size(len(columns[0]) - start, len(columns), limits)
    cells = [
        Cells.of(column[start:], None if at in spelt else limits.max_classes)
        for at, column in enumerate(columns)
    ]
    sheet = Sheet([], cells, typed=False, warnings=warnings)
    _check_calculated(settled(sheet, header, options))
    return sheet


def _open(data: bytes, limits: Limits) -> Book:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if "xl/workbook.xml" not in archive.namelist():
        raise UnsupportedFormat(
            "The file is a zip archive, but not an xlsx workbook. "
            "Unpack it, or save the table as xlsx or CSV."
        )
    # The zip reader gives no more than these sizes, whatever the members hold.
    size = sum(member.file_size for member in archive.infolist())
    limits.check("max_decompressed_bytes", size, "bytes after unpacking")
    if b'conformance="strict"' in archive.read("xl/workbook.xml"):
        raise UnsupportedFormat("The file is a Strict Open XML workbook. Save it as plain xlsx.")
    return Book(data, archive)


def _match_decimal_mark(columns: list[list[object]], options: ReadOptions) -> None:
    """Where numbers typed as text have a decimal comma, percentages must have one too."""
    typed = (list({cell for cell in column if type(cell) is str}) for column in columns)
    if (options.mark or decimal_mark(typed)) == ",":
        for column in columns:
            column[:] = [
                cell.replace(".", ",") if isinstance(cell, Percentage) else cell for cell in column
            ]


def _check_calculated(sheet: Sheet) -> None:
    """Checked last, because such formulas do no harm in a row of totals that was skipped."""
    for name, cells in zip(sheet.names, sheet.columns, strict=True):
        in_cells = UNCALCULATED in cells.levels and cells.levels.index(UNCALCULATED) in cells.codes
        if name == UNCALCULATED or in_cells:
            raise InvalidInput(
                f"Column {shown(name)} has formulas that were never calculated. "
                "Open the workbook in a spreadsheet program, save it, and send it again."
            )


def _choose_sheet(book: Book) -> tuple[Iterator[SparseRow], list[str]]:
    names = book.sheets_by_size()
    if not names:
        raise InvalidInput("The workbook has no visible sheet.")

    def holds_table(name: str) -> bool:
        return sum(len(row) > 1 for row in islice(filter(None, book.rows(name)), _HEAD_ROWS)) > 1

    if len(names) == 1:
        return book.complete_rows(names[0]), []
    tables = [name for name in names if holds_table(name)] or names[:1]
    warning = f"The largest sheet, {shown(tables[0])}, was read, and not {listing(tables[1:])}."
    return book.complete_rows(tables[0]), [warning] if tables[1:] else []


def _columns(rows: Iterator[SparseRow], limits: Limits) -> dict[int, list[object]]:
    """From the first filled row to the last. Only columns that have something in them are kept,
    so that a far-away cell costs little."""
    columns: dict[int, list[object]] = {}
    for count, row in enumerate(dropwhile(lambda row: not row, rows)):
        if not row:
            continue
        for at in row.keys() - columns.keys():
            columns[at] = []
        check_size(count - _HEAD_ROWS, len(columns), limits)
        for at, column in columns.items():
            if len(column) < count:
                column += [None] * (count - len(column))
            column.append(row.get(at))
    if not columns:
        raise InvalidInput("The workbook has no cells with anything in them.")
    return columns
