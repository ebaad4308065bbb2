"""What is drawn, against what the API says."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.api.calls import fit, generate, ok, read, rows, train

COLOURS = [(31, 131, 200), (230, 143, 0), (0, 158, 115), (204, 121, 167)]
random = np.random.default_rng(0)
X = random.normal(size=(90, 3))
TWO = rows(X[:, :2], (X[:, 0] + X[:, 1] ** 2 > 0.7).astype(int))
WIDE = rows(X, (X.sum(axis=1) + random.normal(size=90) > 0).astype(int))
FOUR = rows(X[:, :2], (X[:, 0] > 0) + 2 * (X[:, 1] > X[:, 0] / 2))
CURVE = rows(X[:, :1], np.sin(X[:, 0]) + X[:, 1] / 5)
VALUES = rows(X, X @ [1, 2, 3] + random.normal(size=90))

KINDS = {
    "linear": (fit, TWO, {}, None),
    "rbf": (fit, TWO, {"kernel": "rbf"}, None),
    "polynomial": (fit, TWO, {"kernel": "poly"}, None),
    "threshold": (fit, TWO, {"threshold": {"score": 0.5}}, None),
    "slice": (fit, WIDE, {}, "features"),
    "normal plane": (fit, WIDE, {}, "normal"),
    "score plane": (fit, WIDE, {"kernel": "rbf"}, "score"),
    "four classes": (fit, FOUR, {}, None),
    "four curved classes": (fit, FOUR, {"kernel": "rbf"}, None),
    "regression": (fit, CURVE, {"kernel": "rbf", "epsilon": 0.2}, None),
    "wide regression": (fit, VALUES, {"epsilon": 1}, None),
    "novelty": (fit, TWO, {"task": "novelty", "kernel": "rbf", "nu": 0.2}, None),
    "sigmoid": (train, TWO, {}, None),
    "step": (train, TWO, {"activation": "step"}, None),
    "four perceptrons": (train, FOUR, {}, None),
}

# The colour that is drawn at each spot: a region's fill, or else the canvas's pixel.
COLOURS_AT = """spots => spots.map(([x, y, column, row]) => {
    const canvas = document.querySelector("#surface canvas")?.getContext("2d");
    if (canvas) return [...canvas.getImageData(column, row, 1, 1).data].slice(0, 3);
    const point = Object.assign(document.getElementById("drawing").createSVGPoint(), {x, y});
    const regions = [...document.querySelectorAll(".region")].filter((r) => r.isPointInFill(point));
    return regions.flatMap((region) => region.getAttribute("fill").match(/\\d+/g).map(Number));
})"""


def drawn(screen, selector):
    """The pixels that the paths move or draw to. A marker has one, at its centre."""
    paths = screen[f"#drawing {selector}"].evaluate_all("ps => ps.map(p => p.getAttribute('d'))")
    pairs = re.findall(r"[ML]([-\d.e]+),([-\d.e]+)", "".join(paths))
    return np.array(pairs, float).reshape(-1, 2)


def pixels(screen, view, points):
    left, top, width, height = screen._box()
    low, high = (np.array([view["x"][end], view["y"][end]]) for end in ("min", "max"))
    shares = (np.reshape(points, (-1, 2)) - low) / (high - low)
    return shares * (width, -height) + (left, top + height)


def assert_same(found, expected):
    assert len(found) == len(expected)
    if len(found):
        gaps = np.linalg.norm(found[:, None] - expected, axis=2)
        assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < 0.1


def vertices(parts, *names):
    return [point for part in parts for name in names for line in part[name] for point in line]


def check_lines(screen, view, separators, edges, has_threshold):
    margins = ["margin"] if edges else ["margin_negative", "margin_positive"]
    expected = {
        ".boundary": vertices(edges or separators, "boundary"),
        ".margin": vertices(edges or separators, *margins),
        ".decision": vertices(separators, "decision") if has_threshold else [],
        ".support": list(
            {v["row"]: v["point"] for each in separators for v in each["support_vectors"]}.values()
        ),
    }
    assert expected[".boundary"]
    for selector, points in expected.items():
        assert_same(drawn(screen, selector), pixels(screen, view, points))


def check_points(screen, view, items, classes):
    assert len(drawn(screen, ".points")) == len(items) == 90
    for index, colour in enumerate(COLOURS[: len(classes) or 1]):
        shown_as = "prediction" if items[0]["label"] is None else "label"
        members = [each for each in items if not classes or each[shown_as] == classes[index]]
        for split, paint in (("train", "fill"), ("validation", "stroke")):
            found = drawn(screen, f".points[{paint}='rgb({','.join(map(str, colour))})']")
            points = [each["point"] for each in members if each["split"] == split]
            assert_same(found, pixels(screen, view, points))


def check_regions(screen, view, surface):
    size = len(surface["xs"])
    cells = [(column, row) for column in range(3, size, 13) for row in range(5, size, 13)]
    places = pixels(screen, view, [(surface["xs"][c], surface["ys"][r]) for c, r in cells])
    spots = [[*place, c, size - 1 - r] for place, (c, r) in zip(places, cells, strict=True)]
    expected = [COLOURS[surface["regions"][r][c]] for c, r in cells]
    assert len(set(expected)) > 1
    # A canvas keeps faint colours only roughly.
    assert np.abs(np.subtract(screen.page.evaluate(COLOURS_AT, spots), expected)).max() < 30


def check_tube(screen, view, surface, epsilon):
    middle = np.column_stack([surface["xs"], surface["values"][0]])
    edges = [middle + np.array([0, side * epsilon]) for side in (-1, 1)]
    assert_same(drawn(screen, ".tube"), pixels(screen, view, edges))


@pytest.mark.parametrize("kind", KINDS)
def test_regions_lines_and_points_are_the_apis(screen, api, kind):
    learn, dataset, fields, plane = KINDS[kind]
    model = learn(api, dataset, **fields)
    query = {"plane": plane} if plane else {}
    screen.open(f"model={model['id']}" + (f"&plane={plane}" if plane else ""))
    resolution = 200 if len(model["classes"]) > 2 else 100
    margins, points = read(api, model, **query), read(api, model, "points", **query)
    surface, view = read(api, model, "surface", resolution=resolution, **query), margins["view"]

    check_lines(screen, view, margins["separators"], surface["edges"], "threshold" in fields)
    check_points(screen, view, points["items"], model["classes"])
    if model["classes"]:
        check_regions(screen, view, surface)
    else:
        check_tube(screen, view, surface, fields["epsilon"])
    expect(screen["#sample"]).to_have_count(0)


def test_a_large_file_says_that_it_is_sampled_and_rings_every_support_vector(screen, api):
    dataset = generate(api, rows=6000)
    model = fit(api, dataset)
    margins = read(api, model)
    vectors = margins["separators"][0]["support_vectors"]
    sampled = {each["row"] for each in read(api, model, "points")["items"]}
    assert {each["row"] for each in vectors} - sampled

    screen.open(f"data={dataset}&model={model['id']}")
    expect(screen["#sample"]).to_contain_text("a sample of 2,000 of the 6,000 rows")
    places = pixels(screen, margins["view"], [each["point"] for each in vectors])
    assert_same(drawn(screen, ".support"), places)
    expect(screen["#readout"]).not_to_contain_text("Drag")


def test_added_points_stay_though_the_sample_lacks_them(screen, api):
    dataset = generate(api, rows=4000)
    view = ok(api.post("/svm/preview", json={"dataset": dataset}))["view"]
    screen.open(f"data={dataset}")["#tool"].select_option(label="add 1")
    spots = [(x, view["y"]["max"] - 0.1) for x in np.linspace(-2, 0, 6)]
    for spot in spots:
        screen.click(view, spot)
    expect(screen["#subtitle"]).to_contain_text("4,006 rows")
    gaps = np.linalg.norm(drawn(screen, ".points")[:, None] - pixels(screen, view, spots), axis=2)
    assert gaps.min(axis=0).max() < 2


def test_the_error_curves_keep_clear_of_their_legend(screen, api):
    screen.open(f"model={train(api, TWO, activation='step')['id']}")
    chart, legend = screen["#curves > svg"].bounding_box(), screen["#curves ul"].bounding_box()
    assert legend["y"] >= chart["y"] + chart["height"]
