"""Platt's sigmoids, which turn an SVM's scores into probabilities, fitted to held-out rows."""

import numpy as np

from marginline.learn.scored import Scored, own_separators
from marginline.learn.split import by_class
from marginline.model.heads import Head
from marginline.model.heads.calibration import Calibration


def calibration(head: Head, held_out: Scored) -> Calibration:
    """Class weights play no part: a probability is of the rows as they come."""
    from marginline.solvers.sigmoid import fit_sigmoid

    assert held_out.own_scores is not None
    own, members = own_separators(head).tolist(), by_class(held_out.codes, len(head.classes))
    weights = np.ones(len(held_out.codes)) if held_out.weights is None else held_out.weights
    sigmoids = []
    for index, sides in enumerate(head.sides):
        codes = [code for code in sides if code is not None]
        rows = np.concatenate([members[code] for code in codes])
        scores = [held_out.own_scores[members[code], own[code].index(index)] for code in codes]
        is_positive = held_out.codes[rows] == sides.positive
        sigmoids.append(fit_sigmoid(np.concatenate(scores), is_positive, weights[rows]))
    return Calibration(*np.array(sigmoids).T.copy())
