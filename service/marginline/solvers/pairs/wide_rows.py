"""One pair's signed rows, in the form that a sweep takes: dense rows have no indices."""

import numpy as np

from marginline.numerics.arrays import Floats, Ints
from marginline.numerics.compiled import compiled
from marginline.solvers.linear.sparse import Indices, Starts
from marginline.solvers.pairs.batch import Batch


@compiled
def pair_rows(
    starts: Starts, indices: Indices | None, values: Floats, width: int, batch: Batch, pair: int
) -> tuple[tuple[Starts, Indices | None, Floats], Ints]:
    """From rows with the sign +1. They keep only the terms that they have, which are given too."""
    own = slice(batch.starts[pair], batch.starts[pair + 1])
    numbers, signs = batch.numbers[own], batch.signs[own]
    own_starts = np.zeros(len(numbers) + 1, np.uint64)
    for i, row in enumerate(numbers):
        own_starts[i + 1] = own_starts[i] + starts[row + 1] - starts[row]
    own_values = np.empty(own_starts[-1])
    for i, row in enumerate(numbers):
        given, signed = values[starts[row] : starts[row + 1]], own_values[own_starts[i] :]
        for at in range(len(given)):
            signed[at] = signs[i] * given[at]
    if indices is None:
        return (own_starts, indices, own_values), np.arange(width)
    own_indices, terms = _renumbered(starts, indices, width, numbers, len(own_values))
    return (own_starts, own_indices, own_values), terms


@compiled
def _renumbered(
    starts: Starts, indices: Indices, width: int, numbers: Ints, size: int
) -> tuple[Indices, Ints]:
    own_indices, places, end = np.empty(size, np.uint32), np.zeros(width + 1, np.uint32), 0
    for row in numbers:
        for at in range(starts[row], starts[row + 1]):
            own_indices[end], places[indices[at]] = indices[at], 1
            end += 1
    terms, count = np.empty(size, np.int64), 0
    for term in range(width + 1):
        if places[term]:
            terms[count], places[term] = term, count
            count += 1
    for at in range(size):
        own_indices[at] = places[own_indices[at]]
    return own_indices, terms[: count - 1]  # the last column holds the signs
