"""A regression's fit and tube."""

import numpy as np
import pytest

from marginline.errors import InvalidInput
from marginline.geometry import margins, points, surface
from tests.geometry.models import ask, curve, lift, model_of, svm

SIDES = {"boundary": 0, "margin_negative": -1, "margin_positive": 1}


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-9, 0), (1e9, 0), (1e3, 1e12)])
def test_the_tube_is_epsilon_about_the_fit_in_any_units(kernel, unit, offset):
    model = svm(curve(1, unit, offset), kernel=kernel, task="regress")
    answer = ask(margins, model, y_min=offset - 9 * unit, y_max=offset + 9 * unit)
    (lines,), view = answer["separators"], answer["view"]
    for name, side in SIDES.items():
        (polyline,) = lines[name]
        x, y = np.transpose(polyline)
        residuals = y - model.predict(lift(view, polyline)).scores
        assert residuals == pytest.approx(side * model.head.epsilon, abs=1e-5 * unit)
        assert (x.min(), x.max()) == (view["x"]["min"], view["x"]["max"])
    assert answer["warnings"] == []


@pytest.mark.parametrize(
    ("kind", "fields", "expected"),
    [
        ("line", {}, ("features", "x0", "y", True)),
        ("regression", {}, ("score", "predicted y", "y", True)),
        ("regression, rbf", {}, ("score", "predicted y", "y", True)),
        ("regression", {"plane": "features"}, ("features", "x3", "y", False)),
        ("regression", {"x": "x1"}, ("features", "x1", "y", False)),
        ("regression", {"x": "x1", "y": "y"}, ("features", "x1", "y", False)),
        ("regression", {"y": "x1"}, ("features", "x3", "x1", False)),
    ],
)
def test_the_axes(kind, fields, expected):
    view = ask(points, model_of(kind), **fields)["view"]
    assert (view["plane"], view["x"]["name"], view["y"]["name"], view["exact"]) == expected


def test_against_the_prediction_the_fit_is_the_diagonal():
    model = model_of("regression, rbf")
    (lines,) = ask(margins, model)["separators"]
    assert lines["line"] == {"slope": 1, "intercept": 0, "delta": model.head.epsilon}
    for item in ask(points, model)["items"]:
        assert item["point"] == pytest.approx([item["prediction"], item["label"]])
    for vector in lines["support_vectors"]:
        x, y = vector["point"]
        assert vector["label"] == y
        assert abs(y - x) > 0.95 * model.head.epsilon


def test_two_features_have_values_and_no_lines():
    model, axes = model_of("regression, rbf"), {"x": "x0", "y": "x1"}
    answer = ask(margins, model, **axes)
    assert not any(answer["separators"][0][name] for name in SIDES)
    assert answer["warnings"] == []
    assert ask(surface, model, **axes)["regions"] is None


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"plane": "normal"}, "a regression has none"), ({"classes": ["1"]}, "no classes")],
)
def test_what_only_classes_have_is_refused(fields, message):
    with pytest.raises(InvalidInput, match=message):
        ask(margins, model_of("regression"), **fields)
