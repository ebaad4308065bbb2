"""The settings of a fit: their ranges, defaults and meanings, declared once."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from marginline.errors import InvalidInput

Positive = Annotated[float, Field(gt=0)]
Gamma = Positive | Literal["scale"]
Scale = Literal["none", "auto", "standard", "minmax"]


class Params(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, frozen=True)

    route: ClassVar[str]  # where a request with these settings goes

    label: str | None = Field(
        default=None, description="The column to predict; by default the dataset's label"
    )
    features: list[str] | None = Field(
        default=None, min_length=1, description="By default every other usable column"
    )
    include: list[str] | None = Field(
        default=None, description="Columns to use though they would be left out, such as an id"
    )
    exclude: list[str] | None = Field(default=None, description="Columns to leave out")
    scale: Scale | None = Field(
        default=None,
        description="Fitted on training rows only. By default `none` for a linear SVM, else "
        "`auto`, which standardises numbers and leaves categories as they are. "
        "Weights and coordinates are in your own units either way",
    )
    missing: Literal["impute", "drop", "error"] = Field(
        default="impute", description="`impute` uses the training median, or a category of its own"
    )
    validation_fraction: float | None = Field(
        default=None,
        ge=0,
        lt=1,
        description="Share of each class to hold out; by default 0 for an SVM, 0.33 otherwise",
    )
    class_weight: Literal["balanced", "none"] | dict[str, Positive] | None = Field(
        default=None, description="`balanced`, or a weight for each class (1 if not given)"
    )
    seed: int = Field(default=0, ge=0, lt=2**53, description="One request gives one model")

    @property
    def scaling(self) -> Scale:
        return self.scale or "auto"

    @property
    def held_out(self) -> float:
        return self.validation_fraction or 0.0

    @property
    def family(self) -> str:
        """Fits of one family can share their work."""
        return self.model_dump_json()


class KernelParams(Params):
    kernel: Literal["linear", "rbf", "poly"] = "linear"
    degree: int | None = Field(default=None, ge=1, le=100, description="`poly` only; default 3")
    coef0: float | None = Field(default=None, description="`poly` only; default 0")
    solver: Literal["auto", "libsvm"] = Field(
        default="auto", description="`libsvm` runs scikit-learn's SVC, for comparison"
    )

    @property
    def scaling(self) -> Scale:
        return self.scale or ("none" if self.kernel == "linear" else "auto")

    @model_validator(mode="after")
    def _refuse_unused(self) -> Self:
        for name, kernels in {"gamma": "rbf or poly", "degree": "poly", "coef0": "poly"}.items():
            if getattr(self, name, None) is not None and self.kernel not in kernels:
                raise InvalidInput.at(
                    f"/{name}",
                    f"The {self.kernel} kernel does not use {name}. "
                    f"Leave it out, or set kernel to {kernels}.",
                )
        return self


class SvmParams(KernelParams):
    route = "/svm/fit"

    C: Positive | Literal["hard"] = Field(
        default=1.0, description="The cost of a margin violation, or `hard` to allow none"
    )
    gamma: Gamma | None = Field(default=None, description="`rbf` and `poly`; default `scale`")

    @property
    def family(self) -> str:
        return self.model_dump_json(exclude=None if self.C == "hard" else {"C"})

    @model_validator(mode="after")
    def _refuse_impossible_hard_margin(self) -> Self:
        if self.C == "hard" and (self.kernel, self.solver) != ("linear", "auto"):
            raise InvalidInput.at(
                "/C", "A hard margin needs the linear kernel and the auto solver. Give C a number."
            )
        if self.C == "hard" and self.class_weight and self.class_weight != "none":
            raise InvalidInput.at(
                "/class_weight", "A hard margin has no costs to weigh. Give C a number."
            )
        return self


class TuneParams(KernelParams):
    route = "/svm/tune"

    C: Annotated[list[Positive], Field(min_length=1)] | Positive | None = Field(
        default=None, description="Values to try; by default powers of ten"
    )
    gamma: Annotated[list[Gamma], Field(min_length=1)] | Gamma | None = Field(
        default=None, description="Values to try; by default multiples of `scale`"
    )
    folds: int = Field(default=5, ge=2, le=100, description="Stratified")
    metric: Literal["accuracy", "balanced_accuracy"] = "accuracy"

    def candidate(self, C: float, gamma: Gamma | None) -> SvmParams:
        shared = self.model_dump(include=set(KernelParams.model_fields))
        return SvmParams(**shared, C=C, gamma=gamma)


class PerceptronParams(Params):
    route = "/perceptron/train"

    activation: Literal["sigmoid"] = "sigmoid"
    learning_rate: Positive = 0.2
    epochs: int = Field(default=50, ge=1, description="With `resume`, how many more")
    minibatch_size: int = Field(default=10, ge=1, lt=2**53)
    weight_decay: float = Field(
        default=0.0, ge=0, description="Taken from every weight after each minibatch"
    )
    shuffle: bool = True
    initial_weights: list[float] | list[list[float]] | None = Field(
        default=None,
        description="One a term in your own units, then the bias; or such a list for each class. "
        "By default drawn from `seed`",
    )

    @model_validator(mode="after")
    def _refuse_divergence(self) -> Self:
        if self.weight_decay >= 2:
            raise InvalidInput.at(
                "/weight_decay",
                "Training diverges: from 2 up, each step takes more than twice the weights away. "
                "Usual values are below 0.01.",
            )
        return self

    @property
    def held_out(self) -> float:
        return 0.33 if self.validation_fraction is None else self.validation_fraction
