"""The one way that functions are compiled: once, cached on disk, and free of the GIL."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums, while infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


def compiled(function: Function) -> Function:
    """Compile with IEEE arithmetic, in the order written."""
    return _compile(function)


def vectorised(function: Function) -> Function:
    """Compile with leave to reorder arithmetic."""
    return _compile(function, fastmath=_FAST_MATH)


def inlined(function: Function) -> Function:
    """For code that allocates nothing: compile with no counting of references, which is slow.

    Its arithmetic is that of its callers, which must all be `compiled` or all `vectorised`.
    """
    return _compile(function, forceinline=True, _nrt=False)


def in_place(function: Function) -> Function:
    """As `vectorised`, for short steps that allocate nothing, and so need count no references."""
    return _compile(function, fastmath=_FAST_MATH, _nrt=False)


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """Read-only and in C order, so that one compiled signature serves whoever owns the array."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _compile(function: Function, **options: Any) -> Function:
    compile_ = numba.njit(cache=True, nogil=True, error_model="numpy", **options)
    return cast(Function, compile_(function))
