"""From a table to the matrix that a model works on: gaps filled, and categories one-hot."""

from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from marginline.arrays import Floats, Ints, Matrix, dense, is_sparse
from marginline.data.build import brief, check_size
from marginline.data.table import Table
from marginline.data.values import counted, key_of, shown
from marginline.errors import InvalidInput, listing
from marginline.features.selection import positions_of
from marginline.limits import Limits

if TYPE_CHECKING:
    from marginline.features.encoder import Encoder

Encoded: TypeAlias = tuple[Matrix, list[str]]

# An encoding is sparse if it has more terms than this, and over ten for each feature.
DENSE_TERMS = 256
_FEW_ROWS = 200
_NUMBERS = {int, float}


def encode(
    encoder: "Encoder", table: Table, positions: Ints, rows: Ints | None, limits: Limits
) -> Encoded:
    """`positions` says where each feature is in the table."""
    warnings: list[str] = []
    if encoder.categories or not is_sparse(table.block):
        width = len(encoder.features if _is_sparse(encoder) else encoder.terms)
        count = table.rows if rows is None else len(rows)
        limits.check("max_cells", count * width, "cells after encoding")
    X = _numbers(encoder, table, positions[encoder.is_numeric], rows, warnings)
    if encoder.categories:
        terms = [
            _category_terms(encoder, encoder.features[at], table, positions[at], rows, warnings)
            for at in np.flatnonzero(~encoder.is_numeric)
        ]
        X = _one_hot(encoder, dense(X), terms)
    return X, brief(warnings)


def encode_sparse(encoder: "Encoder", table: Table, rows: Ints | None, limits: Limits) -> Encoded:
    """One sparse table for a model of another: an index that it lacks is a column of zeros."""
    positions = np.array([table.index.exact.get(name, -1) for name in encoder.features])
    slots = np.where(positions < 0, -1, table.slots[positions])
    if encoder.categories or (slots < 0)[positions >= 0].any():
        return encode(encoder, table, positions_of(table, encoder.features), rows, limits)
    X = table.block if rows is None else table.block[rows]
    if np.array_equal(slots, np.arange(X.shape[1])):
        return X, []
    known = np.flatnonzero(slots >= 0)
    selection = csr_array(
        (
            np.ones(len(known)),
            (slots[known].astype(X.indices.dtype), known.astype(X.indices.dtype)),
        ),
        shape=(X.shape[1], len(slots)),
    )
    selected = X @ selection
    selected.sort_indices()
    as_in_training = len(table.names) == encoder.source.width and np.array_equal(
        positions, encoder.source.positions
    )
    if as_in_training or not len(unknown := np.setdiff1d(X.indices, slots)):
        return selected, []
    names = listing([table.names[at] for at in unknown])
    return selected, [f"These are not features of the model, and were ignored: {names}."]


def encode_clean_rows(encoder: "Encoder", X: Any, limits: Limits) -> Floats | None:
    """The short way for rows that need no warning and no refusal; else None."""
    if isinstance(X, np.ndarray):
        clean = not encoder.categories and X.size and np.isfinite(X).all()
        encoded = X if clean else None
    else:
        encoded = None
        with suppress(TypeError, ValueError, KeyError, OverflowError):
            if not encoder.categories:
                if set(map(type, chain.from_iterable(X))) <= _NUMBERS:
                    encoded = np.array(X, np.float64)
            elif len(X) <= _FEW_ROWS and not _is_sparse(encoder):
                encoded = np.array([_clean_row(encoder, row) for row in X], np.float64)
    if encoded is None or encoded.shape[1:] != (len(encoder.terms),):
        return None
    if len(encoded) > 1:
        check_size(len(encoded), len(encoder.terms), limits)
    return encoded


def _clean_row(encoder: "Encoder", row: Any) -> list[float]:
    terms = [0.0] * len(encoder.terms)
    if type(row) is not list:
        raise TypeError
    for (name, start), value in zip(encoder.starts.items(), row, strict=True):
        if name in encoder.codes and type(value) in (str, int, bool):
            terms[start + encoder.codes[name][key_of(value)]] = 1.0
        elif name not in encoder.codes and type(value) in _NUMBERS:
            terms[start] = value
        else:
            raise TypeError
    return terms


def refuse_strays(table: Table, positions: Ints, rows: Ints | None) -> None:
    """Refuse a cell that is neither a number nor missing."""
    for position in positions.tolist():
        column = table.coded.get(position)
        if column is None or not column.strays.any():
            continue
        found = np.flatnonzero(column.strays[column.codes])
        found = found if rows is None else found[np.isin(found, rows)]
        if len(found):
            name, value = table.names[position], column.levels[column.codes[found[0]]]
            others = f" It is the first of {len(found):,} such cells." if len(found) > 1 else ""
            raise InvalidInput(
                f"Column {shown(name)} holds numbers, but row {found[0]} (counted from 0) has "
                f"{shown(value)}.{others} Correct or empty the cell. In training you can also "
                f"exclude the column, or upload with ?type={name[:60]}:category."
            )


def _is_sparse(encoder: "Encoder") -> bool:
    return len(encoder.terms) > max(DENSE_TERMS, 10 * len(encoder.features))


def _numbers(
    encoder: "Encoder", table: Table, positions: Ints, rows: Ints | None, warnings: list[str]
) -> Matrix:
    refuse_strays(table, positions, rows)
    X = table.numbers(positions, rows)
    medians = encoder.medians[encoder.is_numeric]
    for at in np.flatnonzero(table.has_gaps[positions]):
        gaps = np.flatnonzero(np.isnan(X[:, at]))
        if len(gaps):
            outcome = f"filled with the training median, {medians[at]:.6g}"
            warnings.append(_missing(encoder, table.names[positions[at]], gaps, rows, outcome))
            X = X.copy() if X is table.block else X
            X[gaps, at] = medians[at]
    return X


def _category_terms(
    encoder: "Encoder",
    name: str,
    table: Table,
    position: int,
    rows: Ints | None,
    warnings: list[str],
) -> Ints:
    """Each row's term, or -1 for a category that the model does not have."""
    column = table.column_at(position)
    codes = column.codes if rows is None else column.codes[rows]
    known, start = encoder.codes[name], encoder.starts[name]
    by_level = np.array([*(known.get(key_of(level), -1) for level in column.levels), -1])
    absent = column.missing & (by_level < 0)
    by_level[absent] = known.get(None, -1)
    if len(gaps := np.flatnonzero(absent[codes])):
        outcome = "taken as a category of its own" if None in known else "given no category"
        warnings.append(_missing(encoder, name, gaps, rows, outcome))
    if len(unseen := codes[((by_level < 0) & ~absent)[codes]]):
        values = listing([column.levels[code] for code in np.unique(unseen)], most=5)
        warnings.append(
            f"Column {shown(name)} has categories that were not met in training, so "
            f"{counted(len(unseen), 'row')} had none: {values}."
        )
    terms: Ints = np.where(by_level < 0, -1, start + by_level).take(codes)
    return terms


def _missing(encoder: "Encoder", name: str, gaps: Ints, rows: Ints | None, outcome: str) -> str:
    """The warning for missing cells, unless the model refuses them."""
    if encoder.missing == "error":
        row = gaps[0] if rows is None else rows[gaps].min()
        raise InvalidInput(
            f"Column {shown(name)} is missing a value in row {row} (counted from 0), and `missing` "
            'is "error". A mark such as NA is missing too. '
            'Fill the cell, or train with `missing` set to "impute".'
        )
    return f"Column {shown(name)} has {counted(len(gaps), 'missing cell')}, {outcome}."


def _one_hot(encoder: "Encoder", numbers: Floats, terms: list[Ints]) -> Matrix:
    count, width = len(numbers), len(encoder.terms)
    numeric_terms = list(encoder.numeric.values())
    if not _is_sparse(encoder):
        X = np.zeros((count, width))
        X[:, numeric_terms] = numbers
        for each in terms:
            known = np.flatnonzero(each >= 0)
            X[known, each[known]] = 1
        return X
    indices = np.empty((count, len(encoder.features)), np.int32)
    indices[:, encoder.is_numeric], indices[:, ~encoder.is_numeric] = (
        numeric_terms,
        np.array(terms).T,
    )
    values = np.ones(indices.shape)
    values[:, encoder.is_numeric] = numbers
    stored = (indices >= 0) & (values != 0)
    starts = np.append(0, stored.sum(axis=1).cumsum()).astype(np.int32)
    return csr_array((values[stored], indices[stored], starts), shape=(count, width))
