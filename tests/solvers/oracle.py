"""Independent answers for the linear SVM: Clarabel's optimum, and the gap in long arithmetic."""

import clarabel
import numpy as np
from scipy import sparse


def centred(X):
    """The rows about their mean, in extended precision, and that mean."""
    X = (X.toarray() if sparse.issparse(X) else X).astype(np.longdouble)
    mean = X[0] + (X - X[0]).mean(axis=0)
    return X - mean, mean


def objective(X, signs, costs, weights, bias):
    """The primal value. With no costs, that of the plane stretched until it is feasible."""
    weights = weights.astype(np.longdouble)
    margins = signs * (X @ weights + bias)
    if costs is None:
        return weights @ weights / margins.min() ** 2 / 2 if margins.min() > 0 else np.inf
    return weights @ weights / 2 + costs @ np.maximum(1 - margins, 0)


def best_objective(X, signs, costs, weights):
    """The least primal value over all biases, for rows so far out that a double cannot hold it."""
    scores = X @ weights.astype(np.longdouble)
    if costs is None:
        biases = [-(scores[signs > 0].min() + scores[signs < 0].max()) / 2]
    else:
        # The slope in b starts at minus the positive class's cost, and rises at each row's kink.
        kinks = signs - scores
        order = np.argsort(kinks)
        turn = np.searchsorted(np.cumsum(costs[order]), costs[signs > 0].sum() * (1 - 1e-13))
        ends = kinks[order[turn : turn + 2]]
        biases = [*ends, ends.mean()]
    return min(objective(X, signs, costs, weights, bias) for bias in biases)


def lower_bound(X, signs, costs, alpha):
    """The dual value of multipliers that must be feasible."""
    assert alpha.min() >= 0
    assert costs is None or (alpha <= costs).all()
    assert abs(alpha @ signs) <= 1e-11 * alpha.sum()
    implied = X.T @ (alpha.astype(np.longdouble) * signs)
    return alpha.sum() - implied @ implied / 2


def clarabel_plane(X, signs, costs, targets=1.0):
    """Clarabel's (w, b), from the problem as the textbooks state it."""
    rows, terms = X.shape
    slacks = 0 if costs is None else rows
    signed = sparse.diags_array(signs) @ sparse.csr_array(X.astype(np.float64))
    constraints = sparse.hstack([signed, signs[:, None], sparse.eye_array(rows, slacks)])
    positive = sparse.eye_array(slacks, terms + 1 + slacks, k=terms + 1)
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads = False, 1
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-11
    answer = clarabel.DefaultSolver(
        sparse.diags_array(np.r_[np.ones(terms), np.zeros(1 + slacks)]).tocsc(),
        np.r_[np.zeros(terms + 1), [] if costs is None else costs],
        -sparse.vstack([constraints, positive]).tocsc(),
        np.r_[-targets * np.ones(rows), np.zeros(slacks)],
        [clarabel.NonnegativeConeT(rows + slacks)],
        settings,
    ).solve()
    return np.array(answer.x[:terms]), answer.x[terms]
