"""A file in any format, to a table."""

import re

import chardet
import numpy as np

from marginline.arrays import Buffer
from marginline.data.options import ReadOptions
from marginline.data.read.delimited import SMALL_BYTES, read_delimited
from marginline.data.read.inline import table_from_arrays, table_from_records
from marginline.data.read.json_body import looks_like_json, parse_json
from marginline.data.read.libsvm import looks_like_libsvm, read_libsvm
from marginline.data.read.workbook import read_workbook
from marginline.data.table import Table
from marginline.errors import InvalidInput, UnsupportedFormat
from marginline.limits import Limits

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_ASCII_SAMPLE = 4096
_FORMATS = "Send delimited text such as CSV, xlsx, Parquet, LIBSVM text or JSON."
_PARQUET = re.compile(rb"PAR1[\0-\x1f]")
_JSON_AFTER_A_NOTE = re.compile(rb'(```|//)[^\n]*\n\s*\[?\s*\{\s*"')
_NOT_TABLES = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as plain xlsx",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed. Unpack it first",
    rb"%PDF-": "a PDF document",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|table|\?xml)": "HTML or XML",
}


def read_table(body: Buffer, options: ReadOptions, limits: Limits) -> Table:
    """The content decides the format, unless `options` names one: media types and file names are
    too often wrong."""
    data = memoryview(body)
    if re.fullmatch(rb"(\xef\xbb\xbf)?\s*+", data):
        raise InvalidInput("The file is empty. Check the export, and send it again.")
    if options.format == "xlsx" or (options.format is None and bytes(data[:4]) == b"PK\x03\x04"):
        return read_workbook(bytes(body), options, limits)
    if options.format == "parquet" or (options.format is None and _PARQUET.match(data)):
        from marginline.data.read.parquet import read_parquet

        return read_parquet(bytes(body), options, limits)
    for signature, what in _NOT_TABLES.items():
        if re.match(signature, data):
            raise UnsupportedFormat(f"The file is {what}. {_FORMATS}")
    text = _as_utf8(data)
    if options.format is None and (looks_like_json(text) or _JSON_AFTER_A_NOTE.match(text)):
        return _read_json(text, options, limits)
    if options.format == "libsvm" or (options.format is None and looks_like_libsvm(text)):
        return read_libsvm(bytes(text), options, limits)
    return read_delimited(text, options, limits)


def warm() -> None:
    """Load what the first large file would wait for."""
    read_table(b"a,y\n" + b"0.5,1\n" * (SMALL_BYTES // 5), ReadOptions(), Limits())


def _as_utf8(data: memoryview) -> memoryview:
    # Where all is ASCII, the start shows all there is to know.
    sample = bytes(data[:_ASCII_SAMPLE] if np.frombuffer(data, np.uint8).max() < 128 else data)
    found = chardet.detect(sample, max_bytes=len(sample), include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise UnsupportedFormat(f"The file is not text, and is in no known format. {_FORMATS}")
    try:
        return data if found == "ascii" else memoryview(str(data, found).encode())
    except UnicodeError as error:
        raise InvalidInput(f"The file's text cannot be read ({error}). Save it as UTF-8.") from None


def _read_json(text: memoryview, options: ReadOptions, limits: Limits) -> Table:
    match parse_json(text, limits):
        case {"X": X, **rest}:
            y, features = rest.get("y"), rest.get("features")
            return table_from_arrays(X, y, features, limits, "", options.types, options.label)
        case {"records": records, **rest}:
            label = options.label or (None if options.expected else rest.get("label"))
        case [dict(), *_] as records:
            label = options.label
        case _:
            raise InvalidInput('A JSON table is {"X", "y"}, {"records"} or a list of records.')
    if not isinstance(label, str | None):
        raise InvalidInput.at("/label", "The label is the name of a column, as a string.")
    return table_from_records(records, label, limits, "", options.expected, options.types)
