"""Rows to predictions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from marginline.api.work.rows import Inputs, StoredRows, inputs_of, kept_cells, read_json
from marginline.data import Coded, ReadOptions, Table, write_csv
from marginline.data.names import output_name
from marginline.limits import Limits
from marginline.model import Model
from marginline.model.heads.head import Predicted
from marginline.numerics.arrays import Buffer, Matrix
from marginline.schemas.answer import to_json

_PLURALS = {"label": "labels", "value": "values", "score": "scores", "probability": "probabilities"}


class Written(NamedTuple):
    """Predictions as JSON or CSV."""

    content: bytes
    warnings: list[str]


class PredictQuestion(NamedTuple):
    model_id: str
    keep: Sequence[str]
    csv: bool
    limits: Limits

    def answer_json(self, body: Buffer, model: Model, options: ReadOptions) -> Written | StoredRows:
        rows = read_json(body, model, options, self.limits)
        return rows if isinstance(rows, StoredRows) else self.answer_rows(model, rows)

    def answer_table(self, table: Table, model: Model, warnings: Sequence[str]) -> Written:
        return self.answer_rows(model, inputs_of(model, table, self.keep, self.limits, warnings))

    def answer_rows(self, model: Model, rows: Inputs) -> Written:
        predicted = predict(model, rows.X, self.limits)
        if self.csv:
            outputs = _columns(model, predicted)
            named = {output_name(name, rows.kept): each for name, each in outputs.items()}
            return Written(write_csv(rows.kept | named), rows.warnings)
        document: dict[str, Any] = {"model_id": self.model_id, "classes": model.head.classes}
        document |= {_PLURALS[name]: each for name, each in model.head.results(predicted).items()}
        document["warnings"] = rows.warnings
        if rows.kept:
            document["kept"] = kept_cells(rows.kept, slice(None))
        return Written(to_json(document), rows.warnings)


def predict(model: Model, X: Matrix, limits: Limits, *, probabilities: bool = True) -> Predicted:
    model.check_room_for_scores(X.shape[0], limits)
    return model.predict(X, probabilities=probabilities)


def _columns(model: Model, predicted: Predicted) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name, values in model.head.results(predicted).items():
        if name == "label":
            columns[name] = Coded(model.head.classes, predicted.codes)
        elif values.ndim == 1:
            columns[name] = values
        else:
            columns |= {
                f"{name}_{label}": values[:, at] for at, label in enumerate(model.head.classes)
            }
    return columns
