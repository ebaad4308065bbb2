"""The steps of training, as pure functions that run in a local worker or on Ray.

The server imports this module to name them, so each imports the solvers only when it is called.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from marginline.data import Table, generate
from marginline.limits import Limits
from marginline.model import Model, document
from marginline.numerics.arrays import Packed
from marginline.schemas.params import PerceptronParams, SvmParams, TuneParams
from marginline.solvers.solution import Report, SolvedPair

if TYPE_CHECKING:
    from marginline.learn.problem import Problem


@dataclass(frozen=True)
class Context:
    """What all the steps of one job share."""

    limits: Limits
    dataset_id: str
    validation_id: str | None
    resumed_id: str | None

    def problem(
        self,
        table: Table,
        validation: Table | None,
        params: SvmParams | TuneParams | PerceptronParams,
        resumed: Model | None = None,
    ) -> "Problem":
        from marginline.learn.problem import prepare

        if self.validation_id == self.dataset_id:
            validation = table.by_own_names()
        return prepare(table, params, self.limits, validation, resumed)

    def publish(self, model: Model) -> Packed:
        params = model.record.params | {"validation_dataset": self.validation_id}
        if self.validation_id:
            params["validation_fraction"] = None
        if model.kind == "perceptron":
            params["resume"] = self.resumed_id
        record = model.record.model_copy(update={"dataset_id": self.dataset_id, "params": params})
        return document.packed(replace(model, record=record))


def train_perceptron(
    context: Context,
    table: Table,
    validation: Table | None,
    params: PerceptronParams,
    earlier: Model | None,
    report: Report,
) -> Packed:
    from marginline.learn.perceptron import fit_perceptron

    problem = context.problem(table, validation, params, earlier)
    history = earlier.history if earlier else None
    return context.publish(fit_perceptron(problem, params, context.limits, history, report))


def fit_svm_or_count_pairs(
    context: Context,
    table: Table,
    validation: Table | None,
    params: SvmParams,
    workers: int,
    report: Report,
) -> Packed | int:
    """The model; or, if the pairs of classes are worth spreading over workers, their number."""
    from marginline.learn.svm import fit_svm

    problem = context.problem(table, validation, params)
    classes = len(problem.classes)
    if workers > 1 and classes > 2 and len(problem.train.codes) * classes > 10_000:
        return classes * (classes - 1) // 2
    return _settle(context, table, validation, params, fit_svm(problem, params, report))


def solve_pairs(
    context: Context,
    table: Table,
    validation: Table | None,
    params: SvmParams,
    share: slice,
    report: Report,
) -> list[SolvedPair]:
    from marginline.learn import svm

    return svm.solve_pairs(context.problem(table, validation, params), params, share, report)


def assemble_svm(
    context: Context,
    table: Table,
    validation: Table | None,
    params: SvmParams,
    pairs: list[SolvedPair],
) -> Packed:
    from marginline.learn.svm import assemble

    model = assemble(context.problem(table, validation, params), params, pairs)
    return _settle(context, table, validation, params, model)


def _settle(
    context: Context, table: Table, validation: Table | None, params: SvmParams, first: Model
) -> Packed:
    from marginline.learn import refitter
    from marginline.learn.refit import unless_guessing

    refit = refitter(table, context.limits, validation)
    return context.publish(unless_guessing(first, params, refit))


def list_candidates(
    context: Context, table: Table, validation: Table | None, params: TuneParams
) -> list[SvmParams]:
    from marginline.learn.tuning import candidates

    return candidates(context.problem(table, validation, params), params, context.limits)


def score_fold(
    context: Context,
    table: Table,
    params: TuneParams,
    fold: int,
    tried: list[SvmParams],
    report: Report,
) -> list[float]:
    from marginline.learn import tuning

    return tuning.score_fold(table, params, context.limits, fold, tried, report)


def refit_best(
    context: Context,
    table: Table,
    validation: Table | None,
    params: TuneParams,
    tried: list[SvmParams],
    scores: list[list[float]],
    report: Report,
) -> Packed:
    from marginline.learn.tuning import refit

    problem = context.problem(table, validation, params)
    return context.publish(refit(problem, params, tried, scores, report))


def warm() -> Iterator[None]:
    """Load the solvers, or on the first start compile them. Real work is taken at each `yield`."""
    from marginline.learn import fit
    from marginline.solvers.linear import solve_linear

    limits = Limits()
    small, large = (generate("moons", rows, None, None, limits) for rows in (1000, 6000))
    for table, params in (
        (small, SvmParams()),
        (small, PerceptronParams(epochs=1)),
        (small, SvmParams(kernel="rbf")),
        (large, SvmParams()),  # enough rows for a working set, which has steps of its own
    ):
        fit(table, params, limits)
        yield
    signs = 2.0 * large.labels(None, limits).codes - 1
    solve_linear(csr_array(large.block.clip(0)), signs, np.ones(large.rows))
