"""Whether the parts of an imported model agree, so that nothing later can trip on them."""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marginline.errors import InvalidInput
from marginline.limits import Limits
from marginline.model.fitted import Model, in_user_units
from marginline.model.parts import ROLES, History, Rows
from marginline.numerics.arrays import Ints, is_sparse


def check(model: Model, limits: Limits) -> None:
    terms = len(model.encoder.terms)
    limits.check("max_classes", len(model.classes), "classes")
    limits.check("max_features", terms, "terms")
    _require(terms > 0, "encoder", "at least one feature")
    _check_classes(model)
    _check_separators(model)
    _check_rows(model.sample, "sample", model, limits)
    for name, vector in vars(model.extent).items():
        _shape(vector, (terms,), f"extent/{name}")
    _require((model.extent.minimum <= model.extent.maximum).all(), "extent", "minimum <= maximum")
    if model.scaling is not None:
        _shape(model.scaling.center, (terms,), "scaling/center")
    if model.kind == "svm":
        _check_support(model, limits)
    else:
        _require(model.kernel is None and model.support is None, "kind", "no kernel or support")
        _check_history(model.history, model, limits)
    _check_scores(model)


def _check_classes(model: Model) -> None:
    classes: tuple[Any, ...] = model.classes
    _require(len(classes) >= 2, "classes", "two or more")
    _require(len({type(label) for label in classes}) == 1, "classes", "labels of one type")
    _require(list(classes) == sorted(set(classes)), "classes", "distinct labels, sorted")


def _check_separators(model: Model) -> None:
    count = len(model.classes)
    expected: list[tuple[int | None, int]] = list(combinations(range(count), 2))
    if model.kind == "perceptron" and count > 2:
        expected = [(None, code) for code in range(count)]
    found = [(each.negative, each.positive) for each in model.separators]
    _require(found == expected, "separators", f"the {len(expected)} of these classes, in order")
    _shape(model.biases, (len(found),), "biases")
    _require((model.weights is None) != (model.kernel is None), "weights", "weights or a kernel")
    if model.weights is not None:
        _shape(model.weights, (len(found), len(model.encoder.terms)), "weights")
    vectors = model.support.codes.size if model.support else 0
    for index, each in enumerate(model.separators):
        place, listed = f"separators/{index}", (each.members.size,)
        _indexes(each.members, listed, vectors, f"{place}/members")
        _indexes(each.roles, listed, len(ROLES), f"{place}/roles")
        _shape(each.alpha, listed, f"{place}/alpha")
        _require(listed[0] <= each.n_support <= 2**53, f"{place}/n_support", "a count of them all")


def _check_support(model: Model, limits: Limits) -> None:
    _require(model.history is None, "history", "none for an SVM")
    _require(model.support is not None, "support", "support vectors for an SVM")
    assert model.support is not None
    _check_rows(model.support, "support", model, limits)


def _check_rows(rows: Rows, place: str, model: Model, limits: Limits) -> None:
    count = rows.codes.size
    limits.check("max_rows", count, "rows")
    _require(count > 0, place, "at least one row")
    _indexes(rows.codes, (count,), len(model.classes), f"{place}/codes")
    _indexes(rows.numbers, (count,), 2**53, f"{place}/numbers")
    _shape(rows.held_out, (count,), f"{place}/held_out")
    _shape(rows.X, (count, len(model.encoder.terms)), f"{place}/X")
    if is_sparse(rows.X):
        _require(rows.X.has_canonical_format, f"{place}/X", "each row's indices in rising order")


def _check_history(run: History | None, model: Model, limits: Limits) -> None:
    _require(run is not None, "history", "a history for a perceptron")
    assert run is not None
    epochs, units = run.train_error.size, len(model.separators)
    limits.check("max_epochs", epochs, "epochs")
    _require(epochs > 0, "history", "at least one epoch")
    _shape(run.train_error, (epochs,), "history/train_error")
    _shape(
        run.validation_error, (run.validation_error.size and epochs,), "history/validation_error"
    )
    _shape(run.weights, (epochs + 1, units, len(model.encoder.terms) + 1), "history/weights")
    _shape(run.margins, (epochs + 1, units), "history/margins")
    _require((run.margins >= 0).all(), "history/margins", "no negative distance")
    with np.errstate(all="ignore"):
        weights, biases = in_user_units(run.weights, model.scaling)
    _require(np.isfinite(weights).all() and np.isfinite(biases).all(), "history", "finite weights")


def _check_scores(model: Model) -> None:
    with np.errstate(all="ignore"):
        widths = [2 * (margin or 0) for margin in model.margins]
        finite = np.isfinite(model.scores(model.sample.X)).all() and np.isfinite(widths).all()
    _require(finite, "weights", "finite margins, and finite scores on the model's own rows")


def _indexes(array: Ints, shape: tuple[int, ...], bound: int, place: str) -> None:
    _shape(array, shape, place)
    _require(((array >= 0) & (array < bound)).all(), place, f"indexes from 0 and below {bound}")


def _shape(array: NDArray[Any], shape: tuple[int, ...], place: str) -> None:
    _require(array.shape == shape, place, f"the shape {shape}, not {array.shape}")


def _require(holds: bool | np.bool_, place: str, expected: str) -> None:
    if not holds:
        raise InvalidInput.at(f"/model/{place}", f"Expected {expected}.")
