"""Platt's sigmoid for one separator. It is compiled, as a model may have thousands."""

import math

import numpy as np

from marginline.numerics.arrays import Flags, Floats
from marginline.numerics.compiled import compiled

# For scores of spread 1. A slope of 0 or less would let a probability contradict its label.
_LEAST_SLOPE = 1e-6
_MOST_STEPS = 100
_LEAST_GAIN = 1e-13
_RIDGE = 1e-12


def fit_sigmoid(scores: Floats, is_positive: Flags, weights: Floats) -> tuple[float, float]:
    """The slope and offset of least log loss, with Platt's targets a little short of 0 and 1."""
    if not 0 < np.count_nonzero(is_positive) < len(scores):
        return 1.0, 0.0
    weights = weights * max(len(weights) / weights.sum(), 1)  # small weights are no less evidence
    positive, negative = weights @ is_positive, weights @ ~is_positive
    targets = np.where(is_positive, (positive + 1) / (positive + 2), 1 / (negative + 2))
    centre = float(np.partition(scores, len(scores) // 2)[len(scores) // 2])
    spread, shares = float(scores.std()) or 1.0, weights / (positive + negative)
    prior = math.log(shares @ targets / (shares @ (1 - targets)))
    slope, offset = _logistic_regression((scores - centre) / spread, targets, shares, prior)
    if not slope > _LEAST_SLOPE:
        slope, offset = _LEAST_SLOPE, prior
    return slope / spread, offset - slope * centre / spread


@compiled
def _logistic_regression(
    scores: Floats, targets: Floats, shares: Floats, prior: float
) -> tuple[float, float]:
    """Newton's method, with each step halved until it lowers the loss."""
    slope, offset, length = 0.0, prior, 1.0
    loss, slope_step, offset_step, gain = _newton(scores, targets, shares, slope, offset)
    for _ in range(_MOST_STEPS):
        if not length * gain > _LEAST_GAIN:
            break
        trial = slope - length * slope_step, offset - length * offset_step
        there = _newton(scores, targets, shares, *trial)
        if there[0] <= loss:
            (slope, offset), (loss, slope_step, offset_step, gain), length = trial, there, 1.0
        else:
            length /= 2
    return slope, offset


@compiled
def _newton(
    scores: Floats, targets: Floats, shares: Floats, slope: float, offset: float
) -> tuple[float, float, float, float]:
    """The loss, Newton's step in the slope and in the offset, and the gradient along that step."""
    loss = by_slope = by_offset = mixed = 0.0
    slope_curvature = offset_curvature = _RIDGE
    for i, score in enumerate(scores):
        logit = slope * score + offset
        odds = math.exp(-abs(logit))
        loss += shares[i] * (max(logit, 0.0) + math.log1p(odds) - targets[i] * logit)
        error = shares[i] * ((1.0 if logit > 0 else odds) / (1 + odds) - targets[i])
        curvature = shares[i] * odds / (1 + odds) ** 2
        by_slope += error * score
        by_offset += error
        slope_curvature += curvature * score * score
        mixed += curvature * score
        offset_curvature += curvature
    determinant = slope_curvature * offset_curvature - mixed * mixed
    slope_step = (by_slope * offset_curvature - by_offset * mixed) / determinant
    offset_step = (by_offset * slope_curvature - by_slope * mixed) / determinant
    return loss, slope_step, offset_step, by_slope * slope_step + by_offset * offset_step
