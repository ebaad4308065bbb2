"""Mehrotra's predictor-corrector method.

Each row has four positive variables: its multiplier α, the room β = C − α, and the distances by
which its margin is over its target (η) and under it (ξ). Newton steps on

    Aᵀα = (w, 0)      A v + ξ − η = t      α η = β ξ = μ

drive μ to 0, in a number of steps that hardly depends on C or on the units.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from marginline.numerics.arrays import Flags, Floats
from marginline.numerics.compiled import vectorised
from marginline.solvers.linear.newton import system_for
from marginline.solvers.linear.problem import Attempt, LinearProblem, StepCounter, imbalance

_MOST_STEPS = 500
_LEAST_GAP = 1e-17
_NEAR_ROUNDING = 1e-13  # a gap under this that grows again has met rounding


class Start(NamedTuple):
    """A plane, and about how far its margins are from the optimum's."""

    plane: Floats
    doubt: float


class Iterate(NamedTuple):
    attempt: Attempt
    room: Floats  # β, which is more precise than C − α
    change: Floats  # the dα that aims straight at μ = 0
    gap: float  # an estimate

    def states(self) -> tuple[Flags, Flags]:
        """The rows headed outside, and those headed inside.

        Along `change`, the relative changes of α and η add up to −1. So the one that loses more
        than half is the one that is going to 0, whatever their units. Likewise for β and ξ.
        """
        alpha = self.attempt.alpha
        return self.change < -alpha / 2, self.change > self.room / 2


def iterates(
    problem: LinearProblem, start: Start | None, progress: StepCounter, ceiling: float = np.inf
) -> Iterator[Iterate]:
    """Ever better answers, until rounding stops them. `ceiling` is a limit on D / C."""
    rows, targets, costs = problem.rows, problem.targets, problem.costs
    is_careful = ceiling < np.inf
    system = system_for(rows, is_careful)
    plane = start.plane if start else np.zeros(rows.width)
    margins = rows.margins(plane)
    if start:
        point = _warm_point(targets - margins, costs, start.doubt)
    else:
        point = _cold_point(costs, np.inf if is_careful else _most_needed(problem) / rows.count)
    unmet = 1.0  # the share of the linear equations' error that is left
    gap = np.inf
    for _ in range(_MOST_STEPS):
        shortfall = targets - margins
        weights, products, loss = _linearise(point, costs, 1 / ceiling)
        previous, gap = gap, max(float(products / (plane[:-1] @ plane[:-1] / 2 + loss)), unmet)
        if not gap > _LEAST_GAP or previous < min(gap, _NEAR_ROUNDING):
            return
        progress.step(gap)
        solve, excess = system(weights), imbalance(rows, plane, point[0])
        _, change = solve(shortfall, excess)
        yield Iterate(Attempt(plane, point[0], margins), point[1], change, gap)

        aims, shortfall = _correct(point, change, shortfall, products)
        move, change = solve(shortfall, excess)
        point, length = _advance(point, change, aims)
        plane = plane + length * move
        margins = rows.margins(plane)
        unmet *= 1 - length


def _most_needed(problem: LinearProblem) -> float:
    """A bound on Σ α that is far under Σ C if the classes lie well apart, and else infinite.

    With targets of 1, Σ α is at most |w|² of any plane that meets them all. The plane tried is
    the one that faces from one class's mean to the other's.
    """
    rows, positive = problem.rows, problem.signs > 0
    count = np.count_nonzero(positive)
    if not (0 < count < rows.count and (problem.targets == 1).all()):
        return np.inf
    plane = rows.combine(np.where(positive, 1 / count, 1 / (rows.count - count)))
    margins = rows.margins(plane)
    half_gap = (margins[positive].min() + margins[~positive].min()) / 2
    return float(plane[:-1] @ plane[:-1] / half_gap**2) if half_gap > 0 else np.inf


def _cold_point(costs: Floats, most: float) -> Floats:
    """(α, β, η, ξ) with equal products, where no costly row outweighs the rest, nor `most`."""
    alpha = np.minimum(costs, min(float(np.median(costs)), 2 * most)) / 2
    product = 2 * alpha.max()
    return np.array([alpha, costs - alpha, product / alpha, product / (costs - alpha)])


def _warm_point(shortfall: Floats, costs: Floats, doubt: float) -> Floats:
    """(α, β, η, ξ) that fit these margins, with all the products of about one size."""
    spare = doubt * np.minimum(np.median(costs) / costs, 1.0)
    over, under = np.maximum(-shortfall, 0) + spare, np.maximum(shortfall, 0) + spare
    share = costs / (over + under)
    return np.array([share * under, share * over, over, under])


@vectorised
def _linearise(point: Floats, costs: Floats, give: float) -> tuple[Floats, float, float]:
    """D, held under C / `give`; Σ α η + β ξ; and Σ C ξ."""
    weights = np.empty(len(costs))
    products = loss = 0.0
    for i in range(len(costs)):
        alpha, room, over, under = point[0, i], point[1, i], point[2, i], point[3, i]
        weights[i] = 1 / (over / alpha + under / room + give / costs[i])
        products += alpha * over + room * under
        loss += costs[i] * under
    return weights, products, loss


@vectorised
def _correct(
    point: Floats, change: Floats, shortfall: Floats, products: float
) -> tuple[Floats, Floats]:
    """From the predictor's dα: the corrector's aims for η and ξ, and its shortfall."""
    count = len(change)
    fastest, curvature = 1.0, 0.0
    for i in range(count):
        rise, fall = change[i] / point[0, i], change[i] / point[1, i]
        fastest = max(fastest, max(max(-rise, 1 + rise), max(fall, 1 - fall)))
        curvature += change[i] * (point[3, i] * (1 - fall) - point[2, i] * (1 + rise))
    length = 1 / fastest
    left = max(1 - length + length**2 * curvature / products, 0.0)
    aim = min(left, 1.0) ** 3 * products / (2 * count)

    aims, corrected = np.empty((2, count)), np.empty(count)
    for i in range(count):
        rise, fall = change[i] / point[0, i], change[i] / point[1, i]
        aims[0, i] = aim / point[0, i] + point[2, i] * rise * (1 + rise)
        aims[1, i] = aim / point[1, i] - point[3, i] * fall * (1 - fall)
        corrected[i] = shortfall[i] + aims[0, i] - aims[1, i]
    return aims, corrected


@vectorised
def _advance(point: Floats, change: Floats, aims: Floats) -> tuple[Floats, float]:
    """The point after nearly the longest step that keeps it positive, and that step's length."""
    moved = np.empty_like(point)
    fastest = 0.0
    for i in range(len(change)):
        rise, fall = change[i] / point[0, i], change[i] / point[1, i]
        moved[2, i] = aims[0, i] - point[2, i] * (1 + rise)
        moved[3, i] = aims[1, i] - point[3, i] * (1 - fall)
        slacks = max(-moved[2, i] / point[2, i], -moved[3, i] / point[3, i])
        fastest = max(fastest, max(max(-rise, fall), slacks))
    length = min(0.995 / fastest, 1.0)
    for i in range(len(change)):
        moved[0, i] = point[0, i] + length * change[i]
        moved[1, i] = point[1, i] - length * change[i]
        moved[2, i] = point[2, i] + length * moved[2, i]
        moved[3, i] = point[3, i] + length * moved[3, i]
    return moved, length
