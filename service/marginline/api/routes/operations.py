from contextlib import suppress

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from marginline.api.dependencies import (
    WithFullKey,
    WithNoKey,
)
from marginline.api.description import (
    KEYED_ERRORS,
    OPEN_ERRORS,
    endpoint_name,
    raises,
)
from marginline.api.replies import reply
from marginline.api.routes import inference
from marginline.api.services import Services, in_thread
from marginline.errors import Unavailable
from marginline.schemas.inference import ServerHealth
from marginline.schemas.responses import Liveness, Readiness

router = APIRouter(tags=["operations"], responses=KEYED_ERRORS)
health = APIRouter(responses=OPEN_ERRORS, generate_unique_id_function=endpoint_name)


@health.get("/health/live", tags=router.tags, response_model=Liveness)
async def get_liveness(services: WithNoKey) -> Response:
    """Ask whether the server answers."""
    return reply(Liveness(status="ok"))


@health.get(
    "/health/ready", tags=router.tags, response_model=Readiness, responses=raises(Unavailable)
)
async def get_readiness(services: WithNoKey) -> Response:
    """Ask whether the database and the workers are there.

    With no database the answer is 503. With no workers it is 200 and `degraded`, so that a load
    balancer goes on sending predictions.
    """
    await _check_database(services)
    workers = await in_thread(services.dispatcher.ready)
    return reply(Readiness(status="ok" if workers else "degraded", database=True, workers=workers))


@health.get("/v2/health/live", tags=inference.router.tags, response_model=ServerHealth)
async def get_inference_liveness(services: WithNoKey) -> Response:
    """Ask whether the server answers."""
    return reply(ServerHealth(live=True))


@health.get(
    "/v2/health/ready",
    tags=inference.router.tags,
    response_model=ServerHealth,
    responses=raises(Unavailable),
)
async def get_inference_readiness(services: WithNoKey) -> Response:
    """Ask whether every model can be served."""
    await _check_database(services)
    return reply(ServerHealth(live=True, ready=True))


@router.get("/metrics", response_class=PlainTextResponse)
async def get_metrics(request: Request, services: WithFullKey) -> Response:
    """Read this server's Prometheus metrics."""
    monitor = request.app.state.monitor
    with suppress(Unavailable):  # the other metrics matter most when the database is away
        counts = await in_thread(services.store.jobs.counts)
        for state in ("queued", "running"):
            monitor.jobs.labels(state).set(counts.get(state, 0))
    return Response(generate_latest(monitor.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


async def _check_database(services: Services) -> None:
    if not await in_thread(services.store.ping):
        raise Unavailable("The database does not answer.")
