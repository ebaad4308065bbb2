import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Response
from fastapi.sse import EventSourceResponse, format_sse_event

from marginline.api.dependencies import (
    JobId,
    WithFullKey,
    WithReadKey,
)
from marginline.api.description import (
    KEYED_ERRORS,
    NOT_FOUND,
    answers_as,
)
from marginline.api.replies import reply
from marginline.api.services import Services, in_thread
from marginline.errors import InvalidInput, MarginlineError
from marginline.schemas.answer import to_json
from marginline.schemas.queries import PageQuery
from marginline.schemas.responses import Job, JobPage

POLL_SECONDS = 0.1
KEEP_ALIVE_SECONDS = 15

_EVENT = {
    "type": "object",
    "properties": {
        "event": {"enum": ["progress", "job"]},
        "id": {"type": "string"},
        "data": {"type": "string", "contentMediaType": "application/json"},
    },
}

router = APIRouter(tags=["jobs"], responses=KEYED_ERRORS)


@router.get("/jobs", response_model=JobPage)
async def list_jobs(services: WithReadKey, query: Annotated[PageQuery, Query()]) -> Response:
    """List jobs, newest first."""
    return reply(await in_thread(services.store.jobs.list, query.limit, query.cursor))


@router.get("/jobs/{job_id}", response_model=Job, responses=NOT_FOUND)
async def get_job(services: WithReadKey, job_id: JobId) -> Response:
    """Read a job's state and progress."""
    return reply(await in_thread(services.store.jobs.get, job_id))


@router.post("/jobs/{job_id}/cancel", response_model=Job, responses=NOT_FOUND)
async def cancel_job(services: WithFullKey, job_id: JobId) -> Response:
    """Cancel a job.

    A job that has already ended stays as it is.
    """
    return reply(await in_thread(services.dispatcher.cancel, job_id))


@router.get(
    "/jobs/{job_id}/events",
    response_class=Response,
    responses=NOT_FOUND | answers_as("text/event-stream", {"schema": _EVENT}),
)
async def stream_job_events(
    services: WithReadKey,
    job_id: JobId,
    after: Annotated[str, Header(alias="Last-Event-ID", description="Go on after this event")] = "",
) -> Response:
    """Follow a job as server-sent events.

    A `progress` event holds the epoch, both errors and the weights (perceptron) or the duality
    gap (SVM). The last event, `job`, is the job.
    """
    after = after or "0"
    if not (after.isdecimal() and len(after) < 10):
        raise InvalidInput("Last-Event-ID must be the id of an event, which is a whole number.")
    await in_thread(services.store.jobs.get, job_id)  # a 404, while one can be sent
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return EventSourceResponse(_events(services, job_id, int(after)), headers=headers)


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
