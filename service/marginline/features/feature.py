"""What every kind of feature does, and what it is given to do it with."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import numpy as np

from marginline.data.table import Table
from marginline.data.values import ColumnType, counted, shown
from marginline.errors import InvalidInput
from marginline.features.scaling import Scaling
from marginline.numerics.arrays import Floats, Ints, Matrix


@dataclass(frozen=True)
class Excerpt:
    """The cells of a table that one feature reads."""

    table: Table
    positions: Ints  # of its columns; -1 for an index that a sparse table never mentions
    rows: Ints | None  # None is all of them
    refuses_gaps: bool = False
    warnings: list[str] = field(default_factory=list)
    weights: Floats | None = None  # in learning, how many times each of the rows counts

    @property
    def names(self) -> tuple[str, ...]:
        names, positions = self.table.names, self.positions
        if (np.diff(positions) == 1).all():
            return tuple(names[positions[0] : positions[-1] + 1])
        return tuple(names[at] for at in positions.tolist())

    def take(self, by_row: Any) -> Any:
        return by_row if self.rows is None else by_row[self.rows]

    def first_row(self, found: Ints) -> int:
        """The table's own number for the first of these rows of the excerpt."""
        return int(np.min(found if self.rows is None else self.rows[found]))

    def note_gaps(self, name: str, gaps: Ints, outcome: str) -> None:
        if not len(gaps):
            return
        if self.refuses_gaps:
            raise InvalidInput(
                f"Column {shown(name)} is missing a value in row {self.first_row(gaps)} (counted "
                'from 0), and `missing` is "error". A mark such as NA is missing too. '
                'Fill the cell, or train with `missing` set to "impute".'
            )
        cells = counted(len(gaps), "missing cell")
        self.warnings.append(f"Column {shown(name)} has {cells}, {outcome}.")


class Feature(Protocol):
    """Learns from columns of one type, and turns them into terms: the numbers that are weighed."""

    @property
    def type(self) -> ColumnType: ...

    @property
    def columns(self) -> tuple[str, ...]: ...

    @property
    def terms(self) -> Sequence[str]:
        """Their names."""

    @property
    def width(self) -> int:
        """How many terms it has."""

    @property
    def filled_terms(self) -> int:
        """About how many of a row's terms are not 0."""

    @classmethod
    def learn(cls, cells: Excerpt) -> list[Self]:
        """The features for neighbouring columns of this type."""

    def encode(self, cells: Excerpt) -> Matrix:
        """(rows, terms). It may be the table's own memory: do not write to it."""

    def encode_new(self, cells: Excerpt) -> Matrix:
        """As `encode`, for another table than the one that was learnt from."""

    def plain_terms(self, values: list[Any]) -> list[float] | None:
        """The terms of one row of JSON values, if they need no warning and no refusal."""

    def scaling(self, X: Matrix, span: slice, weights: Floats | None) -> Scaling:
        """How `scale: auto` treats its terms, which are that span of the training rows X."""
