"""A linear model as one SELECT."""

from collections import Counter
from collections.abc import Sequence

from marginline.data.names import output_name
from marginline.data.values import text_of
from marginline.export import parts
from marginline.export.sql_expressions import TABLE, Expression, TableColumns, identifier
from marginline.model import LinearScorer, Model

MOST_WEIGHTS = 100_000
MOST_SELECTED = 1664  # by PostgreSQL in one SELECT; SQLite takes 2,000


def to_sql(model: Model, table: str, other_columns: Sequence[str]) -> str:
    """`other_columns` are those that the table is likely to have, though the model reads none."""
    selected = [f"{TABLE}.*"]
    known_columns = [*model.encoder.columns, model.head.label or "", *other_columns]
    for name, expression in _outputs(model).items():
        alias = identifier(output_name(name, known_columns))
        selected.append(f"{_Steps(expression).sql()} AS {alias}")
    listed = ",\n".join(selected)
    return f"SELECT {listed}\nFROM {identifier(table)} AS {TABLE}\n"


def _outputs(model: Model) -> dict[str, Expression]:
    scorer, head = model.scorer, model.head
    if not isinstance(scorer, LinearScorer):
        raise parts.inexpressible(f"the {scorer.kernel.name} kernel", "Use format=onnx")
    X = parts.terms(model.encoder, TableColumns())
    scores = parts.scores(head, parts.linear_scores(scorer, X, MOST_WEIGHTS))
    if "value" in head.outputs:
        return {"value": scores.each[0]}
    [label] = parts.codes(head, scores).pick(head.classes).each
    names = (
        ["score"] if len(head.sides) == 1 else [f"score_{text_of(each)}" for each in head.classes]
    )
    return {"label": label, **dict(zip(names, scores.each, strict=True))}


class _Steps:
    """Writes an expression so that whatever it uses twice is computed once.

    Such values are named in nested subqueries, one for each step. Those stand inside the
    expression, as no portable SQL could leave their names out of a `SELECT *` around them.
    """

    def __init__(self, result: Expression) -> None:
        self._result = result
        self._uses: Counter[Expression] = Counter()
        self._count_uses(result)
        shared = (each for each, uses in self._uses.items() if uses > 1 and not each.cheap)
        self._names = {each: f"v{at}" for at, each in enumerate(shared)}
        self._steps: dict[Expression, int] = {}

    def sql(self) -> str:
        needed: dict[Expression, None] = {}
        text = self._written(self._result, needed)
        return f"(SELECT {text}{self._from(needed)})" if needed else text

    def _count_uses(self, expression: Expression) -> None:
        for operand in _operands(expression):
            self._uses[operand] += 1
            if self._uses[operand] == 1 or operand.cheap:
                self._count_uses(operand)

    def _step_of(self, expression: Expression) -> int:
        """How many steps must come before it."""
        if expression not in self._steps:
            earlier = (
                self._step_of(each) + (each in self._names) for each in _operands(expression)
            )
            self._steps[expression] = max(earlier, default=0)
        return self._steps[expression]

    def _written(self, expression: Expression, needed: dict[Expression, None]) -> str:
        """The named values that it reads are added to `needed`."""
        texts = []
        for piece in expression.pieces:
            if isinstance(piece, str):
                texts.append(piece)
            elif piece in self._names:
                needed[piece] = None
                texts.append(self._names[piece])
            else:
                texts.append(self._written(piece, needed))
        return "".join(texts)

    def _from(self, values: dict[Expression, None]) -> str:
        """Computes the latest of these values, and passes the others on from an earlier step."""
        parts.require_at_most(MOST_SELECTED, len(values), "values in one step of a query")
        step = max(map(self._step_of, values))
        needed = {each: None for each in values if self._step_of(each) < step}
        selected = [self._names[each] for each in needed]
        for each in values:
            if self._step_of(each) == step:
                selected.append(f"{self._written(each, needed)} AS {self._names[each]}")
        listed, source = ",\n".join(selected), self._from(needed) if needed else ""
        # The OFFSET keeps a planner from pasting each value back into every place that reads it.
        return f"\nFROM (SELECT {listed}{source} LIMIT 1 OFFSET 0) AS step{step}"


def _operands(expression: Expression) -> list[Expression]:
    return [piece for piece in expression.pieces if isinstance(piece, Expression)]
