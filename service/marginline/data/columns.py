"""A typed column, and the rules that decide its type."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from marginline.arrays import Flags, Floats, Ints
from marginline.data.cells import Cells, Codes, Sheet, recoded
from marginline.data.numerals import marks_that_fit, read_numbers
from marginline.data.values import (
    MISSING_MARKS,
    MISSING_NUMBER_MARKS,
    ColumnType,
    Label,
    key_of,
    plain_integer,
    shown,
    text_of,
)
from marginline.errors import InvalidInput

FEW_CATEGORIES = 10
# What a calculation leaves where it meant to leave a number.
_FAILED_NUMBER = re.compile(r"#[a-z/0]+[!?]|##+|[-+]?(inf|infinity|∞|[\d.]+e\+?\d{3,})")
_STARTS_AS_NUMBER = re.compile(r"(?!\d+\.\d+\.\d{4}$)[-+(<>~$€£]{0,2} ?[.,]?\d[\d.,]*+[^\d/:]*+$")


@dataclass(frozen=True, eq=False)
class Column:
    """Distinct values as they were typed, and each row's index into them; -1 is an empty cell.

    `numbers` and `missing` have an entry for each level and a last one, which -1 selects.
    """

    type: ColumnType
    levels: Sequence[Label]
    codes: Codes
    numbers: Floats  # NaN where the level is not a number
    missing: Flags  # true for marks such as NA

    @property
    def strays(self) -> Flags:
        """By level: neither a number nor a gap."""
        return np.isnan(self.numbers) & ~self.missing

    def counts(self) -> Ints:
        """By level, then the empty cells."""
        return tally(self.codes, len(self.levels))


def tally(codes: Codes, levels: int) -> Ints:
    if codes.dtype == np.int8 and len(codes) > 10_000:
        # Counting two codes at once halves the work.
        even = len(codes) & ~1
        pairs = np.bincount(np.ascontiguousarray(codes[:even]).view(np.uint16), minlength=1 << 16)
        square = pairs.reshape(256, 256)
        counts: Ints = square.sum(axis=0) + square.sum(axis=1)
        counts[codes[even:]] += 1
        return np.append(counts[:levels], counts[-1])
    return np.roll(np.bincount(codes.astype(np.int64) + 1, minlength=levels + 1), -1)


def typed_column(
    name: str, cells: Cells, declared: ColumnType | None, sheet: Sheet, *, is_label: bool = False
) -> Column:
    """Decide what the cells are. Whatever the user should know goes to the sheet's warnings."""
    counts = tally(cells.codes, len(cells.levels))[:-1]
    # A program wrote these labels, so "a" and "A" are meant as two classes.
    verbatim = is_label and sheet.typed
    levels, codes, counts, respelt = _one_spelling(cells, counts, str if verbatim else key_of)
    numbers, unit = read_numbers(levels, sheet.mark or ".")
    words = {code: key_of(levels[code]) for code in np.flatnonzero(np.isnan(numbers)).tolist()}
    kind = declared or ("number" if cells.numbers is not None else _infer(counts, words))

    marks = MISSING_NUMBER_MARKS if kind == "number" else MISSING_MARKS
    if sheet.typed and declared is None and kind != "number":
        marks = frozenset()  # the format has null for a gap, so "NA" is meant
    missing = np.zeros(len(levels) + 1, np.bool_)
    missing[[-1, *(code for code, word in words.items() if word in marks)]] = True
    if kind == "number":
        _check_marks(name, levels, sheet)
        if unit:
            how = "as fractions: 12% is 0.12" if unit == "%" else f"without its unit, {unit!r}"
            sheet.warnings.append(f"Column {shown(name)} was read {how}.")
    elif declared is None:
        sheet.warnings += _near_numbers(name, kind, levels, counts, words)
    if respelt and kind == "category":
        sheet.warnings.append(
            f"In column {shown(name)}, values that differ only in letter case were read as one, "
            f"such as {shown(respelt[0])} and {shown(respelt[1])}."
        )
    if kind == "category":
        sheet.warnings += _near_twins(name, levels, words)
    levels = levels if sheet.typed else _as_one_type(levels)
    return Column(kind, levels, codes, np.append(numbers, np.nan), missing)


def _one_spelling(
    cells: Cells, counts: Ints, key: Callable[[str], str]
) -> tuple[Sequence[Label], Codes, Ints, tuple[Label, Label] | None]:
    """Merge each level into its commonest spelling, and drop those that no row has."""
    levels = cells.levels
    keys = [key(level) if isinstance(level, str) else code for code, level in enumerate(levels)]
    if len(set(keys)) == len(keys) and counts.all():
        return levels, cells.codes, counts, None
    kept: list[Label] = []
    index: dict[str | int, int] = {}
    new_codes = np.full(len(levels), -1)
    example = None
    for code in sorted(
        np.flatnonzero(counts).tolist(), key=lambda at: (-counts[at], str(levels[at]))
    ):
        new_codes[code] = index.setdefault(keys[code], len(kept))
        if new_codes[code] == len(kept):
            kept.append(levels[code])
        elif kept[new_codes[code]] != levels[code]:
            example = kept[new_codes[code]], levels[code]
    codes = recoded(cells.codes, new_codes)
    return kept, codes, tally(codes, len(kept))[:-1], example


def _infer(counts: Ints, words: dict[int, str]) -> ColumnType:
    def cells(codes: list[int]) -> int:
        return int(counts[codes].sum()) if codes else 0

    total = int(counts.sum())
    numbers = total - cells(list(words))
    gaps = cells([code for code, word in words.items() if word in MISSING_MARKS])
    if numbers:
        odd = {code: word for code, word in words.items() if word not in MISSING_NUMBER_MARKS}
        strays = cells([code for code, word in odd.items() if not _FAILED_NUMBER.fullmatch(word)])
        # However short the column, one stray cell does not turn its numbers into categories.
        if 10 * strays <= numbers + cells(list(odd)) or (strays == 1 and numbers > 1):
            return "number"
    if gaps == total:
        return "number"
    hardly_repeats = len(counts) > max(FEW_CATEGORIES, (total - gaps) / 2)
    return "text" if hardly_repeats else "category"


def _near_numbers(
    name: str, kind: ColumnType, levels: Sequence[Label], counts: Ints, words: dict[int, str]
) -> list[str]:
    """A warning if most of a column that was not read as numbers looks like them."""
    others = [code for code, word in words.items() if not _STARTS_AS_NUMBER.match(word)]
    example = next((code for code, word in words.items() if word not in MISSING_MARKS), None)
    if example is None or 2 * counts[others].sum() > counts.sum():
        return []
    return [
        f"Column {shown(name)} looks like numbers, but was read as {kind} because of cells such as "
        f"{shown(levels[example])}. To use it as numbers, correct those cells."
    ]


def _near_twins(name: str, levels: Sequence[Label], words: dict[int, str]) -> list[str]:
    """A warning if two values differ only in case or a closing mark, as by a slip of the hand."""
    first: dict[str, int] = {}
    for code, word in words.items():
        if (twin := first.setdefault(word.rstrip(".,;!") or word, code)) != code:
            return [
                f"Column {shown(name)} has both {shown(levels[twin])} and {shown(levels[code])}. "
                "They were kept apart; if they are one value, correct the file."
            ]
    return []


def _check_marks(name: str, levels: Sequence[Label], sheet: Sheet) -> None:
    """With no sign of which the decimal mark is, 1,234 has two readings, and 1.234 may have."""
    if sheet.mark is not None:
        return
    texts = [level for level in levels if isinstance(level, str)]
    way_out = "Say which mark is the decimal one with ?decimal=point or ?decimal=comma."
    for text in texts:
        if "," in text and len(marks_that_fit(text)) == 2:
            raise InvalidInput(
                f"In column {shown(name)}, the comma in {shown(text)} may be a decimal mark or may "
                f"group thousands, and no other number shows which. {way_out}"
            )
    doubtful = (text for text in texts if "." in text and len(marks_that_fit(text)) == 2)
    if sheet.points_may_group and (example := next(doubtful, None)):
        sheet.warnings.append(
            f"In column {shown(name)}, the point in {shown(example)} was read as a decimal mark, "
            f"though it may group thousands. {way_out}"
        )


def _as_one_type(levels: Sequence[Label]) -> Sequence[Label]:
    """Where there is text, all are integers if all are written as such, and else all are text."""
    if not any(isinstance(level, str) for level in levels) and (
        len({isinstance(level, bool) for level in levels}) == 1
    ):
        return levels
    integers = []
    for level in levels:
        if (integer := plain_integer(text_of(level))) is None:
            return [text_of(each) for each in levels]
        integers.append(integer)
    return integers
