"""How a route is declared, once, for both serving and the OpenAPI description.

An endpoint takes an `Exchange`, then its path parameters and, if it wants them, `query` (a
Pydantic model) and `body`. They are filled in directly: FastAPI's dependency solver would cost a
one-row prediction more than the prediction does.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from inspect import signature
from typing import Any, TypeVar, get_origin

from pydantic import BaseModel
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.routing import compile_path
from starlette.types import ASGIApp, Receive, Scope, Send

from marginline.api import bodies
from marginline.api.exchange import Exchange
from marginline.api.guard import Access, require
from marginline.api.observe import logger
from marginline.api.replies import error_reply, route_path
from marginline.errors import InvalidInput, MarginlineError
from marginline.schemas.queries import Query
from marginline.schemas.validation import validate

Endpoint = TypeVar("Endpoint", bound=Callable[..., Awaitable[Response]])


@dataclass
class Operation:
    """A route and its description. As an ASGI application, it serves the route."""

    method: str
    path: str
    endpoint: Callable[..., Awaitable[Response]]
    tag: str
    access: Access = Access.FULL
    status: int = 200
    takes: type[BaseModel] | None = None
    takes_files: bool = False
    answers: type[BaseModel] | None = None
    answers_as: Sequence[str] = ()  # media types other than JSON
    also: Mapping[int, tuple[str, type[BaseModel] | None]] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    raises: Sequence[type[MarginlineError]] = ()

    def __post_init__(self) -> None:
        self.methods = ("GET", "HEAD") if self.method == "GET" else (self.method,)
        self.pattern = compile_path(self.path)[0]
        parameters = signature(self.endpoint).parameters
        self.query: type[BaseModel] | None = (
            parameters["query"].annotation if "query" in parameters else None
        )
        self._reads_body = "body" in parameters

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["marginline.route"] = self.path
        exchange = Exchange(scope, receive)
        try:
            with ExitStack() as cleanup:
                response = await self._answer(exchange, cleanup)
        except MarginlineError as error:
            response = error_reply(scope, error)
        except ClientDisconnect:
            response = error_reply(scope, InvalidInput("The body ended early."))
        except Exception:
            logger.exception("request failed", extra={"fields": {"request_id": exchange.id}})
            failure = MarginlineError(f"This is a fault. The log has it as request {exchange.id}.")
            response = error_reply(scope, failure)
        await response(scope, receive, send)

    async def _answer(self, exchange: Exchange, cleanup: ExitStack) -> Response:
        scope = exchange.scope
        require(scope, self.access)
        exchange.services = scope["app"].state.holder.open()
        arguments: dict[str, Any] = dict(scope["path_params"])
        given = exchange.query_params.multi_items() if scope["query_string"] else []
        query = _query(self.query or Query, given)  # before the body, which may be huge
        if self._reads_body:
            arguments["body"] = body = await bodies.receive(exchange, cleanup)
            if body.fields:
                query = _query(self.query or Query, given + body.fields)
        if self.query:
            arguments["query"] = query
        return await self.endpoint(exchange, **arguments)


class Routes:
    """The operations of one resource."""

    def __init__(self, tag: str) -> None:
        self.tag = tag
        self.operations: list[Operation] = []

    def __call__(self, line: str, **description: Any) -> Callable[[Endpoint], Endpoint]:
        """Declare a route such as `GET /models/{id}`, with any fields of an `Operation`."""

        def declare(endpoint: Endpoint) -> Endpoint:
            method, path = line.split()
            self.operations.append(Operation(method, path, endpoint, self.tag, **description))
            return endpoint

        return declare


class Direct:
    """Serves the operations ahead of FastAPI's router, which is left the pages and the 404s."""

    def __init__(self, app: ASGIApp, operations: Sequence[Operation]) -> None:
        self._app, self._operations = app, operations

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            method, path = scope["method"], route_path(scope)
            for operation in self._operations:
                if method in operation.methods and (found := operation.pattern.match(path)):
                    scope["path_params"] = found.groupdict()
                    await operation(scope, receive, send)
                    return
        await self._app(scope, receive, send)


def _query(schema: type[BaseModel], given: list[tuple[str, str]]) -> BaseModel:
    if not given:
        return _defaults(schema)
    values: dict[str, Any] = {}
    for name, value in given:
        if name in _repeatable(schema):
            values.setdefault(name, []).append(value)
        elif values.setdefault(name, value) != value:
            raise InvalidInput.at(f"?{name[:100]}", "Given twice, with different values.")
    return validate(schema, values, "?")


@cache
def _defaults(schema: type[BaseModel]) -> BaseModel:
    return schema()


@cache
def _repeatable(schema: type[BaseModel]) -> set[str]:
    fields = schema.model_fields.items()
    return {each.alias or name for name, each in fields if get_origin(each.annotation) is list}
