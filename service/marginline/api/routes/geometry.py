from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Request, Response

from marginline import geometry, render
from marginline.api.dependencies import (
    ModelId,
    WithReadKey,
)
from marginline.api.description import (
    KEYED_ERRORS,
    NOT_FOUND,
    Responses,
    answers_with_file,
    raises,
)
from marginline.api.drawing import MEDIA, Drawing
from marginline.api.videos import MP4
from marginline.errors import QueueFull, TooLarge
from marginline.geometry import ViewQuery
from marginline.schemas.geometry import Margins, Points, Surface
from marginline.schemas.queries import AnimationQuery

_RANGES: Responses = {
    206: {"description": "The bytes that `Range` asks for", **answers_with_file(MP4)[200]},
    416: {"description": "`Range` starts past the end"},
}

router = APIRouter(
    prefix="/models/{model_id}",
    tags=["geometry"],
    responses=KEYED_ERRORS
    | NOT_FOUND
    | raises(TooLarge, QueueFull)
    | {304: {"description": "Unchanged since that `ETag`"}},
)


async def _drawing(
    request: Request,
    services: WithReadKey,
    model_id: ModelId,
    held_tags: Annotated[
        str, Header(alias="If-None-Match", description="The `ETag` of an earlier answer")
    ] = "",
) -> Drawing:
    return Drawing(request, services, model_id, held_tags)


def _as_picture(format: str) -> dict[str, Any]:
    responses = answers_with_file(MEDIA[format]) | (_RANGES if format == "mp4" else {})
    return {"response_class": Response, "responses": responses}


OfModel = Annotated[Drawing, Depends(_drawing)]
InView = Annotated[ViewQuery, Query()]


@router.get("/margins", response_model=Margins)
async def get_margins(drawing: OfModel, query: InView) -> Response:
    """Read boundaries, margin lines and support vectors.

    Each line is a list of polylines clipped to the window, so one loop draws any model.
    """
    return await drawing.shape(geometry.margins, query)


@router.get("/surface", response_model=Surface)
async def get_surface(drawing: OfModel, query: InView) -> Response:
    """Read scores and predicted classes on a grid."""
    return await drawing.shape(geometry.surface, query)


@router.get("/points", response_model=Points)
async def get_points(drawing: OfModel, query: InView) -> Response:
    """Read a sample of the model's rows, in the view's coordinates."""
    return await drawing.shape(geometry.points, query)


@router.get("/plot.png", **_as_picture("png"))
async def get_plot_png(drawing: OfModel, query: InView) -> Response:
    """Draw the surface, points, boundary and margins as PNG."""
    return await drawing.picture(render.plot, query, "png")


@router.get("/plot.svg", **_as_picture("svg"))
async def get_plot_svg(drawing: OfModel, query: InView) -> Response:
    """Draw the surface, points, boundary and margins as SVG."""
    return await drawing.picture(render.plot, query, "svg")


@router.get("/animation.mp4", **_as_picture("mp4"))
async def get_animation_mp4(
    drawing: OfModel, query: Annotated[AnimationQuery, Query()]
) -> Response:
    """Draw a perceptron epoch by epoch as H.264 video."""
    return await drawing.picture(render.animation, query, "mp4", query.fps)


@router.get("/animation.gif", **_as_picture("gif"))
async def get_animation_gif(
    drawing: OfModel, query: Annotated[AnimationQuery, Query()]
) -> Response:
    """Draw a perceptron epoch by epoch as a GIF."""
    return await drawing.picture(render.animation, query, "gif", query.fps)
