import conditional
import constrained_labels
import constrained_numbers
import numpy as np
import pytest
from constrained_labels_tuning import TUNING as LABELS
from constrained_numbers_task import Meter
from constrained_numbers_tuning import TUNING as NUMBERS


def test_the_meter_credits_only_feasible_points():
    meter = Meter(NUMBERS["hs43"])
    assert meter.charge(np.array([2.5, 2.5, 5.25, -3.5])) < -44
    assert not meter.solved
    meter.charge(np.array([0.0, 1, 2, -1]))
    assert (meter.solved, meter.calls, meter.best) == (True, 2, -44)


def test_numbers_are_compared_and_no_run_is_repeated(tmp_path, capsys):
    rows = tmp_path / "rows.jsonl"
    arguments = ["--rows", str(rows), "--problems", "hs71", "--seeds", "1"]
    for _ in range(2):
        constrained_numbers.main([*arguments, "--optimisers", "edakit", "SLSQP"])
    assert len(rows.read_text().splitlines()) == 2
    [line, *_] = [each for each in capsys.readouterr().out.splitlines() if "hs71" in each]
    assert line.count("1, 1 of 1") == 2


def test_labels_are_credited_with_a_feasible_value():
    make, optimum, _ = LABELS["set-covering"]
    assert optimum <= constrained_labels.run_edakit(make(), 5000, seed=1) < 1.2 * optimum


def test_conditional_spaces_are_searched():
    task = conditional.TUNING["jenatton"]
    curve = conditional.measure(task, "edakit", 1)["curve"]
    assert curve[-1] == pytest.approx(0.1, abs=1e-3)
