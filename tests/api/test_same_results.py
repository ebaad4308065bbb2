"""The same rows get the same results, however they are sent.

The right scores are worked out here, from the model's weights. Rows whose columns have no names
may be refused when they can be read in two ways; all others must be answered.
"""

import csv
import io
import random
import statistics
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from tests.api.calls import ok, refused, upload

SEEDS = range(12)
TRAINING_FORMS = ["csv", "records", "headerless", "X"]
NAMES = ["age", "plan", "size", "region", "score"]
VALUES = {
    "whole": list(range(-20, 60, 3)),
    "fraction": [number / 8 for number in range(-30, 50)],
    "category": ["red", "green", "blue"],
}


def as_csv(lines):
    file = io.StringIO()
    csv.writer(file).writerows(lines)
    return file.getvalue().encode()


def as_xlsx(lines):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, line in enumerate(lines):
            sheet.write_row(number, 0, line)
    return file.getvalue()


def as_parquet(lines):
    file = io.BytesIO()
    pl.DataFrame(lines[1:], schema=lines[0], orient="row").write_parquet(file)
    return file.getvalue()


def random_column(chance, kind, count):
    cells = chance.choices(VALUES[kind], k=count)
    if chance.random() < 0.5:
        for row in chance.sample(range(count), count // 5):
            cells[row] = None
    return cells


def random_rows(chance, kinds, classes, count):
    labels = chance.sample(classes * (count // 2), count)
    columns = [labels if kind == "label" else random_column(chance, kind, count) for kind in kinds]
    return [list(row) for row in zip(*columns, strict=True)]


def stored(client, form, rows):
    names = NAMES[: len(rows[0])]
    if form == "csv":
        return upload(client, as_csv([names, *rows]))
    if form == "headerless":
        return upload(client, as_csv(rows), header=False)
    if form == "records":
        body = {"records": [dict(zip(names, row, strict=True)) for row in rows]}
    else:
        body = {"X": [row[:-1] for row in rows], "y": [row[-1] for row in rows]}
    return ok(client.post("/datasets", json=body))


def random_choice_of_columns(chance, others):
    features = chance.sample(others, chance.randint(1, len(others)))
    settings = {"features": features} if chance.random() < 0.5 else {}
    left = settings.get("features", others)
    if len(left) > 1 and chance.random() < 0.5:
        settings["exclude"] = [chance.choice(left)]
    return settings


@dataclass
class Case:
    model: dict
    names: list  # of the training data's columns
    shuffled: list  # the same, in another order
    training: list  # records
    records: list  # to predict and evaluate

    def __str__(self):
        return f"{self.names}, {self.model['params']}, {self.records}"

    @property
    def layouts(self):
        """The columns that a file with no header may hold."""
        return {
            "the features": self.model["features"],
            "the training columns": self.names,
            "those without the label": [name for name in self.names if name != self.model["label"]],
        }

    def is_ambiguous(self, columns):
        return any(
            len(other) == len(columns) and other != columns for other in self.layouts.values()
        )

    def grid(self, columns):
        return [[record[name] for name in columns] for record in self.records]

    def named_files(self, columns):
        lines = [columns, *self.grid(columns)]
        return {write.__name__: write(lines) for write in (as_csv, as_xlsx, as_parquet)}

    def term(self, record, term):
        name, _, category = term.partition("=")
        if category:
            return (record[name] or "(missing)") == category
        if record[name] is None:
            return statistics.median(row[name] for row in self.training if row[name] is not None)
        return record[name]

    @property
    def scores(self):
        [separator] = self.model["separators"]
        terms = [[self.term(row, term) for term in self.model["terms"]] for row in self.records]
        return np.array(terms, float) @ separator["weights"] + separator["bias"]

    @property
    def confusion_matrix(self):
        matrix = np.zeros((2, 2), int)
        for record, score in zip(self.records, self.scores, strict=True):
            matrix[self.model["classes"].index(record[self.model["label"]]), int(score > 0)] += 1
        return matrix.tolist()


@pytest.fixture(scope="module", params=[f"{form}-{n}" for form in TRAINING_FORMS for n in SEEDS])
def case(client, request):
    chance = random.Random(request.param)
    kinds = chance.choices(list(VALUES), k=chance.randint(1, 4))
    kinds.insert(chance.randint(0, len(kinds)), "label")
    classes = chance.choice([[0, 1], ["no", "yes"]])
    training, rows = (random_rows(chance, kinds, classes, count) for count in (16, 10))

    dataset = stored(client, request.param.partition("-")[0], training)
    names = [column["name"] for column in dataset["columns"]]
    label = names[kinds.index("label")]
    settings = random_choice_of_columns(chance, [name for name in names if name != label])
    # A perceptron, unlike an SVM of random labels, gives every term a weight.
    body = {"dataset": dataset["id"], "label": label, "validation_fraction": 0, "epochs": 2}
    model = ok(client.post("/perceptron/train", json=body | settings))
    records = [[dict(zip(names, row, strict=True)) for row in part] for part in (training, rows)]
    return Case(model, names, chance.sample(names, len(names)), *records)


def assert_scores(case, response, way):
    assert response.status_code == 200, (way, response.text, str(case))
    assert response.json()["scores"] == pytest.approx(case.scores), (way, str(case))


def assert_evaluation(case, response, way):
    assert response.status_code == 200, (way, response.text, str(case))
    assert response.json()["confusion_matrix"] == case.confusion_matrix, (way, str(case))


def test_predictions_from_json(client, case):
    url, features = f"/models/{case.model['id']}/predict", case.model["features"]
    X = case.grid(features)
    assert_scores(case, client.post(url, json={"X": X}), "X")
    assert_scores(case, client.post(url, json={"records": case.records}), "records")
    bodies = {
        "stored X": {"X": X, "y": [record[case.model["label"]] for record in case.records]},
        "stored records": {"records": case.records},
    }
    for way, body in bodies.items():
        dataset = ok(client.post("/datasets", json=body))["id"]
        assert_scores(case, client.post(url, json={"dataset": dataset}), way)


def test_predictions_from_files_with_names(client, case):
    url = f"/models/{case.model['id']}/predict"
    for way, content in case.named_files(case.shuffled).items():
        assert_scores(case, client.post(url, content=content), way)
        dataset = upload(client, content)["id"]
        assert_scores(case, client.post(url, json={"dataset": dataset}), f"stored {way}")


def test_predictions_from_files_with_no_header(client, case):
    url = f"/models/{case.model['id']}/predict"
    for way, columns in case.layouts.items():
        rows = case.grid(columns)
        responses = {way: client.post(url, content=as_csv(rows))}
        dataset = upload(client, as_csv(rows), header=False)
        if dataset["rows"] == len(rows):  # a dataset holds no row that is wholly empty
            responses[f"{way}, stored"] = client.post(url, json={"dataset": dataset["id"]})
        for name, response in responses.items():
            if case.is_ambiguous(columns) and response.status_code != 200:
                refused(response)
            else:
                assert_scores(case, response, name)


def test_predictions_from_tensors(client, case):
    features, count = case.model["features"], len(case.records)
    columns = {name: [record[name] for record in case.records] for name in features}
    types = {name: "FP64" if name in case.model["terms"] else "BYTES" for name in features}
    ways = [
        [
            {"name": name, "shape": [count], "datatype": types[name], "data": columns[name]}
            for name in case.shuffled
            if name in features
        ]
    ]
    if "BYTES" not in types.values():
        shape = [count, len(features)]
        ways.append(
            [{"name": "X", "shape": shape, "datatype": "FP64", "data": case.grid(features)}]
        )
    for inputs in ways:
        body = {"inputs": inputs, "outputs": [{"name": "decision_function"}]}
        [output] = ok(client.post(f"/v2/models/{case.model['id']}/infer", json=body))["outputs"]
        assert output["data"] == pytest.approx(case.scores), str(case)


def test_evaluations(client, case):
    url, label = f"/models/{case.model['id']}/evaluate", case.model["label"]
    bare = {"X": case.grid(case.model["features"]), "y": [row[label] for row in case.records]}
    datasets = {
        "X": bare,
        "stored X": ok(client.post("/datasets", json=bare))["id"],
        "records": {"records": case.records},
        "records with a label": {"records": case.records, "label": label},
    }
    if "y" not in (others := [name for name in case.shuffled if name != label]):
        datasets["X with names"] = bare | {"X": case.grid(others), "features": others}
    for way, content in case.named_files(case.shuffled).items():
        datasets[way] = upload(client, content)["id"]
    for way, dataset in datasets.items():
        assert_evaluation(case, client.post(url, json={"dataset": dataset}), way)


def test_evaluations_of_files_with_no_header(client, case):
    url = f"/models/{case.model['id']}/evaluate"
    label_last = [*case.model["features"], case.model["label"]]
    dataset = upload(client, as_csv(case.grid(case.names)), header=False)["id"]
    response = client.post(url, json={"dataset": dataset})
    if len(label_last) == len(case.names) and label_last != case.names and not response.is_success:
        refused(response)
    else:
        assert_evaluation(case, response, "the training columns")
