"""Which two features best part the classes. A regression's classes are its label's quartiles.

A pair is judged by how pure the classes are in a coarse grid over it, which sees rings and
chequerboards as well as a gap between means.
"""

import math

import numpy as np

from marginline.model import Model
from marginline.numerics.arrays import Floats, Ints, Matrix, dense, is_sparse

_SHORTLIST = 24
_MOST_BINS = 8
# Each feature's own worth counts a little, to choose among pairs that do about equally well.
_OWN_WEIGHT = 0.25


def best_feature(model: Model, names: list[str]) -> str:
    """The one of `names` that does best alone."""
    pair, codes = best_features(model, names, None), _classes(model)
    columns = dense(model.sample.X[:, [model.encoder.numeric[name] for name in pair]]).T
    return pair[_impurity(_binned(columns, _MOST_BINS), _MOST_BINS, codes).argmin()]


def best_features(model: Model, names: list[str], given: str | None) -> list[str]:
    """Two of `names`, in their order, of which `given` is one."""
    if len(names) <= 2:
        return names
    X, codes = model.sample.X, _classes(model)
    terms = np.array([model.encoder.numeric[name] for name in names])
    shortlist = np.arange(len(names))
    if len(names) > _SHORTLIST:
        worth = _explained_variance(X, codes)[terms]
        if given is not None:
            worth[names.index(given)] = np.inf
        shortlist = np.sort(np.argsort(-worth, kind="stable")[:_SHORTLIST])

    bins = min(max(math.isqrt(len(codes) // 6), 2), _MOST_BINS)
    binned = _binned(dense(X[:, terms[shortlist]]).T, bins)
    first, second = np.triu_indices(len(shortlist), 1)
    own = _impurity(binned, bins, codes)
    impurity = _impurity(binned[first] * bins + binned[second], bins**2, codes)
    impurity += _OWN_WEIGHT * (own[first] + own[second])
    pairs = shortlist[np.column_stack([first, second])]
    if given is not None:
        impurity[(pairs != names.index(given)).all(axis=1)] = np.inf
    return [names[index] for index in pairs[impurity.argmin()]]


def _classes(model: Model) -> Ints:
    sample = model.sample
    if sample.values is None:
        return model.head.shown_as(sample, model.predict)
    quartiles: Ints = _binned(sample.values[None], 4)[0]
    return quartiles


def _explained_variance(X: Matrix, codes: Ints) -> Floats:
    """For each column, the share of its variance that lies between the classes' means."""
    if not is_sparse(X):
        X = X - X[0]
    peaks = dense(abs(X).max(axis=0)).ravel()
    X = X / np.where(peaks > 0, peaks, 1)
    members = np.eye(codes.max() + 1)[codes]
    counts = members.sum(axis=0)
    sums = X.T @ members
    overall = sums.sum(axis=1) ** 2 / len(codes)
    between = (sums**2 / np.maximum(counts, 1)).sum(axis=1) - overall
    total = (X * X).sum(axis=0) - overall
    share: Floats = between / np.maximum(total, 1e-9)
    return share


def _binned(columns: Floats, bins: int) -> Ints:
    """Each value's bin, where the bins of a column hold about equally many rows."""
    edges = np.sort(columns)[:, np.arange(1, bins) * columns.shape[1] // bins - 1]
    return np.array([np.searchsorted(*pair) for pair in zip(edges, columns, strict=True)])


def _impurity(cells: Ints, size: int, codes: Ints) -> Floats:
    """Gini impurity for each way to put the rows in `size` cells, allowing for the cells used."""
    ways, classes = len(cells), int(codes.max()) + 1
    keys = (cells + size * np.arange(ways)[:, None]) * classes + codes
    counts = np.bincount(keys.ravel(), minlength=ways * size * classes).reshape(ways, size, classes)
    totals = counts.sum(axis=2)
    mixed = len(codes) - ((counts**2).sum(axis=2) / np.maximum(totals, 1)).sum(axis=1)
    impurity: Floats = mixed / np.maximum(len(codes) - (totals > 0).sum(axis=1), 1)
    return impurity
