"""What `/explain` is asked, and what it answers."""

from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from marginline.data import Label
from marginline.schemas.queries import PredictQuery


class ExplainQuery(PredictQuery):
    to: str | None = Field(
        default=None, description="The class that the nearest record must get; by default any other"
    )
    fixed: list[str] = Field(default=[], description="A feature that may not change; repeatable")


class Contribution(TypedDict):
    feature: Annotated[str | None, Field(description="Null for all that are not listed, together")]
    value: Annotated[
        Any, Field(description="The row's. Of a text, a word; null for all the words that it lacks")
    ]
    contribution: float


Change = TypedDict("Change", {"feature": str, "from": Label | None, "to": Label | None})


class NearestRecord(TypedDict):
    record: Annotated[dict[str, Any], Field(description="Predicting it gives `label`")]
    changes: Annotated[list[Change], Field(description="Largest first")]
    size: Annotated[float, Field(description="Of the whole change, in standard deviations")]
    label: Label
    score: Annotated[float, Field(description="As the row's own: with many classes, its lead")]
    exact: Annotated[bool, Field(description="Whether no smaller change exists")]


class Explanation(TypedDict):
    label: Annotated[Label | None, Field(description="Null in a regression")]
    value: NotRequired[Annotated[float, Field(description="Of a regression: the same as `score`")]]
    runner_up: NotRequired[Annotated[Label, Field(description="With more than two classes")]]
    score: Annotated[float, Field(description="With many classes, the label's against `runner_up`")]
    distance: Annotated[
        float | None,
        Field(description="From where the label turns, in your units. Only of a linear classifier"),
    ]
    base: Annotated[float, Field(description="The score of the training mean")]
    contributions: Annotated[
        list[Contribution], Field(description="Largest first. With `base` they sum to `score`")
    ]
    nearest: NearestRecord | None
    reason: Annotated[str | None, Field(description="Why `nearest` is null, if it is")]


class Explanations(TypedDict):
    model_id: str
    method: Annotated[str, Field(description="How the contributions were found")]
    items: Annotated[list[Explanation], Field(description="One a row, in order")]
    kept: NotRequired[
        Annotated[
            dict[str, list[Label | None]],
            Field(description="The input columns that `?keep=` named"),
        ]
    ]
    warnings: list[str]
