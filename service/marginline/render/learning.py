"""A perceptron's error curves."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.typing import LineStyleType

from marginline.model import History
from marginline.numerics.arrays import Floats
from marginline.render.style import COLOURS, INK


class ErrorCurves:
    """Axes that fit the whole run, and curves that can stop at any epoch of it."""

    def __init__(self, axes: Axes, history: History, is_step: bool) -> None:
        # Neither colour is that of the first classes, as the curves are not about classes.
        runs: list[tuple[str, Floats, str, LineStyleType]] = [
            ("training", history.train_error, INK, "solid"),
            ("validation", history.validation_error, COLOURS[8], (0, (4, 1.5))),
        ]
        self._curves = [
            (Line2D([], [], label=label, color=colour, linestyle=dashes, markersize=4), errors)
            for label, errors, colour, dashes in runs
            if len(errors)
        ]
        self.artists = [axes.add_line(line) for line, _ in self._curves]
        epochs = max(len(history.train_error), 1)
        worst = max((float(errors.max()) for _, errors in self._curves), default=0)
        axes.set_xlim(0, 1.03 * epochs)
        axes.set_ylim(0, 1.2 * worst if worst > 1e-100 else 1)
        axes.set_xlabel("epoch")
        axes.set_ylabel("share of rows wrong" if is_step else "mean squared error")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#e8e8e8", linewidth=0.6)
        axes.legend(handles=self.artists, loc="upper right")

    def stop_at(self, epoch: int) -> None:
        for line, errors in self._curves:
            line.set_data(np.arange(1, epoch + 1), errors[:epoch])
            line.set_marker("o")
            line.set_markevery([-1] if epoch else None)
