"""A dataset to a model: splits, learners, cross-validation, tuning and metrics.

The server imports this package to plan jobs, so compiled code is imported only where it is called.
"""

from marginline.learn.tasks import evaluate
from marginline.learn.training import fit, train
from marginline.learn.training_input import TrainingInput

__all__ = ["TrainingInput", "evaluate", "fit", "train"]
