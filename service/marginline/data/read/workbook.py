"""Excel workbooks (xlsx): the largest sheet that holds a table."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from xml.etree.ElementTree import ParseError

from marginline.data.build import check_size
from marginline.data.cells import Cells, Sheet
from marginline.data.options import ReadOptions
from marginline.data.read.grid import columns_to_spell, grid_table
from marginline.data.read.layout import find_layout
from marginline.data.read.spreadsheet import Book, SparseRow
from marginline.data.table import Table
from marginline.data.values import shown
from marginline.errors import InvalidInput, UnsupportedFormat, listing
from marginline.limits import Limits

_HEAD_ROWS = 200
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, ParseError, EOFError, OSError),
    *(LookupError, ValueError, OverflowError, RuntimeError),
)


def read_workbook(data: bytes, options: ReadOptions, limits: Limits) -> Table:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise UnsupportedFormat(
                    "The file is a zip archive, but not an xlsx workbook. "
                    "Unpack it, or save the table as xlsx or CSV."
                )
            # The zip reader gives no more than these sizes, whatever the members hold.
            size = sum(member.file_size for member in archive.infolist())
            limits.check("max_decompressed_bytes", size, "bytes after unpacking")
            rows, warnings = _choose_sheet(Book(archive))
            by_position = _columns(rows, limits)
    except _DAMAGE as error:
        reason = str(error)[:200]
        raise InvalidInput(
            f"The file is damaged, or is not xlsx ({reason}). Save it again."
        ) from None
    columns = [by_position[at] for at in sorted(by_position)]
    layout = find_layout(
        list(zip(*(column[:_HEAD_ROWS] for column in columns), strict=True)), options
    )
    if options.expected and layout.header is None and max(by_position) >= len(columns) > 1:
        raise InvalidInput(
            "The sheet has no header and an empty column, which may be a missing feature or only a "
            "margin. Put the features' names in a first row."
        )
    spelt = columns_to_spell(layout.header, len(columns), options)
    check_size(len(columns[0]) - layout.start, len(columns), limits)
    cells = [
        Cells.of(column[layout.start :], None if at in spelt else limits.max_classes)
        for at, column in enumerate(columns)
    ]
    sheet = Sheet([], cells, typed=False, mark=options.mark, warnings=warnings + layout.warnings)
    return grid_table(sheet, layout.header, options, limits)


def _choose_sheet(book: Book) -> tuple[Iterator[SparseRow], list[str]]:
    names = book.sheets_by_size()
    if not names:
        raise InvalidInput("The workbook has no visible sheet.")

    def holds_table(name: str) -> bool:
        return sum(len(row) > 1 for row in islice(book.rows(name), _HEAD_ROWS)) > 1

    if len(names) == 1:
        return book.rows(names[0]), []
    tables = [name for name in names if holds_table(name)] or names[:1]
    warning = f"The largest sheet, {shown(tables[0])}, was read, and not {listing(tables[1:])}."
    return book.rows(tables[0]), [warning] if tables[1:] else []


def _columns(rows: Iterator[SparseRow], limits: Limits) -> dict[int, list[object]]:
    """Only columns that have something in them, so that a far-away cell costs nothing."""
    columns: dict[int, list[object]] = {}
    for count, row in enumerate(rows):
        for at in row.keys() - columns.keys():
            check_size(count - _HEAD_ROWS, len(columns) + 1, limits)
            columns[at] = [None] * count
        for at, column in columns.items():
            column.append(row.get(at))
        if count % _HEAD_ROWS == 0:
            check_size(count - _HEAD_ROWS, len(columns), limits)
    if not columns:
        raise InvalidInput("The workbook has no cells with anything in them.")
    return columns
