"""A typed column: its distinct values as they were typed, and which of them are one value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from marginline.data.cells import Codes, recoded
from marginline.data.values import ColumnType, Label, key_of, plain_integer, text_of, whole_number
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

    @property
    def strays(self) -> Flags:
        """By level: neither a number nor a gap."""
        return np.isnan(self.numbers) & ~self.missing

    def counts(self) -> Ints:
        """By level, then the empty cells."""
        return tally(self.codes, len(self.levels))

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
            for at in sorted(
                range(len(keys)), key=lambda at: (lengths[at], -counts[at], texts[at])
            ):
                chosen.setdefault(keys[at], at)
            codes = {key: code for code, key in enumerate(chosen)}
            column = self._with(np.array(list(chosen.values())), np.array([*map(codes.get, keys)]))
        return column if self.typed else replace(column, levels=_as_one_type(column.levels))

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


def _exact_key(level: Label) -> str:
    text = text_of(level)
    return f"{isinstance(level, str)} {text if whole_number(text) is None else key_of(level)}"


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
