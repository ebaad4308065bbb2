import json
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from marginline.api.asking import ask
from marginline.api.dependencies import ModelId, ReceivedBody, WithReadKey
from marginline.api.description import (
    BODY_ERRORS,
    KEYED_ERRORS,
    NOT_FOUND,
    TEXT,
    answers_as,
    takes,
)
from marginline.api.replies import CSV, reply, wants_csv
from marginline.api.shortcut import ShortcutRoute
from marginline.api.work.evaluations import EvaluateQuestion
from marginline.api.work.predictions import PredictQuestion
from marginline.api.work.rows import Inputs, read_json
from marginline.errors import InvalidInput
from marginline.schemas.bodies import Evaluate, Predict
from marginline.schemas.evaluation import AnyEvaluation
from marginline.schemas.queries import EvaluateQuery, FileQuery, PredictQuery
from marginline.schemas.responses import Prediction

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
    question = PredictQuestion(loaded.id, query.keep, csv, services.limits)
    rows = None
    if body.is_json(query) and not csv:  # a few rows are answered without a trip to a worker
        rows = services.read_here(read_json, body, loaded.model, query.options(body.charset))
    if isinstance(rows, Inputs):
        answer = await services.score(rows.X.shape[0], question.answer_rows, loaded, rows)
    else:
        answer = await ask(question, request, services, loaded, body, query)
    if not csv:
        return reply(answer.content)
    # CSV has no place for warnings. Escaped to ASCII, they are safe in a header.
    warnings = json.dumps([warning[:300] for warning in answer.warnings[:5]])
    headers = {"Marginline-Warnings": warnings.replace("\x7f", "")} if answer.warnings else None
    return reply(answer.content, headers=headers, media_type=CSV)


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
    question = EvaluateQuestion(loaded.id, query.outlier, services.limits)
    return reply(await ask(question, request, services, loaded, body, FileQuery(format="json")))
