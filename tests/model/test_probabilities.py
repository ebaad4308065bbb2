"""Probabilities, against general optimisers, and against the labels that they go with."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import isotonic_regression, minimize
from scipy.special import expit, logit

from marginline.model.heads.calibration import Calibration
from marginline.model.heads.classifiers import Binary, OneAgainstOne, OneAgainstRest
from marginline.model.heads.probabilities import coupled, with_label_on_top

# Ties, scores that the sigmoid cannot tell from 0, and scores at which it saturates.
SCORES = st.floats(-5, 5) | st.sampled_from([0, 1e-300, -1e-20, 1, 40, 50, -800, 1e300, -1e300])
SLOPES = st.floats(0.1, 10) | st.sampled_from([1e-300, 1e-9, 1e300])


def calibrations(separators):
    return st.builds(
        Calibration,
        arrays(float, separators, elements=SLOPES),
        arrays(float, separators, elements=SCORES),
    )


@settings(derandomize=True, deadline=None)
@given(arrays(float, 20, elements=SCORES), SCORES, st.none() | calibrations(1))
def test_a_row_is_positive_just_when_its_probability_is_above_the_thresholds(
    scores, threshold, calibration
):
    head = Binary("y", (0, 1), calibration is None, calibration, threshold)
    scores = np.append(scores, np.nextafter(threshold, [-np.inf, threshold, np.inf]))
    codes, _, probabilities = head.predict(scores[:, None])
    assert (codes == (scores > threshold)).all()
    assert (codes == (probabilities > head.threshold_probability)).all()
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    slope, offset = (calibration.slopes, calibration.offsets) if calibration else (1, 0)
    with np.errstate(over="ignore"):
        log_odds = slope * scores + offset
    expected = expit(log_odds.clip(-16, 16) if calibration else log_odds)
    assert probabilities == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("kind", "sigmoid"), [(OneAgainstOne, False), (OneAgainstRest, False), (OneAgainstRest, True)]
)
@settings(derandomize=True, deadline=None)
@given(st.integers(3, 7), st.data())
def test_the_labels_probability_is_strictly_the_highest(kind, sigmoid, count, data):
    classes = tuple(range(count))
    separators = len(kind("y", classes).sides)
    head = kind("y", classes, sigmoid, None if sigmoid else data.draw(calibrations(separators)))
    scores = data.draw(arrays(float, (10, separators), elements=SCORES))
    codes, _, probabilities = head.predict(scores)
    second, first = np.sort(probabilities)[:, -2:].T
    assert (probabilities.argmax(axis=1) == codes).all()
    assert (first > second).all()
    assert (probabilities >= 0).all()
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-12)


def test_coupling_recovers_the_probabilities_that_the_pairs_came_from():
    truth = np.random.default_rng(0).dirichlet(np.full(26, 2), size=1000)
    earlier, later = truth.T[np.array(np.triu_indices(26, 1))]
    assert np.allclose(coupled(logit(later / (earlier + later)).T, 26), truth, rtol=1e-8, atol=0)


def test_coupling_minimises_the_disagreement_of_pairs_that_conflict():
    log_odds = np.random.default_rng(1).normal(0, 2, size=(5, 10))

    def disagreement(p, later_wins):
        pairs = zip(combinations(p, 2), later_wins, strict=True)
        return sum((r * earlier - (1 - r) * later) ** 2 for (earlier, later), r in pairs)

    whole = {"type": "eq", "fun": lambda p: p.sum() - 1}
    for row, found in zip(expit(log_odds), coupled(log_odds, 5), strict=True):
        best = minimize(disagreement, np.full(5, 0.2), (row,), constraints=whole, tol=1e-14)
        assert found == pytest.approx(best.x, abs=1e-6)


def test_pooling_moves_probabilities_as_little_as_it_can():
    before = np.random.default_rng(2).dirichlet(np.ones(6), size=100)
    after = with_label_on_top(before, np.zeros(100, int))
    for old, new in zip(before, after, strict=True):
        order = [*(1 + np.argsort(old[1:])), 0]
        assert new[order] == pytest.approx(isotonic_regression(old[order]).x, abs=1e-8)
    agreed = before.argmax(axis=1) == 0
    assert (after[agreed] == before[agreed]).all()


def test_the_largest_finite_scores_still_elect_a_class():
    codes, scores, _ = OneAgainstOne("y", (0, 1, 2)).predict(np.full((1, 3), 1.7e308))
    assert codes.tolist() == [2]
    assert scores[0] == pytest.approx([-1 / 3, 1, 2 + 1 / 3])
