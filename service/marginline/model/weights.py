"""A linear model's weights by name, the largest in size first."""

import numpy as np
from scipy.sparse import csr_array

from marginline.cursors import read_cursor
from marginline.errors import InvalidInput
from marginline.features import Encoder
from marginline.model.fitted import Model
from marginline.model.scorers import LinearScorer
from marginline.numerics.arrays import Floats, Ints
from marginline.schemas.model import SeparatorWeight, TermWeight, WeightPage

TOP_TERMS = 20


def top_terms(encoder: Encoder, scorer: LinearScorer, separator: int) -> list[TermWeight]:
    terms, weights = scorer.stored_weights(separator)
    top = _largest(weights, TOP_TERMS)
    return [
        TermWeight(term=encoder.term(term), weight=weight)
        for term, weight in zip(terms[top].tolist(), weights[top].tolist(), strict=True)
    ]


def page_of_weights(model: Model, model_id: str, limit: int, cursor: str | None) -> WeightPage:
    """The weights of all the separators are ranked together."""
    if not isinstance(model.scorer, LinearScorer):
        raise InvalidInput("Only a linear model has weights; this model has a kernel.")
    encoder, cells = model.encoder, csr_array(model.scorer.weights).tocoo()
    cells.eliminate_zeros()
    total = cells.shape[0] * encoder.width
    start = min(read_cursor(cursor or "0"), total)
    stop = min(start + limit, total)
    places = cells.row.astype(np.int64) * encoder.width + cells.col
    ranked = _largest(cells.data, stop)[start:]
    zeros = _others(places, np.arange(max(start, cells.nnz), stop) - cells.nnz)
    weights = dict(zip(places[ranked].tolist(), cells.data[ranked].tolist(), strict=True))
    items = [
        SeparatorWeight(
            term=encoder.term(at % encoder.width), weight=weight, separator=at // encoder.width
        )
        for at, weight in (weights | dict.fromkeys(zeros.tolist(), 0.0)).items()
    ]
    return WeightPage(model_id=model_id, items=items, next=str(stop) if stop < total else None)


def _largest(weights: Floats, count: int) -> Ints:
    """Where the largest are. Equal ones keep their order, so that pages neither skip nor repeat."""
    sizes = np.abs(weights)
    least = np.partition(sizes, -count)[-count] if count < len(sizes) else 0
    contenders = np.flatnonzero(sizes >= least)
    return contenders[np.argsort(-sizes[contenders], kind="stable")[:count]]


def _others(taken: Ints, ranks: Ints) -> Ints:
    """Of the whole numbers that are not among these rising ones, those with these ranks."""
    return ranks + (taken - np.arange(len(taken))).searchsorted(ranks, "right")
