"""A model seen on a plane: its lines, its surface and its rows, in the user's units."""

from marginline.geometry.answers import margins, points, surface
from marginline.schemas.view import ViewQuery

__all__ = ["ViewQuery", "margins", "points", "surface"]
