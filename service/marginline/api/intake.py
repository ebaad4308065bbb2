"""What all the bodies in flight share: an allowance of memory, and a watch for those that stall."""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import ExitStack
from typing import Any, TypeVar

from marginline.errors import Stalled

Result = TypeVar("Result")


class Allowance:
    def __init__(self, max_bytes: int) -> None:
        self._left = max_bytes

    def take(self, size: int, cleanup: ExitStack) -> bool:
        """Whether `size` more bytes may be held, until `cleanup` closes."""
        if size > self._left:
            return False
        self._left -= size
        cleanup.callback(self._give_back, size)
        return True

    def _give_back(self, size: int) -> None:
        self._left += size


class StallWatch:
    """One timer for every body: `asyncio.timeout` would add a tenth to a one-row prediction."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._waiting_since: dict[asyncio.Task[Any], float] = {}
        self._timed_loop: asyncio.AbstractEventLoop | None = None

    async def wait(self, arrival: Awaitable[Result]) -> Result:
        task = self.note_progress()
        self._set_timer(task.get_loop())
        try:
            return await arrival
        except asyncio.CancelledError:
            if task in self._waiting_since or task.uncancel():  # cancelled by someone else
                raise
            raise Stalled(
                f"No more of the body came for {self._seconds:g} seconds. Send it again, check "
                "its Content-Length, or raise MARGINLINE_BODY_STALL_LIMIT."
            ) from None
        finally:
            self._waiting_since.pop(task, None)

    def note_progress(self) -> asyncio.Task[Any]:
        """Start the current task's time again."""
        task = asyncio.current_task()
        assert task
        self._waiting_since[task] = time.monotonic()
        return task

    def _set_timer(self, loop: asyncio.AbstractEventLoop) -> None:
        if self._timed_loop is not loop:  # a test client may bring a loop for each request
            self._timed_loop = loop
            loop.call_later(self._seconds / 10, self._end_stalled, loop)

    def _end_stalled(self, loop: asyncio.AbstractEventLoop) -> None:
        self._timed_loop = None
        for task, since in self._waiting_since.copy().items():
            if task.get_loop() is not loop:
                continue
            if time.monotonic() - since < self._seconds:
                self._set_timer(loop)
            else:
                del self._waiting_since[task]
                task.cancel()
