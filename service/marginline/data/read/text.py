"""Bytes to UTF-8 text."""

import codecs
from dataclasses import replace
from typing import NamedTuple

import chardet

from marginline.data.read.refusals import unknown_format
from marginline.data.table import Table
from marginline.data.values import shown
from marginline.errors import InvalidInput
from marginline.numerics.arrays import Buffer

_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32"]
# Each page makes a file in Windows-1252 likelier to be misread. Big5 took one in five, so is out.
_GUESSES = ["utf-16-le", "utf-16-be", "cp1252", "cp1251", "gb18030", "cp932", "cp949"]
# Python counts these among its text encodings, but no file is saved in them.
_ESCAPES = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined"}


class Text(NamedTuple):
    utf8: memoryview
    encoding: str
    guessed: bool = False

    def noted_in(self, table: Table) -> Table:
        """The table that was read from this text, with how it was decoded."""
        warning = (
            f"The file is not UTF-8, and its encoding was guessed to be {self.encoding}. "
            "If letters look wrong, name the right one with ?encoding=."
        )
        warnings = (warning, *table.warnings) if self.guessed else table.warnings
        origin = replace(table.origin, encoding=self.encoding)
        return replace(table, origin=origin, warnings=warnings)


def detect_text(data: Buffer) -> Text:
    found = chardet.detect(
        bytes(data),
        max_bytes=len(data) + 1,
        include_encodings=_UNICODE + _GUESSES,
        compat_names=False,
    )["encoding"]
    if found is None:
        raise unknown_format("not text, and is in no known format")
    if found in ("ascii", "utf-8"):
        return Text(memoryview(data), "utf-8")
    return decode_text(data, found)._replace(guessed=found not in _UNICODE)


def decode_text(data: Buffer, encoding: str) -> Text:
    try:
        if (name := codecs.lookup(encoding).name) in _ESCAPES:
            raise LookupError(name)
        utf8 = str(data, name).removeprefix("\ufeff").encode()
    except UnicodeDecodeError as error:
        line = str(error.object[: error.start], name, "replace").count("\n") + 1
        raise InvalidInput(
            f"Line {line} has the byte {error.object[error.start]:02X}, which is not {name} text. "
            "Name the file's encoding with ?encoding=, or save it as UTF-8."
        ) from None
    except (LookupError, ValueError):
        detail = f"{shown(encoding)} is not a text encoding, such as utf-8 or windows-1251."
        raise InvalidInput.at("?encoding", detail) from None
    return Text(memoryview(utf8), name.removesuffix("-sig"))
