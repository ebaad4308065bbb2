"""A column of dates. Its terms are the time elapsed, and its place in the day, week and year."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

import numpy as np
from pydantic import Field

from marginline.data.dates import iso_date, iso_moment
from marginline.data.values import MISSING_DATE_MARKS, folded, shown
from marginline.errors import InvalidInput
from marginline.features.feature import Excerpt
from marginline.features.scaling import Scaling
from marginline.numerics.arrays import Floats, Matrix, dense
from marginline.numerics.statistics import order_statistics

Wave: TypeAlias = Literal["day_sin", "day_cos", "week_sin", "week_cos", "year_sin", "year_cos"]
Moment: TypeAlias = Annotated[float, Field(gt=-1e12, lt=1e12)]  # seconds since 1970

_DAY = 86_400.0
# Each cycle's length, and a moment at which it starts: a midnight, a Monday, a first of January.
_CYCLES = {"day": (_DAY, 0.0), "week": (7 * _DAY, 4 * _DAY), "year": (365.2425 * _DAY, 0.0)}
_NEARLY_WHOLE = 0.85  # Monday to Sunday covers a week, and January to December a year.
_LEAST_SWING = 0.1  # Yearly dates drift a little with leap years, which is no season.


@dataclass(frozen=True, eq=False)
class Date:
    name: str
    first: Moment
    median: Moment
    last: Moment
    waves: tuple[Wave, ...]
    dayfirst: bool | None  # None if training had no dates whose order could be in doubt
    type: Literal["date"] = "date"

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name,)

    @property
    def terms(self) -> tuple[str, ...]:
        return tuple(f"{self.name}:{part}" for part in ("elapsed_days", *self.waves))

    @property
    def width(self) -> int:
        return 1 + len(self.waves)

    @property
    def filled_terms(self) -> int:
        return self.width

    @classmethod
    def learn(cls, cells: Excerpt) -> list[Self]:
        features = []
        for at, name in zip(cells.positions.tolist(), cells.names, strict=True):
            dayfirst = cells.table.dayfirst_at(at)
            seconds = read_seconds(replace(cells, positions=np.array([at])), dayfirst)
            known = np.zeros(1) if np.isnan(seconds).all() else seconds[~np.isnan(seconds)]
            first, median, last = order_statistics(seconds[:, None], cells.weights)[:, 0].tolist()
            waves = tuple(wave for wave in get_args(Wave) if _covers(known, wave))
            features.append(cls(name, first, median, last, waves, dayfirst))
        return features

    def encode(self, cells: Excerpt) -> Matrix:
        dayfirst = self.dayfirst
        if dayfirst is None or cells.table.origin.dayfirst is not None:
            dayfirst = cells.table.dayfirst_at(cells.positions[0])
        seconds = read_seconds(cells, dayfirst)
        gaps = np.flatnonzero(np.isnan(seconds))
        outcome = f"filled with the training median, {iso_date(self.median)}"
        cells.note_gaps(self.name, gaps, outcome)
        seconds[gaps] = self.median
        elapsed = (seconds - self.first) / _DAY
        return np.column_stack([elapsed, *(_height(seconds, wave) for wave in self.waves)])

    def encode_new(self, cells: Excerpt) -> Matrix:
        X = self.encode(cells)
        elapsed, span = X[:, 0] * _DAY, self.last - self.first
        if len(far := elapsed[(elapsed < -span) | (elapsed > 2 * span)]):
            cells.warnings.append(
                "Some dates lie far outside the training range, so their results may be wrong: "
                f"{shown(self.name)} ran from {iso_date(self.first)} to {iso_date(self.last)} in "
                f"training, and has {iso_date(round(self.first + far[0]))} here."
            )
        return X

    def date_of(self, terms: Floats) -> str:
        """The date that has these terms, to the millisecond."""
        return iso_moment(self.first + terms[0] * _DAY)

    def plain_terms(self, values: list[Any]) -> list[float] | None:
        return None

    def scaling(self, X: Matrix, span: slice, weights: Floats | None) -> Scaling:
        return Scaling.fit(np.ascontiguousarray(dense(X[:, span])), "standard", weights)


def _height(seconds: Floats, wave: Wave) -> Floats:
    cycle, _, shape = wave.partition("_")
    length, start = _CYCLES[cycle]
    angles = 2 * np.pi * ((seconds - start) % length / length)
    heights: Floats = np.sin(angles) if shape == "sin" else np.cos(angles)
    return heights


def _covers(seconds: Floats, wave: Wave) -> bool:
    length, _ = _CYCLES[wave.partition("_")[0]]
    is_long_enough = np.ptp(seconds) >= _NEARLY_WHOLE * length
    return bool(is_long_enough and np.ptp(_height(seconds, wave)) > _LEAST_SWING)


def read_seconds(cells: Excerpt, dayfirst: bool | None) -> Floats:
    """Each row's date, or NaN for a gap. A cell that is neither is refused."""
    table, position = cells.table, cells.positions[0]
    column, dates = table.column_as_typed(position), table.dates_at(position)
    codes, by_level = cells.take(column.codes), dates.read(dayfirst)
    refused = np.append(np.isnan(by_level[:-1]), False)
    for code in np.flatnonzero(refused).tolist():
        refused[code] = folded(column.levels[code]) not in MISSING_DATE_MARKS
    if dayfirst is None:
        refused |= dates.ambiguous | (np.isnan(dates.day_first) != np.isnan(dates.month_first))
    if not len(found := np.flatnonzero(refused[codes])):
        return np.asarray(by_level[codes])
    code = column.codes[row := cells.first_row(found)]
    if np.isnan(dates.day_first[code]) and np.isnan(dates.month_first[code]):
        fault = "is not a date that exists, in a spelling that is read. Correct or empty the cell."
    elif dayfirst is None:
        fault = (
            "may have the day or the month first, and the other dates do not settle which. "
            "Send the data with ?dayfirst=true or ?dayfirst=false, or write dates as 2024-12-31."
        )
    else:
        fault = (
            f"is no date with the {'day' if dayfirst else 'month'} first, as this column is read. "
            "Correct the cell, or state the order of the whole file with ?dayfirst=."
        )
    raise InvalidInput(
        f"Column {shown(table.names[position])} holds dates, but {shown(column.levels[code])} in "
        f"row {row} (counted from 0) {fault}"
    )
