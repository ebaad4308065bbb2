"""Made-up datasets that can be drawn on a plane."""

from collections.abc import Callable
from functools import partial
from typing import Literal, TypeAlias

import numpy as np
from numpy.random import RandomState

from marginline.data.build import build_table, check_size
from marginline.data.cells import Cells, Sheet
from marginline.data.options import ReadOptions
from marginline.data.table import Table
from marginline.limits import Limits
from marginline.numerics.arrays import Floats, Ints

GeneratorKind: TypeAlias = Literal[
    "fixed_covariance", "blobs", "moons", "circles", "xor", "spirals", "curve", "outliers"
]

DEFAULT_ROWS = 600
DEFAULT_SEED = 42

_ROWS_PER_OUTLIER = 20

_Points: TypeAlias = Callable[[Ints, Floats, RandomState], Floats]


def _fixed_covariance(y: Ints, noise: Floats, random: RandomState) -> Floats:
    points: Floats = noise @ np.array([[0, -0.23], [0.83, 0.23]]) + y[:, None]
    return points


def _blobs(y: Ints, noise: Floats, random: RandomState) -> Floats:
    return noise + np.where(y, 1.5, -1.5)[:, None]


def _moons(y: Ints, noise: Floats, random: RandomState) -> Floats:
    arc = _on_circle(random.uniform(0, np.pi, len(y)))
    return noise + np.where(y[:, None], [1, 0.5] - arc, arc)


def _circles(y: Ints, noise: Floats, random: RandomState) -> Floats:
    return noise + np.where(y, 0.5, 1.0)[:, None] * _on_circle(random.uniform(0, 2 * np.pi, len(y)))


def _xor(y: Ints, noise: Floats, random: RandomState) -> Floats:
    side = np.where(np.arange(len(y)) % 2, 1.0, -1.0)
    corners: Floats = np.column_stack([side, np.where(y, -side, side)])
    return noise + corners


def _spirals(y: Ints, noise: Floats, random: RandomState) -> Floats:
    radius = np.sqrt(random.uniform(0.01, 1, len(y)))  # evenly along the arm
    return noise + radius[:, None] * _on_circle(np.pi * (3 * radius + y))


def _on_circle(angles: Floats) -> Floats:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _two_classes(points: _Points, rows: int, noise: float, random: RandomState) -> Sheet:
    """Features x0 and x1, and a label y: the first half of the rows 0, the rest 1."""
    y = (np.arange(rows) >= (rows + 1) // 2).astype(np.int64)
    X = points(y, noise * random.standard_normal((rows, 2)), random)
    return Sheet(["x0", "x1", "y"], [Cells([0, 1], y.astype(np.int8))], typed=True, block=X)


def _curve(rows: int, noise: float, random: RandomState) -> Sheet:
    """A wave on a slope, so that a line explains some of it and a kernel the rest."""
    x = random.uniform(-4, 4, rows)
    y = np.sin(1.5 * x) + x / 3 + noise * random.standard_normal(rows)
    return Sheet(["x0", "y"], [], typed=True, label="y", block=np.column_stack([x, y]))


def _outliers(rows: int, noise: float, random: RandomState) -> Sheet:
    """A cloud about the origin. The last rows lie scattered in a ring around it."""
    X = noise * random.standard_normal((rows, 2))
    count = max(rows // _ROWS_PER_OUTLIER, 1)
    X[-count:] = random.uniform(2, 5, (count, 1)) * _on_circle(random.uniform(0, 2 * np.pi, count))
    label = Cells(["inlier", "outlier"], (np.arange(rows) >= rows - count).astype(np.int8))
    return Sheet(["x0", "x1", "y"], [label], typed=True, block=X)


# Each has a standard deviation of its own for the noise.
_GENERATORS: dict[GeneratorKind, tuple[Callable[[int, float, RandomState], Sheet], float]] = {
    "fixed_covariance": (partial(_two_classes, _fixed_covariance), 1.0),
    "blobs": (partial(_two_classes, _blobs), 0.6),
    "moons": (partial(_two_classes, _moons), 0.15),
    "circles": (partial(_two_classes, _circles), 0.08),
    "xor": (partial(_two_classes, _xor), 0.35),
    "spirals": (partial(_two_classes, _spirals), 0.04),
    "curve": (_curve, 0.2),
    "outliers": (_outliers, 0.5),
}


def generate(
    kind: GeneratorKind, rows: int | None, seed: int | None, noise: float | None, limits: Limits
) -> Table:
    draw, usual_noise = _GENERATORS[kind]
    rows = DEFAULT_ROWS if rows is None else rows
    check_size(rows, 2 if kind == "curve" else 3, limits)
    # NumPy promises that the legacy generator's stream will never change.
    random = RandomState(DEFAULT_SEED if seed is None else seed)
    sheet = draw(rows, usual_noise if noise is None else noise, random)
    return build_table(sheet, ReadOptions(), limits)
