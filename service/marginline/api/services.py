"""The running parts behind the routes: the store, the dispatcher and the workers."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any, ParamSpec, TypeVar

from anyio import to_thread
from starlette.types import Receive

from marginline.api.bodies import Body
from marginline.api.work import preview, sizes
from marginline.errors import Cancelled, TooLarge
from marginline.limits import Limits
from marginline.settings import Settings
from marginline.store import Loaded, Store
from marginline.worker import plans, warming
from marginline.worker.calls import Call
from marginline.worker.dispatcher import Dispatcher
from marginline.worker.environment import use_numba_cache
from marginline.worker.pending import Lane, Outgrown, PendingCall
from marginline.worker.pool import Pool

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# The largest tables that the event loop builds. Columns cost most, and those of text far more.
LOOP_CELLS, LOOP_COLUMNS, LOOP_TEXT_COLUMNS = 250_000, 1000, 32
# The most scoring for the event loop and for a thread, in multiplications: about a millisecond,
# and about a tenth of a second.
LOOP_WORK, THREAD_WORK = 2_000_000, 500_000_000

# Where to hear from the client of the request in hand.
client: ContextVar[Receive] = ContextVar("client")


async def in_thread(
    function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """For calls that wait on the database, or compute without the GIL."""
    return await to_thread.run_sync(partial(function, *args, **kwargs))


class Services:
    def __init__(self, settings: Settings) -> None:
        use_numba_cache()
        self.settings, self.limits = settings, settings.limits
        self._loop_limits = self._limited_to(LOOP_COLUMNS)
        self._loop_text_limits = self._limited_to(LOOP_TEXT_COLUMNS)
        with ExitStack() as stack:
            self.store = Store(settings)
            stack.callback(self.store.close)
            plan = partial(plans.plan, self.store.models.load, self.limits)
            width, warm = 0 if settings.ray_address else settings.workers, Call(warming.warm)
            self._pool = Pool(width, settings, warm, warm_reserved=Call(preview.warm))
            self.dispatcher = Dispatcher(self.store, settings, plan, self._pool, warm)
            stack.pop_all()

    def start(self) -> None:
        """Warm the workers now. Without this they start on first use."""
        self.dispatcher.start()
        self._pool.start()

    def stop_work(self) -> None:
        """Answer those who wait. Running jobs go back to the queue."""
        self.dispatcher.close()
        self._pool.close()

    def close(self) -> None:
        self.stop_work()
        self.store.close()

    async def model(self, id_or_name: str) -> Loaded:
        models = self.store.models
        return models.peek(id_or_name) or await in_thread(models.load, id_or_name)

    def read_here(self, read: Callable[..., Result], body: Body, *args: Any) -> Result | None:
        """`read(content, *args, limits)` on the event loop, or None if that is too much work."""
        if body.small:
            limits = self._loop_text_limits if body.holds_text else self._loop_limits
            with suppress(TooLarge):
                return read(body.content, *args, limits)
        return None

    async def read(self, read: Callable[..., Result], body: Body, *args: Any) -> Result:
        """The same, in a worker if need be."""
        result = self.read_here(read, body, *args)
        return result or await self.compute(read, body.content, *args, self.limits)

    async def compute(
        self,
        function: Callable[..., Result],
        *args: Any,
        here: bool = False,
        large: bool = False,
        time_limit: float | None = None,
    ) -> Result:
        """Run in a worker, or `here` on the event loop. A `Loaded` arrives as its model.

        Work is taken for small unless its rows are many, or the caller knows it to be `large`.
        """
        if here:
            return function(*(arg.model if type(arg) is Loaded else arg for arg in args))
        sent = tuple(plans.kept_model(arg) if type(arg) is Loaded else arg for arg in args)
        seconds = min(time_limit or float("inf"), self.settings.quick_time_limit)
        pending = partial(PendingCall, Call(function, sent), Lane.QUICK, time_limit=seconds)
        result: Result
        try:
            result = await self._attend(pending(small=not large and all(map(sizes.is_small, args))))
        except Outgrown:
            result = await self._attend(pending(small=False))
        return result

    async def score(
        self, rows: int, function: Callable[..., Result], loaded: Loaded, *args: Any
    ) -> Result:
        """Score rows that are already encoded, in the nearest place that their work allows."""
        model = loaded.model
        work = rows * model.work_per_row
        if work > THREAD_WORK:
            return await self.compute(function, loaded, *args, large=True)
        if work > LOOP_WORK or model.scorer.type == "kernel":
            return await in_thread(function, model, *args)
        return function(model, *args)

    async def _attend(self, pending: PendingCall) -> Any:
        """The call's result. If the client hangs up first, the call is ended."""
        self._pool.submit(pending)
        outcome, hang_up = asyncio.wrap_future(pending), asyncio.create_task(_hang_up())
        hang_up.add_done_callback(lambda _: outcome.cancel())
        try:
            await asyncio.wait([outcome])
        finally:
            hang_up.cancel()
            if outcome.cancelled() or not outcome.done():
                self._pool.abandon(pending)
        if outcome.cancelled():
            raise Cancelled("The client hung up, so the work was stopped.")
        return outcome.result()

    def _limited_to(self, columns: int) -> Limits:
        lowered = {
            "max_features": min(columns, self.limits.max_features),
            "max_cells": min(LOOP_CELLS, self.limits.max_cells),
        }
        return self.limits.model_copy(update=lowered)


async def _hang_up() -> None:
    """Returns once the client has gone. Any body must have been read."""
    receive = client.get()
    while (await receive())["type"] != "http.disconnect":
        pass


class LazyServices:
    """Opens the services on first use: a mounted application, for one, is given no lifespan."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._opening = threading.Lock()
        self._services: Services | None = None

    def open(self) -> Services:
        with self._opening:
            if self._services is None:
                self._services = Services(self.settings)
            return self._services

    def close(self) -> None:
        with self._opening:
            if self._services is not None:
                self._services.close()
            self._services = None

    @asynccontextmanager
    async def lifespan(self, app: object) -> AsyncIterator[None]:
        self.open().start()
        try:
            yield
        finally:
            await in_thread(self.close)
