"""What a caller can say about a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from marginline.tables.build import declared_types
from marginline.tables.encoder import Encoder
from marginline.tables.numerals import Mark
from marginline.tables.values import ColumnType

FileFormat: TypeAlias = Literal["csv", "xlsx", "parquet", "libsvm"]


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is None is worked out from the file."""

    label: str | None = None
    format: FileFormat | None = None
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    expected: Encoder | None = None  # the model that the rows are for
    decimal: Literal["point", "comma"] | None = None
    header: bool | None = None

    @property
    def mark(self) -> Mark | None:
        return None if self.decimal is None else "." if self.decimal == "point" else ","

    def column_types(self, names: Sequence[str], unnamed: int) -> dict[int, ColumnType]:
        needed = self.expected.column_types(names, unnamed) if self.expected else {}
        return needed | declared_types(names, self.types)
