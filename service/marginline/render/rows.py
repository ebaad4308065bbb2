"""The model's rows as markers, with rings on its support vectors."""

from typing import Any

import numpy as np
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D

from marginline.geometry.view import View
from marginline.model import Rows, Support
from marginline.numerics.arrays import Flags, Floats, Ints
from marginline.render.scene import Scene
from marginline.render.style import GREY, INK, colour, marker, outline

# Support vectors outside the sample are added to it, but too many would misstate the data's shape.
_MOST_ADDED_SUPPORT = 300
_GOLDEN_RATIO = 0.6180339887
_MOST_TURNS = 5
_KEY_SIZE = 5.5


class RowMarks:
    """`artists` draw the rows, and `key` names each kind of mark."""

    def __init__(self, view: View, scene: Scene) -> None:
        self._view, self._scene = view, scene
        model = view.model
        sample = model.sample.take(view.sample())
        places, codes = self._place(sample)
        held_out, rings = sample.held_out, np.empty((0, 2))
        # On a map of values nearly every row would be ringed, and its colour lost.
        if model.support is not None and view.has_lines:
            support, members = model.support.rows, self._members(model.support)
            sampled = np.isin(support.numbers[members], sample.numbers[~held_out])
            added = members[~sampled][:_MOST_ADDED_SUPPORT]
            rings, ringed = self._place(support.take(np.concatenate([members[sampled], added])))
            places = np.vstack([places, rings[sampled.sum() :]])
            codes = np.concatenate([codes, ringed[sampled.sum() :]])
            held_out = np.concatenate([held_out, support.held_out[added]])

        size = float(np.clip(19 / max(len(codes), 1) ** 0.25, 2.6, 6.5))
        visible = self._visible(places)
        present = np.unique(codes).tolist()
        # In a crowd the classes take turns, or the last would bury the others.
        turns = min(len(codes) // 400 + 1, _MOST_TURNS) if len(present) <= 4 else 1
        self.artists = [
            self._marks(chosen, code, size, hollow)
            for turn in range(turns)
            for hollow in (True, False)
            for code in present
            if len(chosen := places[visible & (codes == code) & (held_out == hollow)][turn::turns])
        ]
        none = np.empty((0, 2))
        self.classes = {
            code: self._marks(none, code, _KEY_SIZE, False) for code in present if view.classes
        }
        self.key: dict[str, Line2D] = {}
        if held_out.any() and view.has_lines:
            self.key["validation row"] = self._marks(none, None, _KEY_SIZE, True)
        if len(rings):
            # Under the markers, so that a crowd of rings cannot hide their colours.
            self.artists.insert(0, _rings(rings[self._visible(rings)], size))
            self.key["support vector"] = _rings(none, 4)

    def _members(self, support: Support) -> Ints:
        """The view's support vectors, each once, those on a margin first."""
        listed = support.members.only(self._view.separators)
        members = listed.indexes[listed.roles.argsort(stable=True)]
        return members[np.sort(np.unique(members, return_index=True)[1])]

    def _place(self, rows: Rows) -> tuple[Floats, Ints]:
        """Each row's point, and its class or, on a map of values, the step of its label."""
        view, head = self._view, self._view.model.head
        places, codes = view.plane.place(rows), head.shown_as(rows, view.model.predict)
        for axis, (low, high) in enumerate(view.window):
            if view.plane.names[axis] is None:
                # Each class has a band, and its rows are spread across it.
                across = 0.25 + 0.5 * ((rows.numbers * _GOLDEN_RATIO + 0.5) % 1)
                places[:, axis] = low + (high - low) * (codes + across) / head.scores_per_row
        if rows.values is not None:
            codes = self._scene.steps.searchsorted(rows.values)
        return places, codes

    def _marks(self, places: Floats, code: int | None, size: float, hollow: bool) -> Line2D:
        shape, fill = marker(code or 0), colour(code)
        if not self._view.has_lines and code is not None:
            fill = to_hex(tuple(self._scene.colour(None, code)))
            return _scatter(places, "o", 1.2 * size, fill, INK, 0.1 * size)
        size *= {"o": 1, "s": 0.9, "D": 0.82}.get(shape, 1.15)  # to about equal areas
        if hollow:
            return _scatter(places, shape, size, "white", outline(fill), 0.13 * size)
        return _scatter(places, shape, size, fill, outline(fill), 0.09 * size)

    def _visible(self, places: Floats) -> Flags:
        low, high = np.transpose(self._view.window)
        inside: Flags = ((places >= low) & (places <= high)).all(axis=1)
        return inside


def _rings(places: Floats, size: float) -> Line2D:
    if len(places) > 400:
        return _scatter(places, "o", 1.9 * size, "none", GREY, 0.35)
    return _scatter(places, "o", 1.95 * size, "none", INK, 0.115 * size)


def _scatter(places: Floats, shape: str, size: float, fill: str, edge: Any, width: float) -> Line2D:
    return Line2D(
        places[:, 0],
        places[:, 1],
        linestyle="none",
        marker=shape,
        markersize=size,
        markerfacecolor=fill,
        markeredgecolor=edge,
        markeredgewidth=width,
    )
