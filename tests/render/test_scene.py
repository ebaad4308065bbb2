"""The shapes in a picture, against the model's own predictions."""

import numpy as np
import pytest
from matplotlib.path import Path

from marginline.geometry.view import resolve
from marginline.render.scene import compose
from tests.geometry.models import KINDS, LIMITS, lift, model_of, query

MANY_CLASSES = ["three classes", "three classes, rbf slice", "26 classes"]


def scene_of(kind):
    view = resolve(model_of(kind), query(), LIMITS)
    return view, compose(view, LIMITS)


def predictions(view, places):
    return view.model.head.decide(view.model.predict(lift(vars(view.describe()), places)).scores)


def in_window(view, polylines):
    places, (low, high) = np.vstack(polylines), np.transpose(view.window)
    return places[((places > low) & (places < high)).all(axis=1)]


def covers(area, places):
    """By the even-odd rule, as `contains_points` knows nothing of holes."""
    return sum(Path(ring).contains_points(places) for ring in area.to_polygons()) % 2 == 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_place_has_the_colour_of_its_prediction(kind):
    view, scene = scene_of(kind)
    low, high = np.transpose(view.window)
    unit = np.random.default_rng(0).uniform(size=(1000, 2))
    painted = np.full(1000, -1)
    for shade in scene.shades:
        scaled = Path((shade.area.vertices - low) / (high - low) * 1e4, shade.area.codes)
        painted[covers(scaled, unit * 1e4)] = shade.code
    assert (painted == predictions(view, low + unit * (high - low))).mean() > 0.995


@pytest.mark.parametrize("kind", [*MANY_CLASSES, "three classes, perceptron"])
def test_boundaries_are_drawn_only_where_the_prediction_changes(kind):
    view, scene = scene_of(kind)
    places = in_window(view, scene.boundary)
    steps = np.diff(view.window).ravel() / 2000 * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
    around = np.array([predictions(view, places + step) for step in steps])
    assert (np.ptp(around, axis=0) > 0).all()


@pytest.mark.parametrize("kind", MANY_CLASSES)
def test_a_margin_is_drawn_only_against_the_winners_nearest_rival(kind):
    view, scene = scene_of(kind)
    places = in_window(view, scene.margins)
    scores = view.model.scorer.scores(lift(vars(view.describe()), places))
    winners = predictions(view, places)[:, None]
    negative, positive = np.triu_indices(len(view.model.head.classes), 1)
    own = np.where(winners == positive, scores, np.where(winners == negative, -scores, np.inf))
    assert own.min(axis=1) == pytest.approx(1, abs=0.1)


def test_names_are_written_in_their_own_regions():
    view, scene = scene_of("26 classes")
    assert predictions(view, list(scene.names.values())).tolist() == list(range(26))
