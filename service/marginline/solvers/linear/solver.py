"""The solver's two entry points, and the checks on their input."""

import numpy as np

from marginline.errors import InvalidInput
from marginline.numerics.arrays import Floats, Matrix
from marginline.solvers.certificate import certify, feasible
from marginline.solvers.linear.flat import solve_soft
from marginline.solvers.linear.frame import Frame
from marginline.solvers.linear.hard import sufficient_cost
from marginline.solvers.linear.problem import Answer, Progress, judge
from marginline.solvers.solution import Certificate, Report, Solution, silent

_EPSILON = float(np.finfo(np.float64).eps)
# Within this range of costs and units, no product in the solver overflows.
_SMALLEST, _LARGEST = 1e-50, 1e50
_MOST_STRETCH = 1e-9


@np.errstate(all="ignore")
def solve_linear(
    X: Matrix, signs: Floats, costs: Floats | None, report: Report = silent
) -> Solution:
    """Minimise |w|²/2 + Σ C_i max(0, 1 − y_i (w·x_i + b)); with no `costs`, the hard margin.

    `X` is (rows, terms), dense or sparse. `signs` are ±1, with both present, and `costs` above 0.
    """
    progress = Progress(report)
    if costs is None:
        bounds = np.full(len(signs), sufficient_cost(_checked_frame(X, signs), progress))
    else:
        bounds = _checked_costs(costs)
    frame = _checked_frame(X, signs)
    answer = _stretched(frame, bounds, solve_soft(X, frame, bounds, progress))

    # The finish can fit α to the very rounding of Aᵀα, which would otherwise pass for a proof.
    noise = (_EPSILON / 4 * np.linalg.norm(answer.alpha) * np.linalg.norm(frame.extents)) ** 2
    certificate = judge(frame.rows, costs, answer, float(noise))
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
    return np.require(costs, np.float64, ["C", "W"])  # one array type, so one compilation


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
