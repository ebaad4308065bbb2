"""The columns of a feature with many categories.

No row has two of them, so their part of Aᵀ D A is diagonal and needs no factorisation.
"""

from typing import NamedTuple

import numpy as np

from marginline.numerics.arrays import Floats
from marginline.numerics.compiled import compiled
from marginline.solvers.linear.mirrored import stored_rows
from marginline.solvers.linear.problem import SignedRows
from marginline.solvers.linear.sparse import Indices, SparseRows, Starts

# Fewer columns are factorised quickly enough, and more others leave too much to factorise.
_LEAST_WIDTH, _MOST_OTHERS, _MOST_CELLS = 100, 400, 1 << 23


class Products(NamedTuple):
    """Aᵀ D A in three parts."""

    diagonal: Floats  # (categories,)
    cross: Floats  # (categories, others)
    others: Floats  # (others, others); the lower triangle is filled


def category_columns(signed: SignedRows) -> slice | None:
    """The longest run of columns of which no row has two, if it leaves few others."""
    rows = stored_rows(signed)
    if not isinstance(rows, SparseRows) or rows.width <= _LEAST_WIDTH:
        return None
    first, stop = _longest_run(rows.starts, rows.indices, rows.width)
    others = rows.width - (stop - first)
    most = min(_MOST_OTHERS, rows.count, 2 * (stop - first), _MOST_CELLS // rows.width)
    return slice(first, stop) if others <= most else None


def category_products(rows: SparseRows, run: slice, weights: Floats) -> Products:
    return _products(*rows.by_rows(), weights, run.start, run.stop, rows.width)


@compiled
def _longest_run(starts: Starts, indices: Indices, width: int) -> tuple[int, int]:
    earliest = np.zeros(width, np.int64)  # where a run that holds this column may begin
    for row in range(len(starts) - 1):
        columns = indices[starts[row] : starts[row + 1]]
        for at in range(1, len(columns)):
            earliest[columns[at]] = max(earliest[columns[at]], columns[at - 1] + 1)
    first, longest = 0, (0, 0)
    for column in range(width - 1):
        first = max(first, earliest[column])
        if column + 1 - first > longest[1] - longest[0]:
            longest = first, column + 1
    return longest


@compiled
def _products(
    starts: Starts,
    indices: Indices,
    values: Floats,
    weights: Floats,
    first: int,
    stop: int,
    width: int,
) -> Products:
    size, rest = stop - first, width - (stop - first)
    diagonal, cross, others = np.zeros(size), np.zeros((size, rest)), np.zeros((rest, rest))
    places, cells = np.empty(rest, np.uint32), np.empty(rest)
    for row in range(len(weights)):
        count, category, value = 0, 0, 0.0
        for at in range(starts[row], starts[row + 1]):
            column = int(indices[at])
            if first <= column < stop:
                category, value = column - first, values[at]
            else:
                places[count] = column if column < first else column - size
                cells[count] = values[at]
                count += 1
        diagonal[category] += weights[row] * value * value
        for one in range(count):
            share = weights[row] * cells[one]
            cross[category, places[one]] += share * value
            for other in range(one + 1):
                others[places[one], places[other]] += share * cells[other]
    return Products(diagonal, cross, others)
