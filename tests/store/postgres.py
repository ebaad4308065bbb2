"""A throwaway PostgreSQL, made from the installed binaries."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest


def binaries():
    on_path = shutil.which("pg_ctl")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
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

    def __enter__(self):
        (self._folder / "password").write_text(self._password)
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-U", "tester", "-A", "password", "--pwfile=password", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        if not self._running():
            options = f"-h 127.0.0.1 -p {self._port} -k ''"
            self._run("pg_ctl", "start", "--wait", "--log=log", "-o", options)

    def crash(self):
        """Stop with no checkpoint and no goodbye, as a power cut would."""
        if self._running():
            self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self):
        """Gives its URL."""
        import psycopg

        name = f"test_{secrets.token_hex(6)}"
        server = f"postgresql://tester:{self._password}@127.0.0.1:{self._port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _running(self):
        return (self._folder / "data" / "postmaster.pid").exists()

    def _run(self, program, *arguments):
        command = [self._binaries / program, "-D", self._folder / "data", *arguments]
        subprocess.run(
            command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL
        )
