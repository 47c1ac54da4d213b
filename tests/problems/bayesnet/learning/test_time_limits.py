"""Runs that a limit or an interrupt cuts short, on a clock that only the rows advance."""

import json
import math
import shutil
import time
import warnings
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import pytest

import edakit as ek
from problems.bayesnet import Network, StructureLearning, Table, example_table, learn
from problems.bayesnet.learning import plan as learning
from problems.bayesnet.learning.confidence import appraisal, rivals
from problems.bayesnet.learning.subsamples import subsample
from problems.bayesnet.network.filling.imputation import Imputation
from problems.bayesnet.ordering.problem import OrderProblem
from problems.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:The run was cut short")
TRUE_PAIRS = {frozenset(pair) for pair in [("group", "x"), ("x", "y"), ("y", "flag")]}


def chain(rows, blank=0.0):
    rng = np.random.default_rng(1)
    group = rng.integers(3, size=rows)
    x = group + rng.normal(size=rows)
    y = x + rng.normal(size=rows)
    flag = np.where(y + rng.logistic(size=rows) > 1, "on", "off")
    frame = pd.DataFrame({"group": np.array(list("abc"))[group], "x": x, "y": y, "flag": flag})
    return frame.mask(rng.random(frame.shape) < blank)


def pairs(network):
    return {*map(frozenset, network.edges)}


@pytest.fixture
def scored(monkeypatch):
    """The rows of each scorer that is made. Each takes a millisecond, and a generation 20."""
    rows, now = [], [0.0]
    scorer_among, improve = learning.scorer_among, OrderProblem.improve

    def slow_scorer(clusters, table, score):
        rows.append(table.rows)
        now[0] += table.rows / 1000
        return scorer_among(clusters, table, score)

    def slow_generation(*arguments):
        now[0] += 0.02
        return improve(*arguments)

    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(learning, "scorer_among", slow_scorer)
    monkeypatch.setattr(OrderProblem, "improve", slow_generation)
    return rows


@pytest.fixture
def redraws(monkeypatch):
    calls, redraw = [], Imputation.redraw
    monkeypatch.setattr(Imputation, "redraw", lambda *given: calls.append(redraw(*given)))
    return calls


@pytest.mark.parametrize(("blank", "seconds"), [(0, 10), (0.1, 40)])
def test_a_long_table_is_learned_from_the_rows_that_fit_the_time(scored, blank, seconds):
    problem = StructureLearning(chain(50_000, blank))
    with pytest.warns(UserWarning, match=r"cut short: it used a random \d,\d+ of the 50,000 rows"):
        result = ek.optimize(problem, seconds=seconds, generations=10, seed=1)
    network = result.best
    assert pairs(network) == TRUE_PAIRS
    assert sum(scored) < 1000 * seconds
    assert network.findings.rows == max(scored) > 2000
    assert network.query("y").mean == pytest.approx(1, abs=0.1)
    assert not network.findings.is_proven
    assert problem.genome.families(result.solution) == network.parents


def test_a_limit_that_is_ample_changes_nothing(scored):
    frame = chain(6000, 0.1)
    with warnings.catch_warnings(action="error"):
        limited = learn(frame, seconds=1000, seed=1)
    assert limited.findings == learn(frame, seed=1).findings
    assert limited.findings.cut_short is None


@pytest.mark.parametrize("option", ["subject", "counts", "weights"])
def test_a_subsample_keeps_to_constraints_and_to_what_rows_stand_for(scored, option, tmp_path):
    frame = chain(20_000)[["x", "y"]].assign(z=np.random.default_rng(2).normal(size=20_000))
    frame["n"] = np.arange(20_000) // 2 if option == "subject" else 1 + 3 * (frame.z > 0)
    options = {option: "n", "required": [("y", "x")], "seed": 1, "checkpoint": tmp_path / "run"}
    network = learn(frame, seconds=8, generations=3, **options)
    assert network.edges == [("y", "x")]
    assert network.query("z").mean == pytest.approx(0 if option == "subject" else 0.48, abs=0.07)
    assert "random" in network.findings.cut_short
    assert learn(frame, generations=3, **options) == network


def test_a_subsample_has_values_of_a_column_that_is_nearly_empty():
    frame = chain(50_000).assign(rare=np.nan)
    frame.loc[[5, 7, 11], "rare"] = 0.5, 1.5, 4.25
    sample = subsample(Table.read(frame, numeric=["rare"]), 1000)
    assert np.isfinite(sample.numbers(4)).sum() == 3


def test_a_search_that_was_cut_short_says_so_everywhere_and_blames_no_data(tmp_path, capsys):
    example_table(3000).write(table := tmp_path / "table.csv")
    outputs = [tmp_path / "net.json", tmp_path / "net.html"]
    arguments = ["learn", str(table), "--seconds", "1e-9", "--seed", "1"]
    assert main([*arguments, *(f"--out={path}" for path in outputs)]) == 0
    network = Network.read(outputs[0])
    texts = capsys.readouterr().out, network.describe(), outputs[1].read_text("utf-8")
    for text in (*texts, network._repr_html_()):
        assert "The run was cut short: its search had not settled" in text
        assert "depend on one another too widely" not in text
    assert json.loads(outputs[0].read_bytes())["version"] == 3
    assert main([*arguments, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["cut_short"] == network.findings.cut_short


def test_a_search_that_settled_within_its_time_was_not_cut_short(scored):
    result = ek.optimize(StructureLearning(chain(300), exact=False), seconds=10, seed=1)
    assert (result.stop_reason, result.best.findings.cut_short) == ("seconds", None)
    assert result.generations == pytest.approx((9 - 0.3) / 0.02, abs=2)  # a tenth is left


def test_the_rivals_stop_at_their_least_number_once_the_time_is_up(monkeypatch):
    counts = []

    def counted(*arguments):
        counts.append(len(graphs := rivals.rivals(*arguments)))
        return graphs

    monkeypatch.setattr(appraisal, "rivals", counted)
    problem = StructureLearning(chain(300))
    for each in problem, attrs.evolve(learning.Plan.of(problem), deadline=-math.inf):
        assert each.network(((), (0,), (1,), (2,)), search_work=10**10).confidences
    assert counts == [100, 20]


@pytest.mark.parametrize(("rows", "limit"), [(400, []), (20_000, []), (20_000, ["--seconds=900"])])
@pytest.mark.parametrize("after", [1, 11])
def test_an_interrupt_in_the_filling_still_writes_a_network(
    rows, limit, after, scored, monkeypatch, tmp_path
):
    calls, redraw = [], Imputation.redraw

    def interrupted(*arguments):
        calls.append(redraw(*arguments))
        if len(calls) == (after if limit else after // 2 + 1):
            raise KeyboardInterrupt

    monkeypatch.setattr(Imputation, "redraw", interrupted)
    chain(rows, 0.1).to_csv(table := tmp_path / "table.csv", index=False)
    out = tmp_path / "net.json"
    assert main(["learn", str(table), "--seed=3", f"--out={out}", *limit]) == 130
    network = Network.read(out)
    assert pairs(network) >= TRUE_PAIRS
    assert (network.findings.seed, "cut short" in network.findings.cut_short) == (3, True)


@pytest.mark.parametrize(("rows", "seconds"), [(300, None), (3000, 10), (50_000, 40)])
def test_a_resumed_run_fills_nothing_again(scored, redraws, rows, seconds, tmp_path):
    frame, options = chain(rows, 0.1), {"generations": 3, "seed": 1, "checkpoint": tmp_path / "run"}
    first = learn(frame, seconds=seconds, **options)
    redraws.clear()
    again = learn(frame, **options)
    assert redraws == []
    assert again == first
    assert again.findings.score == first.findings.score
    assert again.findings.cut_short == first.findings.cut_short
    assert (first.findings.cut_short is None) == (seconds is None)


def test_a_checkpoint_of_version_2_fills_once_more_and_then_keeps_the_fillings(redraws, tmp_path):
    path = shutil.copy(Path(__file__).parents[3] / "stored" / "blanks-2.checkpoint", tmp_path)
    table = {
        name: [
            None if (row + step) % 11 == 0 else "xyz"[row * row // step % 3] for row in range(90)
        ]
        for step, name in enumerate("abcd", 1)
    }
    for rounds in (8, 0):
        redraws.clear()
        result = ek.optimize(StructureLearning(table, exact=False), generations=4, checkpoint=path)
        assert (result.seed, result.generations, len(redraws)) == (7, 4, rounds)
