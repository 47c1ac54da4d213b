"""Files of version 2, with what the release that wrote them computed from them."""

import json
from pathlib import Path

import numpy as np
import pytest

from problems.bayesnet import Network

STORED = Path(__file__).with_name("regressions_v2.json")
RECORD = json.loads(STORED.with_name("regressions_v2_answers.json").read_text())


def test_each_distribution_gives_the_probabilities_and_draws_that_it_gave():
    network, cells = Network.read(STORED), np.array(RECORD["cells"])
    uniforms = np.linspace(0.01, 0.99, len(cells))
    for child, own in enumerate(network.distributions):
        given = cells[:, list(network.parents[child])]
        logs = own.log_probability(cells[:, child], given)
        assert logs == pytest.approx(RECORD["log_probabilities"][child], rel=1e-9, abs=1e-9)
        assert own.draw(uniforms, given) == pytest.approx(RECORD["draws"][child], rel=1e-9)


def test_it_is_saved_whole_in_the_new_version(tmp_path):
    network = Network.read(STORED)
    network.save(tmp_path / "new.json")
    assert json.loads((tmp_path / "new.json").read_text())["version"] == 3
    assert Network.read(tmp_path / "new.json") == network


@pytest.mark.parametrize("asked", RECORD["answers"], ids=lambda asked: asked["target"])
def test_queries_get_the_answers_that_they_got(asked):
    found, wanted = Network.read(STORED).query(asked["target"], asked["given"]), asked["answer"]
    figures = {"mean": found.mean, "sd": found.sd} if "sd" in wanted else dict(found)
    assert figures == pytest.approx(wanted, rel=0.01, abs=1e-4)
