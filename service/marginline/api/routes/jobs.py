import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from fastapi.sse import EventSourceResponse, format_sse_event
from starlette.responses import Response

from marginline.api.exchange import Exchange
from marginline.api.guard import Access
from marginline.api.replies import reply
from marginline.api.route import Routes
from marginline.api.services import Services, in_thread
from marginline.errors import InvalidInput, MarginlineError
from marginline.schemas.answer import to_json
from marginline.schemas.queries import PageQuery
from marginline.schemas.responses import Job, JobPage

POLL_SECONDS = 0.1
KEEP_ALIVE_SECONDS = 15

route = Routes("jobs")


@route("GET /jobs", access=Access.READ, answers=JobPage)
async def list_jobs(exchange: Exchange, query: PageQuery) -> Response:
    """List jobs, newest first."""
    return reply(await in_thread(exchange.services.store.jobs.list, query.limit, query.cursor))


@route("GET /jobs/{job_id}", access=Access.READ, answers=Job)
async def get_job(exchange: Exchange, job_id: str) -> Response:
    """Read a job's state and progress."""
    return reply(await in_thread(exchange.services.store.jobs.get, job_id))


@route("POST /jobs/{job_id}/cancel", answers=Job)
async def cancel_job(exchange: Exchange, job_id: str) -> Response:
    """Cancel a job.

    A job that has already ended stays as it is.
    """
    return reply(await in_thread(exchange.services.dispatcher.cancel, job_id))


@route(
    "GET /jobs/{job_id}/events",
    access=Access.READ,
    answers_as=["text/event-stream"],
    headers={"Last-Event-ID": "Go on after this event"},
)
async def stream_job_events(exchange: Exchange, job_id: str) -> Response:
    """Follow a job as server-sent events.

    A `progress` event holds the epoch, both errors and the weights (perceptron) or the duality
    gap (SVM). The last event, `job`, is the job.
    """
    after = exchange.header("last-event-id") or "0"
    if not (after.isdecimal() and len(after) < 10):
        raise InvalidInput("Last-Event-ID must be the id of an event, which is a whole number.")
    await in_thread(exchange.services.store.jobs.get, job_id)  # a 404, while one can be sent
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return EventSourceResponse(_events(exchange.services, job_id, int(after)), headers=headers)


async def _events(services: Services, job_id: str, after: int) -> AsyncIterator[bytes]:
    ended = asyncio.wrap_future(services.dispatcher.finished(job_id))
    spoke_at = time.monotonic()
    # If the server stops or the database goes, the stream ends and the client resumes it.
    with suppress(MarginlineError):
        try:
            while True:
                last_round = ended.done()
                for number, event in await in_thread(services.store.jobs.events, job_id, after):
                    after, spoke_at = number, time.monotonic()
                    yield _event("progress", event, str(number))
                if last_round:
                    yield _event("job", ended.result())
                    return
                if time.monotonic() - spoke_at > KEEP_ALIVE_SECONDS:
                    spoke_at = time.monotonic()
                    yield format_sse_event(comment="waiting")
                await asyncio.wait([ended], timeout=POLL_SECONDS)
        finally:
            ended.cancel()


def _event(name: str, document: dict[str, Any], id: str | None = None) -> bytes:
    return format_sse_event(event=name, data_str=to_json(document).decode(), id=id)
