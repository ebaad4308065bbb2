"""Each part of a model, in the operations that every format has."""

from math import prod

from marginline.errors import InvalidInput, listing
from marginline.export.operations import ColumnReader, Values
from marginline.export.spellings import Spellings
from marginline.features import Encoder
from marginline.features.category import Category
from marginline.features.feature import Feature
from marginline.features.numbers import Numbers
from marginline.features.vector import Vector
from marginline.model import LinearScorer
from marginline.model.heads import Head
from marginline.model.heads.classifiers import OneAgainstOne
from marginline.numerics.arrays import dense


def terms(encoder: Encoder, inputs: ColumnReader[Values]) -> Values:
    refuses_gaps = encoder.missing == "error"
    return inputs.joined([_terms_of(each, inputs, refuses_gaps) for each in encoder.features])


def linear_scores(scorer: LinearScorer, X: Values, most_weights: int) -> Values:
    require_at_most(most_weights, prod(scorer.weights.shape), "weights")
    return X @ dense(scorer.weights).T + scorer.biases


def scores(head: Head, separator_scores: Values) -> Values:
    if not isinstance(head, OneAgainstOne):
        return separator_scores
    above, sums = separator_scores.above(0) @ head.signs, separator_scores @ head.signs
    tallied: Values = head.tally(above, sums)
    return tallied


def codes(head: Head, scores: Values) -> Values:
    return scores.above(head.decision_level) if len(head.sides) == 1 else scores.argmax()


def inexpressible(what: str, way_out: str) -> InvalidInput:
    return InvalidInput(f"This format cannot express {what}. {way_out}, or export as JSON.")


def require_at_most(most: int, count: int, things: str) -> None:
    if count > most:
        raise inexpressible(
            f"more than {most:,} {things}, and this model needs {count:,}", "Train a smaller model"
        )


def _terms_of(feature: Feature, inputs: ColumnReader[Values], refuses_gaps: bool) -> Values:
    match feature:
        case Numbers():
            return inputs.numbers(feature.columns, None if refuses_gaps else feature.medians)
        case Category():
            return inputs.indicators(feature.name, Spellings.of(feature, refuses_gaps))
        case Vector():
            fill = None if refuses_gaps else feature.mean
            return inputs.vector(feature.name, feature.width, fill)
    raise inexpressible(
        f"the {feature.type} feature {listing(feature.columns)}", "Train with it in `exclude`"
    )
