"""The way in, and the answers as arrays.

The general solvers spend a millisecond on a problem however small it is, and 100 classes have
4,950 pairs. A pair is answered here only where that is plainly safe. The rest are left to them.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from marginline.numerics import parallel
from marginline.numerics.arrays import Flags, Floats, Ints, Matrix, dense
from marginline.numerics.compiled import frozen
from marginline.numerics.kernels import Kernel
from marginline.numerics.kernels.gram import Gram, Lift
from marginline.solvers.kernel.solver import ON_KERNEL_MARGIN
from marginline.solvers.linear.problem import ON_MARGIN
from marginline.solvers.pairs.batch import Batch, Groups, batch_of
from marginline.solvers.pairs.linear import outlines_of, solve_linear_batch
from marginline.solvers.pairs.rbf import solve_rbf_batch

# Past these, the general solvers are as quick.
_MOST_ROWS_A_PAIR_AND_TERMS = {"linear": (6000, 1024), "rbf": (2000, 128)}
_MOST_LINEAR_WORK = 4e6  # a pair's rows, times its terms, times the fewer of the two
_MOST_CELLS = 1 << 24  # as the rows are copied, and made dense

_ROWS_A_BATCH = 1 << 14
_LEAST_BATCHES = 8  # for threads to share


class PairSolutions(NamedTuple):
    """The certified optima of some pairs, at one factor of the costs."""

    pairs: Ints  # their places among those asked for
    planes: Floats  # (pairs, weights + 1): any weights, then the bias
    objectives: Floats
    gaps: Floats
    steps: Ints
    # The rest have an entry for each support vector of each pair.
    owners: Ints  # values of `pairs`
    rows: Ints
    coefficients: Floats
    scores: Floats
    is_on_margin: Flags


def are_small(shape: tuple[int, int], groups: int, kernel: str) -> bool:
    """Whether the pairs of so many groups of a matrix's rows are for `solve_pairs`."""
    (rows, terms), size = shape, 2 * shape[0] / max(groups, 1)
    if kernel == "linear" and size * terms * min(size, terms) > _MOST_LINEAR_WORK:
        return False
    most_rows, most_terms = _MOST_ROWS_A_PAIR_AND_TERMS.get(kernel, (0, 0))
    return groups > 2 and size <= most_rows and terms <= most_terms and rows * terms <= _MOST_CELLS


@np.errstate(all="ignore")
def solve_pairs(
    X: Matrix,
    costs: Floats,
    members: Sequence[Ints],
    pairs: Ints,
    factors: Sequence[float],
    rbf: Kernel | None = None,
) -> list[PairSolutions]:
    """For each of these rising factors of the costs, the classifiers that part groups of rows.

    `members` has each group's rows, and `pairs` each problem's negative and positive group.
    """
    X, groups = dense(X), Groups(np.concatenate(members), np.cumsum([0, *map(len, members)]))
    if rbf is None:
        solve = partial(solve_linear_batch, frozen(X), outlines_of(X, groups))
        weights, tolerance = X.shape[1], ON_MARGIN
    else:
        points, costs = Lift(rbf, X)(X), costs.copy()
        costs[Gram(points).far] = np.nan  # so that no pair with such a row is accepted
        solve = partial(solve_rbf_batch, frozen(dense(points.lifted)))
        weights, tolerance = 0, ON_KERNEL_MARGIN

    @np.errstate(all="ignore")
    def solve_piece(piece: slice) -> list[PairSolutions]:
        batch = batch_of(groups, pairs[piece], costs, factors, weights)
        solve(batch)
        return [_answers(batch, level, piece.start, tolerance) for level in range(len(factors))]

    rows_a_pair = 2 * len(groups.rows) // len(members)
    size = min(_ROWS_A_BATCH // rows_a_pair, len(pairs) // _LEAST_BATCHES) + 1
    paths = parallel.each(solve_piece, parallel.slices(len(pairs), size))
    return [
        PairSolutions._make(map(np.concatenate, zip(*pieces, strict=True)))
        for pieces in zip(*paths, strict=True)
    ]


def _answers(batch: Batch, level: int, first: int, margin_tolerance: float) -> PairSolutions:
    """Of the pairs that were certified at every factor. The batch's first has the place `first`."""
    solved = ~np.isnan(batch.gaps[-1])
    support = np.flatnonzero(batch.alpha[level] != 0)
    owners = batch.starts.searchsorted(support, "right") - 1
    support, owners = support[solved[owners]], owners[solved[owners]]
    signs, margins = batch.signs[support], batch.margins[level, support]
    return PairSolutions(
        pairs=first + np.flatnonzero(solved),
        planes=batch.planes[level, solved],
        objectives=batch.objectives[level, solved],
        gaps=batch.gaps[level, solved],
        steps=batch.steps[level, solved],
        owners=first + owners,
        rows=batch.numbers[support],
        coefficients=signs * batch.alpha[level, support],
        scores=signs * margins,
        is_on_margin=margins >= 1 - margin_tolerance,
    )
