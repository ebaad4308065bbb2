"""Which columns and rows a fit can use."""

from collections.abc import Sequence

import numpy as np

from marginline.arrays import Flags, Ints
from marginline.data.names import Names
from marginline.data.table import Table
from marginline.data.values import shown
from marginline.errors import InvalidInput, listing


def choose_features(
    table: Table, label: str, features: Sequence[str] | None, exclude: Sequence[str] | None
) -> tuple[list[str], list[str]]:
    """The names of the features, and warnings about columns that were left out."""
    target = table.index.require(label, "to use as the label")
    excluded = {table.index.require(name, "to exclude") for name in exclude or ()}
    if features is None:
        wanted = [at for at in range(len(table.names)) if at != target]
    else:
        wanted = [table.index.require(name, "to use as a feature") for name in features]
        if target in wanted:
            raise InvalidInput(f"{shown(label)} is the label, so it cannot be a feature too.")
        if len(set(wanted)) < len(wanted):
            index = Names([table.names[at] for at in wanted])
            twice = next(name for at, name in enumerate(index.names) if index.exact[name] != at)
            raise InvalidInput(f"`features` names {shown(twice)} twice. Name each column once.")
    wanted = [at for at in wanted if at not in excluded]

    empty = _empty_columns(table)
    # Text that is asked for by name is used, as categories.
    text = {at for at, each in table.coded.items() if each.type == "text" and features is None}
    reasons = {
        "they are empty": empty,
        "their text hardly repeats (name one in `features` to use it as categories)": text - empty,
    }
    warnings = [
        f"These columns were left out, because {reason}: {listing(names)}."
        for reason, unusable in reasons.items()
        if (names := [table.names[at] for at in wanted if at in unusable])
    ]
    chosen = [table.names[at] for at in wanted if at not in empty and at not in text]
    if not chosen:
        problem = f"No column is left to use as a feature; the table has {listing(table.names)}."
        raise InvalidInput(" ".join([problem, *warnings]))
    # How a column was read matters to whoever reads only the model.
    about = tuple(
        f"Column {shown(table.names[at])} " for at in table.coded.keys() & {*wanted, target} - text
    )
    return chosen, warnings + [warning for warning in table.warnings if warning.startswith(about)]


def positions_of(table: Table, features: Sequence[str]) -> Ints:
    return np.array(
        [table.index.require(name, "to use as a feature") for name in features], np.int64
    )


def complete_rows(table: Table, features: Sequence[str]) -> Flags:
    """Which rows have no missing cell in these columns."""
    complete = np.ones(table.rows, np.bool_)
    positions = positions_of(table, features)
    for position in positions[table.has_gaps[positions]].tolist():
        complete &= ~table.missing_at(position)
    return complete


def _empty_columns(table: Table) -> set[int]:
    in_block = np.flatnonzero(table.slots >= 0)[table.block_gaps == table.rows]
    coded = {at for at, each in table.coded.items() if table.slots[at] < 0 and each.missing.all()}
    return coded | (set(in_block.tolist()) - table.coded.keys())
