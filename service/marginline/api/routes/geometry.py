from collections.abc import Awaitable, Callable
from hashlib import blake2b
from importlib.metadata import version
from typing import Any, Literal

from starlette.responses import Response

from marginline import geometry, render
from marginline.api.exchange import Exchange
from marginline.api.guard import Access
from marginline.api.replies import JSON
from marginline.api.route import Routes
from marginline.api.services import in_thread
from marginline.api.work import models
from marginline.errors import QueueFull, TooLarge
from marginline.geometry import ViewQuery
from marginline.schemas.geometry import Margins, Points, Surface
from marginline.schemas.queries import AnimationQuery
from marginline.store import Loaded

_RELEASE = version("marginline")
_MEDIA = {"png": "image/png", "svg": "image/svg+xml", "mp4": "video/mp4", "gif": "image/gif"}
_OF_A_VIEW: dict[str, Any] = {
    "access": Access.READ,
    "also": {304: ("Unchanged since that `ETag`", None)},
    "headers": {"If-None-Match": "The `ETag` of an earlier answer"},
    "raises": [TooLarge, QueueFull],
}

route = Routes("geometry")


@route("GET /models/{model_id}/margins", answers=Margins, **_OF_A_VIEW)
async def get_margins(exchange: Exchange, model_id: str, query: ViewQuery) -> Response:
    """Read boundaries, margin lines and support vectors.

    Each line is a list of polylines clipped to the window, so one loop draws any model.
    """
    return await _shape(exchange, model_id, geometry.margins, query)


@route("GET /models/{model_id}/surface", answers=Surface, **_OF_A_VIEW)
async def get_surface(exchange: Exchange, model_id: str, query: ViewQuery) -> Response:
    """Read scores and predicted classes on a grid."""
    return await _shape(exchange, model_id, geometry.surface, query)


@route("GET /models/{model_id}/points", answers=Points, **_OF_A_VIEW)
async def get_points(exchange: Exchange, model_id: str, query: ViewQuery) -> Response:
    """Read a sample of the model's rows, in the view's coordinates."""
    return await _shape(exchange, model_id, geometry.points, query)


@route("GET /models/{model_id}/plot.png", answers_as=[_MEDIA["png"]], **_OF_A_VIEW)
async def get_plot_png(exchange: Exchange, model_id: str, query: ViewQuery) -> Response:
    """Draw the surface, points, boundary and margins as PNG."""
    return await _picture(exchange, model_id, render.plot, query, "png")


@route("GET /models/{model_id}/plot.svg", answers_as=[_MEDIA["svg"]], **_OF_A_VIEW)
async def get_plot_svg(exchange: Exchange, model_id: str, query: ViewQuery) -> Response:
    """Draw the surface, points, boundary and margins as SVG."""
    return await _picture(exchange, model_id, render.plot, query, "svg")


@route("GET /models/{model_id}/animation.mp4", answers_as=[_MEDIA["mp4"]], **_OF_A_VIEW)
async def get_animation_mp4(exchange: Exchange, model_id: str, query: AnimationQuery) -> Response:
    """Draw a perceptron epoch by epoch as H.264 video."""
    return await _picture(exchange, model_id, render.animation, query, "mp4", query.fps)


@route("GET /models/{model_id}/animation.gif", answers_as=[_MEDIA["gif"]], **_OF_A_VIEW)
async def get_animation_gif(exchange: Exchange, model_id: str, query: AnimationQuery) -> Response:
    """Draw a perceptron epoch by epoch as a GIF."""
    return await _picture(exchange, model_id, render.animation, query, "gif", query.fps)


async def _shape(
    exchange: Exchange, model_id: str, function: models.Shape, query: ViewQuery
) -> Response:
    services = exchange.services

    def make(loaded: Loaded) -> Awaitable[bytes]:
        light = models.is_light(function, loaded.model, query)
        arguments = (function, loaded, query, loaded.id, services.limits)
        return services.compute(models.shape, *arguments, here=light)

    return await _tagged(exchange, model_id, JSON, make)


async def _picture(
    exchange: Exchange,
    model_id: str,
    draw: Callable[..., bytes],
    query: ViewQuery,
    format: Literal["png", "svg", "mp4", "gif"],
    *options: float,
) -> Response:
    services = exchange.services

    async def make(loaded: Loaded) -> bytes:
        title = (await in_thread(services.store.models.get, loaded.id))["name"]
        return await services.compute(draw, loaded, query, services.limits, title, format, *options)

    return await _tagged(exchange, model_id, _MEDIA[format], make)


async def _tagged(
    exchange: Exchange, model_id: str, media: str, make: Callable[[Loaded], Awaitable[bytes]]
) -> Response:
    """A model never changes, so the tag is known, and a 304 sent, before any work is done."""
    loaded, scope = await exchange.services.model(model_id), exchange.scope
    identity = f"{_RELEASE} {loaded.id} {scope['path'].rpartition('/')[2]} {scope['query_string']}"
    tag = f'"{blake2b(identity.encode(), digest_size=12).hexdigest()}"'
    # A name may come to mean a newer model at any moment.
    freshness = "max-age=3600" if model_id == loaded.id else "no-cache"
    headers = {"ETag": tag, "Cache-Control": f"private, {freshness}"}
    held = exchange.header("if-none-match")
    if tag in held or held == "*":
        return Response(status_code=304, headers=headers)
    return Response(await make(loaded), headers=headers, media_type=media)
