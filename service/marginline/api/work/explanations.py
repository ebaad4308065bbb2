"""Rows to their explanations."""

import math
from typing import NamedTuple

from marginline.api.work import predictions
from marginline.api.work.predictions import Inputs, StoredRows
from marginline.data import ReadOptions, Table
from marginline.errors import InvalidInput
from marginline.explain import Explainer
from marginline.explain.records import written_cells
from marginline.limits import Limits
from marginline.model import Model
from marginline.numerics.arrays import Buffer, dense
from marginline.schemas.answer import to_json
from marginline.schemas.explanation import ExplainQuery, Explanation, Explanations

# A record names every feature, so a very wide row counts as several against the limit.
_FEATURES_A_ROW = 10_000


class Question(NamedTuple):
    model_id: str
    query: ExplainQuery
    may_see_rows: bool  # whether the client's key may see training rows
    limits: Limits


def explain_json(
    body: Buffer, model: Model, options: ReadOptions, question: Question
) -> bytes | StoredRows:
    rows = predictions.read_json(body, model, options, question.limits)
    return rows if isinstance(rows, StoredRows) else _explain_rows(model, rows, question)


def explain_file(body: Buffer, model: Model, options: ReadOptions, question: Question) -> bytes:
    rows = predictions.read_file(body, model, options, question.limits)
    return _explain_rows(model, rows, question)


def explain_dataset(model: Model, table: Table, dataset_id: str, question: Question) -> bytes:
    table = predictions.as_known(model, table, dataset_id)
    rows = predictions.inputs_of(model, table, question.query.keep, question.limits)
    return _explain_rows(model, rows, question)


def explain_own_row(model: Model, table: Table, row: int, limits: Limits) -> Explanation:
    """One row of the table that the model was fitted on, for a client that may see all of them."""
    if row >= table.rows:
        raise InvalidInput.at("?explain", f"The last row is {table.rows - 1}, counted from 0.")
    table = table.by_own_names()
    X, _ = model.encode(table, limits)
    explainer = Explainer(model, None, [], may_see_rows=True)
    return explainer.explain(dense(X[[row]])[0], written_cells(model, table)[row])


def _explain_rows(model: Model, rows: Inputs, question: Question) -> bytes:
    query, limits, count = question.query, question.limits, rows.X.shape[0]
    weight = math.ceil(len(model.encoder.columns) / _FEATURES_A_ROW)
    what = "rows to explain" + (f" (one this wide counts as {weight})" if weight > 1 else "")
    limits.check("max_explained_rows", count * weight, what)
    explainer = Explainer(model, query.to, query.fixed, question.may_see_rows)
    predictions.predict(model, rows.X, limits, probabilities=False)  # refuses rows that overflow
    written = [{}] * count if rows.table is None else written_cells(model, rows.table)
    items = [explainer.explain(dense(rows.X[[at]])[0], written[at]) for at in range(count)]
    answer = Explanations(
        model_id=question.model_id, method=explainer.method, items=items, warnings=rows.warnings
    )
    if rows.kept:
        answer["kept"] = predictions.kept_cells(rows.kept, slice(None))
    return to_json(answer)
