"""Responses: documents, and problems."""

from collections.abc import Mapping
from typing import Any

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Scope

from marginline.errors import MarginlineError
from marginline.limits import MB
from marginline.schemas.answer import to_json

JSON = "application/json"
PROBLEM = "application/problem+json"
CSV = "text/csv"
BINARY = "application/octet-stream"

_MOST_AT_ONCE = 64 * MB  # uvloop loses most of a write of over 4 GiB


def route_path(scope: Scope) -> str:
    """The path, less any prefix that the application is mounted under."""
    path: str = scope["path"]
    rest = path.removeprefix(scope.get("root_path", ""))
    return rest if rest.startswith("/") else path


def header(request: Request, name: bytes) -> str:
    """Empty if absent. Quicker than `headers.get`, which raises and catches for that."""
    for given, value in request.scope["headers"]:
        if given == name:
            return str(value, "latin-1")
    return ""


def wants_csv(request: Request) -> bool:
    return CSV in header(request, b"accept").partition(JSON)[0]


def reply(
    document: object,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
    media_type: str = JSON,
) -> Response:
    """`document` may be bytes already."""
    body = document if isinstance(document, bytes) else to_json(document)
    if len(body) <= _MOST_AT_ONCE:
        return Response(body, status, headers, media_type)
    pieces = (body[at : at + _MOST_AT_ONCE] for at in range(0, len(body), _MOST_AT_ONCE))
    headers = {**(headers or {}), "Content-Length": str(len(body))}
    return StreamingResponse(pieces, status, headers, media_type)


def created(scope: Scope, collection: str, document: dict[str, Any], status: int = 201) -> Response:
    return reply(document, status, location(scope, collection, document["id"]))


def location(scope: Scope, collection: str, id: str) -> dict[str, str]:
    return {"Location": f"{scope.get('root_path', '')}/{collection}/{id}"}


def problem_reply(
    scope: Scope, problem: dict[str, Any], headers: Mapping[str, str] | None = None
) -> Response:
    media_type = problem_type(route_path(scope))
    if media_type == JSON:
        problem = {**problem, "error": problem["detail"]}  # where inference clients look
    return Response(to_json(problem), problem["status"], headers, media_type)


def problem_type(path: str) -> str:
    """KServe's client reads an error only if it is called plain JSON."""
    return JSON if path.startswith("/v2") else PROBLEM


def error_reply(scope: Scope, error: MarginlineError) -> Response:
    return problem_reply(scope, error.problem(), error.headers)
