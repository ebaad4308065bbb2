"""A tensor's values, as the Open Inference Protocol writes them: in JSON, or as raw bytes."""

import math
import struct
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marginline.errors import InvalidInput
from marginline.limits import Limits
from marginline.schemas.inference import (
    InputTensor,
)

_TEXT_LENGTH = struct.Struct("<I")


def read_tensor(
    tensor: InputTensor, raw: memoryview, pointer: str, limits: Limits
) -> tuple[NDArray[Any], memoryview]:
    """The tensor's values, and the raw bytes that are left."""
    count = math.prod(tensor.shape)
    limits.check("max_rows", tensor.shape[0], "rows")
    limits.check("max_features", math.prod(tensor.shape[1:]), "columns")
    size = (tensor.parameters or {}).get("binary_data_size")
    if size is None:
        values = _from_json(tensor.data, tensor.datatype, pointer)
    elif type(size) is int and 0 <= size <= len(raw):
        values, raw = _from_bytes(raw[:size], tensor.datatype, pointer), raw[size:]
    else:
        raise InvalidInput.at(
            f"{pointer}/parameters/binary_data_size",
            f"{len(raw)} bytes follow the JSON, whose length is Inference-Header-Content-Length.",
        )
    if values.size != count or not count:
        raise InvalidInput.at(
            f"{pointer}/shape", f"{tensor.shape} must hold some values, and {values.size} came."
        )
    return values.reshape(tensor.shape), raw


def _from_json(data: Any, datatype: str, pointer: str) -> NDArray[Any]:
    if not isinstance(data, list):
        raise InvalidInput.at(f"{pointer}/data", "Expected a list of values.")
    if data and all(isinstance(row, list) and len(row) == len(data[0]) for row in data):
        data = [cell for row in data for cell in row]
    plain = datatype.startswith("FP") and set(map(type, data)) <= {int, float}
    return np.fromiter(data, np.float64 if plain else object, len(data))


def _from_bytes(raw: memoryview, datatype: str, pointer: str) -> NDArray[Any]:
    try:
        values = _texts(raw) if datatype == "BYTES" else np.frombuffer(raw, _dtype(datatype))
    except (ValueError, struct.error):
        raise InvalidInput.at(pointer, f"The bytes are not whole {datatype} values.") from None
    if values.dtype.kind != "f":
        return values
    if not np.isfinite(values).all():
        raise InvalidInput.at(pointer, f"Value {np.isfinite(values).argmin()} is not finite.")
    return np.require(values, np.float64, "A")


def _texts(raw: memoryview) -> NDArray[Any]:
    texts, end = [], 0
    while end < len(raw):
        start = end + _TEXT_LENGTH.size
        end = start + _TEXT_LENGTH.unpack_from(raw, end)[0]
        texts.append(str(raw[start:end], "utf-8"))
    if end > len(raw):
        raise ValueError("the last text is cut short")
    return np.array(texts, dtype=object)


def tensor_bytes(data: Any, datatype: str) -> bytes:
    if datatype != "BYTES":
        return np.asarray(data, _dtype(datatype)).tobytes()
    return b"".join(_TEXT_LENGTH.pack(len(text)) + text for text in map(str.encode, data))


@cache
def _dtype(datatype: str) -> np.dtype[Any]:
    return np.dtype(datatype.lower().replace("fp", "float")).newbyteorder("<")
