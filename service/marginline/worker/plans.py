"""A job's steps as calls to the workers. `learn.training` says which steps there are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from marginline.data import Table
from marginline.learn import TrainingInput, train
from marginline.learn.workers import Result
from marginline.limits import Limits
from marginline.model import Model, stored
from marginline.numerics.arrays import Packed
from marginline.schemas.params import Params, PerceptronParams, SvmParams, TuneParams
from marginline.solvers.solution import Report
from marginline.store import Loaded
from marginline.worker.calls import REPORT, Call, Kept
from marginline.worker.run import JobRun

PARAMS: dict[str, type[Params]] = {
    "svm": SvmParams,
    "tune": TuneParams,
    "perceptron": PerceptronParams,
}


def plan(
    load_model: Callable[[str], Loaded],
    limits: Limits,
    spec: dict[str, Any],
    datasets: dict[str, Kept[Table]],
    run: JobRun,
) -> Packed:
    table, validation = datasets["dataset"], datasets.get("validation_dataset")
    resumed = kept_model(load_model(spec["resume"])) if spec["resume"] else None
    workers = _JobWorkers(run, (table, limits, validation, resumed))
    publish = partial(_publish, table.id, validation.id if validation else None, spec["resume"])
    return train(PARAMS[spec["kind"]](**spec["params"]), workers, publish)


def kept_model(loaded: Loaded) -> Kept[Model]:
    return Kept(loaded.id, lambda: loaded.blob, stored.from_bytes)


@dataclass(frozen=True)
class _JobWorkers:
    run: JobRun
    given: tuple[Kept[Table], Limits, Kept[Table] | None, Kept[Model] | None]

    @property
    def width(self) -> int:
        return self.run.width

    def map(
        self,
        step: Callable[..., Result],
        arguments: Sequence[tuple[Any, ...]],
        span: tuple[float, float],
    ) -> list[Result]:
        return self.run(
            [Call(_step, (step, each, REPORT, *self.given)) for each in arguments], span
        )


def _step(
    step: Callable[..., Result], arguments: tuple[Any, ...], report: Report, *given: Any
) -> Result:
    return step(TrainingInput(*given), report, *arguments)


def _publish(dataset: str, validation: str | None, resumed: str | None, model: Model) -> Packed:
    params = model.record.params | {"validation_dataset": validation}
    if validation:
        params["validation_fraction"] = None
    if model.history:
        params["resume"] = resumed
    record = model.record.model_copy(update={"dataset_id": dataset, "params": params})
    return stored.packed(replace(model, record=record))
