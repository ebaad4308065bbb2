"""Warm local processes, each of which can be killed alone: only a kill stops LIBSVM."""

import atexit
import math
import threading
import time
import traceback
from collections import deque
from concurrent.futures import Future
from typing import Any

from marginline.errors import Cancelled, MarginlineError, QueueFull
from marginline.limits import MB
from marginline.settings import Settings
from marginline.solvers.solution import Report, silent
from marginline.worker.calls import Call
from marginline.worker.channel import ChannelClosed
from marginline.worker.environment import cores
from marginline.worker.local import Worker
from marginline.worker.runner import out_of_memory
from marginline.worker.task import Task, out_of_time, stopping, unexpected

MOST_WAITING = 256

_WATCH_SECONDS = 0.05
# A worker that has rested this long and still holds this much is replaced by a fresh one.
_REST_SECONDS, _BLOATED_BYTES = 10.0, 640 * MB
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
        self._workers: list[Worker] = []
        self._idle: list[Worker] = []
        self._threads: list[threading.Thread] = []
        self._waiting: deque[Task] = deque()
        self._limits: dict[Task, tuple[float, float]] = {}  # when submitted, and seconds allowed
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
    ) -> Future[Any]:
        """Never blocks. Cancelling the future drops a call that has not begun."""
        task = Task(call, report)
        with self._lock:
            if self._closed.is_set():
                raise stopping()
            if len(self._waiting) >= MOST_WAITING:
                raise QueueFull(
                    f"{MOST_WAITING} requests are waiting for a worker. Try again soon."
                )
            self._limits[task] = time.monotonic(), time_limit
            if self._idle:
                # The one that has the data, else the one used last.
                worker = max(reversed(self._idle), key=lambda w: len(w.kept_ids & task.kept_ids))
                self._idle.remove(worker)
                worker.task = task
                worker.inbox.put(task)
            else:
                self._waiting.append(task)
            self.start()
        task.add_done_callback(self._forget)
        return task

    def stop(self, future: Future[Any], error: MarginlineError | None = None) -> None:
        """End a call now. Its worker is killed, and the CPU rests until the next call."""
        assert isinstance(future, Task)
        with self._lock:
            self._forget(future)
            for worker in self._workers:
                if worker.task is future:
                    self._dismiss(worker)
                    break
        future.fail(error or Cancelled("The work was cancelled."))

    def close(self) -> None:
        atexit.unregister(self.close)
        with self._lock:
            self._closed.set()
            tasks = list(self._limits)
            for worker in list(self._workers):
                self._dismiss(worker)
        for task in tasks:
            task.fail(stopping())
        for thread in self._threads:
            thread.join(timeout=2)

    def _staff(self, extra: int = 0) -> None:
        needed = min(max(self.width, len(self._limits) + extra), self._most)
        while len(self._workers) < needed and not self._closed.is_set():
            worker = Worker()
            thread = threading.Thread(
                target=self._serve, args=[worker], name="marginline-worker", daemon=True
            )
            thread.start()
            self._workers.append(worker)
            self._threads = [thread, *filter(threading.Thread.is_alive, self._threads)]

    def _dismiss(self, worker: Worker) -> None:
        worker.end()
        for group in (self._workers, self._idle):
            if worker in group:
                group.remove(worker)

    def _forget(self, task: Future[Any]) -> None:
        assert isinstance(task, Task)
        with self._lock:
            self._limits.pop(task, None)
            if task in self._waiting:
                self._waiting.remove(task)

    def _serve(self, worker: Worker) -> None:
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
            if self._take_waiting(worker, else_rest=False) and worker.task:
                worker.task.fail(error)
        finally:
            self._bury(worker)

    def _take_waiting(self, worker: Worker, else_rest: bool) -> bool:
        """Says whether the worker now has a task."""
        with self._lock:
            if worker.task is None and not worker.ended:
                if self._waiting:
                    worker.task = self._waiting.popleft()
                    worker.inbox.put(worker.task)
                elif else_rest:
                    self._idle.append(worker)
            return worker.task is not None

    def _run_next(self, worker: Worker, else_rest: bool) -> None:
        task = worker.inbox.get()
        if task is None:
            return
        with self._lock:
            if worker.ended:
                return
            wanted = task.running() or task.set_running_or_notify_cancel()
            threads = max(cores() // max(len(self._limits), 1), 1)  # all of them for a lone call
        outcome = worker.run(task, threads) if wanted else ("result", None)
        # Free before it answers, so that the caller's next call finds this worker.
        with self._lock:
            worker.task = None
            self._limits.pop(task, None)
            self._take_waiting(worker, else_rest)
        task.settle(*outcome)

    def _bury(self, worker: Worker) -> None:
        status = worker.child.close() if worker.child else None
        with self._lock:
            if worker.ended:
                if self._waiting:
                    self._staff()
                return
            self._dismiss(worker)
            task = worker.task
            if task and not task.done() and task.survives_death(f"exit status {status}"):
                self._waiting.appendleft(task)
                if self._idle:
                    self._take_waiting(self._idle.pop(), else_rest=True)
            if worker.answered or self._waiting:  # one that cannot even start would spin
                self._staff()

    def _watch(self) -> None:
        busy_at = time.monotonic()
        while not self._closed.wait(_WATCH_SECONDS):
            now = time.monotonic()
            with self._lock:
                limits = dict(self._limits)
                busy = [(worker.task, worker.child) for worker in self._workers if worker.task]
                if (
                    len(self._workers) > self.width
                    and not limits
                    and now - busy_at > _SPARE_SECONDS
                ):
                    for worker in self._idle[: len(self._workers) - self.width]:
                        self._dismiss(worker)
                busy_at = now if len(limits) >= self.width else busy_at
                for worker in [worker for worker in self._idle if _is_spent(worker, now)]:
                    self._dismiss(worker)
                    self._staff()
                if sum(now - at > _SATURATED_SECONDS for at, _ in limits.values()) >= self.width:
                    self._staff(extra=1)
            for task, (submitted, seconds) in limits.items():
                if now - submitted > seconds:
                    way_out = "Send less, or raise MARGINLINE_QUICK_TIME_LIMIT."
                    self.stop(task, out_of_time(seconds, way_out))
            for task, child in busy:
                if child and child.memory() > self._max_bytes:
                    self.stop(task, out_of_memory(self._max_bytes))


def _is_spent(worker: Worker, now: float) -> bool:
    assert worker.child
    if worker.used_at is not None and now - worker.used_at > _REST_SECONDS:
        worker.used_at = None
        return worker.child.memory() > _BLOATED_BYTES
    return not worker.child.alive()
