"""Problems and their answers as flat arrays, for a compiled loop to go through."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from marginline.numerics.arrays import Floats, Ints, Matrix, runs
from marginline.numerics.compiled import compiled
from marginline.solvers.hinge import PlainLoss


class Groups(NamedTuple):
    rows: Ints  # of one group after another
    starts: Ints


class Batch(NamedTuple):
    """Some pairs. Each has the rows of its two groups, in the order that they have among all."""

    pairs: Ints  # (pairs, 2)
    starts: Ints  # of each pair's rows
    numbers: Ints  # (rows,)
    signs: Floats
    costs: Floats  # (factors, rows)
    # The answers follow.
    alpha: Floats  # (factors, rows)
    margins: Floats
    biases: Floats  # (factors, pairs)
    objectives: Floats
    gaps: Floats  # NaN where there is no certified answer
    steps: Ints


# Fills in a batch's answers, and gives the weights at each factor.
SolveBatch: TypeAlias = Callable[[Batch], Sequence[Matrix]]


def batch_of(groups: Groups, pairs: Ints, costs: Floats, factors: Sequence[float]) -> Batch:
    sizes = np.diff(groups.starts)[pairs]
    members = groups.rows[runs(groups.starts[pairs].ravel(), sizes.ravel())]
    # One sort orders every pair's rows: the pair is in the high bits, and the side in the lowest.
    tags = (np.arange(len(pairs))[:, None] << 32) + np.array([0, 1])
    keys = np.sort(tags.repeat(sizes.ravel()) + (members << 1))
    numbers = (keys & 0xFFFFFFFF) >> 1
    each_row, each_pair = (len(factors), len(numbers)), (len(factors), len(pairs))
    return Batch(
        pairs=pairs.copy(),
        starts=np.append(0, np.cumsum(sizes.sum(axis=1))),
        numbers=numbers,
        signs=2.0 * (keys & 1) - 1,
        costs=np.outer(factors, costs[numbers]),
        alpha=np.zeros(each_row),
        margins=np.empty(each_row),
        biases=np.empty(each_pair),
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


@compiled
def signed_rows(X: Floats, centre: Floats, batch: Batch, pair: int) -> Floats:
    """The pair's s (x − centre, 1), transposed."""
    start, stop = batch.starts[pair], batch.starts[pair + 1]
    columns = np.empty((len(centre) + 1, stop - start))
    for i, number in enumerate(batch.numbers[start:stop]):
        row, sign = np.uint64(number), batch.signs[start + i]
        for term in range(len(centre)):
            columns[term, i] = sign * (X[row, term] - centre[term])
        columns[len(centre), i] = sign
    return columns
