from dataclasses import replace

import numpy as np
import pytest
from pydantic import TypeAdapter
from scipy.sparse import csr_array, random_array
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from marginline.arrays import is_sparse
from marginline.data import table_from_arrays
from marginline.errors import InvalidInput
from marginline.features import Encoder, Scaling, choose_features, complete_rows
from tests.data.samples import LIMITS, fitted, read

TRAINING = "age,plan,y\n20,basic,no\n,Plus,yes\n60,NA,yes\n30,basic,no\n"


def encoded(encoder, text):
    return encoder.encode(read(text, expected=encoder), None, LIMITS)[0].tolist()


def test_gaps_are_filled_and_categories_are_one_hot():
    table = read(TRAINING)
    encoder = fitted(table)
    X, warnings = encoder.encode(table, None, LIMITS)
    assert encoder.terms == ("age", "plan=basic", "plan=Plus", "plan=(missing)")
    assert X.tolist() == [[20, 1, 0, 0], [30, 0, 1, 0], [60, 0, 0, 1], [30, 1, 0, 0]]
    assert len(warnings) == 2
    assert (encoder.span("plan"), encoder.category_term("plan", " PLUS")) == (slice(1, 4), 2)
    assert complete_rows(table, encoder.features).tolist() == [True, False, False, True]


def test_only_training_rows_are_learnt_from():
    encoder = fitted(read(TRAINING), rows=np.array([0, 3]))
    assert (encoder.medians[0], encoder.categories) == (25, {"plan": ("basic",)})


def test_medians_of_large_data_are_exact():
    X = np.random.default_rng(0).normal(size=(60_000, 2))
    X[5, 0] = np.nan
    table = table_from_arrays(X, [0, 1] * 30_000, None, LIMITS)
    encoder = fitted(table)
    assert encoder.medians[0] == np.nanmedian(X[:, 0])
    assert encoder.medians[1] == np.median(X[:, 1])
    assert encoder.encode(table, None, LIMITS)[0][5, 0] == encoder.medians[0]
    assert np.isnan(table.block[5, 0])


def test_every_form_of_a_row_is_encoded_alike():
    encoder, row = fitted(read(TRAINING)), [[70, 0, 1, 0]]
    assert encoder.encode_rows([[70, "plus "]], LIMITS)[0].tolist() == row
    assert encoder.encode_rows([["70", "plus"]], LIMITS)[0].tolist() == row
    assert encoder.encode_records([{"x": [], "plan": "Plus", "Age": 70}], LIMITS)[0].tolist() == row
    for text in ("PLAN,other,age\nplus,1,70", "70,plus", "70,plus,no"):
        assert encoded(encoder, text) == row
    inline = table_from_arrays([[70, "Plus"]], ["no"], None, LIMITS)
    assert encoder.encode(inline, None, LIMITS)[0].tolist() == row


def test_a_file_with_no_header_lines_up_with_a_label_that_came_first():
    encoder = fitted(read("1,5,6\n2,7,8\n", label="x0"))
    assert encoded(encoder, "3,4") == encoded(encoder, "1,3,4") == [[3, 4]]
    with pytest.raises(InvalidInput, match="5 columns and no header"):
        encoded(encoder, "1,2,3,4,5")


def test_categories_that_look_like_numbers_keep_their_text():
    encoder = fitted(read("code,y\n01,a\n1,b\n", types={"code": "category"}))
    assert encoded(encoder, "code\n1\n01\n") == [[0, 1], [1, 0]]


def test_an_unseen_category_is_a_warning():
    X, warnings = fitted(read(TRAINING)).encode_rows([[1, "gold"]], LIMITS)
    assert X.tolist() == [[1, 0, 0, 0]]
    assert "'gold'" in warnings[0]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1]], "has 1 value, but the model has 2"),
        ([[1, True]], "'x1'.*true"),
        ([[1, "old"]], "'x1'.*'old'"),
        ([[1, None]], "missing a value in row 0"),
        ([[1, [2]]], "/X/0/1"),
        ([1, 2], "/X/0"),
        (np.array([[1, np.inf]]), "/X/0/1"),
    ],
)
def test_bad_rows_are_refused(X, message):
    with pytest.raises(InvalidInput, match=message):
        fitted(read("1,2,a\n3,4,b\n"), "error").encode_rows(X, LIMITS)


def test_a_record_that_lacks_a_feature_is_refused():
    with pytest.raises(InvalidInput, match=r"/records/1.*'plan'"):
        fitted(read(TRAINING)).encode_records([{"age": 1, "plan": "a"}, {"age": 1}], LIMITS)


def test_text_and_empty_columns_are_left_out_and_many_categories_go_sparse():
    table = read("id,a,b,y\n" + "".join(f"n{row:03},{row},,{row % 2}\n" for row in range(400)))
    names, warnings = choose_features(table, "y", None, None)
    assert (names, len(warnings)) == (["a"], 2)
    X, _ = fitted(table, features=["id", "a"]).encode(table, None, LIMITS)
    assert np.array_equal(X.toarray(), np.column_stack([np.eye(400), np.arange(400)]))


def test_an_imported_encoder_is_checked():
    encoder, adapter = fitted(read(TRAINING)), TypeAdapter(Encoder)
    assert adapter.validate_python(adapter.dump_python(encoder)).terms == encoder.terms
    for change in ({"medians": np.zeros(1)}, {"categories": {"plan": ("a", "A")}}):
        with pytest.raises(ValueError, match="must"):
            replace(encoder, **change)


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
