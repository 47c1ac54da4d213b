import importlib
import math
import sys
from pathlib import Path

import numpy as np
import pytest

from problems import benchmarks


@pytest.fixture
def load(monkeypatch):
    pytest.importorskip("ioh")
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "experiments")
    return importlib.import_module


def test_the_quick_form_prints_its_table_and_repeats_no_run(load, tmp_path, capsys):
    rows = tmp_path / "rows.csv"
    for _ in range(2):
        load("black_box").main(["--rows", str(rows), "--quick", "--optimisers", "edakit"])
        assert capsys.readouterr().out.count("\n| F") == 25
        assert len(rows.read_text().splitlines()) == 28


def test_a_cell_gives_evaluations_only_if_most_runs_reach_the_optimum(load):
    cell = load("black_box").cell
    assert cell([(9, 1000), (9, 2000), (8, math.inf)]) == "2,000 (2/3)"
    assert cell([(9, 1000), (7, math.inf), (8, math.inf)]) == "best 8 (1/3)"


@pytest.mark.parametrize("kind", ["ShiftedTrap", "SpinGlass", "MaxSAT", "MaxCut", "Colouring"])
def test_the_incremental_functions_give_the_problems_values(load, kind):
    case = load("black_box_problems").generated(kind, 25, seed=3)
    solutions = case.space.random(20, np.random.default_rng(0))
    expected = getattr(benchmarks, kind)(25, seed=3).evaluate(solutions)
    assert [case.function(solution) for solution in solutions] == expected.tolist()


@pytest.mark.parametrize("name", ["annealing", "(1+1) EA"])
def test_the_baselines_solve_an_easy_problem(load, name):
    case = load("black_box_problems").Case(np.sum, 100)
    best, calls = load("black_box").measure(case, load("black_box").OPTIMISERS[name], 1, 20_000)
    assert (best, calls < 20_000) == (100, True)


@pytest.mark.parametrize(
    "command", [["ablation_defaults", "--spaces", "labels", "mixed"], ["black_box_speed", "growth"]]
)
def test_the_other_scripts_print_their_tables(load, command, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [*command, "--quick"])
    load(command[0]).main()
    assert capsys.readouterr().out.count("\n| ") >= 5
