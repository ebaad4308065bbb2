from contextlib import suppress

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.responses import Response

from marginline.api.exchange import Exchange
from marginline.api.guard import Access
from marginline.api.replies import reply
from marginline.api.route import Routes
from marginline.api.services import Services, in_thread
from marginline.errors import Unavailable
from marginline.schemas.responses import Liveness, Readiness

route = Routes("operations")


@route("GET /health/live", access=Access.OPEN, answers=Liveness)
async def get_liveness(exchange: Exchange) -> Response:
    """Ask whether the server answers."""
    return reply({"status": "ok"})


@route("GET /health/ready", access=Access.OPEN, answers=Readiness, raises=[Unavailable])
async def get_readiness(exchange: Exchange) -> Response:
    """Ask whether the database and the workers are there.

    With no database the answer is 503. With no workers it is 200 and `degraded`, so that a load
    balancer goes on sending predictions.
    """
    await check_database(exchange.services)
    workers = await in_thread(exchange.services.dispatcher.ready)
    return reply({"status": "ok" if workers else "degraded", "database": True, "workers": workers})


@route("GET /metrics", answers_as=["text/plain"])
async def get_metrics(exchange: Exchange) -> Response:
    """Read this server's Prometheus metrics."""
    monitor = exchange.app.state.monitor
    with suppress(Unavailable):  # the other metrics matter most when the database is away
        counts = await in_thread(exchange.services.store.jobs.counts)
        for state in ("queued", "running"):
            monitor.jobs.labels(state).set(counts.get(state, 0))
    return Response(generate_latest(monitor.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


async def check_database(services: Services) -> None:
    if not await in_thread(services.store.ping):
        raise Unavailable("The database does not answer.")
