"""A call under way, as the server sees it, on the local pool or on Ray."""

import logging
import math
import time
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from enum import Enum, auto
from typing import Any

from marginline.errors import MarginlineError, OutOfTime, Unavailable
from marginline.solvers.solution import Report, silent
from marginline.worker.calls import Call, Kept

MOST_ATTEMPTS = 3

logger = logging.getLogger("marginline.worker")


class Lane(Enum):
    SMALL = auto()  # whatever looks brief, for as long as it is
    QUICK = auto()  # the rest of what a request waits for
    JOB = auto()  # the rest of the jobs' steps


class Outgrown(MarginlineError):
    """Work looked small and is not, and must start again behind the other large work."""

    def __init__(self) -> None:
        super().__init__("The work is too long for the small lane.")


class PendingCall(Future[Any]):
    """The first outcome counts; any that races it is dropped."""

    def __init__(
        self,
        call: Call,
        home: Lane,
        small: bool = False,
        report: Report = silent,
        time_limit: float = math.inf,
    ) -> None:
        super().__init__()
        self.call = call
        self.home = home  # its lane, unless it is small
        self.lane = Lane.SMALL if small else home
        self.report = report
        self.time_limit = time_limit
        self.submitted_at = time.monotonic()
        self.started_at: float | None = None
        self.kept_ids = {arg.id for arg in call.args if isinstance(arg, Kept)}
        self._deaths = 0

    def seconds_run(self) -> float:
        return 0.0 if self.started_at is None else time.monotonic() - self.started_at

    def settle(self, kind: str, content: Any) -> None:
        """Take the outcome that a `Runner` gave."""
        if kind == "result":
            with suppress(InvalidStateError):
                self.set_result(content)
        else:
            self.fail(content if kind == "error" else unexpected(content))

    def fail(self, error: BaseException) -> None:
        with suppress(InvalidStateError):
            self.set_exception(error)

    def survives_death(self, cause: str) -> bool:
        """Count the death of its worker, and say whether to try again."""
        self._deaths += 1
        logger.warning("A worker died under a call (%s)", cause)
        if self._deaths >= MOST_ATTEMPTS:
            self.fail(
                MarginlineError(
                    f"The worker process died each of the {MOST_ATTEMPTS} times that this was "
                    f"tried ({cause}). The machine may be short of memory."
                )
            )
        return not self.done()


def unexpected(trace: str) -> MarginlineError:
    logger.error("A task failed unexpectedly\n%s", trace)
    return MarginlineError("The work failed unexpectedly. The server's log has the cause.")


def stopping() -> Unavailable:
    return Unavailable("The server is stopping. Try again shortly.")


def out_of_time(seconds: float, way_out: str) -> OutOfTime:
    return OutOfTime(f"The work was stopped at its time limit of {seconds:g} seconds. {way_out}")
