"""Numbers as people write them: either decimal mark, grouped digits, brackets and units."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Literal, TypeAlias

import numpy as np

from marginline.data.values import Label
from marginline.numerics.arrays import Floats

Mark: TypeAlias = Literal[".", ","]


def _grammar(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}|(?:[ '’]\d{{3}})+)|\d+"
    return re.compile(rf"(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_TO_PLAIN = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
_PLAIN = re.compile(r"[-+0-9.eE]*")
_DRESSED = re.compile(
    r"(?P<sign>[-+(]?)(?:(?P<currency>[$€£¥₹]) ?(?P<inner>[-(]?))?"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?\.?(?:[eE][-+]?\d+)?)"
    r"(?P<unit> ?[%$€£¥₹]| ?°[CF]?| [^\W\d][\w/]{0,11})?(?P<end>[-)]?)"
)
_CODE = re.compile(r"^(0\d+|[-+]?\d{16,})$", re.MULTILINE)
_PLURALS = {"feet": "foot", "pence": "penny", "people": "person"}
_LONGEST = 400
_CLEAR_LEAD = 50


def _undressed(text: str) -> tuple[float, str, str] | None:
    """The sign, digits and unit of text such as `-$1,200`, `(3.5)` or `12 kg`."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    parts = _DRESSED.fullmatch(text) if len(text) <= _LONGEST else None
    if parts is None:
        return None
    signs = parts["sign"] + (parts["inner"] or "") + parts["end"]
    if signs not in ("", "+", "-", "()"):
        return None
    unit = (parts["currency"] or "") + (parts["unit"] or "").strip()
    return (1.0 if signs in ("", "+") else -1.0), parts["digits"], unit


def marks_that_fit(text: str) -> list[Mark]:
    """The decimal marks under which `text` is a number."""
    parts = _undressed(text)
    marks: tuple[Mark, Mark] = (".", ",")
    return [mark for mark in marks if parts and _GRAMMARS[mark].fullmatch(parts[1])]


def decimal_mark(columns: Iterable[Sequence[object]]) -> Mark | None:
    """The mark that the columns of numbers show, or None if they read as well with either."""
    lead = 0
    for column in columns:
        texts = [cell.strip() for cell in column[:1000] if isinstance(cell, str)]
        fits = [marks_that_fit(text) for text in texts if "." in text or "," in text]
        words = sum(len(text) > 4 and text[0].isalpha() for text in texts)
        if 2 * (fits.count([]) + words) <= len(texts):
            lead += fits.count(["."]) - fits.count([","])
        if abs(lead) >= _CLEAR_LEAD:
            break
    return None if lead == 0 else "." if lead > 0 else ","


def read_numbers(values: Sequence[Label], mark: Mark) -> tuple[Floats, str]:
    """Each value as a number, or NaN; and the unit that they carry, which must be only one."""
    if mark == ".":
        with suppress(TypeError, ValueError):
            if _PLAIN.fullmatch("".join(values)):  # type: ignore[arg-type]
                return _finite(np.fromiter(map(float, values), np.float64, len(values))), ""
    read = [_read(value, mark) for value in values]
    units = [unit for unit, _ in Counter(unit for _, unit in read if unit).most_common()]
    if not all(same_unit(unit, units[0]) for unit in units):
        return _finite(np.array([math.nan if unit else number for number, unit in read])), ""
    return _finite(np.array([number for number, _ in read], np.float64)), "".join(units[:1])


def unit_of(value: Label) -> str:
    parts = _undressed(value) if isinstance(value, str) else None
    return parts[2] if parts else ""


def same_unit(first: str, second: str) -> bool:
    return _singular(first) == _singular(second)


def spelling_matters(values: Sequence[Label], unit: str) -> bool:
    """Whether these say more than their numbers: 007, a long id, or a percent sign left off."""
    if unit == "%" and any(not unit_of(each) and marks_that_fit(str(each)) for each in values):
        return True
    return _CODE.search("\n".join(map(str, values))) is not None


def _singular(unit: str) -> str:
    """Short symbols stay as they are, since ms is not m, nor MB Mb."""
    unit = unit.lower() if len(unit) > 2 and not unit.endswith(("B", "b", "W", "J")) else unit
    stem = re.sub(r"(?<=..)(?:(?<=ch|sh)es|(?<=x)es|(?<!/)s)$", "", re.sub("ies$", "y", unit))
    return _PLURALS.get(stem, stem)


def _read(value: Label, mark: Mark) -> tuple[float, str]:
    if not isinstance(value, str):
        return (math.nan if isinstance(value, bool) else float(value)), ""
    parts = None if value[:1].isalpha() else _undressed(value)
    if parts is None or not _GRAMMARS[mark].fullmatch(parts[1]):
        return math.nan, ""
    sign, digits, unit = parts
    plain = digits.translate(_TO_PLAIN[mark])
    if unit == "%":  # the fraction, to the last digit as a spreadsheet holds it
        return sign * (float(plain) / 100 if "e" in plain.lower() else float(f"{plain}e-2")), unit
    return sign * float(plain), unit


def _finite(numbers: Floats) -> Floats:
    return np.where(np.isinf(numbers), np.nan, numbers)
