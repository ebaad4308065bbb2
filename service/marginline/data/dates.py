"""Dates and times as people write them, to seconds since 1970."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from marginline.data.values import Label, text_of
from marginline.numerics.arrays import Flags, Floats

if TYPE_CHECKING:
    import polars as pl

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name: str(number)
    for number, month in enumerate(_MONTHS.split(), 1)
    for name in (month, month[:3], month[:4])
}
_NAME = "|".join(_MONTH_NUMBERS)
_SMALL = "[0-3]?[0-9]"
_DAY = rf"(?P<day>{_SMALL})(?:st|nd|rd|th|\.)?"
_YEAR = "(?P<year>[0-9]{4}|[0-9]{2})"
# Where `day` and `month` are numbers that come before the year, they may be the other way round.
_EITHER_ORDER = [
    rf"(?P<day>{_SMALL})/(?P<month>{_SMALL})/{_YEAR}",
    rf"(?P<day>{_SMALL})(?:-|\. ?)(?P<month>{_SMALL})(?:-|\. ?)(?P<year>[0-9]{{4}})",
    r"(?P<day>[0-3][0-9])\.(?P<month>[0-3][0-9])\.(?P<year>[0-9]{2})",  # but 1.2.10 is a version
]
_ONE_ORDER = [
    rf"(?P<year>[0-9]{{4}})[-/.](?P<month>[01]?[0-9])[-/.]{_DAY}",
    rf"{_DAY}[-/ ]?(?P<month>{_NAME})\.?,?[-/ ]?{_YEAR}",
    rf"(?P<month>{_NAME})\.?[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}",
    r"(?P<year>[12][0-9]{3})(?P<month>[01][0-9])(?P<day>[0-3][0-9])",
]
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
_TIME = (
    r"(?:(?:t|,? +|,? at )(?P<hour>[0-9]{1,2})"
    r"(?::(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2})(?:[.,](?P<fraction>[0-9]{1,9}))?)?)?"
    r"(?:\s?(?P<half>[ap])\.?m\.?)? ?(?:z|utc|gmt)?"
    r"(?:(?P<sign>[-+])(?P<hours_ahead>[01][0-9]):?(?P<minutes_ahead>[0-5][0-9])?)?)?"
)
# Python and Polars read these patterns alike.
_SPELLINGS = {
    f"^{_WEEKDAY}{date}{_TIME}$": date in _EITHER_ORDER for date in _ONE_ORDER + _EITHER_ORDER
}
_PATTERNS = list(map(re.compile, _SPELLINGS))
_LONGEST = 64
_CENTURY_TURNS_AT = 69  # as in POSIX: 68 is 2068, and 69 is 1969


class Dates(NamedTuple):
    """Values in seconds since 1970, as read in each order. NaN is no date in that order."""

    day_first: Floats
    month_first: Floats

    def read(self, dayfirst: bool | None) -> Floats:
        return self.month_first if dayfirst is False else self.day_first

    @property
    def ambiguous(self) -> Flags:
        differ: Flags = np.abs(self.day_first - self.month_first) > 0
        return differ

    @property
    def dayfirst(self) -> bool | None:
        """The order in which more of the values are dates, if there is one."""
        lead = np.isnan(self.month_first).sum() - np.isnan(self.day_first).sum()
        return bool(lead > 0) if lead else None


def looks_like_date(value: Label) -> bool:
    is_short = isinstance(value, str) and len(value) <= _LONGEST
    return is_short and any(pattern.match(str(value).lower()) for pattern in _PATTERNS)


def iso_date(seconds: float) -> str:
    return str(np.datetime64(int(seconds // 1), "s")).removesuffix("T00:00:00")


def iso_moment(seconds: float) -> str:
    """As `iso_date`, but to the millisecond."""
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{np.datetime64(whole, 's')}.{milliseconds:03}" if milliseconds else iso_date(whole)


def read_dates(values: Sequence[Label]) -> Dates:
    """With one more entry, of NaN, for the code of an empty cell to select."""
    import polars as pl

    dates = Dates(*np.full((2, len(values) + 1), np.nan))
    texts = pl.Series("text", list(map(text_of, values)), pl.String).str.to_lowercase()
    unread = texts.to_frame().with_row_index()
    for pattern, either_order in _SPELLINGS.items():
        if unread.is_empty():
            break
        parts = unread.with_columns(pl.col("text").str.extract_groups(pattern).struct.unnest())
        unread = unread.filter(parts["year"].is_null())
        if (parts := parts.drop_nulls("year")).is_empty():
            continue
        at, time = parts["index"].to_numpy(), _time_of_day(parts)
        dates.day_first[at] = _midnight(parts, "day", "month") + time
        swapped = _midnight(parts, "month", "day") + time if either_order else dates.day_first[at]
        dates.month_first[at] = swapped
    return dates


def _midnight(parts: "pl.DataFrame", day: str, month: str) -> Floats:
    import polars as pl

    year = pl.col("year")
    century = pl.when(year.cast(pl.Int32) < _CENTURY_TURNS_AT).then(pl.lit("20"))
    year = pl.when(year.str.len_bytes() == 2).then(century.fill_null("19") + year).otherwise(year)
    text = pl.concat_str(year, pl.col(month).replace(_MONTH_NUMBERS), day, separator="-")
    days = parts.select(text.str.to_date("%Y-%m-%d", strict=False).cast(pl.Float64))
    return np.asarray(days.to_series().to_numpy() * 86_400.0)


def _time_of_day(parts: "pl.DataFrame") -> Floats:
    """Seconds from midnight to the time in UTC; NaN for a time that no clock shows."""
    fields = ("hour", "minute", "second", "hours_ahead", "minutes_ahead")
    clock = parts.select(fields).with_columns(fraction="0." + parts["fraction"])
    numbers = np.array([each.cast(float).fill_null(0).to_numpy() for each in clock])
    hour, minute, second, hours_ahead, minutes_ahead, fraction = numbers
    am, pm = (parts["half"].eq_missing(half).to_numpy() for half in "ap")
    exists = (hour < np.where(am | pm, 13, 24)) & (minute < 60) & (second <= 60)
    hour = np.where(am | pm, hour % 12 + 12 * pm, hour)
    sign = np.where(parts["sign"].eq_missing("-").to_numpy(), -1, 1)
    minutes = 60 * hour + minute - sign * (60 * hours_ahead + minutes_ahead)
    return np.where(exists, 60 * minutes + second + fraction, np.nan)
