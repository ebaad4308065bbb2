"""A throwaway PostgreSQL, made from the installed binaries."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.worker.support import eventually


def binaries():
    on_path = shutil.which("pg_ctl")
    found = (
        [Path(on_path).resolve()]
        if on_path
        else sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    )
    if not found:
        pytest.skip("install PostgreSQL's server to test on it")
    if find_spec("psycopg") is None:
        pytest.skip('pip install ".[postgres]" to test on PostgreSQL')
    return found[-1].parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class PostgresServer:
    def __init__(self):
        self._binaries = binaries()
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self._folder = Path(tempfile.mkdtemp(prefix="marginline-postgres-"))
        self._password = secrets.token_hex(8)
        self._port = free_port()
        self._process = None

    def __enter__(self):
        (self._folder / "password").write_text(self._password)
        if self._user:
            shutil.chown(self._folder, self._user)
        options = ["-U", "tester", "-A", "password", "--pwfile=password", "--no-sync"]
        assert self._run("initdb", *options).wait() == 0
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        if self._process is None:
            address = ["-h", "127.0.0.1", "-p", str(self._port)]
            # -F, no fsync: only its processes crash here, never the machine.
            self._process = self._run("postgres", *address, "-k", "", "-F")
            probe = [self._binaries / "pg_isready", "-q", *address]
            eventually(lambda: subprocess.run(probe).returncode == 0)

    def crash(self):
        """Stop with no checkpoint and no goodbye."""
        if self._process:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()
        self._process = None

    def new_database(self):
        """Gives its URL."""
        import psycopg

        name = f"test_{secrets.token_hex(6)}"
        server = f"postgresql://tester:{self._password}@127.0.0.1:{self._port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        command = [self._binaries / program, "-D", self._folder / "data", *arguments]
        return subprocess.Popen(command, user=self._user, cwd=self._folder)
