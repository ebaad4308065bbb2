"""What its user should know before trusting a model. Most of it is read off the model's record."""

from collections.abc import Callable, Iterator
from typing import Any

from marginline.learn.diagnostics import classes, general, values
from marginline.learn.diagnostics.case import Case
from marginline.learn.diagnostics.fixes import Fixes
from marginline.learn.training_set import TrainingSet
from marginline.model import Model
from marginline.schemas.params import Params, TaskName
from marginline.schemas.record import Diagnostic

_WITH_A_LABEL = [general.not_converged, general.grid_edge, general.not_validated]
_CHECKS: dict[TaskName, list[Callable[[Case[Any]], Iterator[Diagnostic]]]] = {
    "classify": [
        *_WITH_A_LABEL,
        classes.no_better_than_guessing,
        classes.class_never_predicted,
        classes.overfit,
        classes.possible_leak,
    ],
    "regress": [
        *_WITH_A_LABEL,
        values.no_better_than_guessing,
        values.overfit,
        values.possible_leak,
    ],
    "novelty": [general.not_converged],
}


def diagnose(model: Model, data: TrainingSet, requested: Params) -> list[Diagnostic]:
    """`requested` is the request as it was given: for a tuning, not the candidate that won."""
    case: Case[Any] = Case(model, data, requested, Fixes(requested, model.record, data))
    return [found for check in _CHECKS[data.task] for found in check(case)]
