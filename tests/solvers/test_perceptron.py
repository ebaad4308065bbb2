from collections import Counter
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.special import expit
from scipy.stats import chisquare

from marginline.errors import InvalidInput
from marginline.numerics import parallel
from marginline.solvers.perceptron import Schedule, row_orders, run_perceptron, starting_weights

USUAL = Schedule(
    0.2, 50, minibatch_size=10, weight_decay=0, shuffle=True, seed=0, activation="sigmoid"
)


def labelled(seed, rows, terms, classes=2):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, terms)) * (random.random((rows, terms)) < 0.7)
    return X, (X @ random.normal(size=(terms, classes))).argmax(axis=1)


def extended(X, codes, classes):
    targets = np.eye(classes)[codes]
    return np.column_stack([X, np.ones(len(X))]), targets[:, 1:] if classes == 2 else targets


def plain_rule(X, y, row_weights, W, schedule):
    history = [W]
    for epoch in range(schedule.epochs):
        order = row_orders(schedule, len(X))(epoch)
        for first in range(0, len(X), schedule.minibatch_size):
            rows = order[first : first + schedule.minibatch_size]
            o = expit(X[rows] @ W.T)
            slopes = -2 * (y[rows] - o) * o * (1 - o) * row_weights[rows, None]
            gradient = slopes.T @ X[rows] / len(rows)
            W = W - (schedule.learning_rate * gradient + schedule.weight_decay * W)
        history.append(W)
    return np.array(history)


@settings(max_examples=150)
@given(
    rows=st.sampled_from([2, 13, 100, 300]),
    terms=st.sampled_from([1, 2, 7, 8, 9, 16, 37]),
    classes=st.integers(2, 4),
    weighted=st.booleans(),
    form=st.sampled_from([np.asarray, np.asfortranarray, csr_array]),
    schedule=st.builds(
        Schedule,
        learning_rate=st.sampled_from([0.01, 0.2, 1]),
        epochs=st.integers(1, 4),
        minibatch_size=st.sampled_from([1, 7, 10, 64, 2**52]),
        weight_decay=st.sampled_from([0, 1e-3, 0.5, 1, 1.5]),
        shuffle=st.booleans(),
        seed=st.integers(0, 2**53),
        activation=st.just("sigmoid"),
    ),
)
def test_it_follows_the_plain_rule(rows, terms, classes, weighted, form, schedule):
    X, codes = labelled(rows, rows + 20, terms, classes)
    row_weights = 0.5 + codes[:rows] / 2 if weighted else None
    start = starting_weights(schedule.seed, 1 if classes == 2 else classes, terms)
    validation = form(X[rows:]), codes[rows:]
    run = run_perceptron(
        form(X[:rows]), codes[:rows], classes, row_weights, validation, start, schedule
    )

    X, y = extended(X, codes, classes)
    history = plain_rule(X[:rows], y, row_weights if weighted else np.ones(rows), start, schedule)
    scores = X @ history.transpose(0, 2, 1)
    errors = ((y - expit(scores)) ** 2)[1:]
    expected = {
        "weights": history,
        "least_scores": ((2 * y - 1) * scores)[:, :rows].min(axis=1),
        "train_error": errors[:, :rows].mean(axis=(1, 2)),
        "validation_error": errors[:, rows:].mean(axis=(1, 2)),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(getattr(run, name), values, rtol=0, atol=1e-9)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_25_and_25_epochs_are_50_to_the_bit(form):
    X, codes = labelled(0, 203, 11, 3)
    problem = form(X), codes, 3, None, None
    whole = replace(USUAL, weight_decay=1e-3)
    half = replace(whole, epochs=25)
    start = starting_weights(0, 3, 11)
    first = run_perceptron(*problem, start, half)
    second = run_perceptron(*problem, first.weights[-1], half, first_epoch=25)
    for name, values in asdict(run_perceptron(*problem, start, whole)).items():
        np.testing.assert_array_equal(getattr(second, name), values[25:])


@pytest.mark.parametrize("rows", [50, 30_000])
def test_each_epoch_is_reported_and_threads_change_nothing(rows, monkeypatch):
    X, codes = labelled(0, rows, 10)
    problem = X, codes, 2, None, None, starting_weights(0, 1, 10), replace(USUAL, epochs=4)
    runs, events = [], []
    for threads in (1, 2):
        monkeypatch.setattr(parallel, "_threads", threads)
        events.clear()
        runs.append(run_perceptron(*problem, 7, lambda *event: events.append(event)))
        epochs, train_errors, validation_errors, weights = zip(*events, strict=True)
        assert epochs == (8, 9, 10, 11)
        assert validation_errors == (None,) * 4
        np.testing.assert_array_equal(train_errors, runs[0].train_error)
        np.testing.assert_array_equal(weights, runs[0].weights[1:])


def test_every_order_is_as_likely_as_any_other():
    order_of = row_orders(USUAL, 4)
    counts = Counter(tuple(order_of(epoch)) for epoch in range(12_000))
    assert all(sorted(order) == [0, 1, 2, 3] for order in counts)
    assert len(counts) == 24
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_the_order_follows_the_seed_or_is_left_alone():
    assert list(row_orders(USUAL, 30)(0)) != list(row_orders(replace(USUAL, seed=1), 30)(0))
    assert list(row_orders(replace(USUAL, shuffle=False), 30)(5)) == list(range(30))


def test_weights_start_uniform_below_a_half():
    weights = starting_weights(3, 10, 999)
    assert weights.shape == (10, 1000)
    assert 0 <= weights.min() < 0.001 < 0.499 < weights.max() < 0.5


def test_a_saturated_unit_does_not_overflow():
    X, codes = np.array([[-1e300], [-800], [40], [800], [1e300]]), np.array([0, 1, 1, 1, 0])
    run = run_perceptron(X[:4], codes[:4], 2, None, (X, codes), np.array([[1.0, 0]]), USUAL)
    assert run.train_error == pytest.approx([0.25] * 50)
    assert run.validation_error == pytest.approx([0.4] * 50)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("change", [{"weight_decay": 5}, {"learning_rate": 1.7e308}])
def test_divergence_is_refused_with_advice(change, form):
    X, codes = labelled(0, 200, 3)
    start = starting_weights(0, 1, 3)
    with pytest.raises(InvalidInput, match=r"diverged.*epoch \d+.*learning_rate"):
        run_perceptron(form(X), codes, 2, None, None, start, replace(USUAL, **change))
