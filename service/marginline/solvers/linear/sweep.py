"""The compiled steps of coordinate descent, for dense and sparse rows alike."""

from typing import NamedTuple

import numpy as np

from marginline.numerics.arrays import Floats, Ints
from marginline.numerics.compiled import vectorised
from marginline.numerics.simd import prefetch
from marginline.solvers.linear.sparse import Indices, Starts

# How many rows ahead to fetch, since the processor cannot foresee a random order, and how much.
_AHEAD, _FETCHED_CELLS = 4, 128
_ONE = np.uint64(1)


class Multipliers(NamedTuple):
    """Each array has an entry for each use of a row."""

    alpha: Floats
    earlier: Floats  # α when momentum was last added
    targets: Floats
    costs: Floats
    curvatures: Floats  # |x|² + the stiffness


class Swept(NamedTuple):
    kept: int  # how many rows are still active
    worst: float  # the largest violation met


@vectorised
def sweep(
    starts: Starts,
    indices: Indices | None,
    values: Floats,
    multipliers: Multipliers,
    active: Ints,
    plane: Floats,
    stiffness: float,
    clearance: float,
) -> Swept:
    """Give each active row in turn its best multiplier, and keep `plane` in step.

    A row that rests at a bound by more than `clearance` is dropped. The rest move up in `active`.
    """
    alpha, earlier, targets, costs, curvatures = multipliers
    stored, kept, worst = len(starts) - 1, 0, 0.0
    for place in range(len(active)):
        if place + 2 * _AHEAD < len(active):
            soon = active[place + 2 * _AHEAD]
            prefetch(starts, _stored_row(soon, stored)[0])
            for array in (alpha, earlier, targets, costs, curvatures):
                prefetch(array, soon)
            _fetch(starts, indices, values, _stored_row(active[place + _AHEAD], stored)[0])

        use = active[place]
        row, sign = _stored_row(use, stored)
        shortfall = targets[use] - sign * _margin(starts, indices, values, row, plane)
        best = min(max(alpha[use] + shortfall / curvatures[use], 0.0), costs[use])
        step = best - alpha[use]
        if step != 0:
            alpha[use] = best
            _add(starts, indices, values, row, sign * step, plane, stiffness)
            worst = max(worst, abs(shortfall))
        elif abs(shortfall) > clearance and best == earlier[use]:
            continue
        active[kept] = use
        kept += 1
    return Swept(kept, worst)


@vectorised
def coast(
    starts: Starts,
    indices: Indices | None,
    values: Floats,
    multipliers: Multipliers,
    active: Ints,
    plane: Floats,
    earlier_plane: Floats,
    momentum: float,
) -> None:
    """Carry α and w on by the share `momentum` of their last move, but not past a bound."""
    for term in range(len(plane) - 1):
        move = plane[term] - earlier_plane[term]
        earlier_plane[term] = plane[term]
        plane[term] += momentum * move
    alpha, earlier, _, costs, _ = multipliers
    for use in active:
        wanted = alpha[use] + momentum * (alpha[use] - earlier[use])
        earlier[use], alpha[use] = alpha[use], min(max(wanted, 0.0), costs[use])
        if alpha[use] != wanted:
            row, sign = _stored_row(use, len(starts) - 1)
            _add(starts, indices, values, row, sign * (alpha[use] - wanted), plane, 0.0)


@vectorised
def squared_lengths(starts: Starts, values: Floats) -> Floats:
    """|x|² of each stored row, which leaves out its sign."""
    squares = np.empty(len(starts) - 1)
    for row in range(len(squares)):
        total = 0.0
        for at in range(starts[row], starts[row + 1] - _ONE):
            total += values[at] * values[at]
        squares[row] = total
    return squares


@vectorised
def margins_of(
    starts: Starts, indices: Indices | None, values: Floats, plane: Floats, uses: int
) -> Floats:
    """A v."""
    margins = np.empty(uses)
    for use in range(uses):
        row, sign = _stored_row(use, len(starts) - 1)
        margins[use] = sign * _margin(starts, indices, values, row, plane)
    return margins


@vectorised
def combination(
    starts: Starts, indices: Indices | None, values: Floats, alpha: Floats, width: int
) -> Floats:
    """Aᵀ α."""
    total = np.zeros(width)
    for use in range(len(alpha)):
        row, sign = _stored_row(use, len(starts) - 1)
        if alpha[use] != 0:
            _add(starts, indices, values, row, sign * alpha[use], total, 1.0)
    return total


@vectorised
def _stored_row(use: int, stored: int) -> tuple[int, float]:
    """A row's second use is its mirror image."""
    return (use, 1.0) if use < stored else (use - stored, -1.0)


@vectorised
def _fetch(starts: Starts, indices: Indices | None, values: Floats, row: int) -> None:
    first = int(starts[row])
    for at in range(first, min(int(starts[row + 1]) + 7, first + _FETCHED_CELLS), 8):
        prefetch(values, at)
        if indices is not None:
            prefetch(indices, at)


@vectorised
def _margin(
    starts: Starts, indices: Indices | None, values: Floats, row: int, plane: Floats
) -> float:
    first, total = starts[row], 0.0
    for at in range(starts[row + 1] - first):
        total += values[first + at] * (plane[at] if indices is None else plane[indices[first + at]])
    return total


@vectorised
def _add(
    starts: Starts,
    indices: Indices | None,
    values: Floats,
    row: int,
    share: float,
    plane: Floats,
    stiffness: float,
) -> None:
    first, last = starts[row], starts[row + 1] - _ONE
    for at in range(last - first):
        if indices is None:
            plane[at] += share * values[first + at]
        else:
            plane[indices[first + at]] += share * values[first + at]
    plane[-1] += stiffness * share * values[last]
