"""Contributions and nearest records, for every kind of model."""

import json
from itertools import combinations, permutations, product
from pathlib import Path

import clarabel
import numpy as np
import pytest
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter
from scipy.sparse import csc_matrix

import marginline
from marginline.schemas.explanation import Explanations
from tests.api.calls import fit, ok, predict, refused, rows, train, upload

LEARNERS = {
    "linear": (fit, {}),
    "threshold": (fit, {"threshold": {"score": 0.4}}),
    "rbf": (fit, {"kernel": "rbf"}),
    "poly": (fit, {"kernel": "poly", "degree": 2, "coef0": 1, "scale": "auto"}),
    "perceptron": (train, {"validation_fraction": 0}),
    "step": (train, {"activation": "step", "validation_fraction": 0}),
    "novelty": (fit, {"task": "novelty", "nu": 0.2}),
    "regression": (fit, {"task": "regress"}),
    "rbf regression": (fit, {"task": "regress", "kernel": "rbf"}),
}
CASES = [(name, 2) for name in LEARNERS] + [("linear", 4), ("rbf", 3), ("perceptron", 4)]
COLOURS = ["blue", "green", "red"]
FEATURES = ["size", "count", "colour", "price"]


def explain(client, model, records, **query):
    url = f"/models/{model['id']}/explain"
    answer = ok(client.post(url, json={"records": records}, params=query))
    TypeAdapter(Explanations).validate_python(answer)
    return answer["items"]


def total(item):
    return item["base"] + sum(each["contribution"] for each in item["contributions"])


def assert_sound(client, model, item):
    assert total(item) == pytest.approx(item["score"], abs=1e-8)
    nearest = item["nearest"]
    assert predict(client, model, records=[nearest["record"]])["labels"] == [nearest["label"]]
    assert nearest["label"] != item["label"]


def shop(classes=2, count=150):
    random = np.random.default_rng(3)
    size, number, colour = random.normal(size=count), *random.integers(0, [[6], [3]], (2, count))
    price = random.normal(500, 80, count)
    signal = size + 0.5 * number + colour - price / 100 + random.normal(0, 0.4, count)
    y = np.searchsorted(np.quantile(signal, np.arange(1, classes) / classes), signal)
    columns = size.tolist(), number.tolist(), [COLOURS[at] for at in colour], price.tolist()
    return [dict(zip(FEATURES, row, strict=True)) for row in zip(*columns, strict=True)], y.tolist()


def inline(records, y):
    return {"X": [list(each.values()) for each in records], "features": list(records[0]), "y": y}


def size_of(records, a, b):
    """The size of a change, by its definition."""
    moves = [
        a[name] != b[name]
        if isinstance(records[0][name], str)
        else (a[name] - b[name]) / np.std([each[name] for each in records])
        for name in a
    ]
    return np.linalg.norm(moves)


@pytest.fixture(scope="module", params=CASES, ids=str)
def trained(request, client):
    name, classes = request.param
    learn, fields = LEARNERS[name]
    records, y = shop(classes)
    return learn(client, inline(records, y), **fields), records


RECORDS = st.fixed_dictionaries(
    {
        "size": st.floats(-5, 5),
        "count": st.sampled_from([0, 1, 2.5, 5, 8]),
        "colour": st.sampled_from([*COLOURS, "mauve", None]),
        "price": st.floats(200, 900),
    }
)


@settings(max_examples=12)
@given(record=RECORDS, fixed=st.sets(st.sampled_from(FEATURES), max_size=3))
def test_contributions_sum_and_the_nearest_record_is_as_it_says(client, trained, record, fixed):
    model, records = trained
    [item] = explain(client, model, [record], fixed=sorted(fixed))
    answer = predict(client, model, records=[record])
    assert total(item) == pytest.approx(item["score"], abs=1e-8)
    sizes = [abs(each["contribution"]) for each in item["contributions"]]
    assert sizes == sorted(sizes, reverse=True)
    assert {each["feature"]: each["value"] for each in item["contributions"]} == record
    if model["task"] == "regress":
        assert [item["value"]] == [item["score"]] == pytest.approx(answer["values"])
        assert item["nearest"] is None
        assert "regression" in item["reason"]
        return
    assert [item["label"]] == answer["labels"]
    if len(model["classes"]) == 2:
        assert [item["score"]] == pytest.approx(answer["scores"])
    else:
        assert item["runner_up"] == np.argsort(answer["scores"][0])[-2]

    rivals = [each | {name: record[name] for name in fixed} for each in records]
    labels = predict(client, model, records=rivals)["labels"]
    rivals = [each for each, label in zip(rivals, labels, strict=True) if label != item["label"]]
    if (nearest := item["nearest"]) is None:
        assert not rivals
        assert item["reason"]
        return
    assert_sound(client, model, item)
    changed = {name: value for name, value in nearest["record"].items() if value != record[name]}
    assert changed == {each["feature"]: each["to"] for each in nearest["changes"]}
    assert fixed.isdisjoint(changed)
    for name, value in changed.items():
        seen = [each[name] for each in records]
        assert value in seen if name in ("colour", "count") else min(seen) <= value <= max(seen)
    assert nearest["size"] == pytest.approx(size_of(records, record, nearest["record"]))
    assert all(nearest["size"] <= size_of(records, record, each) + 1e-9 for each in rivals)
    is_convex = model["separators"][0]["weights"] is not None and {"count", "colour"} <= fixed
    assert nearest["exact"] == is_convex


def least_by_clarabel(X, x, free, normals, offsets):
    """The least change to x with normals @ x + offsets >= 0; infinite if there is none."""
    scale, eye = X.std(axis=0), np.eye(len(x))
    A = np.vstack([-np.array(normals) * scale, eye, -eye])
    room = [(X.max(axis=0) - x) / scale * free, (x - X.min(axis=0)) / scale * free]
    b = np.concatenate([np.array(normals) @ x + offsets, *room])
    options = clarabel.DefaultSettings()
    options.verbose = False
    cones = [clarabel.NonnegativeConeT(len(b))]
    solution = clarabel.DefaultSolver(
        csc_matrix(eye), 0 * x, csc_matrix(A), b, cones, options
    ).solve()
    return np.linalg.norm(solution.x) if str(solution.status) == "Solved" else np.inf


def regions(model, target):
    """The polyhedra, as rows of weights and a bias, that together get this class."""
    planes = np.array([[*each["weights"], each["bias"]] for each in model["separators"]])
    classes = range(len(model["classes"]))
    if model["kind"] == "perceptron" and len(classes) > 2:
        yield np.array([planes[target] - planes[each] for each in classes if each != target])
        return
    sides = np.array(
        [np.eye(len(classes))[b] - np.eye(len(classes))[a] for a, b in combinations(classes, 2)]
    )
    for signs in product([-1, 1], repeat=len(planes)):
        signs = np.array(signs)[:, None]
        votes, sums = (signs * sides > 0).sum(axis=0), sides.T @ planes
        if votes[target] == votes.max():
            ties = [
                sums[target] - sums[at]
                for at in classes
                if at != target and votes[at] == votes.max()
            ]
            yield np.array([*(signs * planes), *ties])


@pytest.mark.parametrize(("learn", "classes"), [(fit, 2), (fit, 3), (fit, 4), (train, 4)])
def test_exact_records_agree_with_clarabel(client, learn, classes):
    random = np.random.default_rng(classes)
    y = np.arange(200) % classes
    X = (random.normal(size=(classes, 4))[y] + random.uniform(-1.5, 1.5, (200, 4))) * [
        1,
        50,
        0.1,
        3,
    ]
    model = learn(client, rows(X, y), scale="auto", validation_fraction=0)
    records = [dict(zip(model["features"], each, strict=True)) for each in X[:8].tolist()]
    for to, fixed in [(None, []), (None, ["x0", "x2"]), (1, []), (0, ["x1"])]:
        query = {"fixed": fixed} | ({} if to is None else {"to": to})
        free = np.array([name not in fixed for name in model["features"]])
        for x, item in zip(X, explain(client, model, records, **query), strict=False):
            targets = set(range(classes)) - {item["label"]} if to is None else {to}
            least = min(
                least_by_clarabel(X, x, free, region[:, :-1], region[:, -1])
                for target in targets
                for region in regions(model, target)
            )
            if least == np.inf:
                assert item["nearest"] is None
                assert item["reason"].startswith("No change")
            else:
                assert item["nearest"]["exact"]
                assert item["nearest"]["label"] in targets
                assert item["nearest"]["size"] == pytest.approx(
                    least, rel=1e-5, abs=1e-6 if least > 1e-3 else 1e-3
                )


def test_a_linear_model_is_explained_by_its_weights(client):
    X = np.random.default_rng(0).normal(size=(60, 3)) * [1, 10, 100]
    model = fit(client, rows(X, X[:, 0] > X[:, 1] / 10), threshold={"score": 0.5})
    [item] = ok(client.post(f"/models/{model['id']}/explain", json={"X": X[:1].tolist()}))["items"]
    weights = np.array(model["separators"][0]["weights"])
    expected = dict(zip(model["features"], weights * (X[0] - X.mean(axis=0)), strict=True))
    assert {e["feature"]: e["contribution"] for e in item["contributions"]} == pytest.approx(
        expected
    )
    assert item["distance"] == pytest.approx(abs(item["score"] - 0.5) / np.linalg.norm(weights))


def test_a_kernel_gives_shapley_values_and_the_same_answer_each_time(client):
    X = np.random.default_rng(0).normal(size=(100, 3))
    model = fit(client, rows(X, X[:, 0] * X[:, 1] > X[:, 2] / 3), kernel="rbf")
    expected = np.zeros(3)
    for order in permutations(range(3)):
        walk = [np.where(np.isin(range(3), order[:at]), X[0], X.mean(axis=0)) for at in range(4)]
        expected[list(order)] += (
            np.diff(predict(client, model, X=np.array(walk).tolist())["scores"]) / 6
        )
    record = dict(zip(model["features"], X[0].tolist(), strict=True))
    first, second = explain(client, model, [record, record])
    found = {each["feature"]: each["contribution"] for each in first["contributions"]}
    assert [found[name] for name in record] == pytest.approx(expected, abs=0.02)
    assert first == second
    assert first["distance"] is None


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_text_is_explained_by_word_and_stays_as_dates_and_vectors_do(client, kernel):
    random = np.random.default_rng(0)
    records = [
        {
            "note": f"{'free prize' if at % 4 == 1 else 'see you'} "
            + " ".join(f"w{n}" for n in random.integers(0, 900, 6)),
            "day": f"2024-{at % 12 + 1:02}-{at % 28 + 1:02}T10:00:00.250",
            "place": random.normal(size=3).tolist(),
            "amount": at % 2 * 3 + random.normal(),
            "y": at % 2,
        }
        for at in range(120)
    ]
    dataset = upload(client, json.dumps(records), label="y", type="note:text")["id"]
    model = fit(client, dataset, include=["note", "day"], kernel=kernel)
    [item] = explain(client, model, records[1:2])
    assert_sound(client, model, item)
    words = {each["value"] for each in item["contributions"] if each["feature"] == "note"}
    assert {"free", "prize", "free prize", None} <= words
    assert "see" not in words
    assert [each["feature"] for each in item["nearest"]["changes"]] == ["amount"]
    assert item["nearest"]["record"] | {"amount": 0, "y": 1} == records[1] | {"amount": 0}
    [item] = explain(client, model, records[1:2], fixed="amount")
    assert item["nearest"] is None
    assert "No feature may change" in item["reason"]


@pytest.mark.parametrize(("kernel", "most"), [("linear", 1000), ("rbf", 100)])
def test_a_wide_sparse_row_gets_a_bounded_list_that_still_sums(client, kernel, most):
    random = np.random.default_rng(0)
    lines = [
        f"{at % 2} {1 + at % 2}:1.5 "
        + " ".join(f"{n}:0.25" for n in np.unique(random.integers(3, 6000, 20)))
        for at in range(150)
    ]
    model = fit(client, upload(client, "\n".join(lines))["id"], kernel=kernel)
    [item] = ok(client.post(f"/models/{model['id']}/explain", content=lines[0]))["items"]
    assert_sound(client, model, item)
    names = [each["feature"] for each in item["contributions"]]
    assert len(names) == most + 1
    assert names.count(None) == 1
    assert not item["nearest"]["exact"]


def test_files_datasets_and_kept_columns_are_as_in_predict(client):
    records, y = shop(count=30)
    lines = [
        ",".join(map(str, [f"00{at}", *each.values(), y[at]])) for at, each in enumerate(records)
    ]
    text = "\n".join(["ref," + ",".join(FEATURES) + ",y", *lines])
    model = fit(client, upload(client, text, label="y")["id"], features=FEATURES)
    url = f"/models/{model['id']}/explain?keep=ref"
    of_file = ok(client.post(url, content=text))
    assert of_file["kept"]["ref"][:2] == ["000", "001"]
    assert of_file["items"] == explain(client, model, records)
    assert ok(client.post(url, json={"dataset": model["dataset_id"]})) == of_file


def test_a_model_exported_without_rows_explains_as_before(client):
    records, y = shop()
    model = fit(client, inline(records, y))
    exported = ok(client.get(f"/models/{model['id']}/export"))
    copy = ok(client.post("/models/import", json=exported))
    assert explain(client, copy, records[:5]) == explain(client, model, records[:5])


def test_plain_weights_are_explained_in_their_own_units(client):
    weights = {"weights": [3, 4], "bias": -5, "classes": ["a", "b"], "features": ["p", "q"]}
    model = ok(client.post("/models/import", json=weights))
    [item] = explain(client, model, [{"p": 6, "q": 8}])
    assert_sound(client, model, item)
    assert item["nearest"]["record"] == pytest.approx({"p": 0.6, "q": 0.8})
    assert item["nearest"]["size"] == pytest.approx(9)
    assert item["distance"] == pytest.approx(9)


def test_a_model_of_version_1_explains(client):
    saved = Path(__file__).parents[1] / "store/saved/0.1.0/rbf.json"
    model = ok(client.post("/models/import", content=saved.read_bytes()))
    bare = ok(client.post("/models/import", json=ok(client.get(f"/models/{model['id']}/export"))))
    for each in (model, bare):
        [item] = explain(client, each, [dict.fromkeys(model["features"])])
        assert_sound(client, each, item)


def test_the_read_key_sees_no_training_row():
    """So narrow a kernel gives the rare class only to its own training rows."""
    X = np.random.default_rng(0).integers(0, 1000, (40, 6))
    keys = marginline.Settings(in_memory=True, api_key="full-key", read_key="read-key")
    with TestClient(
        marginline.create_app(keys), headers={"Authorization": "Bearer full-key"}
    ) as client:
        model = fit(client, rows(X, np.arange(40) < 5), kernel="rbf", gamma=10, C=100, scale="none")
        record = dict.fromkeys(model["features"], 500)
        [item] = explain(client, model, [record])
        assert list(item["nearest"]["record"].values()) in X[:5].tolist()

        client.headers["Authorization"] = "Bearer read-key"
        [item] = explain(client, model, [record])
        assert item["nearest"] is None
        assert "found no change" in item["reason"]
        assert {each["value"] for each in item["contributions"]} == {500}
        stored = client.post(
            f"/models/{model['id']}/explain", json={"dataset": model["dataset_id"]}
        )
        assert "read key" in refused(stored, 403)


@pytest.mark.parametrize("price", [1e9, -1e300])
def test_a_value_far_out_of_range_is_explained_or_refused(client, trained, price):
    model, records = trained
    body = {"records": [records[0] | {"price": price}]}
    response = client.post(f"/models/{model['id']}/explain", json=body)
    if response.status_code == 422:
        assert "too" in refused(response) or "precision" in refused(response)
        return
    [item] = TypeAdapter(Explanations).validate_python(ok(response))["items"]
    assert total(item) == pytest.approx(item["score"])
    if nearest := item["nearest"]:
        assert predict(client, model, records=[nearest["record"]])["labels"] == [nearest["label"]]


def test_errors_name_their_cause(client):
    records, y = shop(count=101)
    model = fit(client, inline(records, y))

    def ask(query="", of=model, sent=records[:1]):
        return client.post(f"/models/{of['id']}/explain{query}", json={"records": sent})

    assert "no class '7'. Its classes are 0, 1" in refused(ask("?to=7"))
    assert "no feature 'weight'. It has 'size'" in refused(ask("?fixed=weight"))
    assert "lacks 'count'" in refused(ask(sent=[{"size": 1}]))
    assert "MARGINLINE_MAX_EXPLAINED_ROWS" in refused(ask(sent=records), 413)
    assert "regression" in refused(ask("?to=1", fit(client, inline(records, y), task="regress")))
