"""A plane in the space of a model's terms, and the slice along two of its features."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from marginline.errors import InvalidInput, listing
from marginline.features import Encoder
from marginline.geometry.ranking import best_features
from marginline.model import Model
from marginline.numerics.arrays import Floats, Matrix

Held = dict[str, float | str | None]

# Where a text, a date or a vector is held: no one value gives the mean of each of its terms.
AT_THE_MEAN = "(mean)"
_ONLY_NORMAL = (
    "This model has no numeric feature to draw along. Only `plane=normal` can show it, and that "
    "takes one linear boundary: no kernel, and two classes or a separator chosen with `class`."
)


@dataclass(frozen=True, eq=False)
class Plane:
    """(x, y) is the point `origin + x * axes[0] + y * axes[1]`."""

    kind: Literal["features", "normal"]
    names: tuple[str | None, str | None]  # None for an axis that the model has no term for
    origin: Floats  # (terms,)
    axes: Floats  # (2, terms), orthonormal, or zero where the name is None
    fixed: Held
    ranges: Floats  # (2, 2): the least and the greatest value of the data on each axis

    def project(self, X: Matrix) -> Floats:
        """(rows, 2): where rows fall on the plane."""
        return project(X, self.origin, self.axes)


def project(X: Matrix, origin: Floats, axes: Floats) -> Floats:
    points: Floats = X @ axes.T - axes @ origin
    return points


def feature_plane(model: Model, x: str | None, y: str | None, at: list[str]) -> Plane:
    """The slice along `x` and `y`. Where one is not given, the most telling feature stands in."""
    encoder, extent = model.encoder, model.extent
    asked = _asked_values(encoder, at)
    names = _axis_names(model, x, y, asked)
    origin = extent.mean.copy()
    axes, ranges = np.zeros((2, len(origin))), np.zeros((2, 2))
    for axis, name in enumerate(names):
        if name is not None:
            term = encoder.numeric[name]
            axes[axis, term], origin[term] = 1, 0
            ranges[axis] = extent.minimum[term], extent.maximum[term]
    fixed: Held = dict.fromkeys(encoder.columns, AT_THE_MEAN)
    for name, text in asked.items():
        if name in encoder.numeric:
            origin[encoder.numeric[name]] = _number(name, text)
    fixed.update(zip(encoder.numeric, origin[list(encoder.numeric.values())].tolist(), strict=True))
    for name in encoder.categories:
        fixed[name] = _hold_category(encoder, origin, name, asked.get(name))
    for name in filter(None, names):
        del fixed[name]
    return Plane("features", names, origin, axes, fixed, ranges)


def _axis_names(
    model: Model, x: str | None, y: str | None, held: dict[str, str]
) -> tuple[str | None, str | None]:
    numeric = model.encoder.numeric
    for axis, name in (("x", x), ("y", y)):
        if name is not None and name not in numeric:
            what = _kind_of(model.encoder, name)
            raise InvalidInput(
                f"`{axis}` must be a numeric feature, and {listing([name])} is {what}. "
                + (f"The choices are: {listing(list(numeric))}." if numeric else _ONLY_NORMAL)
            )
        if name in held:
            raise InvalidInput(
                f"{listing([name])} is the {axis} axis, so `at` cannot hold it. Drop one of them."
            )
    if x is not None and y is not None:
        if x == y:
            raise InvalidInput(
                f"`x` and `y` are both {listing([x])}. Give only `x`, or two of: "
                f"{listing(list(numeric))}."
            )
        return x, y
    free = [name for name in numeric if name not in held]
    if not free:
        raise InvalidInput(
            "No numeric feature is left to draw along. Hold fewer features with `at`."
            if numeric
            else _ONLY_NORMAL
        )
    given = y if x is None else x
    others = iter(name for name in best_features(model, free, given) if name != given)
    return next(others, None) if x is None else x, next(others, None) if y is None else y


def _kind_of(encoder: Encoder, name: str) -> str:
    kinds = (f"a {each.type}" for each in encoder.features if name in each.columns)
    return next(kinds, "not in this model")


def _asked_values(encoder: Encoder, at: list[str]) -> dict[str, str]:
    """`name:value` by name. Both may hold colons, so the longest name that exists is meant."""
    asked: dict[str, str] = {}
    for entry in at:
        fitting = [name for name in encoder.columns if entry.startswith(f"{name}:")]
        if not fitting:
            raise InvalidInput(
                f"`at` takes name:value, and {listing([entry])} starts with no feature's name and "
                f"a colon. The features are: {listing(encoder.columns)}."
            )
        name = max(fitting, key=len)
        if name in asked:
            raise InvalidInput(f"`at` holds {listing([name])} twice. Give it one value.")
        if name not in encoder.numeric and name not in encoder.categories:
            raise InvalidInput(
                f"`at` holds numbers and categories, and {listing([name])} is "
                f"{_kind_of(encoder, name)}, which is always held at its training mean."
            )
        asked[name] = entry[len(name) + 1 :]
    return asked


def _hold_category(encoder: Encoder, origin: Floats, feature: str, text: str | None) -> str | None:
    """Move `origin` from the mean to where `feature` is held, and return that value."""
    category, span = encoder.categories[feature]
    if text is None:
        term: int | None = int(origin[span].argmax())
    else:
        term = category.term_of(text or None)
    if term is None:
        raise InvalidInput(
            f"`at` holds {listing([feature])} at {listing([text])}, which is not one of its "
            f"categories: {listing([value or '' for value in category.values])}."
        )
    origin[span], origin[span.start + term] = 0, 1
    return category.values[term]


def _number(feature: str, text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InvalidInput(
            f"`at` holds {listing([feature])} at {listing([text])}. Give it a finite number."
        )
    return value
