"""The server's side of one local worker: its process, and the conversation with it."""

import time
from queue import SimpleQueue

from marginline.errors import MarginlineError
from marginline.worker.calls import Call, Kept, portable
from marginline.worker.channel import ChannelClosed, rewind
from marginline.worker.child import Child
from marginline.worker.environment import child_environment
from marginline.worker.runner import Outcome
from marginline.worker.task import Task, logger


class Worker:
    """One thread talks to the process. Others may look at it, or end it."""

    def __init__(self) -> None:
        self.inbox: SimpleQueue[Task | None] = SimpleQueue()
        self.task: Task | None = None
        self.kept_ids: set[str] = set()  # of its last call
        self.used_at: float | None = None
        self.answered = False
        self.ended = False
        self.child: Child | None = None

    def launch(self, warm: Call, max_bytes: int) -> None:
        self.child = Child("marginline.worker.process", child_environment("RAY_AUTH"))
        if self.ended:
            raise ChannelClosed
        self.child.channel.send(warm, max_bytes)

    def warm_step(self) -> bool:
        """Says whether there is more."""
        assert self.child
        self.child.channel.send("warm")
        kind, content = self.child.channel.receive()
        self.answered = True
        if kind != "result":
            logger.warning("A worker failed to warm up\n%s", content)
        return content is True

    def run(self, task: Task, threads: int) -> Outcome:
        assert self.child
        channel = self.child.channel
        channel.send("call", threads, portable(task.call))
        while True:
            kind, content = channel.receive()
            if kind == "progress":
                task.report(*content)
            elif kind == "fetch":
                self._supply(task, content)
            else:
                self.kept_ids, self.used_at, self.answered = task.kept_ids, time.monotonic(), True
                return kind, content

    def end(self) -> None:
        self.ended = True
        self.inbox.put(None)
        if self.child:
            self.child.kill()

    def _supply(self, task: Task, position: int) -> None:
        assert self.child
        source, send = task.call.args[position], self.child.channel.send
        if not isinstance(source, Kept):
            send("file", rewind(source), file=source)
            return
        try:
            send("blob", source.load())
        except MarginlineError as error:
            send("error", error)
