"""From log odds to probabilities that agree with the label."""

import numpy as np

from marginline.numerics.arrays import Floats, Ints
from marginline.numerics.parallel import slices

# No pair is taken as certain, so that rounding cannot bring a class to 0 or below.
LEAST_CHANCE = 1e-7
# How far the label stays above the classes that it is pooled with, as a share of its probability.
LEAD = 1e-9
_CELLS_AT_ONCE = 1 << 18


def logistic(log_odds: Floats) -> Floats:
    chances: Floats = np.exp(-np.logaddexp(0, -log_odds))
    return chances


def normalised(log_odds: Floats) -> Floats:
    """(rows, classes): each class's chance against the rest, scaled to a sum of 1."""
    log_chances = -np.logaddexp(0, -log_odds)
    chances: Floats = np.exp(log_chances - log_chances.max(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    return chances


def coupled(log_odds: Floats, classes: int) -> Floats:
    """(rows, classes) from (rows, pairs), by the second method of Wu, Lin and Weng (2004).

    With r[i, j] the chance that class i beats class j, it is the p of sum 1 that minimises the sum
    of (r[j, i] p[i] - r[i, j] p[j])², which is p·Qp. There Qp is the same for every class, so p is
    a multiple of the solution of (Q + 1) x = 1, and that matrix is positive definite.
    """
    earlier, later = np.triu_indices(classes, 1)
    diagonal = np.arange(classes)
    solutions = np.empty((len(log_odds), classes))
    for rows in slices(len(log_odds), _CELLS_AT_ONCE // classes**2 + 1):
        later_wins = logistic(log_odds[rows]).clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
        beats = np.zeros((len(later_wins), classes, classes))
        beats[:, later, earlier], beats[:, earlier, later] = later_wins, 1 - later_wins
        system = 1 - beats * beats.transpose(0, 2, 1)
        system[:, diagonal, diagonal] += (beats**2).sum(axis=1)
        solutions[rows] = np.linalg.solve(system, np.ones((1, classes, 1)))[..., 0]
    probabilities: Floats = solutions / solutions.sum(axis=1, keepdims=True)
    return probabilities


def with_label_on_top(probabilities: Floats, codes: Ints) -> Floats:
    """The nearest probabilities in which each row's label is strictly the highest.

    The label is pooled with its rivals, highest first, for as long as that raises the pool's mean.
    """
    own = probabilities[np.arange(len(codes)), codes][:, None]
    contested = np.flatnonzero((probabilities >= own).sum(axis=1) > 1)
    if not len(contested):
        return probabilities
    rivals, label = probabilities[contested], (np.arange(len(contested)), codes[contested])
    rivals[label] = 0
    pools = own[contested] + np.sort(rivals)[:, :0:-1].cumsum(axis=1)
    level = (pools / np.arange(2, rivals.shape[1] + 1)).max(axis=1, keepdims=True)
    pooled = np.minimum(rivals, level * (1 - LEAD))
    pooled[label] = 1 - pooled.sum(axis=1)
    agreeing = probabilities.copy()
    agreeing[contested] = pooled
    return agreeing
