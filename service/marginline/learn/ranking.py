"""Which rows to look at next: those that a model is least sure of, or has most wrong."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from marginline.learn.scored import own_separators
from marginline.model import Model, Rows
from marginline.model.fitted import in_pieces
from marginline.model.heads import Head
from marginline.model.heads.classifiers import OneAgainstOne
from marginline.model.heads.head import Predicted
from marginline.numerics.arrays import Floats, Ints, Matrix


class Ranked(NamedTuple):
    """The rows that come first, in order."""

    rows: Ints  # indexes into those that were given
    predicted: Predicted
    measures: Floats  # the lead of a class over its nearest rival, or a residual
    total: int  # how many rows there would be with no limit


def least_certain(model: Model, X: Matrix, limit: int) -> Ranked:
    predicted, leads = _with_leads(model, X, None)
    return _ranked(_lowest(leads, limit), predicted, leads, len(leads))


def most_wrong(model: Model, rows: Rows, limit: int) -> Ranked:
    if rows.values is not None:
        predicted = model.predict(rows.X)
        measures = rows.values - predicted.scores
        wrong, keys = np.flatnonzero(measures), -np.abs(measures)
    else:
        predicted, measures = _with_leads(model, rows.X, rows.codes)
        wrong, keys = np.flatnonzero(predicted.codes != rows.codes), measures
    return _ranked(wrong[_lowest(keys[wrong], limit)], predicted, measures, len(wrong))


def _with_leads(model: Model, X: Matrix, classes: Ints | None) -> tuple[Predicted, Floats]:
    """Predictions, and the lead of each row's class: the one given, or else the one predicted."""
    head, leads_of = model.head, _lead_finder(model.head)

    def piece(separator_scores: Floats, which: slice) -> tuple[Ints, Floats, Floats]:
        codes, scores, _ = head.predict(separator_scores, probabilities=False)
        chosen = codes if classes is None else classes[which]
        return codes, scores, leads_of(separator_scores - head.decision_level, chosen)

    codes, scores, leads = in_pieces(model.scorer, X, piece)
    return Predicted(codes, scores, None), leads


def _lead_finder(head: Head) -> Callable[[Floats, Ints], Floats]:
    """From separators' scores, and a class for each row, to that class's lead."""
    if not isinstance(head, OneAgainstOne):
        return lambda scores, codes: head.leads(scores)[codes, np.arange(len(codes))]
    # There may be thousands of pairs, so only the class's own are read.
    own = own_separators(head)
    signs = 2 * np.tri(len(own), len(own) - 1, -1) - 1  # positive against the earlier classes
    return lambda scores, codes: np.min(
        np.take_along_axis(scores, own[codes], axis=1) * signs[codes], axis=1
    )


def _lowest(keys: Floats, limit: int) -> Ints:
    """Equal keys keep their order. Only those that can make the list are sorted."""
    bar = np.partition(keys, limit - 1)[limit - 1] if limit < len(keys) else np.inf
    near = np.flatnonzero(keys <= bar)
    return near[np.argsort(keys[near], kind="stable")[:limit]]


def _ranked(rows: Ints, predicted: Predicted, measures: Floats, total: int) -> Ranked:
    chosen = Predicted(predicted.codes[rows], predicted.scores[rows], None)
    return Ranked(rows, chosen, measures[rows], total)
