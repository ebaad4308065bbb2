"""What a caller can say about a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, TypeAlias

from marginline.data.cells import Origin
from marginline.data.names import Names, default_label
from marginline.data.numerals import Mark
from marginline.data.values import ColumnType

FileFormat: TypeAlias = Literal["csv", "xlsx", "parquet", "libsvm", "json"]


class Expected(Protocol):
    """What the model that the rows are for can tell a reader."""

    @property
    def columns(self) -> Sequence[str]:
        """The names of its features."""

    @property
    def units_row(self) -> Mapping[str, str]:
        """By feature, what the training file had in a row of units below its header."""

    def has_category(self, text: str) -> bool: ...

    def column_types(self, names: Sequence[str], origin: Origin) -> dict[int, ColumnType]:
        """By position, the type of each column that it will use."""


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is None is worked out from the file."""

    label: str | None = None
    format: FileFormat | None = None
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    expected: Expected | None = None
    keep: Sequence[str] = ()  # columns that go back to the caller as they were typed
    decimal: Literal["point", "comma"] | None = None
    header: bool | None = None
    encoding: str | None = None
    dayfirst: bool | None = None

    @property
    def mark(self) -> Mark | None:
        return None if self.decimal is None else "." if self.decimal == "point" else ","

    def label_position(self, names: Sequence[str], usual: str | None = None) -> int | None:
        """`usual` is the label by the rules of the format, if it has any."""
        label = self.label or usual or default_label(names)
        return None if label is None else Names(names).require(label, "to use as the label")

    def column_types(self, names: Sequence[str], origin: Origin) -> dict[int, ColumnType]:
        needed = self.expected.column_types(names, origin) if self.expected else {}
        index = Names(names)
        return needed | {
            index.require(name, "to give a type to"): kind for name, kind in self.types.items()
        }

    def as_written(self, names: Sequence[str], origin: Origin) -> set[int]:
        """The columns whose cells must keep their spelling, even if all are numbers."""
        index = Names(names)
        kept = {index.require(name, "to keep") for name in self.keep}
        types = self.column_types(names, origin)
        return kept | {at for at, kind in types.items() if kind != "number"}
