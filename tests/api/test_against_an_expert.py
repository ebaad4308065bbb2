"""Tuning with no settings does as well on held-out rows as a tuned scikit-learn pipeline."""

import pytest

from benchmarks.expert import every_third_held_out, figures, misses
from benchmarks.peers.in_process import expert
from tests.api.calls import ok, upload


def both_sides(client, data, name):
    split = every_third_held_out(data, name)
    model = ok(client.post("/svm/tune", json={"dataset": upload(client, split.training)["id"]}))
    answer = ok(client.post(f"/models/{model['id']}/predict", content=split.held_out))
    theirs = expert(split.training, split.held_out, texts=(), jobs=1)
    return figures(split.y, answer), figures(split.y, theirs)


@pytest.mark.parametrize("name", ["bank", "mammography", "pima", "spambase"])
def test_auc_balanced_accuracy_and_log_loss_meet_their_targets(client, data, name):
    ours, theirs = both_sides(client, data, name)
    assert not misses(ours, theirs), (ours, theirs)


def test_a_model_that_rests_on_one_category_is_passed_over(client, data):
    missed = misses(*both_sides(client, data, "titanic_raw"))
    assert "auc" not in missed
    assert "balanced_accuracy" not in missed
