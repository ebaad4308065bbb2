"""Imported weights, measured on their training rows and against the optimum for those rows."""

from dataclasses import replace

import numpy as np

from marginline.data import Table
from marginline.data.values import counted
from marginline.errors import InvalidInput, listing
from marginline.features import match
from marginline.learn.assembly import model_of
from marginline.learn.learner import Fitted, Learnt
from marginline.learn.separators import Vectors, support_of
from marginline.learn.tasks import TASKS
from marginline.learn.tasks.task import Posed, Task
from marginline.learn.training_input import TrainingInput
from marginline.learn.training_set import TrainingSet
from marginline.limits import Limits
from marginline.model import LinearScorer, Model
from marginline.model.support import MAX_LISTED_SUPPORT
from marginline.numerics.arrays import Floats
from marginline.schemas.params import SvmParams
from marginline.schemas.plain_weights import PlainWeights
from marginline.schemas.record import Solver
from marginline.solvers.hinge import Hinge
from marginline.solvers.solution import Certificate

_ON_MARGIN = 1e-3  # scikit-learn's SVC stops when its margins are this near their targets
_UNCERTIFIED = "The optimum could not be certified, so the true `excess` may be larger."


@np.errstate(all="ignore")
def measured(
    bare: Model, given: PlainWeights, table: Table, dataset_id: str | None, limits: Limits
) -> Model:
    """`bare` is the model of the weights alone. It keeps its scorer, and so its answers."""
    task, scorer = TASKS[bare.head.task], bare.scorer
    assert isinstance(scorer, LinearScorer)
    label = table.label_position(given.label, limits)
    named, features = _with_features(table, bare, given, label)
    head = replace(bare.head, label=named.names[label])
    params = SvmParams(task=task.name, label=head.label, features=features, scale="none")
    codes = task.labels_to_test(named, label, head, limits).codes
    data = TrainingInput(named, limits).prepare(params)
    rows = replace(data.train, codes=codes[data.train.numbers])
    data = replace(data, classes=head.classes, train=rows)
    _check_rows(data, features)

    found, objective, optima = [], 0.0, []
    for index, (weights, bias) in enumerate(zip(scorer.weights, scorer.biases, strict=True)):
        posed = task.pose(data, params, head, index)
        scores = posed.problem.X @ weights + bias
        found.append(_vectors(task, index, posed, scores))
        if given.C is not None:
            problem = posed.problem.with_costs_times(given.C)
            objective += _objective(problem, weights, scores)
            optima.append(_optimum(problem))

    warnings = list(bare.record.warnings)
    warnings += [] if all(each.converged for each in optima) else [_UNCERTIFIED]
    solver = Solver(objective=objective if optima else None)
    resolved = task.resolved(params, head) | {"C": given.C}
    counts = np.array([len(each.rows) for each in found])
    support = support_of(data.train, counts, Vectors.joined(found, MAX_LISTED_SUPPORT), None)
    learnt = Learnt(scorer, head, support, solver, resolved, warnings)
    model = model_of(Fitted(data, params, learnt), [], None)
    # A model finds its columns in the dataset that it names by their own names.
    record = model.record.model_copy(update={"dataset_id": dataset_id if named is table else None})
    least = sum(each.objective for each in optima)
    excess = max(objective / least - 1, 0.0) if least > 0 else None
    return replace(model, record=record, imported=True, excess=excess)


def _with_features(
    table: Table, bare: Model, given: PlainWeights, label: int
) -> tuple[Table, list[str]]:
    """The table, and its column for each weight. Columns with no names take the features'."""
    features, names = bare.encoder.columns, list(table.names)
    others = names[:label] + names[label + 1 :]
    if given.features is not None and not table.origin.positional:
        found = match(table, features, names[label], bare.encoder.source)
        return table, [names[at] for at in found.positions]
    if given.features is not None and set(features) <= set(others):
        return table, list(features)
    if len(others) != len(features):
        raise InvalidInput.at(
            "/features",
            f"A row of `weights` has {counted(len(features), 'number')}, and the dataset has "
            f"{counted(len(others), 'column')} beside its label: {listing(others)}. "
            "Name in `features` those that the weights are for.",
        )
    if given.features is None:
        return table, others
    name = names[label]
    while name in features:
        name = f"{name}_label"
    renamed = [*features[:label], name, *features[label:]]
    return replace(table, names=renamed, label=name), list(features)


def _check_rows(data: TrainingSet, features: list[str]) -> None:
    if unfit := [name for name in features if name not in data.encoder.numeric]:
        raise InvalidInput.at(
            "/dataset",
            f"A weight multiplies a number, and there are none in {listing(unfit)}. "
            "Send the columns as the model was given them, with any categories encoded.",
        )
    sizes = np.bincount(data.train.codes, minlength=len(data.classes))
    if absent := [each for each, size in zip(data.classes, sizes, strict=False) if not size]:
        detail = f"No row is of {listing(absent)}. Give the rows that the model was trained on."
        raise InvalidInput.at("/dataset", detail)


def _vectors(task: Task, separator: int, posed: Posed, scores: Floats) -> Vectors:
    """The rows whose margins reach their targets at best. Of α s, only the sign is known."""
    problem = posed.problem
    shortfalls = (problem.targets - problem.margins(scores)).reshape(problem.uses, -1)
    worst, tolerance = shortfalls.max(axis=0), _ON_MARGIN * problem.unit
    support = np.flatnonzero(worst >= -tolerance)
    signs, rows = problem.signs[support], support if posed.rows is None else posed.rows[support]
    roles = task.roles(signs, scores[support], worst[support] <= tolerance)
    return Vectors(np.full(len(rows), separator), rows, roles, signs)


def _objective(problem: Hinge, weights: Floats, scores: Floats) -> float:
    shortfalls = np.maximum(problem.targets - problem.margins(scores), 0)
    objective = float(weights @ weights / 2 + problem.costs @ shortfalls)
    if not objective < 1e300:  # which leaves room to sum those of all the separators
        raise InvalidInput.at("/C", "With this C and these weights the objective overflows.")
    return objective


def _optimum(problem: Hinge) -> Certificate:
    from marginline.solvers.choice import solve

    return solve(problem, None).certificate
