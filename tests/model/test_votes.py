"""One-against-one scores, against votes counted pair by pair."""

from itertools import combinations

import numpy as np
import pytest

from marginline.model.heads.classifiers import OneAgainstOne


@pytest.mark.parametrize(("classes", "rows"), [(3, 7), (60, 7), (60, 100)])
def test_a_score_is_the_votes_and_a_share_of_the_summed_scores(classes, rows):
    pairs = list(combinations(range(classes), 2))
    separator_scores = np.random.default_rng(0).normal(size=(rows, len(pairs))).round(1)
    votes, sums = np.zeros((2, rows, classes))
    for (negative, positive), scores in zip(pairs, separator_scores.T, strict=True):
        votes[np.arange(rows), np.where(scores > 0, positive, negative)] += 1
        sums[:, positive] += scores
        sums[:, negative] -= scores
    scores = OneAgainstOne("y", tuple(range(classes))).scores(separator_scores)
    assert scores == pytest.approx(votes + sums / (3 * (abs(sums) + 1)), abs=1e-12)
