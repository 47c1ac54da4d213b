import importlib
import sys
from pathlib import Path

import pytest

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")


@pytest.fixture
def quick_rows(monkeypatch, capsys):
    """Run a script's quick form, and give the cells of the rows that start with `label`."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "experiments")
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.setenv(name, "1")  # the scripts set them; this puts them back

    def run(script, label, *arguments):
        importlib.import_module(script).main(["--quick", *arguments])
        lines = capsys.readouterr().out.splitlines()
        rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]
        return [row for row in rows if row[0].startswith(label)]

    return run


def test_scores(quick_rows):
    targets, unlimited, ablation = quick_rows("structure_scores", "example")
    assert float(unlimited[-1]) >= 0
    assert (len(targets), len(ablation)) == (8, 6)


def test_time_limits(quick_rows):
    assert len(quick_rows("time_limits", "mixed")) == 2


def test_exact(quick_rows):
    (row,) = quick_rows("structure_exact", "example")
    assert row[-2] == "exact"
    assert float(row[-1]) >= 0


@on_linux
def test_scaling(quick_rows):
    (row,) = quick_rows("structure_scaling", "random")
    assert float(row[-1]) >= 0


@on_linux
def test_peers(quick_rows):
    pytest.importorskip("pyagrum")
    ours, peer = quick_rows("structure_peers", "example", "--peers", "pyAgrum tabu")
    assert float(ours[2].replace(",", "")) >= float(peer[2].replace(",", ""))


def test_accuracy(quick_rows):
    rows = {row[0]: row for row in quick_rows("structure_accuracy", "", "--no-peer")}
    assert float(rows["ratio to BIC"][5]) < 1
    assert rows["3 states"][-1] == "0%"
    assert float(rows["random, mixed"][3]) < float(rows["random, mixed"][2])
