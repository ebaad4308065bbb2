"""The operations as ONNX nodes. All are core operators, and all arithmetic is in doubles."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from marginline.data import Label
from marginline.export.spellings import Rule, Spellings, padding
from marginline.numerics.arrays import Floats

OPSET = 20  # the first with RegexFullMatch


@dataclass(frozen=True)
class Tensor:
    graph: "OnnxGraph"
    name: str

    def then(self, operator: str, *others: Any, **attributes: Any) -> "Tensor":
        return self.graph.node(operator, self, *others, **attributes)

    def __add__(self, other: "Operand") -> "Tensor":
        return self.then("Add", _as_doubles(other))

    def __sub__(self, other: "Operand") -> "Tensor":
        return self.then("Sub", _as_doubles(other))

    def __rsub__(self, other: float) -> "Tensor":
        return self.graph.node("Sub", _as_doubles(other), self)

    def __mul__(self, other: "Operand") -> "Tensor":
        return self.then("Mul", _as_doubles(other))

    def __truediv__(self, other: "Operand") -> "Tensor":
        return self.then("Div", _as_doubles(other))

    def __matmul__(self, matrix: Floats) -> "Tensor":
        # Not MatMul, into which onnxruntime folds a neighbouring factor in single precision.
        return self.then("Gemm", _as_doubles(matrix))

    def __abs__(self) -> "Tensor":
        return self.then("Abs")

    def above(self, level: float) -> "Tensor":
        return self.then("Greater", _as_doubles(level)).as_doubles()

    def argmax(self) -> "Tensor":
        return self.then("ArgMax", axis=1).as_doubles()

    def pick(self, labels: Sequence[Label]) -> "Tensor":
        return self.graph.node("Gather", labels, self.as_integers())

    def take(self, places: Any, axis: int = 1) -> "Tensor":
        return self.then("Gather", np.asarray(places, np.int64), axis=axis)

    def sum(self) -> "Tensor":
        """Along the last axis, which stays."""
        return self.then("ReduceSum", [-1])

    def as_doubles(self) -> "Tensor":
        return self.then("Cast", to=TensorProto.DOUBLE)

    def as_integers(self) -> "Tensor":
        return self.then("Cast", to=TensorProto.INT64)


Operand = Tensor | Floats | float


class OnnxGraph:
    """A graph as it is being written."""

    def __init__(self, columns: Sequence[str]) -> None:
        self._prefix = "_"  # of the names of its own values, which no column may share
        while any(each.startswith(self._prefix) for each in columns):
            self._prefix += "_"
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []

    def numbers(self, names: Sequence[str], fills: Floats | None) -> Tensor:
        given = self.joined([self._input(name, TensorProto.DOUBLE) for name in names])
        return given if fills is None else given.then("IsNaN").then("Where", fills, given)

    def vector(self, name: str, length: int, fill: Floats | None) -> Tensor:
        given = self._input(name, TensorProto.DOUBLE, length)
        return given if fill is None else given.take([0]).then("IsNaN").then("Where", fill, given)

    def indicators(self, name: str, spellings: Spellings) -> Tensor:
        cells = self._input(name, TensorProto.STRING)
        patterns = [*map(_pattern, spellings.rules), "(?s).*"]
        fits = self.joined([cells.then("RegexFullMatch", pattern=each) for each in patterns])
        terms = [np.nan if rule.term is None else float(rule.term) for rule in spellings.rules]
        term = fits.as_doubles().argmax().pick([*terms, -1.0])
        is_term = term.then("Equal", np.arange(spellings.terms, dtype=np.float64))
        return term.then("IsNaN").then("Where", term, is_term.as_doubles())

    def joined(self, parts: Sequence[Tensor]) -> Tensor:
        return self.node("Concat", *parts, axis=1)

    def node(self, operator: str, *operands: Any, **attributes: Any) -> Tensor:
        """The first result of an operator. Operands that are not tensors become constants."""
        inputs = [each.name if type(each) is Tensor else self._constant(each) for each in operands]
        name = f"{self._prefix}{len(self._nodes)}"
        results = [name, f"{name}_places"] if operator == "TopK" else [name]
        self._nodes.append(helper.make_node(operator, inputs, results, **attributes))
        return Tensor(self, name)

    def output(self, name: str, tensor: Tensor, like: Label, width: int) -> None:
        """Shaped as in a prediction: one column becomes a plain list."""
        tensor = tensor if width > 1 else tensor.take(0)
        self._nodes.append(helper.make_node("Identity", [tensor.name], [name]))
        kind = helper.np_dtype_to_tensor_dtype(_array(like).dtype)
        shape: list[str | int] = ["rows", width] if width > 1 else ["rows"]
        self._outputs.append(helper.make_tensor_value_info(name, kind, shape))

    def finished(self) -> GraphProto:
        return helper.make_graph(self._nodes, "model", self._inputs, self._outputs, self._constants)

    def _input(self, name: str, kind: int, width: int = 1) -> Tensor:
        self._inputs.append(helper.make_tensor_value_info(name, kind, ["rows", width]))
        return Tensor(self, name)

    def _constant(self, value: Any) -> str:
        name = f"{self._prefix}constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(_array(value), name))
        return name


def _array(value: Any) -> Any:
    array = np.asarray(value)
    return np.asarray(value, object) if array.dtype.kind == "U" else array


def _as_doubles(operand: Operand) -> Tensor | Floats:
    return operand if isinstance(operand, Tensor) else np.asarray(operand, np.float64)


def _pattern(rule: Rule) -> str:
    pad, texts = f"[{_escaped(padding())}]*", "|".join(map(_escaped, rule.texts))
    return f"(?i){pad}(?:{texts}){'0*' if rule.then_zeros else ''}{pad}"


def _escaped(text: str) -> str:
    """For RE2, whose escapes are not those of `re.escape`."""
    return re.sub("[^a-zA-Z0-9]", lambda found: rf"\x{{{ord(found[0]):x}}}", text)
