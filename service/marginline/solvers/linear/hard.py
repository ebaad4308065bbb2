"""The hard margin, as a soft one whose cost is provably large enough."""

import numpy as np

from marginline.errors import InvalidInput
from marginline.numerics.arrays import Floats
from marginline.solvers.linear.centring import CentredRows
from marginline.solvers.linear.interior import iterates
from marginline.solvers.linear.problem import LinearProblem, SignedRows, StepCounter

# On standardised columns this cost leaves, in effect, the linear programme of the least hinge
# loss. It parts any classes that are 1e-9 or more apart.
_PARTING_COST = 1e19
_PARTING_GAP = 1e-12
_LARGEST_COST = 1e125


def sufficient_cost(centred: CentredRows, progress: StepCounter) -> float:
    """A cost at which the soft margin is exactly the hard one. This uses up `centred`.

    The hard optimum has Σ α = |w|², so |w|² of any separating plane is above every multiplier.
    """
    scales = centred.standardise()
    weights = _separating_plane(centred.rows, progress)[:-1] / scales
    return min(2 * float(weights @ weights), _LARGEST_COST)


def _separating_plane(rows: SignedRows, progress: StepCounter) -> Floats:
    """A plane whose least margin is 1. Separate a few rows, add the worst others, and repeat."""
    batch = 50 + 3 * rows.width
    used = np.zeros(rows.count, dtype=bool)
    used[:: 1 + rows.count // (2 * batch)] = True
    used[[rows.signs.argmin(), rows.signs.argmax()]] = True
    while True:
        chosen = np.flatnonzero(used)
        plane = _separate(rows if used.all() else rows.take(chosen), progress)
        margins = rows.margins(plane)
        if used.all() or margins.min() > 0.25:
            return plane / float(margins.min())
        margins[chosen] = np.inf
        count = min(max(batch, len(chosen) // 4), rows.count - 1)
        used[np.argpartition(margins, count)[:count]] = True


def _separate(rows: SignedRows, progress: StepCounter) -> Floats:
    targets, costs = np.ones(rows.count), np.full(rows.count, _PARTING_COST)
    problem = LinearProblem(rows=rows, signs=rows.signs, targets=targets, costs=costs)
    for iterate in iterates(problem, None, progress):
        if iterate.attempt.margins.min() > 0.5:
            return iterate.attempt.plane
        if iterate.gap <= _PARTING_GAP:
            break
    raise InvalidInput(
        "No straight boundary separates these classes, so there is no hard margin. "
        "Give C a number, such as 1, to allow rows inside the margin, or use a kernel."
    )
