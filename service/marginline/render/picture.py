"""The figure: its layout, the parts that stay, and the parts that change from epoch to epoch."""

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from marginline.geometry.view import View
from marginline.model import History
from marginline.render import captions, style
from marginline.render.learning import ErrorCurves
from marginline.render.rows import RowMarks
from marginline.render.scene import OUTPUT_STEPS, Scene
from marginline.render.text import Lettering, width

# The layout, in inches. It is worked out here because Matplotlib's would draw everything twice.
_LEFT, _PLOT_WIDTH, _PLOT_HEIGHT, _STRIP_HEIGHT = 0.9, 5.4, 4.3, 2.3
_BAR_GAP, _BAR_WIDTH, _BAR_LABELS = 0.14, 0.15, 0.85
_CURVES_GAP, _CURVES_WIDTH, _EDGE = 0.75, 3.0, 0.2
_HEADING_LINE, _AXIS_LABELS, _LEGEND_LINE, _NOTE_LINE = 0.23, 0.58, 0.2, 0.16
_LEGEND_MARK, _LONGEST_CLASS, _NOTE_SIZE = 0.56, 2.2, 8
_MOST_UNNAMED_REGIONS = 6


class Picture:
    """Laid out for one scene. `show` puts any scene of the same view on it."""

    def __init__(
        self,
        view: View,
        scene: Scene,
        history: History | None,
        title: str | None,
        notes: list[str],
        lettering: Lettering,
        dpi: float,
    ) -> None:
        self._history, self._lettering = history, lettering
        rows = RowMarks(view)
        curves_left = _LEFT + _PLOT_WIDTH + _BAR_GAP + _BAR_WIDTH + _BAR_LABELS + _CURVES_GAP
        right = curves_left + _CURVES_WIDTH + _EDGE if history else curves_left - _CURVES_GAP
        room = right - _LEFT - _EDGE
        key = self._key(view, scene, rows)
        columns = _legend_columns([label for label, _ in key], room)
        lines = [line for note in notes for line in lettering.wrap(note, room, _NOTE_SIZE)]
        legend_bottom = _EDGE / 2 + _NOTE_LINE * len(lines) + (0.06 if lines else 0)
        bottom = legend_bottom + _LEGEND_LINE * math.ceil(len(key) / columns) + _AXIS_LABELS
        strip = view.plane.names[1] is None and len(view.model.classes) <= 4
        height = _STRIP_HEIGHT if strip else _PLOT_HEIGHT
        heading = bottom + height + _HEADING_LINE

        self.figure = Figure((right, heading + _HEADING_LINE * (2 if title else 1)), dpi)
        self.canvas = FigureCanvasAgg(self.figure)
        if title:
            title = lettering.fit(title, room / 1.15, 12)  # bold type is wider
            self._text(title, heading + _HEADING_LINE, fontsize=12, fontweight="bold")
        self._subtitle = self._text("", heading, fontsize=10)
        for number, line in enumerate(reversed(lines)):
            self._text(line, _EDGE + number * _NOTE_LINE - 0.04, size=_NOTE_SIZE, color=style.GREY)
        self._legend(key, columns, bottom - _AXIS_LABELS)
        self._plot = self._axes(_LEFT, bottom, _PLOT_WIDTH, height)
        self._frame(view, height)
        self._rows = [self._plot.add_line(each) for each in rows.artists]
        bar = self._axes(_LEFT + _PLOT_WIDTH + _BAR_GAP, bottom, _BAR_WIDTH, height)
        _colour_bar(bar, view, scene)
        self._curves = history and ErrorCurves(
            self._axes(curves_left, bottom, _CURVES_WIDTH, height), history
        )
        self._shown: list[Artist] = []

    def show(self, view: View, scene: Scene) -> list[Artist]:
        """Replace the scene, and return all that must be drawn again, from the bottom up."""
        for artist in self._shown:
            artist.remove()
        plot, steps = self._plot, len(scene.steps)
        surface = PathCollection(
            [shade.area for shade in scene.shades],
            facecolors=[style.tint(shade.code, shade.step, steps) for shade in scene.shades],
            edgecolors="none",
            zorder=0,
        )
        thin = 0.65 if len(view.classes) > _MOST_UNNAMED_REGIONS else 1
        lines = [
            LineCollection(polylines, zorder=2.2, **{**look, "linewidth": look["linewidth"] * thin})
            for polylines, look in (
                (scene.units, style.UNIT),
                (scene.margins, style.MARGIN),
                (scene.boundary, style.BOUNDARY),
            )
        ]
        for collection in (surface, *lines):
            plot.add_collection(collection, autolim=False)
        names = self._region_names(view, scene)
        self._shown = [surface, *lines, *names]
        self._subtitle.set_text(captions.subtitle(view, self._history))
        changing = [surface, *self._rows, *lines, *names, *plot.spines.values(), self._subtitle]
        if self._curves and view.model.history:
            self._curves.stop_at(len(view.model.history.train_error))
            changing += self._curves.artists
        return changing

    def _key(self, view: View, scene: Scene, rows: RowMarks) -> list[tuple[str, Line2D]]:
        key = [
            (self._lettering.fit(view.model.classes[code], _LONGEST_CLASS, 9), mark)
            for code, mark in rows.classes.items()
        ]
        lines = [
            ("boundary", scene.boundary, style.BOUNDARY),
            ("margin", scene.margins, style.MARGIN),
            ("class against the rest", scene.units, style.UNIT),
        ]
        key += rows.key.items()
        return key + [(label, Line2D([], [], **look)) for label, drawn, look in lines if drawn]

    def _legend(self, key: list[tuple[str, Line2D]], columns: int, top: float) -> None:
        # Matplotlib fills a legend column by column, and people read it row by row.
        order = sorted(range(len(key)), key=lambda index: index % columns)
        self.figure.legend(
            [key[index][1] for index in order],
            [key[index][0] for index in order],
            ncols=columns,
            loc="upper left",
            bbox_to_anchor=(_LEFT, top),
            bbox_transform=self.figure.dpi_scale_trans,
            borderpad=0,
            borderaxespad=0,
            columnspacing=1.4,
            handlelength=1.9,
            handletextpad=0.5,
        )

    def _frame(self, view: View, height: float) -> None:
        plot = self._plot
        plot.set_xlim(*view.window[0])
        plot.set_ylim(*view.window[1])
        for axis, name, length in zip(
            (plot.xaxis, plot.yaxis), view.plane.names, (_PLOT_WIDTH - 1.6, height), strict=True
        ):
            if name is None:
                axis.set_ticks([])
            else:
                axis.set_label_text(self._lettering.fit(name, length, 10))
                axis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))

    def _region_names(self, view: View, scene: Scene) -> list[Text]:
        """Colours alone cannot tell many classes apart."""
        if len(view.classes) <= _MOST_UNNAMED_REGIONS:
            return []
        box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "alpha": 0.85, "linewidth": 0}
        return [
            self._plot.text(
                x,
                y,
                self._lettering.fit(view.model.classes[code], 0.8, 8),
                size=8,
                ha="center",
                va="center",
                bbox=box,
                clip_on=True,
            )
            for code, (x, y) in scene.centres.items()
        ]

    def _axes(self, left: float, bottom: float, width: float, height: float) -> Axes:
        across, up = self.figure.get_size_inches()
        return self.figure.add_axes((left / across, bottom / up, width / across, height / up))

    def _text(self, text: str, height: float, **look: Any) -> Text:
        return self.figure.text(_LEFT, height, text, transform=self.figure.dpi_scale_trans, **look)


def _legend_columns(labels: list[str], room: float) -> int:
    """The most columns that fit, with the rows about equally full."""
    widths = [_LEGEND_MARK + width(label, 9) for label in labels]
    for rows in range(1, len(labels)):
        columns = math.ceil(len(labels) / rows)
        if sum(max(widths[column::columns]) for column in range(columns)) <= room + 0.2:
            return columns
    return 1


def _colour_bar(bar: Axes, view: View, scene: Scene) -> None:
    """A cell for each shade. One that has no upper bound ends in a point."""
    model, count = view.model, len(scene.steps)
    tints = [style.tint(None, step, count) for step in range(count)]
    ticks = dict(enumerate(scene.steps))
    two_sided = len(view.separators) == 1
    bounded = two_sided and model.kind == "perceptron"
    if two_sided:
        sides = model.separators[view.separators[0]]
        tints = [style.tint(sides.negative, step, count) for step in reversed(range(count))]
        tints += [style.tint(sides.positive, step, count) for step in range(count)]
        ticks = dict(enumerate([*-scene.steps[:0:-1], *scene.steps], 1))
    if bounded:
        ticks = {0: 0, **dict(enumerate([*(1 - OUTPUT_STEPS[:0:-1]), *OUTPUT_STEPS, 1], 1))}
    cells = (
        np.array([[(0, up), (1, up), (1, up + 1), (0, up + 1)] for up in range(len(tints))]) * 1.0
    )
    if not bounded:
        cells[-1, 2:, 0] = 0.5
        if two_sided:
            cells[0, :2, 0] = 0.5
    bar.add_collection(
        PolyCollection(
            list(cells), facecolors=tints, edgecolors=style.GREY, linewidths=0.4, clip_on=False
        ),
        autolim=False,
    )
    bar.set(xlim=(0, 1), ylim=(0, len(tints)), xticks=[], frame_on=False)
    bar.yaxis.tick_right()
    bar.yaxis.set_label_position("right")
    bar.set_yticks(list(ticks), [captions.number(value) for value in ticks.values()])
    bar.set_ylabel(captions.colour_scale(view))
