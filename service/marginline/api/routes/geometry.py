from collections.abc import Awaitable, Callable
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
    BYTES,
    KEYED_ERRORS,
    NOT_FOUND,
    answers_as,
    raises,
)
from marginline.api.replies import JSON
from marginline.api.services import Services, in_thread
from marginline.api.work import models, sizes
from marginline.errors import QueueFull, TooLarge
from marginline.geometry import ViewQuery
from marginline.schemas.geometry import Margins, Points, Surface
from marginline.schemas.queries import AnimationQuery
from marginline.store import Loaded

_RELEASE = version("marginline")
_MEDIA = {"png": "image/png", "svg": "image/svg+xml", "mp4": "video/mp4", "gif": "image/gif"}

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
        identity = f"{_RELEASE} {loaded.id} {what} {self._scope['query_string']}"
        tag = f'"{blake2b(identity.encode(), digest_size=12).hexdigest()}"'
        # A name may come to mean a newer model at any moment.
        freshness = "max-age=3600" if self._model_id == loaded.id else "no-cache"
        headers = {"ETag": tag, "Cache-Control": f"private, {freshness}"}
        if tag in self._held_tags or self._held_tags == "*":
            return Response(status_code=304, headers=headers)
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
    return {"response_class": Response, "responses": answers_as(_MEDIA[format], BYTES)}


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
