"""The application: routes, guards and the dashboard, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Match
from starlette.staticfiles import StaticFiles

from marginline.api import openapi
from marginline.api.guard import LOCAL_ORIGIN, Guard
from marginline.api.observe import Metrics, Observe
from marginline.api.replies import problem_reply
from marginline.api.route import served
from marginline.api.routes import (
    datasets,
    geometry,
    inference,
    jobs,
    models,
    operations,
    predictions,
    training,
)
from marginline.api.services import Holder, in_thread
from marginline.errors import CannotStart
from marginline.settings import Settings

OPERATIONS = [
    operation
    for resource in (datasets, training, jobs, models, predictions, geometry, inference, operations)
    for operation in resource.route.operations
]

_DASHBOARD = Path(__file__).parents[1] / "dashboard"
_DASHBOARD_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob: data:; "
    "frame-ancestors 'none'"
)


def create_app(settings: Settings | None = None) -> FastAPI:
    """With no settings given, they are read from `MARGINLINE_*` variables."""
    settings = settings or Settings()
    if settings.read_key and not settings.api_key:
        raise CannotStart("MARGINLINE_READ_KEY guards nothing alone: set MARGINLINE_API_KEY too.")
    metrics = Metrics()
    # Matching is in order, so the routes that are called most come first.
    by_use = sorted(OPERATIONS, key=lambda each: not each.path.endswith(("predict", "infer")))
    app = FastAPIOffline(
        title="Marginline",
        routes=list(map(served, by_use)),
        redoc_url=None,
        lifespan=_lifespan,
        exception_handlers={HTTPException: _no_such_route},
        middleware=[
            Middleware(Observe, metrics),
            Middleware(Guard, settings),
            Middleware(
                CORSMiddleware,
                allow_origins=settings.cors_origins,
                allow_origin_regex=LOCAL_ORIGIN,
                allow_methods=["GET", "POST", "DELETE"],
                allow_headers=["*"],
                expose_headers=["Location", "ETag", "Retry-After", "X-Request-ID"],
            ),
        ],
    )
    app.state.holder, app.state.metrics = Holder(settings), metrics
    app.openapi = cache(lambda: openapi.describe(OPERATIONS))  # type: ignore[method-assign]
    app.add_route("/", _dashboard)
    app.mount("/dashboard", StaticFiles(directory=_DASHBOARD))
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    holder: Holder = app.state.holder
    holder.open().start()
    try:
        yield
    finally:
        await in_thread(holder.close)


async def _dashboard(request: Request) -> Response:
    headers = {"Content-Security-Policy": _DASHBOARD_POLICY, "Cache-Control": "no-cache"}
    return FileResponse(_DASHBOARD / "index.html", headers=headers)


async def _no_such_route(request: Request, error: HTTPException) -> Response:
    detail, headers = f"There is no {request.method} {request.scope['path'][:200]}.", {}
    if error.status_code == 405:
        found = [
            each for each in request.app.routes if each.matches(request.scope)[0] != Match.NONE
        ]
        methods = {method for each in found for method in getattr(each, "methods", ["GET"])}
        headers["Allow"] = ", ".join(sorted(methods))
        detail += f" It takes {headers['Allow']}."
    problem = {"title": error.detail, "status": error.status_code, "detail": f"{detail} See /docs."}
    return problem_reply(request.scope, problem, headers)
