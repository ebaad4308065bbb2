"""One attempt at a job: spreads its calls over the workers, and gathers their progress."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

from marginline.errors import MarginlineError
from marginline.store.queue import Claim
from marginline.store.records import Document
from marginline.worker.calls import Call
from marginline.worker.pending import Lane, PendingCall, out_of_time
from marginline.worker.pool import COLD_SMALL_SECONDS, SMALL_SECONDS, Pool
from marginline.worker.runner import REPORT_SECONDS

_RECORD_SECONDS = 0.1


class Engine(Protocol):
    """Where calls run: a `Pool` or a `Cluster`."""

    width: int

    def start(self) -> None: ...
    def ready(self) -> bool: ...
    def submit(self, pending: PendingCall) -> None: ...
    def stop(self, pending: PendingCall) -> None: ...
    def close(self) -> None: ...


class SharedEngine:
    """Shares an engine among jobs. Each may always have one call under way, so that none waits
    for another's long calls, and more while the engine has room. Small calls go to the pool."""

    def __init__(self, engine: Engine, pool: Pool) -> None:
        self.engine, self._pool = engine, pool
        self.changed = threading.Condition()
        self._under_way = 0

    def has_room(self) -> bool:
        return self._under_way < self.engine.width

    def try_submit(self, pending: PendingCall, only_call: bool) -> bool:
        with self.changed:
            if not (only_call or self.has_room()):
                return False
            self._under_way += 1
        pending.add_done_callback(self._release)
        try:
            self._engine_of(pending).submit(pending)
        except Exception as error:
            pending.fail(error)
        return True

    def stop(self, pending: PendingCall) -> None:
        self._engine_of(pending).stop(pending)

    def _engine_of(self, pending: PendingCall) -> Engine:
        return self._pool if pending.lane is Lane.SMALL else self.engine

    def _release(self, _: object = None) -> None:
        with self.changed:
            self._under_way -= 1
            self.changed.notify_all()


class JobRun:
    """What a plan is given: `run(calls)` gives their results, in order."""

    def __init__(
        self,
        shared: SharedEngine,
        claim: Claim,
        record: Callable[[Sequence[Document]], None],
        require_room: Callable[[], None],
    ) -> None:
        self.small = claim.small
        self.in_pieces = False  # whether it can take turns with other jobs
        self._shared = shared
        self._time_limit = claim.time_limit
        self._record, self._require_room = record, require_room
        self._recorded_at = time.monotonic()
        self._seconds_run = 0.0  # not those in which it only waited for a worker
        self._stopped: MarginlineError | None = None
        self._events: list[Document] = []
        self._progress = 0.0

    @property
    def width(self) -> int:
        """How many calls can run at once."""
        return max(self._shared.engine.width, 1)

    def __call__(self, calls: Sequence[Call], span: tuple[float, float] = (0.0, 1.0)) -> list[Any]:
        """The job's progress goes from one end of `span` to the other."""
        results: list[Any] = [None] * len(calls)
        running: dict[PendingCall, int] = {}
        advance = self._tracker(len(calls), span)
        begun, self.in_pieces = 0, len(calls) > 1
        try:
            while begun < len(calls) or running:
                self._check(running)
                while begun < len(calls):
                    small = self.small and not running
                    pending = PendingCall(calls[begun], Lane.JOB, small, partial(advance, begun))
                    if not self._shared.try_submit(pending, only_call=not running):
                        break
                    running[pending] = begun
                    begun += 1
                for pending in self._wait(running, wants_room=begun < len(calls)):
                    results[running[pending]] = pending.result()
                    advance(running.pop(pending), 1.0, None)
                if time.monotonic() - self._recorded_at >= _RECORD_SECONDS:
                    self._flush()
        finally:
            for pending in running:
                self._shared.stop(pending)
        return results

    def stop(self, reason: MarginlineError) -> None:
        """From any thread: the calls are ended, and `reason` is raised in the plan."""
        with self._shared.changed:
            self._stopped = self._stopped or reason
            self._shared.changed.notify_all()

    def take_events(self) -> list[Document]:
        """Those not yet recorded."""
        with self._shared.changed:
            events, self._events = self._events, []
        return events

    def _check(self, running: dict[PendingCall, int]) -> None:
        if self._stopped:
            raise self._stopped
        if self._seconds_run >= self._time_limit:
            way_out = "Use fewer rows or easier settings, or allow more with `time_limit`."
            raise out_of_time(self._time_limit, way_out)
        if self.small and (
            self._seconds_run > COLD_SMALL_SECONDS
            or any(each.lane is Lane.JOB and each.seconds_run() > SMALL_SECONDS for each in running)
        ):
            self._require_room()
            self.small = False

    def _wait(self, running: dict[PendingCall, int], wants_room: bool) -> list[PendingCall]:
        def finished() -> list[PendingCall]:
            return [pending for pending in running if pending.done()]

        began = time.monotonic()
        with self._shared.changed:
            self._shared.changed.wait_for(
                lambda: finished() or self._stopped or (wants_room and self._shared.has_room()),
                min(_RECORD_SECONDS, self._time_limit - self._seconds_run),
            )
        longest = max((pending.seconds_run() for pending in running), default=0.0)
        self._seconds_run += min(time.monotonic() - began, longest)
        return finished()

    def _flush(self) -> None:
        self._recorded_at = time.monotonic()
        if events := self.take_events():
            self._record(events)

    def _tracker(
        self, count: int, span: tuple[float, float]
    ) -> Callable[[int, float, Document | None], None]:
        """Turns each call's own fraction into events for the whole job, which never go back."""
        fractions = [0.0] * count
        total = 0.0
        announced_at = time.monotonic()

        def advance(index: int, fraction: float, fields: Document | None) -> None:
            nonlocal total, announced_at
            with self._shared.changed:
                gain = max(0.0, min(float(fraction), 1.0) - fractions[index])
                fractions[index] += gain
                total += gain
                # A lone call's reports were throttled in its worker; its mere end is no news.
                due = time.monotonic() - announced_at >= REPORT_SECONDS
                if (fields is not None) if count == 1 else (due and (gain or fields)):
                    announced_at = time.monotonic()
                    reached = span[0] + (span[1] - span[0]) * min(total / count, 1.0)
                    self._progress = max(self._progress, reached)
                    self._events.append({"progress": self._progress, **(fields or {})})

        return advance
