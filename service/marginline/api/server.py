"""Serving the application on a socket, with a key whenever that is beyond loopback."""

import gc
import os
import secrets
import signal
import socket
from contextlib import suppress

import uvicorn
from pydantic import SecretStr

from marginline.api.app import create_app
from marginline.api.guard import is_loopback
from marginline.api.memory import release_free_pages, share_one_heap
from marginline.api.observe import log_to_stderr
from marginline.api.services import Services, in_thread
from marginline.errors import CannotStart
from marginline.settings import Settings

KEY_FILE = "api-key"
_TICKS_BETWEEN_RELEASES = 50  # Uvicorn ticks ten times a second


def serve(settings: Settings) -> None:
    share_one_heap()
    if not settings.api_key and not is_loopback(settings.host):
        settings = settings.model_copy(update={"api_key": SecretStr(_make_key(settings))})
    app = create_app(settings)
    log_to_stderr(settings.log_level, app.state.monitor)
    services = app.state.services.open()
    listener = _listen(settings)
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    print(f"Marginline is at http://{host}:{listener.getsockname()[1]}", flush=True)
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=5,
    )
    gc.freeze()  # what is loaded by now lives for ever, and scanning it would stall requests
    # Uvicorn raises the signal again once it has shut down. Either one is then a clean exit.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        _Server(config, services).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, services: Services) -> None:
        super().__init__(config)
        self._services = services

    async def on_tick(self, counter: int) -> bool:
        if counter % _TICKS_BETWEEN_RELEASES == 0:
            release_free_pages()
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Uvicorn waits for open requests, and those that wait for a job would never end.
        await in_thread(self._services.stop_work)
        await super().shutdown(sockets)


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise CannotStart(
            f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}. "
            "Choose another --host or --port."
        ) from None
    # Connections inherit this. Without uvloop nothing else sets it, and each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _make_key(settings: Settings) -> str:
    """Printed only when it is new, since standard output is often kept."""
    key = secrets.token_urlsafe(32)
    if settings.in_memory:
        print(f"Beyond loopback a key is needed. Until this server stops it is: {key}", flush=True)
        return key
    path = settings.data_dir.expanduser() / KEY_FILE
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if path.exists() and (stored := path.read_text().strip()):
            print(f"Requests need the key in {path}", flush=True)
            return stored
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            file.write(f"{key}\n")
    except OSError as error:
        raise CannotStart(f"Cannot keep a key in {path}: {error.strerror}.") from None
    print(f"Beyond loopback a key is needed. This one is now in {path}: {key}", flush=True)
    return key
