"""Takes jobs from the store's queue, runs each on a thread of its own, and stores the outcome."""

import atexit
import threading
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import TypeAlias

from marginline.data import Table
from marginline.errors import Cancelled, MarginlineError, StorageFull, Unavailable
from marginline.numerics.arrays import Packed
from marginline.settings import Settings
from marginline.store import Store
from marginline.store.jobs import UNFINISHED
from marginline.store.queue import LEASE_SECONDS, Claim
from marginline.store.records import Document, not_found
from marginline.worker.calls import Call, Kept
from marginline.worker.cluster import Cluster
from marginline.worker.pending import Outgrown, logger, stopping, unexpected
from marginline.worker.pool import Pool
from marginline.worker.run import Engine, JobRun, SharedEngine
from marginline.worker.waiters import Waiters

Plan: TypeAlias = Callable[[Document, dict[str, Kept[Table]], JobRun], Packed]

# How often to look at what this server is not told of: other servers, and faults that may clear.
POLL_SECONDS = 0.25
_SMALL_JOBS_AT_ONCE = 4


class Dispatcher:
    def __init__(
        self, store: Store, settings: Settings, plan: Plan, pool: Pool, warm: Call
    ) -> None:
        """Small jobs run on the pool, and so do the others unless there is a cluster to `warm`."""
        self._store, self._queue, self._plan = store, store.queue, plan
        self._engine: Engine = Cluster(settings, warm) if settings.ray_address else pool
        self._shared_engine = SharedEngine(self._engine, pool)
        self._waiters = Waiters()
        self._starting, self._runs_lock = threading.Lock(), threading.Lock()
        self._runs: dict[Claim, tuple[JobRun, threading.Thread]] = {}
        self._scheduler: threading.Thread | None = None
        self._wake, self._closed = threading.Event(), threading.Event()
        self._backlog = True  # there may be queued jobs
        self._recovered = False
        self._polled_at = self._in_touch_since = time.monotonic()

    def start(self) -> None:
        """Also resumes the jobs that an earlier run left."""
        with self._starting:
            if self._scheduler or self._closed.is_set():
                return
            self._engine.start()
            atexit.register(self.close)
            self._scheduler = _spawn(self._schedule, "marginline-dispatcher")

    def ready(self) -> bool:
        self.start()
        return self._engine.ready()

    def has_room(self, small: bool) -> bool:
        """Whether such a job would start at once, and not have to wait for its turn."""
        if small:
            return self._small_room() > 0
        return self._room() > 0 and self._shared_engine.has_room()

    def submit(
        self,
        spec: Document,
        datasets: Mapping[str, str | Packed],
        name: str | None,
        time_limit: float,
        small: bool = False,
    ) -> Document:
        """Queue a job, durably. An inline dataset is listed only if the job succeeds."""
        if self._closed.is_set():
            raise stopping()
        self.start()
        job = self._queue.add(spec, datasets, name, time_limit, small)
        self._backlog = True
        self._wake.set()
        return job

    def finished(self, job_id: str) -> Future[Document]:
        """The job once it has ended. Never blocks."""
        self.start()
        future = self._waiters.add(job_id)
        self._wake.set()
        if self._closed.is_set():
            self._waiters.tell(job_id, _interrupted(job_id))
        return future

    def cancel(self, job_id: str) -> Document:
        job = self._queue.cancel(job_id)
        with self._runs_lock:
            self._stop(lambda claim: claim.job_id == job_id, Cancelled("The job was cancelled."))
        self._waiters.tell(job_id, job)
        return job

    def close(self) -> None:
        """Running jobs go back to the queue, for the next start or another server."""
        atexit.unregister(self.close)
        with self._starting:
            self._closed.set()
        self._wake.set()
        self._stop(lambda _: True, stopping())
        self._engine.close()
        deadline = time.monotonic() + 5
        if self._scheduler:
            self._scheduler.join(deadline - time.monotonic())
        for _, thread in self._runs.copy().values():
            thread.join(deadline - time.monotonic())
        for job_id in self._waiters.job_ids():
            self._waiters.tell(job_id, _interrupted(job_id))

    def _schedule(self) -> None:
        while not self._closed.is_set():
            self._wake.clear()
            try:
                if self._store.database.shared:
                    self._mind_other_servers()
                elif not self._recovered:
                    self._queue.recover()
                    self._recovered = True
                self._claim_jobs()
                self._answer_waiters()
                settled = not self._store.database.shared and not self._backlog
            except Exception as error:
                if not isinstance(error, MarginlineError):
                    logger.exception("Dispatching failed")
                self._in_touch_since = time.monotonic()
                self._backlog, settled = True, False
            self._wake.wait(None if settled else POLL_SECONDS)

    def _mind_other_servers(self) -> None:
        now = time.monotonic()
        if now - self._polled_at < POLL_SECONDS:
            return
        self._polled_at, self._backlog = now, True
        if claims := set(self._runs.copy()):
            lost = claims - self._queue.renew(claims)
            self._stop(lost.__contains__, Cancelled("The job was cancelled or taken over."))
        # After the database was away, every server first gets the time to renew its leases.
        if now - self._in_touch_since >= LEASE_SECONDS / 2:
            self._queue.recover()

    def _claim_jobs(self) -> None:
        if not self._backlog:
            return
        self._backlog = False
        with self._runs_lock:  # so that a cancel finds every job that has been claimed
            room, small_room = self._room(), self._small_room()
            claims = self._queue.claim(room, small_room) if room or small_room else []
            for claim in claims:
                record = partial(self._record, claim)
                run = JobRun(self._shared_engine, claim, record, self._require_room)
                self._runs[claim] = run, _spawn(partial(self._attend, claim, run), "marginline-job")
        small = sum(claim.small for claim in claims)
        if small == small_room or len(claims) - small == room:
            self._backlog = True

    def _room(self) -> int:
        """For more large jobs. One in pieces takes half a place, as it can take turns."""
        runs = [run for run, _ in self._runs.copy().values() if not run.small]
        taken = sum(0.5 if run.in_pieces else 1 for run in runs)
        return max(int(self._engine.width - taken), 0)

    def _small_room(self) -> int:
        return _SMALL_JOBS_AT_ONCE - sum(run.small for run, _ in self._runs.copy().values())

    def _require_room(self) -> None:
        """For a job that looked small, to go on as a large one."""
        if not self._room():
            raise Outgrown

    def _answer_waiters(self) -> None:
        """Those whose job is not running here: it may have ended earlier, or elsewhere."""
        job_ids = self._waiters.job_ids() - {claim.job_id for claim in self._runs.copy()}
        jobs = self._store.jobs.get_many(job_ids) if job_ids else {}
        for job_id in job_ids:
            if job_id not in jobs:
                self._waiters.tell(job_id, not_found("job", job_id))
            elif jobs[job_id]["state"] not in UNFINISHED:
                self._waiters.tell(job_id, jobs[job_id])

    def _stop(self, chosen: Callable[[Claim], bool], reason: MarginlineError) -> None:
        for claim, (run, _) in self._runs.copy().items():
            if chosen(claim):
                run.stop(reason)

    def _record(self, claim: Claim, events: Sequence[Document]) -> None:
        with suppress(MarginlineError):  # lost progress is no reason to lose the work
            self._queue.report(claim, events)

    def _attend(self, claim: Claim, run: JobRun) -> None:
        try:
            job = self._conclude(claim, self._attempt(claim, run), run.take_events())
            if job and job["state"] not in UNFINISHED:
                self._waiters.tell(claim.job_id, job)
        finally:
            with self._runs_lock:
                del self._runs[claim]
            self._wake.set()

    def _attempt(self, claim: Claim, run: JobRun) -> Packed | MarginlineError:
        load = self._store.datasets.load_held
        try:
            datasets = {
                role: Kept(id, partial(load, id), Table.from_bytes)
                for role, id in claim.request.datasets.items()
            }
            return self._plan(claim.request.spec, datasets, run)
        except Exception as error:
            return _explain(error)

    def _conclude(
        self, claim: Claim, outcome: Packed | MarginlineError, events: Sequence[Document]
    ) -> Document | None:
        """Store the outcome, for as long as that takes. None if the server stops first."""
        while True:
            try:
                if isinstance(outcome, Packed):
                    return self._queue.publish(claim, outcome, events)
                if isinstance(outcome, Unavailable):
                    self._closed.wait(POLL_SECONDS)  # whatever is away will not be back at once
                elif not isinstance(outcome, Outgrown):
                    return self._queue.fail(claim, outcome)
                job = self._queue.give_back(claim, outgrown=isinstance(outcome, Outgrown))
                self._backlog = True
                return job
            except Unavailable:
                pass
            except Exception as error:
                failure = _explain(error)
                if isinstance(outcome, Packed):
                    outcome = failure
                    continue
                self._waiters.tell(claim.job_id, failure)  # not even the failure can be stored
                if not isinstance(error, StorageFull):
                    return None
            if self._closed.wait(POLL_SECONDS):
                return None


def _spawn(target: Callable[[], None], name: str) -> threading.Thread:
    thread = threading.Thread(target=target, name=name, daemon=True)
    thread.start()
    return thread


def _explain(error: Exception) -> MarginlineError:
    return error if isinstance(error, MarginlineError) else unexpected(traceback.format_exc())


def _interrupted(job_id: str) -> Unavailable:
    return Unavailable(
        f"The server is stopping. The job goes on when it is back: follow it at /jobs/{job_id}."
    )
