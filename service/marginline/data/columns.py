"""A typed column: its distinct values as they were typed, and which of them are one value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from marginline.data.cells import Codes, recoded
from marginline.data.values import (
    EXACT_INTEGERS,
    ColumnType,
    Label,
    key_of,
    plain_integer,
    shown,
    simplest,
    text_of,
    whole_number,
)
from marginline.errors import InvalidInput
from marginline.numerics.arrays import Flags, Floats, Ints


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
    unit: str = ""
    typed: bool = True  # its format tells the text "1" from the number 1
    distinct: bool = False  # no two levels are one value, however they are spelt

    @classmethod
    def of_numbers(cls, values: Floats, strays: "Column | None") -> "Column":
        """`strays` has levels for any cells that are neither numbers nor gaps."""
        numbers = np.unique(values[~np.isnan(values)])
        levels: list[Label] = [simplest(number) for number in numbers.tolist()]
        codes = np.where(np.isnan(values), -1, numbers.searchsorted(values))
        if strays:
            codes = np.where(strays.codes < 0, codes, strays.codes.astype(np.int64) + len(levels))
            levels += strays.levels
        numbers = np.append(numbers, strays.numbers if strays else np.nan)
        return cls("number", levels, codes, numbers, np.arange(len(numbers)) == len(levels))

    @property
    def strays(self) -> Flags:
        """By level: neither a number nor a gap."""
        return np.isnan(self.numbers) & ~self.missing

    def counts(self) -> Ints:
        """By level, then the empty cells."""
        return tally(self.codes, len(self.levels))

    def value(self, code: int) -> Label | None:
        """What a level stands for: None for a mark of a gap, and a number for text that is one."""
        level, number = self.levels[code], float(self.numbers[code])
        if self.type == "number" and isinstance(level, str) and not np.isnan(number):
            return simplest(number)
        return None if self.missing[code] else level

    def only(self, levels: Flags) -> "Column":
        """With the cells of all other levels emptied."""
        return self._with(np.flatnonzero(levels), np.where(levels, levels.cumsum() - 1, -1))

    def merged(self, is_label: bool) -> "Column":
        """With one level for each value: its commonest spelling, or a whole number's shortest."""
        if self.distinct:
            return self
        # A program wrote such labels: "a" and "A" are meant as two classes, as are "1" and 1.
        keys = list(map(_exact_key if is_label and self.typed else key_of, self.levels))
        column = self
        if len(set(keys)) < len(keys):
            counts, texts = self.counts(), list(map(text_of, self.levels))
            lengths = [len(text) * (whole_number(text) is not None) for text in texts]
            chosen: dict[str, int] = {}
            order = sorted(range(len(keys)), key=lambda at: (lengths[at], -counts[at], texts[at]))
            for at in order:
                chosen.setdefault(keys[at], at)
            codes = {key: code for code, key in enumerate(chosen)}
            column = self._with(np.array(list(chosen.values())), np.array([*map(codes.get, keys)]))
        return column if self.typed else replace(column, levels=_integers_or_text(column.levels))

    def _with(self, kept: Ints, new_codes: Ints) -> "Column":
        entries = np.append(kept, -1)
        return replace(
            self,
            levels=[self.levels[at] for at in kept.tolist()],
            codes=recoded(self.codes, new_codes),
            numbers=self.numbers[entries],
            missing=self.missing[entries],
        )


def tally(codes: Codes, levels: int) -> Ints:
    return np.roll(np.bincount(np.add(codes, 1, dtype=np.intp), minlength=levels + 1), -1)


def of_one_type(name: str, levels: Sequence[Label]) -> Sequence[Any]:
    """Levels that can be sorted as classes."""
    examples = {type(level): level for level in levels}
    # JavaScript writes 1.0 as 1, so integers beside floats are floats.
    exact = (isinstance(level, float) or abs(int(level)) <= EXACT_INTEGERS for level in levels)
    if examples.keys() == {int, float} and all(exact):
        return of_one_type(name, [float(level) for level in levels])
    if len(examples) > 1:
        first, second, *_ = map(shown, examples.values())
        raise InvalidInput(
            f"The labels in {shown(name)} are of mixed types, such as {first} and {second}. "
            "Make them all strings, all numbers or all booleans."
        )
    # A JSON integer past 64 bits arrives rounded, so two such classes might have become one.
    if float in examples and abs(largest := max(map(float, levels), key=abs)) >= 2**63:
        raise InvalidInput(
            f"The label {text_of(largest)} in {shown(name)} is too large to keep exactly. "
            "Send such labels as strings."
        )
    return levels


def _exact_key(level: Label) -> str:
    text = text_of(level)
    return f"{isinstance(level, str)} {text if whole_number(text) is None else key_of(level)}"


def _integers_or_text(levels: Sequence[Label]) -> Sequence[Label]:
    """Where there is text, all are integers if all are written as such, and else all are text."""
    if set(map(type, levels)) <= {int, float} or set(map(type, levels)) == {bool}:
        return levels
    texts = list(map(text_of, levels))
    return texts if None in map(plain_integer, texts) else list(map(int, texts))
