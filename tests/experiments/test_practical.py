import json
from itertools import permutations

import attrs
import numpy as np
import practical
import practical_problems as problems
import pytest
from practical_optimisers import PEERS, Meter, in_unit_cube
from practical_problems.orders import tardiness
from practical_references import ORDER, annealed

import edakit as ek

FAMILIES = problems.TUNING | problems.HELD_OUT
EASY = [
    problems.Task("bowl", ek.Real(0, [1, 10, 100]), lambda x: float(((x - 0.7) ** 2).sum()), 1e-3),
    problems.Task("bits", ek.Binary(20), lambda x: float(np.sum(x)), 0),
    problems.Task("labels", ek.Categorical([3] * 8), lambda x: float(np.sum(x)), 0),
    problems.Task("order", ek.Permutation(8), lambda x: float(abs(x - np.arange(8)).sum()), 0),
    problems.Task(
        "mixed",
        ek.Mixed({"bits": ek.Binary(5), "reals": ek.Real(0, 1, size=3)}),
        lambda x: float(x["bits"].sum() + x["reals"].sum()),
        0.01,
    ),
]


def test_the_halves_share_no_family():
    assert (len(problems.TUNING), len(problems.HELD_OUT), len(FAMILIES)) == (12, 13, 25)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_task_is_deterministic_and_not_solved_by_chance(family):
    task = FAMILIES[family](1)
    solutions = list(map(task.space.decode, task.space.random(100, np.random.default_rng(0))))
    values = list(map(task.function, solutions))
    assert task.name == family
    assert values == list(map(task.function, solutions))
    assert np.isfinite(values).all()
    assert min(values) > task.target


def test_the_reference_annealing_finds_the_optimum_of_a_small_problem():
    data = tuple(np.random.default_rng(0).uniform(1, 10, (3, 7)))
    least = min(tardiness(data, np.array(order)) for order in permutations(range(7)))
    assert annealed(tardiness, data, 7, ORDER, 1000) == least


@pytest.mark.parametrize(
    ("name", "task"),
    [
        pytest.param(name, task, id=f"{name}, {task.name}")
        for name, (_, spaces) in PEERS.items()
        for task in EASY
        if isinstance(task.space, spaces)
    ],
)
def test_a_peer_solves_an_easy_task_and_keeps_to_a_budget(name, task):
    if "gomea" in name or name == "pycma":
        pytest.importorskip("cma" if name == "pycma" else "gomea")
    assert practical.measure(task, PEERS[name][0], 1)["solved"]
    row = practical.measure(attrs.evolve(task, target=-1, budget=60), PEERS[name][0], 1)
    assert (row["solved"], row["evaluations"]) == (False, 60)


def test_the_meter_stops_counting_at_the_target():
    meter = Meter(attrs.evolve(EASY[0], function=float, target=1))
    assert [meter(value) for value in (3, 1, 0)] == [3, 1, 0]
    assert (meter.calls, meter.best) == (2, 1)


def test_peers_search_a_logarithmic_range_by_decades():
    space = ek.Real([1, 1], [100, 100], log=[True, False])
    assert in_unit_cube(list, space)(np.full(2, 0.5)) == pytest.approx([10, 50.5])


def test_a_miss_costs_the_whole_budget():
    hit = {"solved": True, "evaluations": 200, "budget": 1000}
    miss = hit | {"solved": False}
    assert practical.cell([hit, hit]) == "200"
    assert practical.cell([hit, miss]) == "1,200 (1/2)"
    assert practical.cell([miss, miss]) == "> 2,000 (0/2)"


def test_the_quick_form_repeats_no_run_and_keeps_a_label_as_a_column(tmp_path, capsys):
    rows = tmp_path / "rows.jsonl"
    command = ["--rows", str(rows), "--quick", "--families", "exponential fit"]
    command += ["--optimisers", "edakit", "L-BFGS-B", "annealing"]
    practical.main([*command, "--label", "former", "--silent"])
    assert not capsys.readouterr().out
    for _ in range(2):
        practical.main(command)
        assert "former / best peer | edakit / best peer" in capsys.readouterr().out
        names = [json.loads(line)["optimiser"] for line in rows.read_text().splitlines()]
        assert names == ["former", "L-BFGS-B", "edakit"]


@pytest.mark.parametrize("wrong", [["--families", "clustering"], ["--label", "pycma"]])
def test_a_family_of_the_other_half_and_a_peers_name_are_refused(wrong, tmp_path):
    with pytest.raises(SystemExit):
        practical.main(["--rows", str(tmp_path / "rows.jsonl"), *wrong])
