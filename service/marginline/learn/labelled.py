"""The labelled rows of a table, for training on or for testing against."""

from difflib import get_close_matches

import numpy as np

from marginline.data import Label, Table, match_class
from marginline.data.values import shown
from marginline.errors import InvalidInput, listing
from marginline.features import Encoder, match
from marginline.limits import Limits
from marginline.model import Rows
from marginline.numerics.arrays import Flags, Ints


def labelled(codes: Ints) -> tuple[Flags, list[str]]:
    """Which rows have a label, and a warning that counts the others."""
    known = codes >= 0
    left_out = len(codes) - np.count_nonzero(known)
    return known, [f"Rows with no label were left out: {left_out:,}."] if left_out else []


def rows_to_test(
    table: Table, label: str, classes: tuple[Label, ...], encoder: Encoder, limits: Limits
) -> tuple[Rows, list[str]]:
    """Another table's rows, in a model's own terms and classes."""
    found = match(table, encoder.columns, label, encoder.source)
    if found.label is None:
        raise InvalidInput(
            f"The data has no label to test against: the model predicts {label!r}, and no column "
            f"but a feature could be that. The columns are {listing(table.names)}."
        )
    labels = table.labels(table.names[found.label], limits)
    matches = [match_class(classes, each) for each in labels.classes]
    if None in matches:
        unknown = [each for each, code in zip(labels.classes, matches, strict=True) if code is None]
        raise InvalidInput(
            f"Column {labels.name!r} has classes that were not in training: {listing(unknown)}. "
            f"The model knows {listing(classes)}.{_near_match(unknown[0], classes)}"
        )
    known, warnings = labelled(labels.codes)
    numbers = np.flatnonzero(known)
    if not len(numbers):
        raise InvalidInput(f"No row has a label in column {labels.name!r} to test against.")
    codes = np.array(matches, dtype=np.int64)[labels.codes[numbers]]
    X, more = encoder.encode_new(table, found.positions, None if known.all() else numbers, limits)
    return Rows(numbers, X, codes, np.full(len(numbers), True)), found.warnings + warnings + more


def _near_match(unknown: Label, classes: tuple[Label, ...]) -> str:
    near = get_close_matches(str(unknown)[:200], [str(each)[:200] for each in classes], 1, 0.75)
    return f" Is {shown(unknown)} meant as {shown(near[0])}? Then correct it." if near else ""
