"""Each diagnostic fires where it should, its fix clears it, and sound models have none."""

import numpy as np
import pytest

from marginline.data import ReadOptions, generate, read_table, table_from_arrays
from marginline.learn import TrainingInput, fit, train
from marginline.learn.workers import InProcess
from marginline.limits import Limits
from marginline.schemas.params import PerceptronParams, SvmParams, TuneParams

LIMITS = Limits()
FIT, TUNE, PERCEPTRON = SvmParams.route, TuneParams.route, PerceptronParams.route
SCHEMAS = {each.route: each for each in (SvmParams, TuneParams, PerceptronParams)}
LEFT_OUT = {"identifier", "label_copy", "side_note", "text_left_out", "date_left_out"}


def generated(kind, rows=200):
    return generate(kind, rows, None, None, LIMITS)


def from_text(lines):
    return read_table("\n".join(lines).encode(), ReadOptions(), LIMITS)


def from_columns(**columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return from_text(",".join(map(str, row)) for row in rows)


def shifted(y, terms=2, by=1.0):
    """Noise, in which each class is moved along every axis."""
    X = np.random.default_rng(0).normal(size=(len(y), terms)) + by * y[:, None]
    return from_columns(**{f"f{at}": column for at, column in enumerate(X.T)}, y=y)


def diagnosed(table, route, request):
    record = fit(table, SCHEMAS[route](**request), LIMITS).record
    assert all(each.detail in record.warnings for each in record.diagnostics)
    return {each.code: each for each in record.diagnostics}


def assert_fixed(code, table, route, request):
    found = diagnosed(table, route, request)[code]
    assert code not in diagnosed(table, found.fix.route, request | found.fix.fields)
    return found


HALVES, RARE = np.arange(200) // 100, (np.arange(400) < 30).astype(int)
NOISE = np.random.default_rng(1).normal(size=(3, 200))


@pytest.mark.parametrize(
    ("kind", "route", "asked"),
    [
        ("circles", FIT, {}),
        ("circles", FIT, {"kernel": "poly", "degree": 1, "coef0": 1.0, "C": 2.0}),
        ("circles", TUNE, {"C": [1.0, 2.0], "folds": 2}),
        ("circles", PERCEPTRON, {}),
        ("blobs", PERCEPTRON, {"epochs": 1, "initial_weights": [-90.0, -90.0, 0.0]}),
        ("blobs", FIT, {"class_weight": {"0": 1e-6}}),
    ],
)
def test_guessing(kind, route, asked):
    assert_fixed("no_better_than_guessing", generated(kind), route, asked)


def test_a_problem_that_need_not_be_convex_is_not_certified():
    table, asked = generated("moons"), {"kernel": "poly", "coef0": -1.0}
    assert fit(table, SvmParams(**asked), LIMITS).record.solver.converged is False
    assert "coef0" in assert_fixed("not_converged", table, FIT, asked).detail
    assert fit(table, SvmParams(**asked, degree=1), LIMITS).record.solver.converged


def test_a_fix_is_not_offered_where_it_would_be_refused_or_change_nothing():
    code = "no_better_than_guessing"
    assert diagnosed(generated("circles"), PERCEPTRON, {"epochs": 60})[code].fix is None
    alike = from_columns(a=[1] * 40, y=[0, 1] * 20)
    assert diagnosed(alike, TUNE, {"kernel": "rbf", "folds": 2})[code].fix is None


def test_a_resumed_perceptron_is_offered_no_fix():
    table, params = generated("circles"), PerceptronParams(epochs=2)
    given = TrainingInput(table, LIMITS, resumed=fit(table, params, LIMITS))
    found = train(params, InProcess(given), lambda model: model.record.diagnostics)
    assert {each.fix for each in found} == {None}


@pytest.mark.parametrize(
    ("route", "asked"),
    [(FIT, {"C": 1.0}), (TUNE, {"class_weight": "none", "C": 0.01}), (PERCEPTRON, {})],
)
def test_a_class_that_is_never_predicted(route, asked):
    found = assert_fixed("class_never_predicted", shifted(RARE, by=0.3), route, asked)
    assert "answers 1" in found.detail


def test_a_class_that_a_threshold_makes_rare_is_no_fault():
    assert diagnosed(generated("blobs"), FIT, {"threshold": {"score": 50.0}}) == {}


@pytest.mark.parametrize("route", [FIT, PERCEPTRON])
@pytest.mark.parametrize(
    "refund",
    [HALVES * (5 + NOISE[2] ** 2), np.array(list("acbd"))[2 * HALVES + (NOISE[2] > 0)]],
    ids=["number", "category"],
)
def test_a_leak(route, refund):
    table = from_columns(age=NOISE[0] + HALVES, same=[1] * 200, refund=refund, y=HALVES)
    found = assert_fixed("possible_leak", table, route, {"include": ["refund"]})
    assert found.columns == ["refund"]


def test_a_leak_among_many_classes_and_columns():
    y = np.arange(200) % 4
    noise = {f"f{at}": np.roll(NOISE[0], at) for at in range(20)}
    table = from_columns(**noise, grade=y + NOISE[1] / 20, y=y)
    assert assert_fixed("possible_leak", table, FIT, {}).columns == ["grade"]


def test_a_leak_in_wide_sparse_rows():
    table = from_text(f"{y} {row + 1}:1 7000:{y * (2 + row % 3)}" for row, y in enumerate(HALVES))
    assert diagnosed(table, FIT, {})["possible_leak"].columns == ["x7000"]


def test_a_column_is_no_leak_if_the_others_together_do_as_well():
    a, b, _ = NOISE
    assert diagnosed(from_columns(a=a, b=b, gap=a - b, y=(a > b).astype(int)), FIT, {}) == {}


@pytest.mark.parametrize(
    ("terms", "route", "asked", "cause"),
    [
        (100, FIT, {"C": "hard"}, "100 terms for 60 rows"),
        (100, PERCEPTRON, {"validation_fraction": 0.0}, "100 terms for 60 rows"),
        (2, FIT, {"kernel": "rbf", "gamma": 500.0, "C": 10.0}, "narrow"),
    ],
)
def test_training_figures_that_flatter(terms, route, asked, cause):
    table = shifted(np.arange(60) % 2, terms, by=0.0)
    assert cause in assert_fixed("not_validated", table, route, asked).detail


@pytest.mark.parametrize(
    ("route", "asked"),
    [(FIT, {"folds": 3}), (FIT, {"validation_fraction": 0.4}), (TUNE, {"C": [10.0]})],
)
def test_overfitting(route, asked):
    assert_fixed("overfit", generated("moons"), route, asked | {"kernel": "rbf", "gamma": 1e4})


@pytest.mark.parametrize(
    ("kind", "grid", "words"),
    [
        ("spirals", {"C": [0.5, 1.0], "gamma": 3.0}, "C, 1, is the largest"),
        ("moons", {"C": 1.0, "gamma": [300.0, 3000.0]}, "gamma, 300, is the smallest"),
    ],
)
def test_the_edge_of_a_grid(kind, grid, words):
    found = assert_fixed("grid_edge", generated(kind), TUNE, {"kernel": "rbf"} | grid)
    assert words in found.detail


def test_a_fit_that_is_not_certified():
    asked = {"solver": "libsvm", "C": 100.0}
    assert_fixed("not_converged", generated("fixed_covariance", 600), FIT, asked)


@pytest.mark.parametrize(
    ("kind", "route", "asked"),
    [
        *((kind, route, {}) for kind in ("fixed_covariance", "blobs") for route in SCHEMAS),
        *((kind, FIT, {"kernel": "rbf"}) for kind in ("moons", "circles", "xor")),
        ("spirals", FIT, {"kernel": "rbf", "gamma": 5.0, "C": 10.0}),
    ],
)
def test_sound_models_of_generated_data_have_none(kind, route, asked):
    assert diagnosed(generated(kind, 600), route, asked) == {}


def test_a_handful_of_rows_has_none():
    two = table_from_arrays([[0, 0], [6, 8]], [0, 1], None, LIMITS)
    four = table_from_arrays([[0, 0], [1, 0], [6, 8], [7, 8]], [0, 0, 1, 1], None, LIMITS)
    assert diagnosed(two, FIT, {}) == diagnosed(four, PERCEPTRON, {}) == {}
    assert diagnosed(four, TUNE, {"C": [0.1, 1.0, 10.0], "folds": 2}) == {}


@pytest.mark.parametrize("route", [FIT, TUNE])
@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("ecoli.csv", None),
        ("glass.csv", None),
        ("ionosphere.csv", None),
        ("penguins.csv", "species"),
        ("pima.csv", None),
        ("titanic_raw.csv", "survived"),
    ],
)
def test_sound_models_of_public_data_have_none(data, name, label, route):
    table = read_table((data / name).read_bytes(), ReadOptions(), LIMITS)
    assert set(diagnosed(table, route, {"label": label})) <= LEFT_OUT


def test_many_words_are_no_fault_if_the_model_rests_on_few_rows(data):
    table = read_table((data / "sms_spam.csv").read_bytes(), ReadOptions(), LIMITS)
    assert diagnosed(table, FIT, {"label": "type"}) == {}
