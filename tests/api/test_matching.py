"""Rows in, results out: how columns are matched to a model, and that each row gets its result."""

import re

import pytest

from tests.api.calls import fit, ok, predict, refused, upload

CSV = {"Accept": "text/csv"}


def send(client, model, text, headers=None, **query):
    body = text.replace(" / ", "\n") + "\n"
    return client.post(
        f"/models/{model['id']}/predict", content=body, params=query, headers=headers
    )


def trained(client, text, query=None, **fields):
    dataset = upload(client, text.replace(" / ", "\n"), **(query or {}))
    return fit(client, dataset["id"], **{"C": 1000, **fields})


def evaluate(client, model, dataset):
    return client.post(f"/models/{model['id']}/evaluate", json={"dataset": dataset})


@pytest.fixture(scope="module")
def ages(client):
    return trained(client, "age,income,y / 20,10,no / 30,20,no / 50,70,yes / 60,90,yes")


def test_the_y_of_an_x_is_the_label_whatever_the_models_label_is_called(client):
    model = trained(client, "0,0,5 / 1,0,1 / 0,1,6 / 1,1,0", label="x0")
    rows = {"X": [[0, 5], [0, 1], [1, 6], [1, 0]], "y": [0, 1, 0, 1]}
    for dataset in (rows, ok(client.post("/datasets", json=rows))["id"], model["dataset_id"]):
        assert ok(evaluate(client, model, dataset))["accuracy"] == 1
    again = fit(client, model["dataset_id"], label="x0", C=1000, validation_dataset=rows)
    assert again["metrics"]["validation"]["accuracy"] == 1


def test_a_feature_is_never_taken_for_the_label(client):
    model = trained(client, "a,y,kind / 0,0,0 / 1,0,1 / 0,1,0 / 1,1,1", label="kind")
    assert "no label" in refused(evaluate(client, model, {"records": [{"a": 0, "y": 1}]}))
    assert "no label" in refused(evaluate(client, model, upload(client, "0,1\n1,0\n")["id"]))


def test_x_is_in_the_order_of_the_features_and_a_file_that_fits_two_orders_is_refused(client):
    model = trained(client, "0,9,a / 1,7,a / 5,1,b / 6,0,b", features=["x1", "x0"])
    assert predict(client, model, X=[[0, 9]])["labels"] == ["b"]
    assert predict(client, model, X=[[0, 9]], features=["x0", "x1"])["labels"] == ["a"]
    detail = refused(send(client, model, "0,9"))
    assert "features in order ('x1', 'x0')" in detail
    assert "without its label" in detail
    assert ok(send(client, model, "0,9,a"))["labels"] == ["a"]


def test_a_model_knows_the_columns_of_its_own_dataset(client):
    rows = {"X": [[0, 9], [1, 7], [5, 1], [6, 0]], "y": list("aabb")}
    model = fit(client, rows, features=["x1", "x0"], C=1000)
    assert predict(client, model, dataset=model["dataset_id"])["labels"] == rows["y"]
    assert "order of the model's features" in ok(evaluate(client, model, rows))["warnings"][-1]


def test_columns_do_not_shift_past_one_that_was_excluded(client):
    model = trained(client, "3,0,9,a / 1,1,7,a / 2,5,1,b / 3,6,0,b", exclude=["x0"])
    for text in ("3,0,9 / 3,6,0", "0,9 / 6,0", "3,0,9,b / 3,6,0,a"):
        assert ok(send(client, model, text))["labels"] == ["a", "b"]
    assert "5 columns and no header" in refused(send(client, model, "1,2,3,4,5"))


def test_a_made_up_name_matches_no_feature(client):
    model = fit(client, {"X": [[0, 0], [6, 8]], "y": [0, 1]})
    assert "needs 'x0'" in refused(send(client, model, ",x1,other / 1.5,2,3 / 2.5,3,4"))


def test_one_tensor_named_after_a_feature_is_not_a_row(client, ages):
    tensor = {"name": "age", "shape": [2], "datatype": "FP64", "data": [20, 60]}
    answer = client.post(f"/v2/models/{ages['id']}/infer", json={"inputs": [tensor]})
    assert "needs 'income'" in refused(answer)


def test_a_row_of_words_is_not_passed_over_as_units(client, ages):
    text = "age,income / unknown,unknown / 25,12 / 55,80 / 56,81"
    assert "'unknown'" in refused(send(client, ages, text))
    stored = {"dataset": upload(client, text.replace(" / ", "\n"))["id"]}
    assert "'unknown'" in refused(client.post(f"/models/{ages['id']}/predict", json=stored))


def test_a_row_of_empty_cells_gets_a_result(client, ages):
    expected = predict(client, ages, X=[[25, 12], [None, None], [55, 80]])["scores"]
    text = "age,income / 25,12 / , / 55,80"
    assert ok(send(client, ages, text))["scores"] == expected
    stored = upload(client, text.replace(" / ", "\n"))["id"]
    assert predict(client, ages, dataset=stored)["scores"] == expected


def test_kept_columns_come_back_as_typed(client, ages):
    ids = [f"{number:03}" for number in range(150)]
    text = "id,age,income,n\n" + "".join(f"{id},25,12,{int(id)}\n" for id in ids)
    expected = {"id": ids, "n": list(range(150)), "age": [25] * 150}
    path, query = f"/models/{ages['id']}/predict", {"keep": list(expected)}
    records = [{"id": id, "age": 25, "income": 12, "n": int(id)} for id in ids]
    X = {"X": [list(each.values()) for each in records], "features": list(records[0])}
    for body in ({"dataset": upload(client, text)["id"]}, {"records": records}, X):
        assert ok(client.post(path, json=body, params=query))["kept"] == expected
    assert ok(client.post(path, content=text, params=query))["kept"] == expected
    assert "kept" not in ok(client.post(path, content=text))
    assert "no column 'nope'" in refused(client.post(path + "?keep=nope", content=text))


def test_long_ids_and_a_lone_json_line_are_kept_exactly(client, ages):
    path, ids = f"/models/{ages['id']}/predict?keep=id", [2**60 + row for row in range(150)]
    records = [{"id": id, "age": 25, "income": 12} for id in ids]
    stored = ok(client.post("/datasets", json=records))["id"]
    for body in (records, {"dataset": stored}):
        assert ok(client.post(path, json=body))["kept"] == {"id": ids}
    assert ok(client.post(path, json=records[0]))["kept"] == {"id": ids[:1]}


def test_kept_columns_come_first_in_csv_and_stay_text(client, ages):
    text = "label,age,income,who / 007,25,12,=1+1 / 008,55,80,"
    lines = send(client, ages, text, CSV, keep=["label", "who"]).text.splitlines()
    assert lines[0] == "label,who,predicted_label,score"
    assert lines[1].startswith("007,'=1+1,no,")
    assert lines[2].startswith("008,,yes,")


def test_an_output_gives_way_to_a_kept_column_in_any_letter_case(client, ages):
    text = "age,income,Score,PREDICTED_score / 25,12,a,b"
    lines = send(client, ages, text, CSV, keep=["Score", "PREDICTED_score"]).text.splitlines()
    assert lines[0] == "Score,PREDICTED_score,label,predicted_predicted_score"


def test_another_unit_is_refused_and_singular_is_plural(client):
    model = trained(client, "term,y / 1 month,a / 12 months,a / 48 months,b / 60 months,b")
    assert model["units"] == {"term": "months"}
    assert ok(client.get(f"/datasets/{model['dataset_id']}"))["columns"][0]["unit"] == "months"
    assert ok(send(client, model, "term / 1 Month / 60"))["labels"] == ["a", "b"]
    path = f"/models/{model['id']}/predict"
    for answer in (
        send(client, model, "term / 5 years"),
        send(client, model, "term / 12 months / 5 years"),
        client.post(path, json={"X": [["5 years"]]}),
        client.post(path, json={"dataset": upload(client, "term\n5 years\n6 months\n")["id"]}),
        evaluate(client, model, {"records": [{"term": "5 years", "y": "b"}]}),
    ):
        assert "'years'" in refused(answer)
        assert "'months'" in refused(answer)


@pytest.mark.parametrize(("known", "given"), [("ms", "m"), ("MB", "Mb"), ("€", "$")])
def test_units_that_look_alike_stay_apart(client, known, given):
    model = trained(client, f"size,y / 1 {known},a / 9 {known},b")
    assert repr(given) in refused(send(client, model, f"size / 5 {given}"))


def test_a_lost_percent_sign_is_refused(client):
    model = trained(client, "rate,y / 5%,a / 7%,a / 20%,b / 22%,b")
    assert ok(send(client, model, "rate / 0.05 / 22%"))["labels"] == ["a", "b"]
    for text in ("rate / 5 / 22", "rate / 5% / 22"):
        assert "percentages" in refused(send(client, model, text))
    path = f"/models/{model['id']}/predict"
    assert "Write 5% or 0.05" in refused(client.post(path, json={"X": [[5]]}))
    assert "far outside" in ok(send(client, model, "rate / 500%"))["warnings"][-1]


def test_a_value_far_outside_the_training_range_is_a_warning(client, ages):
    assert predict(client, ages, X=[[100, 10]])["warnings"] == []
    [warning] = predict(client, ages, X=[[101, 10]])["warnings"]
    assert "'age'" in warning
    assert "from 20 to 60" in warning


def test_spellings_of_one_number_or_boolean_are_one_category(client):
    zones = trained(client, "zone,y / 1,a / 2,b / 1.10,a / 07,b", {"type": "zone:category"})
    same = ok(send(client, zones, "zone / 1.0 / 2.0"))
    assert (same["labels"], same["warnings"]) == (["a", "b"], [])
    assert "2 rows had none" in ok(send(client, zones, "zone / 1.1 / 7"))["warnings"][0]
    flags = trained(client, "member,y / True,a / False,b")
    answer = predict(client, flags, X=[[1], [0], [True], ["FALSE"], [1.0]])
    assert (answer["labels"], answer["warnings"]) == (list("ababa"), [])


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ("0 0.0 1 1.0", [0, 1]),
        ("0.0 0.0 1.0 1.0", ["0.0", "1.0"]),
        ("True 1 false 0", [0, 1]),
        ("1.1 1.10 07 7", ["07", "1.1", "1.10", "7"]),
    ],
)
def test_spellings_of_one_number_or_boolean_are_one_class(client, labels, classes):
    text = "a,y\n" + "".join(f"{row},{label}\n" for row, label in enumerate(labels.split()))
    dataset = upload(client, text)
    assert dataset["classes"] == fit(client, dataset["id"])["classes"] == classes


def test_json_labels_have_one_spelling_too(client):
    rows = {"X": [[0], [1], [2], [3]], "y": ["0", "0.0", "1", "1.0"]}
    assert fit(client, rows)["classes"] == ["0", "1"]
    assert fit(client, rows | {"y": [0, False, True, 1]})["classes"] == [0, 1]


def test_a_mark_for_a_gap_is_one_in_a_stored_dataset_too(client):
    model = trained(client, "plan,y / basic,a / ,b / pro,a / ,b")
    records = [{"plan": "NA"}, {"plan": "basic"}]
    stored = ok(client.post("/datasets", json={"records": records}))["id"]
    assert predict(client, model, dataset=stored) == predict(client, model, records=records)


def test_few_numbers_and_a_word_are_categories(client):
    cells = ["0", "1", "2"] * 20 + ["3+"] * 2
    text = "children,y\n" + "".join(f"{cell},{row % 2}\n" for row, cell in enumerate(cells))
    assert fit(client, upload(client, text)["id"])["terms"][-1] == "children=3+"
    text = "age,y\n" + "".join(f"{cell},{row % 2}\n" for row, cell in enumerate([*range(60), "3+"]))
    assert "'3+'" in refused(client.post("/svm/fit", json={"dataset": upload(client, text)["id"]}))


def test_every_form_of_a_row_gets_one_score(client):
    model = trained(client, "age,plan,y / 20,basic,no / ,Plus,yes / 60,NA,yes / 30,basic,no")
    expected = predict(client, model, X=[[70, "Plus"]])["scores"]
    for body in (
        {"X": [[70, "plus "]]},
        {"X": [["70", "plus"]]},
        {"records": [{"x": [], "plan": "Plus", "Age": 70}]},
    ):
        assert predict(client, model, **body)["scores"] == expected
    for text in ("PLAN,other,age / plus,1,70", "70,plus", "70,plus,no"):
        assert ok(send(client, model, text))["scores"] == expected
    assert "'gold'" in predict(client, model, X=[[30, "gold"]])["warnings"][0]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"X": [[1]]}, "has 1 value, but the model has 2"),
        ({"X": [[1, True]]}, "'x1'.*true"),
        ({"X": [[1, "old"]]}, "'x1'.*'old'"),
        ({"X": [[1, None]]}, "missing a value in row 0"),
        ({"X": [[1, [2]]]}, "/X/0/1"),
        ({"X": [1, 2]}, "/X/0"),
        ({"records": [{"x0": 1, "x1": 2}, {"x0": 1}]}, "/records/1.*'x1'"),
    ],
)
def test_bad_rows_are_refused(client, body, message):
    model = trained(client, "1,2,a / 3,4,b", missing="error")
    assert re.search(message, refused(client.post(f"/models/{model['id']}/predict", json=body)))


def test_a_class_that_nearly_matches_is_pointed_out(client):
    model = trained(client, "age,y / 20,<=50K / 60,>50K")
    detail = refused(evaluate(client, model, {"X": [[20]], "y": ["<=50K."]}))
    assert "Is '<=50K.' meant as '<=50K'?" in detail
