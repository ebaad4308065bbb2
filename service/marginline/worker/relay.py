"""Ray's driver, run as `python -m marginline.worker.relay`. `cluster.py` is its other end."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import ray
from ray.exceptions import RayError, RayTaskError

from marginline.worker import remote
from marginline.worker.channel import Channel, ChannelClosed, dumps
from marginline.worker.child import attach_to_server

_BEAT_SECONDS = 0.5

# Ray's own retries assume that a task yields the same values again, and progress does not.
_run = ray.remote(num_cpus=1, max_retries=0)(remote.run)
_warm_step = ray.remote(num_cpus=1, max_retries=0)(remote.warm_step)


class Relay:
    def __init__(self, channel: Channel, warm: bytes, max_bytes: int) -> None:
        self._channel = channel
        self._warm = warm
        self._max_bytes = max_bytes
        self._width = 0
        self._shared: dict[str, Any] = {}  # object references, by id
        self._streams: dict[int, Any] = {}  # running tasks, by number
        self._spare: int | None = None

    def serve(self) -> None:
        self._spawn(self._beat)
        while True:
            self._obey(*self._channel.receive())

    def _obey(self, *message: Any) -> None:
        match message:
            case ("share", id, blob):  # as an array, which tasks read in place
                self._shared[id] = ray.put(np.frombuffer(blob, np.uint8))
            case ("drop", id):
                del self._shared[id]
            case ("run", number, call, ids):
                self._begin(number, call, {at: self._shared[id] for at, id in ids.items()})
            case ("cancel", number) if (stream := self._streams.pop(number, None)) is not None:
                ray.cancel(stream, force=True)

    def _begin(self, number: int, call: bytes, blobs: dict[int, Any]) -> None:
        function = _run
        # One call at a time may go without a CPU of its own, so a short fit passes a long tuning.
        if len(self._streams) >= self._width and self._spare not in self._streams:
            function, self._spare = _run.options(num_cpus=0), number
        self._streams[number] = stream = function.remote(call, blobs, self._max_bytes)
        self._spawn(self._pass_on, number, stream)

    def _pass_on(self, number: int, stream: Any) -> None:
        try:
            kind, content = ray.get(next(stream))
            while kind == "progress":
                self._channel.send(kind, number, content)
                kind, content = ray.get(next(stream))
        except RayTaskError as error:  # such as a node that lacks Marginline
            kind, content = "outcome", dumps(("bug", str(error)))
        except (RayError, StopIteration) as error:
            kind, content = "died", type(error).__name__
        self._streams.pop(number, None)
        if kind == "overgrown":
            kind = "outcome"
            ray.cancel(stream, force=True)
        self._channel.send(kind, number, content)

    def _beat(self) -> None:
        while True:
            width = int(ray.cluster_resources().get("CPU", 0))
            for _ in range(width - self._width):
                self._spawn(self._warm_up)
            self._width = width
            self._channel.send("width", width)
            time.sleep(_BEAT_SECONDS)

    def _warm_up(self) -> None:
        """One worker, step by step, so that real calls get their turn between the steps."""
        with suppress(RayError):
            while ray.get(_warm_step.remote(self._warm, self._max_bytes)):
                pass

    def _spawn(self, target: Callable[..., None], *args: object) -> None:
        def run_or_exit() -> None:
            try:
                target(*args)
            except Exception as error:
                _give_up(self._channel, error)

        threading.Thread(target=run_or_exit, daemon=True).start()


def _give_up(channel: Channel, error: Exception) -> None:
    """The server starts another relay, and queues its jobs again."""
    with suppress(ChannelClosed):
        channel.send("trouble", f"{type(error).__name__}: {error}"[:500])
    os._exit(1)


def main() -> None:
    channel = attach_to_server()
    try:
        address, warm, max_bytes = channel.receive()
        os.chdir(os.sep)  # Ray has its workers import from the driver's directory
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        Relay(channel, warm, max_bytes).serve()
    except Exception as error:
        _give_up(channel, error)


if __name__ == "__main__":
    main()
