"""The edges of many classes' regions, against the model's own predictions."""

import numpy as np
import pytest
from matplotlib.path import Path

from marginline.geometry import surface
from tests.geometry.models import ask, lift, model_of


@pytest.mark.parametrize(
    "kind", ["three classes", "three classes, rbf slice", "26 classes", "three classes, perceptron"]
)
def test_edges_are_where_the_prediction_changes_and_enclose_their_regions(kind):
    model = model_of(kind)
    answer = ask(surface, model)
    view = answer["view"]
    low, high = (np.array([view["x"][end], view["y"][end]]) for end in ("min", "max"))

    def labels(places):
        return np.array(model.head.answers(model.predict(lift(view, places))))

    unit = np.random.default_rng(0).uniform(size=(2000, 2))
    truth, steps = labels(low + unit * (high - low)), np.vstack([np.eye(2), -np.eye(2)]) / 5000
    mistaken = np.zeros(len(unit), bool)
    for edges in answer["edges"]:
        rings = [Path((np.array(ring) - low) / (high - low)) for ring in edges["outline"]]
        inside = sum(ring.contains_points(unit) for ring in rings) % 2 == 1
        mistaken |= inside != (truth == edges["label"])
        places = np.vstack(edges["boundary"])
        own = np.array([labels(places + step * (high - low)) == edges["label"] for step in steps])
        assert (own.any(axis=0) & ~own.all(axis=0)).all()
    assert mistaken.mean() < 0.01
