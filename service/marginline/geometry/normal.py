"""The normal plane: it holds a boundary's normal, so distances from the boundary stay true."""

import numpy as np

from marginline.geometry.plane import Plane, project
from marginline.model import LinearScorer, Model
from marginline.model.scorers import lengths
from marginline.numerics.arrays import Floats, Matrix, is_sparse

_MOST_TERMS_SOLVED_DIRECTLY = 128
_ROUNDING = 1e-14


def normal_plane(model: Model, separator: int, X: Matrix) -> Plane:
    """The plane for one linear separator, turned to show the most of the rows `X`."""
    scorer = model.scorer
    assert isinstance(scorer, LinearScorer)
    length = scorer.lengths[separator]
    normal = scorer.weights[separator] / length
    mean = model.extent.mean
    origin = mean - normal * (scorer.scores(mean[None])[0, separator] / length)
    has_room = len(normal) > 1
    axes = np.array([normal, _greatest_spread(X, normal) if has_room else np.zeros(1)])

    points = project(X, origin, axes)
    if model.support is not None:
        members = model.support.members[separator].indexes
        points = np.vstack([points, project(model.support.rows.X, origin, axes)[members]])
    ranges = np.column_stack([points.min(axis=0), points.max(axis=0)])
    if np.abs(ranges[1]).max() <= _ROUNDING * (
        np.abs(axes[1]) @ np.abs(origin) + np.ptp(ranges[0])
    ):
        ranges[1] = 0  # no spread, so the window must not magnify noise
    names = "distance from the boundary", "direction of greatest spread" if has_room else None
    return Plane("normal", names, origin, axes, {}, ranges)


def _greatest_spread(X: Matrix, normal: Floats) -> Floats:
    """The first principal axis at right angles to `normal`, its largest loading positive."""
    if not is_sparse(X):
        X = X - X[0]
    X = X / (abs(X).max() or 1)
    terms = len(normal)

    def across(vectors: Floats) -> Floats:
        return vectors - np.multiply.outer(normal, normal @ vectors)

    def scatter(vectors: Floats) -> Floats:
        # `normal` gets a negative eigenvalue, so it loses even where the rows have no spread.
        inside = across(vectors)
        along = X @ inside
        return across(X.T @ (along - along.mean(axis=0))) - (vectors - inside)

    if terms <= _MOST_TERMS_SOLVED_DIRECTLY:
        vectors = np.linalg.eigh(scatter(np.eye(terms)))[1]
    else:
        from scipy.sparse.linalg import LinearOperator, eigsh

        # The shift keeps the relative tolerance within reach when the top eigenvalue is 0.
        shifted = LinearOperator((terms, terms), lambda v: scatter(v) + 1e-6 * v, dtype=float)
        start = np.random.default_rng(0).normal(size=terms)
        vectors = eigsh(shifted, k=1, which="LA", v0=start, tol=1e-7, ncv=12)[1]
    direction = across(across(vectors[:, -1]))
    largest = direction[np.abs(direction).argmax()]
    unit: Floats = direction / np.copysign(lengths(direction), largest)
    return unit
