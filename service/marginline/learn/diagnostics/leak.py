"""Finding a feature that gives the label away.

Features are judged on the model's sample, by how often the row nearest to each row in them has its
class. That fits no model, and suits numbers and categories alike, for any number of classes.
"""

from typing import NamedTuple

import numpy as np

from marginline.features import Encoder
from marginline.model import Model
from marginline.numerics.arrays import Floats, Ints, Matrix, dense, is_sparse

_LEAST_ROWS = 50
_MOST_ROWS = 1000
_MOST_PAIRED_ROWS = 400  # where each is compared with every other
_MOST_SCREENED_TERMS = 256
_MOST_SUSPECTS = 8
_NEARLY_ALL = 0.95
_FAR_WORSE = 0.85


class Leak(NamedTuple):
    column: str
    alone: float  # balanced accuracies
    others: float


@np.errstate(all="ignore")
def find_leak(model: Model, codes: Ints) -> Leak | None:
    """`codes` are the classes of the model's sample."""
    sample, encoder = model.sample, model.encoder
    if len(sample.codes) < _LEAST_ROWS or len(encoder.columns) < 2:
        return None
    # Shuffled, or in a file sorted by its label even a constant would look telling.
    order = np.random.default_rng(0).permutation(len(sample.codes))[:_MOST_ROWS]
    X, codes = sample.X[order], codes[order]
    suspects = _numbers(encoder, X, codes) + _categories(encoder, X)
    scores = [_alone(each.values, codes) for each in suspects]
    telling = [at for at, score in enumerate(scores) if score > _FAR_WORSE]
    if len(telling) != 1 or scores[telling[0]] < _NEARLY_ALL:
        return None
    suspect, spread = suspects[telling[0]], model.extent.maximum - model.extent.minimum
    factors = np.where(spread > 0, 1 / spread, 0.0)
    factors[suspect.terms] = 0
    others = _together(X[:_MOST_PAIRED_ROWS] * factors, codes[:_MOST_PAIRED_ROWS])
    return Leak(suspect.column, scores[telling[0]], others) if others <= _FAR_WORSE else None


class _Suspect(NamedTuple):
    column: str
    terms: slice
    values: Floats  # one a row


def _categories(encoder: Encoder, X: Matrix) -> list[_Suspect]:
    return [
        _Suspect(name, span, X[:, span] @ np.arange(1.0, category.width + 1))
        for name, (category, span) in encoder.categories.items()
    ]


def _numbers(encoder: Encoder, X: Matrix, codes: Ints) -> list[_Suspect]:
    """Of many columns, only the few whose classes lie furthest apart."""
    suspects = []
    is_number = np.zeros(encoder.width, dtype=bool)
    for feature, span in encoder.spans:
        is_number[span] = feature.type == "number"
    terms = np.flatnonzero(is_number)
    if is_sparse(X) and len(terms) > _MOST_SCREENED_TERMS:  # one that is mostly 0 cannot tell
        used, filled = np.unique(X.indices[is_number[X.indices]], return_counts=True)
        terms = used[np.argsort(-filled, kind="stable")[:_MOST_SCREENED_TERMS]]
    values = dense(X[:, terms])
    chosen = np.arange(len(terms))
    if len(terms) > _MOST_SUSPECTS:
        chosen = np.argsort(-_explained(values, codes))[:_MOST_SUSPECTS]
    for at in chosen:
        term = int(terms[at])
        suspects.append(_Suspect(_column_of(encoder, term), slice(term, term + 1), values[:, at]))
    return suspects


def _column_of(encoder: Encoder, term: int) -> str:
    feature, span = next((each, span) for each, span in encoder.spans if term < span.stop)
    return feature.columns[term - int(span.start)]


def _explained(values: Floats, codes: Ints) -> Floats:
    """The share of each column's variance that lies between the classes."""
    centred, members = values - values.mean(axis=0), codes == np.unique(codes)[:, None]
    between = ((members @ centred) ** 2 / members.sum(axis=1, keepdims=True)).sum(axis=0)
    shares: Floats = between / np.einsum("ij,ij->j", centred, centred)
    return shares


def _alone(values: Floats, codes: Ints) -> float:
    ordered = codes[np.argsort(values, kind="stable")]
    return _balanced_accuracy(ordered[1:], ordered[:-1])


def _together(X: Matrix, codes: Ints) -> float:
    products = dense(X @ X.T)
    distances = products.diagonal() - 2 * products  # squared, less a constant for each row
    np.fill_diagonal(distances, np.inf)
    return _balanced_accuracy(codes, codes[distances.argmin(axis=1)])


def _balanced_accuracy(truth: Ints, guessed: Ints) -> float:
    rows, right = np.bincount(truth), np.bincount(truth, truth == guessed)
    return float(np.mean(right[rows > 0] / rows[rows > 0]))
