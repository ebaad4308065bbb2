"""JSON request bodies of any size. Large data is parsed a slice at a time, to bound memory."""

import codecs
import json
import re
import secrets
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import orjson

from marginline.data.build import check_size
from marginline.data.read.inline import escaped
from marginline.data.read.text import Text, decode_text
from marginline.data.vectors import is_list_of_numbers
from marginline.errors import InvalidInput
from marginline.limits import Limits
from marginline.numerics.arrays import Buffer, Floats

_HEAD_BYTES = 1024
_SMALL_BYTES = 4096
_SLICE_BYTES = 1 << 20
_HOLDERS = ("dataset", "validation_dataset")

# Text copied from a chat or a program may start with a fence or a comment. It is refused as JSON.
_START = re.compile(r'\s*(?:\{|\[\s*[\[\]{]|(?:```|//)[^\n]*\n\s*\[?\s*\{\s*")')
# No single document has a line end between two objects with no comma.
_BETWEEN_LINES = re.compile(rb"\}[ \t]*+[\r\n]\s*+(?=\{)")
_DATA = re.compile(rb'"(?:X"%b:%b(?=\[%b\[)|records"%b:%b(?=\[%b\{))' % ((rb"[ \t\r\n]*",) * 6))
_BETWEEN_RECORDS = re.compile(rb"\}\s*,(?=\s*\{)")
_BETWEEN_ROWS = re.compile(rb"\]\s*+,(?=\s*+\[)")
_LONG_LIST = re.compile(rb"\[[-+.,\deE\s]{100}")
_NOT_FINITE = re.compile(r"[-+]?(?:NaN|Infinity|[0-9.]+[eE]\+?[0-9]{3,}|[0-9]{309,})")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}]')
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_DEPTH_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
# Stands in for the data while the rest is parsed. No client can know it.
_STAND_IN = secrets.token_hex(16)


def looks_like_json(body: Buffer) -> bool:
    head = bytes(body[:_HEAD_BYTES])
    return _START.match(head.decode(json.detect_encoding(head), "ignore")) is not None


def json_text(body: Buffer, encoding: str | None) -> Text:
    """JSON is Unicode unless it is said not to be, and its first bytes show which form."""
    encoding = encoding or json.detect_encoding(bytes(body[:4]))
    if encoding == "utf-8" and body[:3] != codecs.BOM_UTF8:
        return Text(memoryview(body), encoding)  # The parser checks the bytes.
    return decode_text(body, encoding)


def parse_json(body: Buffer, limits: Limits, encoding: str | None = None) -> Any:
    """Plain Python, except that a large numeric "X" is an array, with NaN for null, and that the
    vectors in large "records" may be arrays.

    JSON lines come back as a list.
    """
    text = json_text(body, encoding).utf8
    if len(text) > _SMALL_BYTES and (document := _in_slices(text, limits)):
        return document
    try:
        return _plain(text, limits)
    except orjson.JSONDecodeError as error:
        decode_text(text, "utf-8")  # names the place of a bad byte, as the parser does not
        if _BETWEEN_LINES.match(text, len(error.doc[: error.pos].rstrip().encode()) - 1):
            return _lines(bytes(text), limits)
        raise _refusal(error, text) from None


def _lines(text: bytes, limits: Limits) -> list[Any]:
    limits.check("max_rows", text.count(b"\n"), "rows")
    _check_nesting(text, limits)
    records = []
    for number, line in enumerate(text.splitlines(), 1):
        try:
            records += [orjson.loads(line)] if line.strip() else []
        except orjson.JSONDecodeError as error:
            raise InvalidInput(
                f"Line {number} is not valid JSON: {error.msg} at column {error.colno}. "
                "In JSON lines, each line is one whole record."
            ) from None
    return records


def _plain(body: Buffer, limits: Limits) -> Any:
    _check_nesting(body, limits)
    return orjson.loads(body)


def _check_nesting(body: Buffer, limits: Limits) -> None:
    text = body if isinstance(body, bytes | bytearray) else bytes(body)
    if len(text) <= _SMALL_BYTES and text.count(b"[") + text.count(b"{") <= limits.max_nesting:
        return
    if b"\\" in text:
        text = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = text.translate(_DEPTH_STEPS, _NOT_STRUCTURE).replace(b'""', b"")
    steps = np.frombuffer(re.sub(rb'"[^"]*"?', b"", marks), np.int8)
    depth = deepest = 0
    for start in range(0, len(steps), _SLICE_BYTES):
        depths = depth + steps[start : start + _SLICE_BYTES].cumsum()
        depth, deepest = int(depths[-1]), max(deepest, int(depths.max()))
    limits.check("max_nesting", deepest, "levels of nesting")


def _in_slices(body: memoryview, limits: Limits) -> dict[str, Any] | None:
    """The document, if it has large data in the usual places and nothing is wrong with it."""
    parsed: dict[str, Any] = {}
    rest: list[Buffer] = []
    done = 0
    while len(parsed) <= len(_HOLDERS) and (key := _DATA.search(body, done)):
        stand_in = f"{_STAND_IN}{len(parsed)}"
        is_matrix = key[0].startswith(b'"X"')
        if (found := (_matrix if is_matrix else _records)(body, key.end(), limits)) is None:
            break
        opening = (b'[["%b"]]' if is_matrix else b'["%b"') % stand_in.encode()
        rest += [body[done : key.end()], opening]
        parsed[stand_in], done = found
    try:
        document = _plain(b"".join([*rest, body[done:]]), limits) if parsed else None
    except orjson.JSONDecodeError:
        return None
    if not isinstance(document, dict):
        return None
    holders: list[Any] = [document, *map(document.get, _HOLDERS)]
    for holder in holders:
        match holder:
            case {"X": [[str(stand_in)]]} if stand_in in parsed:
                holder["X"] = parsed.pop(stand_in)
            case {"records": [str(stand_in), *_]} if stand_in in parsed:
                holder["records"][:1] = parsed.pop(stand_in)
    return None if parsed else document


def _records(body: memoryview, start: int, limits: Limits) -> tuple[list[Any], int] | None:
    """The leading records of the array that opens at `start`, and the comma that follows them.

    A cut anywhere but between two records gives a slice that does not parse.
    """
    records: list[Any] = []
    with suppress(orjson.JSONDecodeError):
        while cut := _BETWEEN_RECORDS.search(body, start + _SLICE_BYTES):
            text = b"".join([b"[", body[start + 1 : cut.end() - 1], b"]"])
            compact = _with_vectors if _LONG_LIST.search(text, 0, _SLICE_BYTES // 8) else _refilled
            records += [
                compact(each) if type(each) is dict else each for each in _plain(text, limits)
            ]
            start = cut.end() - 1
            limits.check("max_rows", len(records), "rows")
    return (records, start) if records else None


def _refilled(record: dict[str, Any]) -> dict[str, Any]:
    """The parser's dicts are twice the size of ones that are filled key by key."""
    return dict(record.items())


def _with_vectors(record: dict[str, Any]) -> dict[str, Any]:
    """With an array for each list of numbers, which takes a quarter of the memory."""
    return {
        key: np.array(value, np.float64) if is_list_of_numbers(value) else value
        for key, value in record.items()
    }


def _matrix(body: memoryview, start: int, limits: Limits) -> tuple[Floats, int] | None:
    """The rows of numbers whose opening bracket is at `start`, and where they end."""
    numbers, width, last = bytearray(), 0, False
    while not last:
        # A slice starts at the opening bracket, or at the comma after the slice before.
        cut = _BETWEEN_ROWS.search(body, start + _SLICE_BYTES)
        text = bytearray(body[start : cut.end() if cut else None])
        stops = [at for at in (text.find(b'"'), text.find(b"}")) if at >= 0]
        last = bool(stops) or not cut
        end = text.rfind(b"]", 0, min(stops, default=None)) + 1 if last else len(text) - 1
        text[0], text[end:] = ord("["), b"" if last else b"]"
        rows = _rows(text)
        if rows is None or rows.shape[1] != (width := width or rows.shape[1]):
            return None
        check_size(len(numbers) // (8 * width) + len(rows), width, limits)
        start += end
        if last and not numbers:
            return rows, start
        numbers += rows.data
    return np.frombuffer(numbers).reshape(-1, width), start


def _rows(text: bytearray) -> Floats | None:
    """The text has no string or object, so without `true` and `false` it has numbers and nulls."""
    with suppress(ValueError, TypeError):
        rows = orjson.loads(text)
        if b"t" not in text and b"f" not in text and len(set(map(len, rows))) == 1 and rows[0]:
            cells = chain.from_iterable(rows)
            return np.fromiter(cells, np.float64, len(rows) * len(rows[0])).reshape(len(rows), -1)
    return None


def _refusal(error: orjson.JSONDecodeError, body: Buffer) -> InvalidInput:
    if not len(body):
        return InvalidInput("The body is empty. Send a JSON object.")
    text, at = error.doc, error.pos
    at -= text[at - 1 : at] in ("-", "+")
    if number := _NOT_FINITE.match(text, max(at, 0)):
        detail = f"{number[0][:30]} is not a finite number. Send one, or null for a missing cell."
        return InvalidInput.at(_pointer(text, at), detail)
    return InvalidInput(
        f"The body is not valid JSON: {error.msg} at line {error.lineno}, column {error.colno}."
    )


def _pointer(text: str, end: int) -> str:
    """The JSON pointer of the value that starts at `end`. The text before it is valid."""
    path: list[int | str] = []  # for each open array its index; for each object its latest key
    done = 0
    for token in _STRING_OR_BRACKET.finditer(text, 0, end):
        if path and isinstance(path[-1], int):
            path[-1] += text.count(",", done, token.start())
        done = token.end()
        if token[0] in "[{":
            path.append(0 if token[0] == "[" else "")
        elif token[0] in "]}":
            path.pop()
        elif path and isinstance(path[-1], str):
            path[-1] = token[0]
    if path and isinstance(path[-1], int):
        path[-1] += text.count(",", done, end)
    steps = (step if isinstance(step, int) else orjson.loads(step or '""') for step in path)
    return "".join(f"/{escaped(str(step))}" for step in steps)
