"""Large delimited text, read by Polars."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from marginline.data.cells import SAMPLE_ROWS, Cells, code_type
from marginline.data.numerals import Mark, marks_that_fit
from marginline.data.values import EXACT_INTEGERS

_GAPS = ["NA", "N/A", "null", "NULL", "?"]
_CODE = r"^(0\d+|[-+]?\d{16,})$"


def read_regular(body: bytes, separator: str, floats: Sequence[bool]) -> list[pl.Series] | None:
    """None unless each line is a whole row: Polars pads short ones, and forgives odd quotes."""
    has_quotes = b'"' in body
    if has_quotes and not _quotes_are_regular(body, separator):
        return None
    if b"\r" in body and re.search(rb"\r(?!\n)", body):
        return None
    columns = parse(body, separator, floats)
    if columns is None:
        return None
    texts = [column for column in columns if has_quotes and column.dtype == pl.String]
    quoted = sum(column.str.count_matches(separator, literal=True).sum() for column in texts)
    between_cells = count_of(separator, body) - quoted
    return columns if between_cells == len(columns[0]) * (len(columns) - 1) else None


def parse(body: bytes, separator: str, floats: Sequence[bool]) -> list[pl.Series] | None:
    """Columns of floats where that is asked for and holds, and otherwise of text."""
    as_asked = _parse(body, separator, floats) if any(floats) else None
    return as_asked or _parse(body, separator, [False] * len(floats))


def count_of(character: str, body: bytes) -> int:
    pieces = np.array_split(np.frombuffer(body, np.uint8), 1 + len(body) // 2**18)
    return sum(int(np.count_nonzero(piece == ord(character))) for piece in pieces)


def to_cells(column: pl.Series, mark: Mark | None, most_classes: int, is_label: bool) -> Cells:
    """Plain numbers, where their spelling says nothing more."""
    if column.dtype == pl.Float64:
        return Cells.measured(column.to_numpy())
    varied = column.head(SAMPLE_ROWS).n_unique() > most_classes + 1
    if varied:
        return _mostly_numbers(column, mark) or as_written(column)
    return (None if is_label else _plain_integers(column)) or as_written(column)


def as_written(column: pl.Series) -> Cells:
    levels = column.drop_nulls().unique(maintain_order=True)
    codes = column.cast(pl.Enum(levels)).to_physical().cast(pl.Int32).fill_null(-1)
    return Cells.coded(levels.to_list(), codes.to_numpy().astype(code_type(len(levels))))


def _quotes_are_regular(body: bytes, separator: str) -> bool:
    edge = rf"[^{re.escape(separator)}\r\n]"
    cell = rf'(?<!{edge})(?:"[^"]*+")++(?!{edge})'
    return re.fullmatch(rf'(?:[^"]*+{cell})*+[^"]*+'.encode(), body) is not None


def _parse(body: bytes, separator: str, floats: Sequence[bool]) -> list[pl.Series] | None:
    schema = {str(at): pl.Float64 if each else pl.String for at, each in enumerate(floats)}
    usual_gap = max(_GAPS, key=lambda gap: body.count(gap.encode(), 0, 2**18))
    try:
        frame = pl.read_csv(
            body,
            has_header=False,
            separator=separator,
            schema=schema,
            null_values={str(at): usual_gap for at, each in enumerate(floats) if each} or None,
        )
    except pl.exceptions.PolarsError:
        return None
    columns = frame.get_columns()
    # Polars takes "inf" and "1e999" for numbers. They are stray cells, to be shown as typed.
    infinite = (column.is_infinite().any() for column in columns if column.dtype == pl.Float64)
    return None if any(infinite) else columns


def _plain_integers(column: pl.Series) -> Cells | None:
    integers = column.cast(pl.Int64, strict=False)
    if integers.null_count() > column.null_count() or not integers.cast(pl.String).equals(column):
        return None
    numbers = integers.cast(pl.Float64).to_numpy()
    return None if (np.abs(numbers) >= EXACT_INTEGERS).any() else Cells.measured(numbers)


def _mostly_numbers(column: pl.Series, mark: Mark | None) -> Cells | None:
    """Numbers, with levels for marks of gaps and for stray words."""
    text = column.str.strip_chars(" ")
    if mark != ".":
        text = text.str.replace(".", "?", literal=True)  # A point may be there to group digits.
    if mark == ",":
        text = text.str.replace(",", ".", literal=True)
    numbers = text.cast(pl.Float64, strict=False).to_numpy()
    plain = np.isfinite(numbers)
    if not plain.any() or text.str.contains(_CODE).any():
        return None
    others = as_written(column.set(pl.Series(plain), None))
    if len(others.levels) > plain.sum() or any(marks_that_fit(str(x)) for x in others.levels):
        return None
    return Cells(others.levels, others.codes, np.where(plain, numbers, np.nan))
