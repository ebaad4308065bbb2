"""Checks of the fit itself, whatever it is for."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from marginline.learn.diagnostics.case import ENOUGH_ROWS, Case
from marginline.model import KernelScorer, Model
from marginline.model.support import ROLES
from marginline.schemas.record import Diagnostic, Tuning

_FREEDOM_TO_MEMORISE = 0.4  # free parameters for each row


def not_converged(case: Case[Any]) -> Iterator[Diagnostic]:
    solver, scorer = case.model.record.solver, case.model.scorer
    if isinstance(scorer, KernelScorer) and not scorer.kernel.is_convex:
        yield Diagnostic(
            code="not_converged",
            detail=(
                "The fit is not certified as optimal: with coef0 below 0 the problem need not be "
                "convex, so its duality gap proves nothing. Give coef0 a value of 0 or more."
            ),
            fix=case.fixes.convex_problem(),
        )
    elif solver.converged is False:
        advice = 'Use solver "auto".' if solver.name == "libsvm" else "Scale, or lower C."
        yield Diagnostic(
            code="not_converged",
            detail=(
                "The fit is not certified as optimal: its relative duality gap is "
                f"{solver.duality_gap:.2g}, so the margins may be off. {advice}"
            ),
            fix=case.fixes.easier_problem(),
        )


def grid_edge(case: Case[Any]) -> Iterator[Diagnostic]:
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


def not_validated(case: Case[Any]) -> Iterator[Diagnostic]:
    metrics, rows = case.model.record.metrics, len(case.data.train.numbers)
    if metrics.validation or metrics.cross_validation or rows < ENOUGH_ROWS:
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
        share = np.count_nonzero(support.members.roles == ROLES.index("on_margin")) / places
        if share >= _FREEDOM_TO_MEMORISE:
            return f"the kernel is so narrow that the margins pass through {share:.0%} of the rows"
    return None
