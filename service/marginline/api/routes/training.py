import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from marginline.api.dependencies import (
    ReceivedBody,
    WithFullKey,
    WithReadKey,
    stored_dataset,
)
from marginline.api.description import (
    BODY_ERRORS,
    KEYED_ERRORS,
    TEXT,
    raises,
    takes,
)
from marginline.api.replies import created, location, problem_reply, reply
from marginline.api.services import Services, in_thread
from marginline.api.work.preview import preview
from marginline.api.work.sizes import is_small, is_small_job
from marginline.api.work.training import CheckedFit, check_rows, read_fit, resumed
from marginline.data import Table
from marginline.data.summary import Size
from marginline.errors import Cancelled, InvalidInput, NotFound
from marginline.learn.summary_checks import check_summary
from marginline.numerics.arrays import Packed
from marginline.schemas.bodies import PerceptronTrain, SvmFit, SvmTune, Training
from marginline.schemas.model import StoredModel
from marginline.schemas.queries import PreviewQuery
from marginline.schemas.responses import Job, Preview
from marginline.worker.calls import Kept
from marginline.worker.plans import PARAMS

PREVIEW_SECONDS = 10

router = APIRouter(tags=["training"], responses=KEYED_ERRORS)


def _as_a_job(schema: type[Training]) -> dict[str, Any]:
    queued = {"description": "Queued, as `Prefer` asked; `Location` is the job", "model": Job}
    prefer: dict[str, Any] = {"name": "Prefer", "in": "header", **TEXT}
    prefer["description"] = "`respond-async` answers at once with the job"
    return {
        "status_code": 201,
        "response_model": StoredModel,
        "response_description": "Made; `Location` says where",
        "responses": BODY_ERRORS | raises(NotFound, Cancelled) | {202: queued},
        "openapi_extra": takes(schema) | {"parameters": [prefer]},
    }


@router.post(SvmFit.route, **_as_a_job(SvmFit))
async def fit_svm(request: Request, services: WithFullKey, body: ReceivedBody) -> Response:
    """Fit a support vector machine.

    `solver.converged` says that the duality gap certifies the answer as optimal. Three or more
    classes are fitted one against one. If the client hangs up, the job goes on.
    """
    return await _train(request, services, await services.read(read_fit, body, SvmFit))


@router.post(SvmTune.route, **_as_a_job(SvmTune))
async def tune_svm(request: Request, services: WithFullKey, body: ReceivedBody) -> Response:
    """Choose C and gamma by cross-validation.

    Answers with the best model, refitted. Its `tuning` holds each candidate's fold scores.
    """
    return await _train(request, services, await services.read(read_fit, body, SvmTune))


@router.post(PerceptronTrain.route, **_as_a_job(PerceptronTrain))
async def train_perceptron(request: Request, services: WithFullKey, body: ReceivedBody) -> Response:
    """Train a perceptron, with a sigmoid or a step.

    Three or more classes are trained one against the rest.
    """
    fit = await services.read(read_fit, body, PerceptronTrain)
    if fit.resume is None:
        return await _train(request, services, fit)
    fit = resumed(fit, await in_thread(services.store.models.get, fit.resume))
    try:
        return await _train(request, services, fit)
    except NotFound as error:
        raise NotFound(f"Resuming needs the data that the model was trained on. {error}") from None


@router.post(
    "/svm/preview",
    response_model=Preview,
    responses=BODY_ERRORS | raises(NotFound),
    openapi_extra=takes(SvmFit),
)
async def preview_svm(
    request: Request,
    services: WithReadKey,
    query: Annotated[PreviewQuery, Query()],
    body: ReceivedBody,
) -> Response:
    """Fit an SVM and answer with its margins, storing nothing.

    For sliders and dragged points, so for small data only: by default up to 5,000 rows.
    """
    fit = await services.read(read_fit, body, SvmFit)
    tables = []
    for given in fit.datasets.values():
        size, table = await _dataset(request, services, given)
        services.limits.check("max_preview_rows", size.rows, "rows for a preview")
        tables.append(table)
    seconds = min(fit.time_limit or PREVIEW_SECONDS, PREVIEW_SECONDS)
    arguments = (fit.params, body.completed(query), services.limits, *tables)
    return reply(await services.compute(preview, *arguments, time_limit=seconds))


async def _dataset(
    request: Request, services: Services, given: str | Packed
) -> tuple[Size, Kept[Table] | Packed]:
    """The size and the rows of a stored or inline dataset."""
    if isinstance(given, str):
        return await stored_dataset(request, services, given)
    return Size.of(given.document), given


async def _summary(services: Services, table: Kept[Table] | Packed) -> dict[str, Any]:
    if isinstance(table, Packed):
        return table.document
    return await in_thread(services.store.datasets.get, table.id)


async def _queue(
    request: Request, services: Services, fit: CheckedFit, is_async: bool
) -> dict[str, Any]:
    """Make the job. Unless its own answer will come at once, mistakes are looked for first."""
    most = services.settings.time_limit
    if fit.time_limit and fit.time_limit > most:
        raise InvalidInput.at("/time_limit", f"At most {most:g}, or raise MARGINLINE_TIME_LIMIT.")
    params, limits = PARAMS[fit.kind](**fit.params), services.limits
    datasets = [await _dataset(request, services, given) for given in fit.datasets.values()]
    small = is_small_job(params, [size for size, _ in datasets])
    if fit.resume is None and (is_async or not services.dispatcher.has_room(small)):
        (_, table), *validation = datasets
        if is_small(table):
            await services.compute(check_rows, table, params, limits, not validation)
        else:
            await in_thread(check_summary, await _summary(services, table), params, limits)
    submit = services.dispatcher.submit
    return await in_thread(submit, fit.spec, fit.datasets, fit.name, fit.time_limit or most, small)


async def _train(request: Request, services: Services, fit: CheckedFit) -> Response:
    scope = request.scope
    is_async = "respond-async" in ",".join(request.headers.getlist("prefer")).lower()
    job = await _queue(request, services, fit, is_async)
    if is_async:
        response = created(scope, "jobs", job, 202)
        response.headers["Preference-Applied"] = "respond-async"
        return response
    job = await asyncio.wrap_future(services.dispatcher.finished(job["id"]))
    if job["state"] == "cancelled":
        raise Cancelled(f"Job {job['id']} was cancelled.")
    if job["state"] == "failed":
        return problem_reply(scope, job["error"])
    model = await in_thread(services.store.models.get_json, job["model_id"])
    return reply(model, 201, location(scope, "models", job["model_id"]))
