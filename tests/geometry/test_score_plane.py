"""`plane=score`, and when it is the default."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

from marginline.errors import InvalidInput
from marginline.geometry import margins, points, surface
from marginline.geometry.view import replay, resolve
from marginline.numerics.arrays import dense
from tests.geometry.models import LIMITS, ask, model_of, query, svm, table


@pytest.mark.parametrize(
    "kind", ["30 features", "rbf", "sparse, rbf", "only a vector, rbf", "perceptron", "novelty"]
)
def test_x_is_the_score_and_y_the_first_principal_axis(kind):
    model = model_of(kind)
    answer, X = ask(points, model, plane="score"), dense(model.sample.X)
    x, y = np.transpose([item["point"] for item in answer["items"]])
    assert x == pytest.approx(model.predict(X).scores)
    assert y.std(ddof=1) ** 2 == pytest.approx(PCA(1).fit(X).explained_variance_[0], rel=1e-4)
    view = answer["view"]
    assert (view["plane"], view["exact"], view["axes"]) == ("score", True, None)


def test_the_lines_are_vertical_and_the_regions_follow_the_threshold():
    model = model_of("rbf, threshold")
    (lines,) = ask(margins, model, plane="score")["separators"]
    levels = {"margin_negative": -1, "boundary": 0, "decision": 0.5, "margin_positive": 1}
    for name, level in levels.items():
        assert [x for x, _ in lines[name][0]] == [level, level]
    grid = ask(surface, model, plane="score", resolution=9)
    assert grid["values"] == [grid["xs"]] * 9
    assert grid["regions"] == [[int(x > 0.5) for x in grid["xs"]]] * 9


@pytest.mark.parametrize(
    ("kind", "classes", "separator", "sides"),
    [
        ("three classes, rbf slice", ["versicolor", "virginica"], 2, (1, 2)),
        ("three classes, perceptron", ["1"], 1, (-1, 1)),
    ],
)
def test_among_several_separators_class_chooses_one(kind, classes, separator, sides):
    model = model_of(kind)
    with pytest.raises(InvalidInput, match=r"one separator, and this view has 3\. With `class`"):
        ask(margins, model, plane="score")
    items = ask(points, model, plane="score", classes=classes)["items"]
    scores = model.scorer.scores(model.sample.X)[[item["row"] for item in items], separator]
    assert [item["point"][0] for item in items] == pytest.approx(scores)
    grid = ask(surface, model, plane="score", classes=classes, resolution=9)
    assert grid["regions"][0] == [sides[x > 0] for x in grid["xs"]]


def test_it_is_the_default_where_a_slice_shows_nothing():
    random = np.random.default_rng(0)
    y = np.arange(200) % 2
    shell = random.normal(size=(200, 60)) * (1 + 0.5 * y[:, None])
    hollow = svm(table(shell, y), kernel="rbf")
    assert not ask(margins, hollow, plane="features")["separators"][0]["boundary"]
    for model in (hollow, model_of("text, rbf"), model_of("only a vector, rbf")):
        answer = ask(margins, model)
        assert answer["view"]["plane"] == "score"
        assert answer["separators"][0]["boundary"]
    assert ask(margins, model_of("categories, rbf"))["view"]["plane"] == "features"


def test_in_a_video_the_rows_move_within_one_window():
    model, asked = model_of("perceptron"), query(plane="score")
    views = replay(resolve(model, asked, LIMITS), asked, [0, 3, 50])
    (window,) = {view.window for view in views}
    for view, epoch in zip(views, [0, 3, 50], strict=True):
        x = view.plane.place(model.sample)[:, 0]
        assert x == pytest.approx(model.at_epoch(epoch).predict(model.sample.X).scores)
        assert window[0].low < x.min() <= x.max() < window[0].high
