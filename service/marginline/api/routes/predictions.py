import json
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Query, Request, Response

from marginline.api.dependencies import (
    ModelId,
    ReceivedBody,
    WithReadKey,
    stored_dataset,
)
from marginline.api.description import (
    BODY_ERRORS,
    KEYED_ERRORS,
    NOT_FOUND,
    TEXT,
    answers_as,
    takes,
)
from marginline.api.replies import CSV, reply, wants_csv
from marginline.api.services import Services, in_thread
from marginline.api.shortcut import ShortcutRoute
from marginline.api.work import predictions as work
from marginline.errors import InvalidInput
from marginline.schemas.bodies import Evaluate, Predict
from marginline.schemas.evaluation import AnyEvaluation
from marginline.schemas.queries import EvaluateQuery, FileQuery, PredictQuery
from marginline.schemas.responses import Prediction
from marginline.store import Loaded

Result = TypeVar("Result")

# In multiplications: about a millisecond, and about a tenth of a second.
LOOP_WORK, THREAD_WORK = 2_000_000, 500_000_000
_NO_QUERY = PredictQuery()

router = APIRouter(tags=["predictions"], responses=KEYED_ERRORS)


def add_predict(app_router: APIRouter) -> None:
    app_router.add_api_route(
        "/models/{model_id}/predict",
        predict,
        methods=["POST"],
        route_class_override=ShortcutRoute,
        operation_id="predict",
        tags=router.tags,
        response_model=Prediction,
        responses=KEYED_ERRORS | NOT_FOUND | BODY_ERRORS | answers_as(CSV, TEXT),
        openapi_extra=takes(Predict, files=True),
    )


async def predict(
    request: Request,
    services: WithReadKey,
    model_id: ModelId,
    body: ReceivedBody,
    query: Annotated[PredictQuery, Query()] = _NO_QUERY,
) -> Response:
    """Predict labels and scores, or values.

    Takes JSON, or any file that `/datasets` takes. There is one result for each row, in order;
    as CSV with `Accept: text/csv`.
    """
    loaded, csv = await services.model(model_id), wants_csv(request)
    query = body.completed(query)
    options = query.options(body.charset)
    output = (loaded.id, csv, services.limits)
    answer: work.Written | work.StoredRows
    if not body.is_json(query):
        answer = await services.compute(work.answer_file, body.content, loaded, options, *output)
    elif csv or not (rows := services.read_here(work.read_json, body, loaded.model, options)):
        answer = await services.compute(work.answer_json, body.content, loaded, options, *output)
    elif isinstance(rows, work.Inputs):
        answer = await score(services, rows.X.shape[0], work.answer_rows, loaded, rows, *output)
    else:
        answer = rows
    if isinstance(answer, work.StoredRows):
        id = answer.dataset_id
        _, table = await stored_dataset(request, services, id)
        answer = await services.compute(work.answer_dataset, loaded, table, id, query.keep, *output)
    if not csv:
        return reply(answer.content)
    # CSV has no place for warnings. Escaped to ASCII, they are safe in a header.
    warnings = json.dumps([warning[:300] for warning in answer.warnings[:5]])
    headers = {"Marginline-Warnings": warnings.replace("\x7f", "")} if answer.warnings else None
    return Response(answer.content, headers=headers, media_type=CSV)


@router.post(
    "/models/{model_id}/evaluate",
    response_model=AnyEvaluation,
    responses=NOT_FOUND | BODY_ERRORS,
    openapi_extra=takes(Evaluate),
)
async def evaluate(
    request: Request,
    services: WithReadKey,
    model_id: ModelId,
    body: ReceivedBody,
    query: Annotated[EvaluateQuery, Query()],
) -> Response:
    """Measure a model on labelled rows.

    Gives accuracy, the confusion matrix, and each class's precision, recall, F1 and ROC curve.
    For a regression it gives the errors, and for a novelty model the share of outliers.
    """
    loaded = await services.model(model_id)
    if body.head and not body.is_json(FileQuery()):
        raise InvalidInput(
            'Send JSON. For a file, POST it to /datasets, then send {"dataset": id}.'
        )
    output = (loaded.id, query.outlier, services.limits)
    answer = await services.compute(work.evaluate_json, body.content, loaded, *output)
    if isinstance(answer, work.StoredRows):
        id = answer.dataset_id
        _, table = await stored_dataset(request, services, id)
        answer = await services.compute(work.evaluate_dataset, loaded, table, id, *output)
    return reply(answer)


async def score(
    services: Services, rows: int, function: Callable[..., Result], loaded: Loaded, *args: Any
) -> Result:
    """Score rows that are already encoded, in the nearest place that their work allows."""
    model = loaded.model
    work = rows * model.work_per_row
    if work > THREAD_WORK:
        return await services.compute(function, loaded, *args, large=True)
    if work > LOOP_WORK or model.scorer.type == "kernel":
        return await in_thread(function, model, *args)
    return function(model, *args)
