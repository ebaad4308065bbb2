"""Which columns and rows a fit uses."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from marginline.data.names import Names
from marginline.data.table import Labels, Table
from marginline.data.values import shown
from marginline.errors import InvalidInput, listing
from marginline.features.unfit import REASONS, Reason, unfit_columns
from marginline.numerics.arrays import Flags, Ints


class Choice(NamedTuple):
    positions: Ints  # of the features
    left_out: dict[Reason, list[str]]
    warnings: list[str]


def choose_features(
    table: Table,
    labels: Labels,
    features: Sequence[str] | None = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    reserved: Sequence[str] = (),
) -> Choice:
    """The `reserved` columns give each row's group, time or weight, and are never features."""
    wanted, included = wanted_columns(
        table.index, labels.name, features, include, exclude, reserved
    )

    # The place of each value in a JSON X matters to whoever sends the next one.
    empty = set() if table.origin.is_matrix else _empty_columns(table)
    warnings = []
    if names := [table.names[at] for at in wanted[np.isin(wanted, list(empty))]]:
        warnings.append(f"These columns were left out, because they are empty: {listing(names)}.")
    wanted = _without(wanted, empty)
    unfit: dict[int, Reason] = {}
    if features is None and not table.origin.is_matrix:
        unfit = unfit_columns(table, labels, _without(wanted, included))
    if len(unfit) == len(wanted):
        unfit = _but_the_last_resort(table, unfit)

    left_out: dict[Reason, list[str]] = {}
    for at, reason in sorted(unfit.items()):
        left_out.setdefault(reason, []).append(table.names[at])
    if not len(chosen := _without(wanted, unfit)):
        problem = f"No column is left to use as a feature; the table has {listing(table.names)}."
        why = [why_left_out(reason, names) for reason, names in left_out.items()]
        raise InvalidInput(" ".join([problem, *warnings, *why]))
    # How a column was read matters to whoever reads only the model.
    targets = [] if labels.name is None else [table.index.exact[labels.name]]
    noted = [*targets, *chosen[np.isin(chosen, [*table.coded, *table.units])]]
    about = tuple(f"Column {shown(table.names[at])} " for at in noted)
    warnings += [warning for warning in table.warnings if warning.startswith(about)]
    return Choice(chosen, left_out, warnings)


def wanted_columns(
    index: Names,
    label: str | None,
    features: Sequence[str] | None,
    include: Sequence[str],
    exclude: Sequence[str],
    reserved: Sequence[str],
) -> tuple[Ints, list[int]]:
    """The columns that a request's names leave to choose from, and those that it insists on."""
    excluded = {index.require(name, "to exclude") for name in exclude}
    set_aside = {index.require(name, "to use as `group`, `time` or `weight`") for name in reserved}
    roles = dict.fromkeys(set_aside, "the `group`, `time` or `weight` column")
    if label is not None:
        roles[index.exact[label]] = "the label"
    included = _named(index, include, "include", roles)
    if both := [index.names[at] for at in included if at in excluded]:
        raise InvalidInput(f"`include` and `exclude` both name {listing(both)}. Choose one.")
    if features is None:
        return _without(np.arange(len(index.names)), [*roles, *excluded]), included
    named = dict.fromkeys([*_named(index, features, "features", roles), *included])
    return _without(np.array(list(named), np.int64), excluded), included


def why_left_out(reason: Reason, names: Sequence[str]) -> str:
    return (
        f"Left out as {REASONS[reason]}: {listing(names)}. "
        "To use such a column all the same, name it in `include`."
    )


def complete_rows(table: Table, positions: Ints) -> Flags:
    """Which rows have no missing cell in these columns."""
    complete = np.ones(table.rows, np.bool_)
    for position in positions[table.has_gaps[positions]].tolist():
        complete &= ~table.missing_at(position)
    return complete


def _without(positions: Ints, unwanted: Iterable[int]) -> Ints:
    return positions[~np.isin(positions, list(unwanted))]


def _named(index: Names, names: Sequence[str], field: str, roles: dict[int, str]) -> list[int]:
    positions: dict[int, None] = {}
    for name in names:
        at = index.require(name, "to use as a feature")
        column = shown(index.names[at])
        if at in roles:
            raise InvalidInput(f"{column} is {roles[at]}, so it cannot be a feature too.")
        if at in positions:
            raise InvalidInput(f"`{field}` names {column} twice. Name each column once.")
        positions[at] = None
    return list(positions)


def _but_the_last_resort(table: Table, unfit: dict[int, Reason]) -> dict[int, Reason]:
    """Where no feature would remain, text and dates are used, or else a lone nameless column."""
    usable: tuple[Reason, ...] = ("text_left_out", "date_left_out")
    others = {at: why for at, why in unfit.items() if why not in usable}
    if len(others) < len(unfit):
        return others
    origin = table.origin
    lone = len(unfit) == 1 and (origin.positional or next(iter(unfit)) in origin.nameless)
    return {} if lone and not origin.stored_index else unfit


def _empty_columns(table: Table) -> set[int]:
    in_block = np.flatnonzero(table.slots >= 0)[table.block_gaps == table.rows]
    coded = {at for at, each in table.coded.items() if table.slots[at] < 0 and each.missing.all()}
    return coded | (set(in_block.tolist()) - table.coded.keys())
