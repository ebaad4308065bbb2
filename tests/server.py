"""A real server process on loopback."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import psutil


class Server:
    """`with Server("--in-memory", API_KEY="k") as server: server.client.get(...)`.

    Positional arguments go to `marginline serve`; keywords become `MARGINLINE_*` variables.
    `prefix` is a command to run it under, `env` more variables, and `popen` options for Popen.
    """

    def __init__(self, *arguments, port=0, prefix=(), env=None, popen=None, **settings):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("MARGINLINE_")}
        variables = {f"MARGINLINE_{name.upper()}": str(value) for name, value in settings.items()}
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        command = [sys.executable, "-m", "marginline.cli", "serve", "--port", port, *arguments]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*prefix, *map(str, command)],
                env=inherited | variables | (env or {}),
                stdout=log,
                stderr=log,
                **(popen or {}),
            )
        self.port = self._wait_for_port()
        self.url = f"http://127.0.0.1:{self.port}"
        key = variables.get("MARGINLINE_API_KEY")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.client = httpx.Client(base_url=self.url, headers=headers, timeout=300, trust_env=False)
        self.client.get("/health/live")

    @property
    def log(self):
        """Everything that it has printed."""
        return self._log.read_text()

    def workers(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def stop(self, how=signal.SIGTERM):
        """Returns the exit status."""
        self.process.send_signal(how)
        return self.process.wait(30)

    def kill(self):
        return self.stop(signal.SIGKILL)

    def close(self):
        self.client.close()
        self.stop()
        self._folder.cleanup()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _wait_for_port(self):
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            if found := re.search(r"Marginline is at http://\S+:(\d+)\n", self.log):
                return int(found[1])
            time.sleep(0.01)
        self.kill()
        log = self.log
        self._folder.cleanup()
        raise RuntimeError(f"The server did not start:\n{log}")
