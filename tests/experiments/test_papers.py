"""The quick forms of the two reproductions, with no outside data."""

import importlib
import re
import sys
from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture
def script(tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "experiments")

    def run(name, *flags):
        monkeypatch.setattr(sys, "argv", [name, "--quick", "--jobs=1", f"--out={tmp_path}", *flags])
        importlib.import_module(name).main()
        return capsys.readouterr().out

    return run


def figures(folder):
    return {path.stem for path in folder.glob("*.png")}


def test_ebna_ga(script, tmp_path):
    report = script("paper_ebna_ga")
    assert figures(tmp_path) == {"ebna-success", "ebna-evaluations", "ebna-model-time"}
    rows = pd.read_csv(tmp_path / "knapsack.csv")
    assert len(rows) == 2 * 2 * 2 * 6
    assert (rows.success == (rows.feasible & (rows.value == rows.target))).all()
    assert re.search(r"\| EBNA-GA +\| 1\.00 \(0\.51-1\.00\)", report)

    files = set((tmp_path / "runs").iterdir())
    assert "2 repetitions" in script("paper_ebna_ga", "--saved", "--runs=5", "--parts=batch")
    assert set((tmp_path / "runs").iterdir()) == files


def test_pbil_rs(script, tmp_path):
    report = script("paper_pbil_rs")
    names = "alarm pathfinder rates rates-final hamming level improvements long"
    assert figures(tmp_path) == {f"pbil-{name}" for name in names.split()}
    values = pd.read_csv(tmp_path / "alarm.csv").pivot_table("value", "seed", "algorithm")
    assert values.shape == (2, 6)
    assert (values["PBIL-RS"] >= values["PBIL"]).all()
    assert re.search(r"\| 0\.45 \| [1-9]", report), "no pair of convergence points at H = 0.45"


def test_nothing_saved_is_said(script):
    with pytest.raises(SystemExit, match="no complete repetition of long"):
        script("paper_pbil_rs", "--saved", "--parts=long")
