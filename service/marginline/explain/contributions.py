"""How a score's difference from that of the training mean is shared among a row's features."""

from typing import Any, NamedTuple

import numpy as np

from marginline.features.numbers import Numbers
from marginline.features.text import FreeText
from marginline.model import Model
from marginline.model.scorers import KernelScorer, LinearScorer
from marginline.numerics import parallel
from marginline.numerics.arrays import Floats, Ints
from marginline.schemas.explanation import Contribution

MOST_LISTED = {"linear": 1000, "kernel": 100}
METHODS = {
    "linear": "Exact: each weight times its term's difference from the training mean.",
    "kernel": "Shapley values against the training mean, estimated from random orders of the "
    "features and their reverses, with seed 0.",
}

_MOST_ORDERS = 64  # each is also taken in reverse
_WORK = 500_000_000  # multiplications for one row
_WORK_A_TERM = 50  # of making and scaling a row
_CELLS_AT_ONCE = 1 << 21


class Parts(NamedTuple):
    """A row's terms in groups that get one contribution each: a column, or a word of a text."""

    of_term: Ints
    features: list[str | None]
    values: list[Any]

    def sums(self, by_term: Floats) -> Floats:
        return np.bincount(self.of_term, by_term, len(self.features)).astype(np.float64)


def contributions(
    model: Model, contrast: Floats, row: Floats, record: dict[str, Any]
) -> list[Contribution]:
    """To the sum of the separators' scores, each multiplied by its entry of `contrast`."""
    parts, scorer, mean = _parts(model, row, record), model.scorer, model.extent.mean
    most = MOST_LISTED[scorer.type]
    if isinstance(scorer, LinearScorer):
        by_term = contrast @ scorer.weights * (row - mean)
        parts = _abridged(parts, np.abs(parts.sums(by_term)), most)
        shares = parts.sums(by_term)
    else:
        apart = (row - mean) / (scorer.scaling.scale if scorer.scaling else 1)
        parts = _abridged(parts, parts.sums(apart**2), most)
        shares = _shapley_values(scorer, contrast, row, mean, parts)
    return [
        Contribution(feature=parts.features[at], value=parts.values[at], contribution=shares[at])
        for at in np.argsort(-np.abs(shares), kind="stable").tolist()
    ]


def _parts(model: Model, row: Floats, record: dict[str, Any]) -> Parts:
    parts = Parts(np.empty(len(row), np.int64), [], [])
    for feature, span in model.encoder.spans:
        first, of_term = len(parts.features), parts.of_term[span]
        of_term[:] = first
        if isinstance(feature, FreeText):
            present = np.flatnonzero(row[span])
            of_term[present] += 1 + np.arange(len(present))
            parts.features.extend([feature.name] * (1 + len(present)))
            parts.values.extend([None, *map(feature.words_of, present.tolist())])
            continue
        if isinstance(feature, Numbers):
            of_term += np.arange(feature.width)
        parts.features.extend(feature.columns)
        parts.values.extend(record[name] for name in feature.columns)
    return parts


def _abridged(parts: Parts, sizes: Floats, most: int) -> Parts:
    """The largest parts, and one with no name for all the others."""
    if len(parts.features) <= most:
        return parts
    largest = np.argsort(-sizes, kind="stable")[:most].tolist()
    places = np.full(len(parts.features), len(largest))
    places[largest] = np.arange(len(largest))
    return Parts(
        places[parts.of_term],
        [*(parts.features[at] for at in largest), None],
        [*(parts.values[at] for at in largest), None],
    )


def _shapley_values(
    scorer: KernelScorer, contrast: Floats, row: Floats, mean: Floats, parts: Parts
) -> Floats:
    """Walks from the mean to the row, one part at a time, and credits each part with its step.

    The steps of any one walk sum to the whole difference, and so do their averages.
    """
    count, used = len(parts.features), np.flatnonzero(contrast)
    scorer, contrast = scorer.only(used.tolist()), contrast[used]
    work = 2 * (count + 1) * (scorer.vectors.size + _WORK_A_TERM * len(row))
    orders = min(_WORK // work + 1, _MOST_ORDERS)
    turns = np.random.default_rng(0).permuted(np.tile(np.arange(count), (orders, 1)), axis=1)
    turns = np.concatenate([turns, count - 1 - turns])  # (walks, parts): when each part is taken
    taken = (turns[:, None] < np.arange(count + 1)[:, None]).reshape(-1, count)
    scores = [
        scorer.scores(np.where(taken[stops][:, parts.of_term], row, mean)) @ contrast
        for stops in parallel.slices(len(taken), _CELLS_AT_ONCE // len(row) + 1)
    ]
    steps = np.diff(np.concatenate(scores).reshape(len(turns), count + 1))
    values: Floats = np.take_along_axis(steps, turns, axis=1).mean(axis=0)
    return values
