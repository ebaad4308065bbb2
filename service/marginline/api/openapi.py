"""The OpenAPI description, generated from the same declarations that serve the routes."""

import re
from collections.abc import Sequence
from importlib.metadata import version
from inspect import getdoc
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from marginline import errors
from marginline.api.guard import Access
from marginline.api.replies import CSV, JSON, PROBLEM
from marginline.api.route import Operation
from marginline.schemas.answer import to_json
from marginline.schemas.responses import Problem

Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"
_BYTES = {"type": "string", "format": "binary"}
_TEXTS = {
    CSV: {"type": "string"},
    "text/plain": {"type": "string"},
    "text/event-stream": {
        "type": "object",
        "properties": {
            "event": {"enum": ["progress", "job"]},
            "id": {"type": "string"},
            "data": {"type": "string", "contentMediaType": JSON},
        },
    },
}
_FILE_BODIES = {
    CSV: {"schema": {"type": "string"}, "example": "x0,x1,y\n0,0,0\n6,8,1\n"},
    "application/octet-stream": {"schema": _BYTES},
    "multipart/form-data": {
        "schema": {"type": "object", "properties": {"file": _BYTES}, "required": ["file"]}
    },
}
_PATH_PARAMETERS = {
    "dataset_id": "A dataset's id",
    "job_id": "A job's id",
    "model_id": "A model's id, or a name, which means the newest model of that name",
}
_ABOUT = """\
Trains perceptrons and support vector machines, and returns predictions and geometry: boundaries, \
margin lines and support vectors, ready to draw. Weights, coordinates and distances are always \
in your own units. Errors are RFC 9457 problems, whose `detail` names the cause and the way out."""


def describe(operations: Sequence[Operation]) -> Json:
    paths: dict[str, Json] = {}
    for operation in operations:
        paths.setdefault(operation.path, {})[operation.method.lower()] = _operation(operation)
    key = {"type": "http", "scheme": "bearer", "description": "Needed only if the server has a key"}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Marginline", "version": version("marginline"), "description": _ABOUT},
        "paths": paths,
        "components": {"schemas": _schemas(operations), "securitySchemes": {"key": key}},
    }


def _schemas(operations: Sequence[Operation]) -> Json:
    used: list[tuple[type[BaseModel] | None, JsonSchemaMode]] = [(Problem, "serialization")]
    for each in operations:
        used += [(each.takes, "validation"), (each.answers, "serialization")]
        used += [(schema, "serialization") for _, schema in each.also.values()]
    # One mode for each model, so that each has one name.
    modes = {schema: mode for schema, mode in used if schema}
    schemas: Json = models_json_schema(list(modes.items()), ref_template=_REFERENCE)[1]["$defs"]
    for schema in schemas.values():
        for member in schema.get("properties", {}).values():
            _default_to_words(member)
    return schemas


def _default_to_words(member: Json) -> None:
    """Client generators take a field that has a `default` for one that must be sent."""
    if (default := member.pop("default", None)) not in (None, []):
        said = [member.get("description"), f"Default: `{to_json(default).decode()}`"]
        member["description"] = ". ".join(filter(None, said))


def _operation(operation: Operation) -> Json:
    summary, _, description = (getdoc(operation.endpoint) or "").partition("\n\n")
    described: Json = {
        "operationId": operation.endpoint.__name__,
        "tags": [operation.tag],
        "summary": summary.removesuffix("."),
        "description": " ".join(description.split()) or summary,
        "parameters": _parameters(operation),
        "responses": _responses(operation),
        "security": [] if operation.access is Access.OPEN else [{"key": []}, {}],
    }
    if operation.takes:
        content = _json(operation.takes) | (_FILE_BODIES if operation.takes_files else {})
        described["requestBody"] = {"required": True, "content": content}
    return described


def _parameters(operation: Operation) -> list[Json]:
    def parameter(place: str, name: str, schema: Json) -> Json:
        about = {"description": schema.pop("description")} if "description" in schema else {}
        schema.pop("title", None)
        if "anyOf" in schema:  # a query has no null: the parameter is left out instead
            schema = schema["anyOf"][0]
        return {"name": name, "in": place, "required": place == "path", **about, "schema": schema}

    def text(description: str) -> Json:
        return {"type": "string", "description": description}

    names = re.findall(r"{(\w+)}", operation.path)
    query = operation.query.model_json_schema()["properties"] if operation.query else {}
    return [
        *(parameter("path", name, text(_PATH_PARAMETERS[name])) for name in names),
        *(parameter("query", name, schema) for name, schema in query.items()),
        *(parameter("header", name, text(about)) for name, about in operation.headers.items()),
    ]


def _responses(operation: Operation) -> Json:
    others = {media: {"schema": _TEXTS.get(media, _BYTES)} for media in operation.answers_as}
    content = _json(operation.answers) | others
    done = "Made; `Location` says where" if operation.status == 201 else "Done"
    responses = {operation.status: (done, content)}
    responses |= {code: (about, _json(schema)) for code, (about, schema) in operation.also.items()}
    for error in _errors(operation):
        responses[error.status] = (getdoc(error) or "", _json(Problem, PROBLEM))
    return {
        str(status): {"description": about, **({"content": content} if content else {})}
        for status, (about, content) in sorted(responses.items())
    }


def _errors(operation: Operation) -> list[type[errors.MarginlineError]]:
    raised = [*operation.raises]
    raised += [errors.Forbidden, errors.InvalidInput]
    if operation.access is not Access.OPEN:
        raised += [errors.Unauthorized, errors.Unavailable]
    if "{" in operation.path:
        raised += [errors.NotFound]
    if operation.takes:
        raised += [errors.TooLarge, errors.UnsupportedFormat, errors.QueueFull, errors.StorageFull]
    return raised


def _json(schema: type[BaseModel] | None, media: str = JSON) -> Json:
    return {media: {"schema": {"$ref": _REFERENCE.format(model=schema.__name__)}}} if schema else {}
