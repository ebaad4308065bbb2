"""The Open Inference Protocol's REST messages, with its binary tensor extension."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NotRequired

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema
from typing_extensions import TypedDict

from marginline.schemas.params import StrictFields

Datatype = Literal[
    "BOOL",
    "UINT8",
    "UINT16",
    "UINT32",
    "UINT64",
    "INT8",
    "INT16",
    "INT32",
    "INT64",
    "FP16",
    "FP32",
    "FP64",
    "BYTES",
]
Data = Annotated[Any, WithJsonSchema({"type": "array", "items": {}})]


class InputTensor(StrictFields):
    name: str
    shape: list[Annotated[int, Field(ge=0, lt=2**53)]] = Field(min_length=1, max_length=2)
    datatype: Datatype
    parameters: dict[str, Any] | None = None
    data: Data = Field(default=None, description="Row by row, flat or nested")


class RequestedOutput(StrictFields):
    name: str
    parameters: dict[str, Any] | None = None


class InferenceRequest(StrictFields):
    """One tensor of rows by features, or one tensor for each feature, named after it."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"inputs": [{"name": "input", "shape": [1, 2], "datatype": "FP64", "data": [1, 2]}]}
            ]
        }
    )

    id: str | None = None
    model_name: str | None = Field(default=None, description="Ignored; KServe's client sends it")
    parameters: dict[str, Any] | None = None
    inputs: list[InputTensor] = Field(min_length=1)
    outputs: list[RequestedOutput] | None = None


class TensorMetadata(TypedDict):
    name: str
    datatype: Datatype
    shape: Sequence[int]


class OutputTensor(TensorMetadata):
    parameters: NotRequired[dict[str, Any]]
    data: NotRequired[Data]


class InferenceResponse(TypedDict):
    model_name: str
    id: str
    parameters: NotRequired[dict[str, Any]]
    outputs: list[OutputTensor]


class ServerMetadata(BaseModel):
    name: str
    version: str
    extensions: list[str]


class ModelMetadata(TypedDict):
    name: str
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


class ServerHealth(TypedDict):
    live: bool
    ready: NotRequired[bool]


class ModelReadiness(BaseModel):
    name: str
    ready: bool
