"""Previews, and the warming of the quick workers that make them."""

from collections.abc import Iterator
from typing import Any

from marginline import data, geometry, render
from marginline.api.work.datasets import as_table
from marginline.api.work.explanations import explain_own_row
from marginline.data import Table, generate
from marginline.learn import fit
from marginline.limits import Limits
from marginline.model.document import describe_threshold
from marginline.numerics.arrays import Packed
from marginline.schemas.answer import to_json
from marginline.schemas.params import SvmParams
from marginline.schemas.queries import PreviewQuery
from marginline.schemas.responses import Preview


def preview(
    params: dict[str, Any], query: PreviewQuery, limits: Limits, *datasets: Table | Packed
) -> bytes:
    table, *validation = map(as_table, datasets)
    model = fit(table, SvmParams(**params), limits, *validation)
    margins = geometry.margins(model, query, limits)
    record = model.record
    answer = Preview(
        **vars(margins) | {"warnings": [*record.warnings, *margins.warnings]},
        task=model.head.task,
        classes=model.head.classes,
        features=model.encoder.columns,
        threshold=describe_threshold(model),
        metrics=record.metrics,
        solver=record.solver,
        params=record.params,
        diagnostics=record.diagnostics,
        total=record.metrics.rows,
    )
    if query.surface:
        answer.surface = geometry.surface(model, query, limits)
    if query.points:
        answer.points = geometry.points(model, query, limits).items
    if query.explain is not None:
        answer.explanation = explain_own_row(model, table, query.explain, limits)
    return to_json({name: value for name, value in answer if name in answer.model_fields_set})


def warm() -> Iterator[None]:
    """Load what a first preview and a first picture need. Real work is taken at each `yield`."""
    limits = Limits()
    table = generate("moons", 100, None, None, limits)
    for kernel in ("linear", "rbf"):
        preview({"kernel": kernel}, PreviewQuery(), limits, table)
        yield

    render.warm()
    yield
    data.warm()
