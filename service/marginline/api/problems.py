"""Exception handlers, which answer with RFC 9457 problems."""

from http.client import responses as phrases
from typing import Any

from fastapi import Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.routing import iter_route_contexts
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from marginline.api.guard import with_cors
from marginline.api.observe import logger, request_id
from marginline.api.replies import error_reply, problem_reply, route_path
from marginline.errors import MarginlineError, NotFound, WrongMethod


async def _known_error(request: Request, error: MarginlineError) -> Response:
    return error_reply(request.scope, error)


async def _http_error(request: Request, error: HTTPException) -> Response:
    """From the router, or from a host's own route or dependency."""
    status, title = error.status_code, phrases.get(error.status_code, "Error")
    if type(error) is HTTPException and status in (404, 405) and error.detail == title:
        return _no_such_route(request, status)
    if status < 400 or not isinstance(error.detail, str):
        return await http_exception_handler(request, error)
    problem = {"title": title, "status": status, "detail": error.detail}
    return problem_reply(request.scope, problem, error.headers)


def _no_such_route(request: Request, status: int) -> Response:
    path = route_path(request.scope)
    detail = f"There is no {request.method} {path[:200]}."
    if status == 404:
        return error_reply(request.scope, NotFound(f"{detail} The routes are listed at /docs."))
    # The router names the methods of only the first route with this path. A file has no route.
    routes = [each for each in iter_route_contexts(request.app.routes) if each.methods]
    matching = [each for each in routes if each.path_regex.match(path)]
    methods = {method for each in matching for method in each.methods or ()} or {"GET"}
    allowed = ", ".join(sorted(methods | {"HEAD"} if "GET" in methods else methods))
    problem = WrongMethod(f"{detail} It takes {allowed}.").problem()
    return problem_reply(request.scope, problem, {"Allow": allowed})


async def _fault(request: Request, error: Exception) -> ASGIApp:
    """Starlette runs this outside all middleware, so it adds the headers that they would."""
    id = request_id(request.scope)
    logger.error("request failed", exc_info=error, extra={"fields": {"request_id": id}})
    problem = MarginlineError(f"This is a fault. The log has it as request {id}.").problem()
    response = problem_reply(request.scope, problem, {"X-Request-ID": id})
    return with_cors(response, request.app.state.services.settings)


HANDLERS: dict[Any, Any] = {
    MarginlineError: _known_error,
    HTTPException: _http_error,
    Exception: _fault,
}
