"""What a picture shows of a model, as shapes in the view's coordinates.

The surface is shaded by a class's *lead*: its score against its nearest rival. With one separator
that is how far the score is past the threshold. With many, a class's region is outlined where the
prediction changes and its margin is where its lead is 1, so each pair's lines appear only where
that pair decides.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, cast

import numpy as np
from contourpy import FillType, contour_generator
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from marginline.geometry.answers import line_warnings
from marginline.geometry.framing import framed
from marginline.geometry.lines import separator_lines
from marginline.geometry.regions import Regions
from marginline.geometry.section import LARGEST_SCORE, Section, cut, grid_points
from marginline.geometry.view import View
from marginline.limits import Limits
from marginline.model import LinearScorer
from marginline.model.heads import Head
from marginline.model.heads.classifiers import Classifier
from marginline.numerics.arrays import Floats, Ints
from marginline.render.style import TUBE, tint, value_colours
from marginline.schemas.geometry import Lines

# A perceptron's surface is shaded by tenths of its output.
OUTPUT_STEPS = np.arange(5, 10) / 10
# Colours alone cannot tell more classes apart.
MOST_UNNAMED_REGIONS = 6

_FINE_GRID, _FINEST_GRID = 240, 400
_AFFORDABLE_SCORES = 6_000_000
_OVERHANG = 0.01  # of the window: outlines close out of sight
_NAME_RADIUS = 0.012  # of the window


class Shade(NamedTuple):
    """Where a class's lead is past a step. Later shades are painted over earlier ones."""

    code: int | None
    step: int
    area: Path


@dataclass
class Scene:
    steps: Floats  # the leads at which the shade deepens, from 0
    shades: list[Shade] = field(default_factory=list)
    boundary: list[Any] = field(default_factory=list)  # these four are lists of polylines
    margins: list[Any] = field(default_factory=list)
    decision: list[Any] = field(default_factory=list)  # empty where it is the boundary
    units: list[Any] = field(default_factory=list)  # where a unit's output is one half
    names: dict[int, Floats] = field(default_factory=dict)  # where a class's name is written
    notes: list[str] = field(default_factory=list)
    line_names: tuple[str, str] = ("boundary", "margin")
    palette: Floats | None = None  # a colour for each step, where shades are of no class

    def colour(self, code: int | None, step: int) -> Floats:
        if self.palette is None:
            return tint(code, step, len(self.steps))
        own: Floats = self.palette[step]
        return own


def compose(view: View, limits: Limits, steps: Floats | None = None) -> Scene:
    """A video gives the `steps` of its last frame, so that one colour bar serves them all."""
    section = cut(view.model, view.plane)
    # A finer grid would have cells under two pixels wide. Lines are then refined.
    view = replace(view, resolution=min(view.resolution, _FINEST_GRID))
    if not view.classes:
        return _tube(view, section, limits) if view.has_lines else _value_map(view, section)
    if len(view.separators) == 1:
        return _one_separator(view, section, limits, steps)
    return _many_separators(view, section, limits, steps)


def is_shaded_by_output(head: Head) -> bool:
    """Tenths of a perceptron's output are even steps only about a threshold of 0."""
    return isinstance(head, Classifier) and head.sigmoid and not head.decision_level


def _one_separator(view: View, section: Section, limits: Limits, steps: Floats | None) -> Scene:
    model, (index,) = view.model, view.separators
    # Contours of a plane are exact on any grid.
    size = 12 if isinstance(section.scorer, LinearScorer) else view.resolution
    xs, ys = _grid(view, size)
    scores = section.only([index]).on_grid(xs, ys).reshape(len(ys), len(xs))
    leads = scores - np.clip(model.head.decision_level, -LARGEST_SCORE, LARGEST_SCORE)
    if is_shaded_by_output(model.head):
        steps = np.log(OUTPUT_STEPS / (1 - OUTPUT_STEPS))
    scene = Scene(_round_steps(np.abs(leads)) if steps is None else steps)

    sides = model.head.sides[index]
    scene.shades.append(Shade(sides.negative, 0, _area(xs, ys, np.ones_like(leads), 0)))
    scene.shades += _deepening(sides.negative, xs, ys, -leads, scene.steps)
    scene.shades.append(Shade(sides.positive, 0, _area(xs, ys, leads, 0)))
    scene.shades += _deepening(sides.positive, xs, ys, leads, scene.steps)
    (lines,) = separator_lines(view, limits)
    scene.boundary, scene.margins = lines["boundary"], _margins(lines)
    scene.decision = lines["decision"] if model.head.decision_level else []
    scene.notes = line_warnings(view, [lines])
    return scene


def _tube(view: View, section: Section, limits: Limits) -> Scene:
    """A regression's fit, in a shaded band."""
    (lines,), (epsilon,) = separator_lines(view, limits), view.model.margin_levels
    xs, ys = _grid(view, _FINEST_GRID)
    fit = section.scores(grid_points(xs, ys[:1]), np.ravel)
    below, above = (
        np.column_stack([xs, np.clip(fit + side * (epsilon or 0), ys[0], ys[-1])])
        for side in (-1, 1)
    )
    return Scene(
        steps=np.empty(0),
        shades=[Shade(None, 0, Path(np.vstack([below, above[::-1]])))],
        boundary=lines["boundary"],
        margins=_margins(lines),
        notes=line_warnings(view, [lines]),
        line_names=("fit" if view.plane.scorer is None else "perfect prediction", "tube"),
        palette=TUBE[None],
    )


def _value_map(view: View, section: Section) -> Scene:
    """A regression's predictions over two features, in steps that span its labels."""
    labels = framed(view.model).sample.values
    assert labels is not None
    steps = np.asarray(MaxNLocator(14, steps=[1, 2, 5, 10]).tick_values(labels.min(), labels.max()))
    xs, ys = _grid(view, view.resolution)
    values = section.on_grid(xs, ys).reshape(len(ys), len(xs))
    areas = [_area(xs, ys, np.ones_like(values), 0), *(_area(xs, ys, values, at) for at in steps)]
    shades = [Shade(None, step, area) for step, area in enumerate(areas)]
    return Scene(steps, shades, palette=value_colours(len(shades)))


def _many_separators(view: View, section: Section, limits: Limits, steps: Floats | None) -> Scene:
    head = view.model.head
    cost = len(head.sides) + section.scorer.work_per_row // 64
    affordable = math.isqrt(_AFFORDABLE_SCORES // cost)
    size = max(view.resolution, min(affordable, _FINE_GRID))
    limits.check("max_cells", view.resolution**2 * len(head.sides), "scores on this grid")
    xs, ys = _grid(view, size)
    regions = Regions.on_grid(head, section, xs, ys)
    scene = Scene(_round_steps(regions.leads.max(axis=0).clip(0)) if steps is None else steps)
    for code, edges in regions.edges(view.classes).items():
        outline = Path.make_compound_path(*(Path(ring, closed=True) for ring in edges["outline"]))
        scene.shades.append(Shade(code, 0, outline))
        scene.shades += _deepening(code, xs, ys, regions.leads[code], scene.steps)
        scene.boundary += edges["boundary"]
        scene.margins += edges["margin"]
    if len(view.classes) > MOST_UNNAMED_REGIONS:
        scene.names = _clearings(view, xs, ys, regions.winners)
    if head.sides[0].negative is None:
        for code, lines in zip(view.separators, separator_lines(view, limits), strict=True):
            scene.units += _within_region(regions, code, lines["boundary"])
            scene.margins += _within_region(regions, code, _margins(lines))
    if not np.ptp(regions.winners):
        scene.notes.append("There is no boundary in this window: one class wins throughout.")
    return scene


def _margins(lines: Lines) -> list[Any]:
    return [*lines["margin_negative"], *lines["margin_positive"]]


def _grid(view: View, size: int) -> tuple[Floats, Floats]:
    xs, ys = (
        low + (high - low) * np.linspace(-_OVERHANG, 1 + _OVERHANG, size)
        for low, high in view.window
    )
    return xs, ys


def _round_steps(leads: Floats) -> Floats:
    """Round numbers from 0 that span most of `leads`; the far corners would swamp the rest."""
    most = float(np.quantile(leads, 0.9))
    ticks = MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(0, most if most > 1e-100 else 1)
    return np.asarray(ticks, dtype=float)[:-1]


def _deepening(
    code: int | None, xs: Floats, ys: Floats, lead: Floats, steps: Floats
) -> list[Shade]:
    reached = steps[1:][steps[1:] < lead.max()]
    return [Shade(code, step, _area(xs, ys, lead, level)) for step, level in enumerate(reached, 1)]


def _area(xs: Floats, ys: Floats, values: Floats, level: float) -> Path:
    """Where `values` are above `level`."""
    tracer = contour_generator(xs, ys, values, fill_type=FillType.ChunkCombinedCode)
    (vertices,), (codes,) = cast(Any, tracer.filled(level, np.inf))
    return Path(np.empty((0, 2))) if vertices is None else Path(vertices, codes)


def _within_region(regions: Regions, code: int, segments: list[Any]) -> list[Floats]:
    """The part of each straight segment in a perceptron's region, which is convex."""
    dotted = [np.linspace(start, end, 400) for start, end in segments]
    inside = [points[regions.winners_at(points) == code] for points in dotted]
    return [points[[0, -1]] for points in inside if len(points) > 1]


def _clearings(view: View, xs: Floats, ys: Floats, regions: Ints) -> dict[int, Floats]:
    """For each region with room for a name, the place farthest from its edges and from rows."""
    from scipy.ndimage import distance_transform_edt, maximum_filter, minimum_filter

    inland = np.pad((maximum_filter(regions, 3) == minimum_filter(regions, 3))[2:-2, 2:-2], 2)
    x, y = view.plane.place(view.model.sample).T
    empty = np.ones_like(inland)
    empty[np.searchsorted(ys[:-1], y), np.searchsorted(xs[:-1], x)] = False
    from_edges = distance_transform_edt(inland)
    # A name may cover a row, but it may not stray into another region.
    room = np.minimum(from_edges, distance_transform_edt(empty) + 1)
    room[from_edges < _NAME_RADIUS * len(xs)] = 0
    places = {}
    for code in view.classes:
        own = np.where(regions == code, room, 0)
        if own.any():
            row, column = np.unravel_index(own.argmax(), own.shape)
            places[code] = np.array([xs[column], ys[row]])
    return places
