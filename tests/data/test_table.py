import json
import subprocess
import sys
from typing import get_args

import numpy as np
import pytest

from marginline.data import GeneratorKind, Table, generate, match_class, table_from_arrays
from marginline.errors import Damaged, InvalidInput, TooLarge
from tests.data.samples import HEADER, LIMITS, as_csv, people, read, values


def test_a_stored_table_comes_back_as_views_of_its_bytes():
    table = read(as_csv([HEADER, *people(150)]))
    blob = bytes(table.to_bytes())
    loaded = Table.from_bytes(blob)
    assert (loaded.summary(), values(loaded)) == (table.summary(), values(table))
    assert np.shares_memory(loaded.block, np.frombuffer(blob, np.uint8))
    with pytest.raises(Damaged):
        Table.from_bytes(blob[:-100])


def test_summaries_are_right_at_any_magnitude():
    X = [[1.7e308, None, 1], [1.7e308, None, None], [-1e308, None, 4]]
    for table in (table_from_arrays(X, None, None, LIMITS), read(as_csv(X))):
        huge, empty, gappy = json.loads(json.dumps(table.summary(), allow_nan=False))["columns"]
        assert huge["mean"] == pytest.approx(0.8e308)
        assert (empty["missing"], empty["mean"], gappy["mean"]) == (3, None, 2.5)


def test_a_label_of_many_values_lists_no_classes():
    table = table_from_arrays(np.zeros((500, 1)), list(range(500)), None, LIMITS)
    assert table.summary()["classes"] == []
    with pytest.raises(TooLarge, match="MAX_CLASSES"):
        table.labels(None, LIMITS)


def test_with_no_label_the_candidates_are_listed():
    table = read(as_csv([[*HEADER[:4], "churn"], *people(150)]))
    with pytest.raises(InvalidInput, match=r"are 'churn', 'town'\.$"):
        table.labels(None, LIMITS)


@pytest.mark.parametrize(
    ("classes", "value", "index"),
    [
        ((-1, 1), "+1", 1),
        ((0, 1), "1.0", 1),
        ((False, True), "TRUE", 1),
        (("01", "1"), 1, 1),
        ((0, 1), "01", None),
        ((0, 1), True, 1),
        ((2**53, 2**53 + 1), str(2**53 + 1), 1),
    ],
)
def test_a_class_is_matched_by_its_text(classes, value, index):
    assert match_class(classes, value) == index


def test_the_reference_rows():
    rows = values(generate("fixed_covariance", None, None, None, LIMITS))
    assert len(rows) == 600
    assert rows[0] == pytest.approx([-0.11476, -0.14605, 0], abs=1e-5)
    assert rows[-1] == pytest.approx([2.13224, 1.26225, 1], abs=1e-5)


@pytest.mark.parametrize("kind", get_args(GeneratorKind))
def test_generators_follow_their_seed(kind):
    rows = values(generate(kind, 501, 7, None, LIMITS))
    assert rows == values(generate(kind, 501, 7, None, LIMITS))
    assert rows != values(generate(kind, 501, 8, None, LIMITS))


@pytest.mark.parametrize("kind", sorted({*get_args(GeneratorKind)} - {"curve", "outliers"}))
def test_generated_classes_can_be_told_apart(kind):
    rows = np.array(values(generate(kind, 501, 7, None, LIMITS)))
    distances = np.linalg.norm(rows[:, None, :2] - rows[:, :2], axis=2)
    nearest = distances.argsort(axis=1)[:, 1]
    assert (rows[nearest, 2] == rows[:, 2]).mean() > 0.85


@pytest.mark.parametrize(("noise", "spread"), [(None, 0.2), (0, 0), (3, 3)])
def test_the_curve_has_the_noise_that_was_asked_for(noise, spread):
    x, y = np.array(values(generate("curve", None, None, noise, LIMITS))).T
    assert np.std(y - np.sin(1.5 * x) - x / 3) == pytest.approx(spread, rel=0.1, abs=1e-12)


@pytest.mark.parametrize(("rows", "count"), [(2, 1), (600, 30)])
def test_outliers_are_few_and_lie_beyond_the_cloud(rows, count):
    x0, x1, labels = zip(*values(generate("outliers", rows, None, None, LIMITS)), strict=True)
    assert list(labels) == ["inlier"] * (rows - count) + ["outlier"] * count
    assert np.hypot(x0, x1)[:-count].max() < 2 <= np.hypot(x0, x1)[-count:].min()


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, marginline.data; assert not {'polars','numba','sklearn'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
