"""One attempt at a job: spreads its calls over the workers, and gathers their progress."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any, Protocol

from marginline.errors import MarginlineError
from marginline.solvers.solution import Report
from marginline.worker.calls import Call
from marginline.worker.runner import REPORT_SECONDS
from marginline.worker.task import out_of_time

Event = dict[str, Any]

_RECORD_SECONDS = 0.1


class Engine(Protocol):
    """Where calls run: a `Pool` or a `Cluster`."""

    width: int

    def start(self) -> None: ...
    def ready(self) -> bool: ...
    def submit(self, call: Call, *, report: Report) -> Future[Any]: ...
    def stop(self, future: Future[Any]) -> None: ...
    def close(self) -> None: ...


class Lanes:
    """Shares an engine among jobs. Each may always have one call under way, so that none waits
    for another's long calls, and more while the engine has room."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.changed = threading.Condition()
        self._taken = 0

    def has_room(self) -> bool:
        return self._taken < self.engine.width

    def take(self, first: bool) -> bool:
        with self.changed:
            granted = first or self.has_room()
            self._taken += granted
            return granted

    def release(self, count: int) -> None:
        with self.changed:
            self._taken -= count
            self.changed.notify_all()


class Run:
    """What a plan is given: `run(calls)` gives their results, in order."""

    def __init__(
        self, lanes: Lanes, time_limit: float, record: Callable[[Sequence[Event]], None]
    ) -> None:
        self._lanes = lanes
        self._time_limit = time_limit
        self._record = record
        self._recorded_at = time.monotonic()
        self._deadline = self._recorded_at + time_limit
        self._stopped: MarginlineError | None = None
        self._events: list[Event] = []
        self._progress = 0.0

    @property
    def width(self) -> int:
        """How many calls can run at once."""
        return max(self._lanes.engine.width, 1)

    def __call__(self, calls: Sequence[Call], span: tuple[float, float] = (0.0, 1.0)) -> list[Any]:
        """The job's progress goes from one end of `span` to the other."""
        results: list[Any] = [None] * len(calls)
        running: dict[Future[Any], int] = {}
        advance = self._tracker(len(calls), span)
        begun = 0
        try:
            while begun < len(calls) or running:
                self._check()
                while begun < len(calls) and self._lanes.take(first=not running):
                    running[self._begin(calls[begun], partial(advance, begun))] = begun
                    begun += 1
                for future in self._wait(running, wants_room=begun < len(calls)):
                    results[running[future]] = future.result()
                    advance(running.pop(future), 1.0, None)
                    self._lanes.release(1)
                if time.monotonic() - self._recorded_at >= _RECORD_SECONDS:
                    self._flush()
        finally:
            for future in running:
                self._lanes.engine.stop(future)
            self._lanes.release(len(running))
        return results

    def stop(self, reason: MarginlineError) -> None:
        """From any thread: the calls are ended, and `reason` is raised in the plan."""
        self._stopped = self._stopped or reason
        self._wake()

    def take_events(self) -> list[Event]:
        """Those not yet recorded."""
        with self._lanes.changed:
            events, self._events = self._events, []
        return events

    def _check(self) -> None:
        if self._stopped:
            raise self._stopped
        if time.monotonic() >= self._deadline:
            way_out = "Use fewer rows or easier settings, or allow more with `time_limit`."
            raise out_of_time(self._time_limit, way_out)

    def _begin(self, call: Call, report: Report) -> Future[Any]:
        try:
            future = self._lanes.engine.submit(call, report=report)
        except BaseException:
            self._lanes.release(1)
            raise
        future.add_done_callback(self._wake)
        return future

    def _wake(self, _: object = None) -> None:
        with self._lanes.changed:
            self._lanes.changed.notify_all()

    def _wait(self, running: dict[Future[Any], int], wants_room: bool) -> list[Future[Any]]:
        def finished() -> list[Future[Any]]:
            return [future for future in running if future.done()]

        with self._lanes.changed:
            self._lanes.changed.wait_for(
                lambda: finished() or self._stopped or (wants_room and self._lanes.has_room()),
                min(_RECORD_SECONDS, self._deadline - time.monotonic()),
            )
        return finished()

    def _flush(self) -> None:
        self._recorded_at = time.monotonic()
        if events := self.take_events():
            self._record(events)

    def _tracker(
        self, count: int, span: tuple[float, float]
    ) -> Callable[[int, float, Event | None], None]:
        """Turns each call's own fraction into events for the whole job, which never go back."""
        fractions = [0.0] * count
        total = 0.0
        announced_at = time.monotonic()

        def advance(index: int, fraction: float, fields: Event | None) -> None:
            nonlocal total, announced_at
            with self._lanes.changed:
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
