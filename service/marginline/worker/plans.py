"""How each kind of job is cut into calls. A plan runs in the server, and computes nothing."""

from collections.abc import Callable
from itertools import chain, product
from typing import Any

from marginline.data import Table
from marginline.limits import Limits
from marginline.model import Model, document
from marginline.numerics.arrays import Packed
from marginline.schemas.params import PerceptronParams, SvmParams, TuneParams
from marginline.store import Loaded
from marginline.worker import tasks
from marginline.worker.calls import REPORT, Call, Kept
from marginline.worker.run import Run

# More calls than workers, so that none idles while another ends a slow one.
CALLS_A_WORKER = 4

Data = tuple[tasks.Context, Kept[Table], Kept[Table] | None]


def plan(
    load_model: Callable[[str], Loaded],
    limits: Limits,
    spec: dict[str, Any],
    datasets: dict[str, Kept[Table]],
    run: Run,
) -> Packed:
    table, validation = datasets["dataset"], datasets.get("validation_dataset")
    context = tasks.Context(limits, table.id, validation.id if validation else None, spec["resume"])
    data = (context, table, validation)
    if spec["kind"] == "svm":
        return _svm(data, SvmParams(**spec["params"]), run)
    if spec["kind"] == "tune":
        return _tuning(data, TuneParams(**spec["params"]), run)
    earlier = kept_model(load_model(spec["resume"])) if spec["resume"] else None
    params = PerceptronParams(**spec["params"])
    model: Packed = run([Call(tasks.train_perceptron, (*data, params, earlier, REPORT))])[0]
    return model


def kept_model(loaded: Loaded) -> Kept[Model]:
    return Kept(loaded.id, lambda: loaded.blob, document.from_bytes)


def _svm(data: Data, params: SvmParams, run: Run) -> Packed:
    first = Call(tasks.fit_svm_or_count_pairs, (*data, params, run.width, REPORT))
    outcome: Packed | int = run([first])[0]
    if isinstance(outcome, Packed):
        return outcome
    shares = _shares(outcome, run.width * CALLS_A_WORKER)
    solved = run(
        [Call(tasks.solve_pairs, (*data, params, share, REPORT)) for share in shares], (0, 0.9)
    )
    last = Call(tasks.assemble_svm, (*data, params, list(chain(*solved))))
    model: Packed = run([last], (0.9, 1))[0]
    return model


def _tuning(data: Data, params: TuneParams, run: Run) -> Packed:
    [tried] = run([Call(tasks.list_candidates, (*data, params))], (0, 0))
    shares = _shares(len(tried), -(-run.width * CALLS_A_WORKER // params.folds))
    pieces = list(product(range(params.folds), shares))
    calls = [
        Call(tasks.score_fold, (*data[:2], params, fold, tried[share], REPORT))
        for fold, share in pieces
    ]
    by_fold = [[0.0] * len(tried) for _ in range(params.folds)]
    for (fold, share), scores in zip(pieces, run(calls, (0, 0.9)), strict=True):
        by_fold[fold][share] = scores
    by_candidate = [list(scores) for scores in zip(*by_fold, strict=True)]
    last = Call(tasks.refit_best, (*data, params, tried, by_candidate, REPORT))
    model: Packed = run([last], (0.9, 1))[0]
    return model


def _shares(items: int, most: int) -> list[slice]:
    """Interleaved, because neighbouring items tend to be alike in cost."""
    count = min(items, most)
    return [slice(start, None, count) for start in range(count)]
