"""The functions that run as Ray tasks. Calls and outcomes cross as pickles."""

import pickle
import threading
import traceback
from collections.abc import Iterator
from functools import cache
from queue import Empty, SimpleQueue
from typing import Any

import psutil
import ray
from threadpoolctl import threadpool_limits

from marginline.numerics.arrays import Buffer
from marginline.worker.channel import dumps
from marginline.worker.environment import use_numba_cache
from marginline.worker.runner import Runner, out_of_memory

_WATCH_SECONDS = 0.05


def run(call: bytes, blobs: dict[int, Any], max_bytes: int) -> Iterator[tuple[str, bytes]]:
    """Yields progress, then the outcome. `blobs` has an object reference for each `Kept`."""
    messages: SimpleQueue[tuple[str, bytes]] = SimpleQueue()
    runner = _runner(max_bytes)

    def fetch(position: int) -> Buffer:
        blob: Buffer = ray.get(blobs[position]).data
        return blob

    def report(fraction: float, fields: dict[str, Any]) -> None:
        messages.put(("progress", dumps((fraction, fields))))

    def work() -> None:
        try:
            outcome = dumps(runner.run(pickle.loads(call), fetch, report))
        except Exception:
            outcome = dumps(("bug", traceback.format_exc()))
        messages.put(("outcome", outcome))

    threading.Thread(target=work, daemon=True).start()
    kind = "progress"
    while kind == "progress":
        try:
            kind, content = messages.get(timeout=_WATCH_SECONDS)
            yield kind, content
        except Empty:
            pass
        if kind == "progress" and psutil.Process().memory_info().rss > max_bytes:
            yield "overgrown", dumps(("error", out_of_memory(max_bytes)))
            threading.Event().wait()  # for the relay to kill this process


def warm_step(warm: bytes, max_bytes: int) -> bool:
    """Says whether this process has more warming to do."""
    return _runner(max_bytes).warm_step(pickle.loads(warm))[1] is True


@cache
def _runner(max_bytes: int) -> Runner:
    use_numba_cache()
    threadpool_limits(1)
    return Runner(max_bytes)
