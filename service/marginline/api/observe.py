"""A request id, a log line and metrics for every request."""

import logging
import random
import re
import sys
import time
from datetime import UTC, datetime
from functools import cache
from typing import Any

import orjson
from prometheus_client import CollectorRegistry, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

logger = logging.getLogger("marginline")

_GIVEN_ID = re.compile(rb"[\w.-]{1,64}")
_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS")
_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 600)


class Monitor:
    """One application's own metrics, so that several can live in a process."""

    def __init__(self) -> None:
        self.logs_requests = False
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.jobs = Gauge("marginline_jobs", "Unfinished jobs", ["state"], registry=registry)
        seconds = Histogram(
            "marginline_request_seconds",
            "Time to answer",
            ["method", "route", "status"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.seconds = cache(seconds.labels)


class Observe:
    def __init__(self, app: ASGIApp, monitor: Monitor) -> None:
        self._app, self._monitor = app, monitor

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 500
        id = dict(scope["headers"]).get(b"x-request-id")
        if not (id and _GIVEN_ID.fullmatch(id)):
            id = b"%016x" % random.getrandbits(64)
        scope["marginline.request_id"] = id.decode()

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                marks = (b"x-request-id", id), (b"x-content-type-options", b"nosniff")
                message["headers"] = [*message["headers"], *marks]
            await send(message)

        try:
            await self._app(scope, receive, send_marked)
        finally:
            self._record(scope, status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # Labels come from fixed sets, so that no client can grow the metrics.
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route = getattr(scope.get("route"), "path", "other")
        self._monitor.seconds(method, route, status).observe(seconds)
        if self._monitor.logs_requests:
            # Neither the query nor any header is logged, so a key cannot be.
            fields = {
                "request_id": request_id(scope),
                "method": method,
                "path": scope["path"][:300],
                "status": status,
                "ms": round(seconds * 1000, 2),
            }
            # Not through `logging`, which would take a fifth of a one-row prediction's time.
            sys.stderr.write(_line("info", "request", fields) + "\n")


def request_id(scope: Scope) -> str:
    return str(scope.get("marginline.request_id", "unknown"))


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message = super().format(record).encode(errors="replace").decode()
        return _line(record.levelname.lower(), message, getattr(record, "fields", {}))


def log_to_stderr(level: str, monitor: Monitor) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logger.setLevel(level.upper())
    monitor.logs_requests = logger.isEnabledFor(logging.INFO)


def _line(level: str, message: str, fields: dict[str, Any]) -> str:
    line = {"time": datetime.now(UTC), "level": level, "message": message, **fields}
    return orjson.dumps(line).decode()
