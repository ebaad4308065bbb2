"""Array types, and the binary form of a JSON tree that has arrays for leaves.

Pydantic can validate and dump these types, so a dataclass made of them needs no code of its own
to be stored, exported or checked on import.
"""

import math
import struct
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import GetPydanticSchema, WithJsonSchema
from pydantic_core import core_schema
from scipy.sparse import csr_array, vstack

Buffer: TypeAlias = bytes | bytearray | memoryview

_ALIGNMENT = 64
_HEADER_LENGTH = struct.Struct("<Q")


def _array(dtype: type[np.generic], value: object) -> NDArray[Any]:
    array = np.asarray(value)
    if array.size and not np.can_cast(array.dtype, dtype):
        raise ValueError(f"expected an array of {np.dtype(dtype).name}")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError("expected finite numbers")
    return np.asarray(array, dtype=dtype, order="C")


def _matrix(value: Any) -> Any:
    if not isinstance(value, dict):
        return _array(np.float64, value)
    if value.keys() != {"shape", "indptr", "indices", "values"}:
        raise ValueError("a sparse matrix has shape, indptr, indices and values")
    shape, indptr, indices = (
        _array(np.int64, value[key]) for key in ("shape", "indptr", "indices")
    )
    if shape.shape != (2,) or indptr.ndim != 1 or (np.diff(indptr) < 0).any():
        raise ValueError("a sparse matrix has two dimensions, and rows in order")
    matrix = csr_array((_array(np.float64, value["values"]), indices, indptr), shape=tuple(shape))
    matrix.check_format(full_check=True)
    return matrix


def _matrix_tree(X: Any) -> Any:
    if isinstance(X, np.ndarray):
        return X
    return {"shape": X.shape, "indptr": X.indptr, "indices": X.indices, "values": X.data}


def _schema(validate: Callable[[Any], Any], dump: Callable[[Any], Any]) -> GetPydanticSchema:
    serializer = core_schema.plain_serializer_function_ser_schema(dump)
    schema = core_schema.no_info_plain_validator_function(validate, serialization=serializer)
    return GetPydanticSchema(lambda *_: schema)


_NESTED_LISTS = WithJsonSchema({"type": "array", "items": {}})

Floats: TypeAlias = Annotated[
    NDArray[np.float64], _schema(partial(_array, np.float64), np.asarray), _NESTED_LISTS
]
Ints: TypeAlias = Annotated[
    NDArray[np.int64], _schema(partial(_array, np.int64), np.asarray), _NESTED_LISTS
]
Flags: TypeAlias = Annotated[
    NDArray[np.bool_], _schema(partial(_array, np.bool_), np.asarray), _NESTED_LISTS
]
# Rows by terms in double precision: a C-ordered ndarray, or a SciPy `csr_array`.
Matrix: TypeAlias = Annotated[
    Any, _schema(_matrix, _matrix_tree), WithJsonSchema({"type": ["array", "object"]})
]


class Packed(NamedTuple):
    """A dataset or a model, ready to store: what clients are told of it, and the thing itself."""

    document: dict[str, Any]  # a value that is `bytes` is JSON already
    blob: Buffer


def is_sparse(X: Matrix) -> bool:
    return not isinstance(X, np.ndarray)


def dense(X: Matrix) -> Floats:
    rows: Floats = X.toarray() if is_sparse(X) else X
    return rows


def stacked(matrices: Sequence[Matrix]) -> Matrix:
    """One below another; sparse if any of them is."""
    if any(map(is_sparse, matrices)):
        return vstack([each if is_sparse(each) else csr_array(each) for each in matrices], "csr")
    return np.concatenate(matrices)


def divided(X: Matrix, divisors: Floats) -> Matrix:
    """Each column by its own divisor."""
    if is_sparse(X):
        return csr_array((X.data / divisors.take(X.indices), X.indices, X.indptr), X.shape)
    return X / divisors


def runs(starts: Ints, sizes: Ints) -> Ints:
    """The whole numbers from each start on, as many as its size, one run after another."""
    offsets: Ints = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return offsets + np.arange(len(offsets))


def pack(tree: object) -> Buffer:
    """The header's length, the header (JSON), then each array's bytes, aligned."""
    parts: list[Any] = []
    placed: dict[int, tuple[object, dict[str, Any]]] = {}
    end = 0

    def place(leaf: NDArray[Any]) -> dict[str, Any]:
        nonlocal end
        if id(leaf) in placed:  # two parts share it
            return placed[id(leaf)][1]
        array = np.asarray(leaf, dtype=leaf.dtype.newbyteorder("<"), order="C")
        start, padding = end, -array.nbytes % _ALIGNMENT
        parts.extend([array.reshape(-1).view(np.uint8), bytes(padding)])
        end += array.nbytes + padding
        placed[id(leaf)] = leaf, {"$array": [array.dtype.str, array.shape, start]}
        return placed[id(leaf)][1]

    header = orjson.dumps(tree, default=place)
    header += b" " * (-(_HEADER_LENGTH.size + len(header)) % _ALIGNMENT)
    parts[:0] = [_HEADER_LENGTH.pack(len(header)), header]
    # NumPy asks for huge pages, which makes this several times as quick as joining bytes.
    return np.concatenate([np.frombuffer(part, np.uint8) for part in parts]).data


def unpack(blob: Buffer) -> Any:
    """The tree that `pack` was given. Its arrays are views of `blob`, not copies."""
    view = memoryview(blob)
    body = _HEADER_LENGTH.size + _HEADER_LENGTH.unpack_from(view)[0]

    def restore(node: Any) -> Any:
        if isinstance(node, list):
            return [restore(item) if isinstance(item, list | dict) else item for item in node]
        if not isinstance(node, dict):
            return node
        # Users' names are keys too, so a marker is known by its whole form.
        match node:
            case {"$array": [str(dtype), list(shape), int(start)]}:
                return np.frombuffer(view, dtype, math.prod(shape), body + start).reshape(shape)
        return {key: restore(value) for key, value in node.items()}

    return restore(orjson.loads(view[_HEADER_LENGTH.size : body]))
