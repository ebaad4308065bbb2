"""A default fit does not settle for guessing: the exact answer to a problem that nobody meant."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from marginline.errors import InvalidInput
from marginline.model import Model
from marginline.schemas.params import Params, SvmParams
from marginline.schemas.record import Diagnostic

# Of the way from chance to a balanced accuracy of 1.
_LEAST_SHARE = 0.2
_LEAST_GAIN = 0.05
_CHOICES = {"C", "scale", "class_weight"}


def unless_guessing(first: Model, params: Params, fit: Callable[[Params], Model]) -> Model:
    """`first`, or a better fit if its settings were all defaults and it is hardly above chance."""
    chance = 1 / len(first.head.classes)
    mark, score = chance + _LEAST_SHARE * (1 - chance), _score(first)
    stated = any(getattr(params, name) for name in params.model_fields_set & _CHOICES)
    if score >= mark or stated or not isinstance(params, SvmParams):
        return first
    attempts: list[dict[str, Any]] = [] if params.scaling == "auto" else [{"scale": "auto"}]
    if len(first.head.classes) == 2:
        attempts.append({"scale": "auto", "class_weight": "balanced"})
    for changes in attempts:
        try:
            model = fit(params.model_copy(update=changes))
        except InvalidInput:  # the first fit did work, so it stands
            continue
        if _score(model) >= max(mark, score + _LEAST_GAIN):
            return replace(model, record=model.record.noting(_refitted(changes, score, model)))
    return first


def _score(model: Model) -> float:
    assert model.record.metrics.train is not None
    return model.record.metrics.train.balanced_accuracy


def _refitted(changes: dict[str, Any], before: float, model: Model) -> Diagnostic:
    settings = " and ".join(f'{name} "{value}"' for name, value in changes.items())
    return Diagnostic(
        code="refitted",
        detail=(
            f"With the default settings the model was hardly better than guessing (a balanced "
            f"accuracy of {before:.2f}), so it was fitted again with {settings}, which reached "
            f"{_score(model):.2f}. To get exactly the problem that you state, give C, scale or "
            "class_weight."
        ),
    )
