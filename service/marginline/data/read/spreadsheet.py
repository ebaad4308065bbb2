"""The cells of an xlsx file, streamed from its XML.

The quick libraries for this lay a sheet out as a full rectangle, which one far-away cell makes
huge, and read an error such as #DIV/0! as an empty cell.
"""

import math
import posixpath
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from typing import TypeAlias
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from marginline.data.values import Label, simplest

SparseRow: TypeAlias = dict[int, Label]  # by column

_MOST_ROWS = 2**20  # in a sheet
_BUILT_IN_DATES = {str(number) for number in (*range(14, 23), *range(45, 48))}
_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')


class Book:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        parts, by_type = {}, {}
        for link in self._elements("xl/_rels/workbook.xml.rels", "Relationship"):
            part = posixpath.normpath(posixpath.join("/xl", link.attrib["Target"]))[1:]
            kind = link.attrib["Type"].rpartition("/")[2]
            by_type[kind] = part
            if kind == "worksheet":
                parts[link.attrib["Id"]] = part
        self._sheets = {
            sheet.attrib["name"]: parts[link]
            for sheet in self._elements("xl/workbook.xml", "sheet")
            for key, link in sheet.attrib.items()
            if key.endswith("}id") and link in parts and sheet.get("state", "visible") == "visible"
        }
        settings = [
            each.get("date1904") for each in self._elements("xl/workbook.xml", "workbookPr")
        ]
        self._epoch = (
            datetime(1904, 1, 1) if {"1", "true"} & set(settings) else datetime(1899, 12, 30)
        )
        strings, styles = by_type.get("sharedStrings"), by_type.get("styles")
        self._strings = [_text(each) for each in self._elements(strings, "si")] if strings else []
        self._date_styles = self._find_date_styles(styles) if styles else set()

    def sheets_by_size(self) -> list[str]:
        """The visible ones, the largest first."""
        sizes = {name: self._archive.getinfo(part).file_size for name, part in self._sheets.items()}
        return sorted(sizes, key=sizes.__getitem__, reverse=True)

    def rows(self, sheet: str) -> Iterator[SparseRow]:
        """Rows that have something in them. One empty row stands for a gap between them, except
        between lone cells, where each may be a missing value."""
        previous = number = width = 0
        for row in self._elements(self._sheets[sheet], "row"):
            number = int(row.get("r", number + 1))
            if cells := self._cells(row):
                gap = min(number - previous - 1, _MOST_ROWS if width == len(cells) == 1 else 1)
                yield from ({} for _ in range(gap))
                previous, width = number, len(cells)
                yield cells

    def _cells(self, row: Element) -> SparseRow:
        cells: SparseRow = {}
        value_tag, at = row.tag[:-3] + "v", -1
        for cell in row:
            place, kind, value = cell.get("r"), cell.get("t", "n"), cell.findtext(value_tag)
            at = _column(place.rstrip("0123456789")) if place else at + 1
            if kind == "inlineStr":
                value = "".join(_text(each) for each in cell if each.tag.endswith("is"))
            if not value:
                continue
            if kind == "n":
                cells[at] = self._number(value, cell.get("s"))
            elif kind == "b":
                cells[at] = value in ("1", "true")
            elif text := self._strings[int(value)] if kind == "s" else value:
                cells[at] = text
        return cells

    def _number(self, value: str, style: str | None) -> Label:
        number = float(value)
        if style in self._date_styles and 0 <= number < 2_900_000:
            moment = self._epoch + timedelta(seconds=round(number * 86_400))
            return moment.isoformat(" ").removesuffix(" 00:00:00")
        return simplest(number) if math.isfinite(number) else value

    def _find_date_styles(self, part: str) -> set[str]:
        dates = _BUILT_IN_DATES | {
            each.attrib["numFmtId"]
            for each in self._elements(part, "numFmt")
            if re.search("[dmyhs]", _LITERALS.sub("", each.get("formatCode", "")[:255]).lower())
        }
        return {
            str(index)
            for styles in self._elements(part, "cellXfs")
            for index, style in enumerate(styles)
            if style.get("numFmtId") in dates
        }

    def _elements(self, part: str, name: str) -> Iterator[Element]:
        """Each element of that name in any namespace. It is emptied when the next is asked for."""
        suffix = "}" + name
        with self._archive.open(part) as file:
            for _, element in iterparse(file):
                if element.tag.endswith(suffix):
                    yield element
                    element.clear()


def _text(item: Element) -> str:
    """A string's runs, without its phonetic guide."""
    runs = [item, *(each for each in item if each.tag.endswith("}r"))]
    text = "".join(each.text or "" for run in runs for each in run if each.tag.endswith("}t"))
    return re.sub(r"_x(00[01][0-9A-F]|005F)_", lambda code: chr(int(code[1], 16)), text)


@lru_cache(maxsize=1 << 14)
def _column(letters: str) -> int:
    if not re.fullmatch("[A-Z]{1,3}", letters):
        raise ValueError("a cell has no valid address")
    return sum((ord(letter) - 64) * 26**at for at, letter in enumerate(reversed(letters))) - 1
