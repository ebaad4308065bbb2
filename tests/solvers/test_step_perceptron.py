from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from marginline.errors import InvalidInput
from marginline.numerics import parallel
from marginline.solvers.perceptron import Schedule, row_orders, run_perceptron, starting_weights
from tests.solvers.test_perceptron import USUAL, extended, labelled

STEP = replace(USUAL, activation="step")


def rosenblatt(X, y, row_weights, W, schedule):
    history = [W]
    for epoch in range(schedule.epochs):
        order = row_orders(schedule, len(X))(epoch)
        for first in range(0, len(X), schedule.minibatch_size):
            rows = order[first : first + schedule.minibatch_size]
            misses = (y[rows] - (X[rows] @ W.T > 0)) * row_weights[rows, None]
            update = misses.T @ X[rows] / len(rows)
            W = W + schedule.learning_rate * update - schedule.weight_decay * W
        history.append(W)
        if np.array_equal(X @ W.T > 0, y):
            break
    return np.array(history)


def separable(seed, rows, terms, margin):
    """Rows that a unit vector parts by `margin` or more, once they are extended by 1."""
    random = np.random.default_rng(seed)
    X, normal = random.uniform(-1, 1, (rows, terms)), random.normal(size=terms + 1)
    normal[-1] /= 10
    distances = (X @ normal[:-1] + normal[-1]) / np.linalg.norm(normal)
    kept = np.abs(distances) >= margin
    return X[kept], (distances[kept] > 0).astype(int)


@settings(max_examples=150)
@given(
    rows=st.sampled_from([2, 13, 100, 300]),
    terms=st.sampled_from([1, 2, 8, 9, 37]),
    classes=st.integers(2, 4),
    form=st.sampled_from([np.asarray, np.asfortranarray, csr_array]),
    schedule=st.builds(
        Schedule,
        learning_rate=st.sampled_from([0.01, 0.2, 1]),
        epochs=st.integers(1, 8),
        minibatch_size=st.sampled_from([1, 7, 64, 2**52]),
        weight_decay=st.sampled_from([0, 1e-3, 0.1]),
        shuffle=st.booleans(),
        seed=st.integers(0, 2**53),
        activation=st.just("step"),
    ),
)
def test_it_follows_rosenblatts_rule(rows, terms, classes, form, schedule):
    X, codes = labelled(rows, rows + 20, terms, classes)
    row_weights = np.random.default_rng(0).uniform(0.5, 2, rows)
    start = starting_weights(schedule.seed, 1 if classes == 2 else classes, terms)
    validation = form(X[rows:]), codes[rows:]
    run = run_perceptron(
        form(X[:rows]), codes[:rows], classes, row_weights, validation, start, schedule
    )

    X, y = extended(X, codes, classes)
    history = rosenblatt(X[:rows], y[:rows], row_weights, start, schedule)
    scores = X @ history.transpose(0, 2, 1)
    wrong = ((scores[..., 0] > 0 if classes == 2 else scores.argmax(axis=2)) != codes)[1:]
    expected = {
        "weights": history,
        "least_scores": ((2 * y - 1) * scores)[:, :rows].min(axis=1),
        "train_error": wrong[:, :rows].mean(axis=1),
        "validation_error": wrong[:, rows:].mean(axis=1),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(getattr(run, name), values, rtol=0, atol=1e-9, strict=True)


@pytest.mark.parametrize("margin", [0.02, 0.1, 0.3])
@pytest.mark.parametrize("terms", [2, 5, 20])
def test_its_mistakes_are_within_novikoffs_bound(terms, margin):
    X, codes = separable(terms, 400, terms, margin)
    bound = ((X**2).sum(axis=1).max() + 1) / margin**2
    # A tiny column for each row tallies its mistakes, and is too small to change a score.
    tiny = 2.0**-200
    tallied = np.column_stack([X, tiny * np.eye(len(X))])
    schedule = replace(STEP, learning_rate=1, minibatch_size=1, epochs=2000)
    start = np.zeros((1, tallied.shape[1] + 1))
    run = run_perceptron(tallied, codes, 2, None, None, start, schedule)

    mistakes = np.abs(run.weights[-1, 0, terms:-1]).sum() / tiny
    assert run.train_error[-1] == 0
    assert len(run.train_error) <= mistakes <= bound


@pytest.mark.parametrize("threads", [1, 2])
def test_it_stops_and_reports_no_epoch_after_the_first_with_no_mistake(threads, monkeypatch):
    monkeypatch.setattr(parallel, "_threads", threads)
    X, codes = separable(0, 100_000, 10, 0.05)
    events = []
    problem = X, codes, 2, None, None, np.zeros((1, 11)), STEP
    run = run_perceptron(*problem, on_epoch=lambda epoch, error, *_: events.append((epoch, error)))
    assert events == list(enumerate(run.train_error, 1))
    assert len(events) < STEP.epochs
    assert run.train_error[:-1].all()
    assert np.array_equal(X @ run.weights[-1, 0, :-1] + run.weights[-1, 0, -1] > 0, codes)


def test_a_resumed_run_ends_where_a_whole_one_does():
    X, codes = separable(1, 300, 5, 0.02)
    problem, start = (X, codes, 2, None, None), starting_weights(0, 1, 5)
    schedule = replace(STEP, epochs=500)
    whole = run_perceptron(*problem, start, schedule)
    last = len(whole.train_error)
    assert 2 < last < 500
    for done in (2, last):
        rest = run_perceptron(*problem, whole.weights[done], schedule, first_epoch=done)
        for name, values in asdict(whole).items():
            np.testing.assert_array_equal(getattr(rest, name), values[done:])


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_overflow_is_refused_with_advice(form):
    X, codes = labelled(0, 200, 3)
    with pytest.raises(InvalidInput, match=r"diverged.*epoch 1"):
        run_perceptron(form(X * 1e200), codes, 2, None, None, np.zeros((1, 4)), STEP)
