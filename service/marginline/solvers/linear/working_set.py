"""Many rows, solved as few.

Given a rough plane, only the rows near its margin are in doubt. The rest fall into four groups,
by class and by side of the margin, and each group is replaced by its centroid with the group's
whole cost. The hinge is convex, so this can only lower the objective; and it is linear on each
side, so nothing is lowered if every row stays on its side. Then the answer is the true optimum.
"""

import numpy as np

from marginline.numerics.arrays import Flags, Floats
from marginline.solvers.linear.finish import solve_exactly
from marginline.solvers.linear.interior import Start
from marginline.solvers.linear.problem import (
    MARGIN_TOLERANCE,
    Answer,
    Progress,
    Rows,
    with_middle_bias,
)
from marginline.solvers.linear.smoothing import estimate

_FEW_ROWS = 2500
# In units of the estimate's band: the rows that are in doubt, and by how much.
_REACH, _DOUBT = 1.5, 0.3


def solve_rows(rows: Rows, costs: Floats, progress: Progress) -> Answer:
    few = 200 + 10 * rows.width
    if rows.count <= max(_FEW_ROWS, 4 * few):
        return solve_exactly(rows, costs, None, progress)

    plane, margins, band = estimate(rows, costs, few, progress)
    inside, distances = margins < 1, np.abs(margins - 1)
    near = distances < _REACH * band
    if np.count_nonzero(near) < few // 2:
        near = _nearest(distances, few)
    start = Start(plane, _DOUBT * band)
    while 2 * (size := int(np.count_nonzero(near))) < rows.count:
        answer = _solve_near(rows, costs, near, inside, start, progress)
        risen = inside & (answer.margins > 1 + MARGIN_TOLERANCE)
        fallen = ~inside & (answer.margins < 1 - MARGIN_TOLERANCE)
        crossed = (risen | fallen) & ~near
        if not crossed.any():
            return with_middle_bias(rows.signs, costs, answer)
        # When many cross, the answer was far out, and says little of which rows matter.
        if np.count_nonzero(crossed) > size:
            near |= _nearest(distances, 2 * size)
        else:
            near |= crossed | _nearest(distances, size + size // 4)
    return solve_exactly(rows, costs, None, progress)


def _nearest(distances: Floats, count: int) -> Flags:
    # Written so that a NaN counts as near, and the working set always grows.
    far: Flags = distances > np.partition(distances, count)[count]
    return ~far


def _solve_near(
    rows: Rows, costs: Floats, near: Flags, inside: Flags, start: Start, progress: Progress
) -> Answer:
    """Solve with the `near` rows and the centroids of the others, and answer for all rows."""
    chosen = np.flatnonzero(near)
    groups = (rows.signs > 0).view(np.uint8) + 2 * inside.view(np.uint8)
    groups[chosen] = 4
    sums = np.array([rows.combine(costs * (groups == group)) for group in range(4)])
    totals = np.abs(sums[:, -1])
    present = np.flatnonzero(totals)
    part = rows.take(chosen, sums[present] / totals[present, None])
    part_costs = np.append(costs[chosen], totals[present])
    plane, part_alpha, _ = solve_exactly(part, part_costs, start, progress)

    filled = np.zeros(5)
    filled[present] = part_alpha[len(chosen) :] / totals[present]
    alpha = costs * filled.take(groups)
    alpha[chosen] = part_alpha[: len(chosen)]
    return Answer(plane, alpha, rows.margins(plane))
