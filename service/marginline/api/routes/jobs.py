from typing import Annotated

from fastapi import APIRouter, Header, Query, Response
from fastapi.sse import EventSourceResponse

from marginline.api import events
from marginline.api.dependencies import (
    JobId,
    WithFullKey,
    WithReadKey,
)
from marginline.api.description import (
    KEYED_ERRORS,
    NOT_FOUND,
    TEXT,
    Responses,
    answers_as,
)
from marginline.api.replies import reply
from marginline.api.services import in_thread
from marginline.errors import InvalidInput
from marginline.schemas.queries import PageQuery
from marginline.schemas.responses import Job, JobPage
from marginline.store.jobs import UNFINISHED

_EVENT = {
    "type": "object",
    "properties": {
        "event": {"enum": ["progress", "job"]},
        "id": {"type": "string"},
        "data": {"type": "string", "contentMediaType": "application/json"},
    },
}
# Some tools take a stream's schema for that of each event, and others for that of its whole text.
_STREAM = {"schema": {"anyOf": [_EVENT, TEXT["schema"]]}}
_NOTHING_LEFT: Responses = {204: {"description": "`Last-Event-ID` is that of the `job` event"}}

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
    responses=NOT_FOUND | answers_as("text/event-stream", _STREAM) | _NOTHING_LEFT,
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
    jobs, position = services.store.jobs, events.Position(job_id, int(after))
    ended = (await in_thread(jobs.get, job_id))["state"] not in UNFINISHED
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    if ended and position.after == await in_thread(events.closing_number, jobs, job_id):
        return Response(status_code=204, headers=headers)  # or an `EventSource` would reconnect
    return EventSourceResponse(events.stream(services, position), headers=headers)
