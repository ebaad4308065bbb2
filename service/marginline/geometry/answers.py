"""The three geometry answers."""

import numpy as np

from marginline.errors import listing
from marginline.geometry.lines import separator_lines
from marginline.geometry.section import cut, grid_points
from marginline.geometry.view import View, resolve
from marginline.limits import Limits
from marginline.model import LinearScorer, Model
from marginline.model.document import describe_separators
from marginline.model.support import MAX_LISTED_SUPPORT, ROLES
from marginline.numerics.arrays import Floats
from marginline.schemas.geometry import (
    Lines,
    Margins,
    Points,
    SampleRow,
    SeparatorLines,
    SupportVector,
    Surface,
)
from marginline.schemas.view import ViewQuery

# Shared among the separators, of which a hundred classes have thousands.
_MOST_SUPPORT_IN_ALL = 500_000


def margins(model: Model, query: ViewQuery, limits: Limits, id: str | None = None) -> Margins:
    """Boundaries, margin lines and support vectors."""
    view = resolve(model, query, limits)
    lines, described = separator_lines(view, limits), describe_separators(view.model)
    most = min(MAX_LISTED_SUPPORT, _MOST_SUPPORT_IN_ALL // len(lines))
    separators: list[SeparatorLines] = []
    for index, drawn, listed in zip(view.separators, lines, _support(view, most), strict=True):
        width = (margin := described[index]["margin"]) and 2 * margin
        separators.append({**described[index], **drawn, "width": width, "support_vectors": listed})
    warnings = view.warnings() + line_warnings(view, lines)
    if any(each["n_support"] > most for each in separators):
        warnings.append(f"Only the first {most:,} support vectors of a separator are listed.")
    return Margins(model_id=id, view=view.describe(), separators=separators, warnings=warnings)


def surface(model: Model, query: ViewQuery, limits: Limits, id: str | None = None) -> Surface:
    """The score and the predicted class on a grid."""
    view = resolve(model, query, limits)
    head, (xs, ys) = model.head, view.grid()
    limits.check("max_cells", len(xs) * len(ys) * len(head.sides), "scores on this grid")

    def value_and_class(separator_scores: Floats) -> Floats:
        scores = head.scores(separator_scores)
        return np.column_stack([head.surface_values(scores), head.decide(scores)])

    values, regions = cut(view.model, view.plane).scores(grid_points(xs, ys), value_and_class).T
    return Surface(
        model_id=id,
        view=view.describe(),
        xs=xs,
        ys=ys,
        values=values.copy().reshape(len(ys), len(xs)),
        regions=regions.astype(np.int64).reshape(len(ys), len(xs)),
        classes=list(head.classes),
        warnings=view.warnings(),
    )


def points(model: Model, query: ViewQuery, limits: Limits, id: str | None = None) -> Points:
    """The model's sample of its rows, placed in the view and scored as whole rows."""
    view = resolve(model, query, limits)
    rows, classes = model.sample.take(view.sample()), list(model.head.classes)
    predicted, scores, _ = view.model.predict(rows.X, probabilities=False)
    columns = rows.numbers, view.plane.project(rows.X), rows.codes, predicted, scores, rows.held_out
    items: list[SampleRow] = [
        {
            "row": row,
            "point": point,
            "label": classes[code],
            "prediction": classes[prediction],
            "score": score,
            "split": "validation" if held_out else "train",
        }
        for row, point, code, prediction, score, held_out in zip(
            *(column.tolist() for column in columns), strict=True
        )
    ]
    return Points(
        model_id=id, view=view.describe(), items=items, classes=classes, warnings=view.warnings()
    )


def line_warnings(view: View, lines: list[Lines]) -> list[str]:
    """Why lines are missing: one sentence for each cause."""
    model, scorer = view.model, view.model.scorer
    levels = model.training.margin_levels(scorer)
    causes: dict[str, list[str]] = {}
    for index, drawn in zip(view.separators, lines, strict=True):
        found = []
        if isinstance(scorer, LinearScorer) and not scorer.lengths[index]:
            found.append("There is no boundary{}: w = 0, so every point gets the same score.")
        else:
            if not drawn["boundary"]:
                found.append("The boundary{} is out of sight: it does not cross this window.")
            if model.head.decision_level and not drawn["decision"]:
                found.append("The decision line{} is out of sight: it does not cross this window.")
            if levels[index] is None:
                found.append(
                    "There is no margin{}: the perceptron does not separate its training rows."
                )
        for cause in found:
            causes.setdefault(cause, []).append(model.head.name_of(index))
    return [
        cause.format(f" for {listing(sides, 3)}" if len(levels) > 1 else "")
        for cause, sides in causes.items()
    ]


def _support(view: View, most: int) -> list[list[SupportVector]]:
    """The first `most` support vectors of each separator in the view."""
    if (support := view.model.support) is None:
        return [[] for _ in view.separators]
    rows, places = support.rows.numbers.tolist(), view.plane.project(support.rows.X).tolist()
    labels = [view.model.head.classes[code] for code in support.rows.codes.tolist()]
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
                each.indexes[:most].tolist(),
                each.alpha[:most].tolist(),
                each.roles[:most].tolist(),
                strict=True,
            )
        ]
        for each in (support.members[index] for index in view.separators)
    ]
