"""One attempt at a job: spreads its calls over the workers, and gathers their progress."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

from marginline.errors import MarginlineError
from marginline.solvers.solution import Report
from marginline.store.records import Document
from marginline.worker.calls import Call
from marginline.worker.pending import PendingCall, out_of_time
from marginline.worker.runner import REPORT_SECONDS

_RECORD_SECONDS = 0.1


class Engine(Protocol):
    """Where calls run: a `Pool` or a `Cluster`."""

    width: int

    def start(self) -> None: ...
    def ready(self) -> bool: ...
    def submit(self, call: Call, *, report: Report) -> PendingCall: ...
    def stop(self, pending: PendingCall) -> None: ...
    def close(self) -> None: ...


class SharedEngine:
    """Shares an engine among jobs. Each may always have one call under way, so that none waits
    for another's long calls, and more while the engine has room."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.changed = threading.Condition()
        self._under_way = 0

    def has_room(self) -> bool:
        return self._under_way < self.engine.width

    def try_submit(self, call: Call, report: Report, only_call: bool) -> PendingCall | None:
        with self.changed:
            if not (only_call or self.has_room()):
                return None
            self._under_way += 1
        try:
            pending = self.engine.submit(call, report=report)
        except BaseException:
            self._release()
            raise
        pending.add_done_callback(self._release)
        return pending

    def _release(self, _: object = None) -> None:
        with self.changed:
            self._under_way -= 1
            self.changed.notify_all()


class JobRun:
    """What a plan is given: `run(calls)` gives their results, in order."""

    def __init__(
        self, shared: SharedEngine, time_limit: float, record: Callable[[Sequence[Document]], None]
    ) -> None:
        self._shared = shared
        self._time_limit = time_limit
        self._record = record
        self._recorded_at = time.monotonic()
        self._deadline = self._recorded_at + time_limit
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
        begun = 0
        try:
            while begun < len(calls) or running:
                self._check()
                while begun < len(calls):
                    report = partial(advance, begun)
                    pending = self._shared.try_submit(calls[begun], report, only_call=not running)
                    if pending is None:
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
                self._shared.engine.stop(pending)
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

    def _check(self) -> None:
        if self._stopped:
            raise self._stopped
        if time.monotonic() >= self._deadline:
            way_out = "Use fewer rows or easier settings, or allow more with `time_limit`."
            raise out_of_time(self._time_limit, way_out)

    def _wait(self, running: dict[PendingCall, int], wants_room: bool) -> list[PendingCall]:
        def finished() -> list[PendingCall]:
            return [pending for pending in running if pending.done()]

        with self._shared.changed:
            self._shared.changed.wait_for(
                lambda: finished() or self._stopped or (wants_room and self._shared.has_room()),
                min(_RECORD_SECONDS, self._deadline - time.monotonic()),
            )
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
