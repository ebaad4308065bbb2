"""Colours, markers and type."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import to_rgb

from marginline.numerics.arrays import Floats

INK = "#1a1a1a"
GREY = "#5c5c5c"

# Okabe and Ito's colours, then Paul Tol's: all made for colour-blind readers. The two counts
# share no factor, so each of 104 classes has its own pair of colour and marker.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"),
    *("#332288", "#999933", "#882255", "#44aa99", "#aa4499", "#117733", "#cc6677"),
)
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "p")

TUBE = np.array(to_rgb("#fbe7bd"))
BOUNDARY: dict[str, Any] = {"color": INK, "linewidth": 1.4}
MARGIN: dict[str, Any] = {"color": INK, "linewidth": 0.9, "linestyle": (0, (5, 3))}
DECISION: dict[str, Any] = {"color": "#a50f2d", "linewidth": 2.2}
UNIT: dict[str, Any] = {"color": INK, "linewidth": 0.9, "linestyle": (0, (1, 2))}

_SETTINGS: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.formatter.limits": (-3, 6),
    "axes.labelcolor": INK,
    "axes.labelsize": 10,
    "axes.linewidth": 0.7,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "marginline",
    "text.color": INK,
    "text.parse_math": False,
    **{f"{axis}tick.color": GREY for axis in "xy"},
    **{f"{axis}tick.labelsize": 8.5 for axis in "xy"},
    **{f"{axis}tick.major.size": 3 for axis in "xy"},
}
# Matplotlib's settings belong to the process.
_drawing = threading.Lock()


@contextmanager
def house_style() -> Iterator[None]:
    """The same pictures whatever the machine's own Matplotlib settings."""
    with _drawing, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)
        # Only an SVG keeps such characters, and there the reader's fonts draw them.
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from font|Matplotlib currently")
        yield


def colour(code: int | None) -> str:
    """A class's colour; grey for None, which is no class in particular."""
    return GREY if code is None else COLOURS[code % len(COLOURS)]


def marker(code: int) -> str:
    return MARKERS[code % len(MARKERS)]


def tint(code: int | None, step: int, steps: int) -> Floats:
    """A class's colour as a background, from pale at step 0, yet never as strong as its rows."""
    strength = 0.08 + 0.32 * step / max(steps - 1, 1)
    return 1 - strength * (1 - _rgb(code))


def value_colours(count: int) -> Floats:
    """From dark for low values to light for high ones, evenly to any eye."""
    colours: Floats = matplotlib.colormaps["viridis"](np.linspace(0.1, 1, count))[:, :3]
    return 0.2 + 0.8 * colours


def outline(fill: Any) -> Floats:
    """A darker colour, which sets a marker off from a background of its own class."""
    darker: Floats = 0.62 * np.array(to_rgb(fill))
    return darker


def _rgb(code: int | None) -> Floats:
    return np.array(to_rgb(colour(code)))
