"""From a good answer to the exact one.

A gap of g leaves w wrong by up to √g. But once each row's state is known, the optimum solves
linear equations: Aᵀα = (w, 0), and a margin of 1 for each free row.
"""

import numpy as np

from marginline.arrays import Flags, Floats
from marginline.learn.certificate import LINEAR_TOLERANCE, feasible
from marginline.learn.linear.interior import Iterate, Start, iterates
from marginline.learn.linear.newton import system_for
from marginline.learn.linear.problem import (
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
# A multiplier that loses all but this share of its distance to a bound is at that bound.
_VANISHED = 1e-6


def solve_exactly(rows: Rows, costs: Floats, start: Start | None, progress: Progress) -> Answer:
    """Take interior steps until the finish succeeds, or else give the best answer met."""
    tried: list[tuple[float, Answer]] = []
    threshold = _FIRST_TRY
    for iterate in iterates(rows, costs, start, progress):
        if iterate.gap > threshold:
            continue
        threshold = iterate.gap / 10
        answer, settled = finish(rows, costs, iterate)
        gap = _gap(rows, costs, answer)
        if settled and gap <= LINEAR_TOLERANCE / 100:
            return answer
        tried.append((gap, answer))
        tried.append(_unfinished(rows, costs, iterate))
    tried.append(_unfinished(rows, costs, iterate))
    return min(tried, key=lambda entry: entry[0])[1]


def finish(rows: Rows, costs: Floats, iterate: Iterate) -> tuple[Answer, bool]:
    """Solve the equations of the likely states, and mend the states. True if all came to agree."""
    plane, near, _ = iterate.answer
    outside, inside = iterate.states()
    alpha = near
    for _ in range(_ROUNDS):
        alpha = np.where(inside, costs, np.where(outside, 0.0, alpha))
        free = ~(inside | outside)
        answer = with_middle_bias(rows.signs, costs, _solve_free(rows, plane, alpha, free, near))
        plane, alpha, margins = answer
        now_outside = np.where(
            free, alpha <= _VANISHED * near, outside & (margins >= 1 - MARGIN_TOLERANCE)
        )
        now_inside = np.where(
            free,
            costs - alpha <= _VANISHED * iterate.room,
            inside & (margins <= 1 + MARGIN_TOLERANCE),
        )
        if (now_outside == outside).all() and (now_inside == inside).all():
            return answer, True
        outside, inside = now_outside, now_inside
    return Answer(plane, np.clip(alpha, 0.0, costs), margins), False


def _solve_free(rows: Rows, plane: Floats, alpha: Floats, free: Flags, sizes: Floats) -> Answer:
    """Put the free rows on the margin. Where many multipliers would do, take the nearest."""
    chosen = np.flatnonzero(free)
    fixed = rows.combine(np.where(free, 0.0, alpha))
    if not len(chosen):
        plane = np.append(fixed[:-1], plane[-1])
        return Answer(plane, alpha, rows.margins(plane))

    part, shares = rows.take(chosen), alpha[chosen]
    solve = system_for(part)(_STIFFNESS * sizes[chosen])
    previous = np.inf
    for _ in range(_REFINEMENTS):
        move, change = solve(1 - part.margins(plane), fixed + imbalance(part, plane, shares))
        plane, shares = plane + move, shares + change
        size = np.abs(move).max()
        if not 0 < size < previous / 2:
            break
        previous = size
    alpha = alpha.copy()
    alpha[chosen] = shares
    return Answer(plane, alpha, rows.margins(plane))


def _unfinished(rows: Rows, costs: Floats, iterate: Iterate) -> tuple[float, Answer]:
    """The iterate as it is, ranked behind any finished answer that meets the tolerance."""
    answer = iterate.answer._replace(alpha=feasible(iterate.answer.alpha, rows.signs, costs))
    return max(_gap(rows, costs, answer), LINEAR_TOLERANCE / 2), answer


def _gap(rows: Rows, costs: Floats, answer: Answer) -> float:
    """The duality gap, forgiving the shortfall in margins that a slight stretch will mend."""
    short = (answer.margins < 1) & (answer.margins >= 1 - 5 * MARGIN_TOLERANCE)
    return judge(
        rows, costs, answer._replace(margins=np.where(short, 1.0, answer.margins))
    ).duality_gap
