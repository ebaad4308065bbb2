"""One row's explanation, put together."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from marginline.data.names import Names
from marginline.data.values import match_class, shown
from marginline.errors import InvalidInput, listing
from marginline.explain.contributions import METHODS, contributions
from marginline.explain.goal import Duel, Goal
from marginline.explain.nearest import Mover, NoNearest
from marginline.explain.records import record_of
from marginline.model import Model
from marginline.model.scorers import LinearScorer, lengths
from marginline.numerics.arrays import Floats
from marginline.schemas.explanation import Explanation, NearestRecord

_NO_CLASSES = "A regression predicts a value, so there is no other label to reach."


class Explainer:
    def __init__(
        self, model: Model, to: str | None, fixed: Sequence[str], may_see_rows: bool
    ) -> None:
        self.method = METHODS[model.scorer.type]
        self._model = model
        self._to = None if to is None else _class_named(model, to)
        self._mover = Mover(model, _features_named(model, fixed), may_see_rows)
        self._mean_scores = model.scorer.scores(model.extent.mean[None])[0]

    @np.errstate(all="ignore")
    def explain(self, row: Floats, written: dict[str, Any]) -> Explanation:
        """`written` has the row's texts, and any categories that training did not meet."""
        model, classes = self._model, self._model.head.classes
        record = record_of(model, row, written)
        code, rival, contrast, score = self._verdict(row)
        item = Explanation(
            label=classes[code] if classes else None,
            score=score,
            distance=self._distance(contrast, score),
            base=float(contrast @ self._mean_scores),
            contributions=contributions(model, contrast, row, record),
            nearest=None,
            reason=None,
        )
        if rival is not None:
            item["runner_up"] = classes[rival]
        if not classes:
            item["value"], item["reason"] = score, _NO_CLASSES
            return item
        try:
            item["nearest"] = self._nearest(row, code, record, written)
        except NoNearest as reason:
            item["reason"] = str(reason)
        return item

    def _verdict(self, row: Floats) -> tuple[int, int | None, Floats, float]:
        """The class, its runner-up among many, how each separator counts, and the score."""
        head, scores = self._model.head, self._model.scorer.scores(row[None])
        predicted = head.predict(scores, probabilities=False)
        code, rival, contrast = int(predicted.codes[0]), None, np.ones(1)
        if len(head.sides) > 1:
            rival = int(np.argsort(-predicted.scores[0], kind="stable")[1])
            contrast = Duel(code, rival).contrast(head)
        return code, rival, contrast, float(contrast @ scores[0])

    def _distance(self, contrast: Floats, score: float) -> float | None:
        scorer, head = self._model.scorer, self._model.head
        if not (head.classes and isinstance(scorer, LinearScorer)):
            return None
        length = float(lengths(contrast @ scorer.weights))
        return abs(score - head.decision_level) / length if length else None

    def _nearest(
        self, row: Floats, code: int, record: dict[str, Any], written: dict[str, Any]
    ) -> NearestRecord:
        head = self._model.head
        others = [each for each in range(len(head.classes)) if each != code]
        moved = self._mover.nearest(row, Goal(head, others if self._to is None else [self._to]))
        changed = record_of(self._model, moved.row, written)
        new_code, _, _, score = self._verdict(moved.row)
        return NearestRecord(
            record=changed,
            changes=[
                {"feature": name, "from": record[name], "to": changed[name]}
                for name in moved.features
            ],
            size=moved.size,
            label=head.classes[new_code],
            score=score,
            exact=moved.exact,
        )


def _class_named(model: Model, name: str) -> int:
    classes = model.head.classes
    if not classes:
        raise InvalidInput.at("?to", f"{_NO_CLASSES} Drop `to`.")
    if (code := match_class(classes, name)) is None:
        detail = f"The model has no class {shown(name)}. Its classes are {listing(classes)}."
        raise InvalidInput.at("?to", detail)
    return code


def _features_named(model: Model, names: Sequence[str]) -> set[str]:
    columns = model.encoder.columns
    index, found = Names(columns), set()
    for name in names:
        if (position := index.find(name)) is None:
            detail = f"The model has no feature {shown(name)}. It has {listing(columns)}."
            raise InvalidInput.at("?fixed", detail)
        found.add(columns[position])
    return found
