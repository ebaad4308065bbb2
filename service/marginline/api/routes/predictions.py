import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from starlette.responses import Response

from marginline.api.bodies import Body
from marginline.api.exchange import Exchange
from marginline.api.guard import Access
from marginline.api.replies import CSV, reply
from marginline.api.route import Routes
from marginline.api.services import Services, in_thread
from marginline.api.work import predictions as work
from marginline.errors import InvalidInput
from marginline.schemas.bodies import Evaluate, Predict
from marginline.schemas.predictions import PredictQuery
from marginline.schemas.queries import FileQuery
from marginline.schemas.responses import Evaluation, Prediction
from marginline.store import Loaded

Answer = TypeVar("Answer")

# In multiplications: about a millisecond, and about a tenth of a second.
LOOP_WORK, THREAD_WORK = 2_000_000, 500_000_000

route = Routes("predictions")


@route(
    "POST /models/{model_id}/predict",
    access=Access.READ,
    takes=Predict,
    takes_files=True,
    answers=Prediction,
    answers_as=[CSV],
)
async def predict(exchange: Exchange, model_id: str, query: PredictQuery, body: Body) -> Response:
    """Predict labels and scores.

    Takes JSON, or any file that `/datasets` takes. There is one result for each row, in order;
    as CSV with `Accept: text/csv`.
    """
    services, csv = exchange.services, exchange.wants_csv
    loaded, limits = await services.model(model_id), services.limits
    form = (loaded.id, csv, limits)
    options = replace(query.options(body.charset), keep=query.keep)
    answer: work.Answer | str
    if not body.is_json(query):
        answer = await services.compute(work.answer_file, loaded, body.content, options, *form)
    elif isinstance(body.content, bytes) and body.small and not csv:
        rows = work.read_json(loaded.model, body.content, options, limits)
        if isinstance(rows, str):
            answer = rows
        else:
            answer = await score(services, rows.X.shape[0], work.answer_rows, loaded, rows, *form)
    else:
        answer = await services.compute(work.answer_json, loaded, body.content, options, *form)
    if isinstance(answer, str):
        _, table = await exchange.dataset(answer)
        answer = await services.compute(
            work.answer_dataset, loaded, table, answer, query.keep, *form
        )
    if not csv:
        return reply(answer.content)
    # CSV has no place for warnings. Escaped to ASCII, they are safe in a header.
    warnings = json.dumps([warning[:300] for warning in answer.warnings[:5]])
    headers = {"Marginline-Warnings": warnings.replace("\x7f", "")} if answer.warnings else None
    return Response(answer.content, headers=headers, media_type=CSV)


@route("POST /models/{model_id}/evaluate", access=Access.READ, takes=Evaluate, answers=Evaluation)
async def evaluate(exchange: Exchange, model_id: str, body: Body) -> Response:
    """Measure a model on labelled rows.

    Gives accuracy, the confusion matrix, and each class's precision, recall, F1 and ROC curve.
    """
    services = exchange.services
    loaded = await services.model(model_id)
    if body.head and not body.is_json(FileQuery()):
        raise InvalidInput(
            'Send JSON. For a file, POST it to /datasets, then send {"dataset": id}.'
        )
    form = (loaded.id, services.limits)
    answer = await services.compute(work.evaluate_json, loaded, body.content, *form)
    if isinstance(answer, str):
        _, table = await exchange.dataset(answer)
        answer = await services.compute(work.evaluate_dataset, loaded, table, answer, *form)
    return reply(answer)


async def score(
    services: Services, rows: int, function: Callable[..., Answer], loaded: Loaded, *args: Any
) -> Answer:
    """Score rows that are already encoded, in the nearest place that their work allows."""
    model = loaded.model
    work = rows * model.work_per_row
    if work > THREAD_WORK:
        return await services.compute(function, loaded, *args)
    if work > LOOP_WORK or model.scorer.type == "kernel":
        return await in_thread(function, model, *args)
    return function(model, *args)
