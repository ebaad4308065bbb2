"""What a model is for. A new task is a new file here, with a head of its own, and listed below."""

from pydantic import BaseModel

from marginline.data import Table
from marginline.errors import InvalidInput
from marginline.learn.labelled import rows_to_test
from marginline.learn.scored import score
from marginline.learn.tasks.classification import Classification
from marginline.learn.tasks.novelty import Novelty, verdicts
from marginline.learn.tasks.regression import Regression, is_measure
from marginline.learn.tasks.task import Task
from marginline.limits import Limits
from marginline.model import Model, Rows
from marginline.schemas.params import Params, TaskName

TASKS: dict[TaskName, Task] = {
    task.name: task for task in (Classification(), Regression(), Novelty())
}


def foreign_settings(name: TaskName) -> set[str]:
    """Those that only other tasks have."""
    return {each for task in TASKS.values() for each in task.settings} - set(TASKS[name].settings)


def choose_task(table: Table, params: Params, limits: Limits) -> Task:
    """The one that is stated, or that the label calls for. Another's settings are refused."""
    name = params.stated_task
    if name is None:
        is_regression = is_measure(table, table.label_position(params.label, limits))
        name = "regress" if is_regression else "classify"
    if setting := min(params.stated() & foreign_settings(name), default=None):
        owners = [task.name for task in TASKS.values() if setting in task.settings]
        raise InvalidInput.at(
            f"/{setting}",
            f'The task is "{name}", which does not use {setting}. '
            f"Leave it out, or set task to {' or '.join(owners)}.",
        )
    return TASKS[name]


def evaluate(
    model: Model, table: Table, model_id: str, outlier: list[str], limits: Limits
) -> BaseModel:
    rows, warnings = labelled_rows(model, table, outlier, limits)
    scored = score(model.scorer, model.head, rows, None)
    return TASKS[model.head.task].evaluate(model.head, scored, model_id, outlier, warnings)


def labelled_rows(
    model: Model, table: Table, outlier: list[str], limits: Limits
) -> tuple[Rows, list[str]]:
    """The rows to test a model on. `outlier` names the classes that a novelty model should flag."""
    model.check_room_for_scores(table.rows, limits)
    if outlier and model.head.task != "novelty":
        raise InvalidInput.at("?outlier", "Only a novelty model has outliers. Leave it out.")
    read = verdicts(outlier) if outlier else TASKS[model.head.task].labels_to_test
    return rows_to_test(table, read, model.head, model.encoder, limits)
