"""The perceptron's compiled loops: an epoch, and the error after it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marginline.numerics.arrays import Floats, Ints, Matrix, is_sparse
from marginline.numerics.compiled import compiled, frozen, inlined, vectorised
from marginline.numerics.kernels.loops import exp2, parts
from marginline.numerics.shuffle import RowOrder
from marginline.numerics.simd import (
    WIDTH,
    load,
    load_first,
    multiply_add,
    prefetch,
    spread,
    store,
    total,
)

Starts = NDArray[np.uint64] | None
Columns = NDArray[np.uint32]

_CHUNK = 256  # rows whose outputs are formed together
_AHEAD = 16  # rows between a prefetch and its use
_MOST_FETCHED = 512  # values of a row
_LOG2_E = 1 / math.log(2)
_u = np.uint64  # an unsigned index spares a test for a negative one


class Examples(NamedTuple):
    """Labelled rows as the loops take them. Numba compiles apart the dense and sparse cases."""

    starts: Starts  # None for dense rows
    columns: Columns  # empty for dense rows
    values: Floats  # row after row
    codes: NDArray[np.uint16]
    row_weights: Floats  # empty if all are 1


def examples(X: Matrix, codes: Ints, row_weights: Floats | None = None) -> Examples:
    starts, columns, values = parts(X) if is_sparse(X) else (None, np.empty(0, np.uint32), X)
    return Examples(
        starts,
        frozen(columns),
        frozen(np.asarray(values, np.float64).ravel()),
        codes.astype(np.uint16),
        frozen(np.asarray(() if row_weights is None else row_weights, np.float64)),
    )


@vectorised
def train(
    starts: Starts,
    columns: Columns,
    values: Floats,
    codes: NDArray[np.uint16],
    row_weights: Floats,
    order: RowOrder,
    batch: int,
    rate: float,
    decay: float,
    is_step: bool,
    before: Floats,
    after: Floats,
) -> None:
    """One epoch, from the weights `before` to the weights `after`."""
    rows, units, terms = len(order), len(before), before.shape[1] - 1
    steps, signs = np.zeros(batch + WIDTH), np.zeros(batch + WIDTH)
    for unit in range(units):
        w, bias, positive = _padded(before[unit]), before[unit, terms], unit + (units == 1)
        scale = 1.0  # W is scale · w, so that decay does not touch every weight of a sparse problem
        for first in range(0, rows, batch):
            size = min(batch, rows - first)
            for k in range(size):
                ahead, row = order[_u(min(first + k + _AHEAD, rows - 1))], order[_u(first + k)]
                _fetch(starts, columns, values, ahead, terms)
                prefetch(codes, ahead)
                if starts is not None:
                    prefetch(starts, order[_u(min(first + k + 2 * _AHEAD, rows - 1))])
                signs[k] = 2 * (codes[row] == positive) - 1
                steps[k] = scale * _dot(starts, columns, values, row, w, terms) + bias
            scale *= 1 - decay
            if not 1e-9 < abs(scale) < 1e9:
                for term in range(terms):
                    w[term] *= scale
                scale = 1.0
            if is_step:
                for k in range(size):
                    steps[k] = rate / (size * scale) * (int(signs[k] > 0) - int(steps[k] > 0))
            else:
                factor = 2 * rate / (size * scale)
                for k in range(-(-size // 4) * 4):  # a whole number of vectors is quicker
                    miss = _sigmoid(-signs[k] * steps[k])  # |y − o|; o (1 − o) = miss (1 − miss)
                    steps[k] = factor * signs[k] * miss * miss * (1 - miss)
            if len(row_weights):
                for k in range(size):
                    steps[k] *= row_weights[order[_u(first + k)]]
            moved = _add(starts, columns, values, order, first, size, steps, w, terms)
            bias = (1 - decay) * bias + scale * moved
        for term in range(terms):
            after[unit, term] = scale * w[term]
        after[unit, terms] = bias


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
    """The sigmoid's mean error, or NaN on overflow. Fills `least` with each unit's least ±score."""
    rows, units, terms = len(codes), len(weights), weights.shape[1] - 1
    signed = np.empty(_CHUNK)
    error = 0.0
    for unit in range(units):
        w, bias, positive = _padded(weights[unit]), weights[unit, terms], unit + (units == 1)
        lowest = np.inf
        for first in range(0, rows, _CHUNK):
            size = min(_CHUNK, rows - first)
            for k in range(size):
                sign = 2 * (codes[_u(first + k)] == positive) - 1
                score = sign * (_dot(starts, columns, values, first + k, w, terms) + bias)
                signed[k] = score
                lowest = min(lowest, score)
            for k in range(size):
                error += _sigmoid(-signed[k]) ** 2 + 0 * signed[k]  # 0 · inf is NaN
        least[unit] = lowest
        for weight in weights[unit]:
            error += 0 * weight
    return error / (rows * units)


@vectorised
def _sigmoid(score: float) -> float:
    exponent = -_LOG2_E * score
    return 1 / (1 + exp2(500.0 if exponent > 500 else exponent))


@compiled
def _padded(weights: Floats) -> Floats:
    """All but the bias, with zeros to fill the last vector of `WIDTH` values."""
    w = np.empty(len(weights) + WIDTH)
    for term in range(len(weights) - 1):
        w[term] = weights[term]
    w[len(weights) - 1 :] = 0
    return w


@inlined
def _dot(
    starts: Starts, columns: Columns, values: Floats, row: int, w: Floats, terms: int
) -> float:
    if starts is None:
        start, term = row * terms, max(terms - 1, 0) // WIDTH * WIDTH
        sums = multiply_add(
            load_first(values, start + term, terms - term), load(w, term), spread(0)
        )
        while term:
            term -= WIDTH
            sums = multiply_add(load(values, start + term), load(w, term), sums)
        return float(total(sums))
    dot = 0.0
    for entry in range(starts[row], starts[row + 1]):
        dot += values[entry] * w[columns[entry]]
    return dot


@inlined
def _add(
    starts: Starts,
    columns: Columns,
    values: Floats,
    order: RowOrder,
    first: int,
    size: int,
    steps: Floats,
    w: Floats,
    terms: int,
) -> float:
    """Add each row of a minibatch, times its step, to `w`. Returns the sum of the steps."""
    if starts is None:
        for term in range(0, terms, WIDTH):
            sums = load(w, term)
            for k in range(size):
                x = load_first(values, order[_u(first + k)] * terms + term, terms - term)
                sums = multiply_add(x, spread(steps[k]), sums)
            store(w, term, sums)
    else:
        for k in range(size):
            row, step = order[_u(first + k)], steps[k]
            for entry in range(starts[row], starts[row + 1]):
                w[columns[entry]] += step * values[entry]
    moved = 0.0
    for k in range(size):
        moved += steps[k]
    return moved


@inlined
def _fetch(starts: Starts, columns: Columns, values: Floats, row: int, terms: int) -> None:
    """Shuffled rows are far apart in memory, and waiting for them is most of an epoch."""
    if starts is None:
        _fetch_run(values, row * terms, terms, WIDTH)
    else:
        start, count = np.int64(starts[row]), np.int64(starts[row + 1] - starts[row])
        _fetch_run(values, start, count, WIDTH)
        _fetch_run(columns, start, count, 2 * WIDTH)


@inlined
def _fetch_run(
    array: NDArray[Any], start: int | np.int64, count: int | np.int64, per_line: int
) -> None:
    for offset in range(0, min(int(count), _MOST_FETCHED), per_line):
        prefetch(array, start + offset)
    prefetch(array, start + count - 1)
