"""Why a model answers as it does: what each feature adds, and the least change that turns it."""

from marginline.explain.explanation import Explainer

__all__ = ["Explainer"]
