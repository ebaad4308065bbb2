"""The application: routes, guards and the dashboard, put together."""

from collections.abc import Sequence
from importlib.metadata import version

from fastapi import FastAPI, params
from fastapi.middleware import Middleware

from marginline.api import problems
from marginline.api.bodies import Receiver
from marginline.api.description import DescribedApp, endpoint_name
from marginline.api.guard import Guard
from marginline.api.observe import Monitor, Observe
from marginline.api.routes import (
    datasets,
    explanations,
    exports,
    geometry,
    inference,
    jobs,
    models,
    names,
    operations,
    pages,
    predictions,
    ranking,
    training,
)
from marginline.api.services import LazyServices
from marginline.api.shortcut import ShortcutRoute
from marginline.api.videos import Videos
from marginline.errors import CannotStart
from marginline.settings import Settings

_ABOUT = """\
Trains perceptrons and support vector machines, and returns predictions and geometry: boundaries, \
margin lines and support vectors, ready to draw. Weights, coordinates and distances are always \
in your own units. Errors are RFC 9457 problems, whose `detail` names the cause and the way out."""


def create_app(
    settings: Settings | None = None, dependencies: Sequence[params.Depends] = ()
) -> FastAPI:
    """With no settings given, they are read from `MARGINLINE_*` variables.

    The dependencies run before every route but the health checks.
    """
    settings = settings or Settings()
    if settings.read_key and not settings.api_key:
        raise CannotStart("MARGINLINE_READ_KEY guards nothing alone: set MARGINLINE_API_KEY too.")
    services, monitor = LazyServices(settings), Monitor()
    app = DescribedApp(
        title="Marginline",
        version=version("marginline"),
        description=_ABOUT,
        docs_url=None,
        redoc_url=None,
        dependencies=dependencies,
        lifespan=services.lifespan,
        exception_handlers=problems.HANDLERS,
        middleware=[Middleware(Observe, monitor), Middleware(Guard, settings)],
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.services, app.state.monitor = services, monitor
    app.state.receiver, app.state.videos = Receiver(settings), Videos()
    _add_routes(app)
    return app


def _add_routes(app: FastAPI) -> None:
    pages.add_to(app)
    predictions.add_predict(app.router)
    inference.add_infer(app.router)
    routes = (geometry, datasets, training, jobs, models, exports, predictions, ranking, inference)
    for each in (*routes, explanations, names, operations):
        app.include_router(each.router, generate_unique_id_function=endpoint_name)
    # Not through `include_router`, which would put the application's dependencies before them.
    app.router.routes += operations.health.routes
    # Matching is in order, so the routes that are called most come first.
    app.router.routes.sort(key=lambda route: not isinstance(route, ShortcutRoute))
