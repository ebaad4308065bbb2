"""The words on a picture."""

from marginline.errors import listing
from marginline.geometry.view import View
from marginline.model import History, Model

# By task: what follows the learner's name, and the word for its margin.
_TERMS = {
    "classify": ("", "margin"),
    "regress": (" regression", "epsilon"),
    "novelty": (" for novelty", "margin"),
}


def number(value: float, digits: int = 3) -> str:
    return f"{value:.{digits}g}".replace("-", "−")


def subtitle(view: View, history: History | None) -> str:
    """What kind of model this is, the margin of one straight boundary, and any threshold."""
    model = view.model
    purpose, half_width = _TERMS[model.head.task]
    parts = [model.training.title(model.scorer) + purpose]
    if history and model.history:
        parts.append(f"epoch {model.history.epochs:,} of {history.epochs:,}")
    if len(view.separators) == 1 and (margin := model.margins[view.separators[0]]):
        parts.append(f"{half_width} {number(margin)}")
    if threshold := model.head.decision_level:
        parts.append(f"threshold {number(threshold)}")
    return ", ".join(parts)


def class_name(model: Model, code: int) -> str:
    """A bare 0 or true says little, so among a few classes it follows the label's name."""
    value = model.head.classes[code]
    if isinstance(value, str) or len(model.head.classes) > 4:
        return str(value)
    return f"{model.head.label} = {str(value).lower()}"


def notes(view: View) -> list[str]:
    """What a reader must know so as not to misread the view."""
    model, fixed = view.model, view.plane.fixed
    found = []
    if fixed:
        held = f"{len(fixed):,} other features held fixed"
        if len(fixed) <= 3:
            held = ", ".join(f"{name[:40]} = {_value(value)}" for name, value in fixed.items())
        risk = "appear on the wrong side" if view.classes else "have other predictions"
        found.append(f"A slice, with {held}: rows may {risk}.")
    if not view.has_lines:
        found.append("The background is the prediction, and a row's colour is its own label.")
    if view.plane.kind == "score" and view.classes:
        found.append("Each row is drawn at its own score, so the lines hold for them all.")
    if view.plane.kind == "normal" and (terms := model.encoder.width) > 2:
        columns = len(model.encoder.columns)
        seen = f"{columns:,} features" if columns > 2 else f"{terms:,} terms"
        found.append(
            f"All {seen}, seen along the boundary: each row is at its true distance from it."
        )
    if len(view.separators) == 1 and (count := len(model.head.sides)) > 1:
        classes, (negative, positive) = model.head.classes, model.head.sides[view.separators[0]]
        assert positive is not None
        rival = "the rest" if negative is None else listing([classes[negative]])
        shown = f"{listing([classes[positive]])} against {rival}"
        found.append(f"Only {shown} is shown, of {count:,} separators.")
    return found


def _value(value: float | str | None) -> str:
    if value is None:
        return "missing"
    return value[:40] if isinstance(value, str) else number(value, 4)
