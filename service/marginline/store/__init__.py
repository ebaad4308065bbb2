"""All SQL: datasets, models and jobs, in SQLite or PostgreSQL. Blocking and thread-safe."""

import atexit
import math
import threading
import time
from contextlib import ExitStack, suppress

from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from marginline.errors import CannotStart, MarginlineError
from marginline.settings import Settings
from marginline.store import blobs
from marginline.store.database import Database, logger
from marginline.store.datasets import Datasets
from marginline.store.jobs import Jobs
from marginline.store.migrations import migrate
from marginline.store.models import Models
from marginline.store.postgres import Postgres
from marginline.store.queue import JobQueue
from marginline.store.registry import Loaded
from marginline.store.sqlite import Sqlite

__all__ = ["Loaded", "Store"]

_CATCH_UP_SECONDS = 0.25
_TIDY_SECONDS = 30.0


class Store:
    def __init__(self, settings: Settings) -> None:
        try:
            with ExitStack() as on_failure:
                self.database = database = _open(settings)
                on_failure.callback(database.close)
                migrate(database)
                self.models = Models(database, settings.max_registry_bytes)
                # With a database to ourselves, any loose blob was left by an earlier run.
                leftovers = blobs.orphans(database, time.time() if database.shared else math.inf)
                on_failure.pop_all()
        except (MarginlineError, DBAPIError) as error:
            raise _cannot_open(settings, error) from error
        self.datasets = Datasets(database)
        self.jobs = Jobs(database)
        self.queue = JobQueue(database, self.models, settings.max_queued_jobs)
        self._closed = threading.Event()
        self._keeper = threading.Thread(
            target=self._keep_house, args=[leftovers], name="marginline-store", daemon=True
        )
        self._keeper.start()
        atexit.register(self.close)

    def ping(self) -> bool:
        with suppress(MarginlineError), self.database.read() as connection:
            return bool(connection.scalar(select(1)))
        return False

    def tidy(self) -> None:
        """Delete orphaned blobs, old events and old jobs. Also runs by itself."""
        for id in blobs.orphans(self.database, time.time()):
            blobs.discard(self.database, id)
        self.jobs.prune()

    def close(self) -> None:
        atexit.unregister(self.close)
        self._closed.set()
        self._keeper.join(timeout=1)
        self.database.close()

    def _keep_house(self, leftovers: list[str]) -> None:
        for id in leftovers:
            blobs.discard(self.database, id)
        tidied = time.monotonic()
        while not self._closed.wait(_CATCH_UP_SECONDS if self.database.shared else _TIDY_SECONDS):
            try:
                if self.database.shared:
                    self.models.catch_up()
                if time.monotonic() - tidied >= _TIDY_SECONDS:
                    tidied = time.monotonic()
                    self.tidy()
            except MarginlineError:
                continue  # requests and readiness report the fault; the next round tries again
            except Exception:
                logger.exception("Housekeeping failed")


def _open(settings: Settings) -> Database:
    if settings.database_url:
        return Postgres(settings.database_url.get_secret_value())
    return Sqlite(None if settings.in_memory else settings.data_dir.expanduser().absolute())


def _cannot_open(settings: Settings, error: Exception) -> CannotStart:
    failure = error if isinstance(error, DBAPIError) else error.__cause__
    reason = str(getattr(failure, "orig", error)).partition("\n")[0]
    if settings.database_url:
        return CannotStart(f"Cannot open the database of MARGINLINE_DATABASE_URL: {reason}")
    return CannotStart(
        f"Cannot open the store in {settings.data_dir}: {reason}. "
        "Mend that, or choose another folder with --data-dir."
    )
