import math

import numpy as np
import pytest

from marginline.solvers.certificate import bias_limits, certify, feasible
from marginline.solvers.hinge import Hinge

# Rows at 0 and 2: the optimum is w = 1, b = -1, with multipliers of 1/2 and an objective of 1/2.
SIGNS, COSTS, ALPHA = np.array([-1.0, 1.0]), np.array([10.0, 10.0]), np.array([0.5, 0.5])


def classes(signs, costs):
    return Hinge.classification(np.zeros((len(signs), 1)), signs, costs)


def certify_plane(w, b, alpha=ALPHA, costs=COSTS):
    margins = SIGNS * np.array([b, 2 * w + b])
    return certify(classes(SIGNS, costs), alpha, margins, b, w * w, (2 * alpha[1]) ** 2)


def test_the_optimum_has_no_gap():
    certificate = certify_plane(1.0, -1.0)
    assert (certificate.objective, certificate.duality_gap) == (0.5, 0)
    assert certificate.converged is True


def test_the_gap_is_relative_to_the_objective():
    certificate = certify_plane(0.5, -0.5)
    assert certificate.objective == 0.125 + 10
    assert certificate.duality_gap == pytest.approx((10.125 - 0.5) / 10.125)
    assert not certificate.converged


@pytest.mark.parametrize(("stretch", "converged"), [(1e-9, True), (1e-7, False)])
def test_a_linear_answer_must_meet_its_tolerance(stretch, converged):
    assert certify_plane(1 + stretch, -1 - stretch).converged is converged


def test_a_hard_margin_plane_is_first_made_feasible():
    assert certify_plane(0.25, -0.25, costs=None) == certify_plane(1.0, -1.0)
    assert not certify_plane(-1.0, 1.0, costs=None).converged


@pytest.mark.parametrize("alpha", [[0.4, 0.6], [-0.5, -0.5], [11.0, 11.0], [math.nan] * 2])
def test_infeasible_multipliers_prove_nothing(alpha):
    certificate = certify_plane(1.0, -1.0, np.array(alpha))
    assert (certificate.duality_gap, certificate.converged) == (1, False)


@pytest.mark.parametrize("w", [math.nan, math.inf, 1e300])
def test_overflow_gives_finite_numbers(w):
    certificate = certify_plane(w, 0.0)
    assert math.isfinite(certificate.objective)
    assert (certificate.duality_gap, certificate.converged) == (1, False)


def test_a_kernel_answer_must_also_meet_the_kkt_conditions():
    signs, alpha = np.array([-1.0, 1.0, 1.0]), np.array([0.5, 0.5, 0.0])
    problem = classes(signs, np.array([10.0, 10.0, 1e-6]))
    assert certify(problem, alpha, np.array([1.0, 1.0, 1.5]), 0.0, 1.0).converged

    margins = np.array([1.0, 1.0, 0.5])
    certificate = certify(problem, alpha, margins, 0.0, 1.0)
    assert certificate.duality_gap < 1e-5
    assert bias_limits(problem.plain, alpha, margins) == (0.5, 0)
    assert not certificate.converged


def test_feasible_clips_and_shrinks_the_heavier_class():
    signs = np.array([1.0, 1.0, -1.0, -1.0])
    alpha = feasible(classes(signs, np.full(4, 2.0)), np.array([3.0, 2.0, 1.0, -1.0]))
    assert alpha == pytest.approx([0.5, 0.5, 1.0, 0.0])
