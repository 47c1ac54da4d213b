import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edakit as ek
from edakit.algorithms.pyramid import algorithm as pyramid
from edakit.algorithms.pyramid.climber import Climber
from edakit.algorithms.pyramid.moves import group_moves, single_moves
from problems.benchmarks import NKLandscape, Trap

spaces = st.lists(st.integers(1, 4), min_size=1, max_size=8).map(ek.Categorical)
generators = st.integers(0, 999).map(np.random.default_rng)


def outcomes(solution, moves):
    context = ek.Context(ek.FunctionProblem(sum, ek.Binary(1)), np.random.default_rng(0))
    return Climber(solution, 0.0, moves).trials(moves.total, context)


@given(spaces, generators)
def test_single_moves_reach_each_neighbour_once(space, rng):
    solution = space.random(1, rng)[0]
    expected = [
        [*solution[:variable], label, *solution[variable + 1 :]]
        for variable, size in enumerate(space.sizes)
        for label in range(size)
        if label != solution[variable]
    ]
    assert sorted(outcomes(solution, single_moves(solution, space, rng)).tolist()) == sorted(
        expected
    )


@given(spaces, generators)
def test_a_group_move_copies_a_group_from_a_donor_that_differs(space, rng):
    solution, donors = space.random(1, rng)[0], space.random(6, rng)
    tree = ek.LinkageTree().learn(donors, rng)
    moves = group_moves(solution, tree, donors, rng)
    assert np.diff(moves.bounds).tolist() == sorted(s for s in tree.sizes[tree.distinct()] if s > 1)
    for move, trial in enumerate(outcomes(solution, moves)):
        group = moves.variables[moves.bounds[move] : moves.bounds[move + 1]]
        assert (donors[:, group] == trial[group]).all(axis=1).any()
        assert set() < set(np.flatnonzero(trial != solution)) <= set(group)


@given(spaces, generators)
def test_a_climber_takes_the_best_trial_and_bundles_those_no_worse(space, rng):
    base = space.random(1, rng)[0]
    trials = np.where(rng.random((5, len(space))) < 0.3, space.random(5, rng), base)
    fitness = rng.permutation([-np.inf, -1.0, 0.0, 1.0, 2.0])
    climber = Climber(base, 0.0, single_moves(base, space, rng))
    climber.learn(ek.Population(trials, fitness))
    bundle = base.copy()
    for trial in trials[np.argsort(-fitness)[:3]]:
        if not ((trial != base) & (bundle != base)).any():
            bundle = np.where(trial != base, trial, bundle)
    assert climber.solution.tolist() == trials[fitness.argmax()].tolist()
    assert (climber.solution if climber.bundle is None else climber.bundle).tolist() == list(bundle)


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
    monkeypatch.setattr(pyramid, "MIN_LEVEL_ROWS", 2)
    monkeypatch.setattr(pyramid, "MAX_LEVEL_ROWS", 8)
    monkeypatch.setattr(pyramid, "MAX_LEVELS", 2)
    result = ek.optimize(NKLandscape(30), ek.Pyramid(), evaluations=10_000, seed=1)
    assert result.model.levels == [8, 8]
