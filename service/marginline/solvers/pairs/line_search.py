"""The lowest point of the objective along a move.

Its slope rises steadily, and jumps wherever a row crosses the margin. So the point is a weighted
median of the crossings, and partitioning finds it with no need to sort them.
"""

from typing import NamedTuple

import numpy as np

from marginline.numerics.arrays import Floats, Ints
from marginline.numerics.compiled import compiled, inlined


class Crossings(NamedTuple):
    """The rows that a whole move takes across the margin. There is room for every row."""

    numbers: Ints
    times: Floats  # by row number: the share of the move at which it crosses
    jumps: Floats  # by row number: what that adds to the slope


@compiled
def room_for_crossings(rows: int) -> Crossings:
    return Crossings(np.empty(rows, np.int64), np.empty(rows), np.empty(rows))


@inlined
def lowest_point(
    crossings: Crossings, count: int, slope: float, curvature: float
) -> tuple[float, int, bool]:
    """The share of the move to make, how many rows cross, and whether one stops on the margin.

    `numbers` is reordered to begin with those that cross, and then the one that stops.
    """
    numbers, times, jumps = crossings
    crossed, share, is_stopped = 0, 1.0, False
    while crossed < count:
        _swap(numbers, (crossed + count) // 2, count - 1)
        pivot = numbers[count - 1]
        time, gain, earlier = times[pivot], jumps[pivot], crossed
        for at in range(crossed, count - 1):  # with no branch, which would often be mispredicted
            number = numbers[at]
            _swap(numbers, at, earlier)
            is_earlier = times[number] < time
            gain += jumps[number] * is_earlier
            earlier += is_earlier
        _swap(numbers, earlier, count - 1)
        if slope + gain + curvature * time < 0:
            crossed, slope = earlier + 1, slope + gain
        else:
            count, share, is_stopped = earlier, time, True
    if slope + curvature * share > 0:
        return -slope / curvature, crossed, False
    return share, crossed, is_stopped


@inlined
def _swap(numbers: Ints, i: int, j: int) -> None:
    first, second = np.uint64(i), np.uint64(j)  # which Numba need not check for a minus
    numbers[first], numbers[second] = numbers[second], numbers[first]
