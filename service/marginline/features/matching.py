"""Finding a model's features among the columns of another table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marginline.arrays import Ints
from marginline.data.names import Names
from marginline.data.values import counted
from marginline.errors import InvalidInput, listing


@dataclass(frozen=True, eq=False)
class Source:
    """The shape of the table that a model was trained on."""

    width: int
    positions: Ints  # (features,)
    sparse: bool


def locate(
    features: Sequence[str], source: Source, columns: Names, unnamed: int
) -> tuple[Ints, list[str]]:
    """The position of each feature, and any warning about how it was found."""
    if unnamed:
        return _by_position(features, source, columns, unnamed)
    return _by_name(features, columns), []


def _by_name(features: Sequence[str], columns: Names) -> Ints:
    found = [columns.find(name) for name in features]
    if None in found:
        lacking = [name for name, at in zip(features, found, strict=True) if at is None]
        raise InvalidInput(
            f"The model needs {listing(lacking)}, which the data lacks. "
            f"Its columns are {listing(columns.names)}."
        )
    return np.array(found, np.int64)


def _by_position(
    features: Sequence[str], source: Source, columns: Names, width: int
) -> tuple[Ints, list[str]]:
    """For `width` columns with no names: as in training, or the features alone."""
    if width == source.width:
        return source.positions, []
    if width == len(features):
        own_names = all(name in columns.exact for name in features)
        return (_by_name(features, columns) if own_names else np.arange(width)), []
    if width == len(features) + 1 == len(columns.names):
        warning = "The data has no header and one column too many, so the last was not used."
        return np.arange(width - 1), [warning]
    raise InvalidInput(
        f"The data has {counted(width, 'column')} and no header, but the model has "
        f"{counted(len(features), 'feature')}: {listing(features)}. "
        "Send those in that order, or name the columns."
    )
