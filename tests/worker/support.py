"""For tests that watch other processes."""

import os
import time
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]


def eventually(probe, seconds=60):
    """What `probe` gives once that is true. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.01)
    return found


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def path_with_tests():
    """A PYTHONPATH on which workers find the tests' functions."""
    return os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
