"""Labelled rows to a model's figures on them."""

from collections.abc import Sequence
from typing import NamedTuple

from marginline.api.work.datasets import inline_table
from marginline.api.work.rows import StoredRows
from marginline.data import ReadOptions, Table, parse_json
from marginline.learn import evaluate
from marginline.limits import Limits
from marginline.model import Model
from marginline.numerics.arrays import Buffer
from marginline.schemas.answer import to_json
from marginline.schemas.bodies import Evaluate
from marginline.schemas.validation import validate


class EvaluateQuestion(NamedTuple):
    """It is never asked about a file, so no warnings of reading come with a table."""

    model_id: str
    outlier: list[str]
    limits: Limits

    def answer_json(self, body: Buffer, model: Model, options: ReadOptions) -> bytes | StoredRows:
        dataset = validate(Evaluate, parse_json(body, self.limits, options.encoding)).dataset
        if isinstance(dataset, str):
            return StoredRows(dataset)
        table = inline_table(dataset, self.limits, "/dataset", expected=model.encoder)
        return self.answer_table(table, model, ())

    def answer_table(self, table: Table, model: Model, warnings: Sequence[str]) -> bytes:
        return to_json(evaluate(model, table, self.model_id, self.outlier, self.limits))
