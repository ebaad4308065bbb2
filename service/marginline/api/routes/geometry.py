import re
from collections.abc import Awaitable, Callable
from functools import partial
from hashlib import blake2b
from importlib.metadata import version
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
from marginline.api.replies import JSON
from marginline.api.services import Services, in_thread
from marginline.api.videos import MP4, VideoResponse, Videos
from marginline.api.work import models, sizes
from marginline.errors import QueueFull, TooLarge
from marginline.geometry import ViewQuery
from marginline.schemas.geometry import Margins, Points, Surface
from marginline.schemas.queries import AnimationQuery
from marginline.store import Loaded

_RELEASE = version("marginline")
_MEDIA = {"png": "image/png", "svg": "image/svg+xml", "mp4": MP4, "gif": "image/gif"}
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


class Drawing:
    """Answers with a view of one model, unless the client already holds it."""

    def __init__(self, request: Request, services: Services, model_id: str, held_tags: str) -> None:
        self._scope, self._services = request.scope, services
        self._videos: Videos = request.app.state.videos
        self._model_id, self._held_tags = model_id, held_tags

    async def shape(self, function: models.Shape, query: ViewQuery) -> Response:
        services = self._services

        def make(loaded: Loaded) -> Awaitable[bytes]:
            light = models.is_light(function, loaded.model, query)
            arguments = (function, loaded, query, loaded.id, services.limits)
            large = sizes.is_large_view(loaded.model, query)
            return services.compute(models.shape, *arguments, here=light, large=large)

        return await self._tagged(JSON, make)

    async def picture(
        self, draw: Callable[..., bytes], query: ViewQuery, format: str, *options: float
    ) -> Response:
        services = self._services

        async def make(loaded: Loaded) -> bytes:
            title = (await in_thread(services.store.models.get, loaded.id))["name"]
            large = draw is render.animation or sizes.is_large_view(loaded.model, query)
            return await services.compute(
                draw, loaded, query, services.limits, title, format, *options, large=large
            )

        return await self._tagged(_MEDIA[format], make)

    async def _tagged(self, media: str, make: Callable[[Loaded], Awaitable[bytes]]) -> Response:
        """A model never changes, so the tag is known, and a 304 sent, before any work is done."""
        loaded = await self._services.model(self._model_id)
        what = self._scope["path"].rpartition("/")[2]
        named = f"{_RELEASE} {loaded.id} {what} {self._scope['query_string']}"
        identity = blake2b(named.encode(), digest_size=12).hexdigest()
        # A name may come to mean a newer model at any moment.
        freshness = "max-age=3600" if self._model_id == loaded.id else "no-cache"
        held = re.search(rf'"{identity}(-\w+)?"', self._held_tags)  # a video's names its encoding
        tag = held[0] if held else f'"{identity}"'
        headers = {"ETag": tag, "Cache-Control": f"private, {freshness}"}
        if held or self._held_tags == "*":
            return Response(status_code=304, headers=headers)
        if media == MP4:
            return VideoResponse(await self._videos.get(identity, partial(make, loaded)), headers)
        return Response(await make(loaded), headers=headers, media_type=media)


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
    responses = answers_with_file(_MEDIA[format]) | (_RANGES if format == "mp4" else {})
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
