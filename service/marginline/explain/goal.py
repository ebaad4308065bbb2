"""What a nearest record must achieve, in terms of the separators' scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marginline.model.heads import Head
from marginline.model.heads.classifiers import OneAgainstOne
from marginline.numerics.arrays import Flags, Floats


class Duel(NamedTuple):
    """That one class beats another: in their own contest, or else in the sums that break a tie."""

    winner: int
    loser: int
    by_sums: bool = False

    def contrast(self, head: Head) -> Floats:
        """For each separator, how its score counts towards the winner's lead."""
        rivals = {self.winner, self.loser, None}
        signs: dict[int | None, float] = {self.winner: 1.0, self.loser: -1.0}
        return np.array(
            [
                signs.get(positive, 0) - signs.get(negative, 0)
                if self.by_sums
                else signs.get(positive, 0) * ({negative, positive} <= rivals)
                for negative, positive in head.sides
            ]
        )


@dataclass(frozen=True, eq=False)
class Goal:
    head: Head
    classes: list[int]  # any one of them will do

    def is_met(self, scores: Floats) -> Flags:
        wanted = np.zeros(len(self.head.classes), bool)
        wanted[self.classes] = True
        met: Flags = wanted[self.head.predict(scores, probabilities=False).codes]
        return met

    def progress(self, scores: Floats) -> Floats:
        """For each row, a number that rises steadily, and passes 0 about where the goal is met."""
        progress: Floats = self.head.leads(scores - self.head.decision_level)[self.classes].max(0)
        return progress

    def ways(self, scores: Floats) -> list[Duel]:
        """Duels that are lost at one row's scores. Wherever the goal is met, one of them is won."""
        predicted = self.head.predict(scores[None], probabilities=False)
        leader = int(predicted.codes[0])
        if not isinstance(self.head, OneAgainstOne):
            return [Duel(each, leader) for each in self.classes]
        lost = [
            Duel(negative, positive) if score > 0 else Duel(positive, negative)
            for (negative, positive), score in zip(self.head.sides, scores.tolist(), strict=True)
            if negative is not None and positive is not None
        ]
        ways = [each for each in lost if each.loser == leader]
        if len(ways) == len(self.head.classes) - 1:  # nothing overtakes a class that wins them all
            return ways
        votes = predicted.scores[0].round()
        ways += [each for each in lost if each.winner in self.classes and each.loser != leader]
        return ways + [Duel(at, leader, True) for at in self.classes if votes[at] == votes[leader]]
