"""A column of vectors. A term is one of its numbers, and a gap gets the training mean."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from marginline.data.values import counted, shown
from marginline.errors import InvalidInput
from marginline.features.feature import Excerpt
from marginline.features.scaling import Scaling
from marginline.numerics.arrays import Floats, Matrix


@dataclass(frozen=True, eq=False)
class Vector:
    name: str
    mean: Floats
    type: Literal["vector"] = "vector"

    def __post_init__(self) -> None:
        if self.mean.ndim != 1 or not self.mean.size:
            raise ValueError(f"the mean of {shown(self.name)} must be a list of numbers")

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name,)

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return tuple(f"{self.name}[{at}]" for at in range(len(self.mean)))

    @property
    def width(self) -> int:
        return len(self.mean)

    @property
    def filled_terms(self) -> int:
        return len(self.mean)

    @classmethod
    def learn(cls, cells: Excerpt) -> list[Self]:
        matrices = (cells.take(cells.table.vectors[at]) for at in cells.positions.tolist())
        return list(map(cls, cells.names, (_mean(X, cells.weights) for X in matrices)))

    def encode(self, cells: Excerpt) -> Matrix:
        X: Floats = cells.take(self._matrix(cells))
        gaps = np.isnan(X[:, 0])
        cells.note_gaps(self.name, np.flatnonzero(gaps), "filled with the training mean")
        return np.where(gaps[:, None], self.mean, X) if gaps.any() else X

    def encode_new(self, cells: Excerpt) -> Matrix:
        return self.encode(cells)

    def plain_terms(self, values: list[Any]) -> list[float] | None:
        [cell] = values
        fits = type(cell) is list and len(cell) == len(self.mean)
        return cell if fits and set(map(type, cell)) <= {int, float} else None

    def scaling(self, X: Matrix, span: slice, weights: Floats | None) -> Scaling:
        return Scaling.by_one_factor(X if X.shape[1] == len(self.mean) else X[:, span], weights)

    def _matrix(self, cells: Excerpt) -> Floats:
        table, position, length = cells.table, int(cells.positions[0]), len(self.mean)
        matrix = table.vectors.get(position)
        if matrix is not None and matrix.shape[1] == length:
            return matrix
        if position >= 0 and (missing := table.missing_at(position)).all():
            return np.broadcast_to(np.nan, (table.rows, length))
        row = missing.argmin() if position >= 0 else 0
        found = "no vector" if matrix is None else counted(matrix.shape[1], "number")
        raise InvalidInput(
            f"Column {shown(self.name)} has {found} in row {row} (counted from 0), but the model "
            f"was trained on vectors of {length:,}. Send lists of that many numbers."
        )


def _mean(X: Floats, weights: Floats | None) -> Floats:
    filled = ~np.isnan(X[:, 0])
    counts = np.ones(filled.sum()) if weights is None else weights[filled]
    shares = counts / counts.sum()  # A plain sum could overflow.
    # Not a matrix product, whose rounding would depend on the number of threads.
    mean: Floats = np.einsum("i,ij->j", shares, X if filled.all() else X[filled])
    return mean
