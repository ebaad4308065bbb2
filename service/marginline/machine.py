"""The processors and memory that this process may use, which a container can limit."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

# Where a container finds its own limit, under versions 2 and 1 of Linux's control groups.
_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@cache
def cores() -> int:
    import joblib  # slow to import, and workers never ask

    return int(joblib.cpu_count())


def memory_bytes() -> int:
    limits = [psutil.virtual_memory().total]
    for path in _MEMORY_LIMITS:
        with suppress(OSError, ValueError):  # no limit is no file, or the word "max"
            limits.append(int(Path(path).read_text()))
    return min(limits)
