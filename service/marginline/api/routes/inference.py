"""The Open Inference Protocol (KServe V2) over REST. A model's name there is its id here."""

from importlib.metadata import version

from starlette.responses import Response

from marginline.api.bodies import Body
from marginline.api.exchange import Exchange
from marginline.api.guard import Access
from marginline.api.replies import reply
from marginline.api.route import Routes
from marginline.api.routes.operations import check_database
from marginline.api.routes.predictions import score
from marginline.api.work import inference as work
from marginline.errors import InvalidInput, Unavailable
from marginline.schemas.inference import (
    InferenceRequest,
    InferenceResponse,
    ModelMetadata,
    ModelReadiness,
    ServerHealth,
    ServerMetadata,
)

HEADER_LENGTH = "Inference-Header-Content-Length"
BINARY = "application/octet-stream"

route = Routes("open inference protocol")


@route(
    "POST /v2/models/{model_id}/infer",
    access=Access.READ,
    takes=InferenceRequest,
    answers=InferenceResponse,
    answers_as=[BINARY],
    headers={HEADER_LENGTH: "With binary tensors, the length of the JSON before them"},
)
async def infer(exchange: Exchange, model_id: str, body: Body) -> Response:
    """Predict from tensors.

    The outputs `predict`, `decision_function` and (for a perceptron) `predict_proba` are the
    `labels`, `scores` and `probabilities` of `/predict`.
    """
    services = exchange.services
    loaded, limits = await services.model(model_id), services.limits
    given = exchange.header(HEADER_LENGTH)
    if given and not (given.isdecimal() and len(given) < 19):
        raise InvalidInput(f"{HEADER_LENGTH} must be a whole number.")
    split = int(given) if given else None
    form = (loaded.id, exchange.id, limits)
    if isinstance(body.content, bytes) and body.small:
        inference = work.read(loaded.model, body.content, split, limits)
        rows = inference.rows.X.shape[0]
        header, raw = await score(services, rows, work.answer, loaded, inference, *form)
    else:
        header, raw = await services.compute(
            work.read_and_answer, loaded, body.content, split, *form
        )
    if raw is None:
        return reply(header)
    return Response(header + raw, headers={HEADER_LENGTH: str(len(header))}, media_type=BINARY)


@route("GET /v2", access=Access.READ, answers=ServerMetadata)
async def get_inference_server(exchange: Exchange) -> Response:
    """Read the server's metadata."""
    extensions = ["binary_tensor_data"]
    return reply({"name": "marginline", "version": version("marginline"), "extensions": extensions})


@route("GET /v2/health/live", access=Access.OPEN, answers=ServerHealth)
async def get_inference_liveness(exchange: Exchange) -> Response:
    """Ask whether the server answers."""
    return reply({"live": True})


@route("GET /v2/health/ready", access=Access.OPEN, answers=ServerHealth, raises=[Unavailable])
async def get_inference_readiness(exchange: Exchange) -> Response:
    """Ask whether every model can be served."""
    await check_database(exchange.services)
    return reply({"live": True, "ready": True})


@route("GET /v2/models/{model_id}", access=Access.READ, answers=ModelMetadata)
async def get_inference_model(exchange: Exchange, model_id: str) -> Response:
    """Read a model's input and output tensors."""
    loaded = await exchange.services.model(model_id)
    return reply({"name": loaded.id, **work.metadata(loaded.model)})


@route("GET /v2/models/{model_id}/ready", access=Access.READ, answers=ModelReadiness)
async def get_inference_model_readiness(exchange: Exchange, model_id: str) -> Response:
    """Ask whether a model can be served."""
    return reply({"name": (await exchange.services.model(model_id)).id, "ready": True})
