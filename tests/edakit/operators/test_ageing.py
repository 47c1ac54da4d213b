import numpy as np
import pytest

import edakit as ek


@pytest.mark.parametrize("mortality", [0, 0.3, 1])
def test_the_best_parents_survive_at_the_stated_rate(mortality):
    parents = ek.Population(np.zeros((2000, 1), np.int8), np.arange(2000.0))
    kept = ek.Ageing(1000, mortality).replace(parents, parents[:5], np.random.default_rng(0))
    assert kept.fitness[:5].tolist() == [0, 1, 2, 3, 4]
    assert (kept.fitness[5:] >= 1000).all()
    assert len(kept) - 5 == pytest.approx(1000 * (1 - mortality), rel=0.05)
