"""A batch with the linear kernel and many terms, such as words, by coordinate descent."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from marginline.numerics.arrays import Floats, Ints, Matrix, is_sparse
from marginline.numerics.compiled import compiled
from marginline.solvers.hinge import Hinge
from marginline.solvers.linear import descent
from marginline.solvers.linear.centring import CentredRows
from marginline.solvers.linear.method import has_even_columns
from marginline.solvers.linear.mirrored import stored_rows
from marginline.solvers.linear.sparse import Indices, Starts
from marginline.solvers.linear.sweep import combination, margins_of
from marginline.solvers.pairs.batch import Batch, SolveBatch, problem_of
from marginline.solvers.pairs.verdict import finish
from marginline.solvers.pairs.wide_rows import pair_rows

_SAMPLE = 300
_MOST_PASSES = 400
# A batch is given up once this many more of its pairs have crawled than have been solved.
_MOST_FAILURES = 2


class Weights(NamedTuple):
    """Of one pair after another, each for the terms that its own rows have."""

    starts: Ints
    terms: Ints  # columns of the centred rows
    values: Floats  # (factors, terms)


def suits_descent(X: Matrix) -> bool:
    return has_even_columns(_centred(X[:: 1 + X.shape[0] // _SAMPLE]).rows)


def by_descent(X: Matrix) -> SolveBatch:
    centred = _centred(X)
    return partial(_solve, X, centred, stored_rows(centred.rows).by_rows())


def _centred(X: Matrix) -> CentredRows:
    """All with the sign +1."""
    ones = np.ones(X.shape[0])
    return CentredRows.of(Hinge.classification(X, ones, ones))


def _solve(
    X: Matrix, centred: CentredRows, cells: tuple[Starts, Indices | None, Floats], batch: Batch
) -> list[Matrix]:
    starts, shape = cells[0], (len(batch.pairs), X.shape[1])
    filled = int((starts[batch.numbers + 1] - starts[batch.numbers]).sum())
    room = min(filled, shape[0] * len(centred.terms))
    weights = Weights(
        np.zeros(shape[0] + 1, np.int64),
        np.empty(room, np.int64),
        np.zeros((len(batch.costs), room)),
    )
    _solve_pairs(*cells, centred.centre, centred.extents, batch, weights)
    if not is_sparse(X):
        return list(weights.values.reshape(-1, *shape))
    ends = np.maximum.accumulate(weights.starts).astype(np.int32)
    terms = centred.terms.astype(np.int32)[weights.terms[: ends[-1]]]
    return [csr_array((each[: ends[-1]], terms, ends), shape) for each in weights.values]


@compiled
def _solve_pairs(
    starts: Starts,
    indices: Indices | None,
    values: Floats,
    centre: Floats,
    extents: Floats,
    batch: Batch,
    weights: Weights,
) -> None:
    failures = 0
    for pair in range(len(batch.pairs)):
        own, terms = pair_rows(starts, indices, values, len(centre), batch, pair)
        own_extents, first = np.empty(len(terms)), weights.starts[pair]
        for at, term in enumerate(terms):
            own_extents[at], weights.terms[first + at] = extents[term], term
        weights.starts[pair + 1] = first + len(terms)

        # Each factor's descent goes on from where the last one ended.
        alpha, running = np.zeros(len(own[0]) - 1), np.zeros(len(terms) + 1)
        for level in range(len(batch.costs)):
            plane = _descend(*own, own_extents, alpha, running, batch, pair, level)
            if np.isnan(batch.gaps[level, pair]):
                break
            for at, term in enumerate(terms):
                weights.values[level, first + at] = plane[at]
                plane[-1] -= plane[at] * centre[term]
            batch.biases[level, pair] = plane[-1]
        failures += 1 if np.isnan(batch.gaps[-1, pair]) else -1
        if failures > _MOST_FAILURES:
            return


@compiled
def _descend(
    starts: Starts,
    indices: Indices | None,
    values: Floats,
    extents: Floats,
    alpha: Floats,
    running: Floats,
    batch: Batch,
    pair: int,
    level: int,
) -> Floats:
    """The plane. If that is certified, the rest of the answer is written into the batch."""
    loss, final_alpha, final_margins = problem_of(batch, pair, level)
    state, pace = descent.set_out(starts, values, loss, alpha, running)
    allowed = _MOST_PASSES * len(alpha)
    while pace.work < allowed:
        pace = descent.settle(starts, indices, values, state, pace, allowed)
        margins = margins_of(starts, indices, values, running, len(alpha))
        pace = descent.review(state, pace, margins)
        if not pace.is_close:
            continue
        plane, found, margins = descent.conclude(starts, indices, values, loss, state, margins)
        implied = combination(starts, indices, values, found, len(plane))
        tolerance = descent.LAST_VIOLATION
        objective, gap = finish(loss, extents, found, implied, plane, margins, tolerance)
        if gap <= descent.LAST_GAP:
            for i in range(len(alpha)):
                final_alpha[i], final_margins[i] = found[i], margins[i]
            batch.objectives[level, pair], batch.gaps[level, pair] = objective, gap
            batch.steps[level, pair] = pace.sweeps
            return plane
    return running
