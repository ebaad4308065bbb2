"""Table to model."""

from marginline.data import Table
from marginline.learn.fit.perceptron import fit_perceptron
from marginline.learn.fit.problem import prepare
from marginline.learn.fit.svm import fit_svm
from marginline.learn.params import PerceptronParams, SvmParams
from marginline.limits import Limits
from marginline.model import Model


def fit(
    table: Table,
    params: SvmParams | PerceptronParams,
    limits: Limits,
    validation: Table | None = None,
) -> Model:
    """A whole fit, in this process."""
    problem = prepare(table, params, limits, validation)
    if isinstance(params, SvmParams):
        return fit_svm(problem, params)
    return fit_perceptron(problem, params, limits)
