"""Tuning with no settings does as well on held-out rows as a tuned scikit-learn pipeline."""

import pytest

from benchmarks.expert import every_third_held_out, figures, misses
from benchmarks.peers.in_process import expert
from tests.api.calls import ok, upload


@pytest.mark.parametrize("name", ["bank", "mammography", "pima", "spambase", "titanic_raw"])
def test_auc_balanced_accuracy_and_log_loss_meet_their_targets(client, data, name):
    split = every_third_held_out(data, name)
    model = ok(client.post("/svm/tune", json={"dataset": upload(client, split.training)["id"]}))
    answer = ok(client.post(f"/models/{model['id']}/predict", content=split.held_out))
    ours = figures(split.y, answer)
    theirs = figures(split.y, expert(split.training, split.held_out, texts=(), jobs=1))
    assert not misses(ours, theirs), (ours, theirs)
