"""The solver's two entry points, and the cases that lie at the ends of the range of C."""

import math
from dataclasses import replace

import numpy as np

from marginline.arrays import Floats, Matrix
from marginline.errors import InvalidInput
from marginline.learn.certificate import LINEAR_TOLERANCE, certify, feasible
from marginline.learn.linear.frame import Frame
from marginline.learn.linear.problem import Answer, Progress, Rows, judge
from marginline.learn.linear.working_set import solve_rows
from marginline.learn.solution import Certificate, Report, Solution, silent

_EPSILON = float(np.finfo(np.float64).eps)
# Within this range of costs and units, no product in the solver overflows.
_SMALLEST, _LARGEST = 1e-50, 1e50
_MOST_STRETCH = 1e-9
# Two sums that differ by less than this share of their terms are equal but for rounding.
_ROUNDING = 1e-12
# On standardised columns this cost parts any classes that are 1e-9 or more apart.
_PARTING_COST = 1e19


@np.errstate(all="ignore")
def solve_linear(
    X: Matrix, signs: Floats, costs: Floats | None, report: Report = silent
) -> Solution:
    """Minimise |w|²/2 + Σ C_i max(0, 1 − y_i (w·x_i + b)); with no `costs`, the hard margin.

    `X` is (rows, terms), dense or sparse. `signs` are ±1, with both present, and `costs` above 0.
    """
    progress = Progress(report)
    if costs is None:
        bounds = np.full(len(signs), _sufficient_cost(X, signs, progress))
    else:
        bounds = _checked_costs(costs)
    frame = _checked_frame(X, signs)
    answer = _solve_lifted(frame, bounds, progress)
    if costs is not None and _no_better_than_flat(signs, bounds, answer):
        answer = _flat_answer(X, frame, bounds, answer, progress) or answer
    answer = _stretched(frame, bounds, answer)

    certificate = judge(frame.rows, costs, answer)
    report(1.0, {"duality_gap": certificate.duality_gap})
    weights, bias = frame.uncentred(answer.plane, X.shape[1])
    scores = signs * answer.margins
    return Solution(answer.alpha, weights, bias, scores, certificate, progress.steps)


@np.errstate(all="ignore")
def certify_linear(
    X: Matrix, signs: Floats, costs: Floats | None, alpha: Floats, weights: Floats, bias: float
) -> Certificate:
    """Judge another solver's answer by the standard that `solve_linear` is held to."""
    frame = Frame.of(X, signs)
    plane = frame.centred(weights, bias)
    implied = frame.rows.combine(alpha := feasible(alpha, signs, costs))[:-1]
    norms = float(weights @ weights), float(implied @ implied)
    return certify(alpha, signs, costs, frame.rows.margins(plane), *norms)


def _checked_costs(costs: Floats) -> Floats:
    for cost in (costs.min(), costs.max()):
        if not _SMALLEST <= cost <= _LARGEST:
            raise InvalidInput(
                f"C times a class weight is {cost:.3g}, and must be between {_SMALLEST:g} and "
                f'{_LARGEST:g}. Scale the features (scale: "standard") and use a C nearer to 1, '
                'or use C: "hard" to allow no row inside the margin.'
            )
    return np.array(costs, dtype=np.float64)


def _checked_frame(X: Matrix, signs: Floats) -> Frame:
    frame = Frame.of(X, signs)
    extent = frame.extents.max(initial=0.0)
    if extent != 0 and not _SMALLEST <= extent <= _LARGEST:
        size = "large" if extent > 1 else "small"
        raise InvalidInput(
            f"The features are too {size} for a linear SVM: the widest must vary by between "
            f'{_SMALLEST:g} and {_LARGEST:g}. Scale them, for example with scale: "standard".'
        )
    return frame


def _sufficient_cost(X: Matrix, signs: Floats, progress: Progress) -> float:
    """A cost at which the soft margin is exactly the hard one.

    The hard optimum has Σ α = |w|², so |w|² of any separating plane is above every multiplier.
    """
    frame = _checked_frame(X, signs)
    scales = frame.standardise()
    plane, _, margins = solve_rows(frame.rows, np.full(len(signs), _PARTING_COST), progress)
    if not margins.min() > 0.5:
        raise InvalidInput(
            "No straight boundary separates these classes, so there is no hard margin. "
            "Give C a number, such as 1, to allow rows inside the margin, or use a kernel."
        )
    weights = plane[:-1] / scales / margins.min()
    return min(2 * float(weights @ weights), _LARGEST**2.5)


def _flat_plane(signs: Floats, costs: Floats) -> tuple[float, float]:
    """The best bias for w = 0, and the total cost of the lighter class."""
    total, lead = float(costs.sum()), float(costs @ signs)
    bias = 0.0 if abs(lead) <= _ROUNDING * total else math.copysign(1.0, lead)
    return bias, float(min(costs @ (signs > 0), costs @ (signs < 0)))


def _solve_lifted(frame: Frame, costs: Floats, progress: Progress) -> Answer:
    """Solve, even where C is so small that w leaves no trace in the objective.

    While |w·x| stays under 1/2, the lighter class is all inside the margin, and α, w and the
    bias's distance from the flat one are proportional to C. So solve at the top of that range.
    """
    rows = frame.rows
    flat_bias, lighter = _flat_plane(rows.signs, costs)
    highest_score = 2 * lighter * float(frame.extents @ frame.extents)
    if not 0 < highest_score < 1 / 4:
        return solve_rows(rows, costs, progress)
    lift = 2.0 ** math.floor(-math.log2(2 * highest_score))
    plane, alpha, _ = solve_rows(rows, costs * lift, progress)
    plane = np.append(plane[:-1] / lift, flat_bias + (plane[-1] - flat_bias) / lift)
    return Answer(plane, alpha / lift, rows.margins(plane))


def _no_better_than_flat(signs: Floats, costs: Floats, answer: Answer) -> bool:
    _, lighter = _flat_plane(signs, costs)
    return bool(costs @ np.maximum(1 - answer.margins, 0) >= 2 * lighter * (1 - LINEAR_TOLERANCE))


def _flat_answer(
    X: Matrix, frame: Frame, costs: Floats, answer: Answer, progress: Progress
) -> Answer | None:
    """The answer w = 0, if some multipliers prove it optimal.

    Neither |w| nor the objective can tell 0 from a tiny w. But whether such multipliers exist
    depends neither on the units nor on the size of C, so both can be chosen to make it plain.
    """
    signs = frame.rows.signs
    bias, lighter = _flat_plane(signs, costs)
    alpha = answer.alpha if bias else costs
    if bias and not _cancels(frame, alpha, lighter):
        standard = Frame.of(X, signs)
        standard.standardise()
        lift = 2.0 ** round(math.log2(100 / lighter))
        alpha = solve_rows(standard.rows, costs * lift, progress).alpha / lift
    if not _cancels(frame, alpha, lighter):
        return None
    return Answer(np.append(np.zeros(len(frame.terms)), bias), alpha, signs * bias)


def _cancels(frame: Frame, alpha: Floats, lighter: float) -> bool:
    """Whether Aᵀα = 0, with the lighter class at its bound."""
    total = alpha.sum()
    allowed = _ROUNDING * total * np.append(frame.extents, 1.0)
    full = total >= 2 * lighter * (1 - _ROUNDING)
    return bool(full and (np.abs(frame.rows.combine(alpha)) <= allowed).all())


def _stretched(frame: Frame, costs: Floats, answer: Answer) -> Answer:
    """Lengthen the plane a hair where a large C would multiply the rounding in margins of 1."""
    plane, alpha, margins = answer
    rounding = 4 * _EPSILON * (np.abs(plane[:-1]) @ frame.extents + abs(plane[-1]))
    close = np.flatnonzero((margins > 1 - _MOST_STRETCH) & (margins < 1 + rounding))
    shortfalls = 1 + rounding - margins[close]
    if not plane[:-1].any() or costs[close] @ shortfalls <= _MOST_STRETCH * alpha.sum() / 2:
        return answer
    plane = plane * (1 + min(shortfalls.max() + rounding, _MOST_STRETCH))
    return Answer(plane, alpha, frame.rows.margins(plane))
