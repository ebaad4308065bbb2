"""Totals by class of scores that come one for each pair of classes."""

import numpy as np

from marginline.numerics.arrays import Floats
from marginline.numerics.compiled import vectorised


@vectorised
def signed_totals(scores: Floats, classes: int, bound: float) -> tuple[Floats, Floats]:
    """How many of each class's scores are above 0, and their sum with each held within `bound`.

    A pair counts for its second class and against its first. The pairs come in sorted order.
    """
    above, sums = np.zeros((len(scores), classes)), np.zeros((len(scores), classes))
    for row in range(len(scores)):
        start = 0
        for first in range(classes - 1):
            pairs = scores[row, start:]
            their_above, their_sums = above[row, first + 1 :], sums[row, first + 1 :]
            own_above = own_sum = 0.0
            for second in range(len(their_sums)):
                is_above, score = pairs[second] > 0, min(max(pairs[second], -bound), bound)
                their_above[second] += is_above
                their_sums[second] += score
                own_above += is_above
                own_sum += score
            above[row, first] -= own_above
            sums[row, first] -= own_sum
            start += len(their_sums)
    return above, sums
