import asyncio
from typing import Any

from starlette.responses import Response

from marginline.api.bodies import Body
from marginline.api.exchange import Exchange
from marginline.api.guard import Access
from marginline.api.replies import created, problem_reply, reply
from marginline.api.route import Routes
from marginline.api.services import in_thread
from marginline.api.work.preview import preview
from marginline.api.work.training import Order, read_order, resumed
from marginline.errors import Cancelled, InvalidInput, NotFound
from marginline.schemas.bodies import PerceptronTrain, SvmFit, SvmTune
from marginline.schemas.model import StoredModel
from marginline.schemas.queries import PreviewQuery
from marginline.schemas.responses import Job, Preview

PREVIEW_SECONDS = 10

route = Routes("training")

_AS_A_JOB: dict[str, Any] = {
    "status": 201,
    "answers": StoredModel,
    "also": {202: ("Queued, as `Prefer` asked; `Location` is the job", Job)},
    "headers": {"Prefer": "`respond-async` answers at once with the job"},
    "raises": [NotFound, Cancelled],
}


@route("POST /svm/fit", takes=SvmFit, **_AS_A_JOB)
async def fit_svm(exchange: Exchange, body: Body) -> Response:
    """Fit a support vector machine.

    `solver.converged` says that the duality gap certifies the answer as optimal. Three or more
    classes are fitted one against one. If the client hangs up, the job goes on.
    """
    return await _train(exchange, await _order(exchange, body, "svm"))


@route("POST /svm/tune", takes=SvmTune, **_AS_A_JOB)
async def tune_svm(exchange: Exchange, body: Body) -> Response:
    """Choose C and gamma by cross-validation.

    Answers with the best model, refitted. Its `tuning` holds each candidate's fold scores.
    """
    return await _train(exchange, await _order(exchange, body, "tune"))


@route("POST /perceptron/train", takes=PerceptronTrain, **_AS_A_JOB)
async def train_perceptron(exchange: Exchange, body: Body) -> Response:
    """Train a sigmoid perceptron.

    Three or more classes are trained one against the rest.
    """
    order = await _order(exchange, body, "perceptron")
    if order.resume is None:
        return await _train(exchange, order)
    order = resumed(order, await in_thread(exchange.services.store.models.get, order.resume))
    try:
        return await _train(exchange, order)
    except NotFound as error:
        raise NotFound(f"Resuming needs the data that the model was trained on. {error}") from None


@route("POST /svm/preview", access=Access.READ, takes=SvmFit, answers=Preview, raises=[NotFound])
async def preview_svm(exchange: Exchange, query: PreviewQuery, body: Body) -> Response:
    """Fit an SVM and answer with its margins, storing nothing.

    For sliders and dragged points, so for small data only: by default up to 5,000 rows.
    """
    services = exchange.services
    order = await _order(exchange, body, "svm")
    tables = []
    for given in order.datasets.values():
        document, table = (
            await exchange.dataset(given) if isinstance(given, str) else (given.document, given)
        )
        services.limits.check("max_preview_rows", document["rows"], "rows for a preview")
        tables.append(table)
    seconds = min(order.time_limit or PREVIEW_SECONDS, PREVIEW_SECONDS)
    arguments = (order.params, query, services.limits, *tables)
    return reply(await services.compute(preview, *arguments, time_limit=seconds))


async def _order(exchange: Exchange, body: Body, kind: str) -> Order:
    services = exchange.services
    return await services.compute(read_order, body.content, kind, services.limits, here=body.small)


async def _train(exchange: Exchange, order: Order) -> Response:
    services, scope = exchange.services, exchange.scope
    most = services.settings.time_limit
    if order.time_limit and order.time_limit > most:
        raise InvalidInput.at("/time_limit", f"At most {most:g}, or raise MARGINLINE_TIME_LIMIT.")
    job = await in_thread(
        services.dispatcher.submit, order.spec, order.datasets, order.name, order.time_limit or most
    )
    if "respond-async" in ",".join(exchange.headers.getlist("prefer")).lower():
        response = created(scope, "jobs", job, 202)
        response.headers["Preference-Applied"] = "respond-async"
        return response
    job = await asyncio.wrap_future(services.dispatcher.finished(job["id"]))
    if job["state"] == "cancelled":
        raise Cancelled(f"Job {job['id']} was cancelled.")
    if job["state"] == "failed":
        return problem_reply(scope, job["error"])
    return created(scope, "models", await in_thread(services.store.models.get, job["model_id"]))
