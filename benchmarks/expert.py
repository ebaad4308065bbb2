"""Tuning with no settings, against the scikit-learn pipeline that an expert would write."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score, log_loss, roc_auc_score

from benchmarks.harness import duration, header, marginline, row, timed
from benchmarks.peers import peer

# How far behind the pipeline we may be, and how many times as fast we mean to be.
AUC_ALLOWANCE = 0.01
BALANCED_ACCURACY_ALLOWANCE = 0.02
LOG_LOSS_RATIO = 1.05
SPEED = 2


class Task(NamedTuple):
    label: str | None  # None if the file has no header, and its label is last
    dropped: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()


TASKS = {
    "bank": Task("y", dropped=("duration",)),  # a call's length is not known before the call
    "mammography": Task(None),
    "titanic_raw": Task("survived", dropped=("name", "ticket", "cabin")),  # read as free text
    "pima": Task(None),
    "spambase": Task("spam", dropped=("test",)),
    "sms_spam": Task("type", texts=("text",)),
    "letter": Task("letter"),
}


class Split(NamedTuple):
    """CSV for both sides. The label is the last column, `y`, and numbers the classes from 0."""

    training: bytes
    held_out: bytes  # without the label
    y: np.ndarray  # of the held-out rows


def every_third_held_out(folder, name):
    task = TASKS[name]
    first_line = 0 if task.label else None
    cells = pd.read_csv(folder / f"{name}.csv", header=first_line, dtype=str, na_filter=False)
    y = pd.factorize(cells.pop(task.label or cells.columns[-1]), sort=True)[0]
    cells = cells.drop(columns=list(task.dropped)) if task.label else cells.add_prefix("x")
    held = np.arange(len(y)) % 3 == 2
    parts = cells.assign(y=y)[~held], cells[held]
    return Split(*(part.to_csv(index=False).encode() for part in parts), y[held])


def figures(y, answer):
    """Of one side's predictions for the held-out rows."""
    scores = np.array(answer["scores"])
    return {
        "auc": roc_auc_score(y, scores) if scores.ndim == 1 else None,
        "balanced_accuracy": balanced_accuracy_score(y, answer["labels"]),
        "log_loss": log_loss(y, answer["probabilities"]),
    }


def misses(ours, theirs):
    """The figures that miss their targets. With many classes only log loss has one."""
    met = {"log_loss": ours["log_loss"] <= LOG_LOSS_RATIO * theirs["log_loss"]}
    if ours["auc"] is not None:
        allowances = {"auc": AUC_ALLOWANCE, "balanced_accuracy": BALANCED_ACCURACY_ALLOWANCE}
        met |= {name: ours[name] >= theirs[name] - most for name, most in allowances.items()}
    return [name for name in met if not met[name]]


def tuning(options):
    """Tuning with no settings, every third row held out: ours; a tuned scikit-learn pipeline"""
    if not options.data:
        print("This needs the real files: give --data.")
        return
    header(
        "File",
        f"AUC, within {AUC_ALLOWANCE}",
        f"Balanced accuracy, within {BALANCED_ACCURACY_ALLOWANCE}",
        f"Log loss, within {LOG_LOSS_RATIO - 1:.0%}",
        "Time",
        f"Ratio, at least {SPEED}x",
    )
    with marginline() as server:
        for name in TASKS:
            _compare(server.http, name, every_third_held_out(options.data, name))


def _compare(http, name, split):
    body = {"dataset": http.post("/datasets", split.training)["id"]}
    seconds, model = timed(partial(http.post, "/svm/tune", body))
    ours = figures(split.y, http.post(f"/models/{model['id']}/predict", split.held_out))
    answer = peer("expert", split.training, split.held_out, TASKS[name].texts)
    theirs = figures(split.y, answer)
    missed = misses(ours, theirs)
    cells = [
        "" if value is None else _marked(f"{value:.4f}; {theirs[figure]:.4f}", figure in missed)
        for figure, value in ours.items()
    ]
    ratio = answer["seconds"] / seconds
    too_slow = ours["auc"] is not None and ratio < SPEED
    times = f"{duration(seconds)}; {duration(answer['seconds'])}"
    row(name, *cells, times, _marked(f"{ratio:,.1f}x", too_slow))


def _marked(text, missed):
    return f"{text}, missed" if missed else text
