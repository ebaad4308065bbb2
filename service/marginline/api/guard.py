"""Who may call: keys, and with no key the loopback, Host and Origin rules."""

import hmac
import re
from enum import IntEnum
from functools import lru_cache
from ipaddress import ip_address

from pydantic import SecretStr
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from marginline.api.replies import error_reply
from marginline.errors import Forbidden, Unauthorized
from marginline.settings import Settings

_LOCAL_HOST = r"(([a-z0-9-]+\.)*localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?"
_LOCAL_ORIGIN = rf"https?://{_LOCAL_HOST}"
# The names that TestClient and httpx's ASGI transport go by. A real socket has an address instead.
_IN_PROCESS_SERVERS = ("testserver", "test")


class Access(IntEnum):
    OPEN = 0
    READ = 1
    FULL = 2


def grant(request: Request, access: Access) -> None:
    """For a host's dependency: treat this request as if it had the key for that access."""
    request.scope["marginline.access"] = access


def holds(scope: Scope, needed: Access) -> bool:
    held: Access = scope["marginline.access"]
    return held >= needed


def require(scope: Scope, needed: Access) -> None:
    if holds(scope, needed):
        return
    if not holds(scope, Access.READ):
        raise Unauthorized("Send this server's key in the header `Authorization: Bearer KEY`.")
    raise Forbidden(
        "The read key reads models, geometry and jobs, and predicts and previews on rows in the "
        "request. It cannot write, export or reach datasets: that takes the API key."
    )


@lru_cache(maxsize=256)
def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def with_cors(app: ASGIApp, settings: Settings) -> ASGIApp:
    return CORSMiddleware(
        app,
        allow_origins=settings.cors_origins,
        allow_origin_regex=_LOCAL_ORIGIN,
        allow_methods=["GET", "POST", "PUT", "DELETE"],
        allow_headers=["*"],
        expose_headers=["Location", "ETag", "Retry-After", "X-Request-ID", "Marginline-Warnings"],
    )


class Guard:
    """Refuses strangers, and notes in the scope what the request's key allows."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._api_key, self._read_key = _encoded(settings.api_key), _encoded(settings.read_key)
        self._origins = settings.cors_origins
        self._with_cors = with_cors(app, settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            headers = dict(scope["headers"])
            scope["marginline.access"] = self._access(headers.get(b"authorization", b""))
            if refusal := self._refusal(scope, headers):
                app = error_reply(scope, Forbidden(refusal))
            elif b"origin" in headers or scope["method"] != "POST":  # caches need `Vary: Origin`
                app = self._with_cors
        await app(scope, receive, send)

    def _access(self, authorization: bytes) -> Access:
        if not self._api_key:
            return Access.FULL
        scheme, _, token = authorization.partition(b" ")
        for key, access in ((self._api_key, Access.FULL), (self._read_key, Access.READ)):
            if key and scheme.lower() == b"bearer" and hmac.compare_digest(token.strip(), key):
                return access
        return Access.OPEN

    def _refusal(self, scope: Scope, headers: dict[bytes, bytes]) -> str | None:
        host = headers.get(b"host", b"").decode("latin-1").lower()
        if not self._api_key and not _is_local(scope, host):
            return (
                "With no key set, this server answers only its own machine, as localhost or "
                "127.0.0.1. Set MARGINLINE_API_KEY to serve others."
            )
        if b"origin" not in headers or scope["method"] in ("GET", "HEAD"):
            return None  # browsers keep what is read from pages that CORS does not allow
        origin = headers[b"origin"].decode("latin-1").lower()
        own = origin.partition("://")[2] == host or headers.get(b"sec-fetch-site") == b"same-origin"
        listed = origin in self._origins or "*" in self._origins
        if own or listed or re.fullmatch(_LOCAL_ORIGIN, origin):
            return None
        return f"Pages on {origin[:200]!r} may not call this server. See MARGINLINE_CORS_ORIGINS."


def _is_local(scope: Scope, host: str) -> bool:
    """Both the peer and the name that it used: a page can point its own name at loopback."""
    client, server = scope.get("client"), scope.get("server") or ("",)
    if client and client[0] != "testclient" and not is_loopback(client[0]):
        return False
    return _is_local_name(host) or (host == server[0] and host in _IN_PROCESS_SERVERS)


@lru_cache(maxsize=256)
def _is_local_name(host: str) -> bool:
    return re.fullmatch(_LOCAL_HOST, host) is not None


def _encoded(key: SecretStr | None) -> bytes:
    return key.get_secret_value().encode() if key else b""
