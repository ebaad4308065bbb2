"""The figure: its layout, the parts that stay, and the parts that change from epoch to epoch."""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from marginline.geometry.view import View
from marginline.model import History
from marginline.render import captions, style
from marginline.render.colour_bar import draw_colour_bar, measure
from marginline.render.learning import ErrorCurves
from marginline.render.legend import Entry, Legend
from marginline.render.rows import RowMarks
from marginline.render.scene import MOST_UNNAMED_REGIONS, Scene
from marginline.render.text import Lettering

# The layout, in inches. It is worked out here because Matplotlib's would draw everything twice.
_LEFT, _PLOT_WIDTH, _PLOT_HEIGHT, _STRIP_HEIGHT = 0.9, 5.4, 4.3, 2.3
_BAR_GAP, _BAR_WIDTH, _BAR_LABELS = 0.14, 0.15, 0.85
_CURVES_GAP, _CURVES_WIDTH, _EDGE = 0.75, 3.0, 0.2
_HEADING_GAP, _HEADING_LINE, _AXIS_LABELS, _NOTE_LINE = 0.2, 0.22, 0.58, 0.16
_LONGEST_CLASS = 2.2
_NOTE_SIZE = 8  # points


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
        rows = RowMarks(view, scene)
        bar_room = _BAR_GAP + _BAR_WIDTH + _BAR_LABELS if len(scene.steps) else 2 * _EDGE
        curves_left = _LEFT + _PLOT_WIDTH + bar_room + _CURVES_GAP
        right = curves_left + _CURVES_WIDTH + _EDGE if history else curves_left - _CURVES_GAP
        room = right - _LEFT - _EDGE
        legend = Legend(self._key(view, scene, rows), room + _EDGE)
        lines = [line for note in notes for line in lettering.wrap(note, room, _NOTE_SIZE)]
        bottom = _EDGE / 2 + _NOTE_LINE * len(lines) + legend.height + _AXIS_LABELS
        strip = view.plane.names[1] is None and len(view.model.head.classes) <= 4
        height = _STRIP_HEIGHT if strip else _PLOT_HEIGHT
        heading = bottom + height + _HEADING_GAP

        top = heading + _HEADING_LINE * (2 if title else 1) + _EDGE / 2
        self.figure = Figure((right, top), dpi)
        self.canvas = FigureCanvasAgg(self.figure)
        if title:
            title = lettering.fit(title, room / 1.2, 12)  # bold type is wider
            self._text(title, heading + _HEADING_LINE, size=12, weight="bold")
        self._subtitle = self._text("", heading, size=10)
        for number, line in enumerate(reversed(lines), 1):
            self._text(line, number * _NOTE_LINE, size=_NOTE_SIZE, color=style.GREY)
        legend.draw(self.figure, _LEFT, bottom - _AXIS_LABELS)
        self._plot = self._axes(_LEFT, bottom, _PLOT_WIDTH, height)
        self._frame(view, height)
        self._rows = [self._plot.add_line(each) for each in rows.artists]
        self._plane = view.plane
        if len(scene.steps):
            bar = self._axes(_LEFT + _PLOT_WIDTH + _BAR_GAP, bottom, _BAR_WIDTH, height)
            draw_colour_bar(bar, view, scene, lettering.fit(measure(view), height, 10))
        is_step = view.model.record.params.get("activation") == "step"
        self._curves = history and ErrorCurves(
            self._axes(curves_left, bottom, _CURVES_WIDTH, height), history, is_step
        )
        self._shown: list[Artist] = []

    def show(self, view: View, scene: Scene) -> list[Artist]:
        """Replace the scene, and return all that must be drawn again, from the bottom up."""
        for artist in self._shown:
            artist.remove()
        plot = self._plot
        if view.plane is not self._plane:  # the rows have moved
            for artist in self._rows:
                artist.remove()
            self._plane = view.plane
            self._rows = [plot.add_line(each) for each in RowMarks(view, scene).artists]
        surface = PathCollection(
            [shade.area for shade in scene.shades],
            facecolors=[scene.colour(shade.code, shade.step) for shade in scene.shades],
            edgecolors="none",
            zorder=0,
        )
        thin = 0.65 if len(view.classes) > MOST_UNNAMED_REGIONS else 1
        lines = [
            LineCollection(polylines, zorder=2.2, **{**look, "linewidth": look["linewidth"] * thin})
            for _, polylines, look in _lines(scene)
        ]
        for collection in (surface, *lines):
            plot.add_collection(collection, autolim=False)
        names = self._region_names(view, scene)
        self._shown = [surface, *lines, *names]
        self._subtitle.set_text(captions.subtitle(view, self._history))
        changing = [surface, *self._rows, *lines, *names, *plot.spines.values(), self._subtitle]
        if self._curves and view.model.history:
            self._curves.stop_at(view.model.history.epochs)
            changing += self._curves.artists
        return changing

    def _key(self, view: View, scene: Scene, rows: RowMarks) -> list[list[Entry]]:
        classes = [
            (self._lettering.fit(captions.class_name(view.model, code), _LONGEST_CLASS, 9), mark)
            for code, mark in rows.classes.items()
        ]
        lines = [(label, Line2D([], [], **look)) for label, drawn, look in _lines(scene) if drawn]
        return [classes, [*rows.key.items(), *lines]]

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
        box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "alpha": 0.85, "linewidth": 0}
        return [
            self._plot.text(
                x,
                y,
                self._lettering.fit(view.model.head.classes[code], 0.8, 8),
                size=8,
                ha="center",
                va="center",
                bbox=box,
                clip_on=True,
            )
            for code, (x, y) in scene.names.items()
        ]

    def _axes(self, left: float, bottom: float, width: float, height: float) -> Axes:
        across, up = self.figure.get_size_inches()
        return self.figure.add_axes((left / across, bottom / up, width / across, height / up))

    def _text(self, text: str, height: float, **look: Any) -> Text:
        return self.figure.text(_LEFT, height, text, transform=self.figure.dpi_scale_trans, **look)


def _lines(scene: Scene) -> list[tuple[str, list[Any], dict[str, Any]]]:
    """Each kind of line: its name, its polylines and its look."""
    boundary, margin = scene.line_names
    return [
        (boundary, scene.boundary, style.BOUNDARY),
        (margin, scene.margins, style.MARGIN),
        ("decision", scene.decision, style.DECISION),
        ("class against the rest", scene.units, style.UNIT),
    ]
