"""Single values: how they are written, compared, and known to be missing."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Annotated, Literal, TypeAlias

from pydantic import AllowInfNan, StrictBool, StrictFloat, StrictInt, StrictStr

Label: TypeAlias = StrictStr | StrictInt | Annotated[StrictFloat, AllowInfNan(False)] | StrictBool
ColumnType: TypeAlias = Literal["number", "category", "text"]

MISSING_MARKS = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "?"})
# Among words these may well be a category. Among numbers they are a gap.
MISSING_NUMBER_MARKS = MISSING_MARKS | {"none", "n.a.", "-", "--", "–", "—", "."}
EXACT_INTEGERS = 2**53

_PLAIN_INTEGER = re.compile(r"0|[-+]?[1-9][0-9]{0,18}")
_PADDING = " \t\r\n\0\x1a\xa0\u2007\u200b\u202f\u3000\ufeff"


def trimmed(text: str) -> str:
    text = text.strip(_PADDING)
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def text_of(value: Label) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def key_of(value: Label) -> str:
    """Two values are one category if their keys are equal: case and outer spaces do not count."""
    text = (value if isinstance(value, str) else text_of(value)).strip(_PADDING)
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def plain_integer(text: str) -> int | None:
    """The integer that `text` spells with no leading zero, if it fits in 64 bits."""
    if _PLAIN_INTEGER.fullmatch(text) and abs(number := int(text)) < 2**63:
        return number
    return None


def simplest(number: float) -> int | float:
    return int(number) if number.is_integer() and abs(number) <= EXACT_INTEGERS else number


def shown(value: object) -> str:
    """A value for a message: quoted if it is text, and never long."""
    text = text_of(value) if isinstance(value, bool) else repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def match_class(classes: Sequence[Label], value: Label) -> int | None:
    """The index of the class that `value` names: by its text, or failing that by its number."""
    if isinstance(value, str) and value in classes:
        return classes.index(value)
    keys = [key_of(each) for each in classes]
    key = key_of(value)
    if key in keys:
        return keys.index(key)
    number = _as_number(key)
    equal = [index for index, each in enumerate(keys) if _as_number(each) == number]
    return equal[0] if number is not None and len(equal) == 1 else None


def _as_number(key: str) -> int | float | None:
    # A leading zero makes a code, which is not the number that it looks like.
    if not re.fullmatch(r"[-+]?(0|[1-9][0-9]{0,30})(\.[0-9]*)?(e[-+]?[0-9]+)?", key):
        return None
    return int(key) if key.lstrip("+-").isdigit() else float(key)
