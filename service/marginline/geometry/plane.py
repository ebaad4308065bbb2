"""A plane in the space of a model's terms, and the slice along two of its features."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from marginline.errors import InvalidInput, listing
from marginline.features import Encoder
from marginline.geometry.ranking import best_feature, best_features
from marginline.model import Model, Rows, Scorer
from marginline.model.fitted import in_pieces
from marginline.model.support import MAX_LISTED_SUPPORT
from marginline.numerics.arrays import Floats
from marginline.schemas.view import PlaneKind

Held = dict[str, float | str | None]

# Where a text, a date or a vector is held: no one value gives the mean of each of its terms.
AT_THE_MEAN = "(mean)"
_NO_SLICE = "This model has no numeric feature to draw along. Use `plane=score`."


@dataclass(frozen=True, eq=False)
class Plane:
    """(x, y) is the point `origin + x * axes[0] + y * axes[1]`.

    An axis that is a score or a label runs along no term, and its vector is zero.
    """

    kind: PlaneKind
    names: tuple[str | None, str | None]  # None for an axis that has nothing to show
    origin: Floats  # (terms,)
    axes: Floats  # (2, terms), orthonormal or zero
    fixed: Held = field(default_factory=dict)
    # The least and the greatest value of the data on each axis.
    ranges: Floats = field(default_factory=lambda: np.zeros((2, 2)))
    scorer: Scorer | None = None  # of one separator, if x is its score
    shows_label: bool = False  # whether y is a regression's label

    def place(self, rows: Rows) -> Floats:
        """(rows, 2): where rows fall on the plane."""
        points: Floats = rows.X @ self.axes.T - self.axes @ self.origin
        if self.scorer is not None:
            points[:, :1] = in_pieces(self.scorer, rows.X, lambda scores, _: [scores])[0]
        if self.shows_label:
            points[:, 1] = rows.values
        return points


def ranges_of(points: Floats) -> Floats:
    return np.column_stack([points.min(axis=0), points.max(axis=0)])


def with_support(model: Model, separator: int, sample: Rows) -> list[Rows]:
    """All that a default window must hold."""
    if (support := model.support) is None:
        return [sample]
    listed = support.members.only([separator], MAX_LISTED_SUPPORT).indexes
    return [sample, support.rows.take(listed)]


def feature_plane(model: Model, x: str | None, y: str | None, at: list[str]) -> Plane:
    """The slice along `x` and `y`. Where one is not given, the most telling feature stands in."""
    asked = _asked_values(model.encoder, at)
    _check_axes(model.encoder, x, y, asked)
    if x is None or y is None:
        given = y if x is None else x
        pair = best_features(model, _free(model.encoder, asked), given)
        others = iter(name for name in pair if name != given)
        x, y = next(others, None) if x is None else x, next(others, None) if y is None else y
    return _slice(model, (x, y), asked)


def label_plane(model: Model, x: str | None, at: list[str]) -> Plane:
    """A regression's label against `x`, or else against its most telling feature."""
    asked = _asked_values(model.encoder, at)
    _check_axes(model.encoder, x, None, asked)
    if x is None:
        x = best_feature(model, _free(model.encoder, asked))
    line = _slice(model, (x, None), asked)
    plane = replace(line, names=(x, model.head.label), shows_label=True)
    points = [plane.place(rows) for rows in with_support(model, 0, model.sample)]
    plane.ranges[1] = ranges_of(np.vstack(points))[1]
    return plane


def _slice(model: Model, names: tuple[str | None, str | None], asked: dict[str, str]) -> Plane:
    encoder, extent = model.encoder, model.extent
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


def _check_axes(encoder: Encoder, x: str | None, y: str | None, held: dict[str, str]) -> None:
    numeric = encoder.numeric
    for axis, name in (("x", x), ("y", y)):
        if name is not None and name not in numeric:
            what = _kind_of(encoder, name)
            raise InvalidInput(
                f"`{axis}` must be a numeric feature, and {listing([name])} is {what}. "
                + (f"The choices are: {listing(list(numeric))}." if numeric else _NO_SLICE)
            )
        if name in held:
            raise InvalidInput(
                f"{listing([name])} is the {axis} axis, so `at` cannot hold it. Drop one of them."
            )
    if x is not None and x == y:
        raise InvalidInput(
            f"`x` and `y` are both {listing([x])}. Give only `x`, or two of: "
            f"{listing(list(numeric))}."
        )


def _free(encoder: Encoder, held: dict[str, str]) -> list[str]:
    """The features that may be an axis."""
    if not encoder.numeric:
        raise InvalidInput(_NO_SLICE)
    if not (free := [name for name in encoder.numeric if name not in held]):
        raise InvalidInput(
            "No numeric feature is left to draw along. Hold fewer features with `at`."
        )
    return free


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
