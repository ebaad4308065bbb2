"""A linear model's weights by name, the largest in size first."""

import numpy as np

from marginline.cursors import read_cursor
from marginline.errors import InvalidInput
from marginline.features import Encoder
from marginline.model.fitted import Model
from marginline.model.scorers import LinearScorer
from marginline.numerics.arrays import Floats, Ints
from marginline.schemas.model import SeparatorWeight, TermWeight, WeightPage

TOP_TERMS = 20


def top_terms(encoder: Encoder, weights: Floats) -> list[TermWeight]:
    return [
        TermWeight(term=encoder.term(at), weight=float(weights[at]))
        for at in _largest(weights, TOP_TERMS).tolist()
    ]


def page_of_weights(model: Model, model_id: str, limit: int, cursor: str | None) -> WeightPage:
    """The weights of all the separators are ranked together."""
    if not isinstance(model.scorer, LinearScorer):
        raise InvalidInput("Only a linear model has weights; this model has a kernel.")
    encoder, weights = model.encoder, model.scorer.weights.ravel()
    start = read_cursor(cursor or "0")
    stop = start + limit
    items = [
        SeparatorWeight(
            term=encoder.term(at % encoder.width),
            weight=float(weights[at]),
            separator=at // encoder.width,
        )
        for at in _largest(weights, stop)[start:].tolist()
    ]
    following = str(stop) if stop < len(weights) else None
    return WeightPage(model_id=model_id, items=items, next=following)


def _largest(weights: Floats, count: int) -> Ints:
    """Where the largest are. Equal ones keep their order, so that pages neither skip nor repeat."""
    sizes, count = np.abs(weights), min(count, len(weights))
    contenders = np.flatnonzero(sizes >= np.partition(sizes, -count)[-count])
    return contenders[np.argsort(-sizes[contenders], kind="stable")[:count]]
