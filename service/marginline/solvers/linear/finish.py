"""From a good answer to the exact one.

A gap of g leaves w wrong by up to √g. But once each row's state is known, the optimum solves
linear equations: Aᵀα = (w, 0), and each free row's margin equal to its target.
"""

from collections.abc import Iterator
from operator import itemgetter

import numpy as np

from marginline.numerics.arrays import Flags, Floats
from marginline.solvers.certificate import LINEAR_TOLERANCE, feasible
from marginline.solvers.linear.interior import Iterate, Start, iterates
from marginline.solvers.linear.mirrored import MirroredRows
from marginline.solvers.linear.newton import system_for
from marginline.solvers.linear.problem import (
    MARGIN_TOLERANCE,
    Attempt,
    LinearProblem,
    StepCounter,
    imbalance,
)

_FIRST_TRY = 1e-7
_ROUNDS = 5
_REFINEMENTS = 8
# D as a multiple of α: large enough to act as an equation, small enough to factorise.
_STIFFNESS = 1e8
# Limits on D / C. Where C x² is huge and few rows are free, a large D drowns the penalty in
# rounding. A limit cures that but slows other problems, so each is tried only after a failure.
_CEILINGS = (np.inf, 1e6, 1e3, 1.0, 1e-3)
# A multiplier that loses all but this share of its distance to a bound is at that bound.
_VANISHED = 1e-6
_EXACT = LINEAR_TOLERANCE / 100
_NEARLY_EXACT = LINEAR_TOLERANCE / 4


def solve_exactly(problem: LinearProblem, start: Start | None, progress: StepCounter) -> Attempt:
    """Take interior steps until the finish succeeds, or else give the best attempt met."""
    best: list[tuple[float, float, Attempt]] = []
    for ceiling in _CEILINGS:
        for iterate in _milestones(iterates(problem, start, progress, ceiling)):
            for gap, attempt in _candidates(problem, iterate, ceiling):
                if gap < _EXACT:
                    return attempt
                # Every gap is 1 where nothing is proven, and then the objective decides.
                ranked = gap, problem.judge(attempt).objective, attempt
                best = [min([*best, ranked], key=itemgetter(0, 1))]
        if best[0][0] <= _NEARLY_EXACT:
            break
        start = None
    return best[0][-1]


def netted(problem: LinearProblem, attempt: Attempt) -> Attempt:
    """Leave at most one use of each row with a multiplier.

    In a tube of no width, both uses are on the margin together and only the difference of their
    multipliers counts. That difference has lost digits, so it is fitted to the plane again,
    where that narrows the gap.
    """
    if not isinstance(problem.rows, MirroredRows):
        return attempt
    rows, (upper, lower) = problem.rows.half, attempt.alpha.reshape(2, -1)
    doubled = np.flatnonzero(np.minimum(upper, lower))
    if not len(doubled):
        return attempt
    net, costs = upper - lower, problem.costs[doubled]
    solve = system_for(rows.take(doubled))(costs)
    _, change = solve(np.zeros(len(doubled)), imbalance(rows, attempt.plane, net))
    fitted = net.copy()
    fitted[doubled] = np.clip(net[doubled] + change, -costs, costs)
    both = (attempt._replace(alpha=np.maximum(np.r_[each, -each], 0.0)) for each in (fitted, net))
    return min(both, key=lambda each: problem.judge(each).duality_gap)


def _candidates(
    problem: LinearProblem, iterate: Iterate, ceiling: float
) -> Iterator[tuple[float, Attempt]]:
    """Attempts and their gaps, with a floor under the gap of each that is less than exact."""
    weights = np.minimum(_STIFFNESS * iterate.attempt.alpha, ceiling * problem.costs)
    if exact := _finish(problem, iterate, weights):
        yield forgiving_gap(problem, exact), exact
    rounded = _rounded(problem, iterate, weights)
    yield max(forgiving_gap(problem, rounded), _EXACT), rounded
    raw = iterate.attempt._replace(alpha=feasible(problem, iterate.attempt.alpha))
    yield max(forgiving_gap(problem, raw), 2 * _NEARLY_EXACT), raw


def _milestones(steps: Iterator[Iterate]) -> Iterator[Iterate]:
    """The iterates worth finishing: the first close one, each ten times closer, and the last."""
    threshold, passed_over = _FIRST_TRY, None
    for iterate in steps:
        passed_over = iterate
        if iterate.gap <= threshold:
            threshold, passed_over = iterate.gap / 10, None
            yield iterate
    if passed_over:
        yield passed_over


def _finish(problem: LinearProblem, iterate: Iterate, weights: Floats) -> Attempt | None:
    """Solve the equations of the likely states, and mend the states, until all agree."""
    attempt, targets, costs = iterate.attempt, problem.targets, problem.costs
    outside, inside = iterate.states()
    for _ in range(_ROUNDS):
        attempt = _solve_free(problem, attempt, outside, inside, weights, targets)
        _, alpha, margins = attempt = problem.with_middle_bias(attempt)
        free = ~(inside | outside)
        low, high = margins < targets - MARGIN_TOLERANCE, margins > targets + MARGIN_TOLERANCE
        emptied = free & (alpha <= _VANISHED * iterate.attempt.alpha)
        filled = free & (costs - alpha <= _VANISHED * iterate.room)
        freed = (outside & low) | (inside & high)
        if not (emptied | filled | freed).any():
            return None if (free & (low | high)).any() else attempt
        outside, inside = (outside & ~freed) | emptied, (inside & ~freed) | filled
    return None


def _rounded(problem: LinearProblem, iterate: Iterate, weights: Floats) -> Attempt:
    """Keep the margins as they are, and fit the multipliers to them.

    This serves where the states are decided by differences too fine for the equations to show.
    """
    plane, _, margins = iterate.attempt
    outside, inside = margins > problem.targets + 1e-8, margins < problem.targets - 1e-8
    alpha = _solve_free(problem, iterate.attempt, outside, inside, weights, margins).alpha
    return Attempt(plane, np.clip(alpha, 0.0, problem.costs), margins)


def _solve_free(
    problem: LinearProblem,
    attempt: Attempt,
    outside: Flags,
    inside: Flags,
    weights: Floats,
    targets: Floats,
) -> Attempt:
    """Give the free rows their target margins, with the nearest multipliers that will do."""
    rows, plane, alpha = problem.rows, attempt.plane, np.where(inside, problem.costs, 0.0)
    fixed = rows.combine(alpha)
    chosen = np.flatnonzero(~(inside | outside))
    if not len(chosen):
        plane = np.append(fixed[:-1], plane[-1])
        return problem.attempt(plane, alpha)

    part, shares = rows.take(chosen), attempt.alpha[chosen]
    solve = system_for(part)(weights[chosen])
    previous = np.inf
    for _ in range(_REFINEMENTS):
        shortfall = targets[chosen] - part.margins(plane)
        move, change = solve(shortfall, fixed + imbalance(part, plane, shares))
        plane, shares = plane + move, shares + change
        size = np.abs(move).max()
        if not 0 < size < previous / 2:
            break
        previous = size
    alpha[chosen] = shares
    return problem.attempt(plane, alpha)


def forgiving_gap(problem: LinearProblem, attempt: Attempt) -> float:
    """The duality gap, forgiving the shortfall in margins that a slight stretch will mend."""
    if problem.is_stretchable:
        margins, targets = attempt.margins, problem.targets
        short = (margins < targets) & (margins >= targets - 5 * MARGIN_TOLERANCE)
        attempt = attempt._replace(margins=np.where(short, targets, margins))
    return problem.judge(attempt).duality_gap
