"""Many rows, solved as few.

Given a rough plane, only the rows near its margin are in doubt. The rest fall into four groups,
by class and by side of the margin, and each group is replaced by its centroid with the group's
whole cost. The hinge is convex, so this can only lower the objective; and it is linear on each
side, so nothing is lowered if every row stays on its side. Then the answer is the true optimum.
"""

import math

import numpy as np

from marginline.arrays import Flags, Floats
from marginline.learn.linear.finish import solve_exactly
from marginline.learn.linear.interior import Start, iterates
from marginline.learn.linear.problem import (
    MARGIN_TOLERANCE,
    Answer,
    Progress,
    Rows,
    with_middle_bias,
)

_FEW_ROWS = 2500
_SAMPLE_STEP = 8
_ROUGH_GAP = 1e-3


def solve_rows(rows: Rows, costs: Floats, progress: Progress, exactly: bool = True) -> Answer:
    size = int(4 * math.sqrt(rows.count * rows.width))
    if rows.count <= max(_FEW_ROWS, 2 * size):
        return _solve(rows, costs, None, progress, exactly)

    plane = _sample_plane(rows, costs, progress)
    margins = rows.margins(plane)
    inside, distances = margins < 1, np.abs(margins - 1)
    near = np.zeros(rows.count, dtype=bool)
    while 2 * size < rows.count:
        nearest = np.argpartition(distances, size)[: size + 1]
        near[nearest] = True
        start = Start(plane, max(distances[nearest[-1]], 1e-3))
        while True:
            answer = _solve_near(rows, costs, near, inside, start, progress, exactly)
            beyond = np.where(inside, answer.margins - 1, 1 - answer.margins)
            crossed = (beyond > MARGIN_TOLERANCE) & ~near
            count = np.count_nonzero(crossed)
            if count <= (0 if exactly else size // 20):
                return with_middle_bias(rows.signs, costs, answer)
            if count > size:
                break
            near |= crossed
            start = Start(answer.plane, start.doubt)
        size *= 2
    return _solve(rows, costs, None, progress, exactly)


def _solve(
    rows: Rows, costs: Floats, start: Start | None, progress: Progress, exactly: bool
) -> Answer:
    if exactly:
        return solve_exactly(rows, costs, start, progress)
    for iterate in iterates(rows, costs, start, progress):
        if iterate.gap <= _ROUGH_GAP:
            break
    return iterate.answer


def _sample_plane(rows: Rows, costs: Floats, progress: Progress) -> Floats:
    """The rough optimum of a sample of each class, which is given that class's whole cost."""
    chosen, shares = [], []
    for side in (rows.signs < 0, rows.signs > 0):
        members = np.flatnonzero(side)
        step = min(_SAMPLE_STEP, 1 + len(members) // (10 * rows.width))
        picks = np.arange(0, len(members) - step + 1, step)
        sample = members[picks + np.random.default_rng(0).integers(step, size=len(picks))]
        chosen.append(sample)
        shares.append(costs[sample] * (costs @ side / costs[sample].sum()))
    sample_rows = rows.take(np.concatenate(chosen))
    return solve_rows(sample_rows, np.concatenate(shares), progress, exactly=False).plane


def _solve_near(
    rows: Rows,
    costs: Floats,
    near: Flags,
    inside: Flags,
    start: Start,
    progress: Progress,
    exactly: bool,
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
    plane, part_alpha, _ = _solve(part, part_costs, start, progress, exactly)

    filled = np.zeros(5)
    filled[present] = part_alpha[len(chosen) :] / totals[present]
    alpha = costs * filled.take(groups)
    alpha[chosen] = part_alpha[: len(chosen)]
    return Answer(plane, alpha, rows.margins(plane))
