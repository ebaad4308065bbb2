"""A model as clients see it."""

from collections.abc import Iterable

from marginline.errors import InvalidInput
from marginline.model.fitted import Model
from marginline.model.heads.classifiers import Binary
from marginline.model.scorers import LinearScorer
from marginline.model.weights import top_terms
from marginline.schemas.model import (
    ModelDescription,
    ModelSeparator,
    ModelThreshold,
    TrainingHistory,
)


def describe(model: Model) -> ModelDescription:
    scaling = None if model.encoder.is_abridged else model.scorer.scaling
    return ModelDescription(
        kind=model.training.kind,
        imported=model.imported,
        task=model.head.task,
        label=model.head.label,
        features=model.encoder.columns,
        units=model.encoder.units,
        classes=list(model.head.classes),
        terms=None if model.encoder.is_abridged else model.encoder.terms,
        separators=describe_separators(model, range(len(model.head.sides))),
        threshold=describe_threshold(model),
        scaling=None if scaling is None else {"center": scaling.center, "scale": scaling.scale},
    )


def describe_separators(model: Model, indexes: Iterable[int]) -> list[ModelSeparator]:
    head, scorer, counts = model.head, model.scorer, model.training.counts()
    linear = scorer if isinstance(scorer, LinearScorer) else None
    listed, has_text = None if model.encoder.is_abridged else linear, model.encoder.has_text

    def described(index: int) -> ModelSeparator:
        negative, positive = head.sides[index]
        separator = ModelSeparator(
            negative=None if negative is None else head.classes[negative],
            positive=None if positive is None else head.classes[positive],
            weights=listed and listed.weights_of(index),
            bias=float(linear.biases[index]) if linear else None,
            margin=model.margins[index],
            n_support=counts[index],
        )
        if linear and has_text:
            separator["top_terms"] = top_terms(model.encoder, linear, index)
        return separator

    return list(map(described, indexes))


def describe_threshold(model: Model) -> ModelThreshold | None:
    if not isinstance(head := model.head, Binary):
        return None
    probability = head.threshold_probability if head.has_probabilities else None
    return ModelThreshold(score=head.threshold, probability=probability)


def describe_history(model: Model, model_id: str) -> TrainingHistory:
    if (run := model.history) is None:
        raise InvalidInput("Only a perceptron has a history; this model is an SVM.")
    every_epoch = LinearScorer.unscaled(run.weights, model.scorer.scaling)
    held_out = len(run.validation_error) > 0
    return TrainingHistory(
        model_id=model_id,
        train_error=run.train_error,
        validation_error=run.validation_error if held_out else [None] * run.epochs,
        weights=None if model.encoder.is_abridged else every_epoch.weights,
        biases=every_epoch.biases,
        margins=[[margin or None for margin in epoch] for epoch in run.distances.tolist()],
        warnings=[] if held_out else ["There were no validation rows to measure an error on."],
    )
