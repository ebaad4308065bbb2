"""Column names: finding the one that a user means, and choosing one that is free."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from marginline.data.values import folded, shown
from marginline.errors import InvalidInput, listing

LABEL_NAMES = ("y", "label", "class", "target")


def default_names(count: int) -> list[str]:
    return [f"x{position}" for position in range(count)]


def completed_names(written: Sequence[str]) -> list[str]:
    """A column with no name is called by its position, unless another has that name."""
    taken = set(map(name_key, written))
    names = []
    for name, made_up in zip(written, default_names(len(written)), strict=True):
        while name_key(made_up) in taken:
            made_up += "_"
        names.append(name or made_up)
    return names


def default_label(names: Sequence[str]) -> str | None:
    found = [name for name in names if name.lower() in LABEL_NAMES]
    # Beside a column called "label", a "y" is most likely a coordinate.
    found = [name for name in found if name.lower() != "y"] or found
    return found[0] if len(found) == 1 else None


def output_name(name: str, columns: Iterable[str]) -> str:
    """A result's name beside these columns. Most databases take no notice of letter case."""
    taken = {each.lower() for each in columns}
    while name.lower() in taken:
        name = f"predicted_{name}"
    return name


def name_key(name: str) -> str:
    return folded(name).replace("_", " ")


class Names:
    """Finds a name as written, or else whatever its case and outer spaces, if only one fits."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.exact = {name: position for position, name in enumerate(names)}

    @cached_property
    def loose(self) -> dict[str, int | None]:
        positions: dict[str, int | None] = {}
        for position, key in enumerate(map(name_key, self.names)):
            positions[key] = None if key in positions else position
        return positions

    def find(self, name: str) -> int | None:
        position = self.exact.get(name)
        return self.loose.get(name_key(name)) if position is None else position

    def require(self, name: str, purpose: str) -> int:
        if (position := self.find(name)) is None:
            raise InvalidInput(
                f"There is no column {shown(name)} {purpose}. "
                f"The columns are {listing(self.names)}."
            )
        return position

    def require_label(self, name: str) -> int:
        return self.require(name, "to use as the label")

    def check_distinct(self) -> None:
        if len(self.exact) == len(self.names):
            return
        first, name = next(pair for pair in enumerate(self.names) if self.exact[pair[1]] != pair[0])
        raise InvalidInput(
            f"Columns {first + 1} and {self.exact[name] + 1} are both called {shown(name)}. "
            "Give each column a name of its own."
        )
