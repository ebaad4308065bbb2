"""Open Inference Protocol tensors to rows, and predictions to tensors."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marginline.api.work.predictions import predict
from marginline.api.work.rows import Inputs, read_rows
from marginline.api.work.tensors import read_tensor, tensor_bytes
from marginline.data import ReadOptions, parse_json
from marginline.data.cells import Origin
from marginline.data.names import Names
from marginline.errors import InvalidInput, listing
from marginline.features.matching import locate
from marginline.limits import Limits
from marginline.model import Model
from marginline.numerics.arrays import Buffer
from marginline.schemas.answer import to_json
from marginline.schemas.inference import (
    Datatype,
    InferenceRequest,
    InferenceResponse,
    ModelMetadata,
    OutputTensor,
    TensorMetadata,
)
from marginline.schemas.validation import validate

_LABEL_TYPES: dict[type, Datatype] = {str: "BYTES", int: "INT64", float: "FP64", bool: "BOOL"}
_TENSORS = {
    "label": "predict",
    "value": "predict",
    "score": "decision_function",
    "probability": "predict_proba",
}
_ONE_VALUE_A_ROW = "Each feature's tensor must hold one value a row."


class Inference(NamedTuple):
    rows: Inputs
    id: str | None
    binary: dict[str, bool]  # the outputs that are wanted, and whether as raw bytes


def metadata(model: Model, model_id: str) -> ModelMetadata:
    encoder = model.encoder
    inputs = [TensorMetadata(name="input", datatype="FP64", shape=[-1, len(encoder.columns)])]
    if len(encoder.numeric) < len(encoder.columns):
        inputs = [
            TensorMetadata(
                name=name,
                datatype="FP64" if feature.type in ("number", "vector") else "BYTES",
                shape=[-1, len(feature.terms)] if feature.type == "vector" else [-1],
            )
            for feature in encoder.features
            for name in feature.columns
        ]
    score_shape = [-1] if len(model.head.sides) == 1 else [-1, len(model.head.classes)]
    outputs = [
        TensorMetadata(
            name=name, datatype=datatype, shape=[-1] if name == "predict" else score_shape
        )
        for name, datatype in _output_types(model).items()
    ]
    platform = f"marginline_{model.training.kind}"
    return ModelMetadata(name=model_id, platform=platform, inputs=inputs, outputs=outputs)


def read(body: Buffer, model: Model, header_length: int | None, limits: Limits) -> Inference:
    view = memoryview(body)
    split = len(view) if header_length is None else header_length
    request = validate(InferenceRequest, parse_json(view[:split], limits))
    limits.check("max_features", len(request.inputs), "tensors")
    raw, tensors = view[split:], {}
    for index, tensor in enumerate(request.inputs):
        tensors[tensor.name], raw = read_tensor(tensor, raw, f"/inputs/{index}", limits)
    if len(raw) or len(tensors) < len(request.inputs):
        raise InvalidInput.at("/inputs", "Names must differ, and sizes add up to the bytes sent.")
    rows = read_rows(model, _rows(model, tensors), model.encoder.columns, ReadOptions(), limits)
    return Inference(rows, request.id, _wanted(model, request))


def answer(
    model: Model, inference: Inference, model_id: str, request_id: str, limits: Limits
) -> tuple[bytes, bytes | None]:
    """The JSON part of the response, and the raw tensors that follow it, if any."""
    predicted = predict(
        model, inference.rows.X, limits, probabilities="predict_proba" in inference.binary
    )
    tensors = {_TENSORS[name]: each for name, each in model.head.results(predicted).items()}
    types, outputs, raw = _output_types(model), [], []
    for name, binary in inference.binary.items():
        tensor = tensors[name]
        is_list = isinstance(tensor, list)
        shape, data = ((len(tensor),), tensor) if is_list else (tensor.shape, tensor.ravel())
        output = OutputTensor(name=name, datatype=types[name], shape=shape)
        if binary:
            raw.append(tensor_bytes(data, types[name]))
            output["parameters"] = {"binary_data_size": len(raw[-1])}
        else:
            output["data"] = data
        outputs.append(output)
    identity = request_id if inference.id is None else inference.id
    header = InferenceResponse(model_name=model_id, id=identity, outputs=outputs)
    if inference.rows.warnings:
        header["parameters"] = {"warnings": " ".join(inference.rows.warnings)}
    return to_json(header), b"".join(raw) if raw else None


def read_and_answer(
    body: Buffer,
    model: Model,
    header_length: int | None,
    model_id: str,
    request_id: str,
    limits: Limits,
) -> tuple[bytes, bytes | None]:
    return answer(model, read(body, model, header_length, limits), model_id, request_id, limits)


def _output_types(model: Model) -> dict[str, Datatype]:
    types: dict[str, Datatype] = {_TENSORS[name]: "FP64" for name in model.head.outputs}
    if classes := model.head.classes:
        types["predict"] = _LABEL_TYPES[type(classes[0])]
        if types["predict"] == "INT64" and int(classes[-1]) >= 2**63:
            types["predict"] = "UINT64"
    return types


def _wanted(model: Model, request: InferenceRequest) -> dict[str, bool]:
    offered = list(_output_types(model))
    binary = (request.parameters or {}).get("binary_data_output") is True
    wanted = {}
    for index, output in enumerate(request.outputs or []):
        if output.name not in offered:
            raise InvalidInput.at(f"/outputs/{index}/name", f"This model has {listing(offered)}.")
        wanted[output.name] = (output.parameters or {}).get("binary_data", binary) is True
    return wanted or dict.fromkeys(offered, binary)


def _rows(model: Model, tensors: dict[str, NDArray[Any]]) -> Any:
    features = model.encoder.columns
    vectors = {each.columns[0] for each in model.encoder.features if each.type == "vector"}
    [(name, grid), *others] = tensors.items()
    if vectors and len(features) == 1 and not others:
        return [[cell] for cell in _cells(grid, is_vector=True)]
    is_one_of_several = len(features) > 1 and name in features and grid.size == len(grid)
    if not (others or vectors or is_one_of_several):
        if grid.ndim == 1:
            grid = grid[:, None] if len(features) == 1 else grid[None]
        return grid if grid.dtype == np.float64 else grid.tolist()
    found = locate(Names(list(tensors)), Origin(), features, model.encoder.source)
    grids = map(list(tensors.values()).__getitem__, found.positions)
    columns = [_cells(grid, name in vectors) for name, grid in zip(features, grids, strict=True)]
    if len(set(map(len, columns))) > 1:
        raise InvalidInput.at("/inputs", _ONE_VALUE_A_ROW)
    return [list(row) for row in zip(*columns, strict=True)]


def _cells(grid: NDArray[Any], is_vector: bool) -> Any:
    """One feature's tensor, row by row."""
    if is_vector:
        grid = np.atleast_2d(grid)
        return list(grid) if grid.dtype == np.float64 else grid.tolist()
    if grid.size != len(grid):
        raise InvalidInput.at("/inputs", _ONE_VALUE_A_ROW)
    return grid.ravel().tolist()
