"""What a model keeps of its data, so that its geometry outlives the dataset."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from marginline.model.consistency import require, require_indexes, require_shape
from marginline.numerics.arrays import Flags, Floats, Ints, Matrix, is_sparse


@dataclass(frozen=True, eq=False)
class Rows:
    numbers: Ints  # (rows,), counted from 0 in their dataset
    X: Matrix  # (rows, terms), in the user's units
    codes: Ints  # (rows,), indexes into the classes; all 0 where the label has none
    held_out: Flags  # (rows,), true for validation rows
    values: Floats | None = None  # (rows,), a regression's labels

    def take(self, chosen: Ints) -> "Rows":
        parts: list[Any] = [None if each is None else each[chosen] for each in vars(self).values()]
        return Rows(*parts)

    def emptied(self) -> "Rows":
        """As a sparse matrix, which keeps its width when it is written out."""
        return replace(self.take(np.arange(0)), X=csr_array((0, self.X.shape[1])))

    def check(self, place: str, terms: int, classes: int) -> None:
        count = self.numbers.size
        require_indexes(self.codes, count, max(classes, 1), f"{place}/codes")
        require((self.values is None) == (classes > 0), f"{place}/values", "them in a regression")
        if self.values is not None:
            require_shape(self.values, (count,), f"{place}/values")
        require_indexes(self.numbers, count, 2**53, f"{place}/numbers")
        require_shape(self.held_out, (count,), f"{place}/held_out")
        check_matrix(self.X, (count, terms), f"{place}/X")


@dataclass(frozen=True, eq=False)
class Extent:
    """Where the data lie, term by term, in the user's units."""

    mean: Floats  # of the training rows; for a category's term, its share of them
    minimum: Floats  # of the training and validation rows
    maximum: Floats

    def check(self, terms: int) -> None:
        for name, vector in vars(self).items():
            require_shape(vector, (terms,), f"extent/{name}")
        require((self.minimum <= self.maximum).all(), "extent", "minimum <= maximum")


def check_matrix(X: Matrix, shape: tuple[int, int], place: str) -> None:
    require_shape(X, shape, place)
    require(not is_sparse(X) or X.has_canonical_format, place, "each row's indices in rising order")
