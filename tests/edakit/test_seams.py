"""A space, a model and a score from outside the package go through the one loop."""

import attrs
import numpy as np
import pytest

import edakit as ek
from edakit.dag import Rule, Scorer


@attrs.frozen
class UnitCube(ek.Space):
    dimensions: int
    dtype = np.dtype(np.float64)
    size = np.inf

    def __len__(self):
        return self.dimensions

    def random(self, count, rng):
        return rng.random((count, len(self)))

    def check(self, solutions, source):
        return np.clip(solutions, 0, 1)

    def encode(self, solutions):
        return np.array(solutions, float)

    def decode(self, solution):
        return solution.copy()

    def decode_batch(self, solutions):
        return solutions.copy()

    def keys(self, solutions):
        return np.array([[hash(row.tobytes()), 1] for row in solutions]).view(np.uint64)


class Normal:
    """It learns from the ranks of the whole generation, and owns its level and its reset."""

    serves = (UnitCube,)

    def start(self, space, prior):
        return np.full(len(space), 0.5), np.full(len(space), 0.5)

    def sample(self, distribution, count, rng):
        return rng.normal(*distribution, (count, len(distribution[0])))

    def update_from_generation(self, distribution, ranked, selected, context):
        assert (np.diff(ranked.fitness) <= 0).all()
        assert len(ranked) > len(selected)
        return selected.solutions.mean(axis=0), selected.solutions.std(axis=0)

    def convergence_level(self, distribution, space):
        return min(0.5, 1000 * distribution[1].mean())

    def reset_to_level(self, distribution, prior, level, rng):
        return distribution[0], np.maximum(distribution[1], level)


def test_a_new_space_and_its_model_get_spreading_the_cache_and_checkpoints(tmp_path):
    algorithm = ek.EDA(Normal(), 60, operators=[ek.RepeatedSearch()], cache=1000)

    def search(evaluations, checkpoint=None):
        options = {"evaluations": evaluations, "seed": 1, "checkpoint": checkpoint}
        return ek.minimize(lambda x: abs(x - 0.3).sum(), UnitCube(3), algorithm, **options)

    search(500, tmp_path / "run")
    result = search(6000, tmp_path / "run")
    assert result.value < 0.01
    assert result.history["spreads"][-1] > 0
    np.testing.assert_equal(result.history, search(6000).history)


def test_a_model_is_refused_on_a_space_that_it_does_not_serve():
    with pytest.raises(TypeError, match="ProbabilityVector does not serve"):
        ek.minimize(sum, UnitCube(3), ek.pbil())


def test_a_score_is_any_object_with_a_name_and_a_rule():
    class Toll:
        name = "toll"

        def rule(self, rows, variables):
            return Rule(edge_cost=rows + variables)

    scorer = Scorer([[0, 0], [0, 0], [1, 1], [1, 1]], [2, 2], Toll())
    assert scorer.family(1, [0]) == scorer.extensions(1, [])[0] == -6
