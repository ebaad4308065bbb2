"""A perceptron model: a fresh run, or one that goes on from an earlier model."""

import time
from typing import Any

import numpy as np

from marginline.errors import InvalidInput
from marginline.learn import keep, metrics
from marginline.learn.problem import Problem
from marginline.limits import Limits
from marginline.model import History, Model, Separator
from marginline.model.fitted import in_user_units, lengths
from marginline.numerics.arrays import Floats
from marginline.schemas.params import PerceptronParams
from marginline.schemas.record import Accuracy, Solver
from marginline.solvers.perceptron import Run, Schedule, run_perceptron, starting_weights
from marginline.solvers.solution import Report, silent

MAX_WEIGHTS_IN_AN_EVENT = 10_000


def fit_perceptron(
    problem: Problem,
    params: PerceptronParams,
    limits: Limits,
    earlier: History | None = None,
    report: Report = silent,
) -> Model:
    count = len(problem.classes)
    sides: list[tuple[int | None, int]] = (
        [(0, 1)] if count == 2 else [(None, code) for code in range(count)]
    )
    shape = (len(sides), len(problem.encoder.terms) + 1)
    done = len(earlier.train_error) if earlier else 0
    epochs = done + params.epochs
    limits.check("max_epochs", epochs, "epochs")
    limits.check("max_cells", (epochs + 1) * shape[0] * shape[1], "weights in the history")
    start = earlier.weights[-1].copy() if earlier else _start(problem, params, shape)
    if start.shape != shape:
        raise InvalidInput.at("/resume", "That model was not trained on the dataset that it names.")

    started = time.perf_counter()
    history = _history(_run(problem, params, start, done, report), problem, earlier)
    solver = Solver(
        name="minibatch_sgd",
        objective=history.train_error[-1],
        iterations=epochs,
        seconds=time.perf_counter() - started,
    )
    weights, biases = in_user_units(history.weights[-1], problem.scaling)
    none = np.empty(0, dtype=np.int64)
    model = keep.model_of(
        problem,
        params.seed,
        kind="perceptron",
        separators=tuple(Separator(*side, 0, none, np.empty(0), none) for side in sides),
        weights=weights,
        biases=biases,
        kernel=None,
        support=None,
        history=history,
    )
    train = metrics.measure(model, problem.train)
    return keep.recorded(
        model, problem, params, {"epochs": epochs}, solver, train, _warnings(train)
    )


def _start(problem: Problem, params: PerceptronParams, shape: tuple[int, int]) -> Floats:
    units, width = shape
    given = params.initial_weights
    if given is None:
        return starting_weights(params.seed, units, width - 1)
    lists: list[Any] = [each for each in given if isinstance(each, list)] or [given] * units
    if [len(each) for each in lists] != [width] * units:
        many = f", or {units} such lists, one a class" if units > 1 else ""
        raise InvalidInput.at(
            "/initial_weights", f"Expected {width} numbers (one a term, then the bias){many}."
        )
    weights = np.array(lists, dtype=np.float64)
    if problem.scaling:
        with np.errstate(all="ignore"):
            weights[:, -1] += weights[:, :-1] @ problem.scaling.center
            weights[:, :-1] *= problem.scaling.scale
    return weights


def _run(
    problem: Problem, params: PerceptronParams, start: Floats, done: int, report: Report
) -> Run:
    def on_epoch(epoch: int, train: float, validation: float | None, scaled: Floats) -> None:
        fields: dict[str, object] = {
            "epoch": epoch,
            "train_error": train,
            "validation_error": validation,
        }
        if scaled.size <= MAX_WEIGHTS_IN_AN_EVENT:
            weights, biases = in_user_units(scaled, problem.scaling)
            fields |= {"weights": weights.tolist(), "biases": biases.tolist()}
        report((epoch - done) / params.epochs, fields)

    codes, held_out = problem.train.codes, problem.validation
    schedule = Schedule(
        params.learning_rate,
        params.epochs,
        params.minibatch_size,
        params.weight_decay,
        params.shuffle,
        params.seed,
    )
    return run_perceptron(
        problem.X,
        codes,
        len(problem.classes),
        None if problem.class_weights is None else problem.class_weights[codes],
        (problem.scaled(held_out.X), held_out.codes) if held_out else None,
        start,
        schedule,
        first_epoch=done,
        on_epoch=on_epoch,
    )


def _history(run: Run, problem: Problem, earlier: History | None) -> History:
    with np.errstate(all="ignore"):
        distances = run.least_scores / lengths(in_user_units(run.weights, problem.scaling)[0])
    margins = np.where((run.least_scores > 0) & np.isfinite(distances), distances, 0.0)
    if earlier is None:
        return History(run.weights, margins, run.train_error, run.validation_error)
    return History(
        np.concatenate([earlier.weights, run.weights[1:]]),
        np.concatenate([earlier.margins, margins[1:]]),
        np.concatenate([earlier.train_error, run.train_error]),
        np.concatenate([earlier.validation_error, run.validation_error]),
    )


def _warnings(train: Accuracy) -> list[str]:
    largest = max(map(sum, train.confusion_matrix)) / train.rows
    if train.accuracy > largest:
        return []
    return [
        f"The perceptron does no better than always choosing the largest class ({largest:.0%} of "
        'the training rows). Try scale "standard", another learning_rate, or an SVM with a kernel.'
    ]
