"""Scorers: from rows of terms, in the user's units, to one score for each separator.

A separator is one boundary. Its score is 0 there, and ±1 on an SVM's margins.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Literal, Self, TypeAlias

import numpy as np
from pydantic import Discriminator
from scipy.sparse import csr_array

from marginline.features import Scaling
from marginline.model.consistency import require, require_shape
from marginline.model.rows import check_matrix
from marginline.numerics.arrays import Floats, Ints, Matrix, divided, is_sparse
from marginline.numerics.kernels import Expansion, Kernel
from marginline.numerics.products import product, transposed


@dataclass(frozen=True, eq=False)
class LinearScorer:
    # (separators, terms), in the user's units. Sparse if each separator has few of the terms.
    weights: Matrix
    biases: Floats  # (separators,)
    scaling: Scaling | None  # under which it was trained; the weights already allow for it
    type: Literal["linear"] = "linear"

    @classmethod
    def unscaled(cls, planes: Floats, scaling: Scaling | None) -> Self:
        """Scores raw rows as `planes`, whose biases come last, score scaled ones."""
        return cls.from_scaled(np.ascontiguousarray(planes[..., :-1]), planes[..., -1], scaling)

    @classmethod
    def from_scaled(cls, weights: Matrix, biases: Floats, scaling: Scaling | None) -> Self:
        if scaling is not None:
            weights = divided(weights, scaling.scale)
            biases = biases - weights @ scaling.center
        return cls(weights, np.ascontiguousarray(biases), scaling)

    @property
    def title(self) -> str:
        return "Linear"

    @property
    def work_per_row(self) -> int:
        """About how many multiplications one row's scores take."""
        return int(self.weights.size)

    @property
    def cells_per_row(self) -> int:
        """How much memory scoring takes."""
        return len(self.biases)

    @cached_property
    def lengths(self) -> Floats:
        if is_sparse(self.weights):
            return np.array([lengths(self.stored_weights(at)[1]) for at in range(len(self.biases))])
        return lengths(self.weights)

    def weights_of(self, separator: int) -> Floats:
        terms, values = self.stored_weights(separator)
        weights = np.zeros(self.weights.shape[1])
        weights[terms] = values
        return weights

    def stored_weights(self, separator: int) -> tuple[Ints, Floats]:
        """Some terms and their weights. All the others have a weight of 0."""
        if not is_sparse(self.weights):
            return np.arange(self.weights.shape[1]), self.weights[separator]
        own = slice(*self.weights.indptr[separator : separator + 2])
        return self.weights.indices[own], self.weights.data[own]

    def scores(self, X: Matrix) -> Floats:
        scores: Floats = product(X, self._by_term) if is_sparse(X) else X @ self.weights.T
        scores += self.biases
        return scores

    def only(self, separators: Sequence[int]) -> Self:
        chosen = list(separators)
        return replace(self, weights=self.weights[chosen], biases=self.biases[chosen])

    def check(self, separators: int, terms: int) -> None:
        check_matrix(self.weights, (separators, terms), "scorer/weights")

    @cached_property
    def _by_term(self) -> Matrix:
        return transposed(self.weights)


@dataclass(frozen=True, eq=False)
class KernelScorer:
    kernel: Kernel
    vectors: Matrix  # (vectors, terms), in the user's units
    coefficients: Matrix  # (separators, vectors), sparse
    biases: Floats  # (separators,)
    scaling: Scaling | None
    type: Literal["kernel"] = "kernel"

    @property
    def title(self) -> str:
        kernel = self.kernel
        if kernel.name == "rbf":
            return f"RBF (gamma {kernel.gamma:.3g})"
        return f"Polynomial (degree {kernel.degree})"

    @property
    def work_per_row(self) -> int:
        vectors, terms = self.vectors.shape
        return int(vectors * (terms + 10) + self.coefficients.nnz)

    @property
    def cells_per_row(self) -> int:
        """Scaling makes a copy, which may be dense."""
        return len(self.biases) + min(int(self.vectors.shape[1]), 2048) // 16

    def scores(self, X: Matrix) -> Floats:
        return self._expansion.scores(self.scaled(X)) + self.biases

    def scaled(self, X: Matrix) -> Matrix:
        return self.scaling.apply(X) if self.scaling else X

    def only(self, separators: Sequence[int]) -> Self:
        """With just these separators, and just their vectors."""
        if len(separators) == len(self.biases):
            return self
        kept = self.coefficients[list(separators)]
        used, columns = np.unique(kept.indices, return_inverse=True)
        coefficients = csr_array((kept.data, columns, kept.indptr), (len(separators), len(used)))
        biases = self.biases[list(separators)]
        return replace(self, vectors=self.vectors[used], coefficients=coefficients, biases=biases)

    def check(self, separators: int, terms: int) -> None:
        coefficients, place = self.coefficients, "scorer/coefficients"
        require(is_sparse(coefficients) and coefficients.shape[1] > 0, place, "a sparse matrix")
        require_shape(coefficients, (separators, coefficients.shape[1]), place)
        check_matrix(self.vectors, (coefficients.shape[1], terms), "scorer/vectors")

    @cached_property
    def _expansion(self) -> Expansion:
        return Expansion(self.kernel, self.scaled(self.vectors), self.coefficients.T)


Scorer: TypeAlias = Annotated[LinearScorer | KernelScorer, Discriminator("type")]


def lengths(weights: Floats) -> Floats:
    """Euclidean lengths along the last axis, safe from underflow in extreme units."""
    # Dividing by a power of two is exact.
    units = np.ldexp(0.5, np.frexp(np.abs(weights).max(axis=-1, initial=0.0))[1])
    result: Floats = units * np.linalg.norm(weights / units[..., None], axis=-1)
    return result
