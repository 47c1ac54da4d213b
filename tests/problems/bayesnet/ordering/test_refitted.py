"""The search on measurements, and the default score with it."""

from functools import cache
from graphlib import TopologicalSorter
from itertools import pairwise

import numpy as np
import pytest
from curved_graphs import sample_curved_graph
from gaussian_networks import sample_random_graph
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import edakit as ek
from edakit.compiled import streams
from problems.bayesnet import StructureLearning, Table, compare, order_search
from problems.bayesnet.ordering.listed.search import ListedSearch
from problems.bayesnet.ordering.refitted import memo, search, walk
from problems.bayesnet.ordering.refitted.local_search import advance, new_schedule, wind_up, work_of
from problems.bayesnet.ordering.refitted.start import first_families, pivoted_order
from problems.bayesnet.ordering.traversal import positions_in

seeds = st.integers(0, 2**32)


def problem_of(columns, score="sparse", **options):
    are_numbers = all(column.dtype.kind == "f" for column in columns.values())
    table = (
        Table.of_numbers(columns, np.column_stack([*columns.values()])) if are_numbers else columns
    )
    return StructureLearning(table, score, exact=False, **options)


def joined(columns):
    edges = ek.optimize(problem_of(columns), generations=4, seed=1).best.edges
    return {"".join(sorted(edge)) for edge in edges}


def score_of(problem, edges):
    names = problem.table.names
    return problem.scorer.graph([[names.index(a) for a, b in edges if b == name] for name in names])


def exhaustive(problem, best_of_all_graphs):
    rules = problem.constraints

    @cache
    def family(child, parents):
        required = set(rules.required[child])
        is_allowed = required <= set(parents) and rules.free[child, [*{*parents} - required]].all()
        fits = len(parents) <= rules.max_parents
        return problem.scorer.family(child, parents) if is_allowed and fits else -np.inf

    return best_of_all_graphs(family, len(problem.scorer))


def random_constraints(names, rng):
    order = rng.permutation(list(names)).tolist()
    required = [edge for edge in pairwise(order) if rng.random() < 0.3]
    pairs = [(a, b) for a in order for b in order if a != b and (a, b) not in required]
    return {
        "required": required,
        "forbidden": [edge for edge in pairs if rng.random() < 0.2],
        "tiers": [order[: len(order) // 3], order[len(order) // 2 :]],
        "max_parents": int(rng.integers(1, 4)),
    }


def first_walk(problem, seed):
    scorer = problem.scorer
    rules = search.RefittedSearch(scorer, scorer, problem.constraints).rules
    rng, none = np.random.default_rng(seed), np.zeros(0, np.int64)
    order = rng.permutation(len(problem.scorer))
    families = first_families(rules, order, none, none)
    return walk.new_walk(rules, order, families, streams(rng, 1)[0], memo.new_memo(len(order)))


@pytest.mark.parametrize("seed", range(12))
def test_finds_what_exhaustive_search_finds(best_of_all_graphs, seed):
    columns = sample_random_graph([2, 4, 6][seed % 3], 3, 300, seed).columns
    constraints = random_constraints(columns, np.random.default_rng(seed)) if seed > 5 else {}
    problem = problem_of(columns, ["bic", "sparse"][seed % 2], **constraints)
    result = ek.optimize(problem, seed=seed, generations=8, threads=1)
    assert result.value == pytest.approx(exhaustive(problem, best_of_all_graphs), abs=0.01)


@settings(max_examples=15)
@given(seeds, st.sampled_from([{"generations": 4}, {"seconds": 1e-9}]))
def test_keeps_to_the_constraints(seed, limit):
    columns = sample_random_graph(25, 6, 200, seed).columns
    given = random_constraints(columns, np.random.default_rng(seed))
    edges = ek.optimize(problem_of(columns, **given), seed=seed, **limit).best.edges
    early, late = given["tiers"]
    assert set(given["required"]) <= set(edges)
    assert not set(given["forbidden"]) & set(edges)
    assert not any(parent in late and child in early for parent, child in edges)
    assert max(sum(b == name for _, b in edges) for name in columns) <= given["max_parents"]
    compare(edges, [])  # refuses a cycle


@settings(max_examples=15)
@given(seeds, st.integers(1, 3_000_000))
def test_a_walk_that_is_stopped_anywhere_holds_locally_best_families(seed, work):
    problem = problem_of(sample_random_graph(15, 5, 200, seed).columns)
    state, schedule, scorer = first_walk(problem, seed), new_schedule(50), problem.scorer
    advance(state, problem.scorer.workspace, schedule, work)
    wind_up(schedule)
    assert advance(state, problem.scorer.workspace, schedule, 2**62)
    assert (state.order[state.position] == np.arange(15)).all()
    for child, row in enumerate(state.families):
        parents, earlier = set(row[1 : 1 + row[0]]), set(state.order[: state.position[child]])
        assert parents <= earlier
        assert state.scores[child] == pytest.approx(scorer.family(child, list(parents)))
        neighbours = [scorer.family(child, list(parents ^ {other})) for other in earlier]
        assert max(neighbours, default=-np.inf) < state.scores[child] + 1e-6


def test_kicks_never_lose_and_short_calls_change_nothing():
    problem = problem_of(sample_random_graph(30, 8, 300, 1).columns)
    climbed, whole, stepped = (first_walk(problem, 1) for _ in range(3))
    advance(climbed, problem.scorer.workspace, new_schedule(0), 2**62)
    advance(whole, problem.scorer.workspace, new_schedule(40), 2**62)
    schedule = new_schedule(40)
    while not advance(stepped, problem.scorer.workspace, schedule, work_of(stepped) + 100_000):
        pass
    assert stepped.scores.tolist() == whole.scores.tolist()
    assert whole.scores.sum() >= climbed.scores.sum() - 0.01


def test_a_small_memo_changes_neither_the_graph_nor_the_work(monkeypatch):
    problem = problem_of(sample_curved_graph(30, 500, 1, "categories").columns)

    def walked():
        state = first_walk(problem, 1)
        advance(state, problem.scorer.workspace, new_schedule(20), 2**62)
        return state.scores.tolist(), work_of(state)

    expected = walked()
    monkeypatch.setattr(memo, "SLOTS_A_VARIABLE", 1)
    assert walked() == expected


def test_the_first_order_takes_the_least_explained_variable_next():
    matrix = problem_of(sample_random_graph(10, 4, 200, 1).columns).scorer.correlations
    order = pivoted_order(matrix, 200)
    for count in range(1, 10):
        taken = order[:count]
        solved = np.linalg.solve(matrix[np.ix_(taken, taken)], matrix[taken])
        assert (matrix[taken] * solved).sum(axis=0).argmin() == order[count]


@pytest.mark.parametrize(("degree", "hubs"), [(16, False), (8, True)])
def test_reaches_the_score_of_a_true_graph_that_is_dense(degree, hubs):
    sample = sample_random_graph(50, degree, 1000, 1, hubs)
    problem = problem_of(sample.columns, "bic", penalty=2)
    result = ek.optimize(problem, generations=8, target=score_of(problem, sample.edges), seed=1)
    assert result.stop_reason == "target"
    assert result.value == pytest.approx(score_of(problem, result.best.edges))


def test_ends_by_itself_alike_on_any_number_of_threads():
    problem = problem_of(sample_random_graph(30, 6, 200, 1, hubs=True).columns)
    one, three = (ek.optimize(problem, seed=5, threads=threads) for threads in (1, 3))
    assert one.stop_reason == "settled"
    assert one.history["spreads"][-1] > 0
    assert (one.best.edges, one.history["mean"].tolist()) == (
        three.best.edges,
        three.history["mean"].tolist(),
    )


@pytest.mark.parametrize("evaluations", [1, 18, 48])
def test_resumes_as_if_never_stopped(tmp_path, evaluations):
    sample = sample_random_graph(40, 6, 100, 1, hubs=True)
    problem = problem_of(sample.columns, start=sample.edges)
    whole = ek.optimize(problem, generations=6, seed=1)
    ek.optimize(problem, evaluations=evaluations, seed=1, checkpoint=tmp_path / "run")
    resumed = ek.optimize(problem, generations=6, seed=1, checkpoint=tmp_path / "run")
    assert resumed.best.edges == whole.best.edges
    assert resumed.history["mean"].tolist() == whole.history["mean"].tolist()
    assert whole.value > score_of(problem, sample.edges)


def test_walks_that_are_cut_short_carry_on_in_the_next_generation(monkeypatch):
    problem = problem_of(sample_random_graph(40, 4, 1000, 1).columns)
    expected = ek.optimize(problem, generations=5, seed=1).value
    monkeypatch.setattr(search, "CALL_WORK", 100_000)
    monkeypatch.setattr(search, "MAX_WALK_WORK", 500_000)
    result = ek.optimize(problem, generations=30, seed=1)
    assert result.history["best"][0] < expected - 100
    assert result.value > expected - 50


@pytest.mark.parametrize(
    "algorithm", [ek.pbil_bm(population=8, guided=True), order_search(population=1, selected=1)]
)
def test_another_guided_composition_gets_the_same_local_search(algorithm):
    problem = problem_of(sample_random_graph(12, 3, 500, 1).columns, max_parents=4)
    expected = ek.optimize(problem, generations=6, seed=1).value
    assert ek.optimize(problem, algorithm, generations=8, seed=1).value == pytest.approx(expected)


def test_a_plain_algorithm_can_use_the_scorer(
    best_of_all_graphs,
):
    problem = problem_of(sample_random_graph(5, 2, 500, 1).columns, "aic")
    result = ek.optimize(problem, ek.pbil_rs(population=200), generations=40, seed=1)
    assert result.value == pytest.approx(exhaustive(problem, best_of_all_graphs), abs=1)


@pytest.mark.parametrize(
    "bends", [[np.positive] * 3, [np.exp, np.sinh, expit], [expit, np.exp, np.positive]]
)
def test_a_long_chain_gains_no_shortcut(bends):
    chain = np.random.default_rng(1).normal(size=(3, 20_000)).cumsum(axis=0)
    columns = {name: bend(row) for name, bend, row in zip("XYZ", bends, chain, strict=True)}
    assert joined(columns) == {"XY", "YZ"}


@pytest.mark.parametrize("noise", ["uniform", "exponential", "lognormal", "laplace"])
def test_nor_does_a_linear_chain_with_other_noise(noise):
    chain = getattr(np.random.default_rng(1), noise)(size=(3, 20_000)).cumsum(axis=0)
    assert joined(dict(zip("XYZ", chain, strict=True))) == {"XY", "YZ"}


def test_outliers_neither_invent_an_edge_nor_hide_one():
    a, b, c, d = np.random.default_rng(1).normal(size=(4, 1000))
    b += a
    a[0] = c[1] = d[1] = 1e6
    assert joined({"a": a, "b": b, "c": c, "d": d}) == {"ab"}


def test_copies_and_sums_get_one_edge_for_each_part():
    a, b, c, d = np.random.default_rng(1).normal(size=(4, 5000))
    columns = {"a": a, "b": b, "s": a + b, "c": c, "x": c, "y": 1.8 * c + 32, "d": d, "k": 0 * d}
    edges = joined(columns)
    assert {"as", "bs"} < edges
    assert len(edges) == 4
    assert len(edges & {"cx", "cy", "xy"}) == 2


def test_a_total_may_have_many_parents():
    items = np.random.default_rng(1).normal(size=(70, 3000))
    columns = {f"i{index}": item for index, item in enumerate(items)} | {"total": items.sum(axis=0)}
    edges = ek.optimize(problem_of(columns), generations=2, seed=1).best.edges
    assert sum(child == "total" for _, child in edges) == 70
    assert len(edges) <= 71


@pytest.mark.parametrize("score", ["bic", "sparse"])
def test_more_columns_than_rows(score):
    values = np.random.default_rng(1).normal(size=(60, 15))
    values[1] = values[0] + 0.1 * values[1]
    problem = problem_of({f"v{index}": column for index, column in enumerate(values)}, score)
    result = ek.optimize(problem, generations=2, seed=1)
    assert result.value == pytest.approx(score_of(problem, result.best.edges), rel=1e-6)
    if score == "sparse":
        assert [sorted(edge) for edge in result.best.edges] == [["v0", "v1"]]


def test_the_default_score_is_a_likelihood_in_the_columns_own_units():
    normal = np.random.default_rng(1).normal(size=5000)
    plain, bent = (
        problem_of({"a": each}).scorer.family(0, []) for each in (normal, np.exp(normal))
    )
    assert bent == pytest.approx(plain - normal.sum(), abs=70)


def test_true_tiers_lead_to_the_score_of_the_true_graph():
    sample = sample_random_graph(100, 6, 1000, 1)
    order = list(
        TopologicalSorter(
            {b: [a for a, c in sample.edges if c == b] for b in sample.columns}
        ).static_order()
    )
    problem = problem_of(sample.columns, tiers=[order[at : at + 5] for at in range(0, 100, 5)])
    assert (
        ek.optimize(problem, generations=3, seed=1).value >= score_of(problem, sample.edges) - 0.01
    )


def test_an_interrupt_within_a_walk_leaves_the_best_so_far(monkeypatch):
    problem, calls = problem_of(sample_random_graph(100, 8, 300, 1).columns), []

    def interrupt_once(*arguments):
        calls.append(None)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return advance(*arguments)

    def from_the_third_generation(run):
        if run.context.generation == 2:
            monkeypatch.setattr(search, "CALL_WORK", 100_000)
            monkeypatch.setattr(search, "advance", interrupt_once)

    with pytest.raises(ek.Interrupted) as caught:
        ek.optimize(problem, seed=1, threads=1, callbacks=from_the_third_generation)
    assert caught.value.result.value == pytest.approx(
        score_of(problem, caught.value.result.best.edges)
    )


def test_the_parent_sets_of_the_confidences_have_their_true_scores():
    problem = problem_of(sample_random_graph(12, 3, 500, 1).columns)
    lister, rng = ListedSearch(problem.scorer, problem.constraints), np.random.default_rng(1)
    lists = lister.begin()
    for generation in range(4):
        lister.find_sets(lists, ek.Context(None, rng, generation=generation))
        lists.leader, lists.positions = np.zeros(12, np.int32), [positions_in(rng.permutation(12))]
    sets = lists.sets
    assert (sets.members < 12).sum(axis=2).max() >= 3
    for child, count in enumerate(sets.counts):
        expected = [
            problem.scorer.family(child, row[row < 12]) for row in sets.members[child, :count]
        ]
        assert sets.scores[child, :count] == pytest.approx(expected, abs=0.01)
