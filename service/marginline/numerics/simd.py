"""Eight doubles as one value, for compiled loops too short or too nested to be vectorised for us.

LLVM maps them to whatever registers the processor has. Nothing here checks an index.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

WIDTH = 8

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INT = ir.IntType(32)


class _EightDoubles(types.Type):  # type: ignore[misc]
    """Numba's name for `_VECTOR`."""


_EIGHT = _EightDoubles("EightDoubles")
register_model(_EightDoubles)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _operation(returns: Any, *types_: Any, emit: Any) -> Any:
    """What Numba wants of an intrinsic. `emit` is given an array as the address of its data."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        result = emit(builder, *operands)
        return context.get_dummy_value() if returns is types.void else result

    return returns(*types_), generate


def _call(builder: Any, name: str, returns: Any, *values: Any, **flags: Any) -> Any:
    prototype = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(get_or_insert_function(builder.module, prototype, name), values, **flags)


def _address(builder: Any, data: Any, index: Any, kind: Any = _VECTOR) -> Any:
    return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())


def _repeat(builder: Any, value: Any) -> Any:
    empty = ir.VectorType(value.type, WIDTH)(None)
    first = builder.insert_element(empty, value, _INT(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INT, WIDTH)(None))


@intrinsic  # type: ignore[untyped-decorator]
def spread(_: Any, value: Any) -> Any:
    """`value` in all eight places."""
    return _operation(_EIGHT, types.float64, emit=_repeat)


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, start: Any) -> Any:
    def emit(builder: Any, data: Any, start: Any) -> Any:
        return builder.load(_address(builder, data, start), align=8, typ=_VECTOR)

    return _operation(_EIGHT, array, types.int64, emit=emit)


@intrinsic  # type: ignore[untyped-decorator]
def load_first(_: Any, array: Any, start: Any, count: Any) -> Any:
    """Only `count` values are read, and the rest are 0."""

    def emit(builder: Any, data: Any, start: Any, count: Any) -> Any:
        places = ir.VectorType(count.type, WIDTH)(list(range(WIDTH)))
        mask = builder.icmp_signed("<", places, _repeat(builder, count))
        operands = _address(builder, data, start), _INT(8), mask, _VECTOR(None)
        return _call(builder, f"llvm.masked.load.v{WIDTH}f64.p0", _VECTOR, *operands)

    return _operation(_EIGHT, array, types.int64, types.int64, emit=emit)


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    def emit(builder: Any, data: Any, start: Any, vector: Any) -> None:
        builder.store(vector, _address(builder, data, start), align=8)

    return _operation(types.void, array, types.int64, _EIGHT, emit=emit)


@intrinsic  # type: ignore[untyped-decorator]
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a · b + c."""

    def emit(builder: Any, *operands: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.v{WIDTH}f64", _VECTOR, *operands)

    return _operation(_EIGHT, _EIGHT, _EIGHT, _EIGHT, emit=emit)


@intrinsic  # type: ignore[untyped-decorator]
def total(_: Any, vector: Any) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        name, double = f"llvm.vector.reduce.fadd.v{WIDTH}f64", ir.DoubleType()
        return _call(builder, name, double, double(-0.0), vector, fastmath=("reassoc",))

    return _operation(types.float64, _EIGHT, emit=emit)


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start bringing `array[index]` into the cache. An index past the end is harmless."""

    def emit(builder: Any, data: Any, index: Any) -> None:
        address = _address(builder, data, index, ir.IntType(8))
        read, keep, as_data = _INT(0), _INT(3), _INT(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, read, keep, as_data)

    return _operation(types.void, array, types.int64, emit=emit)
