"""Columns of text, as features."""

import csv

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from marginline.data import table_from_records
from marginline.features import text
from marginline.learn import TrainingInput
from marginline.limits import Limits
from marginline.schemas.params import SvmParams
from tests.api.calls import fit, ok, predict, read, refused, train, upload

RANDOM = np.random.default_rng(0)
FILLER = [f"w{number}" for number in range(200)]


def reviews(good="really good", bad="not good", rows=60, joiner=" "):
    return [
        {
            "note": joiner.join([*RANDOM.choice(FILLER, 4), [bad, good][row % 2]]),
            "y": ["bad", "good"][row % 2],
        }
        for row in range(rows)
    ]


def prepared(records, **params):
    given = TrainingInput(table_from_records(records, Limits()), Limits())
    return given.prepare(SvmParams(**params))


def test_terms_are_scikit_learns_tf_idf_of_the_training_rows():
    records = reviews() + reviews(good="Good, GOOD, good!")[:5] * 2
    data = prepared(records, validation_fraction=0.3)
    oracle = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    oracle.fit([records[row]["note"] for row in data.train.numbers])
    order = [oracle.vocabulary_[term.removeprefix("note=")] for term in data.encoder.terms]
    assert len(order) == len(oracle.vocabulary_)
    for rows in (data.train, data.validation):
        expected = oracle.transform([records[row]["note"] for row in rows.numbers])
        np.testing.assert_allclose(rows.X.toarray(), expected[:, order].toarray())


def test_the_commonest_terms_are_kept(monkeypatch):
    monkeypatch.setattr(text, "MOST_TERMS", 5)
    terms = {term.removeprefix("note=") for term in prepared(reviews()).encoder.terms}
    assert terms == {"good", "not", "really", "not good", "really good"}


@pytest.mark.parametrize(
    ("good", "bad", "joiner"),
    [
        ("really good", "not good", " "),
        ("很好吃", "不好吃", ""),
        ("😍", "🤮", ""),
        ("अच्छा", "बुरा", " "),
    ],
)
def test_text_is_the_feature_if_there_is_no_other(client, good, bad, joiner):
    model = fit(client, {"records": reviews(good, bad, joiner=joiner)})
    assert model["features"] == ["note"]
    assert [each["code"] for each in model["diagnostics"]] == ["not_validated"]
    assert predict(client, model, X=[[good.upper()], [bad]])["labels"] == ["good", "bad"]


def test_beside_other_features_text_is_left_out_until_it_is_included(client):
    records = [
        each | {"size": row % 7, "plan": "ab"[row % 3 > 0]} for row, each in enumerate(reviews())
    ]
    request = {"dataset": {"records": records}, "C": 10}
    diagnostic, guessing, *_ = ok(client.post("/svm/fit", json=request))["diagnostics"]
    assert guessing["code"] == "no_better_than_guessing"
    assert (diagnostic["code"], diagnostic["columns"]) == ("text_left_out", ["note"])
    model = ok(client.post("/svm/fit", json=request | diagnostic["fix"]["fields"]))
    assert model["metrics"]["train"]["accuracy"] == 1
    assert {"note=not good", "size", "plan=a"} < set(model["terms"])
    assert read(client, model)["view"]["plane"] == "normal"
    copy = ok(client.post("/models/import", json=read(client, model, "export")))
    assert predict(client, copy, records=records)["labels"] == [each["y"] for each in records]


def test_a_type_makes_categories_of_text(client):
    lines = "note,y\n" + "".join(f"{each['note']},{each['y']}\n" for each in reviews(rows=12))
    assert len(fit(client, upload(client, lines, type="note:category")["id"])["terms"]) == 12


def test_empty_strange_and_huge_texts_get_results(client):
    model = fit(client, {"records": [*reviews(), {"note": "x" * 10**6, "y": "bad"}]})
    assert max(map(len, model["terms"])) < 30
    answer = predict(
        client, model, X=[[""], [None], ["zzz"], ["?!"], ["really good " * 10**5], [7]]
    )
    assert answer["scores"][:4] == [model["separators"][0]["bias"]] * 4
    assert answer["labels"][4] == "good"
    assert "2 missing cells" in answer["warnings"][0]
    assert "3 texts with no word" in answer["warnings"][1]


def test_text_with_no_word_is_refused(client):
    records = [{"note": "!" * row, "y": row % 2} for row in range(1, 30)]
    assert "has no word" in refused(client.post("/svm/fit", json={"dataset": {"records": records}}))


def test_the_known_answer_for_sms_spam(client, data):
    with (data / "sms_spam.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    training = {"records": [row for at, row in enumerate(rows) if at % 3 != 2], "label": "type"}
    model = fit(client, training)
    held_out = {"dataset": {"records": rows[2::3]}}
    answer = ok(client.post(f"/models/{model['id']}/evaluate", json=held_out))
    assert model["solver"]["converged"]
    assert answer["accuracy"] == pytest.approx(0.986, abs=0.004)
    assert answer["by_class"][1]["f1"] == pytest.approx(0.947, abs=0.015)
    whole = upload(client, (data / "sms_spam.csv").read_bytes(), label="type")
    assert fit(client, whole["id"])["features"] == ["text"]


def test_a_default_perceptron_learns_sms_spam(client, data):
    dataset = upload(client, (data / "sms_spam.csv").read_bytes(), label="type")["id"]
    assert train(client, dataset)["metrics"]["validation"]["accuracy"] > 0.975


@pytest.mark.parametrize(
    ("fields", "rate"),
    [
        ({}, 2),
        ({"learning_rate": 0.2}, 0.2),
        ({"scale": "standard"}, 0.2),
        ({"activation": "step"}, 0.2),
    ],
)
def test_a_perceptron_of_text_reports_its_rate_and_resumes_at_it(client, fields, rate):
    model = train(client, {"records": reviews()}, epochs=2, **fields)
    resumed = train(client, None, resume=model["id"], epochs=2)
    assert model["params"]["learning_rate"] == resumed["params"]["learning_rate"] == rate
