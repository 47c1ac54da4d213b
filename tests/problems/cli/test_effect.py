import json

import numpy as np
import pandas as pd
import pytest

from problems.bayesnet import effect
from problems.cli import main

ROLES = "--treatment", "arm", "--outcome", "gain"


@pytest.fixture
def path(tmp_path):
    rng = np.random.default_rng(1)
    age, arm = rng.normal(50, 9, 300).round(), rng.choice(["a", "b"], 300)
    columns = {"age": age, "arm": arm, "gain": rng.normal(age / 9 + (arm == "b"))}
    pd.DataFrame(columns).assign(site=["x", "y", "z"] * 100).to_csv(tmp_path / "t.csv", index=False)
    return str(tmp_path / "t.csv")


def test_it_gives_pythons_numbers(path, capsys, tmp_path):
    found = effect(path, "arm", "gain", adjust=["age", "site"])
    for flags in ["--adjust", "age,site"], ["--tier", "age,site", "--tier", "arm"]:
        assert main(["effect", path, *ROLES, *flags, "--json"]) == 0
        fields = json.loads(capsys.readouterr().out)
        figures = fields["estimate"], fields["error"], *fields["interval"]
        assert figures == pytest.approx((found.estimate, found.error, *found.interval))
    picture = tmp_path / "effect.png"
    assert (
        main(["effect", path, *ROLES, "--adjust", "", "--by", "site", "--out", str(picture)]) == 0
    )
    assert "b against a, site = z" in capsys.readouterr().out
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_several_states_are_keys(path, capsys):
    roles = "--treatment", "site", "--outcome", "gain", "--baseline", "y"
    assert main(["effect", path, *roles, "--adjust", "age", "--json"]) == 0
    assert list(json.loads(capsys.readouterr().out)["estimate"]) == ["x", "z"]


def test_it_asks_what_came_first(path, capsys):
    assert main(["effect", path, *ROLES]) == 1
    assert "--adjust" in capsys.readouterr().err
