"""Large delimited text, read by Polars."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from marginline.data.cells import SAMPLE_ROWS, Cells, code_type
from marginline.data.numerals import Mark, marks_that_fit
from marginline.data.values import EXACT_INTEGERS
from marginline.numerics.arrays import Flags, Floats
from marginline.numerics.parallel import slices

_GAPS = ["NA", "N/A", "null", "NULL", "?"]
_CODE = r"^ *(0\d+|[-+]?\d{16,}) *$"
_CELLS_AT_ONCE = 1 << 19
_SHORT_COLUMN = 4000


def read_regular(
    text: bytes, above: bytes, separator: str, floats: Sequence[bool]
) -> list[pl.Series] | None:
    """The lines that follow those `above`.

    None unless each is a whole row: Polars pads short ones, and forgives odd quotes.
    """
    body = memoryview(text)[len(above) :]
    has_quotes = text.find(b'"', len(above)) >= 0
    if has_quotes and not _quotes_are_regular(body, separator):
        return None
    if b"\r" in text and re.search(rb"\r(?!\n)", text):
        return None
    columns = parse(text, separator, floats, above.count(b"\n"))
    if columns is None:
        return None
    texts = [column for column in columns if has_quotes and column.dtype == pl.String]
    quoted = sum(column.str.count_matches(separator, literal=True).sum() for column in texts)
    between_cells = count_of(separator, body) - quoted
    return columns if between_cells == len(columns[0]) * (len(columns) - 1) else None


def parse(
    text: bytes, separator: str, floats: Sequence[bool], skip: int = 0
) -> list[pl.Series] | None:
    """Columns of floats where that is asked for and holds, and otherwise of text."""
    as_asked = _parse(text, separator, floats, skip) if any(floats) else None
    return as_asked or _parse(text, separator, [False] * len(floats), skip)


def count_of(character: str, body: memoryview) -> int:
    pieces = np.array_split(np.frombuffer(body, np.uint8), 1 + len(body) // 2**18)
    return sum(int(np.count_nonzero(piece == ord(character))) for piece in pieces)


def to_cells(
    columns: list[pl.Series],
    may_measure: list[bool],
    label: int | None,
    mark: Mark | None,
    classes: int,
) -> list[Cells]:
    """Plain numbers where that is allowed and their spelling says nothing more; else as written.

    `classes` is the most that a label can have.
    """
    cells = {
        at: Cells.measured(column.to_numpy())
        for at, column in enumerate(columns)
        if column.dtype == pl.Float64
    }
    texts = [at for at in np.flatnonzero(may_measure).tolist() if at not in cells]
    # Polars takes longer to start on a short column than to finish it, so they go end to end.
    for piece in slices(len(texts), 1 + _CELLS_AT_ONCE // len(columns[0])):
        batch = [columns[at] for at in texts[piece]]
        for at, numbers, are_integers in zip(texts[piece], *_numbers(batch, mark), strict=True):
            is_varied = len(np.unique(numbers[:SAMPLE_ROWS])) > classes + 1
            if are_integers and (is_varied or at != label):
                cells[at] = Cells.measured(numbers)
            elif is_varied and (found := _with_words(columns[at], numbers)):
                cells[at] = found
    return [cells.get(at) or _as_written(column) for at, column in enumerate(columns)]


def _numbers(columns: list[pl.Series], mark: Mark | None) -> tuple[Floats, Flags]:
    """Each column's numbers, with NaN for all else; and whether it has plain integers alone."""
    text = pl.concat(columns).str.strip_chars(" ")
    integers = text.cast(pl.Int64, strict=False)
    is_integer = integers.cast(pl.String).eq_missing(text)
    is_integer &= integers.is_between(-EXACT_INTEGERS, EXACT_INTEGERS).fill_null(True)
    if mark != ".":
        text = text.str.replace(".", "?", literal=True)  # A point may be there to group digits.
    if mark == ",":
        text = text.str.replace(",", ".", literal=True)
    numbers = text.cast(pl.Float64, strict=False).to_numpy().reshape(len(columns), -1)
    return numbers, np.asarray(is_integer.to_numpy().reshape(numbers.shape).all(axis=1))


def _with_words(column: pl.Series, numbers: Floats) -> Cells | None:
    """Numbers, with levels for marks of gaps and for stray words."""
    plain = np.isfinite(numbers)
    if column.str.contains(_CODE).any():
        return None
    others = _as_written(column.set(pl.Series(plain), None))
    if len(others.levels) > plain.sum() or any(marks_that_fit(str(x)) for x in others.levels):
        return None
    return Cells(others.levels, others.codes, np.where(plain, numbers, np.nan))


def _as_written(column: pl.Series) -> Cells:
    if len(column) <= _SHORT_COLUMN:
        return Cells.of(column.to_list())
    levels = column.drop_nulls().unique(maintain_order=True)
    codes = column.cast(pl.Enum(levels)).to_physical().cast(pl.Int32).fill_null(-1)
    return Cells.coded(levels.to_list(), codes.to_numpy().astype(code_type(len(levels))))


def _quotes_are_regular(body: memoryview, separator: str) -> bool:
    edge = rf"[^{re.escape(separator)}\r\n]"
    cell = rf'(?<!{edge})(?:"[^"]*+")++(?!{edge})'
    return re.fullmatch(rf'(?:[^"]*+{cell})*+[^"]*+'.encode(), body) is not None


def _parse(
    body: bytes, separator: str, floats: Sequence[bool], skip: int
) -> list[pl.Series] | None:
    schema = {str(at): pl.Float64 if each else pl.String for at, each in enumerate(floats)}
    usual_gap = max(_GAPS, key=lambda gap: body.count(gap.encode(), 0, 2**18))
    try:
        frame = pl.read_csv(
            body,
            has_header=False,
            skip_lines=skip,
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
