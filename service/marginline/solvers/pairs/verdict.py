"""Whether a linear method's answer for one pair can stand without the general solver."""

import numpy as np

from marginline.numerics.arrays import Floats
from marginline.numerics.compiled import compiled
from marginline.solvers.certificate import (
    LINEAR_TOLERANCE,
    bias_limits,
    middle,
    noise_allowance,
    objective_and_gap,
)
from marginline.solvers.hinge import PlainLoss
from marginline.solvers.linear.stretch import reach, stretch_for

# Of how far the weights can move a score. Outside these, rounding blurs who is on the margin.
_LEAST_REACH, _MOST_REACH = 1e-3, 1e5


@compiled
def finish(
    loss: PlainLoss,
    extents: Floats,
    alpha: Floats,
    implied: Floats,
    plane: Floats,
    margins: Floats,
    tolerance: float,
) -> tuple[float, float]:
    """Put the last touches to a plane and its margins, and give the objective and the gap.

    `implied` is Aᵀα. The gap is 1 unless each margin is within `tolerance` of where its multiplier
    requires. So it is if it would allow w = 0, which needs another proof.
    """
    least, greatest = bias_limits(loss, alpha, margins)
    # With no multiplier strictly between its bounds, any bias in an interval is optimal.
    shift = middle(least, greatest) if least < greatest else 0.0
    stretch = stretch_for(loss, extents, plane, alpha, margins)
    for term in range(len(plane)):
        plane[term] *= stretch
    plane[-1] += shift
    for i in range(len(margins)):
        margins[i] = stretch * margins[i] + shift * loss.signs[i]

    norm = np.dot(plane[:-1], plane[:-1])
    dual_norm = np.dot(implied[:-1], implied[:-1]) + noise_allowance(alpha, extents)
    objective, gap = objective_and_gap(loss, alpha, margins, plane[-1], norm, dual_norm)
    is_sharp = least - greatest <= 2 * tolerance and norm > 4 * LINEAR_TOLERANCE * objective
    return objective, gap if is_sharp and _LEAST_REACH < reach(
        plane, extents
    ) < _MOST_REACH else 1.0
