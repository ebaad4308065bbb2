"""Row weights, against the same rows repeated."""

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array

from marginline.errors import InvalidInput
from marginline.features import Encoder, Scaling, choose_features, moments, text
from marginline.numerics.arrays import dense
from marginline.numerics.statistics import order_statistics
from tests.data.samples import LIMITS, read

TYPES = {"day": "date", "note": "text", "place": "vector"}


def every_type(random):
    def line(at):
        cells = [
            f"{random.normal():.3f}",
            random.choice(["basic", "plus"]),
            f"2024-{random.integers(1, 13):02}-{random.integers(1, 29):02}",
            " ".join(random.choice(["red", "green", "blue", "grey", "pink"], 3)),
            f'"{random.normal(size=3).tolist()}"',
        ]
        return ",".join([*(cell if random.random() < 0.85 else "" for cell in cells), str(at % 2)])

    return read("\n".join(["size,plan,day,note,place,y", *map(line, range(40))]), types=TYPES)


@pytest.mark.parametrize("method", ["auto", "standard", "minmax"])
@pytest.mark.parametrize("seed", range(4))
def test_a_weight_of_two_is_the_row_twice(seed, method, monkeypatch):
    monkeypatch.setattr(text, "MOST_TERMS", 12)
    random = np.random.default_rng(seed)
    table, rows, counts = every_type(random), np.arange(5, 40), random.integers(1, 6, 35)

    def learnt(rows, weights):
        encoder = Encoder.learn(table, "y", np.arange(5), rows, "impute", weights)
        scaling = encoder.scaling(encoder.encode(table, rows, LIMITS).X, method, weights)
        X = dense(encoder.encode(table, None, LIMITS).X)
        return encoder, np.vstack([X, scaling.center, scaling.scale])

    encoder, weighted = learnt(rows, counts.astype(float))
    oracle, repeated = learnt(np.repeat(rows, counts), None)
    assert [each.type for each in encoder.features] == ["number", "category", *TYPES.values()]
    assert encoder.terms == oracle.terms
    np.testing.assert_allclose(weighted, repeated, atol=1e-12)


@pytest.mark.parametrize("unit", [1.0, 0.1, 1e-9])
@pytest.mark.parametrize("rows", [1, 2, 7, 100])
def test_weighted_medians_agree_with_numpy(rows, unit):
    random = np.random.default_rng(rows)
    X = random.normal(size=(rows, 60)).clip(np.linspace(-2, 0.5, 60).clip(max=0))
    counts, with_gaps = random.integers(1, 4, rows), X.copy()
    with_gaps[1:][random.random((rows - 1, 60)) < 0.3] = np.nan
    for matrix in (X, csr_array(X), with_gaps):
        repeated = np.repeat(dense(matrix), counts, axis=0)
        expected = [each(repeated, axis=0) for each in (np.nanmin, np.nanmedian, np.nanmax)]
        np.testing.assert_array_equal(order_statistics(matrix, counts * unit), expected)
    assert not order_statistics(np.full((rows, 1), np.nan), counts * unit).any()


@pytest.mark.parametrize("width", [20, 3000])
def test_weighted_scaling_of_sparse_rows(width):
    X = random_array((30, width), density=0.3, format="csr", rng=0)
    counts = np.random.default_rng(0).integers(1, 5, 30)
    repeated, weights = X[np.repeat(np.arange(30), counts)], counts / 10
    for ours, expected in [
        (Scaling.fit(X, "standard", weights), Scaling.fit(repeated, "standard")),
        (Scaling.by_one_factor(X, weights), Scaling.by_one_factor(repeated)),
    ]:
        np.testing.assert_allclose([ours.center, ours.scale], [expected.center, expected.scale])


def test_a_text_in_every_row_may_have_any_weights():
    table = read(
        "note,y\n" + "".join(f"hello w{at},{at % 2}\n" for at in range(200)), types={"note": "text"}
    )
    for seed in range(10):
        weights = np.random.default_rng(seed).random(200)
        encoder = Encoder.learn(table, "y", np.array([0]), None, "impute", weights)
        assert encoder.features[0].rarities[0] == pytest.approx(1)


def test_reserved_columns_are_never_features():
    table = read(
        "id,day,a,y\n" + "".join(f"{n},2024-01-{n:02},{n % 7},{n % 2}\n" for n in range(1, 30))
    )
    labels = table.labels("y", LIMITS)
    positions, left_out, warnings = choose_features(table, labels, reserved=["id", "day"])
    assert (positions.tolist(), left_out, warnings) == ([2], {}, [])
    for field in ("features", "include"):
        with pytest.raises(InvalidInput, match=r"day.*cannot be a feature"):
            choose_features(table, labels, reserved=["day"], **{field: ["day"]})


def test_moments_are_numbers_or_seconds_with_their_gaps():
    table = read("n,day,plan,y\n1.5,1970-01-02,a,0\n,,b,1\n3,1970-01-03,a,0\n")
    np.testing.assert_array_equal(moments(table, 0, None), [1.5, np.nan, 3])
    np.testing.assert_array_equal(moments(table, 1, np.array([1, 2])), [np.nan, 2 * 86_400])
    with pytest.raises(InvalidInput, match="not one of numbers or dates"):
        moments(table, 2, None)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [([*map(str, range(40)), "ten"], "ten"), (["01/02/2024", "03/04/2024"], "day or the month")],
)
def test_moments_refuse_what_features_do(cells, cause):
    with pytest.raises(InvalidInput, match=cause):
        moments(read("t,y\n" + "".join(f"{cell},1\n" for cell in cells)), 0, None)
