"""A child is scored as on a table of its usable rows alone."""

import numpy as np
import pytest

from edakit.dag import MixedScorer, Scorer


@pytest.mark.parametrize("score", ["bdeu", "k2", "aic"])
@pytest.mark.parametrize("most", [3, 40])  # counted by bits, and by rows
def test_counts(score, most):
    rng, sizes = np.random.default_rng(1), [2, 3, most, most, most]
    codes, counts = rng.integers(sizes, size=(300, 5)), rng.integers(0, 6, 300)
    usable = rng.random((300, 5)) < [0.5, 1, 0.9, 0.2, 0.7]
    scorer = Scorer(codes, sizes, score, counts, usable=usable)
    for child, rows in enumerate(usable.T):
        alone, others = Scorer(codes[rows], sizes, score, counts[rows]), [*{*range(5)} - {child}]
        for family in (others[:count] for count in range(5)):
            assert scorer.family(child, family) == pytest.approx(alone.family(child, family))
            assert scorer.extensions(child, family) == pytest.approx(
                alone.extensions(child, family)
            )


def test_a_mixed_table():
    rng, sizes = np.random.default_rng(1), [3, 2, 0, 0]
    codes = rng.integers([3, 2, 1, 1], size=(400, 4))
    values = rng.normal(size=(400, 2)).cumsum(axis=1) + codes[:, :2]
    usable = rng.random((400, 4)) < 0.7
    values[~usable[:, 2], 0] += 10
    scorer = MixedScorer(codes, sizes, values, "aic", usable=usable)
    for child, rows in enumerate(usable.T):
        alone = MixedScorer(codes[rows], sizes, values[rows], "aic")
        for family in ([*{*range(4)} - {child}][:count] for count in range(4)):
            assert scorer.family(child, family) == pytest.approx(
                alone.family(child, family), abs=0.1
            )
