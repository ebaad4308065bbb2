"""Seeded random orders, for compiled code."""

import numpy as np
from numpy.typing import NDArray

from marginline.numerics.compiled import compiled

RowOrder = NDArray[np.uint32]

_u = np.uint64


@compiled
def shuffled(rows: int, key: np.uint64, turn: int) -> RowOrder:
    """Fisher and Yates's shuffle, drawing from SplitMix64. Each turn has an order of its own."""
    order = np.empty(rows, np.uint32)
    state = _mix(key + _u(turn))
    for row in range(rows):
        state += _u(0x9E3779B97F4A7C15)
        place = ((_mix(state) >> _u(32)) * _u(row + 1)) >> _u(32)
        order[row] = order[place]
        order[place] = row
    return order


@compiled
def _mix(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> _u(30))) * _u(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> _u(27))) * _u(0x94D049BB133111EB)
    return bits ^ (bits >> _u(31))
