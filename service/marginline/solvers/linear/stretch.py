"""A large C multiplies the rounding in margins that should be exactly at their targets.

A plane that is longer by a hair carries them all just past, where they cost nothing.
"""

from marginline.numerics.arrays import Floats
from marginline.numerics.compiled import compiled
from marginline.solvers.certificate import EPSILON
from marginline.solvers.hinge import PlainLoss

_MOST_STRETCH = 1e-9


@compiled
def stretch_for(
    loss: PlainLoss, extents: Floats, plane: Floats, alpha: Floats, margins: Floats
) -> float:
    """The factor for the plane, which is 1 unless the rounding would show in the gap."""
    rounding = 4 * EPSILON * (reach(plane, extents) + abs(plane[-1]))
    at_risk = worst = total = 0.0
    for i in range(len(margins)):
        share = margins[i] / loss.targets[i]
        total += alpha[i]
        if 1 - _MOST_STRETCH < share < 1 + rounding:
            at_risk += loss.costs[i] * (1 + rounding - share)
            worst = max(worst, 1 + rounding - share)
    return 1 + min(worst + rounding, _MOST_STRETCH) if at_risk > _MOST_STRETCH * total / 2 else 1.0


@compiled
def reach(plane: Floats, extents: Floats) -> float:
    """How far the weights can move a score, given how far each term extends."""
    total = 0.0
    for term in range(len(plane) - 1):
        total += abs(plane[term]) * extents[term]
    return total
