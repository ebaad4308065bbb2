"""Public files as they are, with no setting but the label."""

import numpy as np
import pytest

from tests.api.calls import fit, ok, read, upload
from tests.memory import PeakMemory
from tests.server import Server

FILES = {
    "a1a": (None, 1605),
    "a9a": (None, 32561),
    "banana.csv": ("x0", 5300),
    "bank.csv": (None, 4521),
    "esl_mixture.csv": (None, 200),
    "heart_scale": (None, 270),
    "ionosphere.csv": (None, 351),
    "letter.csv": ("letter", 20000),
    "magic04.csv": (None, 19020),
    "penguins.csv": ("species", 344),
    "pima.csv": (None, 768),
    "spambase.csv": ("spam", 4601),
    "svmguide1": (None, 3089),
    "titanic_raw.csv": ("survived", 891),
    "w8a": (None, 49749),
    "winequality-white.csv": ("quality", 4898),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_uploads_fits_predicts_and_gives_margins(client, data, name):
    label, count = FILES[name]
    content = (data / name).read_bytes()
    dataset = upload(client, content, **({"label": label} if label else {}))
    assert dataset["rows"] == count
    model = fit(client, dataset["id"], exclude=["test"] if name == "spambase.csv" else None)
    assert model["solver"]["converged"]

    answer = ok(client.post(f"/models/{model['id']}/predict", files={"file": (name, content)}))
    predicted = [answer["labels"].count(label) for label in model["classes"]]
    assert predicted == np.sum(model["metrics"]["train"]["confusion_matrix"], axis=0).tolist()
    classes = len(model["classes"])
    assert len(read(client, model)["separators"]) == classes * (classes - 1) // 2


def test_a_test_file_may_have_indices_that_training_lacked(client, data):
    model = fit(client, upload(client, (data / "a1a").read_bytes())["id"])
    test = upload(client, (data / "a1a.t").read_bytes())["id"]
    evaluation = ok(client.post(f"/models/{model['id']}/evaluate", json={"dataset": test}))
    assert evaluation["rows"] == 30956
    assert evaluation["accuracy"] > 0.83
    assert evaluation["warnings"]


def test_titanic_leaves_out_its_text_and_imputes_ages(client, data):
    dataset = upload(client, (data / "titanic_raw.csv").read_bytes(), label="survived")
    model = fit(client, dataset["id"])
    assert model["features"] == ["pclass", "sex", "age", "sibsp", "parch", "fare", "embarked"]
    assert all(word in " ".join(model["warnings"]) for word in ("ticket", "cabin", "age", "177"))


def test_a_large_sparse_set_stays_sparse():
    random = np.random.default_rng(0)
    truth = random.normal(size=50_000)
    lines = []
    for _ in range(20_000):
        words = np.unique(np.append((50_000 * random.random(40) ** 3).astype(int), 49_999))
        cells = " ".join(f"{word + 1}:0.16" for word in words)
        lines.append(f"{int(truth[words].sum() + random.normal() > truth[-1])} {cells}")

    with Server("--in-memory") as server, PeakMemory(server.process.pid) as memory:
        dataset = upload(server.client, "\n".join(lines))
        model = fit(server.client, dataset["id"])
        answer = server.client.post(
            f"/models/{model['id']}/predict", json={"dataset": dataset["id"]}
        )
        margins = read(server.client, model)
    assert model["solver"]["converged"]
    assert len(model["terms"]) == 50_000
    assert len(ok(answer)["labels"]) == 20_000
    assert margins["separators"][0]["boundary"]
    assert memory.largest_process < 1e9
