"""The words on a picture."""

from marginline.errors import listing
from marginline.geometry.view import View
from marginline.model import History, Model


def number(value: float) -> str:
    return f"{value:.3g}".replace("-", "−")


def subtitle(view: View, history: History | None) -> str:
    """What kind of model this is, and for one straight boundary its margin."""
    model = view.model
    parts = [_kind(model)]
    if history and model.history:
        parts.append(f"epoch {len(model.history.train_error):,} of {len(history.train_error):,}")
    if len(view.separators) == 1 and (margin := model.margins[view.separators[0]]):
        parts.append(f"margin {number(margin)}")
    return ", ".join(parts)


def class_name(model: Model, code: int) -> str:
    """A bare 0 or true says little, so among a few classes it follows the label's name."""
    value = model.classes[code]
    if isinstance(value, str) or len(model.classes) > 4:
        return str(value)
    return f"{model.label} = {str(value).lower()}"


def notes(view: View) -> list[str]:
    """What a reader must know so as not to misread the view."""
    model, fixed = view.model, view.plane.fixed
    found = []
    if fixed:
        held = f"{len(fixed):,} other features held fixed"
        if len(fixed) <= 3:
            held = ", ".join(f"{name[:40]} = {_value(value)}" for name, value in fixed.items())
        found.append(f"A slice, with {held}: rows may appear on the wrong side.")
    if view.plane.kind == "normal" and len(model.encoder.columns) > 2:
        found.append(
            f"All {len(model.encoder.columns):,} features, seen along the boundary: "
            "each row is at its true distance from it."
        )
    if len(view.separators) == 1 and len(model.classes) > 2:
        each = model.separators[view.separators[0]]
        rival = "the rest" if each.negative is None else listing([model.classes[each.negative]])
        found.append(
            f"Only {listing([model.classes[each.positive]])} against {rival} is shown, "
            f"of {len(model.separators):,} separators."
        )
    return found


def _kind(model: Model) -> str:
    if model.kind == "perceptron":
        return "Perceptron"
    if model.kernel is None:
        return "Linear SVM"
    if model.kernel.name == "rbf":
        return f"RBF SVM, gamma {number(model.kernel.gamma)}"
    return f"Polynomial SVM, degree {model.kernel.degree}"


def _value(value: float | str | None) -> str:
    if value is None:
        return "missing"
    return value[:40] if isinstance(value, str) else f"{value:.4g}".replace("-", "−")
