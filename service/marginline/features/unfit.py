"""Columns that a model could learn from, but that nobody means it to."""

import re
from typing import Literal, TypeAlias

import numpy as np

from marginline.data.table import Labels, Table
from marginline.numerics.arrays import Flags, Floats, Ints, dense, is_sparse

Reason: TypeAlias = Literal[
    "identifier", "label_copy", "side_note", "text_left_out", "date_left_out"
]

REASONS: dict[Reason, str] = {
    "identifier": "an identifier, which names rows and says nothing of new ones",
    "label_copy": "a copy of the label under other names, which new rows will not have",
    "side_note": "a side note, having no name and hardly any cells",
    "text_left_out": "free text, whose words would become thousands of terms",
    "date_left_out": "a date, which often says when a row was noted rather than what it is",
}

# In fewer rows, a column may count up or follow the label by chance.
_ENOUGH_ROWS = 20
_NEARLY_ALL = 0.9
_THINGS = (
    "account|case|client|customer|employee|invoice|item|member|order|passenger|patient|person|"
    "product|record|respondent|row|sample|serial|student|subject|ticket|transaction|user"
)
_ID_NAME = re.compile(
    rf"(.* )?(id|uid|uuid|guid)|id .*|index|idx|row( ?names?| index)?|unnamed \d+"
    rf"|level 0|({_THINGS}) ?(id|no|nr|num|number|key|code)"
)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")


def unfit_columns(table: Table, labels: Labels, positions: Ints) -> dict[int, Reason]:
    origin, positions = table.origin, positions[~np.isin(positions, list(table.vectors))]
    nameless = positions if origin.positional else positions[np.isin(positions, origin.nameless)]
    named = [] if is_sparse(table.block) or origin.positional else positions.tolist()
    types: dict[int, str] = {at: table.type_at(at) for at in table.coded}
    found: dict[Reason, list[int]] = {  # a later reason overrules an earlier one
        "text_left_out": [at for at, kind in types.items() if kind == "text"],
        "date_left_out": [at for at, kind in types.items() if kind == "date"],
        "side_note": [at for at in nameless[table.has_gaps[nameless]] if _is_scant(table, at)],
        "label_copy": _label_copies(table, labels, positions),
        "identifier": [
            *origin.stored_index,
            *_row_counters(table, nameless),
            *(at for at in named if _is_id_name(table.names[at]) and _holds_codes(table, at)),
        ],
    }
    asked = np.zeros(len(table.names), bool)
    asked[positions] = True
    return {int(at): reason for reason, columns in found.items() for at in columns if asked[at]}


def _is_scant(table: Table, position: int) -> bool:
    filled = np.count_nonzero(~table.missing_at(position))
    return bool(filled <= max(1, (1 - _NEARLY_ALL) * table.rows))


def _row_counters(table: Table, positions: Ints) -> list[int]:
    if table.rows < _ENOUGH_ROWS:
        return []
    for rows in (np.arange(4), None):  # the first rows rule out nearly every column
        if len(positions):
            values = dense(table.numbers(positions, rows))
            positions = positions[(np.diff(values, axis=0) == 1).all(axis=0) & (values[0] % 1 == 0)]
    return list(positions)


def _is_id_name(name: str) -> bool:
    return _ID_NAME.fullmatch(_WORD_BREAK.sub(" ", name[:100]).strip().lower()) is not None


def _holds_codes(table: Table, position: int) -> bool:
    """Whether nearly every row has a whole number or a code of its own."""
    column = table.column_as_typed(position)
    filled = column.counts()[~column.missing]
    has_fractions = column.type == "number" and bool((column.numbers % 1 > 0).any())
    return bool(len(filled) >= _NEARLY_ALL * filled.sum()) and not has_fractions


def _label_copies(table: Table, labels: Labels, positions: Ints) -> list[int]:
    """The columns that have one value for each class, and another for each other."""
    labelled, classes = np.flatnonzero(labels.codes >= 0), len(labels.classes)
    if classes < 2 or len(labelled) < max(_ENOUGH_ROWS, 2 * classes):
        return []
    varied = [at for at, each in table.coded.items() if len(each.levels) > 4 * (classes + 2)]
    positions = positions[~np.isin(positions, varied)]
    if is_sparse(table.block):  # a copy is 0 in one class at most, so it is in many rows
        stored = np.bincount(table.block.indices, minlength=table.block.shape[1])
        least = _NEARLY_ALL * (len(labelled) - np.bincount(labels.codes[labelled]).max())
        positions = positions[np.append(stored >= least, True)[table.slots[positions]]]
    two_classes = [np.argmax(labels.codes == code) for code in (0, 1)]
    for size in (8, 256, len(labelled)):  # a few rows rule out nearly every column
        if not len(positions):
            return []
        rows = np.union1d(two_classes, labelled[:: max(len(labelled) // size, 1)])
        values = _values(table, positions, rows)
        follows = _follow(values, labels.codes[rows])
        positions, values = positions[follows], values[:, follows]
    filled = [~np.isnan(values[labels.codes[rows] == code]) for code in range(classes)]
    return list(positions[np.all([each.mean(axis=0) >= _NEARLY_ALL for each in filled], axis=0)])


def _values(table: Table, positions: Ints, rows: Ints) -> Floats:
    """(rows, columns): a number for each value, and NaN for a gap."""
    values = np.empty((len(rows), len(positions)))
    measured = table.slots[positions] >= 0
    if measured.any():
        values[:, measured] = dense(table.numbers(positions[measured], rows))
    for at in np.flatnonzero(~measured):
        column = table.column_at(positions[at])
        values[:, at] = np.where(column.missing[column.codes[rows]], np.nan, column.codes[rows])
    return values


def _follow(values: Floats, codes: Ints) -> Flags:
    """By column: no class has two values, and no two classes share one."""
    by_class = [values[codes == code] for code in np.unique(codes)]
    lows = np.array([np.fmin.reduce(each) for each in by_class])
    highs = np.array([np.fmax.reduce(each) for each in by_class])
    ordered = np.sort(lows, axis=0)
    broken: Flags = (lows < highs).any(axis=0) | (ordered[1:] == ordered[:-1]).any(axis=0)
    return ~broken
