"""The Open Inference Protocol (KServe V2) over REST. A model's name there is its id here."""

from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Request, Response

from marginline.api.dependencies import (
    ModelId,
    ReceivedBody,
    WithReadKey,
)
from marginline.api.description import (
    BODY_ERRORS,
    BYTES,
    KEYED_ERRORS,
    NOT_FOUND,
    TEXT,
    answers_as,
    takes,
)
from marginline.api.observe import request_id
from marginline.api.replies import BINARY, header, reply
from marginline.api.shortcut import ShortcutRoute
from marginline.api.work import inference as work
from marginline.errors import InvalidInput
from marginline.schemas.inference import (
    InferenceRequest,
    InferenceResponse,
    ModelMetadata,
    ModelReadiness,
    ServerMetadata,
)

HEADER_LENGTH = "Inference-Header-Content-Length"

router = APIRouter(tags=["open inference protocol"], responses=KEYED_ERRORS)


def add_infer(app_router: APIRouter) -> None:
    length: dict[str, Any] = {"name": HEADER_LENGTH, "in": "header", **TEXT}
    length["description"] = "With binary tensors, the length of the JSON before them"
    app_router.add_api_route(
        "/v2/models/{model_id}/infer",
        infer,
        methods=["POST"],
        route_class_override=ShortcutRoute,
        operation_id="infer",
        tags=router.tags,
        response_model=InferenceResponse,
        responses=KEYED_ERRORS | NOT_FOUND | BODY_ERRORS | answers_as(BINARY, BYTES),
        openapi_extra=takes(InferenceRequest) | {"parameters": [length]},
    )


async def infer(
    request: Request, services: WithReadKey, model_id: ModelId, body: ReceivedBody
) -> Response:
    """Predict from tensors.

    The outputs `predict`, `decision_function` and `predict_proba` (if the model has probabilities)
    are the `labels`, `scores` and `probabilities` of `/predict`.
    """
    loaded, limits = await services.model(model_id), services.limits
    given = header(request, HEADER_LENGTH.lower().encode())
    if given and not (given.isdecimal() and len(given) < 19):
        raise InvalidInput(f"{HEADER_LENGTH} must be a whole number.")
    split = int(given) if given else None
    ids = (loaded.id, request_id(request.scope))
    if inference := services.read_here(work.read, body, loaded.model, split):
        rows = inference.rows.X.shape[0]
        text, raw = await services.score(rows, work.answer, loaded, inference, *ids, limits)
    else:
        text, raw = await services.compute(
            work.read_and_answer, body.content, loaded, split, *ids, limits
        )
    if raw is None:
        return reply(text)
    return reply(text + raw, headers={HEADER_LENGTH: str(len(text))}, media_type=BINARY)


@router.get("/v2", response_model=ServerMetadata)
async def get_inference_server(services: WithReadKey) -> Response:
    """Read the server's metadata."""
    extensions = ["binary_tensor_data"]
    return reply(
        ServerMetadata(name="marginline", version=version("marginline"), extensions=extensions)
    )


@router.get("/v2/models/{model_id}", response_model=ModelMetadata, responses=NOT_FOUND)
async def get_inference_model(services: WithReadKey, model_id: ModelId) -> Response:
    """Read a model's input and output tensors."""
    loaded = await services.model(model_id)
    return reply(work.metadata(loaded.model, loaded.id))


@router.get("/v2/models/{model_id}/ready", response_model=ModelReadiness, responses=NOT_FOUND)
async def get_inference_model_readiness(services: WithReadKey, model_id: ModelId) -> Response:
    """Ask whether a model can be served."""
    return reply(ModelReadiness(name=(await services.model(model_id)).id, ready=True))
