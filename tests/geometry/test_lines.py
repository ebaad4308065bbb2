"""Straight and curved lines, against answers worked out by hand."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from marginline.geometry import margins, points, surface
from marginline.geometry.curves import level_curves
from marginline.geometry.lines import clip
from marginline.geometry.window import Span
from tests.geometry.models import (
    ask,
    blobs,
    generated,
    lift,
    model_of,
    perceptron,
    svm,
    table,
)

LINES = ("margin_negative", "boundary", "margin_positive")


def near(expected, tolerance=1e-9):
    return pytest.approx(np.array(expected), rel=tolerance, abs=tolerance)


def separator_of(X, y, view=None, **params):
    (separator,) = ask(margins, svm(table(X, y), **params), **(view or {}))["separators"]
    return separator


def coordinate(separator, axis):
    """One coordinate of both ends of the three lines."""
    return np.array([separator[name] for name in LINES])[:, 0, :, axis]


def test_two_points():
    answer = ask(margins, svm(table([[0, 0], [6, 8]], [0, 1]), C=1000.0))
    assert answer["view"] == {
        "plane": "features",
        "x": {"name": "x0", "min": pytest.approx(-0.6), "max": pytest.approx(6.6)},
        "y": {"name": "x1", "min": pytest.approx(-0.8), "max": pytest.approx(8.8)},
        "origin": [0, 0],
        "axes": [[1, 0], [0, 1]],
        "fixed": {},
        "exact": True,
    }
    assert answer["warnings"] == []
    (each,) = answer["separators"]
    assert [*each["weights"], each["bias"]] == near([0.12, 0.16, -1])
    assert [each["margin"], each["width"]] == near([5, 10])
    assert each["line"] == pytest.approx({"slope": -0.75, "intercept": 6.25, "delta": 6.25})
    assert each["boundary"] == near([[[-0.6, 6.7], [6.6, 1.3]]])
    assert each["margin_negative"] == near([[[-0.6, 0.45], [16 / 15, -0.8]]])
    assert each["margin_positive"] == near([[[74 / 15, 8.8], [6.6, 7.55]]])
    common = {"alpha": pytest.approx(0.02), "role": "on_margin"}
    assert each["support_vectors"] == [
        {"row": 0, "point": [0, 0], "label": 0, **common},
        {"row": 1, "point": [6, 8], "label": 1, **common},
    ]


def test_the_reference_data():
    (each,) = ask(margins, model_of("linear"))["separators"]
    assert [each["margin"], each["line"]["delta"]] == near([0.184951, 0.186726], 1e-6)
    assert len(each["support_vectors"]) == 107


def test_a_vertical_boundary_has_segments_but_no_equation():
    each = separator_of([[0, 0], [0, 2], [4, 0], [4, 2]], [0, 0, 1, 1], C=1000.0)
    assert coordinate(each, 0) == near([[0, 0], [2, 2], [4, 4]])
    assert np.sort(coordinate(each, 1)) == near([[-0.2, 2.2]] * 3)
    assert each["line"] is None


def test_margins_of_overlapping_classes_do_not_pass_through_the_nearest_rows():
    each = separator_of([[0, 0.5], [0, -2], [0, 2], [0, -0.5]], [0, 0, 1, 1])
    assert coordinate(each, 1) == near([[-2, -2], [0, 0], [2, 2]])


def test_a_scaled_fit_is_drawn_in_the_users_units():
    rows = [[10, 1000], [12, 3000]]
    each = separator_of(rows, [0, 1], C=1000.0, scale="standard")
    assert each["line"] == pytest.approx({"slope": -1000, "intercept": 13000, "delta": 2000})
    assert [vector["point"] for vector in each["support_vectors"]] == rows


def test_far_from_the_origin():
    each = separator_of(1.7e9 + np.array([[0], [1], [3], [4]]), [0, 0, 1, 1])
    assert coordinate(each, 0) - 1.7e9 == near([[1, 1], [2, 2], [3, 3]], 1e-5)


def test_a_tiny_weight_still_has_a_boundary():
    each = separator_of([[0], [1e-6], [3e-6], [4e-6]], [0, 0, 1, 1], C=1e-4)
    (((x, _), _),) = each["boundary"]
    assert 1e-6 < x < 3e-6


def test_no_boundary():
    answer = ask(margins, model_of("no boundary"))
    (each,) = answer["separators"]
    assert [each[name] for name in LINES] == [[], [], []]
    assert each["margin"] is each["width"] is each["line"] is None
    (warning,) = answer["warnings"]
    assert "no boundary" in warning


def test_a_boundary_out_of_sight_keeps_its_equation():
    answer = ask(margins, model_of("linear"), y_min=50, y_max=60)
    (each,) = answer["separators"]
    assert each["boundary"] == []
    assert each["line"]["delta"] == pytest.approx(0.186726, abs=1e-6)
    assert "out of sight" in answer["warnings"][0]


def test_pairs_come_in_order():
    model = svm(table([[0, 0], [2, 0], [6, 0]], ["a", "b", "c"]), C=1000.0)
    separators = ask(margins, model)["separators"]
    assert [each["negative"] + each["positive"] for each in separators] == ["ab", "ac", "bc"]
    assert [each["boundary"][0][0][0] for each in separators] == near([1, 3, 4])


def test_tied_votes_give_the_region_to_the_top_score():
    model = svm(table([[0, 0], [4, 0], [6, 2], [0, 4]], ["a", "a", "b", "c"]), C=1000.0)
    answer = ask(surface, model, x_min=3, x_max=4, y_min=2.5, y_max=3, resolution=2)
    assert answer["classes"][answer["regions"][0][0]] == "c"
    assert round(answer["values"][0][0]) == 1


def test_kernel_values():
    model = svm(table([[0], [1]], [0, 1]), kernel="rbf", gamma=1.0, scale="none", C=1000.0)
    values = ask(surface, model, x_min=0.25, x_max=2, resolution=2)["values"]
    assert values == near([[-0.584746, 0.553002]] * 2, 1e-5)
    (each,) = ask(margins, model)["separators"]
    assert each["boundary"][0][0][0] == pytest.approx(0.5, abs=1e-6)
    assert len(each["boundary"][0]) == 2


def test_a_perceptrons_margin_reaches_its_nearest_training_row_at_every_epoch():
    model = model_of("separating perceptron")
    separated = 0
    for epoch in range(9):
        answer = ask(margins, model, epoch=epoch)
        (each,) = answer["separators"]
        rows = [r for r in ask(points, model, epoch=epoch)["items"] if r["split"] == "train"]
        least = min(row["score"] * (2 * row["label"] - 1) for row in rows)
        if least > 0:
            separated += 1
            assert each["margin"] == pytest.approx(least / np.linalg.norm(each["weights"]))
        else:
            assert (each["margin"], each["margin_positive"]) == (None, [])
            assert any("does not separate" in warning for warning in answer["warnings"])
    assert 0 < separated < 9


def test_epoch_0_is_before_training():
    model = perceptron(blobs(2), initial_weights=[1.0, 2.0, 0.5], epochs=2)
    (each,) = ask(margins, model, epoch=0)["separators"]
    assert [*each["weights"], each["bias"]] == near([1, 2, 0.5])
    assert each.keys() == ask(margins, model_of("linear"))["separators"][0].keys()


@pytest.mark.parametrize("unit", [(1e-9, 1e9), (1e100, 1e100), (1e-100, 1.0)])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_lines_move_with_the_units(unit, kernel):
    sample = model_of("rbf").sample
    X, y = sample.X[::8], sample.codes[::8]
    plain = separator_of(X, y, kernel=kernel, scale="standard")
    moved = separator_of((X + 1000) * unit, y, kernel=kernel, scale="standard")
    assert np.vstack(moved["boundary"]) / unit - 1000 == near(np.vstack(plain["boundary"]), 1e-2)


@pytest.mark.parametrize("reach", [3, 1e3, 1e9])
@pytest.mark.parametrize("resolution", [3, 41])
@pytest.mark.parametrize(
    "params", [{"kernel": "rbf", "gamma": 30.0}, {"kernel": "poly", "degree": 5, "coef0": 1.0}]
)
def test_curves_reach_their_level_on_a_grid_far_too_coarse(params, resolution, reach):
    model = svm(generated("moons"), **params)
    window = {"x_min": -reach, "x_max": reach, "y_min": -reach, "y_max": reach}
    answer = ask(margins, model, resolution=resolution, **window)
    polylines = {level: answer["separators"][0][name] for level, name in enumerate(LINES, -1)}
    regions = ask(surface, model, resolution=resolution, **window)["regions"]
    assert bool(polylines[0]) == (np.ptp(regions) > 0) or reach > 3  # far off, doubles give out
    for level, lines in polylines.items():
        for polyline in lines:
            assert model.predict(lift(answer["view"], polyline)).scores == pytest.approx(
                level, abs=1e-3
            )
            assert np.abs(polyline).max() <= reach


@pytest.mark.parametrize("size", [1e-6, 1, 1e6])
def test_a_circle_is_closed_and_round_whatever_the_size_of_its_scores(size):
    def score(places):
        return size * ((places**2).sum(axis=-1) - 1)

    xs, ys = np.linspace(-2, 2, 12), np.linspace(-1.5, 3, 15)
    ((circle,),) = level_curves(score, xs, ys, score(np.stack(np.meshgrid(xs, ys), -1)), [0.0])
    assert np.hypot(*circle.T) == pytest.approx(1, abs=1e-5)
    assert (circle[0] == circle[-1]).all()


@given(*[st.integers(-6, 6)] * 3, *[st.integers(-4, 4)] * 2, *[st.integers(1, 5)] * 2)
def test_clipping_agrees_with_exact_arithmetic(a, b, c, left, bottom, width, height):
    right, top = left + width, bottom + height
    hits = {(x, Fraction(-c - a * x, b)) for x in (left, right) if b}
    hits |= {(Fraction(-c - b * y, a), y) for y in (bottom, top) if a}
    ends = sorted((x, y) for x, y in hits if left <= x <= right and bottom <= y <= top)
    expected = [[[float(x), float(y)] for x, y in ends]] if len(ends) == 2 else []
    assert clip(a, b, c, (Span(left, right), Span(bottom, top))) == expected
