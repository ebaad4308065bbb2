"""A local worker, run as `python -m marginline.worker.process`. `pool.py` is its other end."""

import gc
import os
import traceback
from contextlib import suppress
from typing import Any

import psutil

from marginline.limits import MB
from marginline.numerics.arrays import Buffer
from marginline.numerics.parallel import use_threads
from marginline.worker.calls import Call
from marginline.worker.channel import Channel, ChannelClosed
from marginline.worker.child import attach_to_server
from marginline.worker.runner import Runner, give_back_memory

_GROWTH_WORTH_TRIMMING = 128 * MB


def serve(channel: Channel) -> None:
    warm, max_bytes = channel.receive()
    runner = Runner(max_bytes)
    this_process = psutil.Process()
    settled = this_process.memory_info().rss
    while True:
        if _answer(channel, runner, warm) == "warm":
            settled = this_process.memory_info().rss
        elif this_process.memory_info().rss > settled + _GROWTH_WORTH_TRIMMING:
            give_back_memory()
            settled = this_process.memory_info().rss


def _answer(channel: Channel, runner: Runner, warm: Call) -> str:
    """Serve one message, and give its kind. Nothing of it is held afterwards."""
    match channel.receive():
        case ("call", threads, call):
            use_threads(threads)
            _call(channel, runner, call)
            return "call"
    channel.send(*runner.warm_step(warm))
    gc.freeze()  # later collections need not walk what has been imported
    return "warm"


def _call(channel: Channel, runner: Runner, call: Call) -> None:
    def fetch(position: int) -> Buffer:
        channel.send("fetch", position)
        kind, content = channel.receive()
        if kind == "error":
            raise content
        blob: Buffer = channel.receive_bytes(content) if kind == "file" else content
        return blob

    def report(fraction: float, fields: dict[str, Any]) -> None:
        channel.send("progress", (fraction, fields))

    outcome = runner.run(call, fetch, report)
    try:
        channel.send(*outcome)
    except Exception:  # a result that cannot be pickled
        channel.send("bug", traceback.format_exc())


if __name__ == "__main__":
    with suppress(ChannelClosed):
        serve(attach_to_server())
    os._exit(0)
