"""Choosing the plane and the window, and refusing what cannot be drawn."""

import tracemalloc

import numpy as np
import pytest
from pydantic import ValidationError

from marginline.errors import InvalidInput, TooLarge
from marginline.geometry import margins, points, surface
from marginline.limits import Limits
from marginline.numerics.arrays import dense
from tests.geometry.models import (
    ask,
    customers,
    documents,
    iris,
    lift,
    model_of,
    query,
    svm,
    table,
)


def view_of(kind, **fields):
    return ask(margins, model_of(kind), resolution=5, **fields)["view"]


def names(view):
    return view["x"]["name"], view["y"]["name"]


def test_a_slice_holds_the_other_features_at_their_mean():
    model = svm(table([[0, 0, 0], [2, 0, 2]], [0, 1]), C=1000.0)
    answer = ask(margins, model, x="x0", y="x1", x_min="-2", x_max="4")
    view, (each,) = answer["view"], answer["separators"]
    assert (view["fixed"], view["origin"], view["exact"]) == ({"x2": 1}, [0, 0, 1], False)
    lines = [each[name][0][0][0] for name in ("margin_negative", "boundary", "margin_positive")]
    assert lines == pytest.approx([-1, 1, 3])
    assert "slice" in answer["warnings"][0]
    moved = ask(margins, model, x="x0", y="x1", at=["x2:0"])
    assert moved["separators"][0]["boundary"][0][0][0] == pytest.approx(2)


def test_a_category_is_held_at_its_most_common_value_or_where_asked():
    terms = model_of("categories").encoder.terms
    for at, held in [([], "basic"), (["plan: PRO"], "pro"), (["plan:a:b"], "a:b")]:
        view = view_of("categories", plane="features", at=at)
        assert view["fixed"] == {"plan": held}
        assert view["origin"] == [term == f"plan={held}" for term in terms]


def test_at_finds_a_name_that_holds_a_colon():
    model = svm(table(np.eye(4), [0, 0, 1, 1], ["a", "a:b", "c", "d"]))
    view = ask(margins, model, at=["a:b:2", "a:3"])["view"]
    assert (view["fixed"], names(view)) == ({"a": 3, "a:b": 2}, ("c", "d"))


def test_one_feature_gives_vertical_lines():
    for plane in ("features", "normal"):
        answer = ask(margins, model_of("one feature"), plane=plane)
        view, (((first, last),),) = answer["view"], [s["boundary"] for s in answer["separators"]]
        assert (view["y"]["name"], view["axes"][1], view["exact"]) == (None, [0], True)
        assert (first[0], first[1], last[1]) == (last[0], view["y"]["min"], view["y"]["max"])


@pytest.mark.parametrize(
    ("kind", "fields", "expected"),
    [
        ("linear", {"x": "x1"}, ("x1", "x0")),
        ("linear", {"y": "x0"}, ("x1", "x0")),
        ("linear", {"at": ["x0:1"]}, ("x1", None)),
        ("one feature", {"y": "x0"}, (None, "x0")),
        ("three classes, rbf slice", {}, ("petal length (cm)", "petal width (cm)")),
        (
            "three classes, rbf slice",
            {"y": "sepal width (cm)"},
            ("petal width (cm)", "sepal width (cm)"),
        ),
        ("sparse, rbf", {}, ("x1", "x2")),
    ],
)
def test_axes_that_are_not_given_are_chosen(kind, fields, expected):
    assert names(view_of(kind, **fields)) == expected


@pytest.mark.parametrize(
    ("features", "rule"),
    [
        (8, lambda a, b: a * b > 0),
        (8, lambda a, b: a**2 + b**2 > 1.4),
        (200, lambda a, b: a + b > 0),
    ],
    ids=["chequerboard", "ring", "wide"],
)
def test_the_default_slice_finds_the_telling_features(features, rule):
    X = np.random.default_rng(0).normal(size=(300, features))
    model = svm(table(X * 10.0 ** (np.arange(features) % 5), rule(X[:, 2], X[:, 5])), kernel="rbf")
    assert names(ask(points, model)["view"]) == ("x2", "x5")


@pytest.mark.parametrize("kind", ["30 features", "categories", "sparse", "linear"])
def test_the_normal_plane_keeps_true_distances_and_shows_the_greatest_spread(kind):
    model = model_of(kind)
    answer = ask(points, model, plane="normal")
    (each,) = ask(margins, model, plane="normal")["separators"]
    X, w = dense(model.sample.X), np.array(each["weights"])
    distances = (X @ w + each["bias"]) / np.linalg.norm(w)
    assert [item["point"][0] for item in answer["items"]] == pytest.approx(distances, abs=1e-9)
    assert [x for x, _ in each["boundary"][0]] == [0, 0]
    assert each["margin_positive"][0][0][0] == pytest.approx(each["margin"])
    assert each["line"] is None

    flat = X - np.outer(X @ w, w) / (w @ w)
    spread = np.linalg.svd(flat - flat.mean(axis=0), full_matrices=False).Vh[0]
    spread *= np.sign(spread[np.abs(spread).argmax()])
    assert answer["view"]["axes"][1] == pytest.approx(spread, abs=1e-5)


@pytest.mark.parametrize("terms", [3, 200])
def test_the_normal_plane_of_rows_with_no_sideways_spread(terms):
    model = svm(table([np.zeros(terms), np.arange(terms)], [0, 1]))
    view = ask(margins, model)["view"]
    axes = np.array(view["axes"])
    assert axes @ axes.T == pytest.approx(np.eye(2), abs=1e-12)
    assert view["y"]["max"] - view["y"]["min"] > 0.1


def test_class_chooses_separators_and_their_rows():
    model = svm(iris())

    def pairs(*classes):
        answer = ask(margins, model, classes=classes)
        return answer["view"]["plane"], [
            (each["negative"], each["positive"]) for each in answer["separators"]
        ]

    assert pairs("virginica", "setosa") == ("normal", [("setosa", "virginica")])
    assert pairs("setosa") == ("features", [("setosa", "versicolor"), ("setosa", "virginica")])
    items = ask(points, model, classes=["virginica", "setosa"])["items"]
    assert {item["label"] for item in items} == {"setosa", "virginica"}
    assert all((item["point"][0] > 0) == (item["label"] == "virginica") for item in items)


def test_class_chooses_among_curves():
    model = model_of("three classes, rbf slice")
    (chosen,) = ask(margins, model, classes=["versicolor", "virginica"])["separators"]
    whole = ask(margins, model)["separators"][2]
    assert np.vstack(chosen["boundary"]) == pytest.approx(np.vstack(whole["boundary"]))


def test_one_class_chooses_a_perceptrons_unit():
    model = model_of("three classes, perceptron")
    (each,) = ask(margins, model, classes=["2"], plane="normal")["separators"]
    assert (each["negative"], each["positive"]) == (None, 2)


def test_a_window_follows_the_units_and_survives_a_constant():
    model = svm(table([[20, 2e4, 7, 0], [60, 2.2e5, 7, 0]], [0, 1]))
    answer = ask(surface, model, x="x0", y="x1")
    assert np.shape(answer["values"]) == (100, 100)
    assert (answer["xs"][0], answer["xs"][-1], answer["ys"][-1]) == pytest.approx((16, 64, 2.4e5))
    view = ask(surface, model, x="x2", y="x3")["view"]
    assert view["x"]["min"] < 7 < view["x"]["max"]
    assert view["y"]["min"] < 0 < view["y"]["max"]


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_wide_model_needs_no_grid_over_its_terms(kernel):
    model = svm(documents(50_000), kernel=kernel, scale="none")
    tracemalloc.start()
    grid = surface(model, query(), Limits())
    answer = margins(model, query(), Limits())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # such a grid takes 4e9
    assert grid.values.shape == (100, 100)
    boundary = answer.separators[0]["boundary"][0][:20]
    assert model.predict(lift(vars(answer.view), boundary)).scores == pytest.approx(0, abs=1e-6)


def test_at_most_2000_support_vectors_are_listed_those_on_the_margin_first():
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 2))
    answer = ask(margins, svm(table(X, X[:, 0] + 2 * random.normal(size=4000) > 0)))
    (each,) = answer["separators"]
    assert each["n_support"] > len(each["support_vectors"]) == 2000
    assert each["support_vectors"][0]["role"] == "on_margin"
    assert "2,000" in answer["warnings"][0]


@pytest.mark.parametrize("route", [margins, surface, points])
@pytest.mark.parametrize(
    ("kind", "fields", "message"),
    [
        ("linear", {"x": "nope"}, "'nope' is not in this model.*'x0', 'x1'"),
        ("categories", {"y": "plan"}, "'plan' is a category.*'age', 'income'"),
        ("linear", {"x": "x0", "y": "x0"}, "both 'x0'.*'x0', 'x1'"),
        ("linear", {"x": "x0", "at": ["x0:1"]}, "is the x axis"),
        ("linear", {"at": ["x0:1", "x1:1"]}, "Hold fewer"),
        ("linear", {"at": ["x0"]}, "name:value.*'x0', 'x1'"),
        ("linear", {"at": ["x0:1", "x0:2"]}, "twice"),
        ("linear", {"at": ["x0:nan"]}, "finite number"),
        ("linear", {"at": ["x0:tall"]}, "'tall'.*finite number"),
        ("categories", {"at": ["plan:gold"]}, "'gold'.*'basic', 'pro'"),
        ("only a category", {"plane": "features"}, "no numeric feature"),
        ("three classes", {"classes": ["rose"]}, "'rose'.*'setosa', 'versicolor'"),
        ("linear", {"x_min": 1, "x_max": 1}, "`x_min` below `x_max`"),
        ("linear", {"y_min": 99}, "`y_min` below `y_max`.*By default"),
        ("linear", {"x_min": -1.7e308, "x_max": 1.7e308}, "must lie within"),
        ("linear", {"x_min": 1, "x_max": 1 + 1e-15}, "too narrow"),
        ("linear", {"plane": "normal", "x": "x0"}, "cannot go with"),
        ("rbf", {"plane": "normal"}, "kernel.*'x0', 'x1'"),
        ("three classes", {"plane": "normal"}, "`class`.*a pair of 'setosa'"),
        ("no boundary", {"plane": "normal"}, "every weight is zero"),
        ("linear", {"epoch": 0}, "Only a perceptron"),
        ("perceptron", {"epoch": 51}, "0 .* to 50"),
    ],
)
def test_a_wrong_query_names_the_way_out(route, kind, fields, message):
    with pytest.raises(InvalidInput, match=message):
        ask(route, model_of(kind), **fields)


@pytest.mark.parametrize("route", [margins, surface])
@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("linear", {"y_max": 1e300}),
        ("poly", {"x_max": 1e200}),
        ("three classes, poly slice", {"at": ["sepal width (cm):1e308"]}),
        ("30 features", {"at": ["mean radius:1.7e308"]}),
    ],
)
def test_a_view_that_overflows_is_refused(route, kind, fields):
    with pytest.raises(InvalidInput, match="overflow in this view"):
        ask(route, model_of(kind), **fields)


@pytest.mark.parametrize(
    "fields", [{"x_min": "nan"}, {"y_max": "1e999"}, {"resolution": 1}, {"epoch": -1}, {"z": "a"}]
)
def test_a_malformed_query(fields):
    with pytest.raises(ValidationError, match=next(iter(fields))):
        query(**fields)


def test_limits_bound_the_grid():
    model = svm(customers(), kernel="rbf")
    assert len(ask(surface, model, Limits(max_resolution=20))["xs"]) == 20
    for route in (surface, margins):
        with pytest.raises(TooLarge, match="MAX_RESOLUTION"):
            ask(route, model, resolution=1001)
        with pytest.raises(TooLarge, match="MAX_CELLS"):
            ask(route, model, Limits(max_cells=9999))
