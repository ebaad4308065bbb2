"""LIBSVM text: a label, then `index:value` for each feature that is not 0. It stays sparse."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NoReturn

import numpy as np
from scipy.sparse import csr_array

from marginline.data.cells import Cells, Origin, Sheet
from marginline.data.options import ReadOptions
from marginline.data.values import shown
from marginline.errors import InvalidInput
from marginline.limits import Limits
from marginline.numerics.arrays import Floats, Ints

_NUMBER = rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_PAIR = re.compile(rb"(\d+):(%b)" % _NUMBER)
_LINES_WITH_NO_PAIR = rb"(?:[ \t]*+(?:%b)?+[ \t]*+(?:#[^\r\n]*+)?+[\r\n])*+" % _NUMBER
_FIRST_PAIR = rb"[ \t]*(?:%b[ \t]+|[\w-]+ +)?(?:qid:\d+[ \t]+)?\d+:%b" % (_NUMBER, _NUMBER)
_START = re.compile(_LINES_WITH_NO_PAIR + _FIRST_PAIR + rb"(?:[ \t]*(?:[\r\n#]|$)|[ \t]+\d+:)")
_LABEL = re.compile(r"[-+]?[0-9]{1,30}(\.[0-9]*)?([eE][-+]?[0-9]{1,2})?")
_IGNORED = re.compile(rb"#[^\r\n]*|qid:\d+")
_PAIR_A_LINE = bytes.maketrans(b" \t", b"\n\n")


def looks_like_libsvm(text: memoryview) -> bool:
    return _START.match(text, 0, 1 << 20) is not None


def read_libsvm(data: memoryview, options: ReadOptions, limits: Limits) -> Sheet:
    """Index 7 is the column x7 in every file, so that files of different widths line up."""
    if any(kind != "number" for name, kind in options.types.items() if name != "y"):
        raise InvalidInput("The features of a LIBSVM file are all numbers. Leave out ?type=.")
    text = bytes(data)
    if b"#" in text or b"qid" in text:
        text = _IGNORED.sub(b"", text)
    limits.check("max_rows", max(text.count(b"\n"), text.count(b"\r")), "rows")
    limits.check("max_cells", text.count(b":"), "stored numbers")
    numbers, labels, pairs = _split(text)
    limits.check("max_rows", len(labels), "rows")
    starts = np.cumsum([0, *(line.count(b":") for line in pairs)])
    indices, values = _read_pairs(pairs, starts[-1]) or _refuse(numbers, pairs, limits)
    first, last = int(indices.min(initial=1)), int(indices.max(initial=1))
    limits.check("max_features", last - first + 1, "features (the largest index)")
    X = csr_array(
        (values, (indices - first).astype(np.int32), starts.astype(np.int32)),
        shape=(len(labels), last - first + 1),
    )
    X.sum_duplicates()
    if X.nnz < len(values):
        _refuse(numbers, pairs, limits)
    X.eliminate_zeros()
    names = [*(f"x{index}" for index in range(first, last + 1)), "y"]
    origin = Origin(nameless=(X.shape[1],))
    return Sheet(names, [_labels(labels)], typed=False, label="y", origin=origin, block=X, mark=".")


def _split(text: bytes) -> tuple[list[int], list[bytes], list[bytes]]:
    """Of each line that is not blank: its number, its label, and its pairs."""
    numbers, labels, pairs = [], [], []
    for number, line in enumerate(text.splitlines(), 1):
        if parts := line.split(None, 1):
            label, rest = (b"", line) if b":" in parts[0] else (parts[0], b"".join(parts[1:]))
            numbers.append(number)
            labels.append(label)
            pairs.append(rest.strip())
    return numbers, labels, pairs


def _read_pairs(pairs: Sequence[bytes], count: int) -> tuple[Ints, Floats] | None:
    """All the indices and values, or None if any pair is wrong."""
    import polars as pl

    text = b"\n".join(filter(None, pairs)).translate(_PAIR_A_LINE)
    if not text:
        return np.zeros(0, np.int64), np.zeros(0)
    schema = {"index": pl.Int64, "value": pl.Float64}
    try:
        frame = pl.read_csv(text, has_header=False, separator=":", quote_char=None, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    complete = frame.drop_nulls()
    if len(complete) != count or frame["index"].count() != count:
        return None
    indices, values = complete["index"].to_numpy(), complete["value"].to_numpy(writable=True)
    return (indices, values) if (indices >= 0).all() and np.isfinite(values).all() else None


def _refuse(numbers: Sequence[int], pairs: Sequence[bytes], limits: Limits) -> NoReturn:
    """Name the first pair that is wrong."""
    for number, line in zip(numbers, pairs, strict=True):
        seen = set()
        for pair in line.split():
            parts = _PAIR.fullmatch(pair)
            if parts is None or not math.isfinite(float(parts[2])):
                raise InvalidInput(
                    f"Line {number} has {shown(pair.decode())}. In LIBSVM text, a label is "
                    "followed by pairs of an index and a finite number, such as 3:0.5."
                )
            index = int(parts[1].lstrip(b"0")[:30] or 0)
            limits.check("max_features", index, "features (the largest index)")
            if index in seen:
                raise InvalidInput(f"Line {number} has the index {index} twice. Give it once.")
            seen.add(index)
    raise InvalidInput("The file is not LIBSVM text. Separate its pairs with plain spaces.")


def _labels(labels: list[bytes]) -> Cells:
    """In this format a label is a number, so +1, 1.0 and 1.000000e+00 are the integer 1."""
    cells = Cells.of([label.decode() for label in labels])
    numbers = [Decimal(text) for text in map(str, cells.levels) if _LABEL.fullmatch(text)]
    if len(numbers) < len(cells.levels) or any(each != int(each) for each in numbers):
        return cells
    return Cells([str(int(each)) for each in numbers], cells.codes)
