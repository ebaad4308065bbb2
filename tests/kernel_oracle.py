"""Kernel SVMs stated in the plainest way, to judge the quick code by."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from marginline.numerics.arrays import dense


def kernel_matrix(kernel, X, vectors):
    X, vectors = dense(X), dense(vectors)
    if kernel.name == "rbf":
        return np.exp(-kernel.gamma * cdist(X, vectors, "sqeuclidean"))
    return (kernel.gamma * X @ vectors.T + kernel.coef0) ** kernel.degree


def scores_at(points, solution, X, signs, kernel):
    support = solution.alpha > 0
    beta = (solution.alpha * signs)[support]
    return kernel_matrix(kernel, points, X[support]) @ beta + solution.bias


def tight_svc_scores(points, X, signs, costs, kernel):
    svc = SVC(
        kernel=kernel.name, gamma=kernel.gamma, degree=kernel.degree, coef0=kernel.coef0, tol=1e-5
    )
    return svc.fit(X, signs, sample_weight=costs).decision_function(points)


def assert_optimal(solution, X, signs, costs, kernel):
    """The certificate, worked out again from the multipliers alone."""
    alpha, scores = solution.alpha, scores_at(X, solution, X, signs, kernel)
    assert solution.certificate.converged
    assert ((alpha >= 0) & (alpha <= costs)).all()
    assert abs(alpha @ signs) <= 1e-10 * alpha.sum()
    np.testing.assert_allclose(solution.scores, scores, rtol=1e-5, atol=1e-5)

    margins = signs * scores
    assert (margins[alpha < costs] > 1 - 1.01e-3).all()
    assert (margins[alpha > 0] < 1 + 1.01e-3).all()
    squared_norm = (alpha * signs) @ (scores - solution.bias)
    primal = squared_norm / 2 + costs @ np.maximum(1 - margins, 0)
    np.testing.assert_allclose(solution.certificate.objective, primal, rtol=1e-4)
    assert primal - (alpha.sum() - squared_norm / 2) <= 1.01e-3 * primal


def wavy_classes(seed, rows, terms, noise=0.5):
    """Two overlapping classes with a curved boundary."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, terms))
    signs = np.sign(X[:, 0] + np.sin(3 * X[:, -1]) + noise * random.normal(size=rows))
    signs[:2] = -1, 1
    return X, signs
