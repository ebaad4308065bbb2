"""The hard margin, as a soft one whose cost is provably large enough."""

import numpy as np

from marginline.arrays import Floats
from marginline.errors import InvalidInput
from marginline.learn.linear.frame import Frame
from marginline.learn.linear.interior import Start, iterates
from marginline.learn.linear.problem import Answer, Progress, Rows
from marginline.learn.linear.working_set import solve_rows

# On standardised columns this cost leaves, in effect, the linear programme of the least hinge
# loss. It parts any classes that are 1e-9 or more apart.
_PARTING_COST = 1e19
_PARTING_GAP = 1e-12
_LARGEST_COST = 1e125


def sufficient_cost(frame: Frame, progress: Progress) -> float:
    """A cost at which the soft margin is exactly the hard one. This uses up `frame`.

    The hard optimum has Σ α = |w|², so |w|² of any separating plane is above every multiplier.
    """
    scales = frame.standardise()
    costs = np.full(frame.rows.count, _PARTING_COST)
    plane, _, margins = solve_rows(frame.rows, costs, progress, _separate)
    _require_separated(margins)
    weights = plane[:-1] / scales / margins.min()
    return min(2 * float(weights @ weights), _LARGEST_COST)


def _separate(start: Start | None, progress: Progress, rows: Rows, costs: Floats) -> Answer:
    """If a working set and its centroids cannot be separated, neither can all the rows.

    At this cost a cold start is the quicker, so `start` is not used.
    """
    for iterate in iterates(rows, costs, None, progress):
        if iterate.gap <= _PARTING_GAP:
            _require_separated(iterate.answer.margins)
            break
    return iterate.answer


def _require_separated(margins: Floats) -> None:
    if not margins.min() > 0.5:
        raise InvalidInput(
            "No straight boundary separates these classes, so there is no hard margin. "
            "Give C a number, such as 1, to allow rows inside the margin, or use a kernel."
        )
