"""From a dataset and a request to the matrix that a learner is given."""

from dataclasses import dataclass, replace

from marginline.data import Table
from marginline.errors import InvalidInput
from marginline.features import Encoder
from marginline.learn.labelled import rows_to_test
from marginline.learn.selection import Selection, select
from marginline.learn.tasks import TASKS
from marginline.learn.training_set import TrainingSet
from marginline.limits import Limits
from marginline.model import Model, Rows
from marginline.schemas.params import Params


@dataclass(frozen=True)
class TrainingInput:
    """What every step of one job is given."""

    table: Table
    limits: Limits
    validation: Table | None = None
    resumed: Model | None = None

    def select(self, params: Params) -> Selection:
        in_use = self.resumed.encoder.columns if self.resumed else ()
        return select(self.table, params, self.limits, self.validation is None, in_use)

    def prepare(self, params: Params) -> TrainingSet:
        data = self.encode(self.select(params), params)
        if self.validation is None:
            return data
        table = self.table.by_own_names() if self.validation is self.table else self.validation
        read = TASKS[data.task].labels_to_test
        rows, warnings = rows_to_test(table, read, data, data.encoder, self.limits)
        return replace(data, validation=rows, warnings=data.warnings + _of_validation(warnings))

    def encode(self, selection: Selection, params: Params) -> TrainingSet:
        """Learn the features and the scaling from the selection's training rows alone."""
        table, training = self.table, selection.training_part()
        rows = None if len(training.numbers) == table.rows else training.numbers
        encoder = self._resumed_encoder(selection) or Encoder.learn(
            table, selection.label, selection.features, rows, params.missing, training.weights
        )
        X, warnings = encoder.encode(table, rows, self.limits)
        validation, validation_weights = None, None
        if selection.held_out.any():
            held = selection.take(selection.held_out)
            held_X, more = encoder.encode(table, held.numbers, self.limits)
            validation = Rows(held.numbers, held_X, held.codes, held.held_out, held.values)
            validation_weights, warnings = held.weights, warnings + _of_validation(more)
        method = selection.task.scaling(params)
        return TrainingSet(
            selection.task.name,
            selection.label,
            selection.classes,
            encoder,
            method,
            None if method == "none" else encoder.scaling(X, method, training.weights),
            Rows(training.numbers, X, training.codes, training.held_out, training.values),
            validation,
            training.weights,
            validation_weights,
            self.resumed.history if self.resumed else None,
            self.limits,
            selection.diagnostics,
            selection.warnings + warnings,
        )

    def _resumed_encoder(self, selection: Selection) -> Encoder | None:
        if self.resumed is None:
            return None
        encoder, classes = self.resumed.encoder, self.resumed.head.classes
        if classes != selection.classes or encoder.source.positions.max() >= len(self.table.names):
            raise InvalidInput.at(
                "/resume", "That model was not trained on the dataset that it names."
            )
        return encoder


def _of_validation(warnings: list[str]) -> list[str]:
    return [f"In the validation rows: {warning}" for warning in warnings]
