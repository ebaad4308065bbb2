"""Platt's sigmoids, which turn an SVM's scores into probabilities, fitted to held-out rows."""

import numpy as np

from marginline.learn.scored import Scored, own_separators
from marginline.learn.split import by_class
from marginline.model.heads import Head
from marginline.model.heads.calibration import Calibration
from marginline.numerics.arrays import Flags, Floats

# For scores of spread 1. A slope of 0 or less would let a probability contradict its label.
_LEAST_SLOPE = 1e-6
_MOST_STEPS = 100


def calibration(head: Head, held_out: Scored) -> Calibration:
    """Class weights play no part: a probability is of the rows as they come."""
    assert held_out.own_scores is not None
    own, members = own_separators(head).tolist(), by_class(held_out.codes, len(head.classes))
    weights = np.ones(len(held_out.codes)) if held_out.weights is None else held_out.weights
    sigmoids = []
    for index, sides in enumerate(head.sides):
        codes = [code for code in sides if code is not None]
        rows = np.concatenate([members[code] for code in codes])
        scores = [held_out.own_scores[members[code], own[code].index(index)] for code in codes]
        is_positive = held_out.codes[rows] == sides.positive
        sigmoids.append(_sigmoid(np.concatenate(scores), is_positive, weights[rows]))
    return Calibration(*np.array(sigmoids).T.copy())


def _sigmoid(scores: Floats, is_positive: Flags, weights: Floats) -> tuple[float, float]:
    """The slope and offset of least log loss, with Platt's targets a little short of 0 and 1."""
    if is_positive.all() or not is_positive.any():
        return 1.0, 0.0
    weights = weights * max(len(weights) / weights.sum(), 1)  # small weights are no less evidence
    positive, negative = weights[is_positive].sum(), weights[~is_positive].sum()
    targets = np.where(is_positive, (positive + 1) / (positive + 2), 1 / (negative + 2))
    centre, spread = float(np.median(scores)), float(scores.std()) or 1.0
    terms = np.array([(scores - centre) / spread, np.ones(len(scores))])
    prior = float(np.log(weights @ targets / (weights @ (1 - targets))))
    slope, offset = _logistic_regression(terms, targets, weights / weights.sum(), prior)
    if not slope > _LEAST_SLOPE:
        slope, offset = _LEAST_SLOPE, prior
    return slope / spread, offset - slope * centre / spread


def _logistic_regression(terms: Floats, targets: Floats, shares: Floats, prior: float) -> Floats:
    """Newton's method, with each step halved until it lowers the loss."""

    def loss(at: Floats) -> float:
        logits = at @ terms
        return float(shares @ (np.logaddexp(0, logits) - targets * logits))

    point = np.array([0.0, prior])
    current = loss(point)
    for _ in range(_MOST_STEPS):
        outputs = (1 + np.tanh(point @ terms / 2)) / 2
        gradient = terms @ (shares * (outputs - targets))
        curvature = (terms * shares * outputs * (1 - outputs)) @ terms.T + 1e-12 * np.eye(2)
        step = np.linalg.solve(curvature, gradient)
        while gradient @ step > 1e-13 and (lower := loss(point - step)) > current:
            step /= 2
        if not gradient @ step > 1e-13:
            break
        point, current = point - step, lower
    return point
