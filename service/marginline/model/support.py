"""What an SVM keeps of its training: its support vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from marginline.model.consistency import require, require_indexes, require_shape
from marginline.model.rows import Rows
from marginline.model.scorers import LinearScorer, Scorer
from marginline.numerics.arrays import Floats, Ints, runs
from marginline.schemas.geometry import Role

ROLES: tuple[Role, ...] = get_args(Role)
MAX_LISTED_SUPPORT = 2000


@dataclass(frozen=True, eq=False)
class Members:
    """The support vectors of one separator after another, those on its margin first."""

    counts: Ints  # of each separator's. A linear model keeps only those ever listed, or none.
    starts: Ints  # where each separator's begin in the arrays below, and where the last's end
    indexes: Ints  # into the support's rows
    alpha: Floats | None  # imported weights do not give it
    roles: Ints  # indexes into ROLES

    @classmethod
    def unlisted(cls, counts: Ints) -> "Members":
        return cls(counts, np.zeros(len(counts) + 1, np.int64), counts[:0], None, counts[:0])

    def only(self, separators: Sequence[int], most: int | None = None) -> "Members":
        """The first `most` of each of these separators."""
        chosen = list(separators)
        sizes = np.diff(self.starts)[chosen].clip(0, most)
        starts, kept = np.append(0, np.cumsum(sizes)), runs(self.starts[chosen], sizes)
        alpha = None if self.alpha is None else self.alpha[kept]
        return Members(self.counts[chosen], starts, self.indexes[kept], alpha, self.roles[kept])

    def check(self, separators: int, rows: int) -> None:
        place, listed = "training/members", self.indexes.size
        require_indexes(self.indexes, listed, rows, f"{place}/indexes")
        require_indexes(self.roles, listed, len(ROLES), f"{place}/roles")
        if self.alpha is not None:
            require_shape(self.alpha, (listed,), f"{place}/alpha")
        require_indexes(self.starts, separators + 1, listed + 1, f"{place}/starts")
        sizes = np.diff(self.starts)
        require(sizes.min() >= 0 and sizes.sum() == listed, f"{place}/starts", "rising places")
        require_indexes(self.counts, separators, 2**53, f"{place}/counts")
        require((sizes <= self.counts).all(), f"{place}/counts", "a count of them all")


@dataclass(frozen=True, eq=False)
class Support:
    rows: Rows
    members: Members
    kind: Literal["svm"] = "svm"

    def title(self, scorer: Scorer) -> str:
        return f"{scorer.title} SVM"

    def counts(self) -> list[int]:
        counts: list[int] = self.members.counts.tolist()
        return counts

    def margins(self, scorer: Scorer) -> list[float | None]:
        """For each separator, the distance from its boundary to its margin lines, if it has one."""
        if not isinstance(scorer, LinearScorer):
            return [None] * len(scorer.biases)
        return [1 / length if length else None for length in scorer.lengths.tolist()]

    def margin_levels(self, scorer: Scorer) -> list[float | None]:
        """For each separator, the score on its positive margin line, if it has one."""
        return [1.0] * len(scorer.biases)

    def without_rows(self, scorer: Scorer) -> "Support":
        """A kernel's support vectors stay, as they are the model."""
        if not isinstance(scorer, LinearScorer):
            return self
        return Support(self.rows.emptied(), Members.unlisted(self.members.counts))

    def check(self, scorer: Scorer, terms: int, classes: int) -> None:
        self.rows.check("training/rows", terms, classes)
        self.members.check(len(scorer.biases), self.rows.numbers.size)
