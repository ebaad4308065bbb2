"""What clients are told of a model."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired

from pydantic import BaseModel, ConfigDict, Field, SkipValidation, with_config
from typing_extensions import TypedDict

from marginline.data import Label
from marginline.schemas.answer import Vector, Vectors, described_as
from marginline.schemas.params import TaskName
from marginline.schemas.record import Record, Solver


class TermWeight(TypedDict):
    term: str
    weight: float


class SeparatorWeight(TermWeight):
    separator: Annotated[int, Field(description="An index into the model's `separators`")]


class WeightPage(BaseModel):
    model_id: str
    items: list[SeparatorWeight]
    next: str | None = Field(description="The cursor of the next page; null on the last")


def _top_terms_may_be_absent(schema: dict[str, Any]) -> None:
    """Within a stored model, Pydantic would describe every key as required."""
    schema["required"] = [key for key in schema["required"] if key != "top_terms"]


@with_config(ConfigDict(json_schema_extra=_top_terms_may_be_absent))
class ModelSeparator(TypedDict):
    """One boundary."""

    negative: Annotated[Label | None, Field(description="Null is all the other classes")]
    positive: Annotated[Label | None, Field(description="Null for a regression")]
    weights: Annotated[
        Vector | None, Field(description="One a term; null with a kernel, and where `terms` is")
    ]
    top_terms: NotRequired[
        Annotated[
            list[TermWeight],
            Field(description="Of a linear model with a text feature: the 20 largest weights"),
        ]
    ]
    bias: float | None
    margin: Annotated[
        float | None,
        Field(
            description="The distance from the boundary to a margin line. Null with a kernel, "
            "where w = 0, and for a perceptron that does not separate its training rows. "
            "For a regression it is `epsilon`"
        ),
    ]
    n_support: Annotated[int, Field(description="0 for a perceptron")]


class ModelThreshold(TypedDict):
    """A row gets the later of two classes exactly when it is above these."""

    score: float
    probability: Annotated[float | None, Field(description="Null if the model gives none")]


class TermScaling(TypedDict):
    center: Vector
    scale: Vector


class ModelDescription(BaseModel):
    kind: Literal["svm", "perceptron"]
    imported: bool = Field(description="Whether it came through an import, and not from a fit here")
    task: TaskName
    label: str | None = Field(description="Null for a novelty model whose dataset had none")
    features: SkipValidation[Sequence[str]]
    units: dict[str, str] = Field(description="Of the features whose numbers had one")
    classes: list[Label] = Field(description="Empty for a regression")
    terms: SkipValidation[Sequence[str] | None] = Field(
        description="Each weight's name, such as a feature or `feature=category`. Null for a model "
        "with a text feature and over 10,000 terms, whose `/weights` lists them"
    )
    separators: SkipValidation[list[ModelSeparator]]
    threshold: ModelThreshold | None = Field(description="Of a classifier of two classes")
    scaling: SkipValidation[TermScaling | None] = Field(
        description="Null with no scaling, and where `terms` is"
    )


class ModelSolver(Solver):
    excess: float | None = Field(
        default=None,
        description="Of weights that were imported with `C`: the share by which `objective` is "
        "above the true optimum",
    )


class StoredModel(Record, ModelDescription):
    solver: ModelSolver
    id: str
    name: str | None
    created_at: datetime


class TrainingHistory(BaseModel):
    model_id: str
    train_error: Vector = Field(description="After each epoch")
    validation_error: Annotated[Any, described_as(list[float | None])]
    weights: Annotated[Any, described_as(list[list[list[float]]] | None)] = Field(
        description="[epoch][unit][term], from epoch 0. Null where the model's `terms` are"
    )
    biases: Vectors
    margins: SkipValidation[list[list[float | None]]] = Field(
        description="Null while the rows are not separated"
    )
    warnings: list[str]
