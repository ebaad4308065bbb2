"""Columns as a reader found them, before anything is decided about their types."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marginline.data.numerals import Mark
from marginline.data.values import EXACT_INTEGERS, Label, trimmed
from marginline.numerics.arrays import Flags, Floats, Matrix

Codes: TypeAlias = NDArray[np.signedinteger[Any]]

SAMPLE_ROWS = 1000
NUMBER_TYPES = frozenset({int, float, type(None)})


def code_type(levels: int) -> np.dtype[Any]:
    return np.min_scalar_type(-max(levels, 0) - 1)


def no_codes(rows: int) -> Codes:
    return np.broadcast_to(np.int8(-1), rows)


def recoded(codes: Codes, new_codes: Sequence[int] | Codes) -> Codes:
    """`new_codes[code]` for each code, in the narrowest type; -1 stays."""
    lookup = np.append(np.asarray(new_codes, np.int64), -1)
    result: Codes = lookup.astype(code_type(int(lookup.max()))).take(codes)
    return result


@dataclass(frozen=True, eq=False)
class Cells:
    """A column's distinct values as written, and each row's index into them (-1 for none).

    A reader that knows a column to be numbers, too varied to be classes, gives `numbers` instead,
    and has levels only for the odd cell that is something else. A column of lists has `vectors`.
    """

    levels: Sequence[Label]
    codes: Codes
    numbers: Floats | None = None
    vectors: Floats | None = None

    @classmethod
    def coded(cls, levels: Sequence[Any], codes: Codes, numbers: Floats | None = None) -> "Cells":
        """Cells with outer spaces removed, and with no level for an empty one."""
        levels = [trimmed(level) if isinstance(level, str) else level for level in levels]
        if None in levels or "" in levels:
            kept = np.array([level is not None and level != "" for level in levels])
            codes = recoded(codes, np.where(kept, kept.cumsum() - 1, -1))
            levels = [level for level, keep in zip(levels, kept, strict=True) if keep]
        return cls(levels, codes, numbers)

    @classmethod
    def of(cls, values: Sequence[Any], most_levels: int | None = None) -> "Cells":
        """From Python scalars. Numbers with more than `most_levels` values are not coded."""
        types = set(map(type, values))
        varied = most_levels is not None and len(set(values[:SAMPLE_ROWS])) > most_levels + 1
        if varied and types <= NUMBER_TYPES:
            numbers = np.array(values, np.float64)
            if int not in types or not (np.abs(numbers) >= EXACT_INTEGERS).any():
                return cls.measured(numbers)
        # To a dict, True is 1.
        confusable = bool in types and bool(types & {int, float})
        keys = list(zip(values, map(type, values), strict=True)) if confusable else values
        index = {key: code for code, key in enumerate(dict.fromkeys(keys))}
        codes = np.fromiter(map(index.__getitem__, keys), code_type(len(index)), len(keys))
        return cls.coded([key[0] for key in index] if confusable else list(index), codes)

    @classmethod
    def measured(cls, numbers: Floats) -> "Cells":
        return cls((), no_codes(len(numbers)), numbers)

    @classmethod
    def of_vectors(cls, matrix: Floats) -> "Cells":
        """With no vector in any row, it is an empty column like any other."""
        return cls((), no_codes(len(matrix)), vectors=matrix if matrix.size else None)

    def filled(self) -> Flags:
        written = self.codes >= 0
        return written if self.numbers is None else written | ~np.isnan(self.numbers)

    def take(self, rows: Flags | slice) -> "Cells":
        numbers = None if self.numbers is None else self.numbers[rows]
        return Cells(self.levels, self.codes[rows], numbers)


@dataclass(frozen=True)
class Origin:
    """What a reader knows of a table besides its cells. Columns are given by position."""

    positional: bool = False  # No column has a name: a file with no header, or a bare JSON `X`.
    is_matrix: bool = False  # It is a JSON `X`.
    nameless: Sequence[int] = ()  # Beside columns that have names, those whose names are made up.
    stored_index: Sequence[int] = ()  # Row names, as pandas and R write them.
    units_row: Sequence[str] = ()  # The cells of a row of units that was passed over.
    encoding: str | None = None  # How its text was decoded.
    dayfirst: bool | None = None  # What its sender said of dates such as 01/02/2024.


@dataclass(eq=False)
class Sheet:
    """What every reader makes, and what a table is built from."""

    names: list[str]
    columns: list[Cells]  # those that follow `block`
    typed: bool  # The format tells the text "1" from the number 1, as JSON and Parquet do.
    label: str | None = None  # If the format has a place for it.
    origin: Origin = field(default_factory=Origin)
    block: Matrix | None = None  # The first columns, if the reader has them as a matrix.
    mark: Mark | None = None  # The decimal mark, if the reader has seen it.
    points_may_group: bool = False  # The file is of a kind in which 1.234 is often 1234.
    further_cells: int = 0  # How many more cells than columns a row has, because of vectors.
    warnings: list[str] = field(default_factory=list)

    def keep_rows(self, rows: Flags | slice) -> None:
        self.columns = [column.take(rows) for column in self.columns]
