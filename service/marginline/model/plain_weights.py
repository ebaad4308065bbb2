"""From weights in scikit-learn's layout to a model that has seen no rows."""

from collections.abc import Sequence
from math import comb

import numpy as np
from scipy.sparse import csr_array

from marginline.data import Label
from marginline.data.columns import of_one_type
from marginline.data.names import Names, default_names
from marginline.data.values import counted, trimmed
from marginline.errors import InvalidInput
from marginline.features import Encoder
from marginline.features.matching import Source
from marginline.features.numbers import Numbers
from marginline.limits import Limits
from marginline.model.fitted import Model
from marginline.model.heads import Head
from marginline.model.heads.classifiers import Binary, OneAgainstOne, OneAgainstRest
from marginline.model.heads.tube import Tube
from marginline.model.rows import Extent, Rows
from marginline.model.scorers import LinearScorer
from marginline.model.support import Members, Support
from marginline.numerics.arrays import Floats
from marginline.schemas.plain_weights import PlainWeights
from marginline.schemas.record import Record

_FAR = 1e100  # the range of a feature of which nothing is known, and the most that a window spans
_MARGINS_IN_VIEW = 3
_NO_ROWS = (
    "With no `dataset`, this model has no rows or metrics, its default window only surrounds its "
    "boundaries, and it refuses a missing value, as it has no median to put there."
)
_NO_CLASSES = "There were no `classes`, so the weights were read as those of a regression."


@np.errstate(all="ignore")
def model_of_weights(given: PlainWeights, limits: Limits) -> Model:
    planes = _planes(given, limits)
    head = _head(given, len(planes), limits)
    scorer = LinearScorer.unscaled(_in_order_of(head, given.classes, planes), None)
    terms, none = scorer.weights.shape[1], np.arange(0)
    values = None if head.classes else np.zeros(0)
    rows = Rows(none, csr_array((0, terms)), none, none > 0, values)
    support = Support(rows, Members.unlisted(np.zeros(len(planes), np.int64)))
    params = {"task": head.task, "kernel": "linear", "scale": "none", "missing": "error"}
    warnings = [_NO_ROWS] if given.dataset is None else []
    record = Record(params=params, warnings=warnings + ([] if head.classes else [_NO_CLASSES]))
    encoder, extent = _encoder(given.features, terms), _about_the_boundaries(scorer, head)
    return Model(encoder, scorer, head, support, rows, extent, record, imported=True)


def _planes(given: PlainWeights, limits: Limits) -> Floats:
    """(boundaries, features + 1), with the biases last."""
    widths = {len(row) for row in given.weights if isinstance(row, list)}
    if len(widths) > 1 or 0 in widths:
        raise InvalidInput.at("/weights", "Give every row one weight for each feature.")
    weights = np.array(given.weights, np.float64, ndmin=2)
    limits.check("max_features", weights.shape[1], "features")
    limits.check("max_cells", weights.size, "weights")
    if isinstance(given.bias, list) and len(given.bias) != len(weights):
        raise InvalidInput.at(
            "/bias",
            f"`weights` has {counted(len(weights), 'row')}, and `bias` has "
            f"{counted(len(given.bias), 'number')}. Give one for each row.",
        )
    return np.column_stack([weights, np.broadcast_to(given.bias, len(weights))])


def _head(given: PlainWeights, boundaries: int, limits: Limits) -> Head:
    label = given.label or ("label" if "y" in (given.features or ()) else "y")
    found = f"`weights` has {counted(boundaries, 'row')}"
    if given.classes is None:
        if boundaries > 1:
            raise InvalidInput.at("/classes", f"{found}, and a regression has one. Give `classes`.")
        return Tube(label, (), given.epsilon or 0.0)
    limits.check("max_classes", count := len(given.classes), "classes")
    classes = tuple(sorted(set(of_one_type("classes", given.classes))))
    if len(classes) < count:
        raise InvalidInput.at("/classes", "A class is listed twice. List each once.")
    if count == 2:
        if boundaries > 1:
            detail = f"{found}. Two classes have one, which scores above 0 for the second."
            raise InvalidInput.at("/weights", detail)
        return Binary(label, classes)

    rows = {"one_against_rest": count, "one_against_one": comb(count, 2)}
    fitting = [way for way in rows if rows[way] == boundaries and given.multiclass in (None, way)]
    if fitting == ["one_against_rest"]:
        return OneAgainstRest(label, classes)
    if fitting == ["one_against_one"]:
        return OneAgainstOne(label, classes, places=np.array(_places(classes, given.classes)))
    readings = (
        f'{count} for "one_against_rest", a row for each class as in LinearSVC and '
        f'LogisticRegression, or {comb(count, 2)} for "one_against_one", a row for each pair as '
        "in SVC"
    )
    advice = "Say which in `multiclass`" if fitting else "Check `classes` and `multiclass`"
    place = "/multiclass" if fitting else "/weights"
    raise InvalidInput.at(place, f"{found}, and {count} classes have {readings}. {advice}.")


def _places(classes: Sequence[Label], listed: list[Label]) -> list[int]:
    return [listed.index(each) for each in classes]


def _in_order_of(head: Head, listed: list[Label] | None, planes: Floats) -> Floats:
    """The planes for the head's separators, from those for the classes as they were listed."""
    places = np.array(_places(head.classes, listed or []))
    match head:
        case Binary():
            return planes if places[0] == 0 else -planes
        case OneAgainstRest():
            return planes.take(places, axis=0)
        case OneAgainstOne():
            # With many classes, SVC scores above 0 for the one of a pair that is listed first.
            earlier, later = np.triu_indices(len(places), 1)
            rows = np.zeros((len(places), len(places)), np.int64)
            rows[earlier, later] = rows[later, earlier] = np.arange(len(planes))
            negative, positive = places[earlier], places[later]
            pairs: Floats = planes[rows[negative, positive]]
            pairs[negative < positive] *= -1
            return pairs
    return planes


def _encoder(features: list[str] | None, count: int) -> Encoder:
    names = default_names(count) if features is None else [trimmed(each) for each in features]
    if len(names) != count or "" in names:
        detail = f"Give {counted(count, 'name')}: one for each weight in a row of `weights`."
        raise InvalidInput.at("/features", detail)
    Names(names).check_distinct()
    far = np.full(count, _FAR)
    numbers = Numbers(
        tuple(names),
        lows=-far,
        medians=np.zeros(count),
        highs=far,
        units={},
        sparse=False,
        deviations=np.ones(count),  # so that a change is measured in the features' own units
        whole=np.zeros(count, bool),
    )
    return Encoder((numbers,), "error", Source(count, np.arange(count), None, False, (), {}))


def _about_the_boundaries(scorer: LinearScorer, head: Head) -> Extent:
    """A box that holds each boundary's nearest point to the origin, and its margins."""
    centre, reach = np.zeros(scorer.weights.shape[1]), 1.0
    is_drawn = scorer.lengths > 0
    if head.classes and is_drawn.any():
        lengths = scorer.lengths[is_drawn, None]
        nearest = scorer.weights[is_drawn] / lengths * (-scorer.biases[is_drawn, None] / lengths)
        centre = nearest.mean(axis=0)
        reach = np.abs(nearest - centre).max() + _MARGINS_IN_VIEW / lengths.min()
    if not (np.abs(centre).max() + reach < _FAR and scorer.lengths.max() < _FAR):
        detail = "The weights are too large or too small to draw. Bring the features nearer to 1."
        raise InvalidInput.at("/weights", detail)
    return Extent(centre, centre - reach, centre + reach)
