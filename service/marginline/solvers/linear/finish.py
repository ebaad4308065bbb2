"""From a good answer to the exact one.

A gap of g leaves w wrong by up to √g. But once each row's state is known, the optimum solves
linear equations: Aᵀα = (w, 0), and a margin of 1 for each free row.
"""

from collections.abc import Iterator
from operator import itemgetter

import numpy as np

from marginline.numerics.arrays import Flags, Floats
from marginline.solvers.certificate import LINEAR_TOLERANCE, feasible
from marginline.solvers.linear.interior import Iterate, Start, iterates
from marginline.solvers.linear.newton import system_for
from marginline.solvers.linear.problem import (
    MARGIN_TOLERANCE,
    Answer,
    Progress,
    Rows,
    imbalance,
    judge,
    with_middle_bias,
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


def solve_exactly(rows: Rows, costs: Floats, start: Start | None, progress: Progress) -> Answer:
    """Take interior steps until the finish succeeds, or else give the best answer met."""
    best: list[tuple[float, Answer]] = []
    for ceiling in _CEILINGS:
        for iterate in _milestones(iterates(rows, costs, start, progress, ceiling)):
            for ranked in _candidates(rows, costs, iterate, ceiling):
                if ranked[0] < _EXACT:
                    return ranked[1]
                best = [min([ranked, *best], key=itemgetter(0))]
        if best[0][0] <= _NEARLY_EXACT:
            break
        start = None
    return best[0][1]


def _candidates(
    rows: Rows, costs: Floats, iterate: Iterate, ceiling: float
) -> Iterator[tuple[float, Answer]]:
    """Answers and their gaps, with a floor under the gap of each that is less than exact."""
    weights = np.minimum(_STIFFNESS * iterate.answer.alpha, ceiling * costs)
    if exact := _finish(rows, costs, iterate, weights):
        yield _gap(rows, costs, exact), exact
    rounded = _rounded(rows, costs, iterate, weights)
    yield max(_gap(rows, costs, rounded), _EXACT), rounded
    raw = iterate.answer._replace(alpha=feasible(iterate.answer.alpha, rows.signs, costs))
    yield max(_gap(rows, costs, raw), 2 * _NEARLY_EXACT), raw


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


def _finish(rows: Rows, costs: Floats, iterate: Iterate, weights: Floats) -> Answer | None:
    """Solve the equations of the likely states, and mend the states, until all agree."""
    answer = iterate.answer
    outside, inside = iterate.states()
    for _ in range(_ROUNDS):
        answer = _solve_free(rows, costs, answer, outside, inside, weights, np.ones(rows.count))
        _, alpha, margins = answer = with_middle_bias(rows.signs, costs, answer)
        free = ~(inside | outside)
        low, high = margins < 1 - MARGIN_TOLERANCE, margins > 1 + MARGIN_TOLERANCE
        emptied = free & (alpha <= _VANISHED * iterate.answer.alpha)
        filled = free & (costs - alpha <= _VANISHED * iterate.room)
        freed = (outside & low) | (inside & high)
        if not (emptied | filled | freed).any():
            return None if (free & (low | high)).any() else answer
        outside, inside = (outside & ~freed) | emptied, (inside & ~freed) | filled
    return None


def _rounded(rows: Rows, costs: Floats, iterate: Iterate, weights: Floats) -> Answer:
    """Keep the margins as they are, and fit the multipliers to them.

    This serves where the states are decided by differences too fine for the equations to show.
    """
    plane, _, margins = iterate.answer
    outside, inside = margins > 1 + 1e-8, margins < 1 - 1e-8
    alpha = _solve_free(rows, costs, iterate.answer, outside, inside, weights, margins).alpha
    return Answer(plane, np.clip(alpha, 0.0, costs), margins)


def _solve_free(
    rows: Rows,
    costs: Floats,
    answer: Answer,
    outside: Flags,
    inside: Flags,
    weights: Floats,
    targets: Floats,
) -> Answer:
    """Give the free rows their target margins, with the nearest multipliers that will do."""
    plane, alpha = answer.plane, np.where(inside, costs, 0.0)
    fixed = rows.combine(alpha)
    chosen = np.flatnonzero(~(inside | outside))
    if not len(chosen):
        plane = np.append(fixed[:-1], plane[-1])
        return Answer(plane, alpha, rows.margins(plane))

    part, shares = rows.take(chosen), answer.alpha[chosen]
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
    return Answer(plane, alpha, rows.margins(plane))


def _gap(rows: Rows, costs: Floats, answer: Answer) -> float:
    """The duality gap, forgiving the shortfall in margins that a slight stretch will mend."""
    short = (answer.margins < 1) & (answer.margins >= 1 - 5 * MARGIN_TOLERANCE)
    stretched = answer._replace(margins=np.where(short, 1.0, answer.margins))
    return judge(rows, costs, stretched).duality_gap
