"""A model that is only weights, with no rows or metrics."""

from playwright.sync_api import expect

from tests.api.calls import ok


def test_weights_with_no_dataset_are_listed_and_drawn(screen, api):
    weights = {"weights": [0.12, 0.16], "bias": -1, "classes": [0, 1]}
    model = ok(api.post("/models/import", json=weights))
    screen.open(f"model={model['id']}")
    expect(screen["#models"]).to_contain_text("Imported")
    expect(screen["#facts"]).to_contain_text("Margin width")
    expect(screen["#legend"]).to_contain_text("margin")
