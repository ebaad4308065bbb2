"""Cross-validation wraps any learner."""

import pytest

from marginline.data import generate
from marginline.learn import TrainingInput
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
    assert [[fold.rows for fold in folds] for folds in results] == [[100] * 3] * 3
    perceptron, linear, rbf = (min(fold.accuracy for fold in folds) for folds in results)
    assert max(perceptron, linear) < 0.7 < 0.95 < rbf
