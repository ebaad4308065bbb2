"""Which plane a query asks for, and the default where it asks for none."""

import numpy as np

from marginline.errors import InvalidInput, listing
from marginline.geometry.exact import normal_plane, prediction_plane, score_plane
from marginline.geometry.plane import Plane, feature_plane, label_plane
from marginline.geometry.section import cut, grid_points
from marginline.geometry.window import padded
from marginline.model import LinearScorer, Model
from marginline.numerics.arrays import Ints
from marginline.schemas.view import ViewQuery

# Grid points on an axis, to see if a slice has a boundary. One that slips through is a mere speck.
_GLANCE = 16


def choose_plane(model: Model, query: ViewQuery, separators: list[int], shown: Ints) -> Plane:
    """`shown` are the sample's rows that the view holds."""
    sliced = query.x is not None or query.y is not None or bool(query.at)
    if sliced and query.plane not in (None, "features"):
        raise InvalidInput(
            f"`x`, `y` and `at` choose a slice, so they cannot go with `plane={query.plane}`. "
            "Drop them, or drop `plane`."
        )
    if sliced:
        query = query.model_copy(update={"plane": "features"})
    if not model.head.classes:
        return _of_regression(model, query)
    if query.plane == "features" or (query.plane is None and _fits_on(2, model)):
        return feature_plane(model, query.x, query.y, query.at)

    several = _why_not_one(model, separators)
    no_normal = _why_not_straight(model, separators) or several
    if query.plane == "normal" and no_normal:
        raise _refusal(model, f"`plane=normal` takes one linear boundary, and {no_normal}")
    if query.plane != "score" and not no_normal:
        return normal_plane(model, separators[0], model.sample.take(shown))
    if query.plane is None and model.encoder.numeric:
        plane = feature_plane(model, None, None, [])
        if several or _shows_boundary(model, plane, separators):
            return plane
    if several:
        raise _refusal(model, f"`plane=score` takes one separator, and {several}")
    return score_plane(model, separators[0], model.sample.take(shown))


def _of_regression(model: Model, query: ViewQuery) -> Plane:
    if query.plane == "normal":
        raise InvalidInput(
            "`plane=normal` takes a boundary between classes, and a regression has none. "
            "Use `plane=score`, or choose a feature with `x`."
        )
    if query.plane == "score" or (query.plane is None and not _fits_on(1, model)):
        return prediction_plane(model)
    if query.y in (None, model.head.label):
        return label_plane(model, query.x, query.at)
    return feature_plane(model, query.x, query.y, query.at)


def _fits_on(axes: int, model: Model) -> bool:
    """Whether the features are all numbers, and no more than `axes`."""
    return len(model.encoder.columns) == len(model.encoder.numeric) <= axes


def _shows_boundary(model: Model, plane: Plane, separators: list[int]) -> bool:
    xs, ys = (np.linspace(*padded(*ends), _GLANCE) for ends in plane.ranges.tolist())
    scores = cut(model, plane).only(separators).scores(grid_points(xs, ys))
    return bool(scores.min() < 0 < scores.max())


def _why_not_one(model: Model, separators: list[int]) -> str | None:
    if len(separators) == 1:
        return None
    wanted = "a pair" if model.head.sides[0].negative is not None else "one"
    return (
        f"this view has {len(separators)}. With `class`, choose {wanted} of "
        f"{listing(model.head.classes, 30)}."
    )


def _why_not_straight(model: Model, separators: list[int]) -> str | None:
    if not isinstance(model.scorer, LinearScorer):
        return "this model's kernel curves it. Use `plane=score`."
    if not model.scorer.lengths[separators].any():
        return "there is none, as every weight is zero. Use `plane=score`."
    return None


def _refusal(model: Model, reason: str) -> InvalidInput:
    if numeric := list(model.encoder.numeric):
        other = f"Or choose a slice with `x` and `y` from: {listing(numeric)}."
    else:
        other = "There is no numeric feature to slice along."
    return InvalidInput(f"{reason} {other}")
