"""Reading with Polars, and turning its columns into cells."""

from contextlib import suppress

import numpy as np
import polars as pl

from marginline import parallel
from marginline.tables.cells import Cells, code_type
from marginline.tables.numerals import Mark

FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


class Irregular(Exception):
    """Polars cannot be trusted with this text as it stands."""


def read_csv(
    text: bytes, separator: str, lines_above: int, measured: list[bool], mark: Mark | None
) -> list[Cells]:
    """`measured` says of each column whether it is expected to be numbers of many values."""

    def read(numbers: pl.DataType) -> pl.DataFrame:
        types = [numbers if each else pl.Categorical(pl.Categories.random()) for each in measured]
        schema = {str(at): kind for at, kind in enumerate(types)}
        return pl.read_csv(
            text, has_header=False, separator=separator, skip_lines=lines_above, schema=schema
        )

    frame = None
    if mark != ",":
        with suppress(*FAILURES):
            frame = read(pl.Float64() if mark else pl.Int64())
    try:
        frame = read(pl.String()) if frame is None else frame
    except FAILURES as error:
        raise Irregular from error
    return parallel.each(lambda series: _cells(series, mark), frame.get_columns())


def _cells(series: pl.Series, mark: Mark | None) -> Cells:
    if series.dtype == pl.String:
        return _written_numbers(series, mark)
    return measured(series) if series.dtype.is_numeric() else coded(series)


def coded(series: pl.Series) -> Cells:
    if series.dtype == pl.String:
        series = series.cast(pl.Categorical(pl.Categories.random()))
    if isinstance(series.dtype, pl.Categorical):
        levels = series.dtype.categories.to_series()
        codes = series.to_physical().cast(pl.Int32).fill_null(-1)
    else:
        levels = series.drop_nulls().unique().sort()
        codes = (series.rank("dense").cast(pl.Int32) - 1).fill_null(-1)
    return Cells.coded(levels.to_list(), codes.to_numpy().astype(code_type(len(levels))))


def measured(series: pl.Series) -> Cells:
    numbers = series.cast(pl.Float64).to_numpy()
    if not (endless := np.isinf(numbers)).any():
        return Cells.measured(numbers)
    codes = np.where(endless, numbers < 0, -1).astype(np.int8)
    return Cells(["inf", "-inf"], codes, np.where(endless, np.nan, numbers))


def _written_numbers(series: pl.Series, mark: Mark | None) -> Cells:
    """Plain numbers are read here, and what is left is coded."""
    text = series.str.strip_chars()
    if mark == ",":
        text = text.str.replace(".", "!", literal=True).str.replace(",", ".", literal=True)
    numbers = text.cast(pl.Float64 if mark else pl.Int64, strict=False).cast(pl.Float64)
    plain = numbers.is_finite().fill_null(False)
    rest = coded(series.set(plain, None))
    return Cells(rest.levels, rest.codes, np.where(plain.to_numpy(), numbers.to_numpy(), np.nan))
