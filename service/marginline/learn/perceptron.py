"""The perceptron learner: a fresh run, or one that goes on from an earlier model."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from marginline.errors import InvalidInput
from marginline.features import Scaling
from marginline.learn.learner import Learnt, learn
from marginline.learn.training_set import TrainingSet
from marginline.model import History, LinearScorer
from marginline.model.heads import Head
from marginline.model.heads.classifiers import Binary, OneAgainstRest
from marginline.numerics import parallel
from marginline.numerics.arrays import Floats
from marginline.numerics.statistics import CELLS_IN_CACHE
from marginline.schemas.params import PerceptronParams
from marginline.schemas.record import Solver
from marginline.solvers.solution import Report

MAX_WEIGHTS_IN_AN_EVENT = 10_000


def default_rate(params: PerceptronParams, data: TrainingSet) -> float:
    """A text has length 1 and most of its terms are rare, so their weights need longer steps."""
    is_slow = data.encoder.has_text and data.scale == "auto" and params.activation == "sigmoid"
    return 2.0 if is_slow else 0.2


@dataclass(frozen=True)
class PerceptronLearner:
    params: PerceptronParams
    data: TrainingSet

    def pieces(self) -> int:
        return 1

    def solve(self, share: slice, report: Report) -> list[tuple[History, float]]:
        """The run's history, and its seconds."""
        from marginline.solvers.perceptron import Schedule, run_perceptron

        params, data, earlier = self.params, self.data, self.data.earlier
        done = earlier.epochs if earlier else 0
        start = self._starting_weights(done + params.epochs)

        def on_epoch(epoch: int, train: float, validation: float | None, scaled: Floats) -> None:
            event: dict[str, Any] = {
                "epoch": epoch,
                "train_error": train,
                "validation_error": validation,
            }
            if scaled.size <= MAX_WEIGHTS_IN_AN_EVENT:
                scorer = LinearScorer.unscaled(scaled, data.scaling)
                event |= {"weights": scorer.weights.tolist(), "biases": scorer.biases.tolist()}
            report((epoch - done) / params.epochs, event)

        settings = params.model_dump(include={each.name for each in fields(Schedule)})
        settings["learning_rate"] = self._rate
        started, codes, held_out = time.perf_counter(), data.train.codes, data.validation
        run = run_perceptron(
            data.X,
            codes,
            len(data.classes),
            data.costs(params),
            (data.scaled(held_out.X), held_out.codes) if held_out else None,
            start,
            Schedule(**settings),
            first_epoch=done,
            on_epoch=on_epoch,
        )
        distances = _distances(run.weights, run.least_scores, data.scaling)
        history = History(run.weights, distances, run.train_error, run.validation_error)
        return [(_joined(earlier, history) if earlier else history, time.perf_counter() - started)]

    def assemble(self, solved: Sequence[tuple[History, float]]) -> Learnt:
        [(history, seconds)] = solved
        error, epochs = history.train_error[-1], history.epochs
        name = "rosenblatt" if self.params.activation == "step" else "minibatch_sgd"
        solver = Solver(name=name, objective=error, iterations=epochs, seconds=seconds)
        scorer = LinearScorer.unscaled(history.weights[-1], self.data.scaling)
        resolved = {"epochs": epochs, "learning_rate": self._rate}
        return Learnt(scorer, self._head, history, solver, resolved)

    def learn_family(self, family: Sequence[PerceptronParams], report: Report) -> list[Learnt]:
        return [learn(self, report)] * len(family)

    @property
    def _rate(self) -> float:
        return self.params.learning_rate or default_rate(self.params, self.data)

    @cached_property
    def _head(self) -> Head:
        head = Binary if len(self.data.classes) == 2 else OneAgainstRest
        return head(self.data.label, self.data.classes, sigmoid=self.params.activation == "sigmoid")

    def _starting_weights(self, epochs: int) -> Floats:
        from marginline.solvers.perceptron import starting_weights

        data, given = self.data, self.params.initial_weights
        units, width = len(self._head.sides), data.encoder.width + 1
        data.limits.check("max_epochs", epochs, "epochs")
        data.limits.check("max_cells", (epochs + 1) * units * width, "weights in the history")
        if data.earlier:
            start: Floats = data.earlier.weights[-1].copy()
            return start
        if given is None:
            return starting_weights(self.params.seed, units, width - 1)
        lists: list[Any] = [each for each in given if isinstance(each, list)] or [given] * units
        if [len(each) for each in lists] != [width] * units:
            many = f", or {units} such lists, one a class" if units > 1 else ""
            raise InvalidInput.at(
                "/initial_weights", f"Expected {width} numbers (one a term, then the bias){many}."
            )
        weights = np.array(lists, dtype=np.float64)
        if data.scaling:
            with np.errstate(all="ignore"):
                weights[:, -1] += weights[:, :-1] @ data.scaling.center
                weights[:, :-1] *= data.scaling.scale
        return weights


@np.errstate(all="ignore")
def _distances(weights: Floats, least_scores: Floats, scaling: Scaling | None) -> Floats:
    """From each boundary to the nearest row, or 0 where it does not separate the rows."""
    distances = np.zeros_like(least_scores)
    separating = np.flatnonzero((least_scores > 0).any(axis=1))
    for part in parallel.slices(len(separating), CELLS_IN_CACHE // weights[0].size + 1):
        epochs = separating[part]
        lengths = LinearScorer.unscaled(weights[epochs], scaling).lengths
        distances[epochs] = least_scores[epochs] / lengths
    return np.where((distances > 0) & np.isfinite(distances), distances, 0.0)


def _joined(earlier: History, later: History) -> History:
    return History(
        np.concatenate([earlier.weights, later.weights[1:]]),
        np.concatenate([earlier.distances, later.distances[1:]]),
        np.concatenate([earlier.train_error, later.train_error]),
        np.concatenate([earlier.validation_error, later.validation_error]),
    )
