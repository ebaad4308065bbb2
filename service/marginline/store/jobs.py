"""Jobs and their events, as clients see them. `queue.py` moves them from state to state."""

from collections.abc import Collection, Sequence

import orjson
from sqlalchemy import Connection, bindparam, func, select

from marginline.schemas.responses import Job
from marginline.store import records
from marginline.store.database import Database
from marginline.store.records import AnyRow, Document
from marginline.store.schema import events, jobs

UNFINISHED = ("queued", "running")

JOBS_KEPT = 10_000
JOBS_WITH_EVENTS = 100

COLUMNS = [column for column in jobs.c if column is not jobs.c.request]  # which can be large

_JOB = select(*COLUMNS).where(jobs.c.id == bindparam("key"))
_SOME_JOBS = select(*COLUMNS).where(jobs.c.id.in_(bindparam("keys", expanding=True)))
_AHEAD = select(func.count()).where(
    jobs.c.state == "queued", jobs.c.small == bindparam("small"), jobs.c.serial < bindparam("key")
)

_LAST_EVENTS = _SOME_JOBS.with_only_columns(jobs.c.id, jobs.c.last_event)


class Jobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, id: str) -> Document:
        with self._database.read() as connection:
            return describe(connection, find(connection, id))

    def get_many(self, ids: Collection[str]) -> dict[str, Document]:
        """Those of the jobs that exist, by id."""
        with self._database.read() as connection:
            rows = connection.execute(_SOME_JOBS, {"keys": [*map(records.searchable, ids)]})
            return {row.id: describe(connection, row) for row in rows.all()}

    def events(self, id: str, after: int = 0) -> Sequence[tuple[int, Document]]:
        """The progress events numbered above `after`, of those still kept."""
        with self._database.read() as connection:
            job = find(connection, id)
            if after >= job.last_event:
                return []
            rows = connection.execute(
                select(events.c.number, events.c.content)
                .where(events.c.job_serial == job.serial, events.c.number > max(after, 0))
                .order_by(events.c.number)
            )
            return [(number, orjson.loads(content)) for number, content in rows]

    def last_events(self, ids: Collection[str]) -> dict[str, int]:
        """The number of each job's latest progress event, by id."""
        with self._database.read() as connection:
            return dict(connection.execute(_LAST_EVENTS, {"keys": [*ids]}).all())

    def counts(self) -> dict[str, int]:
        by_state = select(jobs.c.state, func.count()).where(jobs.c.state.in_(UNFINISHED))
        with self._database.read() as connection:
            rows = connection.execute(by_state.group_by(jobs.c.state))
            return dict.fromkeys(UNFINISHED, 0) | dict(rows.all())

    def list(self, limit: int, cursor: str | None = None) -> Document:
        query = records.newest_first(select(*COLUMNS), jobs, limit, cursor)
        with self._database.read() as connection:
            rows = connection.execute(query).all()
            return records.page([describe(connection, row) for row in rows[:limit]], rows, limit)

    def prune(self) -> None:
        """Forget old jobs that have ended, and sooner their events."""
        newest = select(func.max(jobs.c.serial)).scalar_subquery()
        unfinished = select(jobs.c.serial).where(jobs.c.state.in_(UNFINISHED))
        with self._database.write(durable=False) as connection:
            for serial, kept in (events.c.job_serial, JOBS_WITH_EVENTS), (jobs.c.serial, JOBS_KEPT):
                old = serial.table.delete().where(serial <= newest - kept)
                connection.execute(old.where(serial.not_in(unfinished)))


def find(connection: Connection, id: str) -> AnyRow:
    return records.find(connection, _JOB, "job", id)


def describe(connection: Connection, row: AnyRow) -> Document:
    ahead = None
    if row.state == "queued":
        ahead = connection.execute(_AHEAD, {"small": row.small, "key": row.serial}).scalar_one()
    job = row._asdict() | {"ahead": ahead, "error": row.error and orjson.loads(row.error)}
    return {field: job[field] for field in Job.model_fields}
