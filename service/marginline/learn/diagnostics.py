"""What its user should know before trusting a model. Most of it is read off the model's record."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from marginline.errors import listing
from marginline.learn.fixes import Fixes
from marginline.learn.leak import find_leak
from marginline.learn.training_set import TrainingSet
from marginline.model import KernelScorer, Model
from marginline.model.support import ROLES
from marginline.schemas.params import Params
from marginline.schemas.record import Accuracy, Diagnostic, HeldOutAccuracy, Tuning

_ABOVE_GUESSING = 0.2  # of the way from chance to 1
_ENOUGH_ROWS = 20  # for a share of them to mean anything
_HARDLY_EVER = 0.05  # answers of a class, for each row that it has
_NEARLY_PERFECT = 0.95
_FAR_BELOW = 0.15
_FREEDOM_TO_MEMORISE = 0.4  # free parameters for each row


@dataclass(frozen=True)
class _Case:
    model: Model
    data: TrainingSet
    requested: Params
    fixes: Fixes

    @property
    def train(self) -> Accuracy:
        assert self.model.record.metrics.train is not None
        return self.model.record.metrics.train

    @property
    def held_out(self) -> HeldOutAccuracy | None:
        """The figures from the most rows that were not trained on, if those are enough."""
        metrics = self.model.record.metrics
        both = metrics.validation, metrics.cross_validation
        enough = [each for each in both if each and each.rows >= _ENOUGH_ROWS]
        return max(enough, key=lambda each: each.rows, default=None)

    @property
    def figures(self) -> list[tuple[str, Accuracy]]:
        """By the rows that they are of, the most telling first."""
        held_out = [("held-out", self.held_out)] if self.held_out else []
        return [*held_out, ("training", self.train)]


_Check: TypeAlias = Callable[[_Case], Iterator[Diagnostic]]


def diagnose(model: Model, data: TrainingSet, requested: Params) -> list[Diagnostic]:
    """`requested` is the request as it was given: for a tuning, not the candidate that won."""
    case = _Case(model, data, requested, Fixes(requested, model.record, data))
    checks = [*_OF_ANY_MODEL, *(_OF_CLASSIFIERS if data.classes else [])]
    return [found for check in checks for found in check(case)]


def guessing_mark(classes: int) -> float:
    """The balanced accuracy under which a model is hardly better than guessing."""
    return (1 + _ABOVE_GUESSING * (classes - 1)) / classes


def _not_converged(case: _Case) -> Iterator[Diagnostic]:
    solver = case.model.record.solver
    if solver.converged is False:
        advice = 'Use solver "auto".' if solver.name == "libsvm" else "Scale, or lower C."
        yield Diagnostic(
            code="not_converged",
            detail=(
                "The fit is not certified as optimal: its relative duality gap is "
                f"{solver.duality_gap:.2g}, so the margins may be off. {advice}"
            ),
            fix=case.fixes.easier_problem(),
        )


def _grid_edge(case: _Case) -> Iterator[Diagnostic]:
    tuning = case.model.record.tuning
    for name in ("C", "gamma"):
        given = getattr(case.requested, name, None)
        if tuning is None or not isinstance(given, list):
            continue
        grid, best = sorted(set(given) - {"scale"}), getattr(tuning.best, name)
        if len(grid) < 2 or best not in (grid[0], grid[-1]):
            continue
        end, inner = ("smallest", grid[1]) if best == grid[0] else ("largest", grid[-2])
        if not _is_matched(tuning, name, inner):
            yield Diagnostic(
                code="grid_edge",
                detail=(
                    f"The best {name}, {best:g}, is the {end} that you listed, and its "
                    f"{tuning.metric} of {tuning.best.score:.3f} beats that of {inner:g}. "
                    "A value beyond it may do better still."
                ),
                fix=case.fixes.grid_beyond(name, inner, best),
            )


def _is_matched(tuning: Tuning, name: str, value: float) -> bool:
    """Whether a candidate with this setting ties with the best, so that the score is level."""
    scores = (each.score for each in tuning.candidates if getattr(each, name) == value)
    return any(abs(score - tuning.best.score) < 1e-9 for score in scores)


def _not_validated(case: _Case) -> Iterator[Diagnostic]:
    metrics, rows = case.model.record.metrics, len(case.data.train.numbers)
    if metrics.validation or metrics.cross_validation or rows < _ENOUGH_ROWS:
        return
    if cause := _freedom_to_memorise(case.model, rows):
        yield Diagnostic(
            code="not_validated",
            detail=(
                f"No rows were held out, and {cause}, so the model can learn its rows by heart. "
                "The training figures probably flatter it: give `folds` to get honest ones."
            ),
            fix=case.fixes.cross_validated(),
        )


def _freedom_to_memorise(model: Model, rows: int) -> str | None:
    """An SVM that rests on few of its rows cannot have memorised them, however wide they are."""
    terms, support = model.encoder.width, model.support
    many_terms = f"there are {terms:,} terms for {rows:,} rows"
    if support is None:
        return many_terms if terms >= _FREEDOM_TO_MEMORISE * rows else None
    # With many classes, a row takes part in a separator against each of the others.
    places = rows * max(len(model.head.classes) - 1, 1)
    if sum(min(count, terms) for count in support.counts()) >= _FREEDOM_TO_MEMORISE * places:
        return many_terms
    if isinstance(model.scorer, KernelScorer):
        roles = np.concatenate([each.roles for each in support.members])
        share = np.count_nonzero(roles == ROLES.index("on_margin")) / places
        if share >= _FREEDOM_TO_MEMORISE:
            return f"the kernel is so narrow that the margins pass through {share:.0%} of the rows"
    return None


def _no_better_than_guessing(case: _Case) -> Iterator[Diagnostic]:
    (rows, figures), classes = case.figures[0], len(case.data.classes)
    auc = case.held_out.auc if case.held_out else None
    # A threshold gives up balanced accuracy on purpose, but leaves the ranking as it is.
    if case.requested.threshold is None and figures.balanced_accuracy < guessing_mark(classes):
        found = f"balanced accuracy is {figures.balanced_accuracy:.2f}"
        guess = f"always choosing the largest class gives {1 / classes:.2f}"
    elif auc is not None and auc < guessing_mark(2):
        found, guess = f"AUC is {auc:.2f}", "scores drawn at random give 0.50"
    else:
        return
    yield Diagnostic(
        code="no_better_than_guessing",
        detail=(
            f"The model is little or no better than guessing: on the {rows} rows its {found}, "
            f"where {guess}. Either the settings do not suit the data, or the features say "
            "little about the label."
        ),
        fix=case.fixes.better_fit(),
    )


def _class_never_predicted(case: _Case) -> Iterator[Diagnostic]:
    if case.requested.threshold is not None:
        return
    for rows, figures in case.figures:
        counts = np.array(figures.confusion_matrix)
        actual, answered = counts.sum(axis=1), counts.sum(axis=0)
        missed = np.flatnonzero((actual >= _ENOUGH_ROWS) & (answered < _HARDLY_EVER * actual))
        if len(missed):
            names = listing([case.data.classes[code] for code in missed])
            answers = answered[missed].sum()
            yield Diagnostic(
                code="class_never_predicted",
                detail=(
                    f"The model {'hardly ever' if answers else 'never'} answers {names}: that is "
                    f"the label of {actual[missed].sum():,.0f} of the {rows} rows, and the answer "
                    f"for {answers:,.0f}."
                ),
                fix=case.fixes.better_fit(),
            )
            return


def _overfit(case: _Case) -> Iterator[Diagnostic]:
    if (held_out := case.held_out) is None:
        return
    seen, unseen = case.train.balanced_accuracy, held_out.balanced_accuracy
    if seen - unseen > _FAR_BELOW + 2 * _standard_error(held_out):
        yield Diagnostic(
            code="overfit",
            detail=(
                f"The model does far worse on rows that it has not seen: its balanced accuracy is "
                f"{seen:.2f} on the training rows and {unseen:.2f} on held-out ones. Expect the "
                "lower figure. A smoother model or more rows would narrow the gap."
            ),
            fix=case.fixes.smoother_fit(),
        )


def _standard_error(figures: Accuracy) -> float:
    """The most that a balanced accuracy's can be. A class of few rows makes it large."""
    rows = np.sum(figures.confusion_matrix, axis=1)
    return float(np.sqrt(np.sum(0.25 / rows[rows > 0])) / np.count_nonzero(rows))


def _possible_leak(case: _Case) -> Iterator[Diagnostic]:
    if case.train.balanced_accuracy >= _NEARLY_PERFECT and (leak := find_leak(case.model)):
        yield Diagnostic(
            code="possible_leak",
            detail=(
                f"Column {listing([leak.column])} alone gives the label away, with a balanced "
                f"accuracy of {leak.alone:.2f} where the other features together reach "
                f"{leak.others:.2f}. It was kept. If its value is known only once the label is, "
                "exclude it, or the model will fail in use."
            ),
            columns=[leak.column],
            fix=case.fixes.without(leak.column),
        )


_OF_ANY_MODEL: list[_Check] = [_not_converged, _grid_edge, _not_validated]
_OF_CLASSIFIERS: list[_Check] = [
    _no_better_than_guessing,
    _class_never_predicted,
    _overfit,
    _possible_leak,
]
