from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from marginline.api.asking import ask
from marginline.api.dependencies import ModelId, ReceivedBody, WithReadKey
from marginline.api.description import BODY_ERRORS, KEYED_ERRORS, NOT_FOUND, takes
from marginline.api.replies import reply
from marginline.api.work import ranking as work
from marginline.schemas.ranking import Rank, RankedRows, RankQuery

router = APIRouter(tags=["predictions"], responses=KEYED_ERRORS)


@router.post(
    "/models/{model_id}/rank",
    response_model=RankedRows,
    responses=NOT_FOUND | BODY_ERRORS,
    openapi_extra=takes(Rank, files=True),
)
async def rank(
    request: Request,
    services: WithReadKey,
    model_id: ModelId,
    body: ReceivedBody,
    query: Annotated[RankQuery, Query()],
) -> Response:
    """List the rows to look at next.

    Takes what predict takes. `uncertain` gives the rows nearest the boundary, which are the ones
    to label next. `wrong` gives the labelled rows that the model has most wrong, whose labels
    may be mistakes.
    """
    loaded, query = await services.model(model_id), body.completed(query)
    work.check_order(loaded.model, query)
    question = work.RankQuestion(loaded.id, query, services.limits)
    return reply(await ask(question, request, services, loaded, body, query))
