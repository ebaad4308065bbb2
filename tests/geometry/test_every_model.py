"""What holds for every kind of model, checked against its scores of whole rows."""

import numpy as np
import pytest
from scipy.special import expit

from marginline.geometry import margins, points, surface
from marginline.numerics.arrays import dense
from marginline.schemas import geometry as documents
from tests.geometry.models import KINDS, ask, lift, model_of

pytestmark = pytest.mark.parametrize("kind", KINDS)

SIDES = {"boundary": 0, "margin_negative": -1, "margin_positive": 1}


def inside(view, places):
    x, y = np.reshape(places, (-1, 2)).T
    across, up = view["x"], view["y"]
    return ((across["min"] <= x) & (x <= across["max"]) & (up["min"] <= y) & (y <= up["max"])).all()


def test_lines_lie_on_their_levels_inside_the_window(kind):
    model = model_of(kind)
    answer = ask(margins, model)
    view = answer["view"]
    for index, separator in enumerate(answer["separators"]):
        level = 1
        if model.training.kind == "perceptron" and separator["margin"]:
            level = separator["margin"] * np.linalg.norm(separator["weights"])
        for name, side in SIDES.items():
            for polyline in separator[name]:
                scores = model.scorer.scores(lift(view, polyline))[:, index]
                assert scores == pytest.approx(side * level, abs=1e-6)
                assert inside(view, polyline)
                assert len(polyline) == 2 or model.scorer.type == "kernel"
    assert any(each["boundary"] for each in answer["separators"]) == (kind != "no boundary")


def test_a_line_is_drawn_wherever_the_score_crosses_its_level(kind):
    model = model_of(kind)
    answer, grid = ask(margins, model, resolution=30), ask(surface, model, resolution=30)
    places = np.stack(np.meshgrid(grid["xs"], grid["ys"]), axis=-1)
    scores = model.scorer.scores(lift(grid["view"], places))
    for separator, column in zip(answer["separators"], scores.T, strict=True):
        for name, side in SIDES.items() if model.training.kind == "svm" else [("boundary", 0)]:
            assert bool(separator[name]) == (column.min() < side < column.max())


def test_the_surface_is_the_models_own_prediction(kind):
    model = model_of(kind)
    answer = ask(surface, model, resolution=24)
    places = np.stack(np.meshgrid(answer["xs"], answer["ys"]), axis=-1)
    scores = model.predict(lift(answer["view"], places)).scores
    top = scores if scores.ndim == 1 else scores.max(axis=1)
    expected = expit(top) if model.training.kind == "perceptron" else top
    assert np.array(answer["values"]) == pytest.approx(expected.reshape(24, 24), abs=1e-8)
    assert answer["regions"] == model.head.decide(scores).reshape(24, 24).tolist()
    assert answer["classes"] == list(model.head.classes)


def test_points_carry_their_true_scores_and_fit_the_window(kind):
    model = model_of(kind)
    answer = ask(points, model)
    items, scores = answer["items"], model.predict(model.sample.X).scores
    assert [item["row"] for item in items] == model.sample.numbers.tolist()
    assert np.array([item["score"] for item in items]) == pytest.approx(scores)
    assert [item["label"] for item in items] == [model.head.classes[c] for c in model.sample.codes]
    assert [item["prediction"] for item in items] == [
        model.head.classes[c] for c in model.head.decide(scores)
    ]
    assert inside(answer["view"], [item["point"] for item in items])


def test_a_view_is_exact_just_when_rows_score_as_their_points_do(kind):
    model = model_of(kind)
    answer = ask(points, model)
    seen = model.predict(lift(answer["view"], [item["point"] for item in answer["items"]])).scores
    exact = np.allclose(seen, model.predict(dense(model.sample.X)).scores, atol=1e-8)
    assert answer["view"]["exact"] == exact
    assert any("slice" in warning for warning in answer["warnings"]) != exact


def test_support_vectors_sit_where_their_rows_do(kind):
    model = model_of(kind)
    rows = {item["row"]: item for item in ask(points, model)["items"]}
    for separator in ask(margins, model)["separators"]:
        assert len(separator["support_vectors"]) == separator["n_support"]
        for vector in separator["support_vectors"]:
            assert vector["point"] == pytest.approx(rows[vector["row"]]["point"], abs=1e-9)
            assert vector["label"] == rows[vector["row"]]["label"]


def test_answers_have_the_documented_shapes(kind):
    shapes = {margins: documents.Margins, surface: documents.Surface, points: documents.Points}
    for route, shape in shapes.items():
        answer = {"model_id": None, **ask(route, model_of(kind), resolution=12)}
        assert shape.model_validate(answer).model_dump() == answer
