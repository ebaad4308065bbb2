"""Large delimited text, read by Polars."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from marginline.data.build import check_size
from marginline.data.cells import SAMPLE_ROWS, Cells
from marginline.data.numerals import Mark, marks_that_fit
from marginline.data.options import ReadOptions
from marginline.data.read.grid import column_names, columns_to_spell
from marginline.data.read.rows import Form, lines_of
from marginline.data.read.series import series_cells
from marginline.data.values import EXACT_INTEGERS
from marginline.limits import Limits
from marginline.numerics import parallel
from marginline.numerics.arrays import Flags, Floats

_GAPS = ["NA", "N/A", "null", "NULL", "?"]
_CODE = r"^ *(0\d+|[-+]?\d{16,}) *$"
_FRACTION = re.compile(r" *[-+]?\d*\.\d+([eE][-+]?\d+)?")
_LONGEST_NUMBER = 40
_CELLS_AT_ONCE = 1 << 19
_BYTES_IN_CACHE = 1 << 18


def read_large(
    text: memoryview,
    form: Form,
    rows: Iterator[list[str]],
    mark: Mark | None,
    options: ReadOptions,
    limits: Limits,
) -> list[Cells]:
    """`rows` are Python's reading, which is used only if the text is not in regular form."""
    samples = list(map(set, form.sample))
    varied = {at for at, values in enumerate(samples) if len(values) > limits.max_classes + 1}
    names = column_names(form.header, form.width)
    label = options.label_position(names, None if form.header else names[form.needed - 1])
    spelt = columns_to_spell(form.header, form.width, options) | ({label} - varied)
    if form.header is None and form.needed < form.width:  # The last columns may prove empty.
        spelt |= columns_to_spell(None, form.needed, options)
    spelt |= {at for at, values in enumerate(samples) if _are_phrases(values)}
    floats = {at for at in varied - spelt if mark == "." and _are_fractions(samples[at])}

    columns = _read_regular(text, form, floats, limits)
    columns = columns or _parse(_rewritten(rows), ",", form.width, floats)
    # As one matrix, which becomes the table's block if no other column joins it.
    measured = [at for at, column in enumerate(columns) if column.dtype == pl.Float64]
    matrix = pl.DataFrame([columns[at] for at in measured]).to_numpy(order="c")
    cells = dict(zip(measured, map(Cells.measured, matrix.T), strict=True))
    texts = [at for at in range(form.width) if at not in spelt and at not in cells]
    # Polars takes longer to start on a short column than to finish it, so they go end to end.
    for piece in parallel.slices(len(texts), 1 + _CELLS_AT_ONCE // len(columns[0])):
        batch = [columns[at] for at in texts[piece]]
        for at, numbers, are_integers in zip(texts[piece], *_numbers(batch, mark), strict=True):
            if are_integers:
                cells[at] = Cells.measured(numbers)
            elif found := _with_words(columns[at], numbers, limits.max_classes):
                cells[at] = found
    return [cells.get(at) or series_cells(column) for at, column in enumerate(columns)]


def _are_phrases(values: set[str]) -> bool:
    return sum(len(value) > _LONGEST_NUMBER for value in values) > len(values) / 2


def _are_fractions(values: set[str]) -> bool:
    return sum(map(bool, map(_FRACTION.fullmatch, values))) > len(values) / 2


def _read_regular(
    view: memoryview, form: Form, floats: set[int], limits: Limits
) -> list[pl.Series]:
    """No columns unless each line is a whole row: Polars pads short ones, and forgives quotes."""
    if form.separator == " " or form.width == 1:
        return []
    above = b"".join(islice(lines_of(view), form.lines_above))
    body = view[len(above) :]
    line_ends, separators = _count(body, "\n" + form.separator)
    if line_ends >= min(limits.max_rows, limits.max_cells // form.width):
        check_size(min(line_ends + 1, separators // (form.width - 1)), form.needed, limits)
        return []
    text = _as_bytes(view)
    has_quotes = text.find(b'"', len(above)) >= 0
    if has_quotes and not _quotes_are_regular(body, form.separator):
        return []
    if b"\r" in text and re.search(rb"\r(?!\n)", text):
        return []
    with suppress(pl.exceptions.PolarsError):
        columns = _parse(text, form.separator, form.width, floats, above.count(b"\n"))
        texts = [column for column in columns if has_quotes and column.dtype == pl.String]
        quoted = sum(each.str.count_matches(form.separator, literal=True).sum() for each in texts)
        if separators - quoted == len(columns[0]) * (form.width - 1):
            return columns
    return []


def _count(body: memoryview, characters: str) -> list[int]:
    """How often each occurs, in one pass."""
    pieces = np.array_split(np.frombuffer(body, np.uint8), 1 + len(body) // _BYTES_IN_CACHE)
    counts = [[np.count_nonzero(piece == ord(each)) for each in characters] for piece in pieces]
    return list(map(int, np.sum(counts, axis=0)))


def _as_bytes(text: memoryview) -> bytes:
    """Without a copy, if it is all of them but for the last line's end."""
    if type(whole := text.obj) is bytes and whole[len(text) :] in (b"", b"\n", b"\r\n"):
        return whole
    return bytes(text)


def _rewritten(rows: Iterator[list[str]]) -> bytes:
    file = io.TextIOWrapper(body := io.BytesIO(), "utf-8", newline="")
    csv.writer(file).writerows(rows)
    file.flush()
    return body.getvalue()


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


def _with_words(column: pl.Series, numbers: Floats, most_classes: int) -> Cells | None:
    """Numbers too varied to be classes, with levels for marks of gaps and for stray words."""
    if (
        len(np.unique(numbers[:SAMPLE_ROWS])) <= most_classes + 1
        or column.str.contains(_CODE).any()
    ):
        return None
    cells = series_cells(column, numbers)
    mostly_words = len(cells.levels) > np.isfinite(numbers).sum()
    return None if mostly_words or any(marks_that_fit(str(x)) for x in cells.levels) else cells


def _quotes_are_regular(body: memoryview, separator: str) -> bool:
    edge = rf"[^{re.escape(separator)}\r\n]"
    cell = rf'(?<!{edge})(?:"[^"]*+")++(?!{edge})'
    return re.fullmatch(rf'(?:[^"]*+{cell})*+[^"]*+'.encode(), body) is not None


def _parse(
    text: bytes, separator: str, width: int, floats: set[int], skip: int = 0
) -> list[pl.Series]:
    """Columns of text; but of floats where that is asked for, if it holds for all of those."""
    read = partial(pl.read_csv, text, has_header=False, skip_lines=skip, separator=separator)
    schema = {str(at): pl.String for at in range(width)}
    if names := list(map(str, floats)):
        usual_gap = max(_GAPS, key=lambda gap: text.count(gap.encode(), 0, _BYTES_IN_CACHE))
        with suppress(pl.exceptions.PolarsError):
            frame = read(
                schema=schema | dict.fromkeys(names, pl.Float64),
                null_values=dict.fromkeys(names, usual_gap),
            )
            # Polars takes "inf" and "1e999" for numbers. They are strays, to be shown as typed.
            if not any(frame[name].is_infinite().any() for name in names):
                return frame.get_columns()
    return read(schema=schema).get_columns()
