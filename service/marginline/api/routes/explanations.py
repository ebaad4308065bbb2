from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from marginline.api.dependencies import ModelId, ReceivedBody, WithReadKey, stored_dataset
from marginline.api.description import BODY_ERRORS, KEYED_ERRORS, NOT_FOUND, takes
from marginline.api.guard import Access, holds
from marginline.api.replies import reply
from marginline.api.work import explanations as work
from marginline.api.work.predictions import StoredRows
from marginline.schemas.bodies import Predict
from marginline.schemas.explanation import ExplainQuery, Explanations

router = APIRouter(tags=["predictions"], responses=KEYED_ERRORS)


@router.post(
    "/models/{model_id}/explain",
    response_model=Explanations,
    responses=NOT_FOUND | BODY_ERRORS,
    openapi_extra=takes(Predict, files=True),
)
async def explain(
    request: Request,
    services: WithReadKey,
    model_id: ModelId,
    body: ReceivedBody,
    query: Annotated[ExplainQuery, Query()],
) -> Response:
    """Say why rows get their answers.

    Takes what predict takes. For each row it gives what each feature adds to the score, and the
    nearest record that gets another label.
    """
    loaded, query = await services.model(model_id), body.completed(query)
    question = work.Question(loaded.id, query, holds(request.scope, Access.FULL), services.limits)
    read = work.explain_json if body.is_json(query) else work.explain_file
    options = query.options(body.charset)
    answer = await services.compute(read, body.content, loaded, options, question)
    if isinstance(answer, StoredRows):
        id = answer.dataset_id
        _, table = await stored_dataset(request, services, id)
        answer = await services.compute(work.explain_dataset, loaded, table, id, question)
    return reply(answer)
