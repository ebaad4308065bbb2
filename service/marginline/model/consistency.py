"""How the parts of a model say that they do not agree, which those of an import may not."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from marginline.errors import InvalidInput
from marginline.numerics.arrays import Ints


def require(holds: bool | np.bool_, place: str, expected: str) -> None:
    if not holds:
        raise InvalidInput.at(f"/model/{place}", f"Expected {expected}.")


def require_shape(array: NDArray[Any], shape: tuple[int, ...], place: str) -> None:
    require(array.shape == shape, place, f"the shape {shape}, not {array.shape}")


def require_indexes(array: Ints, count: int, bound: int, place: str) -> None:
    require_shape(array, (count,), place)
    require(((array >= 0) & (array < bound)).all(), place, f"indexes from 0 and below {bound}")
