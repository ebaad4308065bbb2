"""Columns of numbers. A term is the number itself, and a gap gets the training median."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress
from typing import Any, Literal, Self

import numpy as np
from scipy.sparse import csr_array

from marginline.data.numerals import same_unit, unit_of
from marginline.data.values import MISSING_NUMBER_MARKS, folded, shown
from marginline.errors import InvalidInput, listing
from marginline.features.feature import Excerpt
from marginline.features.scaling import Scaling, means_and_deviations, stays_sparse
from marginline.numerics.arrays import Flags, Floats, Matrix, dense, is_sparse
from marginline.numerics.statistics import extremes, order_statistics, row_slices


@dataclass(frozen=True, eq=False)
class Numbers:
    """Neighbouring columns are one feature, so that a million of them cost no more than arrays."""

    columns: tuple[str, ...]
    lows: Floats
    medians: Floats
    highs: Floats
    units: dict[str, str]  # of the columns that have one
    sparse: bool
    # For explanations. None in a model that did not measure them.
    deviations: Floats | None = None  # standard ones, with gaps filled
    whole: Flags | None = None  # whether a column held only whole numbers
    type: Literal["number"] = "number"

    def __post_init__(self) -> None:
        if not self.lows.shape == self.medians.shape == self.highs.shape == (len(self.columns),):
            raise ValueError("there must be a low, a median and a high for each column")
        for each in (self.deviations, self.whole):
            if each is not None and (each.shape != self.lows.shape or (each < 0).any()):
                raise ValueError("deviations and whole must each have an entry for each column")

    @property
    def terms(self) -> tuple[str, ...]:
        return self.columns

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def filled_terms(self) -> int:
        return len(self.columns)

    @classmethod
    def learn(cls, cells: Excerpt) -> list[Self]:
        table = cells.table
        for position in cells.positions[table.has_gaps[cells.positions]].tolist():
            refuse_strays(cells, position)
        X = table.numbers(cells.positions, cells.rows)
        with_unit = cells.positions[np.isin(cells.positions, list(table.units))].tolist()
        units = {table.names[at]: table.units[at] for at in with_unit}
        lows, medians, highs = order_statistics(X, cells.weights)
        whole = whole_columns(X)
        if not is_sparse(X) and table.has_gaps[cells.positions].any():
            X = np.where(np.isnan(X), medians, X)
        weights = None if cells.weights is None else cells.weights / cells.weights.max()
        _, deviations = means_and_deviations(X, lows, highs, weights)
        return [cls(cells.names, lows, medians, highs, units, is_sparse(X), deviations, whole)]

    def encode(self, cells: Excerpt) -> Matrix:
        table = cells.table
        if cells.positions.min() < 0:
            return self._with_zeros(cells)
        with_gaps = np.flatnonzero(table.has_gaps[cells.positions]).tolist()
        X = table.numbers(cells.positions, cells.rows)
        X = X.copy() if with_gaps and X is table.block else X
        for at in with_gaps:
            refuse_strays(cells, cells.positions[at])
            gaps = np.flatnonzero(np.isnan(X[:, at]))
            outcome = f"filled with the training median, {self.medians[at]:.6g}"
            cells.note_gaps(self.columns[at], gaps, outcome)
            X[gaps, at] = self.medians[at]
        return X

    def encode_new(self, cells: Excerpt) -> Matrix:
        for name, unit in self.units.items():
            _refuse_other_units(cells, cells.positions[self.columns.index(name)], unit)
        X = self.encode(cells)
        low, high = extremes(X)
        if len(far := np.flatnonzero(self._are_far(low) | self._are_far(high)).tolist()):
            for at in far:
                if self.units.get(self.columns[at]) == "%":
                    self._refuse_lost_percent_signs(cells, at, dense(X[:, [at]])[:, 0])
            at = far[0]
            cells.warnings.append(
                f"Some values lie far outside the training range, so their results may be wrong. "
                f"Check the units of {listing([self.columns[at] for at in far], most=5)}: the "
                f"first ran from {self.lows[at]:.6g} to {self.highs[at]:.6g} in training, and "
                f"has {low[at] if self._are_far(low)[at] else high[at]:.6g} here."
            )
        return X

    def plain_terms(self, values: list[Any]) -> list[float] | None:
        plain = set(map(type, values)) <= {int, float} and not self._are_far(np.array(values)).any()
        return values if plain else None

    def plain_rows(self, X: Any) -> Floats | None:
        """As `plain_terms`, for any number of rows at once."""
        if not isinstance(X, np.ndarray):
            if not set(map(type, chain.from_iterable(X))) <= {int, float}:
                return None
            X = np.array(X, np.float64)
        elif not np.isfinite(X).all():
            return None
        return X if X.size and not self._are_far(X).any() else None

    def scaling(self, X: Matrix, span: slice, weights: Floats | None) -> Scaling:
        own = X if X.shape[1] == len(self.columns) else X[:, span]
        if self.sparse and stays_sparse(own):
            return Scaling.by_one_factor(own, weights)
        own = own if self.sparse else np.ascontiguousarray(dense(own))
        return Scaling.fit(own, "standard", weights)

    def _are_far(self, values: Floats) -> Flags:
        """Which values are further outside the training range than that range is wide."""
        least, most = self._bounds
        far: Flags = (values < least) | (values > most)
        return far

    @cached_property
    @np.errstate(over="ignore")
    def _bounds(self) -> tuple[Floats, Floats]:
        widths = self.highs - self.lows
        if self.sparse:  # a rare term may well be 0 in every training row
            widths[widths == 0] = np.inf
        return self.lows - widths, self.highs + widths

    def _with_zeros(self, cells: Excerpt) -> Matrix:
        present = np.flatnonzero(cells.positions >= 0)
        X = csr_array(cells.table.numbers(cells.positions[present], cells.rows))
        indices = present[X.indices].astype(X.indices.dtype)
        return csr_array((X.data, indices, X.indptr), shape=(X.shape[0], len(self.columns)))

    def _refuse_lost_percent_signs(self, cells: Excerpt, at: int, values: Floats) -> None:
        table, position = cells.table, cells.positions[at]
        lost = (values > max(self._bounds[1][at], 1)) & (values / 100 >= self.lows[at])
        lost &= values / 100 <= self.highs[at]
        if position in table.units:
            if position not in table.coded or table.slots[position] >= 0:
                return  # every cell has its sign, or they would have been kept as written
            column = table.coded[position]
            is_bare = np.array([*(not unit_of(each) for each in column.levels), False])
            lost &= is_bare[cells.take(column.codes)]
        if len(found := np.flatnonzero(lost)):
            value = values[found[0]]
            raise InvalidInput(
                f"Column {shown(self.columns[at])} holds percentages, so the bare {value:g} in row "
                f"{cells.first_row(found)} (counted from 0) would mean {100 * value:,g}%. "
                f"Write {value:g}% or {value / 100:g}."
            )


def whole_columns(X: Matrix) -> Flags:
    """Which columns hold no fraction. A gap is none."""
    if is_sparse(X):
        fractions = np.bincount(X.indices[np.floor(X.data) < X.data], minlength=X.shape[1])
        return np.asarray(fractions == 0)
    whole = np.ones(X.shape[1], bool)
    for rows in [slice(16), *row_slices(*X.shape)]:  # the first few settle most tables
        if not whole.any():
            break
        whole &= ~(np.floor(X[rows]) < X[rows]).any(axis=0)
    return whole


def refuse_strays(cells: Excerpt, position: int) -> None:
    """Refuse a cell that is neither a number nor missing."""
    if (column := cells.table.coded.get(position)) is None:
        return
    if column.type != "number":
        marks = [folded(level) in MISSING_NUMBER_MARKS for level in column.levels]
        column = replace(column, missing=np.array([*marks, True]))
    if len(found := np.flatnonzero(column.strays[cells.take(column.codes)])):
        name, row = cells.table.names[position], cells.first_row(found)
        others = f" It is the first of {len(found):,} such cells." if len(found) > 1 else ""
        raise InvalidInput(
            f"Column {shown(name)} holds numbers, but row {row} (counted from 0) has "
            f"{shown(column.levels[column.codes[row]])}.{others} Correct or empty the cell. In "
            f"training you can also exclude the column, or upload with ?type={name[:60]}:category."
        )


def _refuse_other_units(cells: Excerpt, position: int, unit: str) -> None:
    table = cells.table
    given = [table.units.get(position, "")]
    if column := table.coded.get(position):  # cells of several units are all strays
        given += [unit_of(level) for level in compress(column.levels, column.strays)]
    if other := next((each for each in given if each and not same_unit(each, unit)), None):
        raise InvalidInput(
            f"Column {shown(table.names[position])} is in {other!r} here, but the model was "
            f"trained on {unit!r}. Convert it to {unit!r}."
        )
