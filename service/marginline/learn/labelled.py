"""The labelled rows of a table, for training on or for testing against."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from marginline.data.table import Labels, Table
from marginline.errors import InvalidInput, listing
from marginline.features import Encoder, match
from marginline.learn.training_set import TrainingSet
from marginline.limits import Limits
from marginline.model import Rows
from marginline.model.heads import Head
from marginline.numerics.arrays import Flags, Ints

ReadLabels: TypeAlias = Callable[[Table, int | None, TrainingSet | Head, Limits], Labels]


def labelled(codes: Ints) -> tuple[Flags, list[str]]:
    """Which rows have a label, and a warning that counts the others."""
    known = codes >= 0
    left_out = len(codes) - np.count_nonzero(known)
    return known, [f"Rows with no label were left out: {left_out:,}."] if left_out else []


def rows_to_test(
    table: Table, read: ReadLabels, trained: TrainingSet | Head, encoder: Encoder, limits: Limits
) -> tuple[Rows, list[str]]:
    """Another table's rows, in a model's own terms and classes."""
    found = match(table, encoder.columns, trained.label, encoder.source)
    labels = read(table, found.label, trained, limits)
    known, warnings = labelled(labels.codes)
    numbers = np.flatnonzero(known)
    if not len(numbers):
        raise InvalidInput(f"No row has a label in column {labels.name!r} to test against.")
    X, more = encoder.encode_new(table, found.positions, None if known.all() else numbers, limits)
    values = None if labels.values is None else labels.values[numbers]
    rows = Rows(numbers, X, labels.codes[numbers], np.full(len(numbers), True), values)
    return rows, found.warnings + warnings + more


def label_column(table: Table, position: int | None, label: str | None) -> int:
    if position is None:
        wanted = f"the model predicts {label!r}, and " if label else ""
        raise InvalidInput(
            f"The data has no label to test against: {wanted}no column "
            f"but a feature could be that. The columns are {listing(table.names)}."
        )
    return position
