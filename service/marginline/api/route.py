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
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from marginline.api import bodies
from marginline.api.guard import Access, require
from marginline.api.observe import logger
from marginline.api.replies import CSV, JSON, error_reply
from marginline.api.schemas.queries import Query
from marginline.api.schemas.validation import validate
from marginline.api.services import Services
from marginline.errors import InvalidInput, MarginlineError

Endpoint = TypeVar("Endpoint", bound=Callable[..., Awaitable[Response]])


class Exchange(Request):
    """A request, and the services that answer it."""

    services: Services

    @property
    def id(self) -> str:
        return str(self.scope["marginline.request_id"])

    @property
    def wants_csv(self) -> bool:
        accepted = self.headers.get("accept", "")
        return CSV in accepted.partition(JSON)[0]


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
        exchange.services = services = scope["app"].state.holder.open()
        arguments: dict[str, Any] = dict(scope["path_params"])
        given = exchange.query_params.multi_items() if scope["query_string"] else []
        query = _query(self.query or Query, given)  # before the body, which may be huge
        if self._reads_body:
            arguments["body"] = body = await bodies.receive(exchange, services.limits, cleanup)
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


def served(operation: Operation) -> Route:
    name = operation.endpoint.__name__
    return Route(operation.path, operation, methods=[operation.method], name=name)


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
