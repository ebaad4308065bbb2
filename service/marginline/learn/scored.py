"""What a model made of rows whose labels are known: all that metrics and calibration need."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marginline.model import Rows, Scorer
from marginline.model.fitted import in_pieces
from marginline.model.heads import Head
from marginline.numerics.arrays import Floats, Ints


class Scored(NamedTuple):
    codes: Ints  # the true classes
    values: Floats | None  # or a regression's labels
    weights: Floats | None
    scores: Floats  # as a prediction has them
    own_scores: Floats | None = None  # those of the separators that each row's class is part of


def score(scorer: Scorer, head: Head, rows: Rows, weights: Floats | None) -> Scored:
    def piece(separator_scores: Floats, which: slice) -> tuple[Floats]:
        return (head.scores(separator_scores),)

    return Scored(rows.codes, rows.values, weights, *in_pieces(scorer, rows.X, piece))


def score_held_out(scorer: Scorer, head: Head, rows: Rows, weights: Floats | None) -> Scored:
    own = own_separators(head)

    def piece(separator_scores: Floats, which: slice) -> tuple[Floats, Floats]:
        own_scores = np.take_along_axis(separator_scores, own[rows.codes[which]], axis=1)
        return head.scores(separator_scores), own_scores

    return Scored(rows.codes, rows.values, weights, *in_pieces(scorer, rows.X, piece))


def own_separators(head: Head) -> Ints:
    """[class]: the separators that it is part of, in order."""
    own: list[list[int]] = [[] for _ in head.classes]
    for index, sides in enumerate(head.sides):
        for code in sides:
            if code is not None:
                own[code].append(index)
    return np.array(own)


def pooled(parts: Sequence[Scored]) -> Scored:
    fields = zip(*parts, strict=True)
    return Scored._make(None if each[0] is None else np.concatenate(each) for each in fields)
