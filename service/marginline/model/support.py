"""What an SVM keeps of its training: its support vectors."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from marginline.model.consistency import require, require_indexes, require_shape
from marginline.model.rows import Rows
from marginline.model.scorers import LinearScorer, Scorer
from marginline.numerics.arrays import Floats, Ints
from marginline.schemas.geometry import Role

ROLES: tuple[Role, ...] = get_args(Role)
MAX_LISTED_SUPPORT = 2000


@dataclass(frozen=True, eq=False)
class Members:
    """One separator's support vectors, those on the margin first."""

    count: int  # A linear model keeps only as many as are ever listed, or none.
    indexes: Ints  # into the support's rows
    alpha: Floats | None  # imported weights do not give it
    roles: Ints  # indexes into ROLES


@dataclass(frozen=True, eq=False)
class Support:
    rows: Rows
    members: tuple[Members, ...]  # one a separator
    kind: Literal["svm"] = "svm"

    def title(self, scorer: Scorer) -> str:
        return f"{scorer.title} SVM"

    def counts(self) -> list[int]:
        return [each.count for each in self.members]

    def margins(self, scorer: Scorer) -> list[float | None]:
        """For each separator, the distance from its boundary to its margin lines, if it has one."""
        if not isinstance(scorer, LinearScorer):
            return [None] * len(self.members)
        return [1 / length if length else None for length in scorer.lengths.tolist()]

    def margin_levels(self, scorer: Scorer) -> list[float | None]:
        """For each separator, the score on its positive margin line, if it has one."""
        return [1.0] * len(self.members)

    def without_rows(self, scorer: Scorer) -> "Support":
        """A kernel's support vectors stay, as they are the model."""
        if not isinstance(scorer, LinearScorer):
            return self
        none = [
            Members(each.count, each.indexes[:0], None, each.roles[:0]) for each in self.members
        ]
        return replace(self, rows=self.rows.emptied(), members=tuple(none))

    def check(self, scorer: Scorer, terms: int, classes: int) -> None:
        self.rows.check("training/rows", terms, classes)
        require(len(self.members) == len(scorer.biases), "training/members", "one a separator")
        for index, each in enumerate(self.members):
            place, listed = f"training/members/{index}", each.indexes.size
            require_indexes(each.indexes, listed, self.rows.numbers.size, f"{place}/indexes")
            require_indexes(each.roles, listed, len(ROLES), f"{place}/roles")
            if each.alpha is not None:
                require_shape(each.alpha, (listed,), f"{place}/alpha")
            require(listed <= each.count <= 2**53, f"{place}/count", "a count of them all")
