import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edakit as ek
from edakit.algorithms.pyramid import levels as pyramid
from edakit.algorithms.pyramid.climbers import Climbers, fill_trials, take_best
from edakit.algorithms.pyramid.levels import Levels
from edakit.cache import Cache
from edakit.compiled import streams
from problems.benchmarks import HIFF, NKLandscape, Trap

spaces = st.lists(st.integers(1, 4), min_size=1, max_size=8).map(ek.Categorical)
generators = st.integers(0, 999).map(np.random.default_rng)


def climber_at(solution, space):
    climbers = Climbers.blank(1, space)
    climbers.start_at(0, solution, 0.0)
    return climbers


def all_trials(climbers, space, donors):
    cache, rng = Cache(0), np.random.default_rng(0)
    cache.make_room(64)
    trials, owners = np.empty((64, len(space)), space.dtype), np.empty(64, np.int64)
    _, filled = fill_trials(
        *(climbers, 0, 1, space.sizes, donors[None], np.array([len(donors)])),
        *(cache.keys, cache.slots, 0, streams(rng, 1)[0], trials, owners, 0),
    )
    return trials[:filled]


@given(spaces, generators)
def test_a_pass_reaches_each_neighbour_once(space, rng):
    solution = space.random(1, rng)[0]
    expected = [
        [*solution[:variable], label, *solution[variable + 1 :]]
        for variable, size in enumerate(space.sizes)
        for label in range(size)
        if label != solution[variable]
    ]
    climbers = climber_at(solution, space)
    climbers.start_pass(0, rng)
    assert sorted(all_trials(climbers, space, solution[None]).tolist()) == sorted(expected)


@given(spaces, generators)
def test_a_mix_copies_each_group_from_a_donor_that_differs(space, rng):
    solution, donors = space.random(1, rng)[0], space.random(6, rng)
    levels = Levels(np.empty((0, 0, len(space)), space.dtype))
    for donor in donors:
        levels.join(0, donor)
    leaves, spans, _ = groups = levels.groups_of(0, ek.LinkageTree(), rng)
    sizes = np.diff(spans).ravel().tolist()
    assert sizes == sorted(size for size in sizes if size > 1)
    climbers = climber_at(solution, space)
    for span in spans:
        climbers.start_mix(0, 0, groups._replace(spans=span[None]))
        [trial], group = all_trials(climbers, space, donors), leaves[slice(*span)]
        assert (donors[:, group] == trial[group]).all(axis=1).any()
        assert set() < set(np.flatnonzero(trial != solution)) <= set(group)


@given(spaces, generators)
def test_a_climber_takes_the_best_trial_and_bundles_those_no_worse(space, rng):
    base = space.random(1, rng)[0]
    trials = np.where(rng.random((5, len(space))) < 0.3, space.random(5, rng), base)
    fitness = rng.permutation([-np.inf, -1.0, 0.0, 1.0, 2.0])
    climbers = climber_at(base, space)
    take_best(climbers, trials, fitness, np.zeros(5, np.int64), np.argsort(-fitness))
    bundle = base.copy()
    for trial in trials[np.argsort(-fitness)[:3]]:
        if not ((trial != base) & (bundle != base)).any():
            bundle = np.where(trial != base, trial, bundle)
    assert climbers.solutions[0].tolist() == trials[fitness.argmax()].tolist()
    assert climbers.bundles[0].tolist() == bundle.tolist()


def test_contrary_starts_get_their_share_only_where_they_end_higher():
    def share(problem):
        run = ek.Pyramid().start(problem, seed=1)
        while run.search.ended < 60:
            run.tell(problem.evaluate(run.ask()))
        return run.search.contrary_climbs / run.search.ended

    assert np.mean([share(Trap(100, seed=seed)) for seed in range(5)]) > 0.3
    assert np.mean([share(HIFF(64, seed=seed)) for seed in range(5)]) < 0.2


@pytest.mark.parametrize("contrary", [0, 0.5])
def test_it_solves_a_shuffled_trap(contrary):
    algorithm = ek.Pyramid(contrary=contrary)
    result = ek.optimize(Trap(50, seed=2), algorithm, target=50, evaluations=20_000, seed=1)
    assert result.value == 50


def test_its_tree_holds_the_blocks_of_a_trap():
    trap = Trap(30, seed=2)
    model = ek.optimize(trap, ek.Pyramid(), evaluations=10_000, seed=1).model
    assert {tuple(sorted(block)) for block in trap.blocks.tolist()} <= set(model.tree.groups)
    assert model.levels[0] > model.levels[-1] > 0


def test_its_levels_are_bounded(monkeypatch):
    monkeypatch.setattr(pyramid, "MAX_LEVEL_ROWS", 8)
    monkeypatch.setattr(pyramid, "MAX_LEVELS", 2)
    result = ek.optimize(NKLandscape(30), ek.Pyramid(), evaluations=20_000, seed=1)
    assert result.model.levels == [8, 8]
