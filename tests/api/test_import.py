"""An exported model is untrusted input."""

import copy
import os
import random

import pytest

from tests.api.calls import fit, read, refused, train, upload

RECORDS = [{"a": a, "b": a * a % 5, "plan": "xy"[a % 2], "y": "pqr"[a // 4]} for a in range(12)]
STRANGE = [
    None,
    True,
    -1,
    0,
    1,
    7,
    2**40,
    2**64 - 1,
    0.5,
    1e308,
    -1e308,
    1e-320,
    "",
    "x",
    [],
    [[]],
    {},
]


def exports(client):
    dataset = {"records": RECORDS}
    sparse = upload(client, "0 1:1\n0 2:1 3:1\n1 3:2\n1 1:3 4:1\n")["id"]
    models = [
        fit(client, dataset),
        fit(client, dataset, kernel="rbf"),
        fit(client, sparse, kernel="poly", scale="none"),
        fit(client, sparse),
        train(client, dataset, epochs=2),
        fit(client, sparse, task="regress"),
        fit(client, dataset, task="novelty"),
    ]
    return [read(client, model, "export", rows=rows) for model in models for rows in (True, False)]


def damage(document, chance):
    """Change one place, chosen by a random walk from the top."""
    holder, key = document, "model"
    while isinstance(node := holder[key], dict | list) and node and chance.random() < 0.85:
        holder, key = node, chance.choice(list(node) if type(node) is dict else range(len(node)))
    action = chance.random()
    if action < 0.15:
        del holder[key]
    elif action < 0.3 and isinstance(holder, list):
        holder.append(holder[key])
    else:
        holder[key] = chance.choice([[node], *STRANGE])


def test_a_damaged_export_is_refused_or_works_everywhere(client):
    chance, originals, accepted = random.Random(0), exports(client), 0
    for _ in range(int(os.environ.get("MARGINLINE_TEST_IMPORTS", 500))):
        document = copy.deepcopy(chance.choice(originals))
        damage(document, chance)
        response = client.post("/models/import", json=document)
        if not response.is_success:
            assert response.status_code in (413, 422), response.text
            continue
        accepted += 1
        model = response.json()
        url = f"/models/{model['id']}"
        answers = [
            *(client.get(f"{url}/{route}") for route in ("margins", "points", "history", "export")),
            client.get(f"{url}/surface?resolution=3"),
            client.get(f"/v2{url}"),
            client.post(f"{url}/predict", json={"records": RECORDS}),
            client.post(f"{url}/predict", json={"X": [[1] * len(model["features"])]}),
            client.post("/perceptron/train", json={"resume": model["id"], "epochs": 1}),
        ]
        for answer in answers:
            assert answer.status_code < 500, (answer.url, document)
    assert accepted > 10


@pytest.mark.parametrize(
    ("change", "said"),
    [({"version": 3}, "upgrade"), ({"format": "pickle"}, "export"), ({"name": "a/b"}, "/name")],
)
def test_a_foreign_document_is_refused(client, change, said):
    document = read(client, fit(client, {"records": RECORDS}), "export")
    assert said in refused(client.post("/models/import", json=document | change))
