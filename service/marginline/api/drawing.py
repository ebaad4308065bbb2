"""Answering with a view of a model: its tag, where it is computed, and how it is sent."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from hashlib import blake2b
from importlib.metadata import version

from fastapi import Request, Response

from marginline import render
from marginline.api.replies import JSON
from marginline.api.services import Services, in_thread
from marginline.api.videos import MP4, VideoResponse, Videos
from marginline.api.work import models, sizes
from marginline.geometry import ViewQuery
from marginline.store import Loaded

_RELEASE = version("marginline")
MEDIA = {"png": "image/png", "svg": "image/svg+xml", "mp4": MP4, "gif": "image/gif"}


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

        return await self._tagged(MEDIA[format], make)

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
