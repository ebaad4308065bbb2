"""The three geometry answers."""

from itertools import pairwise

import numpy as np

from marginline.errors import listing
from marginline.geometry.lines import separator_lines
from marginline.geometry.regions import Regions
from marginline.geometry.section import cut
from marginline.geometry.view import View, resolve
from marginline.limits import Limits
from marginline.model import LinearScorer, Model
from marginline.model.document import describe_separators
from marginline.model.support import MAX_LISTED_SUPPORT, ROLES
from marginline.numerics.arrays import Floats, Ints
from marginline.schemas.geometry import (
    Lines,
    Margins,
    Points,
    RegionEdges,
    SampleRow,
    SeparatorLines,
    SupportVector,
    Surface,
)
from marginline.schemas.view import ViewQuery

# Shared among the separators, of which a hundred classes have thousands.
_MOST_SUPPORT_IN_ALL = 500_000
_THE_REST = -1


def margins(model: Model, query: ViewQuery, limits: Limits, id: str | None = None) -> Margins:
    """Boundaries, margin lines and support vectors."""
    view = resolve(model, query, limits)
    lines = separator_lines(view, limits)
    described = describe_separators(view.model, view.separators)
    most = min(MAX_LISTED_SUPPORT, _MOST_SUPPORT_IN_ALL // len(lines))
    separators: list[SeparatorLines] = []
    for facts, drawn, listed in zip(described, lines, _support(view, most), strict=True):
        width = (margin := facts["margin"]) and 2 * margin
        separators.append({**facts, **drawn, "width": width, "support_vectors": listed})
    warnings = view.warnings() + line_warnings(view, lines)
    if any(each["n_support"] > most for each in separators):
        warnings.append(f"Only the first {most:,} support vectors of a separator are listed.")
    return Margins(model_id=id, view=view.describe(), separators=separators, warnings=warnings)


def surface(model: Model, query: ViewQuery, limits: Limits, id: str | None = None) -> Surface:
    """The score and the predicted class on a grid."""
    view = resolve(model, query, limits)
    head, (xs, ys) = model.head, view.grid()
    values, regions, edges = _on_grid(view, xs, ys, limits)
    return Surface(
        model_id=id,
        view=view.describe(),
        xs=xs,
        ys=ys,
        values=values,
        regions=regions if head.classes else None,
        edges=edges,
        classes=list(head.classes),
        warnings=view.warnings(),
    )


def points(model: Model, query: ViewQuery, limits: Limits, id: str | None = None) -> Points:
    """The model's sample of its rows, placed in the view and scored as whole rows."""
    view = resolve(model, query, limits)
    head, rows = model.head, model.sample.take(view.sample())
    predicted = view.model.predict(rows.X, probabilities=False)
    columns = (
        rows.numbers.tolist(),
        view.plane.place(rows).tolist(),
        head.truths(rows),
        np.array(head.answers(predicted), object).tolist(),
        predicted.scores.tolist(),
        rows.held_out.tolist(),
    )
    items: list[SampleRow] = [
        {
            "row": row,
            "point": point,
            "label": label,
            "prediction": prediction,
            "score": score,
            "split": "validation" if held_out else "train",
        }
        for row, point, label, prediction, score, held_out in zip(*columns, strict=True)
    ]
    return Points(
        model_id=id,
        view=view.describe(),
        items=items,
        total=model.record.metrics.rows,
        classes=list(head.classes),
        warnings=view.warnings(),
    )


def line_warnings(view: View, lines: list[Lines]) -> list[str]:
    """Why lines are missing: one sentence for each cause."""
    if not view.has_lines:
        return []
    model, scorer, levels = view.model, view.model.scorer, view.model.margin_levels
    causes: dict[str, list[str]] = {}
    for index, drawn in zip(view.separators, lines, strict=True):
        found = []
        if view.classes and isinstance(scorer, LinearScorer) and not scorer.lengths[index]:
            found.append("There is no boundary{}: w = 0, so every point gets the same score.")
        else:
            if not drawn["boundary"]:
                found.append("The boundary{} is out of sight: it does not cross this window.")
            if model.head.decision_level and not drawn["decision"]:
                found.append("The decision line{} is out of sight: it does not cross this window.")
            if model.history and levels[index] is None:
                found.append(
                    "There is no margin{}: the perceptron does not separate its training rows."
                )
        for cause in found:
            causes.setdefault(cause, []).append(model.head.name_of(index))
    return [
        cause.format(f" for {listing(sides, 3)}" if len(levels) > 1 else "")
        for cause, sides in causes.items()
    ]


def _on_grid(
    view: View, xs: Floats, ys: Floats, limits: Limits
) -> tuple[Floats, Ints, list[RegionEdges] | None]:
    """The surface's values and classes, (ys, xs), and with many separators the regions' edges."""
    head = view.model.head
    if view.plane.scorer is not None and len(head.sides) > 1:
        # One separator's score says nothing of the others, so it decides alone.
        (negative, positive), scores = head.sides[view.separators[0]], np.tile(xs, (len(ys), 1))
        sides = np.array([_THE_REST if negative is None else negative, positive])
        values = head.surface_values(scores.ravel()).reshape(scores.shape)
        return values, sides[(scores > 0).astype(int)], None
    limits.check("max_cells", len(xs) * len(ys) * len(head.sides), "scores on this grid")
    section = cut(view.model, view.plane)
    if len(head.sides) > 1:
        regions = Regions.on_grid(head, section, xs, ys)
        edges = list(regions.edges(view.classes).values()) if len(view.separators) > 1 else None
        return regions.values, regions.winners, edges
    scores, shape = head.scores(section.on_grid(xs, ys)), (len(ys), len(xs))
    return head.surface_values(scores).reshape(shape), head.decide(scores).reshape(shape), None


def _support(view: View, most: int) -> list[list[SupportVector]]:
    """The first `most` support vectors of each separator in the view."""
    if (support := view.model.support) is None:
        return [[] for _ in view.separators]
    members = support.members.only(view.separators, most)
    listed, entries = np.unique(members.indexes, return_inverse=True)
    rows = support.rows.take(listed)
    numbers, places = rows.numbers.tolist(), view.plane.place(rows).tolist()
    labels = view.model.head.truths(rows)
    alphas = [None] * len(entries) if members.alpha is None else members.alpha.tolist()
    vectors: list[SupportVector] = [
        {
            "row": numbers[entry],
            "point": places[entry],
            "label": labels[entry],
            "alpha": alpha,
            "role": ROLES[role],
        }
        for entry, alpha, role in zip(entries.tolist(), alphas, members.roles.tolist(), strict=True)
    ]
    return [vectors[start:stop] for start, stop in pairwise(members.starts.tolist())]
