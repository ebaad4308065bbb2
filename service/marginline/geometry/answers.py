"""The three geometry answers. `documents` describes their shapes."""

from typing import Any

import numpy as np

from marginline.errors import listing
from marginline.geometry.lines import Lines, separator_lines
from marginline.geometry.section import cut, grid_points
from marginline.geometry.view import View, resolve
from marginline.limits import Limits
from marginline.model import MAX_LISTED_SUPPORT, ROLES, Model
from marginline.model.document import describe_separator
from marginline.numerics.arrays import Floats
from marginline.schemas.view import ViewQuery

# Shared among the separators, of which a hundred classes have thousands.
_MOST_SUPPORT_IN_ALL = 500_000


def margins(model: Model, query: ViewQuery, limits: Limits) -> dict[str, Any]:
    """Boundaries, margin lines and support vectors."""
    view = resolve(model, query, limits)
    lines = separator_lines(view, limits)
    most = min(MAX_LISTED_SUPPORT, _MOST_SUPPORT_IN_ALL // len(lines))
    separators = [
        {**_separator(view.model, index), **drawn._asdict(), "support_vectors": listed}
        for index, drawn, listed in zip(view.separators, lines, _support(view, most), strict=True)
    ]
    warnings = view.warnings() + line_warnings(view, lines)
    if any(each["n_support"] > most for each in separators):
        warnings.append(f"Only the first {most:,} support vectors of a separator are listed.")
    return {"view": view.document(), "separators": separators, "warnings": warnings}


def surface(model: Model, query: ViewQuery, limits: Limits) -> dict[str, Any]:
    """The score and the predicted class on a grid."""
    view = resolve(model, query, limits)
    model, (xs, ys) = view.model, view.grid()
    limits.check("max_cells", len(xs) * len(ys) * len(model.separators), "scores on this grid")

    def top_and_class(separator_scores: Floats) -> Floats:
        scores = model.class_scores(separator_scores)
        top = scores if scores.ndim == 1 else scores.max(axis=1)
        return np.column_stack([top, model.decide(scores)])

    top, regions = cut(model, view.plane).scores(grid_points(xs, ys), top_and_class).T
    values = model.probabilities(top) if model.kind == "perceptron" else top.copy()
    return {
        "view": view.document(),
        "xs": xs,
        "ys": ys,
        "values": values.reshape(len(ys), len(xs)),
        "regions": regions.astype(np.int64).reshape(len(ys), len(xs)),
        "classes": list(model.classes),
        "warnings": view.warnings(),
    }


def points(model: Model, query: ViewQuery, limits: Limits) -> dict[str, Any]:
    """The model's sample of its rows, placed in the view and scored as whole rows."""
    view = resolve(model, query, limits)
    model, sample, shown = view.model, model.sample, view.sample()
    X = sample.X[shown]
    scores = model.scores(X)
    columns = (
        sample.numbers[shown],
        view.plane.project(X),
        sample.codes[shown],
        model.decide(scores),
        scores,
        sample.held_out[shown],
    )
    items = [
        {
            "row": row,
            "point": point,
            "label": model.classes[code],
            "prediction": model.classes[predicted],
            "score": score,
            "split": "validation" if held_out else "train",
        }
        for row, point, code, predicted, score, held_out in zip(
            *(column.tolist() for column in columns), strict=True
        )
    ]
    return {
        "view": view.document(),
        "items": items,
        "classes": list(model.classes),
        "warnings": view.warnings(),
    }


def line_warnings(view: View, lines: list[Lines]) -> list[str]:
    """Why lines are missing: one sentence for each cause."""
    model = view.model
    causes: dict[str, list[str]] = {}
    for index, drawn in zip(view.separators, lines, strict=True):
        found = []
        if model.weights is not None and not model.weights[index].any():
            found.append("There is no boundary{}: w = 0, so every point gets the same score.")
        else:
            if not drawn.boundary:
                found.append("The boundary{} is out of sight: it does not cross this window.")
            if model.kind == "perceptron" and model.margins[index] is None:
                found.append(
                    "There is no margin{}: the perceptron does not separate its training rows."
                )
        for cause in found:
            causes.setdefault(cause, []).append(_sides(model, index))
    return [
        cause.format(f" for {listing(sides, 3)}" if len(model.classes) > 2 else "")
        for cause, sides in causes.items()
    ]


def _sides(model: Model, index: int) -> str:
    each = model.separators[index]
    if each.negative is None:
        return f"{model.classes[each.positive]} against the rest"
    return f"{model.classes[each.negative]} against {model.classes[each.positive]}"


def _separator(model: Model, index: int) -> dict[str, Any]:
    margin = model.margins[index]
    return {**describe_separator(model, index), "width": margin and 2 * margin}


def _support(view: View, most: int) -> list[list[dict[str, Any]]]:
    """The first `most` support vectors of each separator in the view."""
    model, support = view.model, view.model.support
    if support is None:
        return [[] for _ in view.separators]
    rows, places = support.numbers.tolist(), view.plane.project(support.X).tolist()
    labels = [model.classes[code] for code in support.codes.tolist()]
    return [
        [
            {
                "row": rows[member],
                "point": places[member],
                "label": labels[member],
                "alpha": alpha,
                "role": ROLES[role],
            }
            for member, alpha, role in zip(
                each.members[:most].tolist(),
                each.alpha[:most].tolist(),
                each.roles[:most].tolist(),
                strict=True,
            )
        ]
        for each in (model.separators[index] for index in view.separators)
    ]
