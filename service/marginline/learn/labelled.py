"""The labelled rows of a table, for training on or for testing against."""

import numpy as np

from marginline.arrays import Flags, Ints
from marginline.data import Label, Table, match_class
from marginline.errors import InvalidInput, listing
from marginline.features import Encoder
from marginline.limits import Limits
from marginline.model import Rows


def labelled(codes: Ints) -> tuple[Flags, list[str]]:
    """Which rows have a label, and a warning that counts the others."""
    known = codes >= 0
    left_out = len(codes) - np.count_nonzero(known)
    return known, [f"Rows with no label were left out: {left_out:,}."] if left_out else []


def encoded(
    table: Table, numbers: Ints, codes: Ints, encoder: Encoder, limits: Limits, *, held_out: bool
) -> tuple[Rows, list[str]]:
    X, warnings = encoder.encode(table, None if len(numbers) == table.rows else numbers, limits)
    return Rows(numbers, X, codes, np.full(len(numbers), held_out)), list(warnings)


def rows_to_test(
    table: Table, label: str, classes: tuple[Label, ...], encoder: Encoder, limits: Limits
) -> tuple[Rows, list[str]]:
    """Another table's rows, in a model's own terms and classes."""
    labels = table.labels(label if label in table.names else None, limits)
    matches = [match_class(classes, each) for each in labels.classes]
    if None in matches:
        unknown = [each for each, code in zip(labels.classes, matches, strict=True) if code is None]
        raise InvalidInput(
            f"Column {labels.name!r} has classes that were not in training: {listing(unknown)}. "
            f"The model knows {listing(classes)}."
        )
    known, warnings = labelled(labels.codes)
    numbers = np.flatnonzero(known)
    if not len(numbers):
        raise InvalidInput(f"No row has a label in column {labels.name!r} to test against.")
    codes = np.array(matches, dtype=np.int64)[labels.codes[numbers]]
    rows, encoding = encoded(table, numbers, codes, encoder, limits, held_out=True)
    return rows, warnings + encoding
