"""Choices of rows: a validation split, folds, and the sample that a model keeps."""

import numpy as np

from marginline.errors import InvalidInput
from marginline.numerics.arrays import Flags, Floats, Ints


def by_class(codes: Ints, classes: int = 0) -> list[Ints]:
    """The rows of each class, in order."""
    counts = np.bincount(codes, minlength=classes)
    # Narrow integers get NumPy's radix sort.
    order = np.argsort(codes.astype(np.min_scalar_type(len(counts))), kind="stable")
    return np.split(order, np.cumsum(counts)[:-1])


def strata(codes: Ints, groups: Ints | None) -> tuple[Ints, Ints | slice]:
    """The class of each unit that a split keeps whole, and each row's unit.

    A unit is a row, or a group, which goes with the rarest class that it has.
    """
    if groups is None:
        return codes, slice(None)
    units = np.unique(groups, return_inverse=True)[1]
    rarest_first = np.argsort(np.bincount(codes)[codes], kind="stable")
    return codes[rarest_first[np.unique(units[rarest_first], return_index=True)[1]]], units


def latest(times: Floats, fraction: float) -> Flags:
    """At most that share of the rows, all of them later than the others."""
    kept = len(times) - int(len(times) * fraction + 1e-9)
    later: Flags = times > np.partition(times, max(kept - 1, 0))[max(kept - 1, 0)]
    return later


def folds_in_time(times: Floats, count: int) -> Ints:
    """Each row's fold, in order of time. The earliest rows get -1: they are only trained on."""
    distinct, ranks = np.unique(times, return_inverse=True)
    if len(distinct) <= count:
        raise InvalidInput.at(
            "/folds", f"{count} folds need {count + 1} different times; there are {len(distinct)}."
        )
    return ranks * (count + 1) // len(distinct) - 1


def hold_out(codes: Ints, fraction: float, seed: int) -> Flags:
    """Rounds down, so every class stays in training and a handful of rows is not split at all."""
    counts = np.bincount(codes)
    held = np.floor(counts * fraction + 1e-9).astype(np.int64)
    return _draw(codes, np.minimum(held, np.maximum(counts - 1, 0)), seed)


def sample(codes: Ints, size: int, seed: int) -> Flags:
    """At most `size` rows. A tenth is shared evenly, so that rare classes show."""
    counts = np.bincount(codes)
    if len(codes) <= size:
        return np.ones(len(codes), dtype=bool)
    even = np.minimum(counts, max(size // (10 * len(counts)), 1))
    rest = counts - even
    return _draw(codes, even + rest * max(size - even.sum(), 0) // max(rest.sum(), 1), seed)


def folds(codes: Ints, count: int, seed: int, what: str = "rows") -> Ints:
    """Each row's fold. The only row of a class gets -1: it is always trained on."""
    random = np.random.default_rng(seed)
    shuffled = [random.permutation(rows) for rows in by_class(codes) if len(rows) > 1]
    dealt = sum(map(len, shuffled))
    if dealt < count:
        raise InvalidInput.at(
            "/folds", f"{count} folds need as many {what} that can be held out; there are {dealt}."
        )
    assigned = np.full(len(codes), -1)
    assigned[np.concatenate(shuffled)] = np.arange(dealt) % count
    return assigned


def _draw(codes: Ints, sizes: Ints, seed: int) -> Flags:
    random = np.random.default_rng(seed)
    drawn = np.zeros(len(codes), dtype=bool)
    if sizes.any():
        for rows, size in zip(by_class(codes), sizes, strict=True):
            drawn[random.choice(rows, size, replace=False, shuffle=False)] = True
    return drawn
