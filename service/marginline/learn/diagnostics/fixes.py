"""Changes to a request that act on a diagnostic. Each is None where no change would help."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from marginline.data.values import folded
from marginline.learn.perceptron import default_rate
from marginline.learn.training_set import TrainingSet
from marginline.schemas.params import DEFAULT_FOLDS, Params, PerceptronParams, TuneParams
from marginline.schemas.record import Fix, Record

_UNEVEN = 2  # rows of the largest class, for each of the smallest
_WEIGHT_DECAY = 0.01


@dataclass(frozen=True)
class Fixes:
    requested: Params
    record: Record
    data: TrainingSet

    def better_fit(self) -> Fix | None:
        """Plain causes come first: a search for a curved boundary takes far longer."""
        requested, used = self.requested, self.record.params
        plain: dict[str, Any] = {"class_weight": "balanced"} if self._needs_balance() else {}
        if isinstance(requested, PerceptronParams):
            plain |= self._usual_steps(requested)
        if plain:
            return self._here(plain | ({"scale": "auto"} if used["scale"] == "none" else {}))
        if isinstance(requested, TuneParams) and "rbf" in requested.kernels:
            return self._search({})
        return self._search({"kernel": ["linear", "rbf"], "degree": None, "coef0": None})

    def smoother_fit(self) -> Fix | None:
        if search := self._search({}):
            return search
        if isinstance(self.requested, PerceptronParams):
            decay = self.requested.weight_decay
            return self._here({"weight_decay": _WEIGHT_DECAY}) if decay < _WEIGHT_DECAY else None
        return None

    def easier_problem(self) -> Fix | None:
        used: dict[str, Any] = self.record.params
        if used["solver"] == "libsvm":
            return self._here({"solver": "auto"})
        if used["scale"] == "none":
            return self._here({"scale": "auto"})
        if "C" not in used:
            return None
        return self._here({"C": 1.0 if used["C"] == "hard" else min(used["C"] / 100, 1.0)})

    def convex_problem(self) -> Fix | None:
        return self._here({"coef0": 1.0})

    def grid_beyond(self, name: str, inner: float, end: float) -> Fix | None:
        """The grid's last two values, and up to three more, as the limit on candidates allows."""
        assert self.record.tuning is not None
        for_each_value = len(self.record.tuning.candidates) / len(
            set(getattr(self.requested, name))
        )
        room = int(self.data.limits.max_candidates / for_each_value) - 2
        step = 10.0 if end > inner else 0.1
        further = [float(f"{end * step**power:.12g}") for power in (1, 2, 3)][:room]
        further = [value for value in further if 0 < value < math.inf]
        return self._here({name: sorted([inner, end, *further])}) if further else None

    def cross_validated(self) -> Fix | None:
        return self._here({"folds": DEFAULT_FOLDS})

    def without(self, column: str) -> Fix | None:
        fields = {"exclude": [*(self.requested.exclude or ()), column]}
        if included := self.requested.include:
            fields["include"] = [name for name in included if folded(name) != folded(column)]
        return self._here(fields)

    def _here(self, fields: dict[str, Any]) -> Fix | None:
        """A resumed model keeps its settings, so it takes no fix."""
        return None if self.data.earlier else Fix(route=self.requested.route, fields=fields)

    def _search(self, wanted: dict[str, Any]) -> Fix | None:
        """A tuning on the default grids, unless that was the request or its route refuses it."""
        requested = self.requested
        if self.data.earlier or requested.model_fields_set - set(TuneParams.model_fields):
            return None
        changes = {"C": None, "gamma": None} | wanted
        fields = {name: new for name, new in changes.items() if new or self._states(name)}
        if requested.scale == "none":
            fields["scale"] = "auto"
        if not fields and isinstance(requested, TuneParams):
            return None
        return Fix(route=TuneParams.route, fields=fields)

    def _states(self, name: str) -> bool:
        return name in self.requested.stated()

    def _needs_balance(self) -> bool:
        used, tuning = self.record.params, self.record.tuning
        if not self.data.classes or used["class_weight"] == "balanced" or used.get("C") == "hard":
            return False
        tried = tuning.candidates if tuning and tuning.metric == "balanced_accuracy" else []
        if any(each.class_weight == "balanced" for each in tried):
            return False
        rows = np.bincount(self.data.train.codes, self.data.weights)
        return isinstance(used["class_weight"], dict) or bool(rows.max() >= _UNEVEN * rows.min())

    def _usual_steps(self, requested: PerceptronParams) -> dict[str, Any]:
        """The defaults of a perceptron's settings, where the request has others that can stall."""
        usual, used = PerceptronParams().model_dump(), self.record.params
        usual["learning_rate"] = default_rate(requested, self.data)
        names = ("learning_rate", "minibatch_size", "weight_decay", "shuffle", "initial_weights")
        fields = {name: usual[name] for name in names if used[name] != usual[name]}
        if requested.epochs < usual["epochs"]:
            fields["epochs"] = min(usual["epochs"], self.data.limits.max_epochs)
        return fields | ({"scale": "auto"} if used["scale"] == "none" else {})
