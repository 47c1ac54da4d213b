import itertools
import re
from operator import eq, ge, le

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edakit as ek
from edakit.storage.identity import Identity
from problems.knapsack import Knapsack
from problems.knapsack.formulation import Formulation
from problems.knapsack.integer.relaxation import relax
from problems.knapsack.quantities import Lots
from problems.knapsack.solver.moves import Moves
from problems.sheets import counted

seeds = st.integers(0, 99_999).map(np.random.default_rng)


def small_knapsack(rng):
    """Small numbers, huge ones, and huge ones that differ in the last digit; all barely fitting."""
    items, resources = rng.integers(2, 9), rng.integers(1, 3)
    coarse, fine = [(0, 4), (0, 100), (0, 10**6), (0, 10**12), (10**10, 3)][rng.integers(5)]
    shape = resources + 1, items
    numbers = coarse * rng.integers(0, 6, shape) + rng.integers(0, fine, shape)
    quantities = rng.choice([0, 1, 1, 1, 1, 2, 5] if rng.integers(2) else [1], items)
    loads = np.sort(numbers[1:] @ rng.integers(0, quantities + 1, (3, items)).T)

    def groups(most, size):
        return [rng.choice(items, min(size, items), False) for _ in range(rng.integers(most + 1))]

    labels = rng.choice(["a", "b", None], items)

    def count():
        in_all, in_each = rng.integers(items + 1), rng.integers(3)
        in_one = {label: in_each for label in labels[:1] if label}
        forms = [in_all, {"team": in_each}, {"team": in_one}, {None: in_all, "team": in_each}]
        return forms[rng.integers(4)] if rng.random() < 0.3 else None

    return Knapsack(
        numbers[0] * rng.choice([1, 1, 1, -1], items),
        numbers[1:],
        np.maximum(loads[:, 2] - rng.integers(0, 2, resources), 0),
        minimums=(loads[:, 0] + rng.integers(0, 2, resources)) * rng.integers(0, 2, resources),
        quantities=quantities,
        mandatory=[item for (item,) in groups(1, 1)],
        excluded=[item for (item,) in groups(1, 1)],
        at_most_one=groups(2, 3),
        exactly_one=groups(1, 3),
        needs=groups(3, 2),
        groups={"team": labels},
        exactly=count(),
        at_least=count(),
        at_most=count(),
    )


def rules_kept(knapsack, counts):
    """For each rule, by the start of its wording, which rows of counts keep it."""
    chosen, loads = counts > 0, counts @ knapsack.weights.T
    kept = {}
    for row, (least, most) in enumerate(zip(knapsack.minimums, knapsack.capacities, strict=True)):
        kept[f"resource {row} is at most {most:.0f}"] = loads[:, row] <= most
        kept[f"resource {row} is at least {least:.0f}"] = loads[:, row] >= least
    kept |= {f"item {item} is mandatory": chosen[:, item] for item in knapsack.mandatory}
    kept |= {f"item {item} is excluded": ~chosen[:, item] for item in knapsack.excluded}
    for name, members in knapsack.at_most_one.items():
        kept[f"at most one of group {name!r}"] = chosen[:, members].sum(axis=1) <= 1
    for name, members in knapsack.exactly_one.items():
        kept[f"exactly one of group {name!r}"] = chosen[:, members].sum(axis=1) == 1
    teams = knapsack.groups["team"]
    for kind, holds in {"exactly": eq, "at least": ge, "at most": le}.items():
        for key, own in (getattr(knapsack, kind.replace(" ", "_")) or {}).items():
            numbers = own if isinstance(own, dict) else dict.fromkeys(teams if key else [""], own)
            for team, number in numbers.items():
                members, where = (teams[team], f"of team {team!r}") if key else (..., "in all")
                count = chosen[:, members].sum(axis=1)
                kept[f"{kind} {counted(number, 'item')} {where}"] = holds(count, number)
    return kept | {
        f"item {a} needs item {b}": chosen[:, a] <= chosen[:, b] for a, b in knapsack.needs
    }


def is_feasible(knapsack, counts):
    return np.all(list(rules_kept(knapsack, counts).values()), axis=0)


@settings(max_examples=400)
@given(seeds)
def test_both_solvers_prove_the_optimum_of_brute_force_or_name_a_least_clash(rng):
    knapsack = small_knapsack(rng)
    every = np.array(list(itertools.product(*(range(int(q) + 1) for q in knapsack.quantities))))
    kept, fitting = rules_kept(knapsack, every), every[is_feasible(knapsack, every)]
    for solve in (knapsack.optimum, lambda: ek.optimize(knapsack, seed=1, threads=1)):
        if len(fitting):
            found = solve()
            answer = getattr(found, "best", found)
            counts = np.zeros(len(knapsack.profits))
            counts[answer.items] = answer.quantities
            assert counts.tolist() in fitting.tolist()
            assert found.value == counts @ knapsack.profits == (fitting @ knapsack.profits).max()
            assert answer.proven
            continue
        with pytest.raises(ValueError, match="no choice keeps all of these rules") as refusal:
            solve()
        named = re.sub(r" \(.*?\)", "", str(refusal.value)).partition(": ")[2].split("; ")
        keeps = np.array([kept[rule] for rule in named])
        assert not keeps.all(axis=0).any()
        assert all(np.delete(keeps, rule, 0).all(axis=0).any() for rule in range(len(named)))


@given(seeds)
def test_a_choice_has_no_violation_just_when_it_keeps_every_rule(rng):
    knapsack = small_knapsack(rng)
    solutions = knapsack.space.random(200, rng)
    counts = knapsack.lots.counts(solutions)
    assert (counts <= knapsack.quantities).all()
    assert ((knapsack.violation(solutions) == 0) == is_feasible(knapsack, counts)).all()
    assert (knapsack.evaluate(solutions) == counts @ knapsack.profits).all()


@given(st.lists(st.integers(0, 10**9), min_size=1, max_size=5), seeds)
def test_every_number_up_to_a_quantity_has_its_bits(quantities, rng):
    lots = Lots(np.array(quantities, float))
    for counts in (np.array(quantities), rng.integers(0, np.add(quantities, 1))):
        assert lots.counts(lots.bits(counts)).tolist() == counts.tolist()
    assert lots.counts(np.ones(len(lots.sizes), np.int8)).tolist() == quantities


def test_a_minimum_is_exact_in_decimals():
    knapsack = Knapsack([-1, -1, -5], [[0.7, 0.1, 0.9]], [np.inf], minimums=[0.8])
    assert knapsack.optimum().items == ek.optimize(knapsack, seed=1).best.items == [0, 1]


def test_a_vast_quantity_is_solved_as_a_number():
    knapsack = Knapsack([7, 10], [[5, 7]], [7_000_003], quantities=[np.inf, 900_000])
    assert ek.optimize(knapsack, seed=1).value == knapsack.optimum().value == 9_980_004


def with_every_rule(items):
    plain = Knapsack.random(items, 8, seed=1)
    tenths = np.arange(items).reshape(10, -1)
    return attrs.evolve(
        plain,
        profits=plain.weights.mean(axis=0) // 1 + plain.profits // 4,
        minimums=plain.capacities // 2,
        quantities=1 + 2 * (np.arange(items) % 7 == 0),
        mandatory=[3],
        at_most_one=tenths[1:4].T,
        exactly_one=tenths[4:7, ::2].T,
        needs=tenths[7:9].T,
    )


def test_any_combination_of_drawn_moves_keeps_the_links():
    knapsack, rng = with_every_rule(200), np.random.default_rng(1)
    formulation = Formulation(knapsack)
    program = formulation.program
    start = formulation.decode(ek.optimize(knapsack, generations=1, seed=1).solution) * 1.0
    drawn = Moves(program, relax(program, lambda: False), start).draw(rng, np.inf)
    assert len(drawn.start) > 50
    for choice in rng.integers(0, 2, (20, len(drawn.start))):
        moved = start + drawn.change(choice)
        assert program.with_rows(program.is_link).allows(moved)
        assert (drawn.items.room(choice) == program.room(moved)[~program.is_link]).all()


def test_threads_and_resuming_do_not_change_a_run_with_rules(tmp_path):
    def trace(**options):
        result = ek.optimize(with_every_rule(200), seed=1, **options)
        return result.solution.tolist(), result.history["mean"].tolist()

    whole = trace(generations=5, threads=1)
    assert whole[1][-1] > whole[1][0]
    assert trace(generations=5, threads=3) == whole
    trace(generations=2, checkpoint=tmp_path / "run")
    assert trace(generations=5, checkpoint=tmp_path / "run") == whole


def test_with_no_time_at_all_groups_still_get_a_greedy_answer():
    knapsack = attrs.evolve(Knapsack.random(400, 3, 1), at_most_one=np.arange(400).reshape(-1, 4))
    hurried = knapsack.optimum(seconds=1e-9)
    assert knapsack.violation([hurried.solution])[0] == 0
    assert hurried.value > 0.8 * knapsack.bound()


def test_with_no_time_at_all_nothing_false_is_claimed():
    knapsack = with_every_rule(200)
    result = ek.optimize(knapsack, seconds=1e-9, seed=1)
    assert (result.feasible, result.best.proven) == (False, False)
    with pytest.raises(ValueError, match="before it found a choice"):
        knapsack.optimum(seconds=1e-9)


def test_work_that_was_saved_before_there_were_counts_still_matches():
    plain = Knapsack.random(5, 1, seed=1)
    today = Identity.of(problem=plain)
    added = {f"problem.{name}" for name in ("groups", "exactly", "at_least", "at_most")}
    assert added <= today.parts.keys()
    saved = Identity({name: part for name, part in today.parts.items() if name not in added})
    assert not saved.differences(today)
    assert saved.differences(Identity.of(problem=attrs.evolve(plain, exactly=2)))
