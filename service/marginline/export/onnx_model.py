"""A model as an ONNX file, with the kernels that only this format has."""

from importlib.metadata import version

import numpy as np
from onnx import helper

from marginline.data.names import output_name
from marginline.export import parts
from marginline.export.onnx_graph import OPSET, OnnxGraph, Tensor
from marginline.export.onnx_probabilities import probabilities
from marginline.model import KernelScorer, LinearScorer, Model, Scorer
from marginline.model.heads import Head
from marginline.model.heads.classifiers import Classifier
from marginline.numerics.arrays import Floats, dense
from marginline.schemas.answer import to_json

MOST_COLUMNS = 20_000
MOST_NUMBERS = 50_000_000

# Past this gamma |v|², the rounding of |x|² + |v|² - 2 x·v would show in the scores.
_FAR = 1e3


def to_onnx(model: Model) -> bytes:
    columns = model.encoder.columns
    parts.require_at_most(MOST_COLUMNS, len(columns), "columns")
    graph = OnnxGraph(columns)
    X = parts.terms(model.encoder, graph)
    _add_outputs(graph, model.head, _separator_scores(model.scorer, X), columns)
    file = helper.make_model_gen_version(
        graph.finished(),
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="marginline",
        producer_version=version("marginline"),
    )
    helper.set_model_props(file, {"classes": to_json(model.head.classes).decode()})
    return bytes(file.SerializeToString())


def _add_outputs(
    graph: OnnxGraph, head: Head, separator_scores: Tensor, columns: tuple[str, ...]
) -> None:
    names = {each: output_name(each, columns) for each in head.outputs}
    scores = parts.scores(head, separator_scores)
    width = 1 if len(head.sides) == 1 else len(head.classes)
    if "value" in names:
        graph.output(names["value"], scores, 0.0, width)
        return
    codes = parts.codes(head, scores)
    # A label cannot be NaN, so a row with no score asks for one that is not there: an error.
    has_no_score = (scores * 0).sum().then("IsNaN")
    labels = has_no_score.then("Where", float(len(head.classes)), codes).pick(head.classes)
    graph.output(names["label"], labels, head.classes[0], 1)
    graph.output(names["score"], scores, 0.0, width)
    if isinstance(head, Classifier) and head.has_probabilities:
        graph.output(names["probability"], probabilities(head, separator_scores, codes), 0.0, width)


def _separator_scores(scorer: Scorer, X: Tensor) -> Tensor:
    if isinstance(scorer, LinearScorer):
        return parts.linear_scores(scorer, X, MOST_NUMBERS)
    count, terms = scorer.vectors.shape
    size = count * (terms + len(scorer.biases))
    parts.require_at_most(MOST_NUMBERS, size, "numbers for support vectors")
    return _kernel_values(scorer, X) @ dense(scorer.coefficients).T + scorer.biases


def _kernel_values(scorer: KernelScorer, X: Tensor) -> Tensor:
    kernel, vectors = scorer.kernel, dense(scorer.scaled(scorer.vectors))
    if scorer.scaling:
        X = (X - scorer.scaling.center) / scorer.scaling.scale
    if kernel.name == "poly":
        return (X @ vectors.T * kernel.gamma + kernel.coef0).then("Pow", float(kernel.degree))
    return _rbf_exponents(X, vectors, kernel.gamma).then("Exp")


def _rbf_exponents(X: Tensor, vectors: Floats, gamma: float) -> Tensor:
    """By one matrix product, but for the terms that reach too far, which are subtracted."""
    middle = np.median(vectors, axis=0)
    is_far = gamma * ((vectors - middle) ** 2).max(axis=0) > _FAR
    near, near_vectors = (X - middle) * ~is_far, (vectors - middle) * ~is_far
    # The squares go into the product too, as every later step is a pass over all its values.
    squares = (near * near).sum()
    rows = X.graph.joined([near, squares, squares * 0 + 1])
    columns = [-2 * near_vectors.T, np.ones(len(vectors)), (near_vectors**2).sum(axis=1)]
    exponents: Tensor = rows @ (-gamma * np.vstack(columns))
    for term in np.flatnonzero(is_far):
        differences: Tensor = X.take([term]) - vectors[:, term]
        exponents -= differences * differences * gamma
    return exponents
