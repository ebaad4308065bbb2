"""The running parts behind the routes: the store, the dispatcher and the quick workers."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, ParamSpec, TypeVar

from anyio import to_thread

from marginline.api.work import preview
from marginline.settings import Settings
from marginline.store import Loaded, Store
from marginline.worker import plans
from marginline.worker.calls import Call
from marginline.worker.dispatcher import Dispatcher
from marginline.worker.environment import use_numba_cache
from marginline.worker.pool import Pool

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

QUICK_WORKERS = 1
SPARE_QUICK_WORKERS = 2


async def in_thread(
    function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """For calls that wait on the database, or compute without the GIL."""
    return await to_thread.run_sync(partial(function, *args, **kwargs))


class Services:
    def __init__(self, settings: Settings) -> None:
        use_numba_cache()
        self.settings, self.limits = settings, settings.limits
        with ExitStack() as stack:
            self.store = Store(settings)
            stack.callback(self.store.close)
            plan = partial(plans.plan, self.store.models.load, self.limits)
            self.dispatcher = Dispatcher(self.store, settings, plan, Call(plans.warm))
            self._quick = Pool(QUICK_WORKERS, settings, Call(preview.warm), SPARE_QUICK_WORKERS)
            stack.pop_all()

    def start(self) -> None:
        """Warm the workers now. Without this they start on first use."""
        self.dispatcher.start()
        self._quick.start()

    def stop_work(self) -> None:
        """Answer those who wait. Running jobs go back to the queue."""
        self.dispatcher.close()
        self._quick.close()

    def close(self) -> None:
        self.stop_work()
        self.store.close()

    async def model(self, id_or_name: str) -> Loaded:
        models = self.store.models
        return models.peek(id_or_name) or await in_thread(models.load, id_or_name)

    async def compute(
        self,
        function: Callable[..., Result],
        *args: Any,
        here: bool = False,
        time_limit: float | None = None,
    ) -> Result:
        """Run in a quick worker, or `here` on the event loop. A `Loaded` arrives as its model."""
        if here:
            return function(*(arg.model if type(arg) is Loaded else arg for arg in args))
        sent = tuple(plans.kept_model(arg) if type(arg) is Loaded else arg for arg in args)
        seconds = min(time_limit or float("inf"), self.settings.quick_time_limit)
        result: Result = await asyncio.wrap_future(
            self._quick.submit(Call(function, sent), seconds)
        )
        return result


class Holder:
    """Opens the services on first use: `TestClient` without `with` runs no lifespan."""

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
