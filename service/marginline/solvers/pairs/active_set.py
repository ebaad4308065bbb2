"""A primal active-set method, for one problem with few terms and targets of 1.

Each row is outside, free or inside, as in `linear/problem.py`. The plane moves towards the best
one for those states, as far as the objective falls, and a row that stops it becomes free. Once it
arrives, a free row whose multiplier is out of bounds is released. If there is none, it is optimal.

It can fail, or be misled by rounding: the caller checks the answer, and has another way.
"""

import math
from typing import NamedTuple

import numpy as np

from marginline.numerics.arrays import Floats
from marginline.numerics.compiled import compiled, in_place
from marginline.solvers.hinge import PlainLoss
from marginline.solvers.pairs.free_rows import (
    FreeRows,
    hold,
    no_free_rows,
    release,
    squared_norm,
    step_to_best,
)
from marginline.solvers.pairs.line_search import Crossings, lowest_point, room_for_crossings

OUTSIDE, FREE, INSIDE = -1.0, 0.0, 1.0

_LEAST_STEPS, _STEPS_A_TERM = 200, 20  # allowed
# As a share of the sizes that a sum is made of, less than this is rounding.
_NOISE = 1e-11
# Categories and whole numbers put many rows on the margin at once, where the method would circle.
# So it works with targets that differ by up to this, and only its last equations use the true ones.
_JITTER = 1e-7


class Walk(NamedTuple):
    """A problem, and where the method stands in it."""

    columns: Floats  # (terms + 1, rows): the signed rows A, transposed
    extents: Floats  # (terms + 1,): the largest magnitude in each column
    targets: Floats  # each a little off 1
    plane: Floats
    margins: Floats
    states: Floats
    free: FreeRows
    pull: Floats  # Aᵀα of the rows that are inside
    move: Floats  # of the plane
    rates: Floats  # what the whole move adds to each margin
    crossings: Crossings


@compiled
def set_out(columns: Floats, extents: Floats, plane: Floats) -> Walk:
    size = columns.shape[1]
    margins, targets, states = np.empty(size), np.empty(size), np.empty(size)
    _set_margins(margins, columns, plane)
    for i in range(len(margins)):
        targets[i] = 1 + _JITTER * (i * i * 0x9E3779B1 & 0xFFFFFF) / 0xFFFFFF
        states[i] = INSIDE if margins[i] < targets[i] else OUTSIDE
    free = no_free_rows(len(columns), squared_norm(extents) / len(extents))
    pull, move, rates = np.empty_like(plane), np.empty_like(plane), np.empty_like(margins)
    crossings = room_for_crossings(len(margins))
    return Walk(
        columns, extents, targets, plane, margins, states, free, pull, move, rates, crossings
    )


@in_place
def to_optimum(walk: Walk, loss: PlainLoss, alpha: Floats) -> int:
    """Go on from where the walk stands, and set `alpha`. Returns the steps, or 0 on a failure."""
    plane, free, pull, move, crossings = walk.plane, walk.free, walk.pull, walk.move, walk.crossings
    costs = loss.costs
    _sum_inside(walk, costs, alpha)
    for steps in range(1, _LEAST_STEPS + _STEPS_A_TERM * len(plane)):
        if free.size[0] == 0 and abs(pull[-1]) > _NOISE * costs[0]:
            slope, curvature = _aim_the_bias(walk), 0.0
        else:
            step_to_best(free, walk.targets, plane, pull, move)
            curvature = squared_norm(move)
            slope = -curvature
        if free.size[0] < len(plane):  # or else the free rows leave it no room to move
            _set_margins(walk.rates, walk.columns, move)
            count = _find_crossings(walk, costs)
            share, crossed, is_stopped = lowest_point(crossings, count, slope, curvature)
            _advance(walk, share)
            for number in crossings.numbers[:crossed]:
                _change_state(walk, costs, number, -walk.states[number])
            if is_stopped:
                number = crossings.numbers[crossed]
                _change_state(walk, costs, number, FREE)
                if not hold(free, walk.columns, number):
                    return 0
            if count:
                continue
        if not _release_worst(walk, costs):
            _conclude(walk, loss, alpha)
            return steps
    return 0


@in_place
def _sum_inside(walk: Walk, costs: Floats, alpha: Floats) -> None:
    """Set the pull, and the multipliers of the rows that are not free."""
    for i in range(len(costs)):
        alpha[i] = costs[i] * (walk.states[i] == INSIDE)
    combine(walk.pull, walk.columns, alpha)


@in_place
def combine(total: Floats, columns: Floats, alpha: Floats) -> None:
    """Set `total` to Aᵀα."""
    for term in range(len(columns)):
        running = 0.0
        for i in range(len(alpha)):
            running += columns[term, i] * alpha[i]
        total[term] = running


@in_place
def _set_margins(margins: Floats, columns: Floats, plane: Floats) -> None:
    """A v, four terms at a time, so that the sums are stored less often."""
    margins[:] = 0.0
    for term in range(0, len(plane) - 3, 4):
        a, b, c, d = columns[term], columns[term + 1], columns[term + 2], columns[term + 3]
        p, q, r, s = plane[term], plane[term + 1], plane[term + 2], plane[term + 3]
        for i in range(len(margins)):
            margins[i] += p * a[i] + q * b[i] + r * c[i] + s * d[i]
    for term in range(len(plane) // 4 * 4, len(plane)):
        a, p = columns[term], plane[term]
        for i in range(len(margins)):
            margins[i] += p * a[i]


@in_place
def _aim_the_bias(walk: Walk) -> float:
    """With no free row the objective is linear in b, so aim past every row. Returns the slope."""
    move, imbalance, farthest = walk.move, walk.pull[-1], 0.0
    for margin in walk.margins:
        farthest = max(farthest, abs(margin))
    move[:] = 0.0
    move[-1] = math.copysign(farthest + 2, imbalance)
    return float(-imbalance * move[-1])


@in_place
def _find_crossings(walk: Walk, costs: Floats) -> int:
    """Returns how many there are."""
    margins, states, move, rates = walk.margins, walk.states, walk.move, walk.rates
    targets, (numbers, times, jumps) = walk.targets, walk.crossings
    noise = _NOISE
    for term in range(len(move)):
        noise += _NOISE * abs(move[term]) * walk.extents[term]
    for i in range(len(rates)):
        room, speed = max(states[i] * (targets[i] - margins[i]), 0.0), states[i] * rates[i]
        times[i] = room / speed if speed > room + noise else 1.0
        jumps[i] = costs[i] * speed
    count = 0
    for i in range(len(rates)):
        numbers[np.uint64(count)] = i
        count += times[i] < 1
    return count


@in_place
def _advance(walk: Walk, share: float) -> None:
    plane, move, margins, rates = walk.plane, walk.move, walk.margins, walk.rates
    for term in range(len(move)):
        plane[term] += share * move[term]
    for i in range(len(rates)):
        margins[i] += share * rates[i]


@in_place
def _change_state(walk: Walk, costs: Floats, number: int, state: float) -> None:
    if max(state, walk.states[number]) == INSIDE:
        change = costs[number] if state == INSIDE else -costs[number]
        for term in range(len(walk.pull)):
            walk.pull[term] += change * walk.columns[term, number]
    walk.states[number] = state


@in_place
def _release_worst(walk: Walk, costs: Floats) -> bool:
    free, worst, most = walk.free, -1, _rounding(walk.free)
    for place in range(free.size[0]):
        excess = max(-free.alpha[place], free.alpha[place] - costs[free.numbers[place]])
        if excess > most:
            worst, most = place, excess
    if worst < 0:
        return False
    state = OUTSIDE if free.alpha[worst] < 0 else INSIDE
    _change_state(walk, costs, free.numbers[worst], state)
    release(free, worst)
    return True


@in_place
def _rounding(free: FreeRows) -> float:
    """Of the multipliers."""
    total = 0.0
    for place in range(free.size[0]):
        total += abs(free.alpha[place])
    return _NOISE * total


@in_place
def _conclude(walk: Walk, loss: PlainLoss, alpha: Floats) -> None:
    """Form the running sums afresh, and put any multiplier that is all but at a bound on it."""
    free, move, costs = walk.free, walk.move, loss.costs
    _sum_inside(walk, costs, alpha)
    for _ in range(2):
        step_to_best(free, loss.targets, walk.plane, walk.pull, move)
        for term in range(len(move)):
            walk.plane[term] += move[term]
    _set_margins(walk.margins, walk.columns, walk.plane)
    rounding = _rounding(free)
    for place in range(free.size[0]):
        number, value = free.numbers[place], free.alpha[place]
        if value > min(rounding, _NOISE * costs[number]):
            alpha[number] = value if value < costs[number] * (1 - _NOISE) else costs[number]
