"""The perceptron: sigmoid or step units, trained in minibatches.

With x extended by a final 1, y in {0, 1} and o a unit's output, a row's update is

    sigmoid   2 (y − o) o (1 − o) x, with o = sigmoid(W·x): down the gradient of (y − o)²
    step      (y − o) x, with o = 1 if W·x > 0 and otherwise 0: Rosenblatt's rule

times the row's weight. Each minibatch does

    W += learning_rate · (mean update) − weight_decay · W

Two classes take one unit, for class 1. More take a unit each, against the rest.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from marginline.errors import InvalidInput
from marginline.numerics import parallel
from marginline.numerics.arrays import Floats, Ints, Matrix
from marginline.numerics.shuffle import RowOrder, shuffled
from marginline.solvers.epoch import examples, train
from marginline.solvers.standing import Standing, sigmoid_standing, step_standing

# Takes the epochs done so far, the training error, the validation error and the weights.
OnEpoch: TypeAlias = Callable[[int, float, float | None, Floats], None]
_Judge: TypeAlias = Callable[[Floats], Standing]

_WORTH_A_THREAD = 400_000  # multiplications in an epoch


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    epochs: int
    minibatch_size: int
    weight_decay: float
    shuffle: bool
    seed: int
    activation: Literal["sigmoid", "step"]


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Index 0 of `weights` and `least_scores` is before training."""

    weights: Floats  # (epochs + 1, units, terms + 1), bias last
    least_scores: Floats  # (epochs + 1, units); above 0 where a unit separates the training rows
    train_error: Floats  # (epochs,)
    validation_error: Floats  # (epochs,), or empty with no validation rows

    def until(self, epoch: int) -> "Trajectory":
        return Trajectory(
            self.weights[: epoch + 1],
            self.least_scores[: epoch + 1],
            self.train_error[:epoch],
            self.validation_error[:epoch],
        )


def starting_weights(seed: int, units: int, terms: int) -> Floats:
    return np.random.default_rng(seed).uniform(0, 0.5, (units, terms + 1))


def row_orders(schedule: Schedule, rows: int) -> Callable[[int], RowOrder]:
    """The order of the rows in any epoch. It rests on no earlier one, so a run can be resumed."""
    if not schedule.shuffle:
        order = np.arange(rows, dtype=np.uint32)
        return lambda epoch: order
    return partial(shuffled, rows, np.random.SeedSequence(schedule.seed).generate_state(1, "u8")[0])


def run_perceptron(
    X: Matrix,
    codes: Ints,
    classes: int,
    row_weights: Floats | None,
    validation: tuple[Matrix, Ints] | None,
    weights: Floats,
    schedule: Schedule,
    first_epoch: int = 0,
    on_epoch: OnEpoch | None = None,
) -> Trajectory:
    """Go on from `weights` (units, terms + 1), which `first_epoch` epochs have led to.

    Step units stop early, once an epoch leaves them with no mistake.
    """
    units, epochs = 1 if classes == 2 else classes, schedule.epochs
    training, is_step = examples(X, codes, row_weights), schedule.activation == "step"
    on_training = (
        partial(step_standing, X, codes) if is_step else partial(sigmoid_standing, training)
    )
    on_held_out = _judge(*validation, is_step) if validation and len(validation[1]) else None
    run = Trajectory(
        np.empty((epochs + 1, units, X.shape[1] + 1)),
        np.empty((epochs + 1, units)),
        np.empty(epochs),
        np.empty(epochs if on_held_out else 0),
    )
    run.weights[0] = weights
    record = partial(_record, run, on_training, on_held_out, first_epoch, on_epoch)
    order_of = row_orders(schedule, len(codes))
    batch = min(schedule.minibatch_size, len(codes))
    rate, decay = float(schedule.learning_rate), float(schedule.weight_decay)

    def advance(done: int, order: RowOrder) -> None:
        before, after = run.weights[done], run.weights[done + 1]
        train(*training, order, batch, rate, decay, is_step, before, after)

    def prepare(done: int) -> RowOrder | None:
        is_over = record(done)
        return None if is_over else order_of(first_epoch + done + 1)

    # While one core trains, another measures the last epoch and shuffles for the next.
    overlap = (X.size + 8 * len(codes)) * units > _WORTH_A_THREAD
    order = order_of(first_epoch)
    for done in range(epochs):
        if overlap:
            steps: list[Callable[[], Any]] = [partial(prepare, done), partial(advance, done, order)]
            following = parallel.each(lambda step: step(), steps)[0]
        else:
            advance(done, order)
            following = prepare(done)
        if following is None:
            return run.until(done)
        order = following
    record(epochs)
    return run


def _judge(X: Matrix, codes: Ints, is_step: bool) -> _Judge:
    if is_step:
        return partial(step_standing, X, codes)
    return partial(sigmoid_standing, examples(X, codes))


def _record(
    run: Trajectory,
    on_training: _Judge,
    on_held_out: _Judge | None,
    first_epoch: int,
    on_epoch: OnEpoch | None,
    done: int,
) -> bool:
    """Whether training is over. A model has at least one epoch, even if it starts out right."""
    weights = run.weights[done]
    error, run.least_scores[done], is_settled = on_training(weights)
    validation_error = on_held_out(weights).error if on_held_out else None
    if math.isnan(error + (validation_error or 0.0)):
        raise InvalidInput(
            f"Training diverged: the scores overflowed at epoch {first_epoch + done:,}. Lower "
            'learning_rate, weight_decay or initial_weights, or fit with scale: "standard".'
        )
    if done == 0:
        return is_settled and first_epoch > 0
    run.train_error[done - 1] = error
    if validation_error is not None:
        run.validation_error[done - 1] = validation_error
    if on_epoch:
        on_epoch(first_epoch + done, error, validation_error, weights)
    return is_settled
