"""The query that all geometry and pictures share."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

PlaneKind = Literal["features", "normal", "score"]


class ViewQuery(BaseModel):
    """A plane, and a window on it."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    plane: PlaneKind | None = Field(
        default=None,
        description="`features`: a slice along two numeric features. `normal`: x is the signed "
        "distance from one linear boundary, and y the direction of greatest spread along it. "
        "`score`: x is the score of one separator, and y the direction of greatest spread, or a "
        "regression's label. By default: the model's own features if they fit on the axes, else "
        "`normal` where it applies, else the two features that best part the classes. `score` "
        "stands in where those show no boundary, and for a regression.",
    )
    x: str | None = Field(default=None, description="The numeric feature on the x axis.")
    y: str | None = Field(
        default=None,
        description="The numeric feature on the y axis. By default a regression shows its label.",
    )
    at: list[str] = Field(
        default_factory=list,
        description="`name:value`, repeatable: where a slice holds another feature. "
        "By default at its training mean, or its most common category.",
    )
    x_min: float | None = Field(default=None, description="Left edge; by default from the data.")
    x_max: float | None = Field(default=None, description="Right edge; by default from the data.")
    y_min: float | None = Field(default=None, description="Lower edge; by default from the data.")
    y_max: float | None = Field(default=None, description="Upper edge; by default from the data.")
    classes: list[str] = Field(
        default_factory=list,
        alias="class",
        description="Repeatable: only the separators between these classes, and their rows. "
        "One class alone gives every separator that it is part of.",
    )
    epoch: int | None = Field(
        default=None,
        ge=0,
        description="A perceptron as it stood after this many epochs; 0 is before training.",
    )
    resolution: int = Field(
        default=100, ge=2, description="Grid points on an axis, for surfaces and curved lines."
    )
