"""What a model knows of its features: their order, categories and medians."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from marginline.arrays import Flags, Floats, Ints, is_sparse
from marginline.data.cells import Origin
from marginline.data.columns import Column, tally
from marginline.data.names import Names
from marginline.data.read.inline import row_width, rows_of_records, table_of_features
from marginline.data.table import Table
from marginline.data.values import ColumnType, counted, key_of, shown, text_of
from marginline.errors import InvalidInput, listing
from marginline.features import encoding
from marginline.features.encoding import Encoded
from marginline.features.matching import Source, locate
from marginline.features.selection import positions_of
from marginline.limits import Limits

Missing: TypeAlias = Literal["impute", "drop", "error"]


@dataclass(frozen=True, eq=False)
class Encoder:
    features: tuple[str, ...]
    categories: dict[str, tuple[str | None, ...]]  # None is the category of missing cells
    medians: Floats  # (features,); 0 for a feature that has categories
    missing: Missing
    source: Source

    def __post_init__(self) -> None:
        names, positions = set(self.features), self.source.positions
        if not names or len(names) != len(self.features):
            raise ValueError("features must be distinct, and at least one")
        if not self.medians.shape == positions.shape == (len(names),):
            raise ValueError("there must be a median and a position for each feature")
        if positions.min() < 0 or int(positions.max()) >= self.source.width:
            raise ValueError("positions must lie within the source's width")
        if not self.categories.keys() <= names:
            raise ValueError("only features can have categories")
        for name, values in self.categories.items():
            if not values or len(self.codes[name]) != len(values):
                raise ValueError(f"the categories of {shown(name)} must be distinct, and not none")

    @classmethod
    def fit(
        cls,
        table: Table,
        features: Sequence[str],
        rows: Ints | None,
        missing: Missing,
        limits: Limits,
    ) -> "Encoder":
        """Learn categories and medians from these rows alone."""
        from marginline.features.medians import column_medians  # compiled, so not for the server

        positions = positions_of(table, features)
        categories = {
            name: _categories(table.coded[at], rows)
            for name, at in zip(features, positions.tolist(), strict=True)
            if table.type_at(at) != "number"
        }
        terms = len(features) + sum(len(values) - 1 for values in categories.values())
        limits.check("max_features", terms, "terms after encoding")
        numeric = np.array([name not in categories for name in features])
        encoding.refuse_strays(table, positions[numeric], rows)
        medians = np.zeros(len(features))
        medians[numeric] = column_medians(table.numbers(positions[numeric], rows))
        width = max(table.unnamed or len(table.names), int(positions.max()) + 1)
        source = Source(width, positions, is_sparse(table.block))
        return cls(tuple(features), categories, medians, missing, source)

    @cached_property
    def terms(self) -> tuple[str, ...]:
        terms: list[str] = []
        for name in self.features:
            values = self.categories.get(name, ())
            terms += [f"{name}={'(missing)' if v is None else v}" for v in values] or [name]
        return tuple(terms)

    @cached_property
    def numeric(self) -> dict[str, int]:
        """The term of each numeric feature."""
        return {name: at for name, at in self.starts.items() if name not in self.categories}

    @property
    def columns(self) -> tuple[str, ...]:
        return self.features

    @property
    def units_row(self) -> dict[str, str]:
        return {}

    def has_category(self, text: str) -> bool:
        return any(key_of(text) in codes for codes in self.codes.values())

    def span(self, feature: str) -> slice:
        start = self.starts[feature]
        return slice(start, start + len(self.categories.get(feature, (feature,))))

    def category_term(self, feature: str, text: str | None) -> int | None:
        code = self.codes[feature].get(None if text is None else key_of(text))
        return None if code is None else self.starts[feature] + code

    def column_types(self, names: Sequence[str], origin: Origin) -> dict[int, ColumnType]:
        """By position, how a reader should type these columns for this model."""
        positions, _ = locate(
            self.features,
            self.source,
            Names(names),
            len(names) - len(origin.nameless) if origin.positional else 0,
        )
        pairs = zip(self.features, positions.tolist(), strict=True)
        return {at: "category" if name in self.categories else "number" for name, at in pairs}

    def encode(self, table: Table, rows: Ints | None, limits: Limits) -> Encoded:
        """In the user's units. The matrix may be the table's own memory: do not write to it."""
        if self.source.sparse and is_sparse(table.block):
            return encoding.encode_sparse(self, table, rows, limits)
        positions, warnings = locate(self.features, self.source, table.index, table.unnamed)
        X, more = encoding.encode(self, table, positions, rows, limits)
        return X, warnings + more

    def encode_rows(self, X: Any, limits: Limits) -> Encoded:
        """Rows in the order of `features`."""
        if (clean := encoding.encode_clean_rows(self, X, limits)) is not None:
            return clean, []
        if (width := row_width(X, "/X")) != len(self.features):
            raise InvalidInput.at(
                "/X/0",
                f"This row has {counted(width, 'value')}, but the model has "
                f"{counted(len(self.features), 'feature')}: {listing(self.features)}.",
            )
        return self.encode(table_of_features(X, self, "X", limits), None, limits)

    def encode_records(self, records: Any, limits: Limits) -> Encoded:
        """Records, matched by name. Other keys are ignored."""
        X = rows_of_records(records, self.features, limits)
        if (clean := encoding.encode_clean_rows(self, X, limits)) is not None:
            return clean, []
        return self.encode(table_of_features(X, self, "records", limits), None, limits)

    @cached_property
    def starts(self) -> dict[str, int]:
        """The first term of each feature."""
        sizes = [len(self.categories.get(name, (name,))) for name in self.features]
        return dict(zip(self.features, np.cumsum([0, *sizes[:-1]]).tolist(), strict=True))

    @cached_property
    def codes(self) -> dict[str, dict[str | None, int]]:
        """For each feature with categories, the index of each by its key."""
        return {
            name: {None if value is None else key_of(value): at for at, value in enumerate(values)}
            for name, values in self.categories.items()
        }

    @cached_property
    def is_numeric(self) -> Flags:
        """By feature."""
        return np.array([name not in self.categories for name in self.features])


def _categories(column: Column, rows: Ints | None) -> tuple[str | None, ...]:
    seen = tally(column.codes if rows is None else column.codes[rows], len(column.levels)) > 0
    levels = (column.levels[code] for code in np.flatnonzero(seen & ~column.missing).tolist())
    texts = {key_of(level): text_of(level) for level in levels}
    gap = [None] if (seen & column.missing).any() or not texts else []
    return (*(texts[key] for key in sorted(texts)), *gap)
