import numpy as np
import pytest

import edakit as ek
from problems.benchmarks import OneMax, Trap


class Resampler:
    """A model: the selected solutions themselves, recombined variable by variable."""

    def start(self, space, prior):
        return space.random(100, np.random.default_rng(0))

    def sample(self, pool, count, rng):
        rows = rng.integers(len(pool), size=(count, pool.shape[1]))
        return np.take_along_axis(pool, rows, axis=0)

    def update(self, pool, selected, rng):
        return selected


class Mirror:
    """An operator: the first solution is reversed."""

    def mutate(self, solutions, context):
        solutions[0] = solutions[0, ::-1]
        return solutions


class Palindrome:
    """A problem: the fewest differences between a word and its reverse."""

    space = ek.Categorical([3] * 10)
    direction = "min"

    def evaluate(self, solutions):
        return (solutions != solutions[:, ::-1]).sum(axis=1)

    def decode(self, solution):
        return "".join("abc"[code] for code in solution)


def test_a_users_own_model_operator_and_problem(tmp_path):
    algorithm = ek.EDA(Resampler(), population=200, selected=50, operators=[Mirror()])
    for generations in (2, 50):
        result = ek.optimize(
            Palindrome(), algorithm, generations=generations, seed=1, checkpoint=tmp_path / "run"
        )
    assert result.best == result.best[::-1]
    assert result.model.shape == (50, 10)


class Guided(Palindrome):
    prior = np.tile([0.0, 0.5, 0.5], (10, 1))

    def improve(self, solutions, context):
        solutions[:, 5:] = solutions[:, 4::-1]
        return solutions


def test_only_a_guided_algorithm_uses_the_prior_and_the_local_search():
    guided = ek.pbil(guided=True).start(Guided(), seed=1).ask()
    assert (guided == guided[:, ::-1]).all()
    assert guided.min() == 1
    plain = ek.pbil().start(Guided(), seed=1).ask()
    assert (plain != plain[:, ::-1]).any()
    assert plain.min() == 0


def test_ebna_learns_the_linkage_of_a_shuffled_trap_where_pbil_fails():
    trap = Trap(50, seed=1)
    niching = ek.ebna_bic(population=4000, replacement=ek.RestrictedTournament())
    result = ek.optimize(trap, niching, target=50, generations=60, seed=1)
    assert result.value == 50
    block_of = np.argsort(trap.blocks.ravel()) // 5
    within = [block_of[parent] == block_of[child] for parent, child in result.model.edges]
    assert len(within) >= 40
    assert np.mean(within) > 0.8
    assert ek.optimize(trap, ek.pbil(), seed=1).value < 50


def test_plain_pbil_stops_at_convergence_and_repeated_search_spreads_there():
    plain = ek.optimize(OneMax(100), ek.pbil(), generations=200, seed=1)
    assert plain.stop_reason == "converged"
    history = ek.optimize(OneMax(100), ek.pbil_rs(), generations=200, seed=1).history
    assert history["generation"][np.flatnonzero(history["spreads"])[0]] == plain.generations


def test_a_portfolio_reports_its_members_convergence_and_spreads():
    members = [ek.Pyramid(), ek.pbil_rs(population=32, learning_rate=0.5)]
    history = ek.optimize(OneMax(60), ek.Portfolio(members), generations=200, seed=1).history
    assert 0 <= history["convergence"][-1] <= 0.5
    assert history["spreads"][-1] > 0


def test_only_an_unsmoothed_network_collapses():
    limits = {"generations": 60, "seed": 1}
    raw = ek.optimize(OneMax(20), ek.ebna_bic(pseudo_count=0, population=300), **limits)
    smoothed = ek.optimize(OneMax(20), ek.ebna_bic(population=300), **limits)
    assert (raw.stop_reason, smoothed.stop_reason) == ("converged", "generations")


@pytest.mark.parametrize("name", ["pbil-rs", "ebna-bic"])
def test_the_number_of_threads_changes_nothing(name):
    algorithm = ek.PRESETS[name](population=12_000, selected=100)
    one, three = (
        ek.optimize(OneMax(200), algorithm, generations=3, seed=1, threads=threads)
        for threads in (1, 3)
    )
    np.testing.assert_equal(one.history, three.history)


@pytest.mark.parametrize(
    ("compose", "cause"),
    [
        (lambda: ek.EDA(Resampler(), operators=[ek.RepeatedSearch()]), "lacks marginals and blend"),
        (lambda: ek.EDA(Resampler(), operators=[ek.ProbabilityMutation()]), "lacks blend"),
        (lambda: ek.pbil(operators=[ek.Tournament()]), "Tournament does not belong"),
        (lambda: ek.pbil(operators=[ek.BitFlip]), r"write BitFlip\(\)"),
        (lambda: ek.pbil(operators=ek.BitFlip()), "operators must be a list"),
        (lambda: ek.pbil(operators=[ek.RepeatedSearch(), ek.StopWhenConverged()]), "keep one"),
        (lambda: ek.EDA(ek.ProbabilityVector), r"write ProbabilityVector\(\)"),
        (lambda: ek.EDA(ek.GreedyBIC()), "GreedyBIC is no model"),
        (lambda: ek.pbil(population=5, selected=6), r"selected \(6\) cannot be more"),
        (lambda: ek.pbil(population=0), "population must be a whole number"),
        (lambda: ek.pbil(learning_rate=0), "learning_rate must be a number, above 0"),
        (lambda: ek.ProbabilityVector(margin="wide"), "margin must be a number"),
        (lambda: ek.BitFlip(float("nan")), "rate must be a number"),
        (lambda: ek.RepeatedSearch(level=0.6), "at most 0.5"),
        (lambda: ek.ssga(children=1.5), "children must be a whole number"),
        (lambda: ek.pbil(population=10**9).start(ek.Binary(99), "max"), "more than the limit"),
        (lambda: ek.ebna_ga().start(ek.Binary(20_000), "max"), "at most 10,000 variables"),
    ],
)
def test_a_bad_composition_is_refused_by_name(compose, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        compose()


@pytest.mark.parametrize("wrong", [2, -1, 0.5, 256])
def test_an_operator_that_leaves_the_space_is_caught(wrong):
    class Wild:
        def mutate(self, solutions, context):
            return np.full(solutions.shape, wrong)

    with pytest.raises(ValueError, match="not the index of a label"):
        ek.optimize(OneMax(5), ek.pbil(operators=[Wild()]))
