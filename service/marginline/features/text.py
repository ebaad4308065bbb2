"""A column of text. Its terms are the TF-IDF of words, and of pairs of neighbouring words.

A term that occurs n times in a text weighs (1 + ln n) times its rarity, which is
1 + ln((1 + texts) / (1 + texts that have it)). Each text's weights are then brought to length 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from operator import lt
from typing import Any, Literal, Self

import numpy as np
from scipy.sparse import csr_array

from marginline.data.values import counted, shown
from marginline.errors import InvalidInput
from marginline.features.feature import Excerpt
from marginline.features.scaling import Scaling
from marginline.features.words import WordCounts, word_counts
from marginline.numerics.arrays import Floats, Ints, Matrix

# Past this many, the terms that are in the fewest texts are left out.
MOST_TERMS = 200_000
_LONGEST_WORD = 100
_USUAL_TERMS_A_TEXT = 20


@dataclass(frozen=True, eq=False)
class FreeText:
    name: str
    words: tuple[str, ...]  # sorted
    pairs: Ints  # sorted; each is first * len(words) + second
    rarities: Floats  # of the words, then the pairs
    type: Literal["text"] = "text"

    def __post_init__(self) -> None:
        count, pairs = len(self.words), self.pairs
        if not count or not all(map(lt, self.words, self.words[1:])):
            raise ValueError("words must be distinct and sorted, and at least one")
        if pairs.ndim != 1 or (np.diff(pairs, prepend=-1, append=count * count) <= 0).any():
            raise ValueError("pairs must be of those words, distinct and sorted")
        if (
            self.rarities.shape != (count + len(pairs),)
            or not ((self.rarities >= 1) & (self.rarities < 1000)).all()
        ):
            raise ValueError("there must be a rarity from 1 to 1,000 for each word and pair")

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name,)

    @property
    def terms(self) -> Sequence[str]:
        return _TermNames(self)

    @property
    def width(self) -> int:
        return len(self.rarities)

    @property
    def filled_terms(self) -> int:
        return _USUAL_TERMS_A_TEXT

    @classmethod
    def learn(cls, cells: Excerpt) -> list[Self]:
        return [cls._learn_one(cells, position) for position in cells.positions.tolist()]

    def words_of(self, term: int) -> str:
        """The word, or the pair of words, that a term counts."""
        count = len(self.words)
        codes = [term] if term < count else divmod(int(self.pairs[term - count]), count)
        return " ".join(self.words[code] for code in codes)

    def encode(self, cells: Excerpt) -> Matrix:
        column = cells.table.column_as_typed(cells.positions[0])
        found, codes = word_counts(column), cells.take(column.codes)
        cells.note_gaps(self.name, np.flatnonzero(codes < 0), "taken as empty text")
        counts = found.counts[codes]
        terms = self._terms_of(found)[counts.indices]
        known = terms >= 0
        terms, starts = terms[known], np.append(0, known.cumsum())[counts.indptr].astype(np.int32)
        values = (1 + np.log(counts.data[known], dtype=np.float64)) * self.rarities[terms]
        rows = np.repeat(np.arange(len(codes)), np.diff(starts))
        values /= np.sqrt(np.bincount(rows, values * values))[rows]
        return csr_array((values, terms, starts), (len(codes), len(self.rarities)))

    def encode_new(self, cells: Excerpt) -> Matrix:
        X = self.encode(cells)
        written = cells.take(cells.table.column_as_typed(cells.positions[0]).codes) >= 0
        if strange := int(np.count_nonzero(written & (np.diff(X.indptr) == 0))):
            cells.warnings.append(
                f"Column {shown(self.name)} has {counted(strange, 'text')} with no word that was "
                "met in training."
            )
        return X

    def plain_terms(self, values: list[Any]) -> list[float] | None:
        return None

    def scaling(self, X: Matrix, span: slice, weights: Floats | None) -> Scaling:
        return Scaling.unchanged(len(self.rarities))

    @classmethod
    def _learn_one(cls, cells: Excerpt, position: int) -> Self:
        name, column = cells.table.names[position], cells.table.column_as_typed(position)
        words, pairs, counts = word_counts(column)
        levels = counts.shape[0]  # the last is the empty cell, whose code is -1
        uses = np.bincount(cells.take(column.codes) % levels, cells.weights, levels)
        texts = np.bincount(
            counts.indices, np.repeat(uses, np.diff(counts.indptr)), counts.shape[1]
        )
        texts[np.flatnonzero(np.fromiter(map(len, words), np.int64) > _LONGEST_WORD)] = 0
        kept = np.flatnonzero(texts)
        if len(kept) > MOST_TERMS:
            kept = np.sort(kept[np.argsort(-texts[kept], kind="stable")[:MOST_TERMS]])
        kept_words, kept_pairs = np.split(kept, [np.searchsorted(kept, len(words))])
        if not len(kept_words):
            raise InvalidInput(
                f"Column {shown(name)} is text, but has no word in the training rows. Exclude it, "
                f"or upload with ?type={name[:60]}:category."
            )
        new_codes = np.full(len(words), -1)
        new_codes[kept_words] = np.arange(len(kept_words))
        new_pairs = _recoded_pairs(pairs[kept_pairs - len(words)], new_codes, len(kept_words))
        kept = np.concatenate([kept_words, kept_pairs[new_pairs >= 0]])
        rarities = 1 + np.log((1 + uses.sum()) / (1 + texts[kept])).clip(0)  # weights are rounded
        chosen = tuple(map(words.__getitem__, kept_words.tolist()))
        return cls(name, chosen, new_pairs[new_pairs >= 0], rarities)

    def _terms_of(self, found: WordCounts) -> Ints:
        """For each word and pair that was found, its term or -1. The order is kept."""
        words = np.fromiter(map(self._codes.get, found.words, repeat(-1)), np.int64)
        pairs = _recoded_pairs(found.pairs, words, len(self.words))
        places = np.searchsorted(self.pairs, pairs)
        is_known = np.append(self.pairs, -2)[places] == pairs
        terms = np.concatenate([words, np.where(is_known, len(self.words) + places, -1)])
        return terms.astype(np.int32)

    @cached_property
    def _codes(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))


@dataclass(frozen=True)
class _TermNames(Sequence[str]):
    """Each is made when it is asked for, as most answers name only a few of very many."""

    text: FreeText

    def __len__(self) -> int:
        return self.text.width

    def __getitem__(self, term: int) -> str:  # type: ignore[override]
        return f"{self.text.name}={self.text.words_of(term)}"


def _recoded_pairs(pairs: Ints, new_codes: Ints, words: int) -> Ints:
    """The pairs under new codes for their words; -1 where either has none."""
    first, second = new_codes[np.array(np.divmod(pairs, max(len(new_codes), 1)))]
    return np.where((first < 0) | (second < 0), -1, first * words + second)
