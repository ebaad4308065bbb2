"""Problems and their answers as flat arrays, for a compiled loop to go through."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marginline.numerics.arrays import Floats, Ints, runs
from marginline.numerics.compiled import compiled, vectorised
from marginline.solvers.hinge import PlainLoss


class Groups(NamedTuple):
    starts: Ints  # of each group's rows, which lie together in the others
    numbers: Ints
    columns: Floats  # (terms, rows)
    costs: Floats


class Batch(NamedTuple):
    """Some pairs. Each has the rows of its negative group, and then those of its positive one."""

    pairs: Ints  # (pairs, 2)
    starts: Ints  # of each pair's rows
    numbers: Ints  # (rows,)
    signs: Floats
    costs: Floats  # (factors, rows)
    # The answers follow.
    alpha: Floats  # (factors, rows)
    margins: Floats
    planes: Floats  # (factors, pairs, weights + 1)
    objectives: Floats  # (factors, pairs)
    gaps: Floats  # NaN where there is no certified answer
    steps: Ints


def grouped(X: Floats, costs: Floats, members: Sequence[Ints]) -> Groups:
    numbers, starts = np.concatenate(members), np.cumsum([0, *map(len, members)])
    return Groups(starts, numbers, X[numbers].T.copy(), costs[numbers])


def batch_of(groups: Groups, pairs: Ints, factors: Sequence[float], weights: int) -> Batch:
    sizes = np.diff(groups.starts)[pairs]
    places = runs(groups.starts[pairs].ravel(), sizes.ravel())
    each_row, each_pair = (len(factors), len(places)), (len(factors), len(pairs))
    return Batch(
        pairs=pairs.copy(),
        starts=np.append(0, np.cumsum(sizes.sum(axis=1))),
        numbers=groups.numbers[places],
        signs=np.tile([-1.0, 1.0], len(pairs)).repeat(sizes.ravel()),
        costs=np.outer(factors, groups.costs[places]),
        alpha=np.zeros(each_row),
        margins=np.empty(each_row),
        planes=np.empty((*each_pair, weights + 1)),
        objectives=np.empty(each_pair),
        gaps=np.full(each_pair, np.nan),
        steps=np.empty(each_pair, np.int64),
    )


@compiled
def problem_of(batch: Batch, pair: int, level: int) -> tuple[PlainLoss, Floats, Floats]:
    """At one factor of the costs: the loss, and where its multipliers and margins belong."""
    start, stop = batch.starts[pair], batch.starts[pair + 1]
    signs, costs = batch.signs[start:stop], batch.costs[level, start:stop]
    loss = PlainLoss(signs, np.ones(stop - start), costs, 0.0, 0.0)
    return loss, batch.alpha[level, start:stop], batch.margins[level, start:stop]


@vectorised
def signed_rows(groups: Groups, batch: Batch, pair: int, centre: Floats) -> Floats:
    """The pair's s (x − centre, 1), transposed."""
    terms, done = len(centre), 0
    columns = np.empty((terms + 1, batch.starts[pair + 1] - batch.starts[pair]))
    for side, group in enumerate(batch.pairs[pair]):
        start, sign = groups.starts[group], 2.0 * side - 1
        size = groups.starts[group + 1] - start
        for term in range(terms):
            values, signed, origin = (
                groups.columns[term, start:],
                columns[term, done:],
                centre[term],
            )
            for i in range(size):
                signed[i] = sign * (values[i] - origin)
        columns[terms, done : done + size] = sign
        done += size
    return columns
