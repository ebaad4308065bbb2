"""The perceptron's compiled loops: a shuffle, an epoch, and the error after it."""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from marginline.arrays import Floats, Ints, Matrix, is_sparse
from marginline.compiled import compiled, vectorised
from marginline.kernels.loops import exp2, parts

Starts = NDArray[np.uint64] | None
Columns = NDArray[np.uint32] | None

_CHUNK = 256  # rows whose outputs are formed together
_AHEAD = 16  # rows between a prefetch and its use
_LOG2_E = 1 / math.log(2)
_u = np.uint64  # an unsigned index spares a test for a negative one


class Examples(NamedTuple):
    """Labelled rows as the loops take them. Numba compiles apart the dense and sparse cases."""

    starts: Starts  # None for dense rows, like `columns`
    columns: Columns
    values: Floats  # flat
    codes: NDArray[np.uint16]
    row_weights: Floats  # empty if all are 1


def examples(X: Matrix, codes: Ints, row_weights: Floats | None = None) -> Examples:
    starts, columns, values = parts(X) if is_sparse(X) else (None, None, X)
    return Examples(
        starts,
        None if columns is None else _read_only(columns),
        _read_only(np.asarray(values, np.float64)),
        codes.astype(np.uint16),
        _read_only(np.asarray(() if row_weights is None else row_weights, np.float64)),
    )


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Flat too, so that all arrays of one element type share a compiled signature."""
    view = array.ravel()
    view.flags.writeable = False
    return view


@compiled
def shuffled(rows: int, key: np.uint64, epoch: int) -> NDArray[np.uint32]:
    """Fisher and Yates's shuffle, drawing from SplitMix64."""
    order = np.empty(rows, np.uint32)
    state = _mix(key + _u(epoch))
    for row in range(rows):
        state += _u(0x9E3779B97F4A7C15)
        place = ((_mix(state) >> _u(32)) * _u(row + 1)) >> _u(32)
        order[row] = order[place]
        order[place] = row
    return order


@compiled
def _mix(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> _u(30))) * _u(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> _u(27))) * _u(0x94D049BB133111EB)
    return bits ^ (bits >> _u(31))


@vectorised
def train(
    starts: Starts,
    columns: Columns,
    values: Floats,
    codes: NDArray[np.uint16],
    row_weights: Floats,
    order: NDArray[np.uint32],
    batch: int,
    rate: float,
    decay: float,
    before: Floats,
    after: Floats,
) -> None:
    """One epoch, from the weights `before` to the weights `after`."""
    rows, (units, width) = len(order), before.shape
    terms = width - 1
    steps, targets = np.empty(batch + 4), np.zeros(batch + 4)
    for unit in range(units):
        w = after[unit]
        for term in range(width):
            w[term] = before[unit, term]
        positive = unit + (units == 1)
        scale = 1.0  # W is scale · w, so that decay does not touch every weight of a sparse problem
        for first in range(0, rows, batch):
            size = min(batch, rows - first)
            for k in range(size):
                _fetch(starts, columns, values, order[_u(min(first + k + _AHEAD, rows - 1))], terms)
                row = order[_u(first + k)]
                steps[k] = scale * _score(starts, columns, values, row, w)
                targets[k] = codes[row] == positive
            scale *= 1 - decay
            if not 1e-9 < abs(scale) < 1e9:
                _multiply(w, scale)
                scale = 1.0
            factor = 2 * rate / (size * scale)
            for k in range(size):
                output = _sigmoid(steps[k])
                steps[k] = factor * (targets[k] - output) * output * (1 - output)
            for k in range(size):
                row = order[_u(first + k)]
                step = steps[k] * row_weights[row] if len(row_weights) else steps[k]
                _add(starts, columns, values, row, step, w)
        _multiply(w, scale)


@vectorised
def measure(
    starts: Starts,
    columns: Columns,
    values: Floats,
    codes: NDArray[np.uint16],
    row_weights: Floats,
    weights: Floats,
    least: Floats,
) -> float:
    """The mean error, or NaN on overflow. Fills `least` with each unit's least ±score."""
    rows, units = len(codes), len(weights)
    signed = np.empty(_CHUNK)
    error = 0.0
    for unit in range(units):
        w, positive, lowest = weights[unit], unit + (units == 1), np.inf
        for first in range(0, rows, _CHUNK):
            size = min(_CHUNK, rows - first)
            for k in range(size):
                row = _u(first + k)
                score = _score(starts, columns, values, row, w) * (2 * (codes[row] == positive) - 1)
                signed[k] = score
                if score < lowest:
                    lowest = score
            for k in range(size):
                error += _sigmoid(-signed[k]) ** 2 + 0 * signed[k]
        least[unit] = lowest
        for weight in w:
            error += 0 * weight
    return error / (rows * units)


@vectorised
def _sigmoid(score: float) -> float:
    exponent = -_LOG2_E * score
    return 1 / (1 + exp2(500.0 if exponent > 500 else exponent))


@vectorised
def _multiply(w: Floats, factor: float) -> None:
    for term in range(len(w)):
        w[term] *= factor


@vectorised
def _score(starts: Starts, columns: Columns, values: Floats, row: int, w: Floats) -> float:
    terms = _u(len(w) - 1)
    score = 0.0
    if starts is None:
        for term in range(terms):
            score += values[_u(row) * terms + term] * w[term]
    else:
        for entry in range(starts[row], starts[row + 1]):
            score += values[entry] * w[columns[entry]]
    return score + w[terms]


@vectorised
def _add(starts: Starts, columns: Columns, values: Floats, row: int, step: float, w: Floats) -> None:
    terms = _u(len(w) - 1)
    if starts is None:
        for term in range(terms):
            w[term] += step * values[_u(row) * terms + term]
    else:
        for entry in range(starts[row], starts[row + 1]):
            w[columns[entry]] += step * values[entry]
    w[terms] += step


@compiled
def _fetch(starts: Starts, columns: Columns, values: Floats, row: int, terms: int) -> None:
    if starts is None:
        for term in range(0, min(terms, 64) + 7, 8):
            _prefetch(values, row * terms + term)
    else:
        _prefetch(values, starts[row])
        _prefetch(values, starts[row] + _u(8))
        _prefetch(columns, starts[row])


@intrinsic
def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache. An index past the end is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
        prototype = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], prototype)
        builder.call(prefetch, [address, flag(0), flag(3), flag(1)])  # a read, of data, to keep

    return types.void(array, index), generate
