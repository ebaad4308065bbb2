"""A threshold moves the decision line, and no other."""

import numpy as np
import pytest

from marginline.geometry import margins
from tests.geometry.models import ask, lift, model_of, with_head

KINDS = ["linear", "rbf", "perceptron", "30 features"]


@pytest.mark.parametrize("kind", [*KINDS, "three classes", "three classes, rbf slice"])
def test_by_default_it_is_the_boundary(kind):
    for separator in ask(margins, model_of(kind))["separators"]:
        assert separator["decision"] == separator["boundary"]


@pytest.mark.parametrize("threshold", [-0.4, 1.0])
@pytest.mark.parametrize("kind", KINDS)
def test_it_lies_on_the_threshold_and_the_rest_stays(kind, threshold):
    model = model_of(kind)
    before, after = ask(margins, model), ask(margins, with_head(model, threshold=threshold))
    (old,), (new,) = before["separators"], after["separators"]
    places = lift(after["view"], np.vstack(new["decision"]))
    assert model.scorer.scores(places) == pytest.approx(threshold, abs=1e-6)
    for name in ("boundary", "margin_negative", "margin_positive"):
        for was, now in zip(old[name], new[name], strict=True):
            assert np.allclose(was, now, rtol=0, atol=1e-9)
    assert new["support_vectors"] == old["support_vectors"]


@pytest.mark.parametrize("threshold", [1e4, -1.7e308])
@pytest.mark.parametrize("kind", KINDS)
def test_a_warning_says_when_it_is_out_of_sight(kind, threshold):
    answer = ask(margins, with_head(model_of(kind), threshold=threshold))
    assert answer["separators"][0]["decision"] == []
    assert any("decision line is out of sight" in warning for warning in answer["warnings"])
