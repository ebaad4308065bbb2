"""Training a perceptron, and going through its epochs."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

# Slow enough to be cancelled long before its end, and to keep moving until then.
LONG_RUN = "data=blobs&rows=5000&learner=perceptron&epochs=100000&minibatch_size=1"


@pytest.fixture
def trained(api, reference):
    return api.post("/perceptron/train", json={"dataset": reference, "epochs": 8}).json()["id"]


def assert_shows_epoch(screen, api, model, epoch):
    margins = api.get(f"/models/{model}/margins", params={"epoch": epoch}).json()
    expected = np.array(margins["separators"][0]["boundary"][0])
    assert screen.settle().vertices(margins["view"]) == pytest.approx(expected, abs=1e-6)


def test_a_long_run_is_drawn_live_outlasts_a_reload_and_is_cancelled(screen, api):
    screen.open(LONG_RUN).press("Train")
    job = screen.state("job")
    for _ in ("before the reload", "and after it"):
        for moving in (screen["#drawing .boundary"], screen["#curves .validation path"].first):
            expect(moving).to_have_attribute("d", re.compile("L"))
            expect(moving).not_to_have_attribute("d", moving.get_attribute("d"))
        screen.page.reload()

    screen.press("Cancel")
    expect(screen["#train"]).to_be_enabled()
    expect(screen["#drawing .boundary"]).to_have_count(0)
    assert api.get(f"/jobs/{job}").json()["state"] == "cancelled"


def test_live_weights_draw_the_line_that_the_server_would(screen, api):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 3)) * (1, 10, 100) + (5, -5, 50)
    dataset = {"X": X.tolist(), "y": (X[:, 0] + X[:, 1] / 10 > 4.5).tolist()}
    model = api.post("/perceptron/train", json={"dataset": dataset}).json()["id"]
    history = api.get(f"/models/{model}/history").json()
    surface = api.get(f"/models/{model}/surface?x=x0&y=x1&resolution=120").json()
    line = api.get(f"/models/{model}/margins?x=x0&y=x1").json()["separators"][0]["line"]

    live = screen.open().page.evaluate(
        "async (given) => (await import('./dashboard/live.js')).withWeights(...given)",
        [surface, {"weights": history["weights"][-1], "biases": history["biases"][-1]}],
    )
    xs, ys = np.transpose(live["separators"][0]["boundary"][0])
    assert ys == pytest.approx(line["slope"] * xs + line["intercept"])
    assert live["surface"]["regions"] == surface["regions"]
    np.testing.assert_allclose(live["surface"]["values"], surface["values"], atol=1e-9)


def test_a_quick_run_is_played_back_and_can_go_on(screen, api):
    screen.open("learner=perceptron&epochs=6").press("Train")
    expect(screen["#epoch-value"]).to_have_text("Epoch 6 of 6")
    first = screen.state("model")
    asked = {match[1] for url in screen.requests if (match := re.search(r"epoch=(\d+)", url))}
    assert asked == set("012345")

    screen.press("Train more")
    expect(screen["#epoch-value"]).to_have_text("Epoch 12 of 12")
    models = (first, screen.state("model"))
    before, after = (api.get(f"/models/{each}/history").json()["train_error"] for each in models)
    assert after[:6] == before
    assert screen["#curves .training path"].first.get_attribute("d").count("L") == 11


def test_scrubbing_shows_that_epoch_and_so_does_a_reload(screen, api, trained):
    screen.open(f"learner=perceptron&model={trained}")["#epoch"].fill("2")
    assert_shows_epoch(screen, api, trained, 2)
    assert screen.state("epoch") == "2"
    screen.page.reload()
    assert_shows_epoch(screen, api, trained, 2)
    screen.press("Play")
    expect(screen["#epoch-value"]).to_have_text("Epoch 8 of 8")
    assert_shows_epoch(screen, api, trained, 8)


@pytest.mark.chromium_only  # Firefox logs a rejection even when the page has handled it
def test_a_failed_job_says_why(screen):
    screen.open("learner=perceptron&weight_decay=1.999&learning_rate=1e308").press("Train")
    expect(screen["#toast"]).to_be_visible()
    expect(screen["#toast-text"]).to_contain_text("overflowed at epoch 1. Lower Learning rate")
    expect(screen["#train"]).to_be_enabled()


def test_the_video_plays(screen, trained):
    screen.open(f"learner=perceptron&model={trained}").press("Video")
    expect(screen["#video"]).to_be_visible()
    playing = "video => video.currentTime > 0.3 && video.videoWidth > 0 && !video.error"
    screen.page.wait_for_function(playing, arg=screen["#video"].element_handle())


@pytest.mark.chromium_only
def test_a_picture_downloads(screen, trained):
    screen.open(f"learner=perceptron&model={trained}")
    with screen.page.expect_download() as download:
        screen.press("PNG")
    assert download.value.path().read_bytes().startswith(b"\x89PNG")
