"""The few operations that a format must have to express a linear model."""

from collections.abc import Sequence
from typing import Protocol, Self, TypeVar

from marginline.data import Label
from marginline.export.spellings import Spellings
from marginline.numerics.arrays import Floats


class Symbolic(Protocol):
    """Stands for a matrix of doubles, with a row for each row that will be predicted.

    Arithmetic is NumPy's, but writes down the steps rather than taking them.
    """

    def __add__(self, other: Self | Floats | float, /) -> Self: ...

    def __mul__(self, other: Self | Floats | float, /) -> Self: ...

    def __truediv__(self, other: Self | Floats | float, /) -> Self: ...

    def __matmul__(self, matrix: Floats, /) -> Self: ...

    def __abs__(self) -> Self: ...

    def above(self, level: float) -> Self:
        """1 where it is above the level, and 0 elsewhere."""

    def argmax(self) -> Self:
        """One column: the place of each row's highest number, or of the first of several."""

    def pick(self, labels: Sequence[Label]) -> Self:
        """The labels at the places that its one column holds."""


Values = TypeVar("Values", bound=Symbolic)


class ColumnReader(Protocol[Values]):
    """Reads columns. A gap that has nothing to fill it leaves its row with no score."""

    def numbers(self, names: Sequence[str], fills: Floats | None) -> Values: ...

    def vector(self, name: str, length: int, fill: Floats | None) -> Values: ...

    def indicators(self, name: str, spellings: Spellings) -> Values:
        """A column for each category, which is 1 in its rows."""

    def joined(self, parts: Sequence[Values]) -> Values:
        """Side by side."""
