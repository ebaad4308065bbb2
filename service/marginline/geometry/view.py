"""A query, resolved against a model: the plane, the window, and what is shown in it."""

from dataclasses import dataclass, replace

import numpy as np

from marginline.data import match_class
from marginline.errors import InvalidInput, listing
from marginline.geometry.choice import choose_plane
from marginline.geometry.framing import framed
from marginline.geometry.plane import Plane, ranges_of
from marginline.geometry.window import Window, window_on
from marginline.limits import Limits
from marginline.model import Model
from marginline.numerics.arrays import Floats, Ints
from marginline.schemas.geometry import ViewAxis, ViewDescription
from marginline.schemas.view import ViewQuery


@dataclass(frozen=True, eq=False)
class View:
    model: Model  # as it stood at the epoch asked for
    plane: Plane
    window: Window
    resolution: int
    classes: list[int]  # those asked for, or else all
    separators: list[int]

    @property
    def has_lines(self) -> bool:
        """A regression has none on two features: it parts no classes there."""
        return bool(self.classes) or self.plane.shows_label

    def grid(self) -> tuple[Floats, Floats]:
        x, y = self.window
        return np.linspace(*x, self.resolution), np.linspace(*y, self.resolution)

    def sample(self) -> Ints:
        """Which of the model's sample rows are shown."""
        return _rows_of(self.model, self.classes)

    def describe(self) -> ViewDescription:
        plane = self.plane
        x, y = (
            ViewAxis(name=name, min=span.low, max=span.high)
            for name, span in zip(plane.names, self.window, strict=True)
        )
        has_terms = plane.scorer is None and not self.model.encoder.is_abridged
        return ViewDescription(
            plane=plane.kind,
            x=x,
            y=y,
            origin=plane.origin if has_terms else None,
            axes=plane.axes if has_terms else None,
            fixed=plane.fixed,
            exact=not plane.fixed,
        )

    def warnings(self) -> list[str]:
        if not self.plane.fixed:
            return []
        held = listing(list(self.plane.fixed), 3)
        risk = "may appear on the wrong side of the lines"
        if not self.classes:
            risk = "may have another prediction than the one shown at its place"
        return [f"This view is a slice, with {held} held fixed, so a row {risk}."]


def resolve(model: Model, query: ViewQuery, limits: Limits) -> View:
    resolution = query.resolution
    if "resolution" not in query.model_fields_set:
        resolution = min(resolution, limits.max_resolution)
    limits.check("max_resolution", resolution, "grid points on an axis")
    model = model if query.epoch is None else model.at_epoch(query.epoch)
    classes = _classes(model, query.classes)
    separators = _separators(model, classes)
    if len(separators) > 1 and not (model.encoder.numeric or query.classes or query.plane):
        # Only a slice shows several separators, and there is no number to slice along.
        separators = separators[:1]
        if None not in (pair := model.head.sides[0]):
            classes = [index for index in classes if index in pair]
    with_rows = framed(model)
    plane = choose_plane(with_rows, query, separators, _rows_of(with_rows, classes))
    return View(model, plane, window_on(plane.ranges, query), resolution, classes, separators)


def replay(last: View, query: ViewQuery, epochs: list[int]) -> list[View]:
    """A perceptron's view at each of these epochs, all in one window."""
    views = [replace(last, model=last.model.at_epoch(epoch)) for epoch in epochs]
    if last.plane.scorer is None:
        return views
    # Here x is the score of the day, so the rows move and the window must hold them all.
    with_rows = framed(last.model)
    rows = with_rows.sample.take(_rows_of(with_rows, last.classes))
    planes = [replace(last.plane, scorer=each.model.scorer.only(last.separators)) for each in views]
    corners = [ranges_of(plane.place(rows)).T for plane in planes]
    window = window_on(ranges_of(np.vstack([last.plane.ranges.T, *corners])), query)
    return [
        replace(view, plane=plane, window=window) for view, plane in zip(views, planes, strict=True)
    ]


def _classes(model: Model, names: list[str]) -> list[int]:
    if names and not model.head.classes:
        raise InvalidInput("A regression has no classes. Drop `class`.")
    chosen = set()
    for name in names:
        if (index := match_class(model.head.classes, name)) is None:
            raise InvalidInput(
                f"`class` names {listing([name])}, and this model's classes are: "
                f"{listing(model.head.classes, 30)}."
            )
        chosen.add(index)
    return sorted(chosen or range(len(model.head.classes)))


def _separators(model: Model, classes: list[int]) -> list[int]:
    """Those between `classes`, or, for one class alone, those that it is part of."""
    sides, rule = {*classes, None}, all
    if len(classes) == 1:
        sides, rule = {*classes}, any
    return [
        index
        for index, each in enumerate(model.head.sides)
        if rule((each.negative in sides, each.positive in sides))
    ]


def _rows_of(model: Model, classes: list[int]) -> Ints:
    codes = model.sample.codes
    if len(classes) < 2 or len(classes) == len(model.head.classes):
        return np.arange(len(codes))
    return np.flatnonzero(np.isin(codes, classes))
