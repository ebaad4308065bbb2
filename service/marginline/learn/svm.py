"""An SVM of any kernel and any number of classes: one solution for each pair, then one model."""

import time
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from marginline.errors import InvalidInput, listing
from marginline.learn import keep, metrics, split
from marginline.learn.problem import Problem
from marginline.model import MAX_LISTED_SUPPORT, ROLES, Model, Separator
from marginline.model.fitted import in_user_units
from marginline.numerics.arrays import Floats, Ints, Matrix, is_sparse
from marginline.numerics.kernels import Kernel
from marginline.schemas.params import SvmParams
from marginline.schemas.record import Solver
from marginline.solvers.choice import solve
from marginline.solvers.hinge import Hinge
from marginline.solvers.solution import Report, SolvedPair, silent


def fit_svm(problem: Problem, params: SvmParams, report: Report = silent) -> Model:
    return assemble(problem, params, solve_pairs(problem, params, slice(None), report))


def solve_pairs(
    problem: Problem, params: SvmParams, share: slice, report: Report = silent
) -> list[SolvedPair]:
    """Solve a share of the pairs of classes, so that several workers can divide them."""
    pairs = list(combinations(range(len(problem.classes)), 2))[share]
    kernel = _kernel(problem, params)
    members = split.by_class(problem.train.codes) if len(problem.classes) > 2 else None
    solved: list[SolvedPair] = []

    def report_overall(fraction: float, fields: dict[str, Any]) -> None:
        report((len(solved) + fraction) / len(pairs), fields)

    for negative, positive in pairs:
        rows = np.sort(np.concatenate([members[negative], members[positive]])) if members else None
        try:
            pair = _solve_pair(problem, params, kernel, (negative, positive), rows, report_overall)
        except InvalidInput as error:
            if rows is None:
                raise
            names = f"{problem.classes[negative]!r} and {problem.classes[positive]!r}"
            raise InvalidInput(f"Classes {names}: {error.detail}", error.errors) from None
        solved.append(pair)
    return solved


def assemble(problem: Problem, params: SvmParams, pairs: Sequence[SolvedPair]) -> Model:
    pairs = sorted(pairs, key=lambda pair: (pair.negative, pair.positive))
    kernel = _kernel(problem, params)
    model = bare_model(problem, params, pairs)
    solver = Solver(
        name=_solver_name(params),
        converged=all(pair.certificate.converged for pair in pairs),
        objective=sum(pair.certificate.objective for pair in pairs),
        duality_gap=max(pair.certificate.duality_gap for pair in pairs),
        iterations=sum(pair.iterations for pair in pairs),
        seconds=sum(pair.seconds for pair in pairs),
    )
    resolved: dict[str, Any] = {"gamma": kernel.gamma} if kernel else {}
    if kernel and kernel.name == "poly":
        resolved |= {"degree": kernel.degree, "coef0": kernel.coef0}
    counts = pairs[0].confusion
    train = metrics.measure(model, problem.train) if counts is None else metrics.summarise(counts)
    return keep.recorded(model, problem, params, resolved, solver, train, _warnings(model, solver))


def bare_model(problem: Problem, params: SvmParams, pairs: Sequence[SolvedPair]) -> Model:
    """A model that predicts, but has no record of how well."""
    kernel = _kernel(problem, params)
    support = np.unique(np.concatenate([pair.rows for pair in pairs]))
    separators = tuple(
        Separator(
            pair.negative,
            pair.positive,
            pair.n_support,
            np.searchsorted(support, pair.rows),
            pair.alpha,
            pair.roles,
        )
        for pair in pairs
    )
    weights, biases = None, np.array([pair.bias for pair in pairs])
    if kernel is None:
        scaled = np.column_stack([np.array([pair.weights for pair in pairs]), biases])
        weights, biases = in_user_units(scaled, problem.scaling)
    return keep.model_of(
        problem,
        params.seed,
        kind="svm",
        separators=separators,
        weights=weights,
        biases=biases,
        kernel=kernel,
        support=keep.take(problem.train, support),
        history=None,
    )


def scale_gamma(X: Matrix) -> float:
    """scikit-learn's `gamma="scale"`: 1 / (terms × the variance of all the cells)."""
    with np.errstate(all="ignore"):
        variance = X.multiply(X).mean() - X.mean() ** 2 if is_sparse(X) else X.var()
        gamma = 1.0 if variance <= 0 else float(1 / (X.shape[1] * variance))
    if not 0 < gamma < np.inf:
        raise InvalidInput('The features are too large or too small. Set scale to "standard".')
    return gamma


def _kernel(problem: Problem, params: SvmParams) -> Kernel | None:
    if params.kernel == "linear":
        return None
    gamma = params.gamma if isinstance(params.gamma, float) else scale_gamma(problem.X)
    return Kernel(params.kernel, gamma, params.degree or 3, params.coef0 or 0.0)


def _solve_pair(
    problem: Problem,
    params: SvmParams,
    kernel: Kernel | None,
    pair: tuple[int, int],
    rows: Ints | None,
    report: Report,
) -> SolvedPair:
    X, codes = problem.X, problem.train.codes
    if rows is not None:
        X, codes = X[rows], codes[rows]
    signs = 2.0 * (codes == pair[1]) - 1
    started = time.perf_counter()
    solution = solve(
        Hinge.classification(X, signs, _costs(problem, params, codes)),
        kernel,
        params.solver,
        report,
    )
    seconds = time.perf_counter() - started

    support = np.flatnonzero(solution.alpha != 0)  # flags are scanned far sooner than floats
    exact = kernel is None and params.solver == "auto"
    roles = _roles(signs[support], solution.scores[support], 1e-6 if exact else 2e-3)
    kept = np.argsort(roles != 0, kind="stable")[: None if kernel else MAX_LISTED_SUPPORT]
    # The certificate has just scored every row, and with a kernel that is dear to do again.
    reused = kernel is not None and rows is None
    return SolvedPair(
        *pair,
        n_support=len(support),
        rows=support[kept] if rows is None else rows[support[kept]],
        alpha=solution.alpha[support[kept]],
        roles=roles[kept],
        weights=solution.weights,
        bias=solution.bias,
        certificate=solution.certificate,
        iterations=solution.iterations,
        seconds=seconds,
        confusion=metrics.confusion(codes, Model.decide(solution.scores), 2) if reused else None,
    )


def _costs(problem: Problem, params: SvmParams, codes: Ints) -> Floats | None:
    if params.C == "hard":
        return None
    if problem.class_weights is None:
        return np.full(len(codes), params.C)
    costs = [params.C * weight for weight in problem.class_weights.tolist()]
    if not 0 < min(costs) <= max(costs) < np.inf:
        raise InvalidInput.at("/class_weight", "C times a weight is too large or too small.")
    return np.array(costs)[codes]


def _solver_name(params: SvmParams) -> str:
    if params.solver == "libsvm":
        return "libsvm"
    return "interior_point" if params.kernel == "linear" else "block_smo"


def _roles(signs: Floats, scores: Floats, tolerance: float) -> Ints:
    roles = np.full(len(signs), ROLES.index("inside"))
    roles[signs * scores >= 1 - tolerance] = ROLES.index("on_margin")
    roles[(scores > 0) != (signs > 0)] = ROLES.index("misclassified")
    return roles


def _warnings(model: Model, solver: Solver) -> list[str]:
    warnings = []
    if not solver.converged:
        advice = 'Use solver "auto".' if solver.name == "libsvm" else "Scale, or lower C."
        warnings.append(
            f"The fit is not certified as optimal: its relative duality gap is "
            f"{solver.duality_gap:.2g}, so the margins may be off. {advice}"
        )
    flat = [
        (model.classes[each.negative or 0], model.classes[each.positive])
        for each, margin in zip(model.separators, model.margins, strict=True)
        if margin is None
    ]
    if model.kernel is None and flat:
        warnings.append(
            f"There is no boundary between {listing(flat)}: the optimum is w = 0, as no line does "
            'better than a constant, so the margin is null. Try kernel "rbf" or class weights.'
        )
    return warnings
