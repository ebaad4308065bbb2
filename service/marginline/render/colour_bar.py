"""The colour bar: a cell for each shade of the surface."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from marginline.geometry.view import View
from marginline.numerics.arrays import Floats
from marginline.render.captions import number
from marginline.render.scene import OUTPUT_STEPS, is_shaded_by_output
from marginline.render.style import GREY, tint

_TIP = 0.045  # of the bar's length: the point that stands for all beyond the last tick


def draw_colour_bar(bar: Axes, view: View, steps: Floats) -> None:
    def shades(code: int | None) -> list[Floats]:
        return [tint(code, step, len(steps)) for step in range(len(steps))]

    if len(view.separators) > 1:
        label, tints, edges = "score against nearest rival", shades(None), [*steps, np.inf]
    else:
        sides = view.model.head.sides[view.separators[0]]
        tints = shades(sides.negative)[::-1] + shades(sides.positive)
        if is_shaded_by_output(view.model.head):
            label, edges = "output", [0, *(1 - OUTPUT_STEPS[:0:-1]), *OUTPUT_STEPS, 1]
        else:
            label = "score minus threshold" if view.model.head.decision_level else "score"
            edges = [-np.inf, *-steps[:0:-1], *steps, np.inf]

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
    bar.set_yticks(ticks, [number(tick) for tick in ticks])
    bar.set_ylabel(label)
