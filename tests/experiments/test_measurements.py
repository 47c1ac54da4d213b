import importlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from experiments.gaussian_networks import sample_network, sample_random_graph

EXPERIMENTS = Path(__file__).parents[2] / "experiments"


@pytest.mark.parametrize("hubs", [False, True])
def test_a_random_graph_has_its_degree_and_its_weights(hubs):
    sample = sample_random_graph(200, 4, 500, 1, hubs)
    assert len(sample.edges) == pytest.approx(400, rel=0.1)
    neighbours = np.unique(sample.edges, return_counts=True)[1]
    assert (neighbours.max() > 15) == hubs
    strengths = [abs(sample.columns[a] @ sample.columns[b]) / 500 for a, b in sample.edges]
    assert np.median(strengths) > 0.3


def test_a_conditional_gaussian_network_is_sampled_by_configuration(tmp_path):
    coin = {"type": "discrete", "levels": ["no", "yes"], "parents": [], "discrete_parents": []}
    child = {"type": "continuous", "parents": ["a", "b"], "discrete_parents": ["a", "b"]}
    child |= {"continuous_parents": [], "coefficients": [[0], [1], [2], [3]], "sd": [0] * 4}
    nodes = {"y": child, "a": coin | {"prob": [[0.8, 0.2]]}, "b": coin | {"prob": [[0.5, 0.5]]}}
    (tmp_path / "net.json").write_text(json.dumps({"nodes": nodes}))
    y, a, b = sample_network(tmp_path / "net.json", 2000, 1).columns.values()
    assert (y == (a == "yes") + 2 * (b == "yes")).all()
    assert (a == "yes").mean() == pytest.approx(0.2, abs=0.03)


def test_a_class_is_oriented_without_a_new_collider(monkeypatch):
    monkeypatch.syspath_prepend(EXPERIMENTS)
    arrows, lines = np.zeros((2, 6, 6), bool)
    lines[0, [1, 2]] = lines[[1, 2], 0] = arrows[[3, 4], 5] = True
    parents = importlib.import_module("measurements").oriented(arrows, lines)
    assert parents[5].tolist() == [3, 4]
    assert sorted(map(len, parents[:3])) == [0, 1, 1]


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")
def test_the_quick_form_runs():
    pytest.importorskip("flopsearch")
    command = [sys.executable, EXPERIMENTS / "measurements.py", "--quick"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    plain, warped, speed, *wide = (
        [cell.strip() for cell in line.strip("|").split("|")] for line in lines if "random" in line
    )
    assert (plain[1], warped[1]) == ("plain", "warped")
    assert float(warped[4]) < float(warped[5])
    assert float(speed[2]) < 1
    assert len(wide) == 2
