"""Rows to a ranking. They are read as for a prediction or, with labels, as for an evaluation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from marginline.api.work.rows import (
    Inputs,
    StoredRows,
    as_cells,
    inputs_of,
    kept_cells,
    parse_request,
    read_request,
)
from marginline.data import Coded, ReadOptions, Table, json_table
from marginline.errors import InvalidInput
from marginline.learn.ranking import Ranked, least_certain, most_wrong
from marginline.learn.tasks import labelled_rows
from marginline.limits import Limits
from marginline.model import Model
from marginline.numerics.arrays import Buffer, Ints
from marginline.schemas.answer import to_json
from marginline.schemas.ranking import Rank, RankQuery


def check_order(model: Model, query: RankQuery) -> None:
    if query.order == "uncertain" and model.head.task == "regress":
        raise InvalidInput.at(
            "?order",
            "A regression has no boundary for a row to be near, so no row is more uncertain than "
            "another. Send labelled rows with order=wrong, for the largest residuals.",
        )
    if query.order == "uncertain" and query.outlier:
        raise InvalidInput.at("?outlier", "Only order=wrong reads labels. Leave it out.")
    if query.order == "wrong" and model.head.task == "novelty" and not query.outlier:
        raise InvalidInput.at(
            "?outlier",
            "A novelty model learnt from no labels. To find the rows that it has wrong, name the "
            "classes whose rows are outliers, as in ?outlier=fraud.",
        )


class RankQuestion(NamedTuple):
    model_id: str
    query: RankQuery
    limits: Limits

    def answer_json(self, body: Buffer, model: Model, options: ReadOptions) -> bytes | StoredRows:
        request = parse_request(Rank, body, model, options, self.limits)
        if self.query.order == "uncertain":
            rows = read_request(request, model, options, self.limits)
            return rows if isinstance(rows, StoredRows) else self._uncertain(model, rows)
        if isinstance(request, Rank) and request.dataset is not None:
            return StoredRows(request.dataset)
        document = dict(request)
        if isinstance(request, Rank) and request.X is not None and request.features is None:
            document["X"] = as_cells(model, request.X)
            document["features"] = model.encoder.columns if self.query.keep else None
        table = json_table(document, replace(options, expected=model.encoder), self.limits)
        return self._wrong(table, model, ())

    def answer_table(self, table: Table, model: Model, warnings: Sequence[str]) -> bytes:
        if self.query.order == "wrong":
            return self._wrong(table, model, warnings)
        rows = inputs_of(model, table, self.query.keep, self.limits, warnings)
        return self._uncertain(model, rows)

    def _wrong(self, table: Table, model: Model, warnings: Sequence[str]) -> bytes:
        kept = {name: table.as_typed(name) for name in self.query.keep}
        rows, more = labelled_rows(model, table, self.query.outlier, self.limits)
        ranked = most_wrong(model, rows, self.query.limit)
        listed, classes = rows.take(ranked.rows), np.array(model.head.classes, object)
        actual = classes[listed.codes] if listed.values is None else listed.values
        columns = _columns(model, listed.numbers, ranked) | {"actual": actual}
        return self._written(ranked.total, columns, kept, [*warnings, *more])

    def _uncertain(self, model: Model, rows: Inputs) -> bytes:
        model.check_room_for_scores(rows.X.shape[0], self.limits)
        ranked = least_certain(model, rows.X, self.query.limit)
        columns = _columns(model, ranked.rows, ranked)
        return self._written(ranked.total, columns, rows.kept, rows.warnings)

    def _written(
        self, total: int, columns: dict[str, Any], kept: dict[str, Coded], warnings: list[str]
    ) -> bytes:
        rows = zip(*columns.values(), strict=True)
        items = [dict(zip(columns, row, strict=True)) for row in rows]
        answer = {
            "model_id": self.model_id,
            "order": self.query.order,
            "total": total,
            "items": items,
        }
        if kept:
            answer["kept"] = kept_cells(kept, columns["row"])
        return to_json(answer | {"warnings": warnings})


def _columns(model: Model, numbers: Ints, ranked: Ranked) -> dict[str, Any]:
    answers = model.head.answers(ranked.predicted)
    if not model.head.classes:
        return {"row": numbers, "value": answers, "residual": ranked.measures}
    scores = ranked.predicted.scores
    return {"row": numbers, "label": answers, "score": scores, "lead": ranked.measures}
