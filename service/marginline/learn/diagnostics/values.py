"""Checks of a regression."""

from collections.abc import Iterator

import numpy as np

from marginline.errors import listing
from marginline.learn.diagnostics.case import Case
from marginline.learn.diagnostics.leak import find_leak
from marginline.schemas.record import Diagnostic, Residuals

# All are values of R².
_ABOVE_GUESSING = 0.05
_NEARLY_PERFECT = 0.95
_FAR_BELOW = 0.15


def no_better_than_guessing(case: Case[Residuals]) -> Iterator[Diagnostic]:
    rows, figures = case.figures[0]
    if figures.r2 is not None and figures.r2 < _ABOVE_GUESSING:
        yield Diagnostic(
            code="no_better_than_guessing",
            detail=(
                f"The model is little or no better than guessing: on the {rows} rows its R² is "
                f"{figures.r2:.2f}, where always answering the mean gives 0. Either the settings "
                "do not suit the data, or the features say little about the label."
            ),
            fix=case.fixes.better_fit(),
        )


def overfit(case: Case[Residuals]) -> Iterator[Diagnostic]:
    held_out, seen = case.held_out, case.train.r2
    if held_out is None or held_out.r2 is None or seen is None:
        return
    if seen - max(held_out.r2, 0) > _FAR_BELOW + 2 / np.sqrt(held_out.rows):
        yield Diagnostic(
            code="overfit",
            detail=(
                f"The model does far worse on rows that it has not seen: its R² is {seen:.2f} on "
                f"the training rows and {held_out.r2:.2f} on held-out ones. Expect the lower "
                "figure. A smoother model or more rows would narrow the gap."
            ),
            fix=case.fixes.smoother_fit(),
        )


def possible_leak(case: Case[Residuals]) -> Iterator[Diagnostic]:
    """A feature that gives the label away also tells which quarter of the labels it is in."""
    if (case.train.r2 or 0) < _NEARLY_PERFECT or (values := case.model.sample.values) is None:
        return
    quarters = np.searchsorted(np.quantile(values, [0.25, 0.5, 0.75]), values)
    if leak := find_leak(case.model, quarters):
        yield Diagnostic(
            code="possible_leak",
            detail=(
                f"Column {listing([leak.column])} alone gives the label away, and the other "
                "features together do far worse. It was kept. If its value is known only once "
                "the label is, exclude it, or the model will fail in use."
            ),
            columns=[leak.column],
            fix=case.fixes.without(leak.column),
        )
