"""What answers are built from, and how they become bytes.

An answer is a Pydantic model. What it holds in bulk is not validated again: those are NumPy
arrays, or lists of `TypedDict`s under `SkipValidation`.
"""

from typing import Annotated, Any, TypeAlias

import orjson
from pydantic import BaseModel, GetPydanticSchema, SkipValidation


def described_as(shape: Any) -> GetPydanticSchema:
    """For a field that holds an array, which the API describes as lists of this shape."""
    return GetPydanticSchema(lambda _, handler: handler(Annotated[shape, SkipValidation]))


Vector: TypeAlias = Annotated[Any, described_as(list[float])]
Vectors: TypeAlias = Annotated[Any, described_as(list[list[float]])]


def to_json(answer: object) -> bytes:
    return orjson.dumps(answer, default=_fields, option=orjson.OPT_SERIALIZE_NUMPY)


def _fields(value: object) -> dict[str, Any]:
    if not isinstance(value, BaseModel):
        raise TypeError(f"{type(value).__name__} is not JSON")
    return vars(value)
