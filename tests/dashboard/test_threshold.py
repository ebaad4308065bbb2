"""A saved model whose threshold is not 0."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.api.calls import fit, ok, read


def test_the_picture_and_a_prediction_follow_the_threshold(screen, api, reference):
    export = read(api, fit(api, reference), "export")
    export["model"]["head"] |= {"threshold": 2, "calibration": {"slopes": [1], "offsets": [0]}}
    model = ok(api.post("/models/import", json=export))
    margins = read(api, model)
    view, (separator,) = margins["view"], margins["separators"]

    screen.open(f"model={model['id']}")
    expect(screen["#legend"]).to_contain_text("threshold")
    expect(screen["#legend"]).to_contain_text("score −1")
    for drawn, end in zip(screen.vertices(view, "decision"), *separator["decision"], strict=True):
        assert drawn == pytest.approx(end, abs=0.01)

    screen.click(view, np.average(separator["margin_positive"][0], axis=0, weights=[1, 30]))
    expect(screen["main"]).to_contain_text(re.compile(r"Predicts 0 at .*probability 0\.2"))
