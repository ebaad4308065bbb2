"""What may change in a row, and by how much a change counts.

A point is a row's changeable values: its numbers, and then the code of each category, which is -1
for a value that training did not meet.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from marginline.features.category import Category
from marginline.features.encoder import DENSE_TERMS
from marginline.features.numbers import Numbers, whole_columns
from marginline.features.scaling import means_and_deviations
from marginline.model import Model
from marginline.model.scorers import LinearScorer, lengths
from marginline.numerics.arrays import Flags, Floats, Ints, Matrix, dense, is_sparse

MOST_NUMBERS = {"linear": 1000, "kernel": 200}


class Ranges(NamedTuple):
    """The numbers that may change."""

    names: NDArray[np.object_]
    terms: Ints
    lows: Floats
    highs: Floats
    deviations: Floats
    whole: Flags

    def take(self, chosen: Ints | Flags) -> "Ranges":
        return Ranges._make(each[chosen] for each in self)


def free_numbers(model: Model, fixed: Collection[str]) -> Ranges:
    runs = [
        _ranges(each, span, model.sample.X)
        for each, span in model.encoder.spans
        if isinstance(each, Numbers)
    ]
    none = [np.empty(0, kind) for kind in (object, int, float, float, float, bool)]
    ranges = Ranges._make(map(np.concatenate, zip(none, *runs, strict=True)))
    is_free = np.array([name not in fixed for name in ranges.names], bool)
    return ranges.take(is_free & (ranges.deviations > 0) & (ranges.lows < ranges.highs))


def _ranges(numbers: Numbers, span: slice, sample: Matrix) -> Ranges:
    """What a model did not measure is estimated from its sample, or else from its ranges."""
    lows, highs, deviations, whole = numbers.lows, numbers.highs, numbers.deviations, numbers.whole
    if deviations is None or whole is None:
        X = sample[:, span]
        deviations, whole = (highs - lows) / np.sqrt(12), np.zeros(numbers.width, bool)
        if X.shape[0]:
            _, of_sample = means_and_deviations(X, lows, highs, None)
            deviations = np.where(of_sample > 0, of_sample, deviations)
            whole = whole_columns(X) & whole_columns(np.array([lows, highs]))
    names, terms = np.array(numbers.columns, object), np.arange(span.start, span.stop)
    return Ranges(names, terms, lows, highs, deviations, whole)


@dataclass(frozen=True, eq=False)
class Freedom:
    row: Floats  # all its terms
    numbers: Ranges
    categories: list[tuple[Category, slice]]
    is_abridged: bool  # whether more numbers were free than these

    @classmethod
    def of(cls, model: Model, row: Floats, numbers: Ranges, fixed: Collection[str]) -> Self:
        """Of very many numbers, only those that promise most."""
        scorer, most = model.scorer, MOST_NUMBERS[model.scorer.type]
        categories = [each for name, each in model.encoder.categories.items() if name not in fixed]
        if len(numbers.terms) <= most:
            return cls(row, numbers, categories, False)
        if isinstance(scorer, LinearScorer):
            largest = dense(abs(scorer.weights[:, numbers.terms]).max(axis=0))
            promise = largest * numbers.deviations
        else:
            promise = np.abs(row - model.extent.mean)[numbers.terms] / numbers.deviations
        return cls(row, numbers.take(np.sort(np.argsort(-promise)[:most])), categories, True)

    @cached_property
    def count(self) -> int:
        """Of the numbers."""
        return len(self.numbers.terms)

    @property
    def is_continuous(self) -> bool:
        return not (self.categories or self.numbers.whole.any())

    @cached_property
    def start(self) -> Floats:
        """The point at which nothing has changed."""
        point: Floats = self.points_of(self.row[None])[0]
        return point

    @cached_property
    def reach(self) -> tuple[Floats, Floats]:
        """The least and greatest of each number: its training range, widened to hold its start."""
        own = self.start[: self.count]
        return np.minimum(self.numbers.lows, own), np.maximum(self.numbers.highs, own)

    def points_of(self, X: Matrix) -> Floats:
        columns = [dense(X[:, self.numbers.terms])]
        for category, span in self.categories:
            columns.append((X[:, span] @ np.arange(1.0, category.width + 1))[:, None] - 1)
        return np.hstack(columns)

    def rows_of(self, points: Floats) -> Matrix:
        codes = points[:, self.count :].astype(np.int64)
        firsts = np.array([span.start for _, span in self.categories], np.int64)
        numbers = np.broadcast_to(self.numbers.terms, (len(points), self.count))
        terms = np.hstack([numbers, firsts + codes.clip(0)])
        values = np.hstack([points[:, : self.count], codes >= 0])
        if is_sparse(self._unchanging):
            starts = np.arange(len(points) + 1) * terms.shape[1]
            own = csr_array((values.ravel(), terms.ravel(), starts), (len(points), len(self.row)))
            return own.sorted_indices() + self._unchanging[np.zeros(len(points), np.int64)]
        X = self._unchanging.repeat(len(points), axis=0)
        X[np.arange(len(points))[:, None], terms] = values
        return X

    def moves(self, points: Floats) -> Floats:
        """From the start: a number's in standard deviations, and 1 for another category."""
        moves = points - self.start
        moves[..., : self.count] /= self.numbers.deviations
        moves[..., self.count :] = moves[..., self.count :] != 0
        return moves

    def sizes(self, points: Floats) -> Floats:
        return lengths(self.moves(points))

    def changed(self, point: Floats) -> list[str]:
        """The names of the features that differ from the start, the largest change first."""
        names = [*self.numbers.names, *(category.name for category, _ in self.categories)]
        moves = np.abs(self.moves(point))
        return [names[at] for at in np.argsort(-moves, kind="stable").tolist() if moves[at]]

    def around(self, values: Floats) -> tuple[Floats, Floats]:
        """The allowed numbers next below and next above each of these; infinite where none is."""
        lows, highs, whole = self.numbers.lows, self.numbers.highs, self.numbers.whole
        own = self.start[: self.count]
        below = np.minimum(np.where(whole, np.floor(values), values), highs)
        above = np.maximum(np.where(whole, np.ceil(values), values), lows)
        below, above = (
            np.where(below < lows, -np.inf, below),
            np.where(above > highs, np.inf, above),
        )
        return (
            np.where(own <= values, np.maximum(below, own), below),
            np.where(own >= values, np.minimum(above, own), above),
        )

    def allowed_numbers(self, values: Floats) -> Floats:
        below, above = self.around(values)
        return np.where(values - below <= above - values, below, above)

    def allowed(self, points: Floats) -> Floats:
        """The nearest points that keep to the ranges, and keep whole numbers whole."""
        values, codes = self.allowed_numbers(points[:, : self.count]), points[:, self.count :]
        return np.hstack([values, np.where(codes < 0, self.start[self.count :], codes)])

    def stretched(self, points: Floats, factors: Floats) -> Floats:
        """Allowed points on the way from the start through each of these. Categories are kept."""
        own, stretched = self.start[: self.count], points.repeat(len(factors), axis=0)
        values = stretched[:, : self.count]
        values += (np.tile(factors, len(points))[:, None] - 1) * (values - own)
        return self.allowed(stretched)

    @cached_property
    def _unchanging(self) -> Matrix:
        """The row, with 0 for each term that may change."""
        rest = self.row.copy()
        rest[self.numbers.terms] = 0
        for _, span in self.categories:
            rest[span] = 0
        filled = np.count_nonzero(rest) + len(self.start)
        return csr_array(rest[None]) if len(rest) > DENSE_TERMS + 10 * filled else rest[None]
