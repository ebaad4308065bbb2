"""The ways to write each category, listed for formats that can only compare text."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import NamedTuple, Self

from marginline.data.values import MISSING_MARKS, folded, trimmed, whole_number
from marginline.features.category import Category


class Rule(NamedTuple):
    """Cells are compared with its texts whatever their letter case and outer padding."""

    texts: list[str]
    term: int | None  # None refuses the row
    then_zeros: bool = False  # whether any number of zeros may follow, as they may follow "2."


@dataclass(frozen=True)
class Spellings:
    rules: list[Rule]  # the first that fits a cell counts; with none, it has no category
    terms: int

    @classmethod
    def of(cls, feature: Category, refuses_gaps: bool) -> Self:
        """This only proposes spellings. The feature says which category each one is."""
        values = [each for each in feature.values if each is not None]
        numbers = [each for value in values if (each := whole_number(folded(value))) is not None]
        texts = {text for value in values for text in _of_text(value)}
        texts |= {text for number in numbers for text in _of_number(number)}
        stems = {f"{text}." for number in numbers for text in _signed(number, str(abs(number)))}
        rules = [Rule(same, term) for term, same in _by_term(feature, texts)]
        rules += [Rule(same, term, then_zeros=True) for term, same in _by_term(feature, stems)]
        if refuses_gaps or feature.term_of(None) is not None:
            rules.append(Rule(gaps(MISSING_MARKS), None if refuses_gaps else feature.term_of(None)))
        return cls(rules, feature.width)


def gaps(marks: frozenset[str]) -> list[str]:
    return ["", *sorted(marks)]


@cache
def padding() -> str:
    """What is trimmed from cells, less the two control characters that end a string or a file."""
    characters = (each for each in map(chr, range(1 << 16)) if each not in "\0\x1a")
    return "".join(each for each in characters if not trimmed(each))


def _by_term(feature: Category, texts: set[str]) -> list[tuple[int, list[str]]]:
    groups = defaultdict(list)
    for text in sorted(texts):
        if (term := feature.term_of(text)) is not None:
            groups[term].append(text)
    return sorted(groups.items())


def _of_text(value: str) -> set[str]:
    """Formats differ in the letters that they fold beyond ASCII, so the usual cases are listed."""
    if value.isascii():
        return {folded(value), folded(value).replace(" ", "\xa0")}  # as pasted from a page
    cases = (value, folded(value), value.lower(), value.upper(), value.title(), value.capitalize())
    return {unicodedata.normalize(form, trimmed(each)) for each in cases for form in ("NFC", "NFD")}


def _of_number(number: int) -> set[str]:
    size = abs(number)
    digits, _, power = f"{Decimal(size).normalize():e}".partition("e")
    plain = [str(size), f"{size},0", f"{size},00"]
    # As databases, spreadsheets, C and NumPy write exponents.
    scientific = [f"{digits}e{int(power):+03}", *(f"{size:.{places}e}" for places in (1, 2, 6, 18))]
    return {"true", "false"}.union(*(_signed(number, text) for text in plain + scientific))


def _signed(number: int, text: str) -> list[str]:
    signs = ["-"] if number < 0 else ["", "+"] if number else ["", "+", "-"]
    return [sign + text for sign in signs]
