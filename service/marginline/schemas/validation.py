"""Pydantic's verdicts, as errors that name the field and the choices."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import cache
from typing import Any, TypeVar, get_origin

from pydantic import BaseModel, ValidationError

from marginline.errors import InvalidInput, listing

Schema = TypeVar("Schema", bound=BaseModel)

MAX_FIELD_ERRORS = 20


def validate(schema: type[Schema], value: object, pointer: str = "") -> Schema:
    """`pointer` is where `value` stands in the body, or "?" for a query."""
    if not isinstance(value, dict):
        raise InvalidInput.at(pointer or "/", "Expected a JSON object.")
    try:
        return schema.model_validate(value)
    except ValidationError as invalid:
        problems: dict[str, list[str]] = {}
        for error in invalid.errors(include_url=False, include_input=False)[:MAX_FIELD_ERRORS]:
            path = _path(value, error)
            place = f"?{path[0]}" if pointer == "?" and path else "/".join([pointer, *path])
            problems.setdefault(place, []).append(_message(schema, error))
    errors = [
        {"pointer": place, "detail": ", or: ".join(dict.fromkeys(messages)) + "."}
        for place, messages in problems.items()
        # Where a list is wrong within, that it is not a number either is beside the point.
        if not any(other.startswith(f"{place}/") for other in problems)
    ]
    raise InvalidInput(" ".join(f"{each['pointer']}: {each['detail']}" for each in errors), errors)


def validate_query(schema: type[Schema], given: Sequence[tuple[str, str]]) -> Schema:
    values: dict[str, Any] = {}
    for name, value in given:
        if name in _repeatable(schema):
            values.setdefault(name, []).append(value)
        elif values.setdefault(name, value) != value:
            raise InvalidInput.at(f"?{name[:100]}", "Given twice, with different values.")
    return validate(schema, values, "?")


@cache
def _repeatable(schema: type[BaseModel]) -> set[str]:
    fields = schema.model_fields.items()
    return {each.alias or name for name, each in fields if get_origin(each.annotation) is list}


def _path(value: Any, error: Mapping[str, Any]) -> list[str]:
    """The error's location, less the steps at which Pydantic names a branch of a union."""
    path = []
    for step in error["loc"]:
        if (isinstance(value, dict) and step in value) or (
            isinstance(value, list) and isinstance(step, int)
        ):
            value = value[step]
            path.append(step)
    if error["type"] == "missing":
        path.append(error["loc"][-1])
    return [str(step)[:100].replace("~", "~0").replace("/", "~1") for step in path]


def _message(schema: type[BaseModel], error: Mapping[str, Any]) -> str:
    if error["type"] != "extra_forbidden" or len(error["loc"]) > 1:
        return str(error["msg"]).removeprefix("Value error, ").rstrip(".")
    known = [field.alias or name for name, field in schema.model_fields.items()]
    given = str(error["loc"][-1])[:100]
    similar = [name for name in known if name.lower() == given.lower()]
    similar += get_close_matches(given, known, 1)
    advice = f"did you mean {similar[0]!r}" if similar else f"there are: {listing(known, 30)}"
    return f"Unknown name {given!r}; {advice}"
