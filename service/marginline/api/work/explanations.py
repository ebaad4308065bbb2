"""Rows to their explanations."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from marginline.api.work.predictions import predict
from marginline.api.work.rows import Inputs, StoredRows, inputs_of, kept_cells, read_json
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


class ExplainQuestion(NamedTuple):
    model_id: str
    query: ExplainQuery
    may_see_rows: bool  # whether the client's key may see training rows
    limits: Limits

    def answer_json(self, body: Buffer, model: Model, options: ReadOptions) -> bytes | StoredRows:
        rows = read_json(body, model, options, self.limits)
        return rows if isinstance(rows, StoredRows) else self._answer_rows(model, rows)

    def answer_table(self, table: Table, model: Model, warnings: Sequence[str]) -> bytes:
        rows = inputs_of(model, table, self.query.keep, self.limits, warnings)
        return self._answer_rows(model, rows)

    def _answer_rows(self, model: Model, rows: Inputs) -> bytes:
        query, limits, count = self.query, self.limits, rows.X.shape[0]
        weight = math.ceil(len(model.encoder.columns) / _FEATURES_A_ROW)
        what = "rows to explain" + (f" (one this wide counts as {weight})" if weight > 1 else "")
        limits.check("max_explained_rows", count * weight, what)
        explainer = Explainer(model, query.to, query.fixed, self.may_see_rows)
        predict(model, rows.X, limits, probabilities=False)  # refuses rows that overflow
        written = [{}] * count if rows.table is None else written_cells(model, rows.table)
        items = [explainer.explain(dense(rows.X[[at]])[0], written[at]) for at in range(count)]
        answer = Explanations(
            model_id=self.model_id, method=explainer.method, items=items, warnings=rows.warnings
        )
        if rows.kept:
            answer["kept"] = kept_cells(rows.kept, slice(None))
        return to_json(answer)


def explain_own_row(model: Model, table: Table, row: int, limits: Limits) -> Explanation:
    """One row of the table that the model was fitted on, for a client that may see all of them."""
    if row >= table.rows:
        raise InvalidInput.at("?explain", f"The last row is {table.rows - 1}, counted from 0.")
    table = table.by_own_names()
    X, _ = model.encode(table, limits)
    explainer = Explainer(model, None, [], may_see_rows=True)
    return explainer.explain(dense(X[[row]])[0], written_cells(model, table)[row])
