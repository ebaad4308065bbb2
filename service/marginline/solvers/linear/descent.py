"""Coordinate descent on the dual, for rows with many terms.

A sweep gives each row in turn its best multiplier, at the price of reading that row. One multiplier
cannot move alone and keep S = Σ α s at 0, so S is penalised instead, by b S + k S²/2, and the bias
gains k S after each sweep (the method of multipliers). That leaves b itself unpenalised.

A caller sets out, and then in turn lets the descent settle, scores all the rows, and reviews it.
Once that finds it close, the caller concludes it and certifies the answer.
"""

import math
from typing import NamedTuple

import numpy as np

from marginline.numerics.arrays import Floats, Ints
from marginline.numerics.compiled import compiled, vectorised
from marginline.numerics.shuffle import shuffled
from marginline.solvers.certificate import LINEAR_TOLERANCE, SUM_ROUNDING, bias_limits
from marginline.solvers.hinge import PlainLoss
from marginline.solvers.linear.sparse import Indices, Starts
from marginline.solvers.linear.sweep import (
    Multipliers,
    coast,
    combination,
    margins_of,
    squared_lengths,
    sweep,
)

# A descent is done when it is this near in its margins, and in its gap.
LAST_VIOLATION, LAST_GAP = 3e-7, LINEAR_TOLERANCE / 2

_STIFFNESS = 0.005  # k, as a share of the mean |x|²
_LEAST_PULL = 30.0  # k Σ c, so that the bias can cross the margin however small the costs are
_TIGHTENING = 30.0
_FIRST_VIOLATION = 0.1
_PASSES_BETWEEN_REVIEWS = 10
_CLEARANCE = 0.5  # a row is left out while it rests by more than this share of the worst violation
_LEAST_ANSWER = 0.1  # of the bias's move, in the worst violation
_PLAIN_SWEEPS, _EASY_SWEEPS = 5, 60


class LinearDescent(NamedTuple):
    """Its arrays change in place."""

    multipliers: Multipliers
    signs: Floats
    plane: Floats  # (w, b + k S)
    earlier_plane: Floats
    rows: Ints  # the active ones come first
    stiffness: float


class Pace(NamedTuple):
    active: int
    sweeps: int
    work: int  # rows read
    worst: float  # violation
    tolerance: float  # at which to review
    gap: float  # as the last review estimated it
    is_close: bool  # and so worth a certificate


@compiled
def set_out(
    starts: Starts, values: Floats, loss: PlainLoss, alpha: Floats, plane: Floats
) -> tuple[LinearDescent, Pace]:
    """From these multipliers and their plane, which it goes on to change."""
    squares, count = squared_lengths(starts, values), len(alpha)
    stiffness = max(_STIFFNESS * squares.sum() / len(squares), _LEAST_PULL / loss.costs.sum())
    curvatures, rows = np.empty(count), np.empty(count, np.int64)
    for use in range(count):
        curvatures[use], rows[use] = squares[use % len(squares)] + stiffness, use
    multipliers = Multipliers(alpha, alpha.copy(), loss.targets, loss.costs, curvatures)
    descent = LinearDescent(multipliers, loss.signs, plane, plane.copy(), rows, stiffness)
    return descent, Pace(count, 0, 0, math.inf, _FIRST_VIOLATION, 1.0, False)


@compiled
def settle(
    starts: Starts,
    indices: Indices | None,
    values: Floats,
    descent: LinearDescent,
    pace: Pace,
    allowed: int,
) -> Pace:
    """Sweep until the active rows are within the tolerance, or the work reaches `allowed`."""
    multipliers, signs, plane, earlier_plane, rows, stiffness = descent
    active, sweeps, work, worst, tolerance, gap, _ = pace
    allowed = min(allowed, work + _PASSES_BETWEEN_REVIEWS * len(rows))
    while sweeps == pace.sweeps or (worst > tolerance and work < allowed):
        order, momentum = _in_random_order(rows[:active], sweeps), _momentum(sweeps)
        if momentum >= 0:
            coast(starts, indices, values, multipliers, order, plane, earlier_plane, momentum)
        bias = plane[-1]
        plane[-1] += stiffness * _dot(multipliers.alpha, signs)
        clearance = worst * _CLEARANCE
        swept = sweep(starts, indices, values, multipliers, order, plane, stiffness, clearance)
        sweeps, work = sweeps + 1, work + active + len(rows) // 100 + 1
        drift = abs(plane[-1] - bias)
        # If the active rows no longer answer the bias, it would run on past those left out.
        is_adrift = swept.worst < _LEAST_ANSWER * drift
        active, worst = len(rows) if is_adrift else swept.kept, max(swept.worst, drift)
        for place in range(active):
            rows[place] = place if is_adrift else order[place]
    return Pace(active, sweeps, work, worst, tolerance, gap, False)


@compiled
def review(descent: LinearDescent, pace: Pace, margins: Floats) -> Pace:
    """From the margins of all the rows, make active those that are moving or may have to."""
    (alpha, earlier, targets, costs, _), weights = descent.multipliers, descent.plane[:-1]
    violations, found, loss, paid = np.empty(len(alpha)), -math.inf, 0.0, 0.0
    for use in range(len(alpha)):
        shortfall = targets[use] - margins[use]
        violations[use] = max(
            shortfall if alpha[use] < costs[use] else -math.inf,
            -shortfall if alpha[use] > 0 else -math.inf,
        )
        found = max(found, violations[use])
        loss, paid = loss + costs[use] * max(shortfall, 0.0), paid + alpha[use] * shortfall
    gap = abs(loss - paid) / (_dot(weights, weights) / 2 + loss)

    worst, active = max(found, pace.worst), 0
    for use in range(len(alpha)):
        if alpha[use] != earlier[use] or violations[use] >= -worst * _CLEARANCE:
            descent.rows[active] = use
            active += 1
    # The gap falls in step with the violations, which tells how far there is left to go.
    enough = min(worst * LAST_GAP / max(gap, LAST_GAP), LAST_VIOLATION) / 2
    tolerance, work = max(worst / _TIGHTENING, min(enough, worst / 2)), pace.work + len(alpha)
    return Pace(active, pace.sweeps, work, worst, tolerance, gap, found <= LAST_VIOLATION)


@compiled
def conclude(
    starts: Starts,
    indices: Indices | None,
    values: Floats,
    loss: PlainLoss,
    descent: LinearDescent,
    margins: Floats,
) -> tuple[Floats, Floats, Floats]:
    """The plane, multipliers and margins to certify, given the margins of the descent's own plane.

    Where no row is free the bias has an interval, and a descent only creeps up on one end of that.
    So the multipliers are first tried at their nearer bounds.
    """
    alpha, signs = descent.multipliers.alpha, loss.signs
    result, room = np.empty(len(alpha)), 0.0
    for use in range(len(alpha)):
        result[use] = loss.costs[use] if 2 * alpha[use] > loss.costs[use] else 0.0
        room += abs(alpha[use] - result[use])
    if abs(_dot(result, signs)) <= SUM_ROUNDING * result.sum():
        plane = combination(starts, indices, values, result, len(descent.plane))
        plane[-1] = descent.plane[-1]
        exact = margins_of(starts, indices, values, plane, len(alpha))
        least, greatest = bias_limits(loss, result, exact)
        if least <= greatest:
            return plane, result, exact
    # What is left of Σ α s is taken from the free rows, so that bounds stay exact.
    excess = _dot(alpha, signs)
    share = excess / room if abs(excess) < room else 0.0
    for use in range(len(alpha)):
        result[use] = alpha[use] - share * abs(alpha[use] - result[use]) * signs[use]
    return descent.plane.copy(), result, margins


@compiled
def _in_random_order(rows: Ints, turn: int) -> Ints:
    order = np.empty(len(rows), np.int64)
    for place, drawn in enumerate(shuffled(len(rows), np.uint64(0), turn)):
        order[place] = rows[drawn]
    return order


@compiled
def _momentum(sweeps: int) -> float:
    """The share of the last move to repeat before this sweep, or −1 to leave it for the next.

    The longer a descent lasts, the slower its slowest part, and the more momentum that needs. But
    over a half of it would amplify the noise of the random order, unless two sweeps damp that.
    """
    if sweeps < _EASY_SWEEPS:
        return 0.0 if sweeps < _PLAIN_SWEEPS else 0.5
    return -1.0 if sweeps % 2 else min(1 - 2.5 / math.sqrt(sweeps), 0.85)


@vectorised
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for at in range(len(left)):
        total += left[at] * right[at]
    return total
