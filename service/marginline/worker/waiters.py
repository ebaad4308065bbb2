"""Futures for jobs that have yet to end."""

import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import partial

from marginline.store.records import Document


class Waiters:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._futures: dict[str, set[Future[Document]]] = {}

    def add(self, job_id: str) -> Future[Document]:
        future: Future[Document] = Future()
        future.add_done_callback(partial(self._remove, job_id))
        with self._lock:
            self._futures.setdefault(job_id, set()).add(future)
        return future

    def job_ids(self) -> set[str]:
        with self._lock:
            return set(self._futures)

    def tell(self, job_id: str, outcome: Document | Exception) -> None:
        with self._lock:
            futures = self._futures.pop(job_id, set())
        for future in futures:
            with suppress(InvalidStateError):  # its owner has just cancelled it
                if isinstance(outcome, Exception):
                    future.set_exception(outcome)
                else:
                    future.set_result(outcome)

    def _remove(self, job_id: str, future: Future[Document]) -> None:
        with self._lock:
            others = self._futures.get(job_id, set())
            others.discard(future)
            if not others:
                self._futures.pop(job_id, None)
