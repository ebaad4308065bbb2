"""The planes that are true for every row: x is its distance from a boundary, or its score."""

from dataclasses import replace

import numpy as np

from marginline.geometry.plane import Plane, ranges_of, with_support
from marginline.model import LinearScorer, Model, Rows
from marginline.model.scorers import lengths
from marginline.numerics.arrays import Floats, Matrix, is_sparse

_MOST_TERMS_SOLVED_DIRECTLY = 128
_ROUNDING = 1e-14
_SPREAD = "direction of greatest spread"


def normal_plane(model: Model, separator: int, sample: Rows) -> Plane:
    """The plane for one linear separator, turned to show the most of `sample`."""
    scorer = model.scorer
    assert isinstance(scorer, LinearScorer)
    length = scorer.lengths[separator]
    normal = scorer.weights_of(separator) / length
    mean = model.extent.mean
    origin = mean - normal * (scorer.scores(mean[None])[0, separator] / length)
    has_room = len(normal) > 1
    axes = np.array([normal, _greatest_spread(sample.X, normal) if has_room else np.zeros(1)])
    names = "distance from the boundary", _SPREAD if has_room else None
    plane = Plane("normal", names, origin, axes)
    return replace(plane, ranges=_ranges(plane, with_support(model, separator, sample)))


def score_plane(model: Model, separator: int, sample: Rows) -> Plane:
    """The scores of one separator, against the direction in which `sample` spreads most."""
    axes, scorer = np.zeros((2, model.encoder.width)), model.scorer.only([separator])
    axes[1] = _greatest_spread(sample.X, axes[0])
    plane = Plane("score", ("score", _SPREAD), model.extent.mean, axes, scorer=scorer)
    ranges = _ranges(plane, with_support(model, separator, sample))
    level = model.margin_levels[separator] or 0
    ranges[0] = min(ranges[0, 0], -level), max(ranges[0, 1], level)
    return replace(plane, ranges=ranges)


def prediction_plane(model: Model) -> Plane:
    """A regression's labels against its predictions, with one range for both."""
    names = f"predicted {model.head.label}", model.head.label
    axes = np.zeros((2, model.encoder.width))
    plane = Plane("score", names, model.extent.mean, axes, scorer=model.scorer, shows_label=True)
    points = np.vstack([plane.place(rows) for rows in with_support(model, 0, model.sample)])
    return replace(plane, ranges=np.array([[points.min(), points.max()]] * 2))


def _ranges(plane: Plane, shown: list[Rows]) -> Floats:
    ranges = ranges_of(np.vstack([plane.place(rows) for rows in shown]))
    size = np.abs(plane.axes[1]) @ np.abs(plane.origin) + np.ptp(ranges[0]) * plane.axes[0].any()
    if np.abs(ranges[1]).max() <= _ROUNDING * size:
        ranges[1] = 0  # no spread, so the window must not magnify noise
    return ranges


def _greatest_spread(X: Matrix, normal: Floats) -> Floats:
    """The first principal axis at right angles to `normal`, its largest loading positive.

    `normal` is a unit vector, or zero to leave every direction open.
    """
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
