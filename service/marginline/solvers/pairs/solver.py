"""The way in, and the answers as arrays.

The general solvers spend a millisecond on a problem however small it is, and 100 classes have
4,950 pairs. A pair is answered here only where that is plainly safe. The rest are left to them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marginline.numerics import parallel
from marginline.numerics.arrays import Flags, Floats, Ints, Matrix, is_sparse, stacked
from marginline.numerics.kernels import Kernel
from marginline.solvers.kernel.solver import ON_KERNEL_MARGIN
from marginline.solvers.linear.dense import WIDE_DENSE
from marginline.solvers.linear.problem import ON_MARGIN
from marginline.solvers.linear.sparse import WIDE_SPARSE
from marginline.solvers.pairs.batch import Batch, Groups, batch_of
from marginline.solvers.pairs.linear import by_active_set
from marginline.solvers.pairs.rbf import by_smo
from marginline.solvers.pairs.wide import by_descent, suits_descent
from marginline.solvers.pairs.wide_rbf import by_smo_on_squares
from marginline.solvers.solution import SolverName

# Past these, the general solvers are as quick.
_MOST_ROWS_A_PAIR_AND_TERMS = {"linear": (6000, 1024), "rbf": (2000, 128)}
_MOST_LINEAR_WORK = 4e6  # a pair's rows, times its terms, times the fewer of the two
_MOST_CELLS = 1 << 24  # as the rows are copied, and made dense
_MOST_WIDE_CELLS_A_PAIR, _MOST_WIDE_RBF_ROWS_A_PAIR = 1 << 21, 1200

_ROWS_A_BATCH = 1 << 14
_LEAST_BATCHES = 8  # for threads to share


class PairSolutions(NamedTuple):
    """The certified optima of some pairs, at one factor of the costs."""

    pairs: Ints  # their places among those asked for
    weights: Matrix  # (pairs, terms), or with a kernel (pairs, 0)
    biases: Floats
    objectives: Floats
    gaps: Floats
    steps: Ints
    # The rest have an entry for each support vector of each pair.
    owners: Ints  # values of `pairs`
    rows: Ints
    coefficients: Floats
    scores: Floats
    is_on_margin: Flags


@np.errstate(all="ignore")
def method_for(X: Matrix, groups: int, kernel: str) -> SolverName | None:
    """For `solve_pairs`, if the pairs of so many groups of these rows suit it."""
    terms, size = X.shape[1], 2 * X.shape[0] / groups
    is_small = _is_small(X, groups, kernel)
    if kernel != "linear":
        has_squares = kernel == "rbf" and groups > 2 and size <= _MOST_WIDE_RBF_ROWS_A_PAIR
        return "block_smo" if is_small or has_squares else None
    if is_small and size * terms * min(size, terms) <= _MOST_LINEAR_WORK:
        return "active_set"
    is_wide = groups > 2 and terms > (WIDE_SPARSE if is_sparse(X) else WIDE_DENSE)
    if is_wide and 2 * X.size / groups <= _MOST_WIDE_CELLS_A_PAIR and suits_descent(X):
        return "coordinate_descent"
    return None


def _is_small(X: Matrix, groups: int, kernel: str) -> bool:
    rows, terms = X.shape
    most_rows, most_terms = _MOST_ROWS_A_PAIR_AND_TERMS.get(kernel, (0, 0))
    return bool(
        2 * rows / groups <= most_rows and terms <= most_terms and rows * terms <= _MOST_CELLS
    )


@np.errstate(all="ignore")
def solve_pairs(
    method: SolverName,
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
    groups = Groups(np.concatenate(members), np.cumsum([0, *map(len, members)]))
    if rbf is not None:
        is_small, tolerance = _is_small(X, len(members), "rbf"), ON_KERNEL_MARGIN
        solve = by_smo(X, rbf) if is_small else by_smo_on_squares(X, groups, rbf)
    else:
        solve = by_active_set(X, groups) if method == "active_set" else by_descent(X)
        tolerance = ON_MARGIN

    @np.errstate(all="ignore")
    def solve_piece(piece: slice) -> list[PairSolutions]:
        batch = batch_of(groups, pairs[piece], costs, factors)
        path = enumerate(solve(batch))
        return [_answers(batch, level, weights, piece.start, tolerance) for level, weights in path]

    rows_a_pair = 2 * len(groups.rows) // len(members)
    size = min(_ROWS_A_BATCH // rows_a_pair, len(pairs) // _LEAST_BATCHES) + 1
    paths = parallel.each(solve_piece, parallel.slices(len(pairs), size))
    return [
        PairSolutions._make(map(stacked, zip(*pieces, strict=True)))
        for pieces in zip(*paths, strict=True)
    ]


def _answers(
    batch: Batch, level: int, weights: Matrix, first: int, margin_tolerance: float
) -> PairSolutions:
    """Of the pairs that were certified at every factor. The batch's first has the place `first`."""
    solved = ~np.isnan(batch.gaps[-1])
    support = np.flatnonzero(batch.alpha[level] != 0)
    owners = batch.starts.searchsorted(support, "right") - 1
    support, owners = support[solved[owners]], owners[solved[owners]]
    signs, margins = batch.signs[support], batch.margins[level, support]
    return PairSolutions(
        pairs=first + np.flatnonzero(solved),
        weights=weights if solved.all() else weights[solved],
        biases=batch.biases[level, solved],
        objectives=batch.objectives[level, solved],
        gaps=batch.gaps[level, solved],
        steps=batch.steps[level, solved],
        owners=first + owners,
        rows=batch.numbers[support],
        coefficients=signs * batch.alpha[level, support],
        scores=signs * margins,
        is_on_margin=margins >= 1 - margin_tolerance,
    )
