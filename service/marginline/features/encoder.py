"""All of a model's features together: from a table to the matrix that the model works on."""

from bisect import bisect
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np
import scipy.sparse
from pydantic import Discriminator

from marginline.data.build import brief, check_size
from marginline.data.cells import Origin
from marginline.data.names import Names
from marginline.data.table import Table
from marginline.data.values import ColumnType, Label
from marginline.features.category import Category
from marginline.features.date import Date
from marginline.features.feature import Excerpt, Feature
from marginline.features.matching import Source, locate
from marginline.features.numbers import Numbers
from marginline.features.scaling import Scaling
from marginline.features.text import FreeText
from marginline.features.vector import Vector
from marginline.limits import Limits
from marginline.numerics.arrays import Floats, Ints, Matrix, is_sparse

AnyFeature: TypeAlias = Annotated[
    Numbers | Category | FreeText | Date | Vector, Discriminator("type")
]
FEATURE_TYPES: dict[ColumnType, type[AnyFeature]] = {
    "number": Numbers,
    "category": Category,
    "text": FreeText,
    "date": Date,
    "vector": Vector,
}

Missing: TypeAlias = Literal["impute", "drop", "error"]

# An encoding is sparse if it has more terms than this, and over ten for each that a row fills.
DENSE_TERMS = 256
MAX_LISTED_TERMS = 10_000
_FEW_ROWS = 200


class Encoded(NamedTuple):
    X: Matrix  # in the user's units. It may be the table's own memory: do not write to it
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class Encoder:
    features: tuple[AnyFeature, ...]
    missing: Missing
    source: Source

    def __post_init__(self) -> None:
        count, positions = len(self.columns), self.source.positions
        if not count:
            raise ValueError("there must be at least one feature")
        within = (positions >= 0) & (positions < self.source.width)
        if positions.shape != (count,) or not within.all():
            raise ValueError("each feature must have a position within the source's width")

    @classmethod
    def learn(
        cls,
        table: Table,
        label: str | None,
        positions: Ints,
        rows: Ints | None,
        missing: Missing,
        weights: Floats | None = None,
    ) -> Self:
        """From these columns and rows alone. Weights are above 0, and one of 2 is its row twice."""
        features: list[AnyFeature] = []
        others = [at for at in (*table.coded, *table.vectors) if table.type_at(at) != "number"]
        is_other = np.isin(positions, others)
        for run in np.split(positions, np.flatnonzero(is_other[:-1] | is_other[1:]) + 1):
            cells = Excerpt(table, run, rows, weights=weights)
            features += FEATURE_TYPES[table.type_at(int(run[0]))].learn(cells)
        return cls(tuple(features), missing, Source.of(table, positions, label))

    def encode(self, table: Table, rows: Ints | None, limits: Limits) -> Encoded:
        """Rows of the table that was learnt from."""
        return self._encode(table, self.source.positions, rows, limits, new=False)

    def encode_new(
        self, table: Table, positions: Ints, rows: Ints | None, limits: Limits
    ) -> Encoded:
        """Rows of another table, in which `match` found the features at these positions."""
        return self._encode(table, positions, rows, limits, new=True)

    def encode_plain(self, X: Any, limits: Limits) -> Floats | None:
        """The short way for JSON rows in order that need no warning and no refusal; else None."""
        encoded, first = None, self.features[0]
        with suppress(TypeError, ValueError, OverflowError):
            if len(self.features) == 1 and isinstance(first, Numbers):
                encoded = first.plain_rows(X)
            elif type(X) is list and len(X) <= _FEW_ROWS and not self._is_sparse:
                encoded = np.array([self._plain_row(row) for row in X], np.float64)
        if encoded is None or encoded.shape[1:] != (self.width,):
            return None
        if len(encoded) > 1:
            check_size(len(encoded), self.width, limits)
        return encoded

    def scaling(
        self,
        X: Matrix,
        method: Literal["auto", "standard", "minmax"],
        weights: Floats | None = None,
    ) -> Scaling:
        if weights is not None:  # only their proportions matter, and large ones could overflow
            weights = weights / weights.max()
        if method != "auto":
            return Scaling.fit(X, method, weights)
        return Scaling.joined([each.scaling(X, span, weights) for each, span in self.spans])

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return _joined_names([each.columns for each in self.features])

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return _joined_names([each.terms for each in self.features])

    def term(self, position: int) -> str:
        """One of the `terms`, without naming them all."""
        feature, span = self.spans[bisect(self.spans, position, key=lambda each: each[1].start) - 1]
        return str(feature.terms[position - span.start])

    @cached_property
    def width(self) -> int:
        return sum(each.width for each in self.features)

    @cached_property
    def spans(self) -> list[tuple[Feature, slice]]:
        """Each feature, and where its terms are."""
        slices = _slices([each.width for each in self.features])
        return list(zip(self.features, slices, strict=True))

    @cached_property
    def numeric(self) -> dict[str, int]:
        """The term of each column of numbers."""
        runs = ((each.columns, span) for each, span in self.spans if isinstance(each, Numbers))
        return {name: at for names, span in runs for at, name in enumerate(names, span.start)}

    @cached_property
    def categories(self) -> dict[str, tuple[Category, slice]]:
        return {each.name: (each, span) for each, span in self.spans if isinstance(each, Category)}

    @property
    def units(self) -> dict[str, str]:
        runs = (each.units for each in self.features if isinstance(each, Numbers))
        return {name: unit for units in runs for name, unit in units.items()}

    @property
    def units_row(self) -> dict[str, str]:
        return self.source.units_row

    @property
    def has_text(self) -> bool:
        return any(each.type == "text" for each in self.features)

    @property
    def is_abridged(self) -> bool:
        """Whether answers leave out whatever has an entry for each term."""
        return self.has_text and self.width > MAX_LISTED_TERMS

    def check_room_for_weights(self, separators: int, limits: Limits) -> None:
        """Answers list them all, even where the model holds few."""
        if not self.is_abridged:
            limits.check("max_cells", separators * self.width, "weights")

    def has_category(self, text: Label) -> bool:
        return any(each.term_of(text) is not None for each, _ in self.categories.values())

    def column_types(self, names: Sequence[str], origin: Origin) -> dict[int, ColumnType]:
        """By position, how a reader should type these columns."""
        positions = locate(Names(names), origin, self.columns, self.source, self.source.sparse)
        types = (each.type for each in self.features for _ in each.columns)
        pairs = zip(positions.positions.tolist(), types, strict=True)
        return {at: kind for at, kind in pairs if at >= 0}

    def _encode(
        self, table: Table, positions: Ints, rows: Ints | None, limits: Limits, new: bool
    ) -> Encoded:
        limits.check("max_features", self.width, "terms after encoding")
        count = table.rows if rows is None else len(rows)
        if len(self.features) > 1 or not is_sparse(table.block):
            width = self._filled_terms if self._is_sparse else self.width
            limits.check("max_cells", count * width, "cells after encoding")
        warnings: list[str] = []
        parts = []
        for feature, own in zip(self.features, self._column_slices, strict=True):
            cells = Excerpt(table, positions[own], rows, self.missing == "error", warnings)
            parts.append(feature.encode_new(cells) if new else feature.encode(cells))
        return Encoded(self._joined(parts), brief(warnings))

    def _joined(self, parts: list[Matrix]) -> Matrix:
        if len(parts) == 1 and (
            self._is_sparse or self.features[0].type not in ("category", "text")
        ):
            return parts[0]
        if self._is_sparse:
            return scipy.sparse.hstack(list(map(scipy.sparse.csr_array, parts)), "csr")
        X = np.zeros((parts[0].shape[0], self.width))
        for part, (_, span) in zip(parts, self.spans, strict=True):
            if is_sparse(part):
                X[part.tocoo().row, span.start + part.indices] = part.data
            else:
                X[:, span] = part
        return X

    def _plain_row(self, row: Any) -> list[float]:
        if type(row) is not list or len(row) != len(self.columns):
            raise TypeError
        terms: list[float] = []
        for feature, own in zip(self.features, self._column_slices, strict=True):
            if (more := feature.plain_terms(row[own])) is None:
                raise ValueError
            terms += more
        return terms

    @cached_property
    def _column_slices(self) -> list[slice]:
        return _slices([len(each.columns) for each in self.features])

    @cached_property
    def _filled_terms(self) -> int:
        return sum(each.filled_terms for each in self.features)

    @cached_property
    def _is_sparse(self) -> bool:
        return self.width > max(DENSE_TERMS, 10 * self._filled_terms)


def _joined_names(groups: list[Sequence[str]]) -> tuple[str, ...]:
    return tuple(groups[0] if len(groups) == 1 else chain.from_iterable(groups))


def _slices(sizes: list[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
