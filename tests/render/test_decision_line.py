"""A threshold in pictures and video."""

import io

import numpy as np
import pytest
from PIL import Image, ImageColor

from marginline import render
from marginline.render.style import DECISION
from tests.geometry.models import LIMITS, model_of, query, with_head


def svg_of(model):
    return render.plot(model, query(), LIMITS, None, "svg").decode()


@pytest.mark.parametrize("kind", ["linear", "rbf", "perceptron"])
def test_it_is_drawn_and_named_only_where_it_is_not_the_boundary(kind):
    plain, moved = svg_of(model_of(kind)), svg_of(model_of(f"{kind}, threshold"))
    for mark in (DECISION["color"], ">decision<", ">score minus threshold<"):
        assert mark in moved
        assert mark not in plain


@pytest.mark.parametrize("threshold", [1e4, -1.7e308])
def test_a_threshold_beyond_every_score_is_noted(threshold):
    assert "out of sight" in svg_of(with_head(model_of("rbf"), threshold=threshold))


def test_a_video_draws_it():
    model = model_of("perceptron, threshold")
    gif = Image.open(io.BytesIO(render.animation(model, query(epoch=2), LIMITS, None, "gif", 4)))
    gif.seek(2)
    misses = np.asarray(gif.convert("RGB")) - np.array(ImageColor.getrgb(DECISION["color"]))
    assert (np.abs(misses).max(axis=2) < 20).sum() > 400  # far more than the legend's sample
