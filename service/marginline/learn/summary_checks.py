"""Those of a job's first checks that a dataset's summary is enough for."""

from typing import Any

from marginline.data.names import Names
from marginline.data.table import check_class_count
from marginline.features.selection import wanted_columns
from marginline.learn import roles
from marginline.limits import Limits
from marginline.schemas.params import Params


def check_summary(summary: dict[str, Any], params: Params, limits: Limits) -> None:
    index, label = Names([column["name"] for column in summary["columns"]]), None
    if (asked := summary["label"] if params.label is None else params.label) is not None:
        column = summary["columns"][index.require_label(asked)]
        if params.stated_task != "novelty":  # whose label may be a feature too
            label = column["name"]
        # Elsewhere `distinct` leaves out words such as "NA", which are classes in a label.
        is_counted = column["name"] == summary["label"] or not column["missing"]
        if column["type"] == "category" and is_counted and params.stated_task in (None, "classify"):
            check_class_count(column["name"], "category", column["distinct"], limits)
    elif params.stated_task != "novelty":
        return  # the job's first complaint is the lack of a label, and it needs the rows
    reserved = roles.reserved(index, params, label)
    include, exclude = params.include or (), params.exclude or ()
    wanted_columns(index, label, params.features, include, exclude, reserved)
