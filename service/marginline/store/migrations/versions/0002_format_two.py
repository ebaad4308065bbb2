"""Documents gain the fields of format 2, and unfinished jobs state the defaults that they had.

Blobs stay as they are, and are upgraded when they are read. So does whatever is damaged.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import orjson
from alembic import op
from sqlalchemy import TableClause, column, select, table

from marginline.data.names import Names
from marginline.model.version1 import upgraded_record

revision = "0002"
down_revision = "0001"

Document = dict[str, Any]

DATASETS, MODELS = (
    table(name, column("id"), column("document"), column("document_checksum"))
    for name in ("datasets", "models")
)
JOBS = table("jobs", column("id"), column("state"), column("request"))

LINEAR_COSTS = [0.001, 0.01, 0.1, 1.0, 10.0, 100.0]
KERNEL_COSTS = [0.1, 1.0, 10.0, 100.0]


def upgrade() -> None:
    _pin_unfinished_jobs()
    _rewrite(DATASETS, _upgraded_dataset)
    _rewrite(MODELS, _upgraded_model)


def _rewrite(records: TableClause, upgraded: Callable[[Document], Document]) -> None:
    connection = op.get_bind()
    for id in connection.scalars(select(records.c.id)).all():
        if document := _intact_document(records, id):
            content = orjson.dumps(upgraded(document))
            change = records.update().where(records.c.id == id)
            connection.execute(
                change.values(document=content, document_checksum=zlib.crc32(content))
            )


def _intact_document(records: TableClause, id: str) -> Document | None:
    row = op.get_bind().execute(records.select().where(records.c.id == id)).first()
    if row is None or zlib.crc32(row.document) != row.document_checksum:
        return None
    document: Document = orjson.loads(row.document)
    return document


def _upgraded_dataset(dataset: Document) -> Document:
    columns = [
        each | {"unit": None} if each["type"] == "number" else each for each in dataset["columns"]
    ]
    return dataset | {"columns": columns, "encoding": None}


def _upgraded_model(model: Document) -> Document:
    threshold = {"score": 0.0, "probability": 0.5 if model["kind"] == "perceptron" else None}
    metrics = model["metrics"] | {"cross_validation": None}
    if metrics["validation"] is not None:
        added = ("auc", "average_precision", "f1", "baseline", "roc")
        metrics["validation"] |= dict.fromkeys(added)
    return upgraded_record(model) | {
        "task": "classify",
        "imported": False,
        "solver": model["solver"] | {"excess": None},
        "diagnostics": [],
        "units": {},
        "threshold": threshold if len(model["classes"]) == 2 else None,
        "metrics": metrics,
    }


def _pin_unfinished_jobs() -> None:
    connection = op.get_bind()
    unfinished = JOBS.select().where(JOBS.c.state.in_(["queued", "running"]))
    for job in connection.execute(unfinished).all():
        with suppress(KeyError, TypeError, ValueError):  # a damaged request fails when it is run
            content = orjson.dumps(_pinned(orjson.loads(job.request)))
            connection.execute(JOBS.update().where(JOBS.c.id == job.id).values(request=content))


def _pinned(request: Document) -> Document:
    spec = request["spec"]
    given = {name: value for name, value in dict(spec["params"]).items() if value is not None}
    defaults = _default_settings(spec["kind"], given.get("kernel", "linear"))
    dataset = _intact_document(DATASETS, request["datasets"]["dataset"])
    if dataset and (features := _default_features(dataset, given.get("label"))):
        defaults["features"] = features
    return request | {"spec": spec | {"params": defaults | given}}


def _default_settings(kind: str, kernel: str) -> Document:
    linear_svm = kind != "perceptron" and kernel == "linear"
    scale = {"scale": "none" if linear_svm else "standard"}
    if kind == "perceptron":
        return scale
    svm = scale | {"task": "classify"}
    if kind != "tune":
        return svm
    costs = LINEAR_COSTS if linear_svm else KERNEL_COSTS
    return svm | {"C": costs, "metric": "accuracy", "class_weight": "none"}


def _default_features(dataset: Document, label: str | None) -> list[str]:
    """Every column but the label, those of text and those that are empty."""
    columns = dataset["columns"]
    label = dataset["label"] if label is None else label
    target = None if label is None else Names([each["name"] for each in columns]).find(label)
    return [
        each["name"]
        for position, each in enumerate(columns)
        if position != target and each["type"] != "text" and each["missing"] < dataset["rows"]
    ]
