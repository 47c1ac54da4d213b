import math
import runpy
from pathlib import Path

import pytest

pytest.importorskip("ioh")
SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "experiments" / "black_box.py"))


def test_the_quick_form_prints_its_table_and_repeats_no_run(tmp_path, capsys):
    rows = tmp_path / "rows.csv"
    for _ in range(2):
        SCRIPT["main"](["--rows", str(rows), "--quick", "--optimisers", "edakit"])
        assert capsys.readouterr().out.count("\n| F") == 25
        assert len(rows.read_text().splitlines()) == 28


def test_a_cell_gives_evaluations_only_if_most_runs_reach_the_optimum():
    assert SCRIPT["cell"]([(9, 1000), (9, 2000), (8, math.inf)]) == "2,000 (2/3)"
    assert SCRIPT["cell"]([(9, 1000), (7, math.inf), (8, math.inf)]) == "best 8 (1/3)"
