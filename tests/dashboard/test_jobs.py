"""Starting jobs, following them, and opening what they make."""

import re

import pytest
from playwright.sync_api import expect

ENDLESS = {"epochs": 100_000, "minibatch_size": 1}


def job_ids(api):
    return {job["id"] for job in api.get("/jobs", params={"limit": 100}).json()["items"]}


def saved(screen, api):
    return api.get(f"/models/{screen.state('model')}").json()


@pytest.fixture(autouse=True)
def no_job_left_running(api):
    yield
    for job in api.get("/jobs").json()["items"]:
        api.post(f"/jobs/{job['id']}/cancel")


def test_one_action_finds_a_curved_boundary_whatever_the_settings(screen, api):
    screen.open("data=circles&rows=60&learner=perceptron&scale=minmax").press("Find a good model")
    model = saved(screen, api)
    assert (model["params"]["kernel"], model["params"]["scale"]) == ("rbf", "auto")
    assert model["metrics"]["cross_validation"]["accuracy"] > 0.9
    expect(screen.page.get_by_role("radio", name="RBF")).to_be_checked()


@pytest.mark.parametrize("delay", [0, 200])
def test_a_double_click_starts_one_job(screen, api, delay):
    before = job_ids(api)
    screen.open("data=blobs&rows=40&learner=perceptron&epochs=2")["#train"].dblclick(delay=delay)
    expect(screen["#epoch-value"]).to_have_text("Epoch 2 of 2")
    assert len(job_ids(api) - before) == 1


@pytest.mark.parametrize("slow_call", ["**/svm/fit", "**/events", "**/models/mdl_*"])
def test_a_job_is_not_drawn_on_data_chosen_since(screen, slow_call):
    screen.open("data=moons")["#model-name"].fill("left behind")
    held = screen.hold(slow_call)
    screen.press("Save model")
    slow = held()
    screen["#source"].select_option("xor")
    expect(screen["#title"]).to_have_text("Linear SVM on xor")
    with screen.page.expect_response(slow_call):
        slow.continue_()

    screen["#jobs summary"].click()
    opening = screen.page.get_by_role("button", name="Open left behind")
    expect(opening).to_be_visible()
    expect(screen["#title"]).to_have_text("Linear SVM on xor")
    opening.click()
    expect(screen["#title"]).to_have_text("left behind")


def test_a_job_outlasts_an_outage(screen):
    screen.open().page.route("**/events", lambda route: route.fulfill(status=503), times=1)
    screen.press("Save model")
    expect(screen["#job-status"]).to_have_text("Reconnecting…")
    expect(screen["#subtitle"]).to_contain_text("Saved")
    screen.refused(503)


def test_waiting_jobs_show_their_place_and_can_be_cancelled(screen, api):
    dataset = api.post("/datasets/generate", json={"kind": "blobs", "rows": 5000}).json()["id"]
    call = {"json": {"dataset": dataset, **ENDLESS}, "headers": {"Prefer": "respond-async"}}
    *_, last = (api.post("/perceptron/train", **call).json()["id"] for _ in range(3))
    entry = screen.open("data=drawn")[f"[data-job={last}]"]
    expect(entry).to_contain_text("1 ahead")
    entry.get_by_role("button").click()
    expect(entry).to_contain_text("Cancelled")
    assert api.get(f"/jobs/{last}").json()["state"] == "cancelled"


def test_a_step_perceptron_with_class_weights_and_no_held_out_rows(screen, api):
    screen.open("learner=perceptron&epochs=3&validation_fraction=0")
    screen["#activation"].select_option("step")
    screen["#more-settings summary"].click()
    screen["#class_weight"].select_option("balanced")
    screen.press("Train")
    expect(screen["#epoch-value"]).to_have_text("Epoch 3 of 3")
    expect(screen["#curves g.curve"]).to_have_count(1)
    params = saved(screen, api)["params"]
    assert (params["activation"], params["class_weight"]) == ("step", "balanced")


def test_train_more_adds_the_typed_epochs_each_time(screen):
    screen.open("learner=perceptron&epochs=4").press("Train")
    expect(screen["#epoch-value"]).to_have_text("Epoch 4 of 4")
    screen.type("[name=epochs]", "3")
    for total in (7, 10):
        screen.press("Train more")
        expect(screen["#epoch-value"]).to_have_text(f"Epoch {total} of {total}")


def test_a_reload_keeps_the_curves_of_the_run_before(screen):
    screen.open("data=blobs&rows=5000&learner=perceptron&epochs=4&minibatch_size=1").press("Train")
    expect(screen["#epoch-value"]).to_have_text("Epoch 4 of 4")
    screen.type("[name=epochs]", "90000")
    screen.press("Train more")
    screen.state("job")
    held = screen.hold("**/events")
    screen.page.reload()
    events = held()
    curve = screen["#curves g.training path"]
    expect(curve).to_have_attribute("d", re.compile("^M[^L]*(L[^L]*){3}$"))
    events.continue_()
    expect(curve).to_have_attribute("d", re.compile("(L[^L]*){5}"))
