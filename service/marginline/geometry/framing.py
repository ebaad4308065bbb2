"""Views are turned and framed to suit a model's sample. An imported model may have none."""

from dataclasses import replace

import numpy as np

from marginline.model import Model, Rows

_STAND_INS = 200
_MOST_CELLS = 1_000_000


def framed(model: Model) -> Model:
    """The model, with made-up rows in place of a sample that it lacks. They are never shown."""
    if len(model.sample.numbers):
        return model
    classes = len(model.head.classes)
    if model.support and len(model.support.rows.numbers) > classes:
        X = model.support.rows.X[: _STAND_INS + classes]
    else:
        count = min(_MOST_CELLS // model.encoder.width, _STAND_INS) + classes + 2
        # Each cell is its term's least or greatest value, as often as gives the term's mean.
        mean, low, high = model.extent.mean, model.extent.minimum, model.extent.maximum
        chances = np.random.default_rng(0).random((count, len(mean)))
        X = np.where(low + chances * (high - low) < mean, high, low)
    codes, scores, _ = model.predict(X, probabilities=False)
    codes[:classes] = np.arange(classes)  # so that a view of any class has a row
    numbers = np.arange(len(codes))
    return replace(model, sample=Rows(numbers, X, codes, numbers < 0, None if classes else scores))
