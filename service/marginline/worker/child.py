"""Child processes that can be killed alone, and that never outlive the server."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO

import psutil

from marginline.limits import MB
from marginline.worker.channel import Channel

_PR_SET_PDEATHSIG = 1


class ChildProcess:
    """The server's end. Make it on a thread that outlives it, which Linux takes for its parent."""

    def __init__(self, module: str, environment: dict[str, str]) -> None:
        python = sys.executable
        if sys.platform == "win32":
            # There a virtual environment's python.exe only launches the interpreter, which is what
            # we must measure and kill. So we launch it ourselves, as `multiprocessing` does.
            python = sys._base_executable
            environment = environment | {"__PYVENV_LAUNCHER__": sys.executable}
        self._process = subprocess.Popen(
            # -P: nothing is imported from the current directory.
            [python, "-P", "-m", module, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,  # out of reach of the terminal's Ctrl-C
        )
        assert self._process.stdin
        assert self._process.stdout
        self._pipes = (self._process.stdout, self._process.stdin)
        for pipe in self._pipes:
            _widen(pipe)
        self.channel = Channel(*self._pipes)

    def alive(self) -> bool:
        return self._process.poll() is None

    def memory(self) -> int:
        with suppress(psutil.Error):
            return psutil.Process(self._process.pid).memory_info().rss
        return 0

    def kill(self) -> None:
        """From any thread. Whoever waits on the channel then finds it closed."""
        self._process.kill()

    def close(self) -> int:
        """Gives the exit status."""
        self.kill()
        for pipe in self._pipes:
            with suppress(OSError):
                pipe.close()
        return self._process.wait()


def _widen(pipe: IO[bytes]) -> None:
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # each user has an allowance
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, MB)


def attach_to_server() -> Channel:
    """The child's end: from now on this process ends when the server does, whatever it is doing."""
    server = int(sys.argv[1])
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":  # works even while a library holds the GIL
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def watch() -> None:
        while psutil.pid_exists(server):
            time.sleep(0.25)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
    return Channel.to_parent()
