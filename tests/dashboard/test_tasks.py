"""Regressions, novelty detectors and the score plane."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.api.calls import fit, ok, read, rows


def test_a_regression_is_drawn_and_stays_one_when_it_is_changed(screen, api):
    X = np.random.default_rng(0).uniform(0, 9, size=(80, 2))
    dataset = ok(api.post("/datasets", json=rows(X, (X @ [3, 1]).astype(int))))["id"]
    model = fit(api, dataset, task="regress", epsilon=2)

    screen.open()
    expect(screen[f"#{model['id']}"]).to_contain_text("RMSE")
    screen[f"#{model['id']}"].click()
    expect(screen["#legend"]).to_contain_text("tube")
    expect(screen["#score"]).to_be_checked()
    view = read(api, model)["view"]
    x, y = screen.vertices(view).T
    assert x == pytest.approx(y, abs=0.1)
    screen.click(view, [30, 5])
    expect(screen["#readout"]).to_contain_text("Predicts ")

    screen["label:has(#slice)"].click()
    screen["#x"].select_option("x1")
    expect(screen["#drawing"]).to_contain_text("x1")
    screen["label:has([name=kernel][value=rbf])"].click()
    expect(screen["#subtitle"]).to_contain_text("Preview")
    expect(screen.fact("Tube height")).to_have_text("4")


def test_a_novelty_detector_colours_its_rows_by_verdict(screen, api, reference):
    model = fit(api, reference, task="novelty", nu=0.2)
    verdicts = [item["prediction"] for item in read(api, model, "points")["items"]]

    screen.open(f"model={model['id']}")
    expect(screen["#legend"]).to_contain_text("outlier")
    expect(screen["#legend"]).not_to_contain_text("margins")
    expect(screen.fact("Training outliers")).to_be_visible()
    assert screen.outline("points").count("M") == verdicts.count("inlier")


@pytest.mark.parametrize(("generator", "figure"), [("curve", "RMSE"), ("outliers", "outliers")])
def test_a_generator_shows_its_task_which_can_be_saved(screen, generator, figure):
    screen.open()["#source"].select_option(generator)
    expect(screen.fact(f"Training {figure}")).to_be_visible()
    assert screen.outline().count("L") > 20
    screen.press("Save model")
    expect(screen["#subtitle"]).to_contain_text("Saved", timeout=60_000)
    expect(screen.fact(f"Training {figure}")).to_be_visible()
