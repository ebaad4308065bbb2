"""Putting a question about rows to a model, wherever the request has those rows."""

from functools import partial

from fastapi import Request

from marginline.api.bodies import Body
from marginline.api.dependencies import stored_dataset
from marginline.api.services import Services
from marginline.api.work.rows import Answer, Question, StoredRows, answer_dataset, answer_file
from marginline.schemas.queries import FileQuery
from marginline.store import Loaded


async def ask(
    question: Question[Answer],
    request: Request,
    services: Services,
    loaded: Loaded,
    body: Body,
    query: FileQuery,
) -> Answer:
    """About the rows of a JSON body or a file, or of the stored dataset that the JSON names."""
    read = question.answer_json if body.is_json(query) else partial(answer_file, question)
    answer = await services.compute(read, body.content, loaded, query.options(body.charset))
    if not isinstance(answer, StoredRows):
        return answer
    _, table = await stored_dataset(request, services, answer.dataset_id)
    return await services.compute(answer_dataset, question, table, answer.dataset_id, loaded)
