"""An RBF sum on a grid.

exp(-|p - v|²) is a factor for x times a factor for y. So a grid takes an exponential for each
tick and vector, not for each point and vector, and the rest is one matrix product.
"""

import numpy as np

from marginline.numerics import parallel
from marginline.numerics.arrays import Floats

_VECTORS_AT_ONCE, _LANES = 512, 8
# Smaller factors count as 0, as their products would be subnormal, which processors are slow at.
_LEAST_EXPONENT = -200.0


def rbf_on_grid(gamma: float, vectors: Floats, weights: Floats, xs: Floats, ys: Floats) -> Floats:
    """(len(ys), len(xs)): Σ weight · K((x, y, 0), vector), for vectors of three terms."""
    pieces = parallel.slices(len(weights), _VECTORS_AT_ONCE)

    def factors(ticks: Floats, places: Floats) -> Floats:
        with np.errstate(over="ignore"):
            exponents = -gamma * np.subtract.outer(ticks, places) ** 2
        found: Floats = np.zeros_like(exponents)
        np.exp(exponents, out=found, where=exponents > _LEAST_EXPONENT)
        return found

    def lane(first: int) -> Floats:
        total = np.zeros((len(ys), len(xs)))
        for piece in pieces[first::_LANES]:
            x, y, height = vectors[piece].T
            amplitudes = weights[piece] * factors(np.zeros(1), height)
            total += (amplitudes * factors(ys, y)) @ factors(xs, x).T
        return total

    return sum(parallel.each(lane, range(min(_LANES, len(pieces)))), np.zeros((len(ys), len(xs))))
