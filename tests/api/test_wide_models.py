"""Models of text: their weights, their pictures, and answers that stay small."""

import numpy as np
import pytest

from marginline.schemas.model import StoredModel
from tests.api.calls import TWO_POINTS, fit, generate, ok, read, refused, train


def messages(classes=2, words=12_000):
    """Texts whose class shows in one word. Each other word is in two of them."""
    others = np.array([f"w{word}" for word in range(words)]).reshape(120, -1)
    return {
        "records": [
            {
                "note": f"{' '.join(others[row // 2])} topic{row % classes}",
                "length": row % 7 + row / 1000,
                "y": row % classes,
            }
            for row in range(240)
        ]
    }


def every_weight(client, model, limit):
    items, query = [], {}
    while True:
        page = read(client, model, "weights", limit=limit, **query)
        items += page["items"]
        if page["next"] is None:
            return items
        query = {"cursor": page["next"]}


@pytest.mark.parametrize("learn", [fit, train])
def test_a_large_text_model_gives_its_top_terms_in_place_of_them_all(client, learn):
    model = learn(client, messages(), features=["note"])
    StoredModel.model_validate(model)
    (separator,) = model["separators"]
    assert model["terms"] is model["scaling"] is separator["weights"] is None
    first = read(client, model, "weights", limit=20)["items"]
    assert first == [each | {"separator": 0} for each in separator["top_terms"]]

    margins = read(client, model)
    view, (drawn,) = margins["view"], margins["separators"]
    assert (view["plane"], view["exact"]) == ("normal", True)
    assert view["origin"] is view["axes"] is drawn["weights"] is None
    assert drawn["top_terms"] == separator["top_terms"]
    for row in read(client, model, "points")["items"]:
        assert (row["point"][0] > 0) == (row["prediction"] == 1)
    assert client.get(f"/models/{model['id']}/plot.png").content.startswith(b"\x89PNG")
    if learn is train:
        assert read(client, model, "history")["weights"] is None


def test_the_top_terms_are_the_telling_words(client):
    (separator,) = fit(client, messages(), features=["note"])["separators"]
    top = {each["term"]: each["weight"] for each in separator["top_terms"][:2]}
    assert top["note=topic0"] < 0 < top["note=topic1"]


def test_pages_hold_every_weight_once_and_the_largest_first(client):
    model = fit(client, messages(classes=3, words=120), features=["note", "length"])
    expected = {
        (index, term): weight
        for index, separator in enumerate(model["separators"])
        for term, weight in zip(model["terms"], separator["weights"], strict=True)
    }
    items = every_weight(client, model, limit=37)
    assert len(items) == len(expected)
    assert {(each["separator"], each["term"]): each["weight"] for each in items} == expected
    sizes = [abs(each["weight"]) for each in items]
    assert sizes == sorted(sizes, reverse=True)


def test_weights_need_a_linear_model_and_a_real_cursor(client):
    curved = fit(client, generate(client, "moons"), kernel="rbf")
    assert "kernel" in refused(client.get(f"/models/{curved['id']}/weights"))
    path = f"/models/{fit(client, TWO_POINTS)['id']}/weights"
    assert "cursor" in refused(client.get(path, params={"cursor": "-1"}))
    assert ok(client.get(path, params={"cursor": "99"}))["items"] == []


def test_a_slice_holds_a_text_at_its_mean(client):
    model = fit(client, messages(words=120), features=["length", "note"])
    assert read(client, model)["view"]["plane"] == "normal"
    view = read(client, model, x="length")["view"]
    assert (view["fixed"], view["exact"]) == ({"note": "(mean)"}, False)
    path = f"/models/{model['id']}/margins"
    assert "is a text" in refused(client.get(path, params={"x": "note"}))
    assert "training mean" in refused(client.get(path, params={"at": "note:w1"}))


@pytest.mark.parametrize("what", ["margins", "surface", "points", "plot.svg"])
def test_text_alone_is_drawn_for_one_separator_at_a_time(client, what):
    curved = fit(client, messages(words=120), features=["note"], kernel="rbf")
    assert "direction of greatest spread" in client.get(f"/models/{curved['id']}/{what}").text
    many = fit(client, messages(classes=3, words=120), features=["note"])
    path = f"/models/{many['id']}/{what}"
    first_pair = client.get(path, params={"class": [0, 1]})
    assert first_pair.status_code == 200
    assert "direction of greatest spread" in client.get(path).text
    if what == "margins":
        assert client.get(path).json()["separators"] == first_pair.json()["separators"]
    assert client.get(path, params={"class": [0, 2]}).status_code == 200
