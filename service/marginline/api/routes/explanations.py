from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from marginline.api.asking import ask
from marginline.api.dependencies import ModelId, ReceivedBody, WithReadKey
from marginline.api.description import BODY_ERRORS, KEYED_ERRORS, NOT_FOUND, takes
from marginline.api.guard import Access, holds
from marginline.api.replies import reply
from marginline.api.work.explanations import ExplainQuestion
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
    may_see_rows = holds(request.scope, Access.FULL)
    question = ExplainQuestion(loaded.id, query, may_see_rows, services.limits)
    return reply(await ask(question, request, services, loaded, body, query))
