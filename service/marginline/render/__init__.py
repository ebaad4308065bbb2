"""Pictures and videos of a model. Matplotlib is loaded on first use, as it is slow to import."""

from typing import Literal

from marginline.geometry import ViewQuery
from marginline.limits import Limits
from marginline.model import Model

__all__ = ["animation", "plot", "warm"]


def plot(
    model: Model, query: ViewQuery, limits: Limits, title: str | None, format: Literal["png", "svg"]
) -> bytes:
    """The surface, rows, boundary and margins, with a perceptron's error curves beside them."""
    from marginline.render.still import still

    return still(model, query, limits, title, format)


def animation(
    model: Model,
    query: ViewQuery,
    limits: Limits,
    title: str | None,
    format: Literal["mp4", "gif"],
    fps: float,
) -> bytes:
    """A perceptron's plot, epoch by epoch."""
    from marginline.render.video import video

    return video(model, query, limits, title, format, fps)


def warm() -> None:
    """Load Matplotlib, its fonts and its encoders, so that the first picture need not."""
    from marginline.render.still import rehearse

    rehearse()
