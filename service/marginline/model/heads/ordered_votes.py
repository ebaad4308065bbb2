"""One against one, with tied votes settled as LIBSVM settles them."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from marginline.model.consistency import require_indexes
from marginline.model.heads.classifiers import OneAgainstOne
from marginline.numerics.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class OrderedVotes(OneAgainstOne):
    """Of classes with equally many votes, the one in the earliest place wins."""

    places: Ints = field(kw_only=True)  # (classes,), counted from 0
    type: Literal["ordered_votes"] = "ordered_votes"  # type: ignore[assignment]

    def scores(self, separator_scores: Floats) -> Floats:
        """A class's votes, then its place, then its summed scores: each outweighs the next.

        The last two still come to less than a third of a vote.
        """
        unordered = super().scores(separator_scores)
        votes = np.rint(unordered)
        scores: Floats = votes + (unordered - votes - self.places) / (3 * len(self.classes))
        return scores

    def check(self) -> None:
        super().check()
        require_indexes(self.places, len(self.classes), len(self.classes), "head/places")
