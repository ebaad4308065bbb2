"""Single values: how they are written, compared, and known to be missing."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Annotated, Literal, TypeAlias

from pydantic import AllowInfNan, StrictBool, StrictFloat, StrictInt, StrictStr

Label: TypeAlias = StrictStr | StrictInt | Annotated[StrictFloat, AllowInfNan(False)] | StrictBool
ColumnType: TypeAlias = Literal["number", "category", "text", "date", "vector"]

MISSING_MARKS = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "?"})
# Among words these may well be a category. Among numbers they are a gap.
MISSING_NUMBER_MARKS = MISSING_MARKS | {"none", "n.a.", "-", "--", "–", "—", "."}
MISSING_DATE_MARKS = MISSING_NUMBER_MARKS | {"nat"}
EXACT_INTEGERS = 2**53

_PLAIN_INTEGER = re.compile(r"0|[-+]?[1-9][0-9]{0,18}")
# A leading zero makes a code, which is not the number that it looks like; and 1e3 may be a name.
_WHOLE_NUMBER = re.compile(
    r"[-+]?(?:(?:0|[1-9]\d{0,40})(?:\.0*|,00?)?|\d(?:\.\d{1,40})?[eE][-+]\d\d?)", re.ASCII
)
_FRACTION = re.compile(r"[-+]?(0|[1-9]\d*)?\.\d+(e[-+]?\d+)?", re.ASCII)
_BOOLEANS = {"true": 1, "false": 0}
_PADDING = " \t\r\n\0\x1a\xa0\u2007\u200b\u202f\u3000\ufeff"


def trimmed(text: str) -> str:
    text = text.strip(_PADDING)
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def text_of(value: Label) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def folded(value: Label) -> str:
    """The value's text, without its letter case and outer spaces."""
    text = (value if isinstance(value, str) else text_of(value)).strip(_PADDING)
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def key_of(value: Label) -> str:
    """Two values are one category or class if their keys are equal."""
    text = folded(value)
    return text if (number := whole_number(text)) is None else str(number)


def whole_number(text: str) -> int | None:
    """The whole number that `text` spells exactly: 2, 2.0 and 2.0e+00, or true for 1."""
    if not _WHOLE_NUMBER.fullmatch(text):
        return _BOOLEANS.get(text.lower())
    number = Decimal(text.replace(",", "."))
    return int(number) if number == int(number) else None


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
    """The index of the class that `value` names, by the closest spelling that fits just one."""
    spellings: list[Callable[[Label], object]] = [text_of, folded, key_of]
    if isinstance(value, float) or isinstance(classes[0], float):  # a float has no spelling
        spellings.append(_as_float)
    for spelling in spellings:
        found = [at for at, each in enumerate(classes) if spelling(each) == spelling(value)]
        if len(found) == 1:
            return found[0]
    return None


def _as_float(value: Label) -> object:
    return float(value) if _FRACTION.fullmatch(text := folded(value)) else text
