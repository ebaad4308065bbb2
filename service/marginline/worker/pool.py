"""Warm local processes, each of which can be killed alone: only a kill stops LIBSVM."""

import atexit
import math
import threading
import time
import traceback
from collections import deque

from marginline.errors import Cancelled, MarginlineError, QueueFull
from marginline.limits import MB
from marginline.settings import Settings
from marginline.solvers.solution import Report, silent
from marginline.worker.calls import Call
from marginline.worker.channel import ChannelClosed
from marginline.worker.environment import cores
from marginline.worker.local import LocalWorker
from marginline.worker.pending import PendingCall, out_of_time, stopping, unexpected
from marginline.worker.runner import out_of_memory

MOST_WAITING = 256

_WATCH_SECONDS = 0.05
# A worker that has rested this long and still holds this much is replaced by a fresh one.
REST_SECONDS, BLOATED_BYTES = 10.0, 640 * MB
# With every worker busy for this long, a spare is warmed for whatever comes next.
_SATURATED_SECONDS = 1.0
# Spares end once the others have not all been busy for this long.
_SPARE_SECONDS = 300.0


class Pool:
    """`size` workers, and up to `spares` more when they are all busy."""

    def __init__(self, size: int, settings: Settings, warm: Call, spares: int = 0) -> None:
        self.width = size
        self._most = size + spares
        self._warm = warm
        self._max_bytes = settings.max_worker_bytes
        self._lock = threading.RLock()
        self._workers: list[LocalWorker] = []
        self._idle: list[LocalWorker] = []
        self._threads: list[threading.Thread] = []
        self._waiting: deque[PendingCall] = deque()
        self._unfinished: set[PendingCall] = set()  # waiting or running
        self._busy_at = time.monotonic()
        self._started = False
        self._closed = threading.Event()

    def start(self) -> None:
        with self._lock:
            if not self._started and not self._closed.is_set():
                self._started = True
                atexit.register(self.close)
                threading.Thread(target=self._watch, name="marginline-pool", daemon=True).start()
            self._staff()

    def ready(self) -> bool:
        return not self._closed.is_set()

    def submit(
        self, call: Call, time_limit: float = math.inf, report: Report = silent
    ) -> PendingCall:
        """Never blocks. Cancelling the result drops a call that has not begun."""
        pending = PendingCall(call, report, time_limit)
        with self._lock:
            if self._closed.is_set():
                raise stopping()
            if len(self._waiting) >= MOST_WAITING:
                raise QueueFull(
                    f"{MOST_WAITING} requests are waiting for a worker. Try again soon."
                )
            self._unfinished.add(pending)
            if self._idle:
                # The one that has the data, else the one used last.
                worker = max(reversed(self._idle), key=lambda w: len(w.kept_ids & pending.kept_ids))
                self._idle.remove(worker)
                worker.pending = pending
                worker.inbox.put(pending)
            else:
                self._waiting.append(pending)
            self.start()
        pending.add_done_callback(lambda _: self._forget(pending))
        return pending

    def stop(self, pending: PendingCall, error: MarginlineError | None = None) -> None:
        """End a call now. Its worker is killed, and the CPU rests until the next call."""
        with self._lock:
            self._forget(pending)
            for worker in self._workers:
                if worker.pending is pending:
                    self._dismiss(worker)
                    break
        pending.fail(error or Cancelled("The work was cancelled."))

    def close(self) -> None:
        atexit.unregister(self.close)
        with self._lock:
            self._closed.set()
            unfinished = list(self._unfinished)
            for worker in list(self._workers):
                self._dismiss(worker)
        for pending in unfinished:
            pending.fail(stopping())
        for thread in self._threads:
            thread.join(timeout=2)

    def _staff(self, extra: int = 0) -> None:
        needed = min(max(self.width, len(self._unfinished) + extra), self._most)
        while len(self._workers) < needed and not self._closed.is_set():
            worker = LocalWorker()
            thread = threading.Thread(
                target=self._serve, args=[worker], name="marginline-worker", daemon=True
            )
            thread.start()
            self._workers.append(worker)
            self._threads = [thread, *filter(threading.Thread.is_alive, self._threads)]

    def _dismiss(self, worker: LocalWorker) -> None:
        worker.end()
        for group in (self._workers, self._idle):
            if worker in group:
                group.remove(worker)

    def _forget(self, pending: PendingCall) -> None:
        with self._lock:
            self._unfinished.discard(pending)
            if pending in self._waiting:
                self._waiting.remove(pending)

    def _serve(self, worker: LocalWorker) -> None:
        """The life of one worker. It warms up step by step, whenever no call is waiting."""
        try:
            worker.launch(self._warm, self._max_bytes)
            warming = True
            while not worker.ended:
                if warming and not self._take_waiting(worker, else_rest=False):
                    warming = worker.warm_step()
                    if not warming:
                        self._take_waiting(worker, else_rest=True)
                else:
                    self._run_next(worker, else_rest=not warming)
        except ChannelClosed:
            pass
        except Exception:
            error = unexpected(traceback.format_exc())
            if self._take_waiting(worker, else_rest=False) and worker.pending:
                worker.pending.fail(error)
        finally:
            self._bury(worker)

    def _take_waiting(self, worker: LocalWorker, else_rest: bool) -> bool:
        """Says whether the worker now has a call."""
        with self._lock:
            if worker.pending is None and not worker.ended:
                if self._waiting:
                    worker.pending = self._waiting.popleft()
                    worker.inbox.put(worker.pending)
                elif else_rest:
                    self._idle.append(worker)
            return worker.pending is not None

    def _run_next(self, worker: LocalWorker, else_rest: bool) -> None:
        pending = worker.inbox.get()
        if pending is None:
            return
        with self._lock:
            if worker.ended:
                return
            wanted = pending.running() or pending.set_running_or_notify_cancel()
            threads = max(cores() // max(len(self._unfinished), 1), 1)  # a lone call has them all
        outcome = worker.run(pending, threads) if wanted else ("result", None)
        # Free before it answers, so that the caller's next call finds this worker.
        with self._lock:
            worker.pending = None
            self._unfinished.discard(pending)
            self._take_waiting(worker, else_rest)
        pending.settle(*outcome)

    def _bury(self, worker: LocalWorker) -> None:
        status = worker.child.close() if worker.child else None
        with self._lock:
            if worker.ended:
                if self._waiting:
                    self._staff()
                return
            self._dismiss(worker)
            pending = worker.pending
            if pending and not pending.done() and pending.survives_death(f"exit status {status}"):
                self._waiting.appendleft(pending)
                if self._idle:
                    self._take_waiting(self._idle.pop(), else_rest=True)
            if worker.answered or self._waiting:  # one that cannot even start would spin
                self._staff()

    def _watch(self) -> None:
        while not self._closed.wait(_WATCH_SECONDS):
            self._adjust_staff(time.monotonic())
            self._enforce_limits(time.monotonic())

    def _adjust_staff(self, now: float) -> None:
        with self._lock:
            if len(self._unfinished) >= self.width:
                self._busy_at = now
            if not self._unfinished and now - self._busy_at > _SPARE_SECONDS:
                for worker in self._idle[: max(len(self._workers) - self.width, 0)]:
                    self._dismiss(worker)
            for worker in [worker for worker in self._idle if _is_spent(worker, now)]:
                self._dismiss(worker)
                self._staff()
            ages = [now - pending.submitted_at for pending in self._unfinished]
            if sum(age > _SATURATED_SECONDS for age in ages) >= self.width:
                self._staff(extra=1)

    def _enforce_limits(self, now: float) -> None:
        with self._lock:
            unfinished = list(self._unfinished)
            busy = [(worker.pending, worker.child) for worker in self._workers if worker.pending]
        for pending in unfinished:
            if now - pending.submitted_at > pending.time_limit:
                way_out = "Send less, or raise MARGINLINE_QUICK_TIME_LIMIT."
                self.stop(pending, out_of_time(pending.time_limit, way_out))
        for pending, child in busy:
            if child and child.memory() > self._max_bytes:
                self.stop(pending, out_of_memory(self._max_bytes))


def _is_spent(worker: LocalWorker, now: float) -> bool:
    assert worker.child
    if worker.used_at is not None and now - worker.used_at > REST_SECONDS:
        worker.used_at = None
        return worker.child.memory() > BLOATED_BYTES
    return not worker.child.alive()
