"""The durable queue: every change of a job's state.

A claim numbers an attempt, and only the latest attempt of a running job can write to it. So a
result that comes late, or twice, or after a cancel, publishes nothing.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import orjson
from sqlalchemy import Connection, bindparam, func, or_, select, tuple_

from marginline.errors import Damaged, MarginlineError, QueueFull
from marginline.limits import MB
from marginline.numerics.arrays import Packed
from marginline.store import blobs, datasets, records, schema
from marginline.store.database import Database
from marginline.store.jobs import COLUMNS, UNFINISHED, describe, find
from marginline.store.models import Models
from marginline.store.records import AnyRow, Document, timestamp, to_json
from marginline.store.schema import jobs

LEASE_SECONDS = 10.0
MOST_CRASHES = 5

# A job keeps its latest events, as many as fit both bounds.
EVENTS_KEPT = 1000
EVENT_BYTES_KEPT = 4 * MB

_RUNNING = jobs.c.state == "running"
_QUEUED = jobs.c.state == "queued"
_COUNT_QUEUED = select(func.count()).where(_QUEUED, jobs.c.small == bindparam("small"))
_OLDEST_QUEUED = select(jobs.c.serial).where(_QUEUED).order_by(jobs.c.serial)
_NEXT = or_(
    jobs.c.serial.in_(_OLDEST_QUEUED.where(~jobs.c.small).limit(bindparam("room"))),
    jobs.c.serial.in_(_OLDEST_QUEUED.where(jobs.c.small).limit(bindparam("small_room"))),
)
_INSERT = jobs.insert().returning(*COLUMNS)
_UPDATE = jobs.update().where(jobs.c.serial == bindparam("key")).returning(*COLUMNS)
_INSERT_EVENTS = schema.events.insert()
_NEW = {"state": "queued", "progress": 0.0, "attempt": 0, "crashes": 0, "last_event": 0}
_AGAIN = {"state": "queued", "progress": 0.0, "started_at": None}


@dataclass(frozen=True)
class JobRequest:
    spec: Document
    datasets: dict[str, str]  # ids by role
    name: str | None


@dataclass(frozen=True, eq=False)
class Claim:
    """The right to run a job."""

    job_id: str
    attempt: int
    time_limit: float
    small: bool
    stored_request: bytes

    @cached_property
    def request(self) -> JobRequest:
        try:
            return JobRequest(**orjson.loads(self.stored_request))
        except (TypeError, ValueError) as error:
            raise Damaged(f"The request of {self.job_id} is damaged. Send it again.") from error


class JobQueue:
    def __init__(self, database: Database, models: Models, max_queued: int) -> None:
        self._database = database
        self._models = models
        self._max_queued = max_queued
        self._lease_ends = database.clock + LEASE_SECONDS
        self._claim = (
            jobs.update()
            .where(_NEXT)
            .values(state="running", attempt=jobs.c.attempt + 1, lease_ends=self._lease_ends)
            .returning(jobs.c.id, jobs.c.attempt, jobs.c.time_limit, jobs.c.small, jobs.c.request)
        )

    def add(
        self,
        spec: Document,
        inputs: Mapping[str, str | Packed],
        name: str | None,
        limit: float,
        small: bool = False,
    ) -> Document:
        """Small jobs have a line of their own."""
        stored = {role: id for role, id in inputs.items() if isinstance(id, str)}
        job_id = records.new_id("job")
        self._database.require_room(0)
        with ExitStack() as stack:
            inline = {
                role: stack.enter_context(records.drafted(self._database, "ds", packed, None))
                for role, packed in inputs.items()
                if isinstance(packed, Packed)
            }
            ids = stored | {role: draft.document["id"] for role, draft in inline.items()}
            with self._database.write() as connection:
                self._require_place(connection, small)
                datasets.hold(connection, job_id, set(stored.values()), inline.values())
                request = to_json(JobRequest(spec, ids, name))
                job = {"id": job_id, "time_limit": limit, "created_at": timestamp()}
                row = _NEW | job | {"request": request, "small": small}
                return describe(connection, connection.execute(_INSERT, row).one())

    def claim(self, room: int, small_room: int = 0) -> list[Claim]:
        """Start the oldest queued jobs: up to `room` large ones, and `small_room` small ones."""
        given = {"room": room, "small_room": small_room, "started_at": timestamp()}
        with self._database.write(durable=False) as connection:
            rows = connection.execute(self._claim, given).all()
        return [Claim(*row) for row in rows]

    def renew(self, claims: Collection[Claim]) -> set[Claim]:
        """Extend the leases, and give the claims that still stand."""
        attempts = {(claim.job_id, claim.attempt): claim for claim in claims}
        ours = jobs.update().where(_RUNNING, tuple_(jobs.c.id, jobs.c.attempt).in_(list(attempts)))
        renewal = ours.values(lease_ends=self._lease_ends).returning(jobs.c.id, jobs.c.attempt)
        with self._database.write(durable=False) as connection:
            return {attempts[id, attempt] for id, attempt in connection.execute(renewal)}

    def report(self, claim: Claim, events: Sequence[Document]) -> None:
        with self._database.write(durable=False) as connection:
            job = find(connection, claim.job_id)
            if _stands(claim, job):
                _update(connection, job, **_append_events(connection, job, events))

    def publish(self, claim: Claim, model: Packed, events: Sequence[Document] = ()) -> Document:
        """Store the model and end its job, in one transaction."""
        with (
            records.drafted(self._database, "mdl", model, claim.request.name) as draft,
            self._ending() as (connection, loose),
        ):
            job = find(connection, claim.job_id)
            if _stands(claim, job):
                self._models.insert(connection, draft)
                result = {"progress": 1.0, "model_id": draft.document["id"]}
                changes = _append_events(connection, job, events) | result
                job = _end(connection, job, loose, "succeeded", **changes)
            described = describe(connection, job)
        self._models.committed(claim.request.name)
        return described

    def fail(self, claim: Claim, error: MarginlineError) -> Document:
        with self._ending() as (connection, loose):
            job = find(connection, claim.job_id)
            if _stands(claim, job):
                job = _end(connection, job, loose, "failed", error=to_json(error.problem()))
            return describe(connection, job)

    def give_back(self, claim: Claim, outgrown: bool = False) -> Document:
        """Queue the job again, in its old place; among the large ones if it is `outgrown`."""
        with self._database.write() as connection:
            job = find(connection, claim.job_id)
            if _stands(claim, job):
                job = _update(connection, job, small=job.small and not outgrown, **_AGAIN)
            return describe(connection, job)

    def cancel(self, job_id: str) -> Document:
        """A job that has ended stays as it is."""
        with self._ending() as (connection, loose):
            job = find(connection, job_id)
            if job.state in UNFINISHED:
                job = _end(connection, job, loose, "cancelled")
            return describe(connection, job)

    def recover(self) -> None:
        """Queue again the jobs of dead servers: with a database to itself, all that are running."""
        abandoned = select(*COLUMNS).where(_RUNNING)
        if self._database.shared:
            abandoned = abandoned.where(jobs.c.lease_ends < self._database.clock)
        error = MarginlineError(
            f"The server died {MOST_CRASHES} times while it ran this job, so the job was given up. "
            "It may need more memory than the machine has."
        )
        with self._ending() as (connection, loose):
            for job in connection.execute(abandoned).all():
                if job.crashes + 1 < MOST_CRASHES:
                    _update(connection, job, crashes=job.crashes + 1, **_AGAIN)
                else:
                    _end(connection, job, loose, "failed", error=to_json(error.problem()))

    def _require_place(self, connection: Connection, small: bool) -> None:
        if connection.execute(_COUNT_QUEUED, {"small": small}).scalar_one() >= self._max_queued:
            raise QueueFull(
                f"{self._max_queued:,} jobs are waiting, which is the limit. "
                "Try again shortly, or raise MARGINLINE_MAX_QUEUED_JOBS."
            )

    @contextmanager
    def _ending(self) -> Iterator[tuple[Connection, list[str]]]:
        """A transaction that may end jobs, and a list of blobs to delete after it."""
        loose: list[str] = []
        with self._database.write() as connection:
            yield connection, loose
        for id in loose:
            blobs.discard(self._database, id)


def _stands(claim: Claim, job: AnyRow) -> bool:
    return (job.state, job.attempt) == ("running", claim.attempt)


def _update(connection: Connection, job: AnyRow, **changes: Any) -> AnyRow:
    return connection.execute(_UPDATE, {"key": job.serial, **changes}).one()


def _end(
    connection: Connection, job: AnyRow, loose: list[str], state: str, **changes: Any
) -> AnyRow:
    loose += datasets.release(connection, job.id, succeeded=state == "succeeded")
    return _update(connection, job, state=state, finished_at=timestamp(), request=None, **changes)


def _append_events(
    connection: Connection, job: AnyRow, events: Sequence[Document]
) -> dict[str, Any]:
    """Gives the changes that the job's row needs."""
    if not events:
        return {}
    contents = [to_json(event) for event in events]
    rows = [
        {"job_serial": job.serial, "number": number, "content": content}
        for number, content in enumerate(contents, job.last_event + 1)
    ]
    connection.execute(_INSERT_EVENTS, rows)
    last = job.last_event + len(rows)
    kept = min(EVENTS_KEPT, max(EVENT_BYTES_KEPT // len(contents[-1]), 1))
    if last > kept:
        columns = schema.events.c
        old = (columns.job_serial == job.serial) & (columns.number <= last - kept)
        connection.execute(schema.events.delete().where(old))
    return {"last_event": last, "progress": events[-1]["progress"]}
