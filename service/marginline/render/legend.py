"""The legend, under the plot: the classes, then what the other marks mean."""

import math

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from marginline.render.text import width

Entry = tuple[str, Line2D]

_SIZE = 9  # points
_MARK, _LINE, _GAP = 0.45, 0.195, 0.06  # inches


class Legend:
    """One row if everything fits in `room` inches, else a block of columns for each group."""

    def __init__(self, groups: list[list[Entry]], room: float) -> None:
        entries = [entry for group in groups for entry in group]
        if _columns(entries, room) == len(entries):
            groups = [entries]
        self._blocks = [(group, _columns(group, room)) for group in groups if group]
        self.height = sum(_height(*block) for block in self._blocks)

    def draw(self, figure: Figure, left: float, top: float) -> None:
        for entries, columns in self._blocks:
            # Matplotlib fills a legend column by column, and people read it row by row.
            ordered = [entry for column in range(columns) for entry in entries[column::columns]]
            figure.legend(
                [mark for _, mark in ordered],
                [label for label, _ in ordered],
                ncols=columns,
                fontsize=_SIZE,
                loc="upper left",
                bbox_to_anchor=(left, top),
                bbox_transform=figure.dpi_scale_trans,
                borderpad=0,
                borderaxespad=0,
                columnspacing=1.3,
                handlelength=1.8,
                handletextpad=0.5,
            )
            top -= _height(entries, columns)


def _height(entries: list[Entry], columns: int) -> float:
    return _LINE * math.ceil(len(entries) / columns) + _GAP


def _columns(entries: list[Entry], room: float) -> int:
    """The most columns that fit, with the rows about equally full."""
    widths = [_MARK + width(label, _SIZE) for label, _ in entries]
    for rows in range(1, len(entries)):
        columns = math.ceil(len(entries) / rows)
        if sum(max(widths[column::columns]) for column in range(columns)) <= room:
            return columns
    return 1
