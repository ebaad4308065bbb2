"""A default fit does not settle for guessing: the exact answer to a problem that nobody meant."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from marginline.errors import InvalidInput
from marginline.learn import metrics
from marginline.learn.diagnostics.classes import guessing_mark
from marginline.learn.learner import Fitted
from marginline.schemas.params import Params, SvmParams
from marginline.schemas.record import Diagnostic

_LEAST_GAIN = 0.05
_CHOICES = {"C", "scale", "class_weight"}


def may_be_refitted(params: Params) -> bool:
    is_classifier = isinstance(params, SvmParams) and params.task in (None, "classify")
    return is_classifier and not params.stated() & _CHOICES


def unless_guessing(first: Fitted, fit: Callable[[Params], Fitted]) -> Fitted:
    """`first`, or a better fit if its settings were all defaults and it is hardly above chance."""
    params, classes = first.params, len(first.data.classes)
    if not classes or not may_be_refitted(params):
        return first
    if (before := _score(first)) >= (mark := guessing_mark(classes)):
        return first
    attempts: list[dict[str, Any]] = [] if params.scaling == "auto" else [{"scale": "auto"}]
    if classes == 2:
        attempts.append({"scale": "auto", "class_weight": "balanced"})
    for changes in attempts:
        try:
            again = fit(params.model_copy(update=changes))
        except InvalidInput:  # the first fit did work, so it stands
            continue
        if (after := _score(again)) >= max(mark, before + _LEAST_GAIN):
            return replace(again, diagnostics=(_refitted(changes, before, after),))
    return first


def _score(fitted: Fitted) -> float:
    return metrics.accuracy(fitted.learnt.head, fitted.scored).balanced_accuracy


def _refitted(changes: dict[str, Any], before: float, after: float) -> Diagnostic:
    settings = " and ".join(f'{name} "{value}"' for name, value in changes.items())
    return Diagnostic(
        code="refitted",
        detail=(
            f"With the default settings the model was hardly better than guessing (a balanced "
            f"accuracy of {before:.2f}), so it was fitted again with {settings}, which reached "
            f"{after:.2f}. To get exactly the problem that you state, give C, scale or "
            "class_weight."
        ),
    )
