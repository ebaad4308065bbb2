"""A file in any format, to a table. A reader makes a sheet of it, and decides no types."""

import re
from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from marginline.data.build import build_table
from marginline.data.options import FileFormat, ReadOptions
from marginline.data.read.json_body import looks_like_json
from marginline.data.read.libsvm import looks_like_libsvm
from marginline.data.read.refusals import unknown_format
from marginline.data.read.text import decode_text, detect_text
from marginline.data.table import Table
from marginline.errors import InvalidInput
from marginline.limits import Limits
from marginline.numerics.arrays import Buffer


class _Reader(NamedTuple):
    format: FileFormat
    function: str  # Imported on first use, as some readers bring a large library.
    recognises: Callable[[memoryview], object]

    def read(self, data: memoryview, options: ReadOptions, limits: Limits) -> Table:
        sheet = resolve_name(f"{__name__}.{self.function}")(data, options, limits)
        return build_table(sheet, options, limits)


_BINARY_READERS = [
    _Reader("xlsx", "workbook:read_workbook", re.compile(rb"PK\x03\x04").match),
    _Reader("parquet", "parquet:read_parquet", re.compile(rb"PAR1[\0-\x1f]").match),
]
_TEXT_READERS = [
    _Reader("json", "json_table:read_json", looks_like_json),
    _Reader("libsvm", "libsvm:read_libsvm", looks_like_libsvm),
    _Reader("csv", "delimited:read_delimited", lambda text: True),
]
_OTHER_BINARY = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as plain xlsx",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed. Unpack it first",
    rb"%PDF-": "a PDF document",
}
_OTHER_TEXT = {
    rb"(?i)\s*+<(!doctype|html|table|\?xml)": "HTML or XML",
    rb"(?i)(\s*+%[^\r\n]*+)*+\s*+@relation\s": "in Weka's ARFF format. Save it as CSV",
}


def read_table(body: Buffer, options: ReadOptions, limits: Limits) -> Table:
    """The content decides the format, unless `options` names one: media types and file names are
    too often wrong."""
    data = memoryview(body)
    if binary := _choose(_BINARY_READERS, data, options):
        return binary.read(data, options, limits)
    _refuse(_OTHER_BINARY, data)
    text = decode_text(body, options.encoding) if options.encoding else detect_text(body)
    if re.fullmatch(rb"\s*+", text.utf8):
        raise InvalidInput("The file is empty. Check the export, and send it again.")
    _refuse(_OTHER_TEXT, text.utf8)
    chosen = _choose(_TEXT_READERS, text.utf8, options)
    assert chosen is not None
    return text.noted_in(chosen.read(text.utf8, options, limits))


def warm() -> None:
    """Load what the first large file would wait for."""
    read_table(b"a,y\n" + b"0.5,1\n" * 50_000, ReadOptions(), Limits())


def _choose(readers: list[_Reader], data: memoryview, options: ReadOptions) -> _Reader | None:
    if options.format:
        return next((each for each in readers if each.format == options.format), None)
    return next((each for each in readers if each.recognises(data)), None)


def _refuse(signatures: dict[bytes, str], data: memoryview) -> None:
    for signature, what in signatures.items():
        if re.match(signature, data):
            raise unknown_format(what)
