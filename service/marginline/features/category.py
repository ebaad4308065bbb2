"""A column of categories. Each one met in training has a term, which is 1 in its rows."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from scipy.sparse import csr_array

from marginline.data.columns import tally
from marginline.data.values import MISSING_MARKS, Label, counted, folded, key_of, shown, text_of
from marginline.errors import InvalidInput, listing
from marginline.features.feature import Excerpt
from marginline.features.scaling import Scaling
from marginline.numerics.arrays import Floats, Matrix

_UNSEEN, _GAP = -1, -2
_PADDED_FRACTION = re.compile(r"-?\d+\.\d*[1-9]0+")


@dataclass(frozen=True, eq=False)
class Category:
    name: str
    values: tuple[str | None, ...]  # None is the category of missing cells
    type: Literal["category"] = "category"

    def __post_init__(self) -> None:
        if not self.values or len(self._spellings) != len(self.values):
            raise ValueError(f"the categories of {shown(self.name)} must be distinct, and not none")

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name,)

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return tuple(f"{self.name}={'(missing)' if each is None else each}" for each in self.values)

    @property
    def width(self) -> int:
        return len(self.values)

    @property
    def filled_terms(self) -> int:
        return 1

    @classmethod
    def learn(cls, cells: Excerpt) -> list[Self]:
        return [cls(cells.table.names[at], _values(cells, at)) for at in cells.positions.tolist()]

    def term_of(self, value: Label | None) -> int | None:
        if value is None:
            return self._spellings.get(None)
        term = self._spellings.get(folded(value))
        return self._keys.get(key_of(value)) if term is None else term

    def encode(self, cells: Excerpt) -> Matrix:
        column = cells.table.column_as_typed(cells.positions[0])
        codes = cells.take(column.codes)
        by_level = np.array([*map(self._term_or_reason, column.levels), _GAP], np.int32)
        terms = by_level.take(codes)
        gaps, gap_term = np.flatnonzero(terms == _GAP), self.term_of(None)
        outcome = "given no category" if gap_term is None else "taken as a category of its own"
        cells.note_gaps(self.name, gaps, outcome)
        if len(unseen := codes[terms == _UNSEEN]):
            values = listing([column.levels[code] for code in np.unique(unseen)], most=5)
            cells.warnings.append(
                f"Column {shown(self.name)} has categories that were not met in training, so "
                f"{counted(len(unseen), 'row')} had none: {values}."
            )
        terms[gaps] = _UNSEEN if gap_term is None else gap_term
        known = terms >= 0
        starts = np.append(0, known.cumsum()).astype(np.int32)
        shape = (len(terms), len(self.values))
        return csr_array((np.ones(starts[-1]), terms[known], starts), shape=shape)

    def encode_new(self, cells: Excerpt) -> Matrix:
        is_measured = cells.table.slots[cells.positions[0]] >= 0
        if is_measured and any(_PADDED_FRACTION.fullmatch(each or "") for each in self.values):
            raise InvalidInput(
                f"Column {shown(self.name)} was stored as numbers, which do not tell 1.1 from "
                "1.10 as the model's categories do. "
                f"Upload it with ?type={self.name[:60]}:category."
            )
        return self.encode(cells)

    def plain_terms(self, values: list[Any]) -> list[float] | None:
        term = self.term_of(values[0]) if type(values[0]) in (str, int, bool) else None
        if term is None:
            return None
        terms = [0.0] * len(self.values)
        terms[term] = 1.0
        return terms

    def scaling(self, X: Matrix, span: slice, weights: Floats | None) -> Scaling:
        return Scaling.unchanged(len(self.values))  # standardising would blow up the rare ones

    def _term_or_reason(self, level: Label) -> int:
        if (term := self.term_of(level)) is not None:
            return term
        return _GAP if folded(level) in MISSING_MARKS else _UNSEEN

    @cached_property
    def _spellings(self) -> dict[str | None, int]:
        return {None if each is None else folded(each): at for at, each in enumerate(self.values)}

    @cached_property
    def _keys(self) -> dict[str, int]:
        return {key_of(each): at for at, each in enumerate(self.values) if each is not None}


def _values(cells: Excerpt, position: int) -> tuple[str | None, ...]:
    column = cells.table.column_at(position)
    seen = tally(cells.take(column.codes), len(column.levels)) > 0
    levels = (column.levels[code] for code in np.flatnonzero(seen & ~column.missing).tolist())
    texts = {folded(level): text_of(level) for level in levels}
    gap = [None] if (seen & column.missing).any() or not texts else []
    return (*sorted(texts.values(), key=folded), *gap)
