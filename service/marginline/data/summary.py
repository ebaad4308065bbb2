"""What clients are told of each column."""

from typing import Any, NamedTuple, Self

import numpy as np

from marginline.data.columns import Column
from marginline.data.dates import Dates, iso_date
from marginline.data.values import text_of
from marginline.numerics.arrays import Floats, Ints, Matrix
from marginline.numerics.statistics import extremes, safe_units, sums

MOST_COMMON = 10
_LONGEST_SHOWN = 200


def describe_block(block: Matrix, gaps: Ints) -> list[dict[str, Any]]:
    if not block.shape[1]:
        return []
    low, high = extremes(block)
    units = safe_units(low, high)
    means = _mean(sums(block, units), np.maximum(block.shape[0] - gaps, 1), units, low, high)
    facts = zip(gaps.tolist(), low.tolist(), high.tolist(), means.tolist(), strict=True)
    return [_numbers(*each) for each in facts]


def describe_column(
    column: Column, measured: dict[str, Any] | None, is_label: bool
) -> dict[str, Any]:
    """`measured` describes the column's part in the block, if it has one."""
    counts = column.counts()
    missing = int(counts[-1] if is_label else counts[column.missing].sum())
    if column.type != "number":
        filled = np.flatnonzero(~column.missing[:-1] | is_label)
        return {"type": column.type, "missing": missing, **_values(column, counts, filled)}
    strays = int(counts[column.strays].sum())
    if measured is not None:
        facts = measured | {"missing": measured["missing"] - strays}
    else:
        low, high = np.fmin.reduce(column.numbers), np.fmax.reduce(column.numbers)
        known = ~np.isnan(column.numbers)
        units = safe_units(low, high)
        total = (column.numbers[known] / units) @ counts[known]
        mean = _mean(total, np.maximum(counts[known].sum(), 1), units, low, high)
        facts = _numbers(missing, float(low), float(high), float(mean))
    return facts | {"stray": strays} if strays else facts


def describe_dates(column: Column, dates: Dates, dayfirst: bool | None) -> dict[str, Any]:
    """The range is unknown while it is in doubt whether days or months come first."""
    counts, seconds = column.counts(), dates.read(dayfirst)
    known = seconds[~np.isnan(seconds)]
    has_range = len(known) and not (dayfirst is None and dates.ambiguous.any())
    facts = {
        "type": "date",
        "missing": int(counts[column.missing].sum()),
        "min": iso_date(known.min()) if has_range else None,
        "max": iso_date(known.max()) if has_range else None,
        "dayfirst": dayfirst,
    }
    strays = int(counts[np.isnan(seconds) & ~column.missing].sum())
    return facts | {"stray": strays} if strays else facts


def describe_vectors(matrix: Floats) -> dict[str, Any]:
    missing = int(np.isnan(matrix[:, 0]).sum())
    return {"type": "vector", "missing": missing, "length": matrix.shape[1]}


def _mean(total: Floats, count: Ints, units: Floats, low: Floats, high: Floats) -> Floats:
    return np.clip(total / count, low / units, high / units) * units


def _numbers(missing: int, low: float, high: float, mean: float) -> dict[str, Any]:
    facts = {"min": low, "max": high, "mean": mean}
    return {"type": "number", "missing": missing} | (dict.fromkeys(facts) if low != low else facts)


def _values(column: Column, counts: Ints, filled: Ints) -> dict[str, Any]:
    if column.type == "text":
        return {"distinct": len(filled)}
    ranked = sorted((-int(counts[code]), text_of(column.levels[code])) for code in filled)
    top = [{"value": text[:_LONGEST_SHOWN], "count": -n} for n, text in ranked[:MOST_COMMON]]
    return {"distinct": len(filled), "most_common": top}


class Size(NamedTuple):
    rows: int
    cells: int

    @classmethod
    def of(cls, summary: dict[str, Any]) -> Self:
        width = sum(each.get("length") or 1 for each in summary["columns"])
        return cls(summary["rows"], summary["rows"] * width)
