"""A quick estimate of the plane, which tells the rows near the margin from the rest.

Round the hinge's corner into a parabola over the band |t − m| < δ. The objective is then smooth,
and only rows in the band add to its curvature, so a Newton step costs little more than two passes
over the rows. Narrow the band until few rows are left in it.
"""

import math
from typing import NamedTuple

import numpy as np

from marginline.numerics.arrays import Floats, Ints
from marginline.numerics.compiled import compiled, vectorised
from marginline.solvers.linear.newton import system_for
from marginline.solvers.linear.problem import LinearProblem, StepCounter, imbalance

_MOST_STEPS = 60
_SAMPLE_STEP = 8
_NARROWING = 0.25
_NARROWEST = 2e-3
_WARM_BAND = 0.25  # about a plane that was the optimum at other costs
# How little a step must move the margins, as a share of δ: to narrow the band, and to stop.
_SETTLED, _FINAL = 0.3, 0.15


class Estimate(NamedTuple):
    plane: Floats
    shortfalls: Floats  # t − m
    band: float  # δ


def estimate(
    problem: LinearProblem, few: int, progress: StepCounter, start: Floats | None = None
) -> Estimate:
    """The smoothed optimum for a band that holds no more than `few` rows, if there is one."""
    rows, costs = problem.rows, problem.costs
    plane, band = _start(problem, few, progress) if start is None else (start, _WARM_BAND)
    shortfalls = problem.targets - rows.margins(plane)
    alpha, places = np.empty(rows.count), np.empty(rows.count, np.int64)
    for _ in range(_MOST_STEPS):
        within = places[: _smooth(shortfalls, costs, band, alpha, places)]
        if not len(within):
            break
        solve = system_for(rows.take(within))(costs[within] / (2 * band))
        move, change = solve(np.zeros(len(within)), imbalance(rows, plane, alpha))
        del solve  # and with it this band's rows, before the next band's are copied
        slope, curvature = float(plane[:-1] @ move[:-1]), float(move[:-1] @ move[:-1])
        length = _descend(shortfalls, rows.margins(move), costs, band, slope, curvature)
        plane = plane + length * move
        progress.step(1.0)

        shifts = 2 * change / costs[within]  # as a share of δ
        moved = max(length, 1) * math.sqrt(shifts @ shifts / len(within))
        if len(within) > few and band > _NARROWEST:
            if moved < _SETTLED:
                band *= max(_NARROWING, 0.7 * few / len(within))
        elif not moved > _FINAL:
            break
    return Estimate(plane, shortfalls, band)


def _start(problem: LinearProblem, few: int, progress: StepCounter) -> tuple[Floats, float]:
    """The estimate from a sample, or else a band so wide that the first step is least squares."""
    rows = problem.rows
    if rows.count >= 4 * few * _SAMPLE_STEP:
        starts = np.arange(0, rows.count - _SAMPLE_STEP, _SAMPLE_STEP)
        chosen = starts + np.random.default_rng(0).integers(_SAMPLE_STEP, size=len(starts))
        sample = problem.take(chosen).with_costs_times(_SAMPLE_STEP)
        rarer = (len(chosen) - abs(sample.signs.sum())) / 2
        if rarer >= 2 * rows.width:
            plane, _, band = estimate(sample, 2 * few, progress)
            return plane, band
    return np.zeros(rows.width), 2.0


@compiled
def _smooth(shortfalls: Floats, costs: Floats, band: float, alpha: Floats, places: Ints) -> int:
    """Fill `alpha` with each smoothed hinge's slope, and list and count the rows in the band."""
    steepness, count = 0.5 / band, 0
    for i in range(len(costs)):
        alpha[i] = costs[i] * min(max(0.5 + steepness * shortfalls[i], 0.0), 1.0)
    for i in range(len(costs)):
        places[count] = i
        count += abs(shortfalls[i]) < band
    return count


@vectorised
def _descend(
    shortfalls: Floats, shifts: Floats, costs: Floats, band: float, slope: float, curvature: float
) -> float:
    """Move the margins along `shifts` to about the lowest objective, and give the step's length.

    `slope` and `curvature` are those of |w|²/2 along the step.
    """
    steepness, low, high, length = 0.5 / band, 0.0, np.inf, 1.0
    for _ in range(60):
        first, second = slope + length * curvature, curvature
        for i in range(len(costs)):
            share = 0.5 + steepness * (shortfalls[i] - length * shifts[i])
            clipped = share if share > 0 else 0.0
            clipped = clipped if clipped < 1 else 1.0
            pull = costs[i] * shifts[i]
            first -= pull * clipped
            second += pull * shifts[i] * (steepness if clipped == share else 0.0)
        low, high = (length, high) if first < 0 else (low, length)
        guess = length - first / second
        if abs(guess - length) < 0.03 * length:
            length = guess
            break
        length = guess if low < guess < min(high, 4 * length) else (low + min(high, 4 * length)) / 2
    for i in range(len(costs)):
        shortfalls[i] -= length * shifts[i]
    return length
