import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "experiments" / "missing_cells.py"


def test_it_reports_both_patterns_of_blanks():
    flags = ["--networks", "random", "--peer", "--seeds", "1", "--rows", "200"]
    printed = subprocess.check_output([sys.executable, SCRIPT, *flags], text=True)
    assert "| random  | at random" in printed
    assert "| random  | in sections" in printed
