"""Warm local processes, each of which can be killed alone: only a kill stops LIBSVM."""

import atexit
import threading
import time
import traceback

from marginline.errors import Cancelled, MarginlineError, QueueFull
from marginline.limits import MB
from marginline.machine import cores
from marginline.settings import Settings
from marginline.worker.calls import Call
from marginline.worker.channel import ChannelClosed
from marginline.worker.lanes import Lanes
from marginline.worker.local import LocalWorker
from marginline.worker.pending import Lane, Outgrown, PendingCall, out_of_time, stopping, unexpected
from marginline.worker.runner import out_of_memory

# How long a call may run in the small lane: longer on a worker that is still loading its code.
SMALL_SECONDS, COLD_SMALL_SECONDS = 2.0, 15.0
MOST_WAIT_SECONDS = 60.0
# A worker that has rested this long and still holds this much is replaced by a fresh one.
REST_SECONDS, BLOATED_BYTES = 10.0, 640 * MB

_WATCH_SECONDS = 0.05
# With a small call unanswered for this long, a spare is started for those behind it.
_STALLED_SECONDS = 0.5
# A small call that nobody wants may have this long to end, which saves its warm worker.
_GRACE_SECONDS = 0.5
# Spares end once they have not been needed for this long.
_SPARE_SECONDS = 60.0
# With no large call for this long, one worker waits for the next, and the rest are spares.
QUIET_SECONDS = 240.0


class Pool:
    """A worker reserved for small calls, `width` for any call, and spares as the lanes need."""

    def __init__(self, width: int, settings: Settings, warm: Call, warm_reserved: Call) -> None:
        self.width = width
        # One job can fill every worker, and each of the others must still find one.
        self._lanes = Lanes({Lane.SMALL: 3, Lane.QUICK: 2, Lane.JOB: max(2 * width - 1, 0)})
        self._warm, self._warm_reserved = warm, warm_reserved
        self._max_bytes = settings.max_worker_bytes
        self._lock = threading.RLock()
        self._workers: list[LocalWorker] = []
        self._idle: list[LocalWorker] = []
        self._threads: list[threading.Thread] = []
        self._all_needed_at = self._large_at = time.monotonic()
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

    def submit(self, pending: PendingCall) -> None:
        """Never blocks."""
        with self._lock:
            if self._closed.is_set():
                raise stopping()
            self._lanes.add(pending)
            self._note_large_calls()
            self._deal()
            self.start()

    def stop(self, pending: PendingCall, error: MarginlineError | None = None) -> None:
        """End a call now. Its worker is killed, and only a reserved one is replaced at once."""
        with self._lock:
            self._lanes.remove(pending)
            if worker := self._worker_of(pending):
                self._dismiss(worker)
                self._reserve()
            self._deal()
        pending.fail(error or Cancelled("The work was cancelled."))

    def abandon(self, pending: PendingCall) -> None:
        """End a call that nobody waits for any more."""
        with self._lock:
            if pending.lane is Lane.SMALL and pending in self._lanes.running:
                pending.time_limit = pending.seconds_run() + _GRACE_SECONDS
            else:
                self.stop(pending)

    def close(self) -> None:
        atexit.unregister(self.close)
        with self._lock:
            self._closed.set()
            unfinished = list(self._lanes)
            for worker in list(self._workers):
                self._dismiss(worker)
        for pending in unfinished:
            pending.fail(stopping())
        for thread in self._threads:
            thread.join(timeout=2)

    def _worker_of(self, pending: PendingCall) -> LocalWorker | None:
        return next((worker for worker in self._workers if worker.pending is pending), None)

    def _needed(self) -> int:
        """Workers, with the reserved one."""
        since = time.monotonic() - _STALLED_SECONDS
        stalled = any(each.lane is Lane.SMALL and each.submitted_at < since for each in self._lanes)
        is_quiet = time.monotonic() - self._large_at > QUIET_SECONDS
        on_call = min(self.width, 1) if is_quiet else self.width
        return 1 + max(on_call, self._lanes.large_at_once() + stalled)

    def _note_large_calls(self) -> None:
        if self._lanes.large_at_once():
            self._large_at = time.monotonic()

    def _staff(self) -> None:
        self._reserve()
        for _ in range(self._needed() - len(self._workers)):
            self._hire(LocalWorker(reserved=False))

    def _reserve(self) -> None:
        if not any(worker.reserved for worker in self._workers):
            self._hire(LocalWorker(reserved=True))

    def _hire(self, worker: LocalWorker) -> None:
        if self._closed.is_set():
            return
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

    def _deal(self) -> None:
        """Give the calls that may begin to idle workers."""
        while pairs := [
            (worker, pending)
            for pending in self._lanes.next_calls()
            for worker in reversed(self._idle)
            if worker.suits(pending)
        ]:
            worker, pending = max(pairs, key=lambda pair: _fitness(*pair))
            self._idle.remove(worker)
            self._assign(worker, pending)

    def _assign(self, worker: LocalWorker, pending: PendingCall) -> None:
        self._lanes.begin(pending)
        pending.started_at = time.monotonic()
        worker.pending = pending
        worker.inbox.put(pending)

    def _serve(self, worker: LocalWorker) -> None:
        """The life of one worker. It warms up step by step, whenever no call is waiting."""
        try:
            worker.launch(self._warm_reserved if worker.reserved else self._warm, self._max_bytes)
            while not worker.ended:
                if self._offer(worker) or worker.warm:
                    self._run_next(worker)
                else:
                    worker.warm_step()
        except ChannelClosed:
            pass
        except Exception:
            error = unexpected(traceback.format_exc())
            if self._offer(worker) and worker.pending:
                worker.pending.fail(error)
        finally:
            self._bury(worker)

    def _offer(self, worker: LocalWorker) -> bool:
        """Find the worker a call, and say whether it has one. If not, a warm one is idle."""
        with self._lock:
            if worker.pending is None and not worker.ended and worker not in self._idle:
                self._idle.append(worker)
                self._deal()
                if worker.pending is None and not worker.warm:
                    self._idle.remove(worker)
            return worker.pending is not None

    def _run_next(self, worker: LocalWorker) -> None:
        pending = worker.inbox.get()
        if pending is None or worker.ended:
            return
        with self._lock:  # a call that is alone in its lane has all the cores
            threads = max(cores() // max(self._lanes.count(pending.lane), 1), 1)
        outcome = worker.run(pending, threads)
        # Free before it answers, so that the caller's next call finds this worker.
        with self._lock:
            worker.pending = None
            self._lanes.remove(pending)
            self._offer(worker)
        pending.settle(*outcome)

    def _bury(self, worker: LocalWorker) -> None:
        status = worker.child.close() if worker.child else None
        with self._lock:
            if worker.ended:
                return
            self._dismiss(worker)
            if pending := worker.pending:
                self._lanes.remove(pending)
                pending.started_at = None
                if not pending.done() and pending.survives_death(f"exit status {status}"):
                    self._lanes.put_back(pending)
            self._deal()
            if worker.answered:  # one that cannot even start would spin
                self._staff()

    def _watch(self) -> None:
        while not self._closed.wait(_WATCH_SECONDS):
            self._adjust_staff(time.monotonic())
            self._enforce_limits(time.monotonic())

    def _adjust_staff(self, now: float) -> None:
        with self._lock:
            self._note_large_calls()
            spares = [worker for worker in self._idle if not worker.reserved]
            if len(self._workers) <= self._needed():
                self._all_needed_at = now
            elif spares and now - self._all_needed_at > _SPARE_SECONDS:
                self._dismiss(spares[0])
            spent = [worker for worker in self._idle if _is_spent(worker, now)]
            for worker in spent:
                self._dismiss(worker)
            if spent or self._lanes.waiting:
                self._staff()

    def _enforce_limits(self, now: float) -> None:
        with self._lock:
            for pending in list(self._lanes.waiting):
                if pending.home is Lane.QUICK and now - pending.submitted_at > MOST_WAIT_SECONDS:
                    self.stop(pending, _waited_too_long())
            busy = [(worker, worker.pending) for worker in self._workers if worker.pending]
        for worker, pending in busy:
            seconds = pending.seconds_run()
            if seconds > pending.time_limit:
                way_out = "Send less, or raise MARGINLINE_QUICK_TIME_LIMIT."
                self.stop(pending, out_of_time(pending.time_limit, way_out))
            elif worker.child and worker.child.memory() > self._max_bytes:
                self.stop(pending, out_of_memory(self._max_bytes))
            elif seconds > (SMALL_SECONDS if worker.warm else COLD_SMALL_SECONDS):
                self._leave_small_lane(worker, pending)

    def _leave_small_lane(self, worker: LocalWorker, pending: PendingCall) -> None:
        """The call goes on in its own lane, and takes its worker along, if there is room there."""
        with self._lock:
            if worker.pending is not pending or pending.lane is not Lane.SMALL:
                return
            if self._lanes.has_room(pending.home):
                pending.lane, worker.reserved = pending.home, False
                self._reserve()
                self._deal()
            else:
                self.stop(pending, Outgrown())


def _fitness(worker: LocalWorker, pending: PendingCall) -> tuple[bool, bool, int]:
    """Small calls first, on their own worker if it is free; then a worker that has the data."""
    return pending.lane is Lane.SMALL, worker.reserved, len(worker.kept_ids & pending.kept_ids)


def _waited_too_long() -> QueueFull:
    return QueueFull(
        f"The workers were busy with other requests for {MOST_WAIT_SECONDS:g} seconds. "
        "Try again soon."
    )


def _is_spent(worker: LocalWorker, now: float) -> bool:
    assert worker.child
    if worker.used_at is not None and now - worker.used_at > REST_SECONDS:
        worker.used_at = None
        return worker.child.memory() > BLOATED_BYTES
    return not worker.child.alive()
