"""Which model a name means."""

from pydantic import BaseModel, Field

from marginline.schemas.bodies import ModelName
from marginline.schemas.params import StrictFields


class NameInPath(BaseModel):
    name: ModelName


class Pin(StrictFields):
    model: str = Field(description="A model's id, or a name for the model that it means now")


class NamedModel(BaseModel):
    name: str
    model_id: str
    pinned: bool = Field(description="If false, this is the newest model of that name")


class Pins(BaseModel):
    items: list[NamedModel]
