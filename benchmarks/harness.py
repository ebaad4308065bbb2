"""Our side of every comparison, the data that both sides get, and the tables that are printed."""

import re
import socket
import statistics
import tempfile
import time
from contextlib import contextmanager

import numpy as np
import orjson
import psutil

from tests.server import Server


class Http:
    """One kept-alive connection. Even `http.client` would add more than a small answer takes."""

    def __init__(self, port):
        self.port = port
        self._socket, self._used = None, 0

    def send(self, method, path, body=None, headers=None):
        if time.monotonic() - self._used > 3:  # servers close idle connections
            self._socket = socket.create_connection(("127.0.0.1", self.port))
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            self._answers = self._socket.makefile("rb")
        body = as_json(body) if type(body) is dict else body or b""
        head = request_head(method, path, body, headers)
        for part in [head, body] if len(body) > 10**6 else [head + body]:
            self._socket.sendall(part)
        answer = b"".join(iter(self._line, b"\r\n"))
        content = self._answers.read(content_length(answer))
        self._used = time.monotonic()
        assert answer.startswith(b"HTTP/1.1 2"), content[:500]
        return content

    def _line(self):
        if line := self._answers.readline():
            return line
        raise ConnectionError("the server hung up")

    def post(self, path, body, headers=None):
        return orjson.loads(self.send("POST", path, body, headers))

    def get(self, path):
        return orjson.loads(self.send("GET", path))

    def dataset(self, X, y):
        return self.post("/datasets", {"X": X, "y": y})["id"]


def request_head(method, path, body, headers):
    fields = {"Host": "localhost", "Content-Length": len(body), **(headers or {})}
    lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    return f"{method} {path} HTTP/1.1\r\n{lines}\r\n".encode()


def content_length(head):
    return int(re.search(rb"\ncontent-length: (\d+)", head)[1])


def as_json(document):
    return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)


@contextmanager
def marginline(*arguments, **settings):
    """A warm server with its defaults: persistence, logs and metrics are all on."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Server("--data-dir", folder, *arguments, **settings) as server,
    ):
        settle(server)
        server.http = Http(server.port)
        yield server


def settle(server):
    """Wait until the server and its workers rest."""

    def used():
        family = [psutil.Process(server.process.pid), *server.workers()]
        return sum(sum(process.cpu_times()[:2]) for process in family)

    before = -1
    while (now := used()) - before > 0.08:
        before = now
        time.sleep(1)


def timed(call, budget=1.0, most=200):
    """The median seconds of as many calls as fit in the budget, and the last result."""
    times, end = [], time.perf_counter() + budget
    while not times or (time.perf_counter() < end and len(times) < most):
        started = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - started)
    return statistics.median(times), result


def overlapping(rows, features, seed):
    """Two well-scaled Gaussian classes, of which a line gets about 89% right."""
    random = np.random.default_rng(seed)
    y = random.integers(0, 2, rows)
    direction = random.normal(size=features)
    shift = np.outer(y - 0.5, 2.5 * direction / np.linalg.norm(direction))
    return random.normal(size=(rows, features)) + shift, y


def quadratic(rows, features, seed):
    """Standard normal rows, and a noisy quadratic of a few of their features."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, features))
    signal = X[:, 0] * X[:, 1] + 0.5 * (X[:, -1] ** 2 - 1) + X[:, 0]
    return X, signal + random.normal(0, 0.4, rows)


def curved(rows, features, seed):
    """Two classes, by the sign of that quadratic."""
    X, values = quadratic(rows, features, seed)
    return X, (values > 0).astype(int)


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*names):
    row(*names)
    row(*["---"] * len(names))


def comparison_header(accuracy):
    header("Work", "Ours", "Peer", "Ratio", "Target", f"{accuracy}: ours; peer")


def compare(work, peer, runs, target, unit=duration):
    """`runs` holds (our seconds, the peer's, accuracy) for each seed. The median ratio is shown."""
    ours, theirs, accuracy = sorted(runs, key=lambda run: run[1] / run[0])[(len(runs) - 1) // 2]
    ratio = theirs / ours
    verdict = "" if target is None else f"{target}x" + (", missed" if ratio < target else "")
    row(work, unit(ours), f"{peer} {unit(theirs)}", f"{ratio:,.1f}x", verdict, accuracy)
