"""Structure learning that earlier releases saved, on tables that they read or scored otherwise.

The archives have the tables, the checkpoints, their results and a study. Never write them again.
"""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import edakit as ek
from edakit.study import Results, Study
from problems.bayesnet import StructureLearning, Table
from problems.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:in reading")
# The survey has a U, a skipped question, low and high, and each row twice. The wide table's
# search has other slots today.
RUNS = ["meas", "mixed", "blanks", "doubledcats", "survey", "wide", "pbil-rs", "lowhigh"]


@pytest.fixture(autouse=True)
def _in_the_archive(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).parent / "stored" / "learning-2.zip", tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", RUNS)
def test_the_same_call_resumes_and_scores_the_best_again(name, capsys):
    saved = json.loads(Path("results.json").read_bytes())[name]
    problem, spent = StructureLearning(saved["table"]), saved["evaluations"]
    algorithm = ek.pbil_rs(population=20) if name == "pbil-rs" else None
    resume = partial(ek.optimize, problem, algorithm, checkpoint=f"{name}.checkpoint")

    stored = resume(evaluations=1)
    assert (stored.seed, stored.evaluations) == (7, spent)
    assert stored.best.edges == [*map(tuple, saved["edges"])]
    assert stored.history["mean"].tolist() == saved["means"]
    assert stored.value == pytest.approx(problem.scorer.graph(stored.best.parents), rel=1e-12)
    assert ("its best was evaluated again" in capsys.readouterr().err) == (name != "lowhigh")

    longer = resume(evaluations=spent + 24)
    assert "evaluated again" not in capsys.readouterr().err
    assert longer.evaluations > spent
    assert longer.value >= stored.value
    assert longer.value == pytest.approx(problem.scorer.graph(longer.best.parents), rel=1e-12)
    assert longer.history["mean"].tolist()[: len(saved["means"]) - 1] == saved["means"][:-1]


def test_vouching_for_a_table_with_skips_restarts_the_search():
    saved = json.loads(Path("results.json").read_bytes())["survey"]
    path, more = ek.Checkpoint("survey.checkpoint", edited=True), saved["evaluations"] + 24
    result = ek.optimize(StructureLearning("survey.csv"), evaluations=more, checkpoint=path)
    assert result.evaluations > saved["evaluations"]
    assert result.history["mean"][0] == saved["means"][0]


def test_a_skip_that_was_not_found_then_closes_no_cycle():
    """The saved best has m -> x -> age, and today m is skipped below an age."""
    shutil.unpack_archive(Path(__file__).parent / "stored" / "skips-2.zip")
    problem = StructureLearning("toddlers.csv")
    result = ek.optimize(problem, evaluations=1, checkpoint="toddlers.checkpoint")
    edges, path = set(result.best.edges), {("m", "x"), ("x", "age")}
    assert edges - path == {("age", "m"), ("z", "age"), ("w", "x")}
    assert (len(edges & path), result.evaluations) == (1, 12)
    assert result.value == pytest.approx(problem.scorer.graph(result.best.parents), rel=1e-12)
    assert ek.optimize(problem, checkpoint="toddlers.checkpoint").value >= result.value


def test_an_old_proof_is_made_again():
    problem = StructureLearning("mixed.csv")
    resumed = ek.optimize(problem, checkpoint="mixed.checkpoint")
    assert resumed.best.findings.is_proven
    assert resumed.value == pytest.approx(ek.optimize(problem, seed=1).value)


def test_no_old_value_is_left_to_compare_with():
    problem, runs = StructureLearning("mixed.csv"), []
    algorithm, path = ek.pbil_rs(population=20), "pbil-rs.checkpoint"
    ek.optimize(problem, algorithm, evaluations=70, checkpoint=path, callbacks=runs.append)
    population = runs[-1].search.population
    np.testing.assert_allclose(population.fitness, problem.evaluate(population.solutions))


@pytest.mark.parametrize("name", ["meas", "doubledcats", "survey", "lowhigh"])
def test_another_table_is_refused(name):
    frame, path = pd.read_csv(f"{name}.csv"), Path(f"{name}.checkpoint")
    before = path.read_bytes()
    with pytest.raises(ValueError, match="another problem"):
        ek.optimize(StructureLearning(frame.assign(c=np.roll(frame.c, 1))), checkpoint=path)
    with pytest.raises(ValueError, match="another"):
        ek.optimize(StructureLearning(frame[["a", "b"]]), checkpoint=ek.Checkpoint(path, True))
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "flags", "remedy"),
    [("band", [], "--edited"), ("rare", ["--algorithm=pbil-rs"], "--ignore-skips")],
)
def test_a_refusal_names_the_flag_that_resumes_the_run(name, flags, remedy, capsys):
    command = ["learn", f"{name}.csv", f"--checkpoint={name}.checkpoint", "--evaluations=1", *flags]
    assert main(command) != 0
    assert remedy in capsys.readouterr().err
    assert main([*command, remedy, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["evaluations"] == (50 if flags else 12)


def test_version_1_resumes_with_its_words_in_another_order():
    table = Table.read("lowhigh.csv", bins=4, keep_missing=True)
    problem = StructureLearning(table, "bic")
    result = ek.optimize(problem, evaluations=1, checkpoint="lowhigh-1.checkpoint")
    assert (result.evaluations, result.value) == (30, pytest.approx(-1107.22024))


def test_a_study_opens_whole_and_mixes_no_old_scores_with_new_ones():
    old = Results.open("study")
    assert len(old) == 8
    assert old.where(problem="mixed", algorithm="d").rows[0]["value"] == pytest.approx(-1235.77071)
    (index,) = set(Path("study/studies").iterdir()) - {Path("study/studies/latest.json")}
    problem = StructureLearning("mixed.csv")
    new = Study({"mixed": problem}, {"d": None}, seeds=1, evaluations=40).run("study", workers=1)
    assert new.rows[0]["value"] == pytest.approx(ek.optimize(problem, seed=1).value)
    assert Results.open(index).rows == old.rows
