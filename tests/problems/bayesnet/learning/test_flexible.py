"""The option that chooses a score's family of models."""

import json

import numpy as np
import pandas as pd
import pytest

from edakit.dag import BIC
from problems.bayesnet import Network, StructureLearning, bootstrap, learn
from problems.cli import main

CHOICES = [
    ("sparse", None, True),
    ("sparse", False, False),
    ("bic", None, False),
    ("bic", True, True),
    ("aic", None, False),
    ("aic", True, True),
]


@pytest.fixture(scope="module")
def bowl():
    """No straight line joins its columns."""
    x = np.linspace(-2, 2, 300)
    return pd.DataFrame({"x": x, "y": x**2 + np.random.default_rng(1).normal(0, 0.3, len(x))})


@pytest.mark.parametrize(("score", "flexible", "curves"), CHOICES)
def test_only_a_flexible_score_finds_and_fits_a_curve(bowl, score, flexible, curves):
    assert len(learn(bowl, score=score, flexible=flexible, seed=1).edges) == curves
    network = Network.fit(bowl, [("x", "y")], score, flexible=flexible)
    assert network.query("y", {"x": 0}).mean == pytest.approx(0 if curves else 4 / 3, abs=0.2)


def test_the_command_takes_it(bowl, tmp_path, capsys):
    bowl.to_csv(table := tmp_path / "bowl.csv", index=False)
    for flags, edges in (["--score=bic", "--flexible"], 1), (["--no-flexible"], 0), ([], 1):
        assert main(["learn", str(table), "--json", *flags]) == 0
        assert len(json.loads(capsys.readouterr().out)["edges"]) == edges
    assert main(["learn", str(table), "--score=k2", "--flexible"]) != 0
    assert "flexible does not apply to the score k2" in capsys.readouterr().err


def test_it_holds_through_blanks_and_the_bootstrap(bowl):
    gappy = bowl.assign(y=bowl.y.mask(bowl.index % 10 == 0))
    problem = StructureLearning(gappy, "bic", flexible=True, penalty=2)
    assert problem.criterion == BIC(2, flexible=True)
    assert bootstrap(problem, 2, seed=1, workers=1).confidence("x", "y") == 1


@pytest.mark.parametrize("flexible", [True, False])
@pytest.mark.parametrize("score", ["bdeu", "k2", BIC()])
def test_it_is_refused_where_it_does_not_apply(bowl, score, flexible):
    with pytest.raises(ValueError, match="flexible does not apply"):
        StructureLearning(bowl, score, flexible=flexible)
    with pytest.raises(ValueError, match="flexible does not apply"):
        Network.fit(bowl, [], score, flexible=flexible)


def test_it_must_be_a_flag(bowl):
    with pytest.raises((TypeError, ValueError), match="flexible must be"):
        learn(bowl, flexible="no")
