"""The words of a column of text, and how often each word and each pair of neighbours occurs."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from marginline.data.columns import Column
from marginline.data.values import text_of
from marginline.numerics.arrays import Ints, Matrix

# These have no spaces between words, so each character counts as one, and pairs do the rest.
_SIGNS = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Extended_Pictographic}"
)
_WORD = rf"[{_SIGNS}]|[\w--[{_SIGNS}\u200d\ufe0f]]+"


class WordCounts(NamedTuple):
    words: list[str]  # sorted
    pairs: Ints  # sorted; each is first * len(words) + second
    counts: Matrix  # a row for each level, then one for an empty cell; words, then pairs


_counted: WeakKeyDictionary[Column, WordCounts] = WeakKeyDictionary()


def word_counts(column: Column) -> WordCounts:
    """Nothing here is learnt, so the folds of a dataset share it."""
    if column not in _counted:
        _counted[column] = _count([*map(text_of, column.levels), ""])
    return _counted[column]


def _count(texts: list[str]) -> WordCounts:
    import polars as pl  # slow to import, and the server itself seldom needs it

    text = pl.col("text").str.normalize("NFKC").str.to_lowercase().str.extract_all(_WORD)
    lists = pl.LazyFrame({"text": texts}).select(text).collect(engine="streaming").to_series()
    every_word = lists.explode().drop_nulls()
    words = every_word.unique().sort()
    codes = every_word.cast(pl.Enum(words)).to_physical().to_numpy().astype(np.int64)
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), lists.list.len().to_numpy())

    within = np.flatnonzero(rows[1:] == rows[:-1])
    pairs, pair_codes = np.unique(
        codes[within] * len(words) + codes[within + 1], return_inverse=True
    )
    places = (
        np.concatenate([rows, rows[within]]),
        np.concatenate([codes, len(words) + pair_codes], dtype=np.int32),
    )
    shape = len(texts), len(words) + len(pairs)
    counts = csr_array((np.ones(len(places[0]), np.float32), places), shape)
    return WordCounts(words.to_list(), pairs, counts)
