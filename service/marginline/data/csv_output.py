"""CSV that is safe to open in a spreadsheet."""

import io
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marginline.data.cells import Codes
from marginline.data.values import Label

if TYPE_CHECKING:
    import polars as pl

# Apostrophes that are there already count too, so that `unguarded` can undo `guarded` exactly.
_FORMULA = re.compile(r"'*\s*[-=+@＝＋－＠]|'*[\t\r]")  # noqa: RUF001
_NUMBER = re.compile(r"[-+]([0-9]+[.,]?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_QUOTED_NUMBER = re.compile(rf"'{_NUMBER.pattern}'")


class Coded(NamedTuple):
    """A column of few values: `levels[code]` for each code, and an empty cell for -1."""

    levels: Sequence[Label]
    codes: Codes


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguarded(text: str) -> str:
    is_guard = text.startswith("'") and _FORMULA.match(text) and not _QUOTED_NUMBER.fullmatch(text)
    return text[1:] if is_guard else text


def write_csv(columns: Mapping[str, Sequence[Any] | NDArray[Any] | Coded]) -> bytes:
    """UTF-8 with a header. Text that a spreadsheet would run gets a leading apostrophe."""
    import polars as pl

    file = io.BytesIO()
    frame = pl.DataFrame({guarded(name): _series(values) for name, values in columns.items()})
    frame.write_csv(file)
    return file.getvalue()


def _series(values: Sequence[Any] | NDArray[Any] | Coded) -> "pl.Series":
    import polars as pl

    if isinstance(values, Coded):
        codes = values.codes.astype(np.int64)
        return _series([*values.levels, None]).gather(codes)
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return pl.Series(np.ascontiguousarray(values), nan_to_null=True)
    cells = values.tolist() if isinstance(values, np.ndarray) else values
    return pl.Series([_text(cell) for cell in cells], dtype=pl.String)


def _text(cell: object) -> str | None:
    if cell is None:
        return None
    return guarded(cell) if isinstance(cell, str) else str(cell).lower()
