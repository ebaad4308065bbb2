"""Solved separators, in a form that is small enough to send and that many can share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marginline.model import Rows, Support
from marginline.model.support import Members
from marginline.numerics.arrays import Floats, Ints, Matrix, stacked
from marginline.schemas.record import Solver


class Vectors(NamedTuple):
    """Each array has an entry for each support vector of each separator."""

    separators: Ints
    rows: Ints  # among the training rows
    roles: Ints
    coefficients: Floats  # α s

    @classmethod
    def joined(cls, parts: Sequence["Vectors"], most: int | None = None) -> "Vectors":
        """By separator, and the first `most` of each, which begin with those on the margin."""
        every = cls._make(map(np.concatenate, zip(*parts, strict=True)))
        order = np.argsort(2 * every.separators + (every.roles != 0), kind="stable")
        if most is not None and len(order) > most:
            separators = every.separators[order]
            order = order[np.append([True] * most, separators[most:] != separators[:-most])]
        return cls._make(each[order] for each in every)


class Separators(NamedTuple):
    """Some of a model's. Each array has an entry for each of them."""

    indexes: Ints
    weights: Matrix | None
    biases: Floats
    counts: Ints  # of support vectors, of which `vectors` may list fewer
    vectors: Vectors
    solver: Solver
    unit: float = 1.0  # of the model's scores, in those for which the multipliers were found
    scores: Floats | None = None  # of all the training rows, for a kernel and one separator

    @classmethod
    def joined(cls, parts: Sequence["Separators"]) -> "Separators":
        """In order."""
        if len(parts) == 1:
            return parts[0]
        order = np.argsort(np.concatenate([each.indexes for each in parts]))
        weights = [each.weights for each in parts if each.weights is not None]
        return cls(
            np.arange(len(order)),
            stacked(weights)[order] if weights else None,
            np.concatenate([each.biases for each in parts])[order],
            np.concatenate([each.counts for each in parts])[order],
            Vectors.joined([each.vectors for each in parts]),
            _summed([each.solver for each in parts]),
        )


def support_of(train: Rows, counts: Ints, vectors: Vectors, alpha: Floats | None) -> Support:
    """The vectors are in order."""
    is_used = np.zeros(len(train.codes), np.bool_)
    is_used[vectors.rows] = True
    used, places = np.flatnonzero(is_used), np.cumsum(is_used) - 1
    starts = vectors.separators.searchsorted(np.arange(len(counts) + 1))
    members = Members(counts, starts, places[vectors.rows], alpha, vectors.roles)
    return Support(train.take(used) if len(used) else train.emptied(), members)


def _summed(solvers: list[Solver]) -> Solver:
    return Solver(
        name=solvers[0].name,
        converged=all(each.converged for each in solvers),
        objective=sum(each.objective or 0.0 for each in solvers),
        duality_gap=max(each.duality_gap or 0.0 for each in solvers),
        iterations=sum(each.iterations for each in solvers),
        seconds=sum(each.seconds for each in solvers),
    )
