"""The typed table that every format is read into."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from marginline.data import version1
from marginline.data.cells import SAMPLE_ROWS, Origin, recoded
from marginline.data.columns import Column, of_one_type
from marginline.data.csv_output import Coded
from marginline.data.dates import Dates, read_dates
from marginline.data.names import Names
from marginline.data.summary import (
    describe_block,
    describe_column,
    describe_dates,
    describe_vectors,
)
from marginline.data.values import EXACT_INTEGERS, ColumnType, Label, plain_integer, shown, text_of
from marginline.data.vectors import vectors_as_text
from marginline.errors import Damaged, InvalidInput, listing
from marginline.limits import Limits
from marginline.numerics import parallel
from marginline.numerics.arrays import (
    Buffer,
    Flags,
    Floats,
    Ints,
    Matrix,
    dense,
    is_sparse,
    pack,
    unpack,
)
from marginline.numerics.statistics import row_slices

FORMAT_VERSION = 2

_AS_A_MEASURE = 'To predict it as a number, send "task": "regress" to /svm/fit or /svm/tune'


class Labels(NamedTuple):
    name: str | None
    classes: tuple[Label, ...]  # sorted; none where the label is a measure, or is not needed
    codes: Ints  # (rows,), indexes into the classes, or else 0; -1 for a row with no label
    values: Floats | None = None  # (rows,), of a measure


@dataclass(frozen=True, eq=False)
class Table:
    """Numbers of many values lie side by side in `block`, and a column of vectors is a matrix of
    its own. All others are coded, so that they keep their spelling and any can be the label.

    A column that is in the block and in `coded` too has stray cells, and levels for those alone.
    """

    names: Sequence[str]
    label: str | None
    block: Matrix  # NaN where there is no number
    block_gaps: Ints  # how many NaN each column of the block has
    slots: Ints  # by position: the column's place in the block, or -1
    coded: dict[int, Column]  # by position
    units: dict[int, str]  # by position, of the columns that have one
    origin: Origin
    warnings: tuple[str, ...]
    vectors: dict[int, Floats] = field(default_factory=dict)  # by position; a gap is a row of NaN

    @property
    def rows(self) -> int:
        return int(self.block.shape[0])

    @property
    def cells_per_row(self) -> int:
        return len(self.names) + sum(each.shape[1] - 1 for each in self.vectors.values())

    def by_own_names(self) -> "Table":
        """For the model that was trained on this very table, to which no name is made up."""
        return replace(self, origin=Origin())

    @cached_property
    def index(self) -> Names:
        return Names(self.names)

    @cached_property
    def has_gaps(self) -> Flags:
        """By position: whether any cell is missing, or is a stray among numbers."""
        gaps = np.append(self.block_gaps > 0, False)[self.slots]
        for position, column in self.coded.items():
            if self.slots[position] < 0:
                unusable = np.isnan(column.numbers) if column.type == "number" else column.missing
                gaps[position] = unusable[:-1].any() or column.codes.min() < 0
        for position in self.vectors:
            gaps[position] = self.missing_at(position).any()
        return gaps

    def type_at(self, position: int) -> ColumnType:
        if position in self.vectors:
            return "vector"
        return self.coded[position].type if position in self.coded else "number"

    def missing_at(self, position: int) -> Flags:
        if position in self.vectors:
            return np.isnan(self.vectors[position][:, 0])
        missing = np.ones(self.rows, np.bool_)
        if self.slots[position] >= 0:
            missing = np.isnan(self._measured(position))
        if column := self.coded.get(position):
            missing &= column.missing[column.codes]
        return missing

    def column_at(self, position: int) -> Column:
        """Any column in coded form, with one spelling for each value."""
        if self.slots[position] >= 0:
            return self.column_as_typed(position)
        if position not in self._merged:
            is_label = self.names[position] == self.label
            self._merged[position] = self.column_as_typed(position).merged(is_label)
        return self._merged[position]

    def column_as_typed(self, position: int) -> Column:
        if position in self.vectors:
            raise InvalidInput(
                f"Column {shown(self.names[position])} holds vectors, so it cannot be the label, "
                "or stand for a feature that has one value in each row."
            )
        if self.slots[position] < 0:
            return self.coded[position]
        return Column.of_numbers(self._measured(position), strays=self.coded.get(position))

    def shown_column(self, position: int) -> Column:
        """Text and dates stay as typed. So do strays, which are all that their column has coded."""
        column = self.coded[position]
        is_text = column.type in ("text", "date") and self.names[position] != self.label
        return column if is_text or self.slots[position] >= 0 else self.column_at(position)

    def dates_at(self, position: int) -> Dates:
        """Any column read as dates, by the levels of `column_as_typed`."""
        if position not in self._dates:
            self._dates[position] = read_dates(self.column_as_typed(position).levels)
        return self._dates[position]

    def dayfirst_at(self, position: int) -> bool | None:
        """The order of day and month that was stated, or else that the column's values show."""
        stated = self.origin.dayfirst
        return self.dates_at(position).dayfirst if stated is None else stated

    def as_typed(self, name: str) -> Coded:
        """A column to hand back. Text that is all plain integers becomes them, as labels do."""
        position = self.index.require(name, "to keep")
        if position in self.vectors:
            codes = np.where(self.missing_at(position), -1, np.arange(self.rows))
            return Coded(vectors_as_text(self.vectors[position]), codes)
        column = self.column_as_typed(position)
        if column.typed or not all(map(_is_plain_integer, column.levels)):
            return Coded(column.levels, column.codes)
        return Coded([int(level) for level in column.levels], column.codes)

    def numbers(self, positions: Ints, rows: Ints | None) -> Matrix:
        """These columns as numbers, NaN where there is none. It may be the block itself."""
        slots = self.slots[positions]
        whole = np.array_equal(slots, np.arange(self.block.shape[1]))
        if is_sparse(self.block) and (slots >= 0).all():
            X = self.block if rows is None else self.block[rows]
            return X if whole else X[:, slots].sorted_indices()
        if whole:
            return self.block if rows is None else self.block.take(rows, axis=0)
        X = np.empty((self.rows if rows is None else len(rows), len(positions)))
        coded = [(at, self.column_as_typed(positions[at])) for at in np.flatnonzero(slots < 0)]

        def fill(piece: slice) -> None:
            chosen = piece if rows is None else rows[piece]
            if len(coded) < len(slots):
                dense(self.block[chosen]).take(slots, axis=1, out=X[piece], mode="clip")
            for at, column in coded:
                X[piece, at] = column.numbers.take(column.codes[chosen])

        parallel.each(fill, row_slices(*X.shape))
        return X

    def label_position(self, name: str | None, limits: Limits) -> int:
        """Of the named column, or else of the table's own label."""
        name = self.label if name is None else name
        if name is None:
            raise InvalidInput(
                "The dataset has no label. Name the column to predict with `label`; "
                f"the candidates are {listing(self._label_candidates(limits))}."
            )
        return self.index.require_label(name)

    def labels(self, name: str | None, limits: Limits) -> Labels:
        position = self.label_position(name, limits)
        name, column = self.names[position], self.column_at(position)
        levels = of_one_type(name, column.levels)
        classes = sorted(set(levels))
        check_class_count(name, self.type_at(position), len(classes), limits)
        codes = {value: code for code, value in enumerate(classes)}
        by_level = [codes[level] for level in levels]
        return Labels(name, tuple(classes), recoded(column.codes, by_level).astype(np.int64))

    def own_classes(self) -> list[Label]:
        """The classes of the table's label; none if it has too many values to be coded."""
        position = self.index.exact.get(self.label) if self.label is not None else None
        if position is None or self.slots[position] >= 0:
            return []
        return sorted(set(of_one_type(self.names[position], self.column_at(position).levels)))

    def summary(self, limits: Limits | None = None) -> dict[str, Any]:
        measured = describe_block(self.block, self.block_gaps)
        columns = []
        for position, (name, slot) in enumerate(zip(self.names, self.slots.tolist(), strict=True)):
            facts = measured[slot] if slot >= 0 else None
            if position in self.vectors:
                facts = describe_vectors(self.vectors[position])
            elif self.type_at(position) == "date":
                dates, dayfirst = self.dates_at(position), self.dayfirst_at(position)
                facts = describe_dates(self.coded[position], dates, dayfirst)
            elif position in self.coded:
                facts = describe_column(self.shown_column(position), facts, name == self.label)
            unit = {"unit": self.units.get(position)} if self.type_at(position) == "number" else {}
            columns.append({"name": name, **(facts or {}), **unit})
        classes = self.own_classes()
        return {
            "rows": self.rows,
            "label": self.label,
            "classes": classes if len(classes) <= (limits or Limits()).max_classes else [],
            "columns": columns,
            "encoding": self.origin.encoding,
            "warnings": list(self.warnings),
        }

    def to_bytes(self) -> Buffer:
        tree = {each.name: getattr(self, each.name) for each in fields(self)}
        tree["coded"] = [[position, vars(column)] for position, column in self.coded.items()]
        tree["units"] = list(self.units.items())
        tree["vectors"] = [[position, matrix] for position, matrix in self.vectors.items()]
        if is_sparse(X := self.block):
            tree["block"] = {"parts": [X.data, X.indices, X.indptr], "shape": X.shape}
        return pack({"version": FORMAT_VERSION, **tree})

    @classmethod
    def from_bytes(cls, buffer: Buffer) -> "Table":
        """The table that `to_bytes` wrote. Its arrays are views of `buffer`."""
        try:
            tree = unpack(buffer)
            if (version := tree.pop("version")) == 1:
                tree = version1.upgraded(tree)
            elif version != FORMAT_VERSION:
                raise ValueError(f"it is in format {version}, not {FORMAT_VERSION}")
            if isinstance(X := tree["block"], dict):
                tree["block"] = csr_array(tuple(X["parts"]), shape=tuple(X["shape"]))
            tree["coded"] = {position: Column(**parts) for position, parts in tree["coded"]}
            tree["origin"], tree["units"] = Origin(**tree["origin"]), dict(tree["units"])
            tree["vectors"] = dict(tree.get("vectors", ()))
            return cls(**tree | {"warnings": tuple(tree["warnings"])})
        except Exception as error:
            raise Damaged(
                f"The stored dataset cannot be read ({error}). Upload it again."
            ) from error

    @cached_property
    def _merged(self) -> dict[int, Column]:
        return {}

    @cached_property
    def _dates(self) -> dict[int, Dates]:
        return {}

    def _measured(self, position: int) -> Floats:
        slot = self.slots[position]
        return dense(self.block[:, slot : slot + 1])[:, 0]

    def _label_candidates(self, limits: Limits) -> list[str]:
        """Columns with few enough values, the fewest first; then the last, if it is a measure."""
        sample = np.sort(dense(self.block[:SAMPLE_ROWS, :SAMPLE_ROWS]), axis=0)
        distinct = 1 + (sample[1:] > sample[:-1]).sum(axis=0)
        counts = dict(zip(np.flatnonzero(self.slots >= 0), distinct, strict=False))
        counts |= {at: len(each.levels) for at, each in self.coded.items() if self.slots[at] < 0}
        fitting = sorted((n, at) for at, n in counts.items() if 1 < n <= limits.max_classes)
        names = [self.names[at] for _, at in fitting] or list(self.names)
        is_measure = self.slots[-1] >= 0 and self.names[-1] not in names
        return [*names, self.names[-1]] if is_measure else names


def check_class_count(label: str, kind: ColumnType, count: int, limits: Limits) -> None:
    advice = _AS_A_MEASURE if kind == "number" else "Send less"
    limits.check("max_classes", count, f"classes in column {shown(label)}", advice)


def _is_plain_integer(level: Label) -> bool:
    number = plain_integer(text := text_of(level))
    return number is not None and str(number) == text and abs(number) <= EXACT_INTEGERS
