import io
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from PIL import Image

from marginline import render
from marginline.render.text import Lettering, width
from tests.geometry.models import KINDS, LIMITS, NOVELTY, blobs, curve, model_of, query, svm, table

AWKWARD = [
    "$\\frac{1}{$",
    "$x^2$ & <b>bold</b>",
    "_private",
    "<script>alert(1)</script>",
    "]]> --> \\$",
]


def plot(model, format="svg", title=None, **fields):
    return render.plot(model, query(**fields), LIMITS, title, format)


def words(svg):
    return [node.text for node in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def named(classes, features):
    sample = svm(blobs(len(classes), len(features))).sample
    return svm(table(sample.X, np.array(classes, object)[sample.codes], features))


@pytest.mark.parametrize("kind", KINDS | NOVELTY)
def test_every_model_has_a_picture_with_nothing_cut_off(kind):
    pixels = np.asarray(Image.open(io.BytesIO(plot(model_of(kind), "png", kind))).convert("RGB"))
    assert (pixels[[0, -1]] == 255).all()
    assert (pixels[:, [0, -1]] == 255).all()
    for colour in ((0, 114, 178), (230, 159, 0)):
        assert (pixels == colour).all(axis=2).any()


@pytest.mark.parametrize(
    ("kind", "present", "absent"),
    [
        ("linear", ["x0", "x1", "y = 0", "score", "support vector", "margin 0.185"], ["slice"]),
        ("perceptron", ["output", "training", "validation", "epoch 50 of 50"], ["support"]),
        ("three classes, rbf slice", ["setosa", "A slice, with sepal length (cm) = 5.843"], []),
        ("30 features", ["distance from the boundary", "All 30 features"], ["slice"]),
        ("text, rbf", ["greatest spread", "its own score", "margin"], ["slice"]),
        ("curve", ["regression, epsilon 0.5", "fit", "tube"], ["score", "margin", "boundary"]),
        ("regression", ["predicted y", "perfect prediction", "tube"], ["slice"]),
        ("novelty", ["inlier", "outlier", "boundary"], ["margin"]),
        ("no boundary", ["There is no boundary"], ["margin"]),
    ],
)
def test_a_picture_says_what_it_shows(kind, present, absent):
    text = "\n".join(words(plot(model_of(kind))))
    assert [phrase for phrase in present + absent if phrase in text] == present


def test_a_chosen_pair_is_drawn_alone():
    text = words(plot(model_of("three classes"), classes=["setosa", "virginica"]))
    assert "versicolor" not in text
    assert "Only 'virginica' against 'setosa' is shown, of 3 separators." in text


def test_markup_in_names_stays_text():
    model = named(AWKWARD, AWKWARD[:3])
    svg = plot(model, title=AWKWARD[3], x=AWKWARD[0], y=AWKWARD[1])
    assert [words(svg).count(name) for name in AWKWARD] == [2, 2, 1, 2, 1]
    assert ElementTree.fromstring(svg).find(".//{*}script") is None
    assert plot(model, "png", AWKWARD[0]).startswith(b"\x89PNG")


def test_long_unprintable_and_foreign_names():
    classes = ["W" * 5000 + "1", "W" * 5000 + "2", "猫", "a\x00\x1b\ufffe\u202eb", "two\nlines"]
    model = named(classes, ["長さ😀", "M" * 300, "\x07" * 100])
    text = words(plot(model, title="\ud800" + "W" * 999, y="M" * 300, x="長さ😀"))
    assert {"猫", "長さ😀", "a\\x00\\x1b\\ufffe\\u202eb", "two lines"} <= set(text)
    assert {word[-1] for word in text if word.startswith("WW")} == {"1", "2"}
    pixels = np.asarray(Image.open(io.BytesIO(plot(model, "png", "W" * 999))).convert("L"))
    assert (pixels[:, [0, -1]] == 255).all()


def test_characters_that_the_font_lacks_are_spelt_out():
    lettering = Lettering(any_script=False)
    assert lettering.fit("né 猫", 5, 10) == "né \\u732b"
    assert 0.8 < width(lettering.fit("wide" * 50, 1, 10), 10) <= 1


@pytest.mark.parametrize("kind", ["linear", "rbf", "three classes", "three classes, perceptron"])
@pytest.mark.parametrize(
    "window",
    [(-1e298, 1e298), (0, 1e-270), (1.7e9, 1.7e9 + 1), (1, 1 + 2e-12)],
    ids=["huge", "tiny", "far", "narrow"],
)
def test_extreme_windows(kind, window):
    fields = dict(zip(("x_min", "x_max", "y_min", "y_max"), window * 2, strict=True))
    svg = plot(model_of(kind), **fields)
    assert words(svg)
    assert b"nan" not in svg


def test_the_same_request_gives_the_same_bytes_whatever_the_machines_settings():
    first = plot(model_of("rbf"))
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        assert plot(model_of("rbf")) == first
        assert matplotlib.rcParams["text.usetex"]


def test_matplotlib_is_loaded_on_demand_and_pyplot_never():
    script = (
        "import sys; from marginline import render; print('matplotlib' in sys.modules); "
        "render.warm(); print('matplotlib' in sys.modules, 'matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [
        *(b"False", b"True", b"False")
    ]


def test_a_map_of_values_has_no_lines_and_a_readable_bar():
    model = svm(curve(2, offset=1e12), task="regress")
    text = words(plot(model, x="x0", y="x1"))
    assert "y minus 1000000000000" in text
    assert not {"fit", "tube", "boundary"} & set(text)
