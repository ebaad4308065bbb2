"""The cells of an xlsx file's sheets, as the spreadsheet shows them."""

import io
import math
import re
from collections.abc import Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any, TypeAlias
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils.cell import coordinate_to_tuple

from marginline.data.values import Label, simplest

SparseRow: TypeAlias = dict[int, Label]  # by column, from 0

UNCALCULATED = "#UNCALCULATED!"  # stands for a formula that has no saved result

_ROWS_IN_A_SHEET = 2**20
# What openpyxl's read-only mode does not tell is looked up in the XML.
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+):([A-Z]+\d+)"')
_FORMULA = re.compile(rb"<(\w+:)?f[ >]")
_CALCULATE_ON_OPENING = re.compile(rb'fullCalcOnLoad="(1|true)"')
_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")


class Percentage(str):
    """A number that is formatted as one, written with a decimal point: 12.5%."""


class Book:
    def __init__(self, data: bytes, archive: ZipFile) -> None:
        self._data, self._archive = data, archive
        self._values = self._open(data_only=True)
        self._has_styles = "xl/styles.xml" in archive.namelist()

    def sheets_by_size(self) -> list[str]:
        """The visible ones, the largest first."""
        names = [each.title for each in self._values.worksheets if each.sheet_state == "visible"]
        return sorted(names, key=lambda name: -self._archive.getinfo(self._part(name)).file_size)

    def rows(self, sheet: str) -> Iterator[SparseRow]:
        """Every row from the top, with the cells that have something in them."""
        for row in self._cells(self._values, sheet):
            yield {
                cell.column - 1: self._shown(cell) for cell in row if cell.value not in (None, "")
            }

    def complete_rows(self, sheet: str) -> Iterator[SparseRow]:
        """The same, with merged cells filled downward and formulas that lack a result marked."""
        xml = self._archive.read(self._part(sheet))
        merged = [
            [coordinate_to_tuple(end.decode()) for end in ends] for ends in _MERGED.findall(xml)
        ]
        last_rows = {first: last[0] for first, last in merged if last[0] > first[0]}
        uncalculated = self._uncalculated(sheet) if _FORMULA.search(xml) else {}
        del xml
        carried: dict[int, tuple[Label, int]] = {}  # by column: a value, and its last row
        for number, row in enumerate(self.rows(sheet), 1):
            if last_rows:
                carried = {at: each for at, each in carried.items() if each[1] >= number}
                for at, value in row.items():
                    if last := last_rows.get((number, at + 1)):
                        carried[at] = value, last
                row |= {at: value for at, (value, _) in carried.items()}
            yield row | dict.fromkeys(uncalculated.get(number, ()), UNCALCULATED)

    def _uncalculated(self, sheet: str) -> dict[int, list[int]]:
        """By row, the columns of formulas with no result. Programs that write formulas cannot
        work them out: they save nothing, or save zeros and ask for a calculation on opening."""
        written = self._open(data_only=False)
        pairs = zip(self._cells(written, sheet), self._cells(self._values, sheet), strict=True)
        results = [
            result
            for formulas, values in pairs
            for formula, result in zip(formulas, values, strict=True)
            if formula.data_type == "f" and result.data_type != "str"  # not an empty text
        ]
        asks = _CALCULATE_ON_OPENING.search(self._archive.read("xl/workbook.xml"))
        zeros_stand_in = asks and not any(result.value for result in results)
        places: dict[int, list[int]] = {}
        for result in results:
            if zeros_stand_in or result.value is None:
                places.setdefault(result.row, []).append(result.column - 1)
        return places

    def _open(self, *, data_only: bool) -> Any:
        file = io.BytesIO(self._data)
        return load_workbook(file, read_only=True, data_only=data_only, keep_links=False)

    def _part(self, sheet: str) -> str:
        return str(self._values[sheet]._worksheet_path)

    def _cells(self, workbook: Any, sheet: str) -> Iterator[Any]:
        workbook[sheet].reset_dimensions()  # The size that a file states is often wrong.
        for number, row in enumerate(workbook[sheet].iter_rows()):
            if number > _ROWS_IN_A_SHEET:
                raise ValueError("a sheet has more rows than the format allows")
            yield row

    def _shown(self, cell: Any) -> Label:
        match cell.value:
            case bool(value):
                return value
            case int(number) | float(number) if math.isfinite(number):
                if self._has_styles and _is_percentage(cell.number_format):
                    return Percentage(f"{Decimal(repr(number)).scaleb(2):f}%")
                return number if isinstance(number, int) else simplest(number)
            case date() | time() as moment:
                return str(moment).removesuffix(" 00:00:00")
            case timedelta() as elapsed:
                minutes, seconds = divmod(round(abs(elapsed.total_seconds())), 60)
                sign = "-" if elapsed.days < 0 else ""
                return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        return _ESCAPED_CONTROL.sub(lambda code: chr(int(code[1], 16)), str(cell.value))


@lru_cache(maxsize=1024)
def _is_percentage(number_format: str) -> bool:
    return "%" in _LITERALS.sub("", number_format[:255])
