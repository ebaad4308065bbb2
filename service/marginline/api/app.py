"""The application: routes, guards and the dashboard, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles

from marginline.api import openapi
from marginline.api.guard import Guard
from marginline.api.observe import Monitor, Observe
from marginline.api.replies import error_reply, problem_reply, route_path
from marginline.api.route import Direct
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
from marginline.errors import CannotStart, NotFound, WrongMethod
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
    monitor = Monitor()
    # Matching is in order, so the routes that are called most come first.
    by_use = sorted(OPERATIONS, key=lambda each: not each.path.endswith(("predict", "infer")))
    app = FastAPIOffline(
        title="Marginline",
        redoc_url=None,
        lifespan=_lifespan,
        exception_handlers={HTTPException: _no_such_route},
        middleware=[
            Middleware(Observe, monitor),
            Middleware(Guard, settings),
            Middleware(Direct, by_use),
        ],
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.holder, app.state.monitor = Holder(settings), monitor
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
    path = route_path(request.scope)
    methods = {method for each in OPERATIONS if each.pattern.match(path) for method in each.methods}
    if error.status_code == 405:  # a page
        methods = {"GET", "HEAD"}
    detail = f"There is no {request.method} {path[:200]}."
    if not methods:
        return error_reply(request.scope, NotFound(f"{detail} The routes are listed at /docs."))
    allowed = ", ".join(sorted(methods))
    problem = WrongMethod(f"{detail} It takes {allowed}.").problem()
    return problem_reply(request.scope, problem, {"Allow": allowed})
