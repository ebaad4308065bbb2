"""A linear model that was trained elsewhere, as an import takes it."""

from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, RootModel, model_validator

from marginline.data import Label
from marginline.errors import InvalidInput
from marginline.schemas.bodies import TWO_POINTS, DatasetOrId, ModelExport, ModelName, Name
from marginline.schemas.params import Positive, StrictFields

_EXAMPLE: dict[str, Any] = {"weights": [[0.12, 0.16]], "bias": [-1], "classes": [0, 1]}


class PlainWeights(StrictFields):
    """A linear model, as scikit-learn's `coef_`, `intercept_` and `classes_` come."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [_EXAMPLE, _EXAMPLE | {"dataset": TWO_POINTS, "C": 1}]}
    )

    weights: list[list[float]] | list[float] = Field(
        min_length=1, description="A row for each boundary, with a weight for each feature"
    )
    bias: list[float] | float = Field(description="One for each boundary, or one for all")
    classes: list[Label] | None = Field(
        default=None,
        min_length=2,
        description="In the order that the weights follow. Left out for a regression",
    )
    features: list[Name] | None = Field(
        default=None, description="By default the dataset's columns but its label, or x0, x1, ..."
    )
    multiclass: Literal["one_against_rest", "one_against_one"] | None = Field(
        default=None,
        description="A row for each class, as LinearSVC and LogisticRegression have, or for each "
        "pair, as SVC has. Needed only for three classes, where both have three rows",
    )
    label: Name | None = Field(
        default=None, description="The column that it predicts; by default the dataset's label"
    )
    dataset: DatasetOrId = Field(
        default=None, description="The rows that it was trained on: an id, or the rows themselves"
    )
    C: Positive | None = Field(
        default=None, description="The cost that it was trained with, for `solver.excess`"
    )
    epsilon: float | None = Field(
        default=None, ge=0, description="Of a regression: the error that cost nothing; default 0"
    )
    name: ModelName | None = None

    @model_validator(mode="after")
    def _settings_apply(self) -> Self:
        if self.C is not None and self.dataset is None:
            raise InvalidInput.at("/C", "An objective is a sum over rows. Give `dataset` with C.")
        if self.classes and self.epsilon is not None:
            raise InvalidInput.at("/epsilon", "Only a regression has an epsilon. Leave it out.")
        if not self.classes and self.multiclass:
            raise InvalidInput.at("/multiclass", "Give `classes` too, or leave this out.")
        if not self.classes and self.C is not None and self.epsilon is None:
            raise InvalidInput.at(
                "/epsilon",
                "With no `classes` this is a regression, whose objective needs epsilon as well as "
                "C. By default scikit-learn's SVR has 0.1, and its LinearSVR 0.",
            )
        return self


class ModelImport(RootModel[ModelExport | PlainWeights]):
    """An exported document, or the weights of a linear model."""
