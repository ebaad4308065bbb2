"""An export, or plain weights from elsewhere, to a model."""

from typing import NamedTuple

from marginline.api.work.datasets import inline_table
from marginline.data import Table, parse_json
from marginline.learn.imported import measured
from marginline.limits import Limits
from marginline.model import stored
from marginline.model.plain_weights import model_of_weights
from marginline.numerics.arrays import Buffer, Packed
from marginline.schemas.bodies import ModelExport
from marginline.schemas.plain_weights import PlainWeights
from marginline.schemas.validation import validate

_PLAIN_FIELDS = frozenset({"weights", "bias", "classes", "features"})


class ImportedModel(NamedTuple):
    packed: Packed
    name: str | None


def imported(body: Buffer, limits: Limits) -> ImportedModel | PlainWeights:
    """The model, or weights whose dataset the server must fetch."""
    sent = parse_json(body, limits)
    if not isinstance(sent, dict) or "format" in sent or _PLAIN_FIELDS.isdisjoint(sent):
        model = stored.restore(sent, limits)
        return ImportedModel(stored.packed(model), validate(ModelExport, sent).name)
    given = validate(PlainWeights, sent)
    if isinstance(given.dataset, str):
        return given
    if given.dataset is None:
        return ImportedModel(stored.packed(model_of_weights(given, limits)), given.name)
    table = inline_table(given.dataset, limits, "/dataset")
    return imported_with_rows(given, table, None, limits)


def imported_with_rows(
    given: PlainWeights, table: Table, dataset_id: str | None, limits: Limits
) -> ImportedModel:
    model = measured(model_of_weights(given, limits), given, table, dataset_id, limits)
    return ImportedModel(stored.packed(model), given.name)
