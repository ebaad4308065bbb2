"""The request and the answer of a ranking."""

from typing import Annotated, Literal, NotRequired, Self

from pydantic import ConfigDict, Field, model_validator
from typing_extensions import TypedDict

from marginline.data import Label
from marginline.errors import InvalidInput
from marginline.schemas.bodies import TWO_POINTS, Cells, Predict
from marginline.schemas.queries import EvaluateQuery, PredictQuery


class RankQuery(PredictQuery, EvaluateQuery):
    order: Literal["uncertain", "wrong"] = Field(
        default="uncertain",
        description="Nearest the boundary first, or furthest on the wrong side of it",
    )
    limit: int = Field(default=100, ge=1, le=10_000)


class Rank(Predict):
    """One of `X`, `records` and `dataset`. For `order=wrong` the rows need their labels."""

    model_config = ConfigDict(json_schema_extra={"examples": [TWO_POINTS]})

    y: Cells = Field(default=None, description="A label for each row of `X`")
    label: str | None = Field(
        default=None, description="The key of `records` that is the label, if not the model's"
    )

    @model_validator(mode="after")
    def _labels_fit_the_rows(self) -> Self:
        if self.y is not None and self.X is None:
            raise InvalidInput.at("/y", "`y` labels the rows of X, and there is none.")
        if self.label is not None and self.records is None:
            raise InvalidInput.at("/label", "`label` names a key of records, and there are none.")
        return self


class RankedLabel(TypedDict):
    row: Annotated[int, Field(description="Counted from 0, as predict's results are")]
    label: Annotated[Label, Field(description="As predict gives it")]
    score: Annotated[float | list[float], Field(description="As predict gives it")]
    actual: NotRequired[Annotated[Label, Field(description="For `wrong`: the row's own label")]]
    lead: Annotated[
        float,
        Field(
            description="The score by which `label`, or for `wrong` `actual`, is ahead of its "
            "nearest rival. The lowest comes first"
        ),
    ]


class RankedValue(TypedDict):
    row: Annotated[int, Field(description="Counted from 0, as predict's results are")]
    value: Annotated[float, Field(description="As predict gives it")]
    actual: Annotated[float, Field(description="The row's own label")]
    residual: Annotated[float, Field(description="`actual` less `value`; the largest first")]


class RankedRows(TypedDict):
    model_id: str
    order: Literal["uncertain", "wrong"]
    total: Annotated[int, Field(description="How many items there would be with no `limit`")]
    items: list[RankedLabel] | list[RankedValue]
    kept: NotRequired[
        Annotated[
            dict[str, list[Label | None]],
            Field(description="The input columns that `?keep=` named, with a cell for each item"),
        ]
    ]
    warnings: list[str]
