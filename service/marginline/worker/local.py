"""The server's side of one local worker: its process, and the conversation with it."""

import time
from queue import SimpleQueue

from marginline.errors import MarginlineError
from marginline.worker.calls import Call, Kept, portable
from marginline.worker.channel import ChannelClosed, rewind
from marginline.worker.child import ChildProcess
from marginline.worker.environment import child_environment
from marginline.worker.pending import Lane, PendingCall, logger
from marginline.worker.runner import Outcome


class LocalWorker:
    """One thread talks to the process. Others may look at it, or end it."""

    def __init__(self, reserved: bool) -> None:
        self.reserved = reserved  # for the small lane
        self.inbox: SimpleQueue[PendingCall | None] = SimpleQueue()
        self.pending: PendingCall | None = None
        self.kept_ids: set[str] = set()  # of its last call
        self.used_at: float | None = None
        self.answered = False
        self.warm = False
        self.ended = False
        self.child: ChildProcess | None = None

    def launch(self, warm: Call, max_bytes: int) -> None:
        self.child = ChildProcess("marginline.worker.process", child_environment("RAY_AUTH"))
        if self.ended:
            raise ChannelClosed
        self.child.channel.send(warm, max_bytes)

    def warm_step(self) -> None:
        assert self.child
        self.child.channel.send("warm")
        kind, content = self.child.channel.receive()
        self.answered = True
        if kind != "result":
            logger.warning("A worker failed to warm up\n%s", content)
        self.warm = content is not True

    def suits(self, pending: PendingCall) -> bool:
        """A small call is better off waiting for the reserved worker than for another to start."""
        if pending.lane is Lane.SMALL:
            return self.reserved or self.answered
        return not self.reserved

    def run(self, pending: PendingCall, threads: int) -> Outcome:
        assert self.child
        channel = self.child.channel
        channel.send("call", threads, portable(pending.call))
        while True:
            kind, content = channel.receive()
            if kind == "progress":
                pending.report(*content)
            elif kind == "fetch":
                self._supply(pending, content)
            else:
                self.kept_ids, self.used_at = pending.kept_ids, time.monotonic()
                self.answered = True
                return kind, content

    def end(self) -> None:
        self.ended = True
        self.inbox.put(None)
        if self.child:
            self.child.kill()

    def _supply(self, pending: PendingCall, position: int) -> None:
        assert self.child
        source, send = pending.call.args[position], self.child.channel.send
        if not isinstance(source, Kept):
            send("file", rewind(source), file=source)
            return
        try:
            send("blob", source.load())
        except MarginlineError as error:
            send("error", error)
