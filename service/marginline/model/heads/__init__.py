"""Heads: from separators' scores to answers. A new task is a new head, listed here."""

from typing import Annotated, TypeAlias

from pydantic import Discriminator

from marginline.model.heads.classifiers import Binary, OneAgainstOne, OneAgainstRest
from marginline.model.heads.frontier import Frontier
from marginline.model.heads.tube import Tube

Head: TypeAlias = Annotated[
    Binary | OneAgainstOne | OneAgainstRest | Tube | Frontier, Discriminator("type")
]
