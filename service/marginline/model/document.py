"""A model as clients see it."""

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
    scaling = None if model.is_abridged else model.scorer.scaling
    return ModelDescription(
        kind=model.training.kind,
        imported=model.imported,
        task=model.head.task,
        label=model.head.label,
        features=model.encoder.columns,
        units=model.encoder.units,
        classes=list(model.head.classes),
        terms=None if model.is_abridged else model.encoder.terms,
        separators=describe_separators(model),
        threshold=describe_threshold(model),
        scaling=None if scaling is None else {"center": scaling.center, "scale": scaling.scale},
    )


def describe_separators(model: Model) -> list[ModelSeparator]:
    classes, scorer, counts = model.head.classes, model.scorer, model.training.counts()
    linear = scorer if isinstance(scorer, LinearScorer) else None
    listed = None if model.is_abridged else linear
    separators = [
        ModelSeparator(
            negative=None if negative is None else classes[negative],
            positive=None if positive is None else classes[positive],
            weights=listed and listed.weights[index],
            bias=float(linear.biases[index]) if linear else None,
            margin=model.margins[index],
            n_support=counts[index],
        )
        for index, (negative, positive) in enumerate(model.head.sides)
    ]
    if linear and model.has_text:
        for separator, weights in zip(separators, linear.weights, strict=True):
            separator["top_terms"] = top_terms(model.encoder, weights)
    return separators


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
        weights=None if model.is_abridged else every_epoch.weights,
        biases=every_epoch.biases,
        margins=[[margin or None for margin in epoch] for epoch in run.distances.tolist()],
        warnings=[] if held_out else ["There were no validation rows to measure an error on."],
    )
