"""What Windows and macOS need, as far as Linux can show it."""

import asyncio
import fcntl
import mimetypes
import os
import socket
import sys
import venv
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from marginline import Settings, create_app
from marginline.api.server import _listen
from marginline.store.files import BlobFiles
from marginline.store.sqlite import Sqlite
from marginline.worker.child import ChildProcess
from tests.worker.support import eventually, gone

CHILD = """
import os, pathlib, sys
held = b"x" * 2**26
pathlib.Path(sys.prefix, "draft").write_text(str(os.getpid()))
pathlib.Path(sys.prefix, "draft").rename(pathlib.Path(sys.prefix, "pid"))
sys.stdin.read()
"""


def test_the_interpreter_is_measured_and_killed_and_not_its_launcher(tmp_path, monkeypatch):
    venv.create(tmp_path, symlinks=True)
    launcher = tmp_path / "bin" / "launcher"
    launcher.write_text(f'#!/bin/sh\n"{tmp_path}/bin/python" "$@"\nexit $?\n')
    launcher.chmod(0o755)
    (next(tmp_path.glob("lib/*/site-packages")) / "child.py").write_text(CHILD)
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        windows.setattr(sys, "executable", str(launcher))
        child = ChildProcess("child", dict(os.environ))
    with closing(child):
        eventually((tmp_path / "pid").exists)
        assert child.memory() > 2**26
        child.kill()
        eventually(lambda: gone(int((tmp_path / "pid").read_text())))


@pytest.mark.parametrize(
    ("path", "media_type"),
    [
        ("/dashboard/main.js", "text/javascript"),
        ("/dashboard/icon.svg", "image/svg+xml"),
        ("/static-offline-docs/swagger-ui.css", "text/css"),
    ],
)
def test_files_have_their_types_whatever_the_system_says(path, media_type):
    mimetypes.add_type("text/plain", "." + path.rpartition(".")[2])
    with closing(TestClient(create_app(Settings(in_memory=True)))) as client:
        assert client.get(path).headers["content-type"].startswith(media_type)


def test_answers_are_not_delayed_on_the_plain_event_loop():
    async def no_delay():
        accepted = asyncio.Queue()
        listener = _listen(Settings(port=0))
        server = await asyncio.start_server(lambda _, to: accepted.put_nowait(to), sock=listener)
        with closing(server), socket.create_connection(listener.getsockname()):
            writer = await accepted.get()
            found = writer.get_extra_info("socket").getsockopt(
                socket.IPPROTO_TCP, socket.TCP_NODELAY
            )
            writer.close()
            await writer.wait_closed()
        return found

    assert asyncio.run(no_delay())


def test_macos_is_asked_to_flush_the_drive_for_a_file_and_its_name(tmp_path, monkeypatch):
    flushed = []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda at, how: flushed.append((os.fstat(at).st_ino, how)))
    files = BlobFiles(tmp_path)
    files.write("blob", [memoryview(b"content")])
    paths = [tmp_path, files.folder / "blob", files.folder]
    assert flushed == [(path.stat().st_ino, 51) for path in paths]


def test_sqlite_flushes_the_drive_too(tmp_path):
    with closing(Sqlite(tmp_path)) as database, database.write() as connection:
        assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1
