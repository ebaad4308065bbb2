"""Table to model."""

from collections.abc import Callable

from marginline.data import Table
from marginline.learn.perceptron import fit_perceptron
from marginline.learn.problem import prepare
from marginline.learn.refit import unless_guessing
from marginline.learn.svm import fit_svm
from marginline.limits import Limits
from marginline.model import Model
from marginline.schemas.params import PerceptronParams, SvmParams


def refitter(
    table: Table, limits: Limits, validation: Table | None
) -> Callable[[SvmParams], Model]:
    return lambda params: fit_svm(prepare(table, params, limits, validation), params)


def fit(
    table: Table,
    params: SvmParams | PerceptronParams,
    limits: Limits,
    validation: Table | None = None,
) -> Model:
    """A whole fit, in this process."""
    problem = prepare(table, params, limits, validation)
    if isinstance(params, SvmParams):
        return unless_guessing(
            fit_svm(problem, params), params, refitter(table, limits, validation)
        )
    return fit_perceptron(problem, params, limits)
