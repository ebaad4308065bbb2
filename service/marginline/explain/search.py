"""A kernel model's nearest record, by a seeded search that only asks the model for scores.

It first gathers points that meet the goal: by changing one feature after another, by following
the slope, and by scattering points over the ranges. It then draws the nearest few towards the row.
"""

import numpy as np

from marginline.explain.freedom import Freedom
from marginline.explain.goal import Goal
from marginline.explain.projection import shortest
from marginline.model import Model
from marginline.numerics.arrays import Flags, Floats

_WORK_A_BATCH = 100_000_000  # multiplications
_LEAST_BATCH, _MOST_BATCH = 200, 2000
_BEAM, _BEAM_STEPS = 6, 10
_STARTS, _ROUNDS = 6, 12
_LEAST_GAIN = 1e-4  # as a share of the size
_NUDGE = 1e-4  # standard deviations, for a slope
_STRIDES = np.array([0.1, 0.25, 0.5, 1, 2, 4, 1e6])  # standard deviations
_SHRINKS = 1 - np.append(np.geomspace(1e-4, 0.1, 7), np.linspace(0.2, 0.9, 8))
_STRETCHES = np.array([0.9, 0.97, 0.99, 0.999, 1.0001, 1.001, 1.01, 1.03, 1.1, 1.3, 1.6, 2, 3, 5])
_BLENDS = np.array([1, 0.5, 0.2])[:, None]


class Search:
    def __init__(self, model: Model, freedom: Freedom, goal: Goal) -> None:
        self._model, self._freedom, self._goal = model, freedom, goal
        self._random = np.random.default_rng(0)
        work = model.scorer.work_per_row
        self._batch = int(np.clip(_WORK_A_BATCH // work, _LEAST_BATCH, _MOST_BATCH))
        # Where even the least batch is over its share of work, fewer starts make up for it.
        self._starts = int(np.clip(_STARTS * _WORK_A_BATCH // (work * self._batch), 1, _STARTS))

    def run(self, known: Floats) -> list[Floats]:
        """Points that meet the goal, the best first. None of the `known` ones is better."""
        freedom = self._freedom
        tried = np.vstack([self._scattered(), self._down_the_slope(freedom.start)])
        found = np.vstack([self._step_by_step(), tried[self._judge(tried)[0]]])
        starts = [*self._nearest(found), *self._nearest(self._first_that_meet(known))]
        return sorted([*map(self._drawn_in, starts), *starts], key=freedom.sizes)

    def _judge(self, points: Floats) -> tuple[Flags, Floats]:
        """Whether each meets the goal, and its progress towards it."""
        if not len(points):
            return np.empty(0, bool), np.empty(0)
        scores = self._model.scorer.scores(self._freedom.rows_of(points))
        return self._goal.is_met(scores), self._goal.progress(scores)

    def _first_that_meet(self, points: Floats) -> Floats:
        """Those that meet the goal, of the nearest batch that has any."""
        points = points[np.argsort(self._freedom.sizes(points))]
        for first in range(0, len(points), _LEAST_BATCH):
            batch = points[first : first + _LEAST_BATCH]
            if (met := self._judge(batch)[0]).any():
                return batch[met]
        return points[:0]

    def _nearest(self, points: Floats) -> list[Floats]:
        """The nearest few that lie in different directions, since each leads to its own answer."""
        moves = self._freedom.moves(points)
        sizes = self._freedom.sizes(points)
        left, codes = np.argsort(sizes, kind="stable"), points[:, self._freedom.count :]
        chosen: list[Floats] = []
        while len(left) and len(chosen) < self._starts:
            best, left = left[0], left[1:]
            chosen.append(points[best])
            is_alike = moves[left] @ moves[best] > 0.8 * sizes[left] * sizes[best]
            left = left[~is_alike | (codes[left] != codes[best]).any(axis=1)]
        return chosen

    def _scattered(self) -> Floats:
        """Each has its own share of features changed: numbers by a stride, categories to any."""
        freedom, random, shape = self._freedom, self._random, (self._batch, self._freedom.count)
        numbers, own = freedom.numbers, freedom.start[: freedom.count]
        centres = own + random.random((self._batch, 1)) * (
            self._model.extent.mean[numbers.terms] - own
        )
        strides = random.normal(size=shape) * random.exponential(1.5, (self._batch, 1))
        widths = [each.width for each, _ in freedom.categories]
        codes = random.random((self._batch, len(widths))) * widths // 1
        points = np.hstack([centres + strides * numbers.deviations, codes])
        is_changed = random.random(points.shape) < 2 * random.random((self._batch, 1))
        return freedom.allowed(np.where(is_changed, points, freedom.start))

    def _step_by_step(self) -> Floats:
        """A beam search, which keeps the points that make the most progress for their size."""
        freedom = self._freedom
        beam, found, least = freedom.start[None], [], np.inf
        for _ in range(_BEAM_STEPS):
            points = self._one_change_from(beam, least)
            met, progress = self._judge(points)
            sizes = freedom.sizes(points)
            found.append(points[met])
            least = sizes[met].min(initial=least)
            order = np.lexsort((-progress, sizes))
            order = order[sizes[order] < least]
            if not len(order):
                break
            front = order[np.unique(np.maximum.accumulate(progress[order]), return_index=True)[1]]
            beam = points[
                np.unique(front[np.linspace(0, len(front) - 1, _BEAM + 1)[1:].astype(int)])
            ]
        return np.vstack(found)

    def _one_change_from(self, points: Floats, most: float) -> Floats:
        """A batch of those that are smaller than `most`."""
        freedom, numbers = self._freedom, self._freedom.numbers
        strides = np.maximum(_STRIDES[:, None] * numbers.deviations, numbers.whole)
        values = points[:, None, : freedom.count] + np.vstack([strides, -strides])
        values = freedom.allowed_numbers(values.clip(numbers.lows, numbers.highs))
        widths = [each.width for each, _ in freedom.categories]
        codes = np.concatenate([freedom.start, *map(np.arange, widths)])
        values = np.hstack([values.reshape(len(points), -1), np.tile(codes, (len(points), 1))])
        places = np.concatenate(
            [
                np.tile(np.arange(freedom.count), 2 * len(_STRIDES)),
                np.arange(len(freedom.start)),
                freedom.count + np.arange(len(widths)).repeat(widths),
            ]
        )
        origins, changes = np.nonzero(values != points[:, places])
        chosen = self._random.permutation(len(origins))[: 2 * self._batch]
        origins, changes = origins[chosen], changes[chosen]
        changed = points[origins]
        changed[np.arange(len(changed)), places[changes]] = values[origins, changes]
        return changed[freedom.sizes(changed) < most][: self._batch]

    def _down_the_slope(self, point: Floats) -> Floats:
        """Points about where the nearest would be if the score were linear, as it is at `point`."""
        freedom, numbers, count = self._freedom, self._freedom.numbers, self._freedom.count
        nudged = np.tile(point, (count + 1, 1))
        nudged[np.arange(count), np.arange(count)] += _NUDGE * numbers.deviations
        progress = self._judge(nudged)[1]
        slope, own = (progress[:-1] - progress[-1]) / _NUDGE, freedom.start[:count]
        need = slope @ freedom.moves(point)[:count] - progress[-1]
        ends = np.array(freedom.reach)
        moves = shortest(slope[None], np.array([need]), *(ends - own) / numbers.deviations)
        if moves is None:
            return nudged[:0]
        aim = np.append(own + moves * numbers.deviations, point[count:])
        return freedom.stretched(point + _BLENDS * (aim - point), _STRETCHES)

    def _drawn_in(self, point: Floats) -> Floats:
        freedom = self._freedom
        for _ in range(_ROUNDS):
            size = float(freedom.sizes(point))
            undone = np.where(np.diag(point != freedom.start), freedom.start, point)
            undone = undone[point != freedom.start]
            points = np.vstack(
                [
                    freedom.stretched(point[None], _SHRINKS),
                    self._down_the_slope(point),
                    self._one_change_from(point[None], size),
                    freedom.stretched(undone[: self._batch // 20], _STRETCHES[-6:]),
                ]
            )
            points = points[freedom.sizes(points) < size * (1 - _LEAST_GAIN / 2)]
            if not len(points := points[self._judge(points)[0]]):
                break
            point = points[freedom.sizes(points).argmin()]
        return point
