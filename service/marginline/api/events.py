"""A job as server-sent events. However many streams are open, one task asks the store for news."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from typing import Any, NamedTuple

from fastapi.sse import format_sse_event

from marginline.api.services import Services, in_thread
from marginline.errors import MarginlineError
from marginline.schemas.answer import to_json
from marginline.store.jobs import Jobs

POLL_SECONDS = 0.1
KEEP_ALIVE_SECONDS = 15


class Position(NamedTuple):
    job_id: str
    after: int  # the number of the last event that was sent


class News(NamedTuple):
    text: bytes
    position: Position


async def stream(services: Services, position: Position) -> AsyncIterator[bytes]:
    """If the server stops or the database goes, the stream ends and the client resumes it."""
    jobs = services.store.jobs
    ended = asyncio.wrap_future(services.dispatcher.finished(position.job_id))
    try:
        with suppress(MarginlineError):
            while not ended.done():
                if news := await _Poller.of(jobs).wait(position, ended):
                    position = news.position
                    yield news.text
                elif not ended.done():
                    yield format_sse_event(comment="waiting")
            rest = await in_thread(_read_news, jobs, position)
            number = await in_thread(closing_number, jobs, position.job_id)
            yield rest.text + _event("job", ended.result(), number)
    finally:
        ended.cancel()


def closing_number(jobs: Jobs, job_id: str) -> int:
    """The id of an ended job's `job` event, by which a client shows that it has had them all."""
    return jobs.last_events([job_id]).get(job_id, 0) + 1


class _Poller:
    """Lives for as long as any stream of its store and event loop waits for news."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._waiting: dict[asyncio.Future[News], Position] = {}
        self._task = asyncio.create_task(self._poll())

    @classmethod
    def of(cls, jobs: Jobs) -> "_Poller":
        key = jobs, asyncio.get_running_loop()
        if key not in _pollers:
            _pollers[key] = cls(jobs)
        return _pollers[key]

    async def wait(self, position: Position, ended: asyncio.Future[Any]) -> News | None:
        """None if the job ends first, or the stream has been silent for too long."""
        news: asyncio.Future[News] = asyncio.Future()
        self._waiting[news] = position
        try:
            await asyncio.wait(
                [news, ended], timeout=KEEP_ALIVE_SECONDS, return_when=asyncio.FIRST_COMPLETED
            )
            return news.result() if news.done() else None
        finally:
            del self._waiting[news]

    async def _poll(self) -> None:
        try:
            while self._waiting:
                await self._deliver()
                await asyncio.sleep(POLL_SECONDS)
        finally:
            del _pollers[self._jobs, asyncio.get_running_loop()]

    async def _deliver(self) -> None:
        try:
            found = await in_thread(_find_news, self._jobs, set(self._waiting.values()))
        except Exception as error:
            for news in self._waiting:
                if not news.done():
                    news.set_exception(error)
            return
        for news, position in list(self._waiting.items()):
            if position in found and not news.done():
                news.set_result(found[position])
                await asyncio.sleep(0)  # other requests get a turn between one stream and the next


_pollers: dict[tuple[Jobs, asyncio.AbstractEventLoop], _Poller] = {}


def _find_news(jobs: Jobs, positions: Collection[Position]) -> dict[Position, News]:
    last = jobs.last_events({each.job_id for each in positions})
    behind = [each for each in positions if each.after < last.get(each.job_id, 0)]
    return {each: news for each in behind if (news := _read_news(jobs, each)).text}


def _read_news(jobs: Jobs, position: Position) -> News:
    events = jobs.events(*position)
    text = b"".join(_event("progress", event, number) for number, event in events)
    return News(text, position._replace(after=events[-1][0]) if events else position)


def _event(name: str, document: dict[str, Any], number: int) -> bytes:
    return format_sse_event(event=name, data_str=to_json(document).decode(), id=str(number))
