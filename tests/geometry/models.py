"""Models of every kind, fitted once, and ways to ask about them."""

from dataclasses import replace
from functools import cache

import numpy as np
import orjson
from sklearn.datasets import load_breast_cancer, load_iris

from marginline.data import ReadOptions, generate, read_table, table_from_arrays, table_from_records
from marginline.geometry import ViewQuery
from marginline.learn import fit
from marginline.limits import Limits
from marginline.schemas.answer import to_json
from marginline.schemas.params import PerceptronParams, SvmParams

LIMITS = Limits()


def table(X, y, features=None):
    return table_from_arrays(np.asarray(X, float), np.asarray(y).tolist(), features, LIMITS)


def svm(rows, **params):
    return fit(rows, SvmParams(**params), LIMITS)


def perceptron(rows, **params):
    return fit(rows, PerceptronParams(**params), LIMITS)


def with_head(model, **fields):
    return replace(model, head=replace(model.head, **fields))


def query(**fields):
    if "classes" in fields:
        fields["class"] = fields.pop("classes")
    return ViewQuery.model_validate(fields)


def ask(route, model, limits=LIMITS, **fields):
    """The answer as a client reads it."""
    answer = route(model, query(**fields), limits)
    return orjson.loads(to_json(answer))


def lift(view, points):
    """Points of a view as rows over the model's terms."""
    return np.array(view["origin"]) + np.reshape(points, (-1, 2)) @ np.array(view["axes"])


def generated(kind):
    return generate(kind, None, None, None, LIMITS)


def blobs(classes, features=2, rows=20, spread=0.6):
    random = np.random.default_rng(1)
    y = np.repeat(np.arange(classes), rows)
    centres = np.zeros((classes, features))
    turns, radii = 2.4 * np.arange(classes), 2 * np.sqrt(np.arange(classes) + 0.5)
    centres[:, :2] = np.column_stack([np.cos(turns) * radii, np.sin(turns) * radii])[:, :features]
    return table(centres[y] + spread * random.normal(size=(len(y), features)), y)


def iris(columns=slice(None)):
    data = load_iris()
    return table(data.data[:, columns], data.target_names[data.target], data.feature_names[columns])


def cancer():
    data = load_breast_cancer()
    return table(data.data, data.target_names[data.target], data.feature_names.tolist())


def customers(features=("age", "income", "plan")):
    random = np.random.default_rng(2)
    records = []
    for _ in range(120):
        age, income = random.uniform(20, 60), random.uniform(2e4, 2e5)
        plan = str(random.choice(["basic", "basic", "pro", "a:b"]))
        churns = age / 20 - income / 9e4 + (plan == "pro") + random.normal(0, 0.3) > 1
        values = {"age": age, "income": income, "plan": plan}
        records.append({**{name: values[name] for name in features}, "y": bool(churns)})
    return table_from_records(records, LIMITS)


def documents(terms, rows=200):
    """Sparse rows whose class shows in terms 1 and 2, with noise in the others."""
    random = np.random.default_rng(3)
    lines = []
    for row in range(rows):
        noise = np.sort(random.choice(np.arange(3, terms), 8, replace=False))
        cells = [f"{1 + row % 2}:{random.uniform(0.2, 2)}", *(f"{term}:0.3" for term in noise)]
        lines.append(f"{row % 2} {' '.join(cells)} {terms}:0.1")
    return read_table("\n".join(lines).encode(), ReadOptions(format="libsvm"), LIMITS)


def messages(classes=2, words=40, length=False):
    """Texts whose class shows in one word, among others drawn from so many `words`."""
    random = np.random.default_rng(4)
    records = []
    for row in range(300):
        noise = " ".join(f"w{word}" for word in random.integers(words, size=words // 200 + 5))
        number = {"length": random.normal(row % classes)} if length else {}
        records.append({"note": f"topic{row % classes} {noise}", **number, "y": row % classes})
    return table_from_records(records, LIMITS)


def curve(features=1, unit=1.0, offset=0.0):
    """A wave in the last feature, a slope in each other one, and noise."""
    random = np.random.default_rng(6)
    X = random.uniform(-3, 3, size=(200, features))
    y = 3 * np.sin(X[:, -1]) + 0.4 * X[:, :-1].sum(axis=1) + random.normal(0, 0.4, 200)
    return table(X, offset + unit * y)


def visits():
    """A number, a date and a vector."""
    random = np.random.default_rng(5)
    records = [
        {
            "spent": random.normal(row % 2),
            "day": str(np.datetime64("2024-01-01") + row),
            "taste": random.normal(row % 2, size=4).tolist(),
            "y": row % 2,
        }
        for row in range(100)
    ]
    return table_from_records(records, LIMITS)


KINDS = {
    "linear": lambda: svm(generated("fixed_covariance")),
    "rbf": lambda: svm(generated("moons"), kernel="rbf"),
    "poly": lambda: svm(generated("circles"), kernel="poly", degree=2, coef0=1.0),
    "perceptron": lambda: perceptron(generated("fixed_covariance")),
    "separating perceptron": lambda: perceptron(blobs(2, spread=0.4), epochs=8),
    "linear, threshold": lambda: with_head(model_of("linear"), threshold=-1.6),
    "rbf, threshold": lambda: with_head(model_of("rbf"), threshold=0.5),
    "perceptron, threshold": lambda: with_head(model_of("perceptron"), threshold=1.5),
    "one feature": lambda: svm(blobs(2, 1)),
    "one feature, rbf": lambda: svm(blobs(3, 1, spread=0.2), kernel="rbf"),
    "three classes": lambda: svm(iris(slice(0, 2))),
    "three classes, rbf slice": lambda: svm(iris(), kernel="rbf"),
    "three classes, poly slice": lambda: svm(iris(), kernel="poly", coef0=1.0, scale="minmax"),
    "three classes, perceptron": lambda: perceptron(blobs(3), epochs=20),
    "26 classes": lambda: svm(blobs(26, rows=10)),
    "30 features": lambda: svm(cancer()),
    "categories": lambda: svm(customers(), scale="standard"),
    "categories, rbf": lambda: svm(customers(), kernel="rbf"),
    "only a category": lambda: svm(customers(["plan"]), class_weight="balanced"),
    "sparse": lambda: svm(documents(300)),
    "sparse, rbf": lambda: svm(documents(300), kernel="rbf", scale="none"),
    "text": lambda: svm(messages()),
    "text and a number, rbf": lambda: svm(messages(length=True), kernel="rbf", include=["note"]),
    "only a vector": lambda: svm(visits(), features=["taste"]),
    "a date and a vector, rbf": lambda: svm(visits(), kernel="rbf", include=["day"]),
    "no boundary": lambda: svm(table([[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1])),
}

# No point of these models' default views is a row that is given a class.
OTHER_KINDS = {
    "only a vector, rbf": lambda: svm(visits(), kernel="rbf", features=["taste"]),
    "text, rbf": lambda: svm(messages(), kernel="rbf"),
    "line": lambda: svm(curve()),
    "curve": lambda: svm(curve(), kernel="rbf", epsilon=0.5, validation_fraction=0.2),
    "regression": lambda: svm(curve(4)),
    "regression, rbf": lambda: svm(curve(2), kernel="rbf"),
}
NOVELTY = {
    "novelty": lambda: svm(generated("moons"), task="novelty", nu=0.1),
    "novelty, one feature": lambda: svm(blobs(2, 1), task="novelty", nu=0.2),
}
EVERY_KIND = KINDS | OTHER_KINDS | NOVELTY


@cache
def model_of(kind):
    return EVERY_KIND[kind]()
