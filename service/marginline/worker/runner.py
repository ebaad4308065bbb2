"""Makes calls inside a worker process, local or Ray's, and holds what lasts between them."""

import ctypes
import gc
import inspect
import math
import time
import traceback
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from marginline.errors import MarginlineError, TooLarge
from marginline.limits import MB
from marginline.numerics.arrays import Buffer
from marginline.solvers.solution import Report
from marginline.worker.calls import REPORT, Call, Placeholder, evict

REPORT_SECONDS = 0.05
_MOST_KEPT_BYTES = 512 * MB
_MOST_KEPT_VALUES = 64

# ("result", value), ("error", a MarginlineError), or ("bug", the text of a traceback)
Outcome: TypeAlias = tuple[str, Any]


class Runner:
    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._kept: dict[Placeholder, Any] = {}
        self._sizes: OrderedDict[Placeholder, int] = OrderedDict()
        self._warming: Iterator[object] | None = None

    def run(self, call: Call, fetch: Callable[[int], Buffer], report: Report) -> Outcome:
        """`fetch` gives the bytes of the argument at a position."""
        throttle = _Throttle(report)

        def resolve(position: int, arg: Any) -> Any:
            if isinstance(arg, Placeholder):
                return self._obtain(arg, lambda: fetch(position))
            return throttle if arg is REPORT else arg

        def make_call() -> Any:
            args = [resolve(position, arg) for position, arg in enumerate(call.args)]
            self._evict(in_use=sum(isinstance(arg, Placeholder) for arg in call.args))
            result = call.function(*args)
            throttle.flush()
            return result

        return self._outcome(make_call)

    def warm_step(self, warm: Call) -> Outcome:
        """Run `warm` up to its next `yield`. The result says whether there is more."""

        def steps() -> Iterator[object]:
            result = warm.function(*warm.args)
            yield from result if inspect.isgenerator(result) else ()

        remaining = self._warming = self._warming or steps()
        return self._outcome(lambda: any(True for _ in remaining))

    def _outcome(self, work: Callable[[], Any]) -> Outcome:
        try:
            return "result", work()
        except MarginlineError as error:
            return "error", error
        except MemoryError:
            return "error", out_of_memory(self._max_bytes)
        except BaseException:  # a panic in Rust is no Exception
            return "bug", traceback.format_exc()

    def _obtain(self, placeholder: Placeholder, fetch: Callable[[], Buffer]) -> Any:
        if placeholder.decode is None:
            return fetch()
        if placeholder not in self._kept:
            blob = fetch()
            self._kept[placeholder], self._sizes[placeholder] = placeholder.decode(blob), len(blob)
        self._sizes.move_to_end(placeholder)
        return self._kept[placeholder]

    def _evict(self, in_use: int) -> None:
        budget = min(self._max_bytes // 4, _MOST_KEPT_BYTES)
        for placeholder in evict(self._sizes, in_use, _MOST_KEPT_VALUES, budget):
            del self._kept[placeholder]


class _Throttle:
    """Passes on the first report, the last, and one now and then between them."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._sent_at = -math.inf
        self._held: tuple[float, dict[str, Any]] | None = None

    def __call__(self, fraction: float, fields: dict[str, Any]) -> None:
        self._held = fraction, fields
        if time.monotonic() - self._sent_at >= REPORT_SECONDS:
            self.flush()

    def flush(self) -> None:
        held, self._held = self._held, None
        if held:
            self._report(*held)
            self._sent_at = time.monotonic()


def out_of_memory(max_bytes: int) -> TooLarge:
    return TooLarge(
        f"The work needs more memory than a worker may use, which is {max_bytes:,} bytes. "
        "Send less, or raise MARGINLINE_MAX_WORKER_BYTES."
    )


def give_back_memory() -> None:
    gc.collect()
    if trim := getattr(ctypes.pythonapi, "malloc_trim", None):  # glibc keeps what is freed
        trim(0)
