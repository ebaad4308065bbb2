"""Training requests to jobs."""

from dataclasses import dataclass, replace
from typing import Any

from marginline.api.work.datasets import as_table, id_or_packed
from marginline.data import Table, parse_json
from marginline.errors import InvalidInput
from marginline.learn.selection import select
from marginline.limits import Limits
from marginline.numerics.arrays import Buffer, Packed
from marginline.schemas.bodies import Training
from marginline.schemas.params import Params, PerceptronParams
from marginline.schemas.validation import validate

CHANGEABLE_ON_RESUME = ("epochs", "learning_rate", "minibatch_size", "weight_decay", "shuffle")


@dataclass(frozen=True)
class CheckedFit:
    """A request for a model, with its inline rows as datasets."""

    kind: str
    params: dict[str, Any]  # those that were given
    datasets: dict[str, str | Packed]
    name: str | None
    time_limit: float | None
    resume: str | None

    @property
    def spec(self) -> dict[str, Any]:
        return {"kind": self.kind, "params": self.params, "resume": self.resume}


def read_fit(body: Buffer, schema: type[Training], limits: Limits) -> CheckedFit:
    request = validate(schema, parse_json(body, limits))
    resume = getattr(request, "resume", None)
    if request.dataset is None and resume is None:
        raise InvalidInput.at("/dataset", "Give a dataset's id, or the rows themselves.")
    params = request.model_dump(
        exclude={*Training.model_fields, "resume"}, exclude_unset=True, exclude_none=True
    )
    limits.check("max_epochs", params.get("epochs", 0), "epochs")
    grid = [values for name in ("C", "gamma") if isinstance(values := params.get(name), list)]
    sizes = [*map(len, grid), 1, 1]
    limits.check("max_candidates", sizes[0] * sizes[1], "tuning candidates")
    datasets = {
        role: id_or_packed(given, limits, f"/{role}")
        for role in ("dataset", "validation_dataset")
        if (given := getattr(request, role)) is not None
    }
    return CheckedFit(schema.kind, params, datasets, request.name, request.time_limit, resume)


def check_rows(dataset: Table | Packed, params: Params, limits: Limits, split_off: bool) -> None:
    """Take a job's first step, only to raise what it would."""
    select(as_table(dataset), params, limits, split_off, ())


def resumed(fit: CheckedFit, earlier: dict[str, Any]) -> CheckedFit:
    """The request with the data and settings of the model that it goes on from."""
    if earlier["kind"] != "perceptron":
        raise InvalidInput.at("/resume", "Only a perceptron can be resumed; that model is an SVM.")
    kept = {"dataset": earlier["dataset_id"], **earlier["params"]}
    for field, value in (fit.params | fit.datasets).items():
        if field not in CHANGEABLE_ON_RESUME and value != kept.get(field):
            raise InvalidInput.at(
                f"/{field}",
                f"A resumed model keeps its {field}, so leave it out. "
                f"These can change: {', '.join(CHANGEABLE_ON_RESUME)}.",
            )
    inherited = {name: kept[name] for name in PerceptronParams.model_fields if name in kept}
    inherited.pop("epochs", None)
    validate(PerceptronParams, inherited, "/resume")  # an imported model may say anything
    datasets: dict[str, str | Packed] = {"dataset": str(kept["dataset"])}
    if kept.get("validation_dataset"):
        datasets["validation_dataset"] = str(kept["validation_dataset"])
    return replace(fit, params=inherited | fit.params, datasets=datasets, resume=earlier["id"])
