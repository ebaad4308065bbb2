"""What the tests run in workers."""

import ctypes
import hashlib
import os
import signal
import time
from pathlib import Path

import psutil

from marginline.errors import InvalidInput

warmed = []
decoded = []


def nothing():
    pass


def echo(value):
    print("a stray print")
    return value


def pid():
    return os.getpid()


def digest(blob):
    return hashlib.sha256(blob).hexdigest()


def warm_in_steps(gate):
    """Never ends until `gate` exists."""
    while not Path(gate).exists():
        time.sleep(0.01)
        yield
    warmed.append(True)


def times_warmed():
    return len(warmed)


def decode(blob):
    decoded.append(len(blob))
    return bytes(blob[:20]).upper()


def refuse():
    raise InvalidInput.at("/X/3", "not a number")


def refuse_once_held(folder):
    while not signed_in(folder):
        time.sleep(0.01)
    refuse()


def rows(table):
    return table.rows


def unpicklable():
    return lambda: None


def count(report, steps, pause=0.0):
    for step in range(1, steps + 1):
        time.sleep(pause)
        report(step / steps, {"step": step})
    return steps


def sign_in(folder):
    Path(folder, f"{os.getpid()}.pid").touch()


def signed_in(folder):
    return [int(path.stem) for path in Path(folder).glob("*.pid")]


def hold(folder):
    """Until the folder has a file called `go`."""
    sign_in(folder)
    while not Path(folder, "go").exists():
        time.sleep(0.01)
    return os.getpid()


def hold_the_gil(folder):
    sign_in(folder)
    ctypes.PyDLL(None).sleep(600)


def die(folder, times):
    sign_in(folder)
    if len(signed_in(folder)) <= times:
        os.kill(os.getpid(), signal.SIGKILL)
    return "survived"


def hoard(size):
    pile = b"x" * size
    time.sleep(600)
    return pile


def churn(size):
    """Leaves the heap as a large parse does: mostly free, with its top in use."""
    pieces = [b"x" * 1000 + bytes([index % 256]) for index in range(size // 1000)]
    decoded.append(pieces[-1])


def memory():
    return psutil.Process().memory_info().rss


def surroundings():
    import sys

    from threadpoolctl import threadpool_info

    from marginline.numerics import parallel

    return {
        "environment": dict(os.environ),
        "path": sys.path,
        "blas_threads": {library["num_threads"] for library in threadpool_info()},
        "threads": parallel._threads,
        "session": os.getsid(0),
    }
