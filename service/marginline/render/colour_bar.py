"""The colour bar: a cell for each shade of the surface."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from marginline.geometry.view import View
from marginline.numerics.arrays import Floats
from marginline.render.captions import number
from marginline.render.scene import OUTPUT_STEPS, Scene, is_shaded_by_output
from marginline.render.style import GREY, tint

_TIP = 0.045  # of the bar's length: the point that stands for all beyond the last tick
_MOST_DIGITS = 5


def draw_colour_bar(bar: Axes, view: View, scene: Scene, label: str) -> None:
    tints, edges = _cells(view, scene)
    ticks = [edge for edge in edges if np.isfinite(edge)]
    tip = _TIP * (ticks[-1] - ticks[0])
    heights = np.clip(edges, ticks[0] - tip, ticks[-1] + tip)
    reaches = np.isfinite(edges).astype(float)
    cells = [
        [(-below, low), (below, low), (above, high), (-above, high)]
        for (low, below), (high, above) in pairwise(zip(heights, reaches, strict=True))
    ]
    outlines: dict[str, Any] = {"edgecolors": GREY, "linewidths": 0.4, "clip_on": False}
    bar.add_collection(PolyCollection(cells, facecolors=tints, **outlines), autolim=False)
    bar.set(xlim=(-1, 1), ylim=(heights[0], heights[-1]), xticks=[], frame_on=False)
    bar.yaxis.tick_right()
    bar.yaxis.set_label_position("right")
    if len(ticks) > 11:
        ticks = ticks[len(ticks) // 2 % 2 :: 2]  # every other one, 0 among them
    _write_ticks(bar, ticks, label)


def measure(view: View) -> str:
    """What the colours stand for."""
    head = view.model.head
    if not view.classes:
        return str(head.label)
    if len(view.separators) > 1:
        return "score against nearest rival"
    if is_shaded_by_output(head):
        return "output"
    return "score minus threshold" if head.decision_level else "score"


def _cells(view: View, scene: Scene) -> tuple[list[Floats], list[Any]]:
    """The colours from the bottom up, and the values at their edges."""
    steps = scene.steps

    def shades(code: int | None) -> list[Floats]:
        return [tint(code, step, len(steps)) for step in range(len(steps))]

    if scene.palette is not None:
        return list(scene.palette), [-np.inf, *steps, np.inf]
    if len(view.separators) > 1:
        return shades(None), [*steps, np.inf]
    sides = view.model.head.sides[view.separators[0]]
    tints = shades(sides.negative)[::-1] + shades(sides.positive)
    if is_shaded_by_output(view.model.head):
        return tints, [0, *(1 - OUTPUT_STEPS[:0:-1]), *OUTPUT_STEPS, 1]
    return tints, [-np.inf, *-steps[:0:-1], *steps, np.inf]


def _write_ticks(bar: Axes, ticks: list[float], label: str) -> None:
    """With the digits that tell them apart, or from a common base if that would be too many."""
    step = (ticks[-1] - ticks[0]) / len(ticks) or 1
    digits = max(3, 2 + int(np.log10(max(*map(abs, ticks), step) / step)))
    shown = ticks
    if digits > _MOST_DIGITS:
        base = min(ticks, key=lambda tick: len(np.format_float_scientific(tick)))  # the roundest
        label = f"{label} minus {number(base, digits)}"
        shown, digits = [tick - base for tick in ticks], 3
    bar.set_yticks(ticks, [number(tick, digits) for tick in shown])
    bar.set_ylabel(label)
