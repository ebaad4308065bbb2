"""Futures for jobs that have yet to end."""

from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

from marginline.store.records import Document


class Waiters:
    """Takes no lock: each step on the dictionary is atomic, and only a copy is walked."""

    def __init__(self) -> None:
        self._job_ids: dict[Future[Document], str] = {}

    def add(self, job_id: str) -> Future[Document]:
        future: Future[Document] = Future()
        future.add_done_callback(self._job_ids.pop)
        self._job_ids[future] = job_id
        return future

    def job_ids(self) -> set[str]:
        return set(self._job_ids.copy().values())

    def tell(self, job_id: str, outcome: Document | Exception) -> None:
        for future in [future for future, id in self._job_ids.copy().items() if id == job_id]:
            with suppress(InvalidStateError):  # just cancelled, or told by another thread
                if isinstance(outcome, Exception):
                    future.set_exception(outcome)
                else:
                    future.set_result(outcome)
