"""Threads for numerical work that releases the GIL.

Callers cut their work into pieces by its size alone and combine the results in order, so the
number of threads never changes a result.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_NAME = "marginline-parallel"
_threads = 1


def use_threads(count: int) -> None:
    """Let this process's work use `count` cores from now on."""
    global _threads
    _threads = max(count, 1)


def each(function: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """`function` of each piece, in order, on as many threads as this process may use."""
    nested = threading.current_thread().name.startswith(_NAME)
    lanes = 1 if nested else min(_threads, len(pieces))
    if lanes <= 1:
        return [function(piece) for piece in pieces]

    def run(lane: int) -> list[Result]:
        return [function(piece) for piece in pieces[lane::lanes]]

    others = [_executor(os.getpid()).submit(run, lane) for lane in range(1, lanes)]
    results = [run(0), *(future.result() for future in others)]
    return [results[index % lanes][index // lanes] for index in range(len(pieces))]


@cache
def _executor(process: int) -> ThreadPoolExecutor:
    """One for each process, as a forked one has none of its parent's threads."""
    return ThreadPoolExecutor(os.cpu_count(), _NAME)


def slices(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
