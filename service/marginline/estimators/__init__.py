"""scikit-learn estimators on Marginline's solvers. They need no server."""

from marginline.estimators.classification import SVC
from marginline.estimators.novelty import OneClassSVM
from marginline.estimators.regression import SVR

__all__ = ["SVC", "SVR", "OneClassSVM"]
