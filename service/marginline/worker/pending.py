"""A call under way, as the server sees it, on the local pool or on Ray."""

import logging
import math
import time
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any

from marginline.errors import MarginlineError, OutOfTime, Unavailable
from marginline.solvers.solution import Report
from marginline.worker.calls import Call, Kept

MOST_ATTEMPTS = 3

logger = logging.getLogger("marginline.worker")


class PendingCall(Future[Any]):
    """The first outcome counts; any that races it is dropped."""

    def __init__(self, call: Call, report: Report, time_limit: float = math.inf) -> None:
        super().__init__()
        self.call = call
        self.report = report
        self.time_limit = time_limit
        self.submitted_at = time.monotonic()
        self.kept_ids = {arg.id for arg in call.args if isinstance(arg, Kept)}
        self._deaths = 0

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
