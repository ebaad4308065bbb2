"""What clients are told of a model."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, SkipValidation
from typing_extensions import TypedDict

from marginline.data import Label
from marginline.schemas.answer import Vector, Vectors, described_as
from marginline.schemas.record import Record


class ModelSeparator(TypedDict):
    """One boundary."""

    negative: Annotated[Label | None, Field(description="Null is all the other classes")]
    positive: Label
    weights: Annotated[Vector | None, Field(description="One a term; null with a kernel")]
    bias: float | None
    margin: Annotated[
        float | None,
        Field(
            description="The distance from the boundary to a margin line. Null with a kernel, "
            "where w = 0, and for a perceptron that does not separate its training rows"
        ),
    ]
    n_support: Annotated[int, Field(description="0 for a perceptron")]


class TermScaling(TypedDict):
    center: Vector
    scale: Vector


class ModelDescription(BaseModel):
    kind: Literal["svm", "perceptron"]
    label: str
    features: SkipValidation[Sequence[str]]
    units: dict[str, str] = Field(description="Of the features whose numbers had one")
    classes: list[Label]
    terms: SkipValidation[Sequence[str]] = Field(
        description="Each weight's name: a feature, or `feature=category`"
    )
    separators: SkipValidation[list[ModelSeparator]]
    scaling: SkipValidation[TermScaling | None]


class StoredModel(Record, ModelDescription):
    id: str
    name: str | None
    created_at: datetime


class TrainingHistory(BaseModel):
    model_id: str
    train_error: Vector = Field(description="After each epoch")
    validation_error: Annotated[Any, described_as(list[float | None])]
    weights: Annotated[Any, described_as(list[list[list[float]]])] = Field(
        description="[epoch][unit][term], from epoch 0"
    )
    biases: Vectors
    margins: SkipValidation[list[list[float | None]]] = Field(
        description="Null while the rows are not separated"
    )
    warnings: list[str]
