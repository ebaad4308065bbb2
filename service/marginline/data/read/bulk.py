"""Large delimited text of regular form, read in pieces on several threads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marginline import parallel
from marginline.arrays import Floats, Ints
from marginline.data.cells import Cells, Codes, code_type
from marginline.data.numerals import Mark
from marginline.data.read import scanner


class _Texts(NamedTuple):
    """The cells of one piece that were not read as numbers."""

    distinct: list[tuple[int, bytes]]  # with their columns
    codes: dict[int, Codes]  # by column: indexes into `distinct`


def count_lines(piece: memoryview) -> int:
    ends = np.frombuffer(piece, np.uint8) == ord("\n")
    return int(np.count_nonzero(ends)) + (not ends[-1])


def read_regular(
    pieces: Sequence[memoryview],
    lines: Sequence[int],
    separator: str,
    measured: Sequence[bool],
    mark: Mark | None,
) -> tuple[list[Cells], Floats] | None:
    """The columns, and the block that holds the `measured` ones; None if the form is irregular.

    `lines` is the count for each piece. With no `mark`, only integers are read as numbers here.
    """
    slots = np.where(measured, np.cumsum(measured) - 1, -1)
    starts = np.cumsum([0, *lines])
    block = np.empty((starts[-1], sum(measured)))

    def read(at: int) -> _Texts | None:
        rows = block[starts[at] : starts[at + 1]]
        return _scan(pieces[at], ord(separator), ord(mark) if mark else -1, slots, rows)

    found = [texts for texts in parallel.each(read, range(len(pieces))) if texts is not None]
    if len(found) < len(pieces):
        return None
    numbers = [block[:, slot] if slot >= 0 else None for slot in slots]
    return _merge(found, starts, numbers), block


def _scan(piece: memoryview, separator: int, mark: int, slots: Ints, rows: Floats) -> _Texts | None:
    if piece[-1] != ord("\n"):
        piece = memoryview(bytes(piece) + b"\n")
    text = np.frombuffer(piece.toreadonly(), np.uint8)
    capacity, count = 256, scanner.TOO_MANY_TEXTS
    while count == scanner.TOO_MANY_TEXTS:
        capacity *= 8
        codes = np.full((len(slots), len(rows)), -1, np.int32)
        texts, table = np.empty((capacity, 3), np.int64), np.full(4 * capacity, -1)
        count = scanner.scan(text, separator, mark, slots, rows, codes, texts, table)
    if count == scanner.IRREGULAR:
        return None
    distinct = [(at, bytes(piece[start:end])) for at, start, end in texts[:count].tolist()]
    columns = np.unique(texts[:count, 0])
    narrow = codes[columns].astype(code_type(count))
    return _Texts(distinct, dict(zip(columns.tolist(), narrow, strict=True)))


def _merge(found: list[_Texts], starts: Ints, numbers: list[Floats | None]) -> list[Cells]:
    """One set of codes for each column, over all the pieces."""
    levels: list[dict[bytes, int]] = [{} for _ in numbers]
    lookups = [
        np.array(
            [*(levels[at].setdefault(text, len(levels[at])) for at, text in each.distinct), -1]
        )
        for each in found
    ]

    def column(at: int) -> Cells:
        if not levels[at] and (measured := numbers[at]) is not None:
            return Cells.measured(measured)
        codes = np.full(starts[-1], -1, code_type(len(levels[at])))
        for each, lookup, start in zip(found, lookups, starts, strict=False):
            if at in each.codes:
                codes[start : start + len(each.codes[at])] = lookup.take(each.codes[at])
        return Cells.coded([_unquoted(text.decode()) for text in levels[at]], codes, numbers[at])

    return parallel.each(column, range(len(numbers)))


def _unquoted(text: str) -> str:
    return text[1:].replace('""', '"') if text.startswith('"') else text
