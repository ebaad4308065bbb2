from typing import Annotated

from fastapi import APIRouter, Depends, Path, Response

from marginline.api.dependencies import ReceivedBody, WithFullKey, WithReadKey
from marginline.api.description import BODY_ERRORS, KEYED_ERRORS, NOT_FOUND, takes
from marginline.api.services import in_thread
from marginline.api.work.bodies import checked
from marginline.schemas.names import NamedModel, NameInPath, Pin, Pins
from marginline.schemas.validation import validate

router = APIRouter(tags=["names"], responses=KEYED_ERRORS)


async def _name(name: Annotated[str, Path(description="Stands for a model in URLs")]) -> str:
    return validate(NameInPath, {"name": name}).name


CheckedName = Annotated[str, Depends(_name)]


@router.get("/names")
async def list_pins(services: WithReadKey) -> Pins:
    """List the pinned names, in alphabetical order."""
    return Pins(items=await in_thread(services.store.models.pins))


@router.get("/names/{name}", responses=NOT_FOUND)
async def get_name(services: WithReadKey, name: CheckedName) -> NamedModel:
    """Find the model that a name means now."""
    return await in_thread(services.store.models.named, name)


@router.put("/names/{name}", responses=NOT_FOUND | BODY_ERRORS, openapi_extra=takes(Pin))
async def pin_name(services: WithFullKey, name: CheckedName, body: ReceivedBody) -> NamedModel:
    """Pin a name to a model, whatever is trained later.

    This is how to promote a model, and how to roll back.
    """
    pin = await services.read(checked, body, Pin)
    return await in_thread(services.store.models.pin, name, pin.model)


@router.delete("/names/{name}", status_code=204, responses=NOT_FOUND)
async def unpin_name(services: WithFullKey, name: CheckedName) -> Response:
    """Unpin a name, which then means the newest model of that name again."""
    await in_thread(services.store.models.unpin, name)
    return Response(status_code=204)
