"""Dragging points in every plane, panning, and asking why."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.api.calls import fit, generate, ok, read, rows, train

random = np.random.default_rng(1)
X = random.normal(size=(60, 3))
CLASSES = rows(X, (X.sum(axis=1) + random.normal(size=60) > 0).astype(int))
VALUES = rows(X, X @ [1, 2, 3] + random.normal(size=60))
PAGE = {axis: {"min": 0, "max": 10} for axis in "xy"}
DRAWING = 'data=drawn&edits={"0":{"x":2,"y":5,"class":"A"},"1":{"x":8,"y":5,"class":"B"}}'


def stored(api, dataset):
    return ok(api.post("/datasets", json=dataset))["id"]


def preview(api, dataset, query=None, **fields):
    params = {"points": True, **(query or {})}
    return ok(api.post("/svm/preview", params=params, json={"dataset": dataset, **fields}))


def loneliest(view, items):
    """The point that is the easiest to hit."""
    spans = [view[axis]["max"] - view[axis]["min"] for axis in "xy"]
    places = np.array([each["point"] for each in items]) / spans
    gaps = np.sort(np.linalg.norm(places[:, None] - places, axis=2), axis=1)
    return items[gaps[:, 1].argmax()]


def settled(screen, name):
    screen.settle().page.wait_for_timeout(150)  # the address follows a little later
    return json.loads(screen.state(name))


def drag_inwards(screen, view, items):
    """Returns the point, where it was dropped, and its row's new cells."""
    point = loneliest(view, items)
    centre = [(view[axis]["min"] + view[axis]["max"]) / 2 for axis in "xy"]
    end = np.mean([point["point"], centre], axis=0)
    screen.drag(view, point["point"], end)
    return point, end, settled(screen, "edits")[str(point["row"])]


@pytest.mark.parametrize("plane", ["normal", "score"])
def test_a_drag_off_the_slice_moves_the_row_to_that_spot_of_the_plane(screen, api, plane):
    dataset = stored(api, CLASSES)
    answer = preview(api, dataset, {"plane": plane})
    screen.open(f"data={dataset}&plane={plane}")
    expect(screen["#readout"]).to_contain_text("Drag a point to make its numbers")
    _, end, cells = drag_inwards(screen, answer["view"], answer["points"])
    (separator,) = answer["separators"]
    score = np.dot(separator["weights"], [cells[name] for name in answer["features"]])
    unit = separator["margin"] if plane == "normal" else 1
    assert (score + separator["bias"]) * unit == pytest.approx(end[0], abs=0.03)
    expect(screen[f"#{plane}"]).to_be_checked()


def test_a_drag_in_a_regressions_score_plane_sets_the_label_and_the_prediction(screen, api):
    dataset = stored(api, VALUES)
    answer = preview(api, dataset)
    _, end, cells = drag_inwards(screen.open(f"data={dataset}"), answer["view"], answer["points"])
    (line,) = answer["separators"]
    value = np.dot(line["weights"], [cells[name] for name in answer["features"]]) + line["bias"]
    assert [value, cells["y"]] == pytest.approx(end, abs=0.1)


@pytest.mark.parametrize(("kind", "task"), [("curve", "regress"), ("outliers", "novelty")])
def test_a_drag_refits_a_tube_and_a_frontier(screen, api, kind, task):
    dataset = generate(api, kind, rows=60)
    answer = preview(api, dataset, kernel="rbf", task=task)
    view = answer["view"]
    before = screen.open(f"data={dataset}&kernel=rbf&task={task}").outline()
    _, end, cells = drag_inwards(screen, view, answer["points"])
    assert [cells[view[axis]["name"]] for axis in "xy"] == pytest.approx(end, abs=0.03)
    assert screen.outline() != before


def test_a_perceptrons_points_move_only_where_the_hint_says_so(screen, api):
    dataset = stored(api, CLASSES)
    model = train(api, dataset, activation="step")
    screen.open(f"data={dataset}&learner=perceptron&model={model['id']}")
    expect(screen["#readout"]).to_have_text(re.compile("^Click a point"))
    screen["label:has(#slice)"].click()
    expect(screen["#readout"]).to_contain_text("Drag a point, and then press Train")
    points = read(api, model, "points", plane="features")
    _, end, cells = drag_inwards(screen, points["view"], points["items"])
    assert list(cells.values()) == pytest.approx(end, abs=0.03)


def test_a_drag_on_the_old_picture_does_not_edit_the_data_that_is_loading(screen):
    screen.open(DRAWING)
    held = []
    screen.page.route("**/svm/preview*", lambda route: held.append(route))
    with screen.page.expect_request("**/svm/preview*"):
        screen.page.evaluate("location.hash = 'data=xor'")
    screen.page.mouse.move(*screen.pixel(PAGE, (2, 5)))
    screen.page.mouse.down()
    screen.page.mouse.move(*screen.pixel(PAGE, (4, 4)))
    screen.page.mouse.up()
    held[0].continue_()
    expect(screen["#title"]).to_contain_text("xor")
    expect(screen.settle()["#undo-edits"]).to_have_count(0)


def test_the_mouse_and_the_keyboard_pan(screen):
    screen.open(DRAWING).drag(PAGE, (5, 8), (7, 7))
    assert settled(screen, "bounds") == pytest.approx([-2, 8, 1, 11], abs=0.03)
    screen["#plot"].press("d")
    left, right, *_ = settled(screen, "bounds")
    assert left > -1.5
    assert right - left == pytest.approx(10)
    screen["#plot"].press("+")
    left, right, *_ = settled(screen, "bounds")
    assert right - left == pytest.approx(10 / 1.5)


def test_a_pan_does_not_wait_for_a_slow_answer(screen):
    screen.open(DRAWING).page.route("**/svm/preview*", lambda route: None)
    screen.page.mouse.move(*screen.pixel(PAGE, (5, 8)))
    screen.page.mouse.down()
    screen.page.mouse.move(*screen.pixel(PAGE, (7, 8)))
    expect(screen["#drawing .axes"]).to_contain_text("−1")
    assert screen.vertices(PAGE)[:, 0] == pytest.approx([7, 7], abs=0.03)


@pytest.mark.chromium_only
def test_two_fingers_pan_and_zoom(open_screen):
    screen = open_screen(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)
    touch = screen.page.context.new_cdp_session(screen.open(DRAWING).page)
    for kind, points in (("Start", [(4, 8), (6, 8)]), ("Move", [(3, 6), (7, 6)]), ("End", [])):
        fingers = [dict(zip("xy", screen.pixel(PAGE, point), strict=True)) for point in points]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
    assert settled(screen, "bounds") == pytest.approx([2.5, 7.5, 5, 10], abs=0.1)


def explained(api, model, row):
    body = {"X": [CLASSES["X"][row]]}
    return ok(api.post(f"/models/{model['id']}/explain", json=body))["items"][0]


def listed(screen):
    expect(screen["#contributions"]).to_be_visible()
    texts = screen["#contributions li > :last-child"].all_inner_texts()
    return [float(text.replace("−", "-")) for text in texts]


def contributions(explanation):
    return pytest.approx([each["contribution"] for each in explanation["contributions"]], rel=0.01)


def test_a_contribution_that_is_only_rounding_reads_as_zero(screen, api):
    weights = {"weights": [1, 1e-18], "bias": -1, "classes": [0, 1]}
    dataset = stored(api, {"X": [[0, 0], [2, 3]], "y": [0, 1]})
    model = ok(api.post("/models/import", json=weights | {"dataset": dataset}))
    screen.open(f"data={dataset}&model={model['id']}&selected=1")
    assert listed(screen) == [1, 0]


@pytest.mark.parametrize("saved", [False, True])
def test_a_click_on_a_point_says_why_and_points_to_its_nearest_record(screen, api, saved):
    dataset = stored(api, CLASSES)
    model = fit(api, dataset)
    points = read(api, model, "points", plane="features")
    view, point = points["view"], loneliest(points["view"], points["items"])
    why = explained(api, model, point["row"])

    screen.open(f"data={dataset}&plane=features" + (f"&model={model['id']}" if saved else ""))
    screen.click(view, point["point"])
    assert listed(screen) == contributions(why)
    expect(screen["#nearest"]).to_contain_text(f"predicted as “{why['nearest']['label']}” with x")
    tip = re.search(r"L([^M]+)M", screen["#arrow .cursor"].get_attribute("d"))[1].split(",")
    corner = screen["#plot"].bounding_box()
    end = screen.pixel(view, [why["nearest"]["record"][view[axis]["name"]] for axis in "xy"])
    expected = np.subtract(end, [corner["x"], corner["y"]])
    assert np.array(tip, float) == pytest.approx(expected, abs=0.5)
    screen["#why button"].click()
    expect(screen["#arrow"]).to_have_count(0)


def test_a_late_explanation_is_dropped_and_a_failed_one_is_told(screen, api):
    dataset = stored(api, CLASSES)
    model = fit(api, dataset)
    held = []
    screen.page.route("**/explain", lambda route: held.append(route), times=1)
    with screen.page.expect_request("**/explain"):
        screen.open(f"data={dataset}&model={model['id']}&selected=0")
    screen.open(f"data={dataset}&model={model['id']}&selected=1")
    assert listed(screen) == contributions(explained(api, model, 1))
    with screen.page.expect_response("**/explain"):
        held[0].continue_()
    screen.page.wait_for_timeout(100)
    assert listed(screen) == contributions(explained(api, model, 1))

    screen.page.route("**/explain", lambda route: route.fulfill(status=503, body="busy"))
    screen.open(f"data={dataset}&model={model['id']}&selected=2")
    expect(screen["#why [role=alert]"]).to_be_visible()
    expect(screen["#contributions"]).to_have_count(0)
    screen.refused(503)


def test_a_row_held_out_in_another_dataset_is_not_taken_for_a_training_row(screen, api):
    held_out = stored(api, {name: cells[::-1] for name, cells in CLASSES.items()})
    dataset = stored(api, CLASSES)
    model = train(api, dataset, validation_dataset=held_out)
    screen.open(f"data={dataset}&model={model['id']}&selected=-1")
    assert listed(screen) == contributions(explained(api, model, 59))


def test_the_read_key_explains_a_row_only_if_the_picture_shows_all_of_it(
    locked_screen, locked_server
):
    flat = fit(locked_server.client, rows(X[:, :2], CLASSES["y"]))
    wide = fit(locked_server.client, CLASSES)
    screen = locked_screen.sign_in("read-key").open(f"model={flat['id']}&selected=0")
    expect(screen["#contributions li"]).to_have_count(2)
    screen.open(f"model={wide['id']}&selected=0")
    expect(screen["#why"]).to_contain_text("takes the full key")
    screen.refused(403)
