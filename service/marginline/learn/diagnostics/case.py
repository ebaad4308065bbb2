"""What a check is given."""

from dataclasses import dataclass
from typing import Generic, TypeVar, cast

from marginline.learn.diagnostics.fixes import Fixes
from marginline.learn.training_set import TrainingSet
from marginline.model import Model
from marginline.schemas.params import Params
from marginline.schemas.record import Figures

ENOUGH_ROWS = 20  # for a share of them to mean anything

ItsFigures = TypeVar("ItsFigures", bound=Figures)


@dataclass(frozen=True)
class Case(Generic[ItsFigures]):
    model: Model
    data: TrainingSet
    requested: Params
    fixes: Fixes

    @property
    def train(self) -> ItsFigures:
        return cast(ItsFigures, self.model.record.metrics.train)

    @property
    def held_out(self) -> ItsFigures | None:
        """The figures from the most rows that were not trained on, if those are enough."""
        metrics = self.model.record.metrics
        both = metrics.validation, metrics.cross_validation
        enough = [each for each in both if each and each.rows >= ENOUGH_ROWS]
        return cast(ItsFigures | None, max(enough, key=lambda each: each.rows, default=None))

    @property
    def figures(self) -> list[tuple[str, ItsFigures]]:
        """By the rows that they are of, the most telling first."""
        held_out = [("held-out", self.held_out)] if self.held_out else []
        return [*held_out, ("training", self.train)]
