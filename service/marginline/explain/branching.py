"""A linear model's nearest record, by branch and bound.

A branch fixes the categories, bounds each number, and names some duels that must be won. Its
least change is a convex problem. If the answer gets the wrong label, the branch splits by the
further duels that could mend that; if it holds a number that is not allowed, by that number's side.
The branch that promises the smallest change is taken first, so the first sound answer is the best.
"""

import heapq
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from marginline.explain.freedom import Freedom
from marginline.explain.goal import Duel, Goal
from marginline.explain.projection import shortest
from marginline.model.heads.classifiers import OneAgainstOne
from marginline.model.scorers import LinearScorer
from marginline.numerics.arrays import Floats, Ints, dense

_MOST_BRANCHES = 2000
_BRANCHES_A_CLASS = 20  # where the answer cannot be called exact anyway
_CHEAP_NUMBERS = 60  # past this many, a branch with several duels costs with their square
_NEAR_ENOUGH = 0.999
# How far past the boundary a record goes, so that no rounding brings it back: in standard
# deviations, and as a share of the sums that make a score.
_CLEARANCE, _SCORE_ROUNDING = 1e-8, 1e-11
# Rounding a change may undo it, so longer ones in the same direction are rounded too.
_STRETCHES = np.append(1, 1 + np.geomspace(1e-3, 100, 40))


class Branch(NamedTuple):
    codes: tuple[float, ...]
    duels: frozenset[Duel]
    low: Floats
    high: Floats


class Lead(NamedTuple):
    """By how much a duel is won: a signed sum of a few separators' scores."""

    separators: Ints
    signs: Floats
    slope: Floats  # for each free number, in standard deviations
    clearance: float  # that it must have


class BranchAndBound:
    def __init__(self, scorer: LinearScorer, freedom: Freedom, goal: Goal) -> None:
        self._scorer, self._freedom, self._goal = scorer, freedom, goal
        self._own = freedom.start[: freedom.count]
        self._slopes = dense(scorer.weights[:, freedom.numbers.terms]) * freedom.numbers.deviations
        self._magnitudes = abs(scorer.weights) @ np.abs(freedom.row) + np.abs(scorer.biases)
        self._leads: dict[Duel, Lead] = {}
        self._starts: dict[tuple[float, ...], Floats] = {}
        self._found: list[Floats] = []
        self._least = np.inf

    def run(self) -> tuple[list[Floats], bool]:
        """Points that meet the goal, the best first, and whether that is proved the best of all."""
        freedom, turn = self._freedom, count()
        is_provable = freedom.is_continuous and not freedom.is_abridged
        queue = [(0.0, next(turn), each) for each in sorted(self._roots(), key=self._switches)]
        seen = set()
        for _ in range(len(queue) + self._budget(is_provable)):
            if not queue or queue[0][0] >= self._least * (1 if is_provable else _NEAR_ENOUGH):
                return self._found[::-1], is_provable
            size, children = self._explore(heapq.heappop(queue)[2])
            for child in children:
                key = child.codes, child.duels, child.low.tobytes(), child.high.tobytes()
                if key not in seen:
                    seen.add(key)
                    heapq.heappush(queue, (size, next(turn), child))
        return self._found[::-1], False

    def _budget(self, is_provable: bool) -> int:
        modest = _BRANCHES_A_CLASS * len(self._goal.head.classes)
        most = int(_MOST_BRANCHES / max(self._freedom.count / _CHEAP_NUMBERS, 1) ** 2)
        return most if is_provable else min(most, modest)

    def _roots(self) -> list[Branch]:
        """For each class of the goal, the best choices of no category, of one, of two and so on."""
        freedom, goal = self._freedom, self._goal
        leader = int(goal.head.predict(self._scores(freedom.start[None])).codes[0])
        roots: list[tuple[tuple[float, ...], frozenset[Duel]]] = []
        for winner in goal.classes:
            rivals = set(range(len(goal.head.classes))) - {winner}
            every_duel = frozenset(Duel(winner, each) for each in rivals)
            for codes in self._best_codes(Duel(winner, leader)):
                roots.append((codes, every_duel))  # enough in any head, so an early answer
                if isinstance(goal.head, OneAgainstOne):  # where fewer may do
                    roots.append((codes, frozenset()))
        return [Branch(codes, duels, *freedom.reach) for codes, duels in dict.fromkeys(roots)]

    def _best_codes(self, duel: Duel) -> Iterator[tuple[float, ...]]:
        codes = self._freedom.start[self._freedom.count :].copy()
        yield tuple(codes)
        switches, lead = [], self._lead(duel)
        for at, (_, span) in enumerate(self._freedom.categories):
            weights = lead.signs @ self._scorer.weights[lead.separators, span]
            gain = weights.max() - weights @ self._freedom.row[span]
            switches.append((gain, at, weights.argmax()))
        for gain, at, code in sorted(switches, reverse=True):
            if gain > 0:
                codes[at] = code
                yield tuple(codes)

    def _explore(self, branch: Branch) -> tuple[float, list[Branch]]:
        """The least size of any change in the branch, and what it splits into."""
        freedom, deviations = self._freedom, self._freedom.numbers.deviations
        switches = self._switches(branch)
        if switches >= np.square(self._least) or (moves := self._least_moves(branch)) is None:
            return np.inf, []
        size = float(np.sqrt(moves @ moves + switches))
        if size >= self._least:
            return size, []
        values = (self._own + moves * deviations).clip(branch.low, branch.high)
        values = np.where(moves == (branch.low - self._own) / deviations, branch.low, values)
        values = np.where(moves == (branch.high - self._own) / deviations, branch.high, values)
        point = np.append(values, branch.codes)[None]
        scores = self._scores(point)
        if not self._goal.is_met(scores)[0]:
            ways = self._goal.ways(scores[0])
            return size, [branch._replace(duels=branch.duels | {each}) for each in ways]
        below, above = freedom.around(values)
        if (below == above).all():
            self._keep(point[0], size)
            return size, []
        self._round(point)
        at = np.argmax(np.minimum(values - below, above - values) / deviations)
        high, low = branch.high.copy(), branch.low.copy()
        high[at], low[at] = below[at], above[at]
        return size, [branch._replace(high=high), branch._replace(low=low)]

    def _least_moves(self, branch: Branch) -> Floats | None:
        if branch.codes not in self._starts:
            self._starts[branch.codes] = self._scores(np.append(self._own, branch.codes)[None])[0]
        scores = self._starts[branch.codes] - self._goal.head.decision_level
        leads = [self._lead(each) for each in sorted(branch.duels)]
        deviations = self._freedom.numbers.deviations
        slopes = np.reshape([each.slope for each in leads], (len(leads), len(deviations)))
        needs = np.array([each.clearance - each.signs @ scores[each.separators] for each in leads])
        low, high = (branch.low - self._own) / deviations, (branch.high - self._own) / deviations
        return shortest(slopes, needs, low, high)

    def _round(self, point: Floats) -> None:
        points = self._freedom.stretched(point, _STRETCHES)
        sizes = self._freedom.sizes(points)
        sizes[~self._goal.is_met(self._scores(points))] = np.inf
        self._keep(points[sizes.argmin()], sizes.min())

    def _keep(self, point: Floats, size: float) -> None:
        if size < self._least:
            self._found.append(point)
            self._least = size

    def _switches(self, branch: Branch) -> int:
        return int(np.count_nonzero(self._freedom.start[self._freedom.count :] != branch.codes))

    def _scores(self, points: Floats) -> Floats:
        return self._scorer.scores(self._freedom.rows_of(points))

    def _lead(self, duel: Duel) -> Lead:
        if duel not in self._leads:
            contrast = duel.contrast(self._goal.head)
            used = np.flatnonzero(contrast != 0)
            slope = contrast[used] @ self._slopes[used]
            rounding = _SCORE_ROUNDING * np.abs(contrast[used]) @ self._magnitudes[used]
            clearance = _CLEARANCE * float(np.linalg.norm(slope)) + rounding
            self._leads[duel] = Lead(used, contrast[used], slope, clearance)
        return self._leads[duel]
