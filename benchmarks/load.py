"""Start-up, responsiveness under load, and how time and memory grow."""

import multiprocessing
import selectors
import socket
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial

import numpy as np

from benchmarks.harness import (
    Http,
    as_json,
    curved,
    duration,
    header,
    marginline,
    overlapping,
    request_head,
    row,
    settle,
)
from tests.memory import PeakMemory
from tests.server import Server

TWO_POINTS = {"dataset": {"X": [[0, 0], [6, 8]], "y": [0, 1]}}
ASYNC = {"Prefer": "respond-async"}


def start(options):
    """Start-up, from launch"""
    header("Start", "First answer", "First fit")
    with tempfile.TemporaryDirectory() as folder:
        cache = {"NUMBA_CACHE_DIR": f"{folder}/compiled"}

        def launch():
            launched = time.perf_counter()
            with Server("--data-dir", f"{folder}/data", env=cache) as server:
                answered = time.perf_counter() - launched
                Http(server.port).post("/svm/fit", TWO_POINTS)
                fitted = time.perf_counter() - launched
                settle(server)
            return answered, fitted

        row("the first ever, which compiles", *map(duration, launch()))
        later = zip(*(launch() for _ in range(options.seeds)), strict=True)
        row(
            "later ones (targets 1.5 s and 3 s)",
            *(duration(statistics.median(each)) for each in later),
        )


def under_load(options):
    """One-row predictions while the server is busy"""
    header("During", "Median", "99th percentile", "Longest", "Also")
    with marginline() as server:
        http = server.http
        url = f"/models/{http.post('/svm/fit', TWO_POINTS)['id']}/predict"
        body = as_json(dict(zip("Xy", overlapping(510_000, 20, 0), strict=True)))
        with PeakMemory(server.process.pid) as memory:
            waits = _waits_during(server.port, url, lambda: http.post("/datasets", body))
        peak = f"peak of all processes {memory.total / 1e6:.0f} MB"
        row(f"a JSON upload of {len(body) / 1e6:.0f} MB", *waits, peak)

        row("nothing else", *_waits_during(server.port, url, lambda: time.sleep(5)), "")
        _beside_streams(server, url)

        dataset = http.dataset(*curved(300_000, 20, 0))
        for solver in ("auto", "libsvm"):
            job = http.post(
                "/svm/fit", {"dataset": dataset, "kernel": "rbf", "solver": solver}, ASYNC
            )
            waits = _waits_during(server.port, url, lambda: time.sleep(5))
            assert http.get(f"/jobs/{job['id']}")["state"] == "running"
            freed = f"cancelled, CPU free in {duration(_cancel(server, job))}"
            row(f"a long RBF fit, solver {solver}", *waits, freed)
            settle(server)


def _beside_streams(server, url):
    """The job reports after every epoch, so each stream is as busy as one can be."""
    body = {"dataset": server.http.dataset(*overlapping(20_000, 2, 0)), "epochs": 100_000}
    job = server.http.post("/perceptron/train", body | {"minibatch_size": 1}, ASYNC)
    for count in (0, 200):
        with ExitStack() as stack:
            streams = stack.enter_context(selectors.DefaultSelector())
            for _ in range(count):
                wire = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
                wire.sendall(request_head("GET", f"/jobs/{job['id']}/events", b"", {}))
                assert wire.recv(12) == b"HTTP/1.1 200"
                streams.register(wire, selectors.EVENT_READ)
            counts = []
            waits = _waits_during(server.port, url, partial(_read_streams, streams, 5, counts))
        row(f"a perceptron, {count} event streams open", *waits, f"{sum(counts):,} events")
    assert server.http.post(f"/jobs/{job['id']}/cancel", None)["state"] == "cancelled"
    settle(server)


def _read_streams(streams, seconds, counts):
    for _ in range(2 * seconds):
        time.sleep(0.5)
        counts += [key.fileobj.recv(10**6).count(b"event:") for key, _ in streams.select(0)]


def _waits_during(port, url, work):
    # Asked from another process, so that this one's work delays no question.
    with multiprocessing.Manager() as manager, ProcessPoolExecutor(1) as other:
        asking, done = manager.Event(), manager.Event()
        asked = other.submit(_ask_until, port, url, asking, done)
        asking.wait()
        work()
        done.set()
        return map(duration, np.percentile(asked.result(), [50, 99, 100]))


def _ask_until(port, url, asking, done):
    http, waits = Http(port), []
    asking.set()
    while not done.wait(0.002):
        started = time.perf_counter()
        http.send("POST", url, b'{"X": [[1, 2]]}')
        waits.append(time.perf_counter() - started)
    return waits


def _cancel(server, job):
    busiest = max(server.workers(), key=lambda worker: worker.cpu_percent(0.1))
    started = time.perf_counter()
    server.http.post(f"/jobs/{job['id']}/cancel", None)
    while busiest.is_running() and busiest.status() != "zombie":
        time.sleep(0.001)
    return time.perf_counter() - started


def growth(options):
    """Time and memory at ten times the size"""
    header("Work", "Rows x 20", "Matrix", "Time", "Largest process", "Limit")
    for name, path, fields, rows in [
        ("linear fit", "/svm/fit", {}, 10**5),
        ("linear fit, standardised", "/svm/fit", {"scale": "standard"}, 10**5),
        ("perceptron", "/perceptron/train", {}, 10**5),
        ("RBF fit", "/svm/fit", {"kernel": "rbf"}, 5000),
        ("JSON upload", "/datasets", None, 10**5),
    ]:
        for size in (rows, 10 * rows):
            X, y = overlapping(size, 20, 0)
            with marginline() as server:
                body = (
                    {"X": X, "y": y}
                    if fields is None
                    else {"dataset": server.http.dataset(X, y), **fields}
                )
                content = as_json(body)
                with PeakMemory(server.process.pid) as memory:
                    started = time.perf_counter()
                    server.http.post(path, content)
                    seconds = time.perf_counter() - started
            sizes = [
                f"{count / 1e6:.0f} MB"
                for count in (X.nbytes, memory.largest_process, 4 * X.nbytes + 3e8)
            ]
            row(
                name,
                f"{size:,}",
                sizes[0],
                duration(seconds),
                sizes[1],
                "" if fields is None else sizes[2],
            )
