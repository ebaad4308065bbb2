"""Parquet files. Their types are kept, so labels come back as they went in."""

import io
import json
import os
from typing import Any

import numpy as np
import polars as pl

from marginline.data.build import check_size
from marginline.data.cells import SAMPLE_ROWS, Cells, Origin, Sheet
from marginline.data.names import completed_names
from marginline.data.options import ReadOptions
from marginline.data.read.refusals import unreadable
from marginline.data.read.series import series_cells
from marginline.data.values import EXACT_INTEGERS, trimmed
from marginline.data.vectors import not_a_vector, vector_length
from marginline.errors import InvalidInput, listing
from marginline.limits import Limits

# Without this, Polars refuses a time zone that is an offset, such as +05:30.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")

_UNREADABLE = (
    *(pl.exceptions.PolarsError, pl.exceptions.PanicException),
    *(OSError, ValueError, LookupError, TypeError, AttributeError),
)
# A pandas period counts from 1970, as NumPy's dates do. These are its units in NumPy's terms.
_PERIOD_UNITS = {"Y": "Y", "A": "Y", "M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "s": "s"}


def read_parquet(data: memoryview, options: ReadOptions, limits: Limits) -> Sheet:
    try:
        return _read_sheet(bytes(data), options, limits)
    except _UNREADABLE as error:
        whole = bytes(data[:4]) == bytes(data[-4:]) == b"PAR1"
        panicked = isinstance(error, pl.exceptions.PanicException)
        reason = "its layout is unknown" if panicked else error
        raise unreadable("Parquet", reason, is_damaged=not whole) from None


def _read_sheet(data: bytes, options: ReadOptions, limits: Limits) -> Sheet:
    frame, warnings = _read_frame(data, limits)
    pandas = json.loads(pl.read_parquet_metadata(io.BytesIO(data)).get("pandas", "{}"))
    frame, index = _with_index(frame, pandas.get("index_columns", []))
    written = [trimmed(name) for name in frame.columns]
    names = completed_names(written)
    origin = Origin(
        nameless=[at for at, name in enumerate(written) if not name],
        stored_index=[at for at, name in enumerate(frame.columns) if name in index],
    )
    spelt = options.as_written(names, origin)
    label = options.label_position(names)
    sheet = Sheet(names, [], typed=True, origin=origin, warnings=warnings)
    for at, series in enumerate(frame.get_columns()):
        if not _holds_vectors(series.dtype):
            cells = _cells(series, limits, spelt=at in spelt, is_label=at == label)
        elif options.expected and at not in spelt | options.column_types(names, origin).keys():
            cells = Cells.of([None] * frame.height)  # The model has no use for these lists.
        else:
            cells = _vectors(sheet, at, series, limits)
        sheet.columns.append(cells)
    return sheet


def _read_frame(data: bytes, limits: Limits) -> tuple[pl.DataFrame, list[str]]:
    source = pl.scan_parquet(io.BytesIO(data))
    schema = source.collect_schema()
    kept = [at for at, kind in enumerate(schema.values()) if _holds_cells(kind)]
    if not kept:
        raise InvalidInput("The file has no column of numbers, text or booleans.")
    check_size(source.select(pl.len()).collect().item(), len(kept), limits)
    frame = source.select(pl.nth(kept)).collect()
    # Polars does not tell this beforehand. Until here, the worker's memory limit is the guard.
    limits.check("max_decompressed_bytes", int(frame.estimated_size()), "bytes after unpacking")
    unusable = [name for name, kind in schema.items() if not _holds_cells(kind)]
    held = "bytes, structs or lists of other things than numbers"
    warning = f"These columns were dropped, as they hold {held}: {listing(unusable)}."
    return frame, [warning] if unusable else []


def _holds_vectors(kind: Any) -> bool:
    return isinstance(kind, pl.List | pl.Array) and kind.inner.is_numeric()


def _holds_cells(kind: Any) -> bool:
    if _holds_vectors(kind):
        return True
    kind = kind.ext_storage() if isinstance(kind, pl.BaseExtension) else kind
    return not (kind.is_nested() or kind == pl.Binary)


def _with_index(frame: pl.DataFrame, levels: list[Any]) -> tuple[pl.DataFrame, list[str]]:
    """The frame and its index columns. Of evenly spaced numbers, pandas saves only the range."""
    match levels:
        case [{"name": str(name), "start": start, "step": step}] if name not in frame.columns:
            numbers = pl.Series(name, start + step * np.arange(frame.height))
            return frame.with_columns(numbers), [name]
    return frame, [level for level in levels if isinstance(level, str)]


def _cells(series: pl.Series, limits: Limits, *, spelt: bool, is_label: bool) -> Cells:
    series = _plain(series)
    if series.dtype.is_integer():
        numbers = series.cast(pl.Float64).to_numpy()
        exact = not (np.abs(numbers) >= EXACT_INTEGERS).any()
        if exact and not (spelt or is_label):
            return Cells.measured(numbers)
        is_wide = series.dtype in (pl.Int128, pl.UInt128)
        return series_cells(series.cast(pl.String) if is_wide and not exact else series)
    if series.dtype.is_float():
        series = series.cast(pl.Float64)
        if series.is_infinite().any():
            return series_cells(series.fill_nan(None).cast(pl.String), series.to_numpy())
        varied = not spelt and series.head(SAMPLE_ROWS).n_unique() > limits.max_classes + 2
        return Cells.measured(series.to_numpy()) if varied else series_cells(series.fill_nan(None))
    return series_cells(series if series.dtype == pl.Boolean else series.cast(pl.String))


def _vectors(sheet: Sheet, at: int, series: pl.Series, limits: Limits) -> Cells:
    counts = series.list.len() if series.dtype == pl.List else series.arr.len()
    lengths = np.where(series.is_null().to_numpy(), -1, counts.fill_null(0).cast(int).to_numpy())
    if not (length := vector_length(sheet, at, lengths, limits)):
        return Cells.of([None] * len(series))
    rows, numbers = np.flatnonzero(lengths > 0), series.drop_nulls().explode()
    numbers = numbers if numbers.dtype.is_float() else numbers.cast(pl.Float64)
    given = numbers.to_numpy().reshape(-1, length)
    if not (finite := np.isfinite(given).all(axis=1)).all():
        found = "a null, NaN or infinity in its list"
        raise not_a_vector(sheet.names[at], rows[finite.argmin()], found)
    if len(rows) == len(series):
        return Cells.of_vectors(np.asarray(given, np.float64))
    matrix = np.full((len(series), length), np.nan)
    matrix[rows] = given
    return Cells.of_vectors(matrix)


def _plain(series: pl.Series) -> pl.Series:
    """The column in a type that is a number, or can be cast to text."""
    match series.dtype:
        case pl.BaseExtension() as kind if kind.ext_name() == "pandas.period":
            return _periods(series.ext.storage(), json.loads(kind.ext_metadata() or "")["freq"])
        case pl.BaseExtension():
            return _plain(series.ext.storage())
        case pl.Decimal(scale=scale):
            return series.cast(pl.Float64 if scale else pl.Int128)
        case pl.Datetime(time_zone=str(zone)) if zone[0] in "+-":
            return series.dt.convert_time_zone("UTC")
        case pl.Duration():
            return series.dt.to_string()
    return series


def _periods(counts: pl.Series, frequency: str) -> pl.Series:
    """As pandas shows them: 2024-01, or 2024Q1. Weeks and rarer periods stay as their count."""
    unit = frequency.partition("-")[0]
    if unit == "Q":
        return (1970 + counts // 4).cast(pl.String) + "Q" + (1 + counts % 4).cast(pl.String)
    if unit not in _PERIOD_UNITS:
        return counts
    dates = counts.fill_null(0).to_numpy().astype(f"datetime64[{_PERIOD_UNITS[unit]}]")
    return pl.Series(dates.astype(str)).set(counts.is_null(), None)
