"""How a perceptron's weights stand against labelled rows, for each activation."""

import math
from typing import NamedTuple

import numpy as np

from marginline.numerics import parallel
from marginline.numerics.arrays import Floats, Ints, Matrix
from marginline.numerics.statistics import CELLS_IN_CACHE
from marginline.solvers.epoch import Examples, measure


class Standing(NamedTuple):
    error: float  # NaN on overflow
    least_scores: Floats  # (units,); above 0 where a unit separates the rows
    is_settled: bool  # no row would move the weights


def sigmoid_standing(rows: Examples, weights: Floats) -> Standing:
    """The error is the mean of (y − o)² over rows and units. There is always more to learn."""
    least = np.empty(len(weights))
    return Standing(measure(*rows, weights, least), least, is_settled=False)


@np.errstate(all="ignore")
def step_standing(X: Matrix, codes: Ints, weights: Floats) -> Standing:
    """The error is the share of rows whose label is wrong.

    With many units the top score can name the right class while a unit is still mistaken.
    """
    units, slopes = len(weights), weights[:, :-1].T.copy()
    positives = np.arange(units) + (units == 1)
    wrong, least, is_settled = 0, np.full(units, np.inf), True
    is_finite = np.isfinite(weights).all()
    parts = parallel.slices(len(codes), CELLS_IN_CACHE // units + 1)
    for part in parts:
        rows = X if len(parts) == 1 else X[part]  # a slice of sparse rows is a copy
        scores = rows @ slopes + weights[:, -1]
        outputs, targets = scores > 0, codes[part, None] == positives
        labels = outputs[:, 0] if units == 1 else scores.argmax(axis=1)
        wrong += int(np.count_nonzero(labels != codes[part]))
        least = np.minimum(least, np.where(targets, scores, -scores).min(axis=0))
        is_settled &= np.array_equal(outputs, targets)
        is_finite &= np.isfinite(scores).all()
    return Standing(wrong / len(codes) if is_finite else math.nan, least, is_settled)
