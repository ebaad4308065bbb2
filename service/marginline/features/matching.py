"""The one rule by which a table's columns are matched to a model's features and label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from marginline.data.cells import Origin
from marginline.data.names import Names
from marginline.data.table import Table
from marginline.data.values import counted, folded, shown
from marginline.errors import InvalidInput, listing
from marginline.numerics.arrays import Ints, is_sparse


@dataclass(frozen=True, eq=False)
class Source:
    """The shape of the table that a model was trained on."""

    width: int
    positions: Ints  # of the features
    label_position: int | None
    sparse: bool
    nameless: tuple[str, ...]  # the features that had no name, beside columns that had one
    units_row: dict[str, str]  # by feature

    @classmethod
    def of(cls, table: Table, positions: Ints, label: str | None) -> Self:
        names, origin = table.names, table.origin
        nameless = [] if origin.positional else sorted(origin.nameless)
        made_up = tuple(names[at] for at in compress(nameless, np.isin(nameless, positions)))
        units_row = _units_row(origin, (names[at] for at in positions), positions)
        label_at = None if label is None else table.index.exact[label]
        return cls(len(names), positions, label_at, is_sparse(table.block), made_up, units_row)


class Reading(NamedTuple):
    """One way in which columns that have no names can be a model's."""

    description: str
    width: int
    positions: Ints
    label: int | None


class Match(NamedTuple):
    positions: Ints  # of the features; -1 for an index that a sparse table never mentions
    label: int | None
    warnings: list[str]


def match(table: Table, features: Sequence[str], label: str | None, source: Source) -> Match:
    origin = table.origin
    sparse = source.sparse and is_sparse(table.block)
    reading = locate(table.index, origin, features, source, absent_is_zero=sparse)
    _refuse_new_units_row(origin, features, reading.positions, source)
    warnings = _unknown_indexes(table, reading.positions, source) if sparse else []
    own = None if table.label is None else table.index.exact[table.label]
    if not origin.positional:
        named = None if label is None else table.index.find(label)
        labels = [None if named in origin.nameless else named, own]
    elif origin.is_matrix:
        labels = [reading.label, own]
        warnings += _other_order(reading, features, source)
    else:
        _refuse_label_as_feature(table, own, reading)
        labels = [reading.label, own if source.label_position is None else None]
    free = (at for at in labels if at is not None and at not in reading.positions)
    return Match(reading.positions, next(free, None), warnings)


def locate(
    columns: Names,
    origin: Origin,
    features: Sequence[str],
    source: Source,
    absent_is_zero: bool = False,
) -> Reading:
    """Where the features are. This needs no cells, so a reader can ask before it has them."""
    if origin.positional:
        return _by_position(len(columns.names) - len(origin.nameless), origin, features, source)
    # A name that we made up is only a position, unless training had the same gap in its header.
    made_up = {at for at in origin.nameless if columns.names[at] not in source.nameless}
    found = map(columns.exact.get if absent_is_zero else columns.find, features)
    positions = np.array([-1 if at is None or at in made_up else at for at in found])
    if positions.min() < 0 and not absent_is_zero:
        raise InvalidInput(
            f"The model needs {listing(list(compress(features, positions < 0)))}, "
            f"which the data lacks. Its columns are {listing(columns.names)}."
        )
    return Reading("by name", len(columns.names), positions, None)


def _by_position(width: int, origin: Origin, features: Sequence[str], source: Source) -> Reading:
    readings = _readings(features, source)
    fitting = [each for each in readings if each.width == width]
    differ = any((each.positions != fitting[0].positions).any() for each in fitting[1:])
    # A JSON X is in the order of the features by definition.
    if fitting and (origin.is_matrix or not differ):
        return fitting[0]
    found = f"The data has {counted(width, 'column')} and no header"
    if fitting:
        ways = " or ".join(each.description for each in fitting)
        raise InvalidInput(f"{found}, so it could hold {ways}. Name the columns in a first row.")
    ways = "; or ".join(f"{each.width:,}, {each.description}" for each in readings)
    raise InvalidInput(f"{found}. The model takes {ways}. Send one of these, or name the columns.")


def _readings(features: Sequence[str], source: Source) -> list[Reading]:
    count, positions, label = len(features), source.positions, source.label_position
    readings = [
        Reading(f"the features in order ({listing(features)})", count, np.arange(count), None),
        Reading("the columns of the training data", source.width, positions, label),
    ]
    if label is not None:
        description = "the columns of the training data without its label"
        closed_up = positions - (positions > label)
        readings.append(Reading(description, source.width - 1, closed_up, None))
    return readings


def _other_order(reading: Reading, features: Sequence[str], source: Source) -> list[str]:
    if len(features) != reading.width or (np.diff(source.positions) > 0).all():
        return []
    return [
        f"X was read in the order of the model's features, {listing(features)}, which is not that "
        "of the training data. To send another order, name its columns with `features`."
    ]


def _refuse_label_as_feature(table: Table, own: int | None, reading: Reading) -> None:
    """With no header the last column is the label by default. Any other was chosen."""
    if own is not None and own != len(table.names) - 1 and own in reading.positions:
        raise InvalidInput(
            f"The data has no header, and its label is {shown(table.label)}, but read as "
            f"{reading.description} that column is a feature. Name the columns in a first row."
        )


def _units_row(origin: Origin, features: Iterable[str], positions: Ints) -> dict[str, str]:
    cells = dict(enumerate(origin.units_row))
    places = zip(features, positions, strict=True) if cells else ()
    return {name: cells[at] for name, at in places if cells.get(at)}


def _refuse_new_units_row(
    origin: Origin, features: Sequence[str], positions: Ints, source: Source
) -> None:
    """Such a row was passed over, but it may be a row that is owed a result, or other units."""
    for name, cell in _units_row(origin, features, positions).items():
        if folded(cell) != folded(known := source.units_row.get(name, "")):
            had = f"had {shown(known)} there" if known else "had no row of units"
            raise InvalidInput(
                f"The row below the header has {shown(cell)} in column {shown(name)}, and the "
                f"training data {had}. Correct that row, or remove it."
            )


def _unknown_indexes(table: Table, positions: Ints, source: Source) -> list[str]:
    as_in_training = len(table.names) == source.width and (positions == source.positions).all()
    if as_in_training or not len(unknown := np.setdiff1d(table.block.indices, positions)):
        return []
    names = listing([table.names[at] for at in unknown])
    return [f"These are not features of the model, and were ignored: {names}."]
