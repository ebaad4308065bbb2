"""The probabilities of `model.heads`, as ONNX nodes. The methods are explained there."""

import numpy as np

from marginline.export.onnx_graph import Tensor
from marginline.model.heads.calibration import SUREST
from marginline.model.heads.classifiers import Binary, Classifier, OneAgainstOne
from marginline.model.heads.probabilities import LEAD, LEAST_CHANCE


def probabilities(head: Classifier, separator_scores: Tensor, codes: Tensor) -> Tensor:
    log_odds, classes = separator_scores, len(head.classes)
    if calibration := head.calibration:
        log_odds = log_odds * calibration.slopes + calibration.offsets
        log_odds = _clipped(log_odds, -SUREST, SUREST)
    log_chances = _log_logistic(log_odds)
    if isinstance(head, Binary):
        return _on_the_side_of(log_chances.then("Exp"), codes, head.threshold_probability)
    if isinstance(head, OneAgainstOne):
        return _with_label_on_top(_coupled(log_chances.then("Exp"), classes), codes, classes)
    return _with_label_on_top(log_chances.then("Softmax"), codes, classes)


def _clipped(values: Tensor, low: float, high: float) -> Tensor:
    return values.then("Max", low).then("Min", high)


def _log_logistic(log_odds: Tensor) -> Tensor:
    return log_odds.then("Min", 0.0) - (abs(log_odds).then("Neg").then("Exp") + 1).then("Log")


def _on_the_side_of(chances: Tensor, codes: Tensor, bar: float) -> Tensor:
    above, below = chances.then("Max", np.nextafter(bar, 1)), chances.then("Min", bar)
    return codes.then("Equal", 1.0).then("Where", above, below)


def _coupled(later_wins: Tensor, classes: int) -> Tensor:
    later_wins = _clipped(later_wins, LEAST_CHANCE, 1 - LEAST_CHANCE)
    chances = later_wins.graph.joined([later_wins, 1 - later_wins, later_wins.take([0]) * 0])
    earlier, later = np.triu_indices(classes, 1)
    places = np.full((classes, classes), 2 * len(later))
    places[later, earlier], places[earlier, later] = np.arange(2 * len(later)).reshape(2, -1)
    beats, loses = chances.take(places), chances.take(places.T)
    system = 1 - beats * loses + (loses * loses).sum() * np.eye(classes)
    solutions = _solved_for_ones(system, classes)
    return solutions / solutions.sum()


def _solved_for_ones(system: Tensor, size: int) -> Tensor:
    """By Gauss and Jordan, as ONNX has no solver. A positive definite matrix needs no pivoting."""
    augmented = system.then("Pad", [0, 0, 0, 0, 0, 1], 1.0)
    for at, unit in enumerate(np.eye(size)):
        row, column = augmented.take([at], axis=1), augmented.take([at], axis=2)
        augmented -= (column - unit[:, None]) * (row / row.take([at], axis=2))
    return augmented.take(size, axis=2)


def _with_label_on_top(chances: Tensor, codes: Tensor, classes: int) -> Tensor:
    is_label = codes.then("Equal", np.arange(classes, dtype=np.float64))
    own = chances.then("GatherElements", codes.as_integers(), axis=1)
    rivals = is_label.then("Where", 0.0, chances)
    highest = rivals.then("TopK", [classes - 1])
    means = (highest.then("CumSum", 1) + own) / np.arange(2.0, classes + 1)
    pooled = rivals.then("Min", means.then("ReduceMax", [1]) * (1 - LEAD))
    agreeing = is_label.then("Where", 1 - pooled.sum(), pooled)
    return own.then("Greater", highest.take([0])).then("Where", chances, agreeing)
