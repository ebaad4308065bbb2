"""The rows that are held on the margin, and the step to the best plane that keeps them there.

They are independent, so there are never more of them than the plane has numbers. Their products
are kept factorised as rows come and go.
"""

import math
from typing import NamedTuple

import numpy as np

from marginline.numerics.arrays import Floats, Ints
from marginline.numerics.compiled import compiled, in_place

# A row with less than this share of its square outside the span of the others depends on them.
_INDEPENDENT = 1e-13
# A move with less than this share of the squares that it was made from has lost too many digits.
_CANCELLED = 1e-6
_MOST_REFINEMENTS = 2


class FreeRows(NamedTuple):
    """Each array but `size` has room for as many rows as there can be."""

    size: Ints  # (1,)
    numbers: Ints
    rows: Floats  # signed, and ending in their signs
    alpha: Floats
    lower: Floats  # L, where L Lᵀ holds the rows' products
    bias_weight: float  # of the signs in those products, to make them as large as the terms
    scratch: Floats  # (2, room)


@compiled
def no_free_rows(width: int, bias_weight: float) -> FreeRows:
    size, numbers = np.zeros(1, np.int64), np.empty(width, np.int64)
    rows, lower = np.empty((width, width)), np.empty((width, width))
    return FreeRows(size, numbers, rows, np.empty(width), lower, bias_weight, np.empty((2, width)))


@in_place
def hold(free: FreeRows, columns: Floats, number: int) -> bool:
    """Add a row of the problem, unless it depends on those held already."""
    new, rows, lower, terms = free.size[0], free.rows, free.lower, len(columns) - 1
    for term in range(terms + 1):
        rows[new, term] = columns[term, number]
    square = left = 0.0
    for i in range(new + 1):
        square = free.bias_weight * rows[new, terms] * rows[i, terms]
        for term in range(terms):
            square += rows[new, term] * rows[i, term]
        left = square
        for j in range(i):
            left -= lower[new, j] * lower[i, j]
        lower[new, i] = left / lower[i, i] if i < new else math.sqrt(left)
    free.numbers[new], free.alpha[new] = number, 0.0
    free.size[0] += 1
    return left > _INDEPENDENT * square


@in_place
def release(free: FreeRows, place: int) -> None:
    """Remove a row. Those after it move up, and Givens rotations make L triangular again."""
    free.size[0] -= 1
    size, lower = free.size[0], free.lower
    for i in range(place, size):
        free.numbers[i], free.alpha[i] = free.numbers[i + 1], free.alpha[i + 1]
        for j in range(len(lower)):
            free.rows[i, j], lower[i, j] = free.rows[i + 1, j], lower[i + 1, j]
    for j in range(place, size):
        length = math.sqrt(lower[j, j] ** 2 + lower[j, j + 1] ** 2)
        cosine, sine = lower[j, j] / length, lower[j, j + 1] / length
        for i in range(j, size):
            this, following = lower[i, j], lower[i, j + 1]
            lower[i, j] = cosine * this + sine * following
            lower[i, j + 1] = cosine * following - sine * this


@in_place
def step_to_best(
    free: FreeRows, targets: Floats, plane: Floats, pull: Floats, move: Floats
) -> None:
    """Set `move` and `free.alpha` so that Aᵀα = (w, 0), with the free rows at their targets.

    `pull` is the other rows' part of Aᵀα.
    """
    for _ in range(_MOST_REFINEMENTS):
        excess = _correct(free, targets, plane, pull, move)
        if squared_norm(move) > _CANCELLED * excess:
            break


@in_place
def squared_norm(plane: Floats) -> float:
    """Of all but the last number, which goes with the bias."""
    total = 0.0
    for term in range(len(plane) - 1):
        total += plane[term] ** 2
    return total


@in_place
def _correct(free: FreeRows, targets: Floats, plane: Floats, pull: Floats, move: Floats) -> float:
    """Solve for the changes, and so mend earlier rounding. Returns the first |Aᵀα − w|²."""
    size, rows, lower, terms = free.size[0], free.rows, free.lower, len(plane) - 1
    for term in range(terms):
        move[term] = pull[term] - plane[term]
    move[terms] = pull[terms]
    _add_rows(move, rows, free.alpha, size)
    excess, imbalance = squared_norm(move), move[terms]

    # With L⁻¹ of the shortfalls and of the signs, the bias's change is one division.
    changes, signs = free.scratch[0], free.scratch[1]
    along, signs_square = imbalance, 0.0
    for i in range(size):
        sign = rows[i, terms]
        shortfall = targets[free.numbers[i]] - sign * (plane[terms] + free.bias_weight * imbalance)
        for term in range(terms):
            shortfall -= rows[i, term] * (plane[term] + move[term])
        for j in range(i):
            shortfall -= lower[i, j] * changes[j]
            sign -= lower[i, j] * signs[j]
        changes[i], signs[i] = shortfall / lower[i, i], sign / lower[i, i]
        along += changes[i] * signs[i]
        signs_square += signs[i] ** 2
    shift = along / signs_square if size else 0.0
    for i in range(size):
        changes[i] -= shift * signs[i]
    for i in range(size - 1, -1, -1):
        change = changes[i] = changes[i] / lower[i, i]
        free.alpha[i] += change
        for j in range(i):
            changes[j] -= lower[i, j] * change
    _add_rows(move, rows, changes, size)
    move[terms] = shift
    return excess


@in_place
def _add_rows(total: Floats, rows: Floats, factors: Floats, count: int) -> None:
    for i in range(count):
        factor = factors[i]
        for term in range(len(total)):
            total[term] += factor * rows[i, term]
