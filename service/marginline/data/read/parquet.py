"""Parquet files. Their types are kept, so labels come back as they went in."""

import io

import numpy as np
import polars as pl

from marginline.data.build import build_table, check_size
from marginline.data.cells import SAMPLE_ROWS, Cells, Origin, Sheet, code_type
from marginline.data.options import ReadOptions
from marginline.data.read.footer import unpacked_size
from marginline.data.read.grid import column_names
from marginline.data.table import Table
from marginline.data.values import trimmed
from marginline.errors import InvalidInput, listing
from marginline.limits import Limits

_PANDAS_INDEX = "__index_level_"
_DAMAGE = (
    *(pl.exceptions.PolarsError, pl.exceptions.PanicException),
    *(OSError, ValueError, LookupError, TypeError, AttributeError),
)


def read_parquet(data: bytes, options: ReadOptions, limits: Limits) -> Table:
    try:
        frame, warnings = _read_frame(data, limits)
        names = column_names([trimmed(name) for name in frame.columns], frame.width)
        types = options.column_types(names, Origin())
        columns = [
            _cells(series, types.get(at, "number") == "number", limits)
            for at, series in enumerate(frame.get_columns())
        ]
    except _DAMAGE as error:
        reason = str(error).partition("\n")[0][:200]
        raise InvalidInput(
            f"The file is damaged, or is not Parquet ({reason}). Save it again."
        ) from None
    sheet = Sheet(names, columns, typed=True, mark=options.mark, warnings=warnings)
    return build_table(sheet, options, limits)


def _read_frame(data: bytes, limits: Limits) -> tuple[pl.DataFrame, list[str]]:
    size, values = unpacked_size(data)
    limits.check("max_decompressed_bytes", size, "bytes after unpacking")
    source = pl.scan_parquet(io.BytesIO(data))
    schema = source.collect_schema()
    unusable = [name for name, kind in schema.items() if kind.is_nested() or kind == pl.Binary]
    left_out = {*unusable, *(name for name in schema if name.startswith(_PANDAS_INDEX))}
    kept = [at for at, name in enumerate(schema) if name not in left_out]
    if not kept:
        raise InvalidInput("The file has no column of numbers, text or booleans.")
    check_size(source.select(pl.len()).collect().item(), len(kept), limits)
    # A dictionary repeats each value at most once.
    limits.check("max_cells", values // 2, "cells")
    warning = f"These columns were dropped, as they hold lists or bytes: {listing(unusable)}."
    return source.select(pl.nth(kept)).collect(), [warning] if unusable else []


def _cells(series: pl.Series, may_be_measured: bool, limits: Limits) -> Cells:
    if series.dtype.is_decimal():
        series = series.cast(pl.Float64)
    if series.dtype.is_numeric():
        varied = series.head(SAMPLE_ROWS).n_unique() > limits.max_classes + 2
        endless = series.dtype.is_float() and series.is_infinite().any()
        if (varied and may_be_measured) or endless:
            return _measured(series)
        if series.dtype.is_float():
            return _coded(series.cast(pl.Float64).fill_nan(None))
        if series.dtype not in (pl.Int128, pl.UInt128):
            return _coded(series)
    if series.dtype == pl.Duration:
        series = series.dt.to_string()
    return _coded(series if series.dtype == pl.Boolean else series.cast(pl.String))


def _coded(series: pl.Series) -> Cells:
    if series.dtype == pl.String:
        series = series.cast(pl.Categorical(pl.Categories.random()))
    if isinstance(series.dtype, pl.Categorical):
        levels = series.dtype.categories.to_series()
        codes = series.to_physical().cast(pl.Int32).fill_null(-1)
    else:
        levels = series.drop_nulls().unique().sort()
        codes = (series.rank("dense").cast(pl.Int32) - 1).fill_null(-1)
    return Cells.coded(levels.to_list(), codes.to_numpy().astype(code_type(len(levels))))


def _measured(series: pl.Series) -> Cells:
    numbers = series.cast(pl.Float64).to_numpy()
    if not (endless := np.isinf(numbers)).any():
        return Cells.measured(numbers)
    codes = np.where(endless, numbers < 0, -1).astype(np.int8)
    return Cells(["inf", "-inf"], codes, np.where(endless, np.nan, numbers))
