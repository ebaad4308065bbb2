"""Cross-validation wraps any learner, and its folds never see what they are scored on."""

import numpy as np
import pytest

from marginline.data import generate
from marginline.learn import TrainingInput, metrics, split
from marginline.learn.cross_validation import cross_validate
from marginline.learn.workers import InProcess
from marginline.limits import Limits
from marginline.schemas.params import PerceptronParams, SvmParams

GIVEN = TrainingInput(generate("circles", 300, None, None, Limits()), Limits())
CANDIDATES = [
    PerceptronParams(validation_fraction=0, epochs=5),
    SvmParams(scale="auto"),
    SvmParams(kernel="rbf"),
]


@pytest.mark.parametrize("width", [1, 3])
def test_every_row_is_scored_once_by_each_learner(width):
    results = cross_validate(CANDIDATES, 3, InProcess(GIVEN, width), (0, 1))
    figures = [[metrics.accuracy(fold.head, fold.scored) for fold in folds] for folds in results]
    assert [[fold.rows for fold in folds] for folds in figures] == [[100] * 3] * 3
    perceptron, linear, rbf = (min(fold.accuracy for fold in folds) for folds in figures)
    assert max(perceptron, linear) < 0.7 < 0.95 < rbf


def test_under_time_no_fold_trains_on_a_row_as_late_as_one_that_it_scores():
    rows = GIVEN.select(SvmParams(time="x1"))
    for fold in range(5):
        part = rows.fold(fold, 5, seed=0)
        assert part.times[~part.held_out].max() < part.times[part.held_out].min()


def test_rows_of_one_time_stay_together():
    times = np.random.default_rng(0).integers(0, 9, 200).astype(float)
    folds, late = split.folds_in_time(times, 4), split.latest(times, 0.3)
    assert all(len(set(folds[times == each])) == 1 for each in times)
    assert times[~late].max() < times[late].min()
