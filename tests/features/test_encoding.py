from dataclasses import replace

import numpy as np
import pytest
from pydantic import TypeAdapter
from scipy.sparse import csr_array, random_array
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from marginline.data import table_from_arrays
from marginline.errors import InvalidInput
from marginline.features import Encoder, Scaling, choose_features, complete_rows
from marginline.numerics.arrays import is_sparse
from marginline.numerics.statistics import order_statistics
from tests.data.samples import LIMITS, encode_new, fitted, read

TRAINING = "age,plan,y\n20,basic,no\n,Plus,yes\n60,NA,yes\n30,basic,no\n"


def encoded(encoder, text):
    return encode_new(encoder, read(text, expected=encoder))[0].tolist()


def test_gaps_are_filled_and_categories_are_one_hot():
    table = read(TRAINING)
    encoder = fitted(table)
    X, warnings = encoder.encode(table, None, LIMITS)
    assert encoder.terms == ("age", "plan=basic", "plan=Plus", "plan=(missing)")
    assert X.tolist() == [[20, 1, 0, 0], [30, 0, 1, 0], [60, 0, 0, 1], [30, 1, 0, 0]]
    assert len(warnings) == 2
    plan, span = encoder.categories["plan"]
    assert (span, plan.term_of(" PLUS")) == (slice(1, 4), 1)
    assert complete_rows(table, encoder.source.positions).tolist() == [True, False, False, True]


def test_only_training_rows_are_learnt_from():
    encoder = fitted(read(TRAINING), rows=np.array([0, 3]))
    assert (encoder.features[0].medians[0], encoder.terms) == (25, ("age", "plan=basic"))


def test_medians_of_large_data_are_exact():
    X = np.random.default_rng(0).normal(size=(60_000, 2))
    X[5, 0] = np.nan
    table = table_from_arrays(X, [0, 1] * 30_000, None, LIMITS)
    encoder = fitted(table)
    assert encoder.features[0].medians[0] == np.nanmedian(X[:, 0])
    assert encoder.features[0].medians[1] == np.median(X[:, 1])
    assert encoder.encode(table, None, LIMITS)[0][5, 0] == encoder.features[0].medians[0]
    assert np.isnan(table.block[5, 0])


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("rows", [1, 2, 7, 100])
def test_order_statistics_agree_with_numpy(form, rows):
    X = np.random.default_rng(rows).normal(size=(rows, 30)).clip(np.linspace(-2, 0, 30))
    expected = [X.min(axis=0), np.median(X, axis=0), X.max(axis=0)]
    np.testing.assert_array_equal(order_statistics(form(X)), expected)


@pytest.mark.parametrize("rows", [2, 3, 1200, 1201])
def test_order_statistics_pass_over_gaps(rows):
    random = np.random.default_rng(rows)
    X = random.normal(size=(rows, 30))
    X[1:][random.random((rows - 1, 30)) < np.linspace(-0.5, 1, 30)] = np.nan
    expected = [np.nanmin(X, axis=0), np.nanmedian(X, axis=0), np.nanmax(X, axis=0)]
    np.testing.assert_array_equal(order_statistics(X), expected)
    assert not order_statistics(np.full((rows, 1), np.nan)).any()


def test_a_file_with_no_header_lines_up_with_a_label_that_came_first():
    encoder = fitted(read("1,5,6\n2,7,8\n", label="x0"))
    assert encoded(encoder, "3,4") == encoded(encoder, "1,3,4") == [[3, 4]]
    with pytest.raises(InvalidInput, match="5 columns and no header"):
        encoded(encoder, "1,2,3,4,5")


def test_categories_that_look_like_numbers_keep_their_text():
    encoder = fitted(read("code,y\n01,a\n1,b\n", types={"code": "category"}))
    assert encoded(encoder, "code\n1\n01\n") == [[0, 1], [1, 0]]


def test_codes_and_empty_columns_are_left_out_and_many_categories_go_sparse():
    table = read("id,a,b,y\n" + "".join(f"n{row:03},{row},,{row % 2}\n" for row in range(400)))
    positions, left_out, warnings = choose_features(table, table.labels("y", LIMITS))
    assert (positions.tolist(), left_out, len(warnings)) == ([1], {"identifier": ["id"]}, 1)
    X, _ = fitted(table, features=["id", "a"]).encode(table, None, LIMITS)
    assert np.array_equal(X.toarray(), np.column_stack([np.eye(400), np.arange(400)]))


def test_an_imported_encoder_is_checked():
    encoder, adapter = fitted(read(TRAINING)), TypeAdapter(Encoder)
    assert adapter.validate_python(adapter.dump_python(encoder)).terms == encoder.terms
    age, plan = encoder.features
    for part, change in ((age, {"medians": np.zeros(2)}), (plan, {"values": ("a", "A")})):
        with pytest.raises(ValueError, match="must"):
            replace(part, **change)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize(
    ("method", "oracle"), [("standard", StandardScaler()), ("minmax", MinMaxScaler((-1, 1)))]
)
def test_scaling_agrees_with_scikit_learn(form, method, oracle):
    X = np.random.default_rng(0).normal(size=(30_001, 3)).clip(0) * [1e-6, 1, 1e6] + [0, 1e3, 0]
    scaled = Scaling.fit(form(X), method).apply(form(X))
    np.testing.assert_allclose(scaled, oracle.fit_transform(X), atol=1e-9)


@pytest.mark.parametrize("method", ["standard", "minmax"])
def test_scaling_of_constant_tiny_and_huge_columns(method):
    X = np.array([[0.1, 1e-20, 1e-200, -1e308], [0.1, 3e-20, 3e-200, 1e308]] * 3)
    scaling = Scaling.fit(X, method)
    np.testing.assert_allclose(scaling.apply(X[:2]), [[0, -1, -1, -1], [0, 1, 1, 1]])
    assert scaling.apply(X + np.array([0.1, 0, 0, 0]))[0, 0] == pytest.approx(0.1)
    with pytest.raises(InvalidInput, match="too far"):
        scaling.apply(np.full((1, 4), 1e308))


def test_wide_sparse_data_is_scaled_without_shifting():
    X = random_array((50, 5000), density=0.1, format="csr", rng=0)
    scaled = Scaling.fit(X, "standard").apply(X)
    assert is_sparse(scaled)
    expected = StandardScaler(with_mean=False).fit_transform(X)
    np.testing.assert_allclose(scaled.toarray(), expected.toarray())
