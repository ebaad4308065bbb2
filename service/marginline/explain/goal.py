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
        negative, positive = head.side_codes.T
        signs = np.zeros(len(head.classes) + 1)  # the last is for a side that has no class
        signs[[self.winner, self.loser]] = 1, -1
        above, below = signs[positive], signs[negative]
        is_own = (below != 0) | (negative < 0)
        contrast: Floats = above - below if self.by_sums else above * is_own
        return contrast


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
        leader = int(self.head.predict(scores[None], probabilities=False).codes[0])
        if not isinstance(self.head, OneAgainstOne):
            return [Duel(each, leader) for each in self.classes]
        negative, positive = self.head.side_codes.T
        winners, losers = np.where(scores > 0, [positive, negative], [negative, positive])
        votes = np.bincount(winners, minlength=len(self.head.classes)).tolist()
        ways = [Duel(each, leader) for each in losers[winners == leader].tolist()]
        # Unless the leader loses a vote, a class that is n votes short must turn n other duels.
        # One of those is not among its n - 1 closest, which can therefore be left out.
        order = np.argsort(np.abs(scores), kind="stable")
        winners, losers = winners[order], losers[order]
        for each in self.classes:
            shortfall = votes[leader] - votes[each]
            rivals = winners[(losers == each) & (winners != leader)].tolist()
            ways += [Duel(each, rival) for rival in rivals[max(shortfall - 1, 0) :]]
            ways += [] if shortfall else [Duel(each, leader, by_sums=True)]
        return ways
