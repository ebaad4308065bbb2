"""A quicker way into the two routes whose work can be less than FastAPI's own."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from fastapi import Request
from fastapi.routing import APIRoute
from starlette.types import Receive, Scope, Send

from marginline.api.dependencies import read_body, read_key


class ShortcutRoute(APIRoute):
    """Calls `endpoint(request, services, model_id, body)` itself, if there is no more to solve.

    With any dependency of a host's, any override or a query, it is an ordinary route. So it is
    when its router is included in another, as FastAPI then makes a handler of its own.
    """

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        super().__init__(path, endpoint, **options)
        self._ordinary = self.app
        self.app = self._serve

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self.dependencies or scope["app"].dependency_overrides or scope["query_string"]:
            await self._ordinary(scope, receive, send)
            return
        request = Request(scope, receive, send)
        services = await read_key(request)
        with ExitStack() as cleanup:
            body = await read_body(request, cleanup)
            response = await self.endpoint(request, services, request.path_params["model_id"], body)
        await response(scope, receive, send)
