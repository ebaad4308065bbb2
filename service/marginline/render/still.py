"""One picture, as PNG or SVG."""

import io

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from marginline.geometry import ViewQuery
from marginline.geometry.view import resolve
from marginline.limits import Limits
from marginline.model import Model
from marginline.render import captions
from marginline.render.picture import Picture
from marginline.render.scene import compose
from marginline.render.style import house_style
from marginline.render.text import Lettering

_DPI = 150


def still(model: Model, query: ViewQuery, limits: Limits, title: str | None, format: str) -> bytes:
    view = resolve(model, query, limits)
    scene = compose(view, limits)
    notes = scene.notes + captions.notes(view)
    with house_style():
        lettering = Lettering(any_script=format == "svg")
        picture = Picture(view, scene, model.history, title, notes, lettering, _DPI)
        picture.show(view, scene)
        return _encode(picture.figure, format)


def rehearse() -> None:
    with house_style():
        figure = FigureCanvasAgg(Figure((2, 2), _DPI)).figure
        figure.add_subplot().set_title("Marginline", fontweight="bold")
        for format in ("png", "svg"):
            _encode(figure, format)


def _encode(figure: Figure, format: str) -> bytes:
    file = io.BytesIO()
    if format == "svg":
        # With no date, the same request gives the same bytes.
        figure.savefig(file, format="svg", metadata={"Date": None})
    else:
        figure.savefig(file, format="png", pil_kwargs={"compress_level": 2})
    return file.getvalue()
