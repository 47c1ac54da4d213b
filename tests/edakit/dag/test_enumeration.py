import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edakit.dag import SCORES, Rule, Scorer
from edakit.dag.enumeration.plans import ByFamilies, BySubsets


@attrs.frozen
class TwoPriors:
    """A user's score, whose edges are rewarded."""

    name = "two priors"

    def rule(self, rows, variables):
        return Rule(parameter_cost=0.1, edge_cost=-2.0, shared_prior=3.0, cell_prior=0.5)


@pytest.mark.parametrize("kind", [ByFamilies, BySubsets])
@given(st.integers(0, 2**32), st.sampled_from([*SCORES, TwoPriors()]))
def test_every_wanted_family_gets_its_own_score(kind, seed, score):
    rng = np.random.default_rng(seed)
    size, rows = int(rng.integers(1, 7)), int(rng.choice([1, 7, 60, 400]))
    sizes = rng.integers(1, rng.choice([3, 5, 3000]), size)
    codes = (rng.random((rows, size)) ** rng.choice([1, 20]) * sizes).astype(int)
    counts = rng.integers(1, rng.choice([2, 4, 10**5]), rows)
    scorer = Scorer(codes, sizes, score, counts, scale=rng.choice([1, 0.25]))
    wanted = rng.random((size, 2 ** (size - 1))) < rng.choice([0.2, 1])
    wanted[:, 0] = True
    planned = kind(scorer, wanted)
    cut = int(rng.integers(len(planned) + 1))
    planned.run(slice(cut, None))
    planned.run(slice(cut))
    expected = np.full(wanted.shape, -np.inf)
    for child, mask in np.argwhere(wanted).tolist():
        others = [other for other in range(size) if other != child]
        parents = [other for bit, other in enumerate(others) if mask >> bit & 1]
        expected[child, mask] = scorer.family(child, parents)
    np.testing.assert_allclose(planned.scores(), expected, rtol=1e-11, atol=scorer.tolerance)
