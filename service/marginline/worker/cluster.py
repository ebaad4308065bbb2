"""Calls on a Ray cluster, made through a relay process (`relay.py`).

Ray's driver ends its whole process when the cluster is lost, and cannot always connect twice. So
the server never imports Ray: it starts a relay, and another whenever that dies or falls silent.
"""

import itertools
import math
import pickle
import threading
import time
from collections import OrderedDict
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from marginline.errors import Cancelled, CannotStart, MarginlineError, Unavailable
from marginline.limits import MB
from marginline.settings import Settings
from marginline.worker.calls import Call, Kept, evict, portable
from marginline.worker.channel import Channel, ChannelClosed, dumps
from marginline.worker.child import ChildProcess
from marginline.worker.environment import child_environment
from marginline.worker.pending import PendingCall, logger

_SILENCE_SECONDS = 8.0
_CONNECT_SECONDS = 30.0
_RETRY_SECONDS = 1.0
_MOST_SHARED_BYTES = 1024 * MB
_MOST_SHARED_VALUES = 256


class Cluster:
    def __init__(self, settings: Settings, warm: Call) -> None:
        _check(settings.ray_address or "")
        self.width = 0  # the cluster's CPUs, or 0 while it is away
        self._greeting = settings.ray_address, dumps(warm), settings.max_worker_bytes
        self._relay: ChildProcess | None = None
        self._link: _Link | None = None
        self._expected_by = math.inf
        self._trouble: str | None = None
        self._closed = threading.Event()
        self._threads = [
            threading.Thread(target=target, name="marginline-cluster", daemon=True)
            for target in (self._stay_connected, self._end_silent_relays)
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def ready(self) -> bool:
        return self.width > 0

    def submit(self, pending: PendingCall) -> None:
        link = self._link
        if link is None:
            raise _away()
        pending.started_at = time.monotonic()
        link.begin(pending)

    def stop(self, pending: PendingCall) -> None:
        pending.fail(Cancelled("The work was cancelled."))
        if link := self._link:
            link.cancel(pending)

    def close(self) -> None:
        self._closed.set()
        if relay := self._relay:
            relay.kill()  # Ray ends the tasks of a driver that is gone
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(timeout=2)

    def _stay_connected(self) -> None:
        environment = child_environment() | {"RAY_USAGE_STATS_ENABLED": "0"}
        while not self._closed.is_set():
            self._expected_by = time.monotonic() + _CONNECT_SECONDS
            try:
                self._relay = ChildProcess("marginline.worker.relay", environment)
                self._listen(self._relay.channel)
            except (ChannelClosed, OSError):
                self._complain(self._trouble or "it does not answer")
            finally:
                link, self._link, self.width = self._link, None, 0
                if self._relay:
                    self._relay.close()
                if link:
                    link.abandon()
            self._closed.wait(_RETRY_SECONDS)

    def _listen(self, channel: Channel) -> None:
        channel.send(*self._greeting)
        link = _Link(channel)
        while not self._closed.is_set():
            match channel.receive():
                case ("width", width):
                    if not self._link:
                        logger.info("Connected to the Ray cluster, which has %d CPUs", width)
                    self._link, self.width, self._trouble = link, width, None
                case ("trouble", reason):
                    self._complain(reason)
                case message:
                    link.hear(*message)
            self._expected_by = time.monotonic() + _SILENCE_SECONDS

    def _complain(self, reason: str) -> None:
        if reason != self._trouble and not self._closed.is_set():
            logger.warning("The Ray cluster is out of reach, so jobs wait: %s", reason)
        self._trouble = reason

    def _end_silent_relays(self) -> None:
        while not self._closed.wait(0.5):
            relay = self._relay
            if relay and time.monotonic() > self._expected_by:
                relay.kill()


class _Link:
    """The calls that one relay is running, and the values that it has put in the cluster."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._numbers = itertools.count()
        self._pending: dict[int, PendingCall] = {}
        self._shared: OrderedDict[str, int] = OrderedDict()  # sizes by id
        self._sharing = threading.Lock()

    def begin(self, pending: PendingCall) -> None:
        kept = {at: arg for at, arg in enumerate(pending.call.args) if isinstance(arg, Kept)}
        call = dumps(portable(pending.call))  # as bytes, so the relay imports nothing that it names
        try:
            with self._sharing:
                self._share(list(kept.values()))
                number = next(self._numbers)
                self._pending[number] = pending
                self._channel.send("run", number, call, {at: arg.id for at, arg in kept.items()})
        except ChannelClosed:
            pending.fail(_away())
        except MarginlineError as error:
            pending.fail(error)
        if pending.done():  # stopped meanwhile
            self.cancel(pending)

    def cancel(self, pending: PendingCall) -> None:
        for number, running in self._pending.copy().items():
            if running is pending:
                with suppress(ChannelClosed):
                    self._channel.send("cancel", number)

    def hear(self, kind: str, number: int, content: Any) -> None:
        if kind == "progress":
            self._pending[number].report(*pickle.loads(content))
            return
        pending = self._pending.pop(number)
        if pending.done():
            return
        if kind == "outcome":
            pending.settle(*pickle.loads(content))
        elif pending.survives_death(content):
            # Not on this thread, which must go on listening while data is sent.
            threading.Thread(target=self.begin, args=[pending], daemon=True).start()

    def abandon(self) -> None:
        for pending in self._pending.copy().values():
            pending.fail(_away())

    def _share(self, values: list[Kept[Any]]) -> None:
        for value in values:
            if value.id not in self._shared:
                blob = value.load()
                self._channel.send("share", value.id, blob)
                self._shared[value.id] = len(blob)
            self._shared.move_to_end(value.id)
        for id in evict(self._shared, len(values), _MOST_SHARED_VALUES, _MOST_SHARED_BYTES):
            self._channel.send("drop", id)


def _away() -> Unavailable:
    return Unavailable("The Ray cluster is out of reach. Jobs go on when it is back.")


def _check(address: str) -> None:
    # Given "local", Ray would start a cluster. Its ray:// client cannot stream progress.
    if address != "auto" and ("://" in address or not address.rpartition(":")[2].isdigit()):
        raise CannotStart(
            "MARGINLINE_RAY_ADDRESS must be the host:port of a running cluster's head, or `auto`. "
            "Join this machine to the cluster first: ray start --address HOST:PORT --num-cpus 0"
        )
    if find_spec("ray") is None:
        raise CannotStart(
            'MARGINLINE_RAY_ADDRESS needs Ray. In a clone of Marginline, run: pip install ".[ray]"'
        )
