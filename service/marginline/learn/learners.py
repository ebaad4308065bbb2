"""The learner for each kind of settings. A new one is listed here."""

from collections.abc import Callable
from typing import Any

from marginline.learn.learner import Learner
from marginline.learn.perceptron import PerceptronLearner
from marginline.learn.svm import SvmLearner
from marginline.learn.training_set import TrainingSet
from marginline.schemas.params import Params, PerceptronParams, SvmParams

_LEARNERS: dict[type[Params], Callable[[Any, TrainingSet], Learner]] = {
    SvmParams: SvmLearner,
    PerceptronParams: PerceptronLearner,
}


def learner_for(params: Params, data: TrainingSet) -> Learner:
    return _LEARNERS[type(params)](params, data)
