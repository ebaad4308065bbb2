"""The rules that decide a column's type, and what the user should be told of it."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from marginline.data.cells import SAMPLE_ROWS, Cells, Codes, Sheet, recoded
from marginline.data.columns import Column, tally
from marginline.data.dates import looks_like_date
from marginline.data.numerals import marks_that_fit, read_numbers
from marginline.data.values import (
    MISSING_DATE_MARKS,
    MISSING_MARKS,
    MISSING_NUMBER_MARKS,
    ColumnType,
    Label,
    counted,
    folded,
    shown,
)
from marginline.errors import InvalidInput
from marginline.numerics.arrays import Ints

FEW_CATEGORIES = 10
_LONGEST_WORD = 64  # A longer cell is no date, no mark of a gap, and hardly a number.
_GAP_MARKS = {"number": MISSING_NUMBER_MARKS, "date": MISSING_DATE_MARKS}
# What a calculation leaves where it meant to leave a number.
_FAILED_NUMBER = re.compile(r"#[a-z/0]+[!?]|##+|[-+]?(inf|infinity|∞|[\d.]+e\+?\d{3,})")
_STARTS_AS_NUMBER = re.compile(r"(?!\d+\.\d+\.\d{4}$)[-+(<>~$€£]{0,2} ?[.,]?\d[\d.,]*+[^\d/:]*+$")


def typed_column(
    name: str, cells: Cells, declared: ColumnType | None, sheet: Sheet, is_label: bool
) -> Column:
    """Decide what the cells are. Whatever the user should know goes to the sheet's warnings."""
    levels, codes = cells.levels, cells.codes
    counts = tally(codes, len(levels))[:-1]
    if not (used := counts > 0).all():  # rows were cut from the table
        levels = [level for level, is_used in zip(levels, used, strict=True) if is_used]
        codes, counts = recoded(codes, used.cumsum() - 1), counts[used]
    if declared in (None, "text") and cells.numbers is None and _is_prose(levels, counts):
        return _prose(levels, codes, has_marks=bool(declared) or not sheet.typed, typed=sheet.typed)
    numbers, unit = read_numbers(levels, sheet.mark or ".")
    words = {code: folded(levels[code]) for code in np.flatnonzero(np.isnan(numbers)).tolist()}
    kind = declared or ("number" if cells.numbers is not None else _infer(counts, words))
    if kind == "vector":  # declared so, but empty
        kind = "number"
    elif kind != "number" and not (declared or is_label) and _are_dates(levels, counts, words):
        kind = "date"

    marks = _GAP_MARKS.get(kind, MISSING_MARKS)
    if sheet.typed and declared is None and kind not in _GAP_MARKS:
        marks = frozenset()  # the format has null for a gap, so "NA" is meant
    missing = np.zeros(len(levels) + 1, np.bool_)
    missing[[-1, *(code for code, word in words.items() if word in marks)]] = True
    column = Column(kind, levels, codes, np.append(numbers, np.nan), missing, unit, sheet.typed)
    if kind == "number":
        _check_marks(name, levels, sheet)
        if unit:
            how = "as fractions: 12% is 0.12" if unit == "%" else f"in its unit, {unit!r}"
            sheet.warnings.append(f"Column {shown(name)} was read {how}.")
        if not is_label and column.strays.any():
            rows = np.flatnonzero(column.strays[codes])
            sheet.warnings.append(
                f"Column {shown(name)} is numbers but for {counted(len(rows), 'cell')}, such as "
                f"{shown(levels[codes[rows[0]]])} in row {rows[0]} (counted from 0). "
                "A fit that uses the column will refuse them."
            )
    elif declared is None and kind != "date":
        sheet.warnings += _near_numbers(name, kind, levels, counts, words)
    if kind == "category":
        sheet.warnings += _twins(name, levels, words, keeps_case=is_label and sheet.typed)
    return column


def looks_like_vectors(cells: Cells) -> bool:
    """Whether the text may be lists. A few that repeat, such as `[0, 10]`, are categories."""
    repeat = len(cells.levels) <= min(FEW_CATEGORIES, len(cells.codes) / 2)
    return not repeat and any(str(level).startswith("[") for level in cells.levels[:2])


def _is_prose(levels: Sequence[Label], counts: Ints) -> bool:
    """Whether the long cells alone make the column text, so that none needs a closer look."""
    if len(levels) <= (needed := max(FEW_CATEGORIES, counts.sum() / 2)):
        return False
    long = [level for level in levels if isinstance(level, str) and len(level) > _LONGEST_WORD]
    return len(long) > needed and not any(map(marks_that_fit, long[:FEW_CATEGORIES]))


def _prose(levels: Sequence[Label], codes: Codes, has_marks: bool, typed: bool) -> Column:
    short = (len(str(level)) <= _LONGEST_WORD and folded(level) for level in levels)
    missing = np.array([*(has_marks and word in MISSING_MARKS for word in short), True])
    return Column("text", levels, codes, np.full(len(missing), np.nan), missing, typed=typed)


def _are_dates(levels: Sequence[Label], counts: Ints, words: dict[int, str]) -> bool:
    """As with numbers, nine cells in ten or all but one. The first values stand for the rest."""
    filled = (code for code in range(len(levels)) if words.get(code) not in MISSING_DATE_MARKS)
    sample = list(islice(filled, SAMPLE_ROWS))
    if not any(looks_like_date(levels[code]) for code in sample[:FEW_CATEGORIES]):
        return False
    dates = counts[[code for code in sample if looks_like_date(levels[code])]].sum()
    others = counts[sample].sum() - dates
    return bool(9 * others <= dates or (others == 1 and dates > 1))


def _infer(counts: Ints, words: dict[int, str]) -> ColumnType:
    def cells(codes: list[int]) -> int:
        return int(counts[codes].sum()) if codes else 0

    total = int(counts.sum())
    numbers = total - cells(list(words))
    gaps = cells([code for code, word in words.items() if word in MISSING_MARKS])
    distinct = len(counts) - len(words) + len(set(words.values()))
    if numbers:
        odd = {code: word for code, word in words.items() if word not in MISSING_NUMBER_MARKS}
        strays = {code: word for code, word in odd.items() if not _FAILED_NUMBER.fullmatch(word)}
        count = cells(list(strays))
        # Among a few values that repeat, such as 0, 1 and 2, a "3+" is one more of them.
        if count and distinct <= min(FEW_CATEGORIES, total / 2):
            return "category"
        # However short the column, one stray cell does not turn its numbers into categories.
        if 10 * count <= numbers + cells(list(odd)) or (count == 1 and numbers > 1):
            return "number"
    if gaps == total:
        return "number"
    return "text" if distinct > max(FEW_CATEGORIES, (total - gaps) / 2) else "category"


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


def _twins(
    name: str, levels: Sequence[Label], words: dict[int, str], keeps_case: bool
) -> list[str]:
    """Warnings of values that differ only in case or a closing mark, as by a slip of the hand."""
    first: dict[str, int] = {}
    warnings: dict[bool, str] = {}
    for code, word in words.items():
        twin = first.setdefault(word.rstrip(".,;!") or word, code)
        if levels[twin] == levels[code]:
            continue
        both = f"{shown(levels[twin])} and {shown(levels[code])}"
        merged = words[twin] == word and not keeps_case
        warnings.setdefault(
            merged,
            f"In column {shown(name)}, values that differ only in letter case were read as one, "
            f"such as {both}."
            if merged
            else f"Column {shown(name)} has both {both}. "
            "They were kept apart; if they are one value, correct the file.",
        )
    return list(warnings.values())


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
