"""Coordinate descent on the dual, for rows with many terms.

A sweep gives each row in turn its best multiplier, at the price of reading that row. One multiplier
cannot move alone and keep S = Σ α s at 0, so S is penalised instead, by b S + k S²/2, and the bias
gains k S after each sweep (the method of multipliers). That leaves b itself unpenalised.
"""

import math

import numpy as np

from marginline.numerics.arrays import Floats
from marginline.solvers.certificate import LINEAR_TOLERANCE
from marginline.solvers.linear.finish import forgiving_gap
from marginline.solvers.linear.mirrored import stored_rows
from marginline.solvers.linear.problem import Attempt, LinearProblem, StepCounter
from marginline.solvers.linear.sparse import Indices, Starts
from marginline.solvers.linear.sweep import Multipliers, coast, squared_lengths, sweep

_STIFFNESS = 0.005  # k, as a share of the mean |x|²
_LEAST_PULL = 30.0  # k Σ c, so that the bias can cross the margin however small the costs are
_TIGHTENING = 30.0
_FIRST_VIOLATION, _LAST_VIOLATION = 0.1, 3e-7
_GAP = LINEAR_TOLERANCE / 2
_PASSES_BETWEEN_CHECKS = 10
_CLEARANCE = 0.5  # a row is left out while it rests by more than this share of the worst violation
_LEAST_ANSWER = 0.1  # of the bias's move, in the worst violation
_PLAIN_SWEEPS, _EASY_SWEEPS = 5, 60


class CoordinateDescent:
    """The state between sweeps. `work` counts the rows read."""

    def __init__(self, problem: LinearProblem, start: Attempt | None, progress: StepCounter):
        rows = problem.rows
        self._problem, self._progress = problem, progress
        self._cells: tuple[Starts, Indices | None, Floats] = stored_rows(rows).by_rows()
        squares = np.resize(squared_lengths(self._cells[0], self._cells[2]), rows.count)
        self._stiffness = max(_STIFFNESS * squares.mean(), _LEAST_PULL / problem.costs.sum())

        self.alpha = np.minimum(start.alpha, problem.costs) if start else np.zeros(rows.count)
        self._plane = np.zeros(rows.width)  # (w, b + k S)
        if start:
            self._plane = np.append(rows.combine(self.alpha)[:-1], start.plane[-1])
        self._earlier_plane = self._plane.copy()
        self._multipliers = Multipliers(
            self.alpha,
            self.alpha.copy(),
            problem.targets.copy(),
            problem.costs,
            squares + self._stiffness,
        )
        self._signs = np.ascontiguousarray(problem.signs)
        self._random = np.random.default_rng(0)
        self._bias, self._sweeps = float(self._plane[-1]), 0
        self._tolerance, self._worst = _FIRST_VIOLATION, np.inf
        self.active = np.arange(rows.count)
        self.work, self.gap, self.converged = 0, 1.0, False

    def advance(self, most_work: float) -> Attempt:
        """Sweep until the active rows are settled, or for `most_work`. Then judge all the rows."""
        count = self._problem.rows.count
        limit = self.work + min(most_work, _PASSES_BETWEEN_CHECKS * count)
        self._sweep()
        while self._worst > self._tolerance and self.work < limit:
            self._sweep()
        self.work += count
        return self._check()

    def _sweep(self) -> None:
        multipliers, active, plane = self._multipliers, self.active, self._plane
        if (momentum := _momentum(self._sweeps)) is not None:
            coast(*self._cells, multipliers, active, plane, self._earlier_plane, momentum)
        self._sweeps += 1
        plane[-1] = self._bias + self._stiffness * (self.alpha @ self._signs)

        self._random.shuffle(active)
        swept = sweep(
            *self._cells, multipliers, active, plane, self._stiffness, self._worst * _CLEARANCE
        )
        drift, self._bias = abs(plane[-1] - self._bias), float(plane[-1])
        self._worst = max(swept.worst, drift)
        # If the active rows no longer answer the bias, it would run on past those left out.
        is_adrift = swept.worst < _LEAST_ANSWER * drift
        self.active = np.arange(len(self.alpha)) if is_adrift else active[: swept.kept]
        self.work += len(active) + self._problem.rows.count // 100 + 1
        self._progress.step(self.gap, "coordinate_descent")

    def _check(self) -> Attempt:
        """Score all the rows, and make active those that are moving or may have to."""
        problem, alpha = self._problem, self.alpha
        attempt = problem.attempt(self._plane.copy(), _balanced(problem, alpha))
        shortfalls = problem.targets - attempt.margins
        violations = np.maximum(
            np.where(alpha < problem.costs, shortfalls, -np.inf),
            np.where(alpha > 0, -shortfalls, -np.inf),
        )
        worst = float(violations.max())
        loss, weights = problem.costs @ np.maximum(shortfalls, 0.0), attempt.plane[:-1]
        self.gap = float(abs(loss - alpha @ shortfalls) / (weights @ weights / 2 + loss))
        if worst <= _LAST_VIOLATION:
            attempt = problem.with_middle_bias(attempt)
            self.gap = forgiving_gap(problem, attempt)
            self.converged = self.gap <= _GAP

        self._worst = max(worst, self._worst)
        moving = alpha != self._multipliers.earlier
        self.active = np.flatnonzero(moving | (violations >= -self._worst * _CLEARANCE))
        # The gap falls in step with the violations, which tells how far there is left to go.
        enough = min(self._worst * _GAP / max(self.gap, _GAP), _LAST_VIOLATION) / 2
        self._tolerance = max(self._worst / _TIGHTENING, min(enough, self._worst / 2))
        return attempt


def _momentum(sweeps: int) -> float | None:
    """The share of the last move to repeat before this sweep, if any.

    The longer a descent lasts, the slower its slowest part, and the more momentum that needs. But
    over a half of it would amplify the noise of the random order, unless two sweeps damp that.
    """
    if sweeps < _EASY_SWEEPS:
        return 0.0 if sweeps < _PLAIN_SWEEPS else 0.5
    return None if sweeps % 2 else min(1 - 2.5 / math.sqrt(sweeps), 0.85)


def _balanced(problem: LinearProblem, alpha: Floats) -> Floats:
    """`alpha` with what is left of Σ α s taken from the free rows, so that bounds stay exact."""
    room = np.minimum(alpha, problem.costs - alpha)
    excess, total = alpha @ problem.signs, room.sum()
    return alpha - excess / total * room * problem.signs if abs(excess) < total else alpha.copy()
