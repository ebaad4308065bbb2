"""JSON rows that state the types of their columns."""

from tests.api.calls import fit, ok, read

ZONES = {
    "records": [{"zone": row % 3, "kind": "ABC"[row % 3]} for row in range(12)],
    "label": "kind",
    "types": {"zone": "category"},
}


def test_an_upload_and_a_fit_keep_a_stated_type(client):
    assert ok(client.post("/datasets", json=ZONES))["columns"][0]["type"] == "category"
    assert fit(client, ZONES)["terms"] == ["zone=0", "zone=1", "zone=2"]


def test_a_type_for_no_column_is_refused(client):
    answer = client.post("/svm/fit", json={"dataset": ZONES | {"types": {"zip": "category"}}})
    assert answer.status_code == 422
    assert "zip" in answer.json()["detail"]


def test_with_only_categories_the_first_pair_of_classes_is_drawn(client):
    model = fit(client, ZONES)
    assert read(client, model) == ok(client.get(f"/models/{model['id']}/margins?class=A&class=B"))
