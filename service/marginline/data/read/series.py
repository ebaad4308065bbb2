"""A Polars column as cells, whether it came from Parquet or from large text."""

from dataclasses import replace

import numpy as np
import polars as pl

from marginline.data.cells import Cells, code_type
from marginline.numerics.arrays import Floats

_SHORT_COLUMN = 4000  # Python has finished one before Polars has started.


def series_cells(series: pl.Series, numbers: Floats | None = None) -> Cells:
    """The column's `numbers` wherever it has finite ones, and all other cells as written."""
    if numbers is not None:
        plain = np.isfinite(numbers)
        others = series_cells(series.set(pl.Series(plain), None))
        return replace(others, numbers=np.where(plain, numbers, np.nan))
    if len(series) <= _SHORT_COLUMN:
        return Cells.of(series.to_list())
    if series.dtype == pl.String:
        levels = series.unique(maintain_order=True).drop_nulls()
        codes = series.cast(pl.Enum(levels)).to_physical().cast(pl.Int32)
    else:
        levels = series.unique().drop_nulls().sort()
        codes = series.rank("dense").cast(pl.Int32) - 1
    narrow = codes.fill_null(-1).to_numpy().astype(code_type(len(levels)))
    return Cells.coded(levels.to_list(), narrow)
