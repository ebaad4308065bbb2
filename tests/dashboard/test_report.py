"""The report's figures, the fixes of its diagnostics, and the threshold."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.api.calls import fit, generate, ok, upload

NAMES = {"cross_validation": "Cross-validated", "validation": "Validation", "train": "Training"}
HEADLINES = {
    "classify": ("accuracy", "accuracy"),
    "regress": ("RMSE", "rmse"),
    "novelty": ("outliers", "outlier_share"),
}
KINDS = {
    "linear": ("svm/fit", "moons", {}),
    "kernel": ("svm/fit", "moons", {"kernel": "rbf", "validation_fraction": 0.3}),
    "tuned": ("svm/tune", "moons", {"kernel": "rbf", "C": [100], "gamma": [500]}),
    "many classes": ("svm/fit", "three", {"folds": 2, "validation_fraction": 0.2}),
    "perceptron": ("perceptron/train", "moons", {"epochs": 3}),
    "nothing held out": ("perceptron/train", "three", {"epochs": 3, "validation_fraction": 0}),
    "regression": ("svm/fit", "curve", {"kernel": "rbf", "folds": 2}),
    "novelty": ("svm/fit", "outliers", {"task": "novelty"}),
}


def dataset_of(api, kind):
    if kind != "three":
        return generate(api, kind, rows=120)
    lines = (f"{row % 3 + row % 7 / 4},{row % 5},{'abc'[row % 3]}" for row in range(120))
    return upload(api, "\n".join(["p,q,label", *lines]))["id"]


def shown(screen, name):
    text = screen.fact(name).inner_text().replace("−", "-")
    return float(text.removesuffix("%")) / 100 if text.endswith("%") else float(text)


@pytest.mark.parametrize(("route", "generator", "fields"), KINDS.values(), ids=KINDS)
def test_the_figures_are_the_apis_with_held_out_ones_first(screen, api, route, generator, fields):
    dataset = dataset_of(api, generator)
    model = ok(api.post(f"/{route}", json={"dataset": dataset, **fields}))
    sets = {NAMES[key]: model["metrics"][key] for key in NAMES if model["metrics"][key]}
    (first_name, first), (title, metric) = next(iter(sets.items())), HEADLINES[model["task"]]

    screen.open(f"data={dataset}&model={model['id']}")
    expect(screen["#facts dt"].first).to_have_text(f"{first_name} {title}")
    expected = {f"{name} {title}": figures[metric] for name, figures in sets.items()} | {
        "Baseline: the largest class": first.get("baseline"),
        "Balanced accuracy": first.get("balanced_accuracy"),
        "AUC": first.get("auc"),
        "F1": first.get("f1"),
        "R²": first.get("r2"),
        "Mean absolute error": first.get("mae"),
    }
    for name, value in expected.items():
        if value is not None:
            assert shown(screen, name) == pytest.approx(value, abs=6e-4, rel=6e-4)

    cells = [str(cell) for row in first.get("confusion_matrix", []) for cell in row]
    expect(screen["#confusion td[class]"]).to_have_text(cells)
    rows = f"{first['rows']} {first_name.lower()} rows"
    if cells:
        expect(screen["#confusion caption"]).to_contain_text(rows)
    expect(screen["#roc"]).to_have_count(int(bool(first.get("roc"))))
    if first.get("roc"):
        expect(screen["#roc"]).to_contain_text(rows)
        points = screen["#roc polyline"].get_attribute("points").split()
        x, y = np.array([point.split(",") for point in points], float).T
        assert np.trapezoid(1 - y / y[0], x / x[-1]) == pytest.approx(first["auc"], abs=0.01)


def opened_after(screen, api, earlier):
    screen.page.wait_for_url(lambda url: "model=" in url and earlier["id"] not in url)
    return ok(api.get(f"/models/{screen.settle().state('model')}"))


def test_a_diagnostics_button_trains_its_fix_once(screen, api):
    dataset = generate(api, "circles")
    model = fit(api, dataset, C=1)
    screen.open(f"data={dataset}&model={model['id']}")
    screen["[data-code=no_better_than_guessing] button"].dblclick()
    better = opened_after(screen, api, model)
    assert better["params"]["kernel"] == "rbf"
    assert shown(screen, "Cross-validated accuracy") > 0.9
    assert sum(url.endswith("/svm/tune") for url in screen.requests) == 1


def test_a_saved_threshold_makes_the_errors_that_were_shown(screen, api):
    dataset = generate(api, "moons", rows=200, noise=0.3)
    model = fit(api, dataset, C=1, folds=5)
    screen.open(f"data={dataset}&model={model['id']}&folds=5")["#threshold summary"].click()
    screen["#threshold-score"].fill("25")
    expect(screen["#threshold"]).to_contain_text("The saved model keeps 0")
    missed, alarms = map(int, screen["#threshold dd"].all_inner_texts()[:2])
    screen.press("Save with this threshold")

    saved = opened_after(screen, api, model)
    assert saved["threshold"]["score"] < 0
    [[_, false_positives], [false_negatives, _]] = saved["metrics"]["cross_validation"][
        "confusion_matrix"
    ]
    assert (false_negatives, false_positives) == (missed, alarms)
