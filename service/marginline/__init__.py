"""Perceptrons and support vector machines over HTTP, with geometry that is ready to draw."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from marginline.api.app import create_app
    from marginline.settings import Settings

__all__ = ["Settings", "create_app"]

_HOMES = {"create_app": "marginline.api.app", "Settings": "marginline.settings"}


def __getattr__(name: str) -> Any:
    # Imported on demand, so that worker processes never load the web stack.
    if name not in _HOMES:
        raise AttributeError(f"module 'marginline' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
