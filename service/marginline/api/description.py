"""What FastAPI cannot tell from a route's signature: its errors, and a body that it reads."""

from inspect import getdoc
from typing import Any

from fastapi import FastAPI
from fastapi.routing import APIRoute
from pydantic import BaseModel

from marginline import errors
from marginline.api.replies import BINARY, JSON, PROBLEM, problem_type
from marginline.schemas.answer import to_json

Json = dict[str, Any]
Responses = dict[int | str, Json]

BYTES = {"schema": {"type": "string", "format": "binary"}}
TEXT = {"schema": {"type": "string"}}

_REFERENCE = "#/components/schemas/{model}"
# A file may be sent under any type. Generators of clients warn of all but these two.
_FILES = {
    BINARY: {**BYTES, "example": "x0,x1,y\n0,0,0\n6,8,1\n"},
    "multipart/form-data": {
        "schema": {"type": "object", "properties": {"file": BYTES["schema"]}, "required": ["file"]}
    },
}


def raises(*kinds: type[errors.MarginlineError]) -> Responses:
    content = {PROBLEM: {"schema": {"$ref": _REFERENCE.format(model="Problem")}}}
    return {kind.status: {"description": getdoc(kind), "content": content} for kind in kinds}


OPEN_ERRORS = raises(errors.Forbidden, errors.InvalidInput)
KEYED_ERRORS = OPEN_ERRORS | raises(errors.Unauthorized, errors.Unavailable)
NOT_FOUND = raises(errors.NotFound)
BODY_ERRORS = raises(
    errors.Stalled, errors.TooLarge, errors.UnsupportedFormat, errors.QueueFull, errors.StorageFull
)


def answers_as(media_type: str, content: Json) -> Responses:
    return {200: {"content": {media_type: content}}}


def answers_with_file(media_type: str) -> Responses:
    """Also described as plain bytes, as some generators drop an answer of an unknown type."""
    return {200: {"content": {media_type: BYTES, BINARY: BYTES}}}


def takes(schema: type[BaseModel], files: bool = False) -> Json:
    """The `openapi_extra` of a route with a body. FastAPI would parse that on the event loop."""
    own = schema.model_json_schema(ref_template=_REFERENCE)
    schemas = {**own.pop("$defs", {}), schema.__name__: own}
    for each in schemas.values():
        for field in each.get("properties", {}).values():
            _default_to_words(field)
    content = {JSON: {"schema": {"$ref": _REFERENCE.format(model=schema.__name__)}}}
    body = {"required": True, "content": {**content, **(_FILES if files else {})}}
    return {"requestBody": body, "x-schemas": schemas}


def _default_to_words(field: Json) -> None:
    """Client generators take a field that has a `default` for one that must be sent."""
    if (default := field.pop("default", None)) not in (None, []):
        said = [field.get("description"), f"Default: `{to_json(default).decode()}`"]
        field["description"] = ". ".join(filter(None, said))


def endpoint_name(route: APIRoute) -> str:
    return route.name


class DescribedApp(FastAPI):
    def openapi(self) -> Json:
        """FastAPI's description, with the schemas of `takes`, errors' types and an optional key."""
        document = super().openapi()
        for path, operations in document["paths"].items():
            for operation in operations.values():
                for response in operation["responses"].values():
                    if PROBLEM in (content := response.get("content", {})):
                        content[problem_type(path)] = content.pop(PROBLEM)
                document["components"]["schemas"] |= operation.pop("x-schemas", {})
                if operation.get("security") == [{"key": []}]:
                    operation["security"].append({})
        return document
