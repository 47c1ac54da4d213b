import subprocess
import sys
from pathlib import Path

import pytest

EXPERIMENTS = Path(__file__).parents[2] / "experiments"


@pytest.mark.parametrize("command", [["core_speed.py", "memory", "generation"], ["reading.py"]])
def test_the_quick_form_prints_a_table(command):
    script, *parts = command
    printed = subprocess.check_output([sys.executable, EXPERIMENTS / script, *parts, "--quick"])
    assert printed.count(b"\n| ") >= 2
