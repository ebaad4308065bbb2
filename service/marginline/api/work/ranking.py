"""Rows to a ranking. They are read as for a prediction or, with labels, as for an evaluation."""

from dataclasses import replace
from typing import Any

import numpy as np

from marginline.api.work import predictions
from marginline.api.work.predictions import Inputs, StoredRows
from marginline.data import Coded, ReadOptions, Table, json_table, read_table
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


def rank_json(
    body: Buffer, options: ReadOptions, model: Model, query: RankQuery, id: str, limits: Limits
) -> bytes | StoredRows:
    """The ranking of inline rows, or the dataset that the body names."""
    request = predictions.parse_request(Rank, body, model, options, limits)
    if query.order == "uncertain":
        rows = predictions.read_request(request, model, options, limits)
        return rows if isinstance(rows, StoredRows) else _uncertain(rows, model, query, id, limits)
    if isinstance(request, Rank) and request.dataset is not None:
        return StoredRows(request.dataset)
    document = dict(request)
    if isinstance(request, Rank) and request.X is not None and request.features is None:
        document["X"] = predictions.as_cells(model, request.X)
        document["features"] = model.encoder.columns if query.keep else None
    table = json_table(document, replace(options, expected=model.encoder), limits)
    return _rank_table(table, [], model, query, id, limits)


def rank_file(
    body: Buffer, options: ReadOptions, model: Model, query: RankQuery, id: str, limits: Limits
) -> bytes:
    table = read_table(body, replace(options, expected=model.encoder), limits)
    return _rank_table(table, list(table.warnings), model, query, id, limits)


def rank_dataset(
    table: Table, dataset_id: str, model: Model, query: RankQuery, id: str, limits: Limits
) -> bytes:
    return _rank_table(predictions.as_known(model, table, dataset_id), [], model, query, id, limits)


def _rank_table(
    table: Table, warnings: list[str], model: Model, query: RankQuery, id: str, limits: Limits
) -> bytes:
    if query.order == "uncertain":
        inputs = predictions.inputs_of(model, table, query.keep, limits)
        inputs = inputs._replace(warnings=warnings + inputs.warnings)
        return _uncertain(inputs, model, query, id, limits)
    kept = {name: table.as_typed(name) for name in query.keep}
    rows, more = labelled_rows(model, table, query.outlier, limits)
    ranked = most_wrong(model, rows, query.limit)
    listed, classes = rows.take(ranked.rows), np.array(model.head.classes, object)
    actual = classes[listed.codes] if listed.values is None else listed.values
    columns = _columns(model, listed.numbers, ranked) | {"actual": actual}
    return _written(id, query, ranked, columns, kept, warnings + more)


def _uncertain(rows: Inputs, model: Model, query: RankQuery, id: str, limits: Limits) -> bytes:
    model.check_room_for_scores(rows.X.shape[0], limits)
    ranked = least_certain(model, rows.X, query.limit)
    columns = _columns(model, ranked.rows, ranked)
    return _written(id, query, ranked, columns, rows.kept, rows.warnings)


def _columns(model: Model, numbers: Ints, ranked: Ranked) -> dict[str, Any]:
    answers = model.head.answers(ranked.predicted)
    if not model.head.classes:
        return {"row": numbers, "value": answers, "residual": ranked.measures}
    scores = ranked.predicted.scores
    return {"row": numbers, "label": answers, "score": scores, "lead": ranked.measures}


def _written(
    id: str,
    query: RankQuery,
    ranked: Ranked,
    columns: dict[str, Any],
    kept: dict[str, Coded],
    warnings: list[str],
) -> bytes:
    items = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    answer = {"model_id": id, "order": query.order, "total": ranked.total, "items": items}
    if kept:
        answer["kept"] = predictions.kept_cells(kept, columns["row"])
    return to_json(answer | {"warnings": warnings})
