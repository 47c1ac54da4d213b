import subprocess
import sys
from pathlib import Path

import pytest


def test_the_quick_version_runs():
    pytest.importorskip("statsmodels")
    script = Path(__file__).parents[2] / "experiments" / "effects.py"
    output = subprocess.check_output([sys.executable, script, "--quick"], text=True)
    assert "curved_confounding" in output
    assert "graph alone" in output
