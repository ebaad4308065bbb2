"""A batch with the RBF kernel and many terms, where the kernel's values are most of the work.

A pair's matrix has a square for each of its two groups. Those are computed once, for all the pairs.
"""

from functools import cache

import numpy as np

from marginline.numerics.arrays import Floats, Ints, Matrix
from marginline.numerics.compiled import compiled
from marginline.numerics.kernels import Kernel
from marginline.numerics.kernels.gram import Gram, Lift
from marginline.solvers.pairs.batch import Batch, Groups, SolveBatch
from marginline.solvers.pairs.rbf import MOST_VALUES, KernelRows, solve_in_turn


def by_smo_on_squares(X: Matrix, groups: Groups, rbf: Kernel) -> SolveBatch:
    points = Lift(rbf, X)(X)
    members = [points[rows] for rows in np.split(groups.rows, groups.starts[1:-1])]
    gram = cache(lambda group: Gram(members[group]))
    square = cache(lambda group: gram(group).values(members[group]))

    def solve(batch: Batch) -> list[Matrix]:
        for pair, (negative, positive) in enumerate(batch.pairs.tolist()):
            if (len(members[negative]) + len(members[positive])) ** 2 <= MOST_VALUES:
                between = gram(positive).values(members[negative])
                _solve_pair(square(negative), between, square(positive), batch, pair)
        return list(np.empty((*batch.biases.shape, 0)))

    return solve


@compiled
def _solve_pair(
    negative: Floats, between: Floats, positive: Floats, batch: Batch, pair: int
) -> None:
    size = len(negative) + len(positive)
    # Where each group's rows are among the pair's. The matrix keeps its rows group by group.
    places, columns = np.zeros(size + 1, np.int64), np.empty(size, np.int64)
    following = [0, len(negative)]
    for at in range(size):
        side = int(batch.signs[batch.starts[pair] + at] > 0)
        places[at], columns[following[side]] = following[side], at
        following[side] += 1
    values, first = np.empty((size, size)), len(negative)
    _place(values[:first], columns[:first], negative)
    _place(values[:first], columns[first:], between)
    _place(values[first:], columns[:first], between.T.copy())
    _place(values[first:], columns[first:], positive)
    solve_in_turn(KernelRows(np.empty((0, 0)), places, values, np.empty(0)), batch, pair)


@compiled
def _place(values: Floats, columns: Ints, block: Floats) -> None:
    for row in range(len(block)):
        for at, column in enumerate(columns):
            values[row, column] = block[row, at]
