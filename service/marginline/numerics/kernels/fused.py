"""One RBF sum, 2 ** (rows @ vectors.T) @ weights, in a single compiled pass.

This is nearly all the work of a fit and of a two-class prediction. Keeping the exponents in the
first-level cache makes it about 1.5 times as quick as a matrix product followed by `exp2`.
"""

from collections.abc import Callable

import numpy as np

from marginline.numerics.arrays import Floats, Matrix, is_sparse
from marginline.numerics.compiled import vectorised
from marginline.numerics.kernels.loops import Parts, exp2, parts
from marginline.numerics.simd import WIDTH, load, multiply_add, spread, store

_RUN = 256  # dense vectors whose exponents are held at once
_GROUP = 4 * WIDTH  # sparse vectors that are made dense at once


def rbf_adder(vectors: Matrix, weights: Floats) -> Callable[[Floats, Matrix], None]:
    """A function that adds the sum at some rows, sparse if `vectors` is, to its first argument."""
    count, terms = vectors.shape
    weights = weights.copy()  # contiguous and writable, so that one signature is compiled
    if is_sparse(vectors):
        packed = parts(vectors.tocsr())
        return lambda out, rows: _add_sparse(out, parts(rows), packed, weights, terms)
    padded = np.zeros((-(-count // WIDTH), WIDTH, terms))
    padded.reshape(-1, terms)[:count] = vectors
    panels = padded.transpose(0, 2, 1).ravel()
    return lambda out, rows: _add_dense(out, rows, panels, weights)


@vectorised
def _add_dense(out: Floats, rows: Floats, vectors: Floats, weights: Floats) -> None:
    """Four rows meet eight vectors at a time. `vectors` is (count / 8, terms, 8), flat."""
    count, terms = rows.shape
    exponents = np.empty((4, _RUN))
    for first in range(0, len(weights), _RUN):
        run = weights[first : first + _RUN]
        for row in range(0, count, 4):
            r0, r1 = np.uint64(row), np.uint64(min(row + 1, count - 1))
            r2, r3 = np.uint64(min(row + 2, count - 1)), np.uint64(min(row + 3, count - 1))
            for vector in range(0, len(run), WIDTH):
                e0 = e1 = e2 = e3 = spread(0.0)
                for term in range(terms):
                    values = load(vectors, (first + vector) * terms + term * WIDTH)
                    e0 = multiply_add(spread(rows[r0, term]), values, e0)
                    e1 = multiply_add(spread(rows[r1, term]), values, e1)
                    e2 = multiply_add(spread(rows[r2, term]), values, e2)
                    e3 = multiply_add(spread(rows[r3, term]), values, e3)
                store(exponents, vector, e0)
                store(exponents, vector + _RUN, e1)
                store(exponents, vector + 2 * _RUN, e2)
                store(exponents, vector + 3 * _RUN, e3)
            for k in range(min(4, count - row)):
                out[row + k] += _weighted(exponents, k, run)


@vectorised
def _add_sparse(out: Floats, rows: Parts, vectors: Parts, weights: Floats, terms: int) -> None:
    """One row meets a group of vectors at a time."""
    starts, columns, values = rows
    vector_starts, vector_columns, vector_values = vectors
    exponents = np.empty((1, _GROUP))
    for first in range(0, len(weights), _GROUP):
        run = weights[first : first + _GROUP]
        group = np.zeros((terms, _GROUP))
        for vector in range(len(run)):
            for entry in range(vector_starts[first + vector], vector_starts[first + vector + 1]):
                group[vector_columns[entry], vector] += vector_values[entry]
        for row in range(len(out)):
            e0 = e1 = e2 = e3 = spread(0.0)
            for entry in range(starts[row], starts[row + 1]):
                value, at = spread(values[entry]), columns[entry] * _GROUP
                e0 = multiply_add(value, load(group, at), e0)
                e1 = multiply_add(value, load(group, at + WIDTH), e1)
                e2 = multiply_add(value, load(group, at + 2 * WIDTH), e2)
                e3 = multiply_add(value, load(group, at + 3 * WIDTH), e3)
            store(exponents, 0, e0)
            store(exponents, WIDTH, e1)
            store(exponents, 2 * WIDTH, e2)
            store(exponents, 3 * WIDTH, e3)
            out[row] += _weighted(exponents, 0, run)


@vectorised
def _weighted(exponents: Floats, row: int, weights: Floats) -> float:
    weighted = 0.0
    for vector in range(len(weights)):
        weighted += exp2(exponents[row, vector]) * weights[vector]
    return weighted
