"""Checks of a classifier."""

from collections.abc import Iterator

import numpy as np

from marginline.errors import listing
from marginline.learn.diagnostics.case import ENOUGH_ROWS, Case
from marginline.learn.diagnostics.leak import find_leak
from marginline.schemas.record import Accuracy, Diagnostic, HeldOutAccuracy

_ABOVE_GUESSING = 0.2  # of the way from chance to 1
_HARDLY_EVER = 0.05  # answers of a class, for each row that it has
_NEARLY_PERFECT = 0.95
_FAR_BELOW = 0.15


def guessing_mark(classes: int) -> float:
    """The balanced accuracy under which a model is hardly better than guessing."""
    return (1 + _ABOVE_GUESSING * (classes - 1)) / classes


def no_better_than_guessing(case: Case[Accuracy]) -> Iterator[Diagnostic]:
    (rows, figures), classes = case.figures[0], len(case.data.classes)
    auc = figures.auc if isinstance(figures, HeldOutAccuracy) else None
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


def class_never_predicted(case: Case[Accuracy]) -> Iterator[Diagnostic]:
    if case.requested.threshold is not None:
        return
    for rows, figures in case.figures:
        counts = np.array(figures.confusion_matrix)
        actual, answered = counts.sum(axis=1), counts.sum(axis=0)
        missed = np.flatnonzero((actual >= ENOUGH_ROWS) & (answered < _HARDLY_EVER * actual))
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


def overfit(case: Case[Accuracy]) -> Iterator[Diagnostic]:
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


def possible_leak(case: Case[Accuracy]) -> Iterator[Diagnostic]:
    if case.train.balanced_accuracy >= _NEARLY_PERFECT and (
        leak := find_leak(case.model, case.model.sample.codes)
    ):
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
