"""Columns that number families or sites, and quantities that look like them."""

import numpy as np
import pytest

from problems.bayesnet import Table, learn


def grouped(groups, rows, trait=1.0, seed=1):
    rng = np.random.default_rng(seed)
    numbers = rng.permutation(np.arange(groups).repeat(rows))
    return numbers + 1, trait * rng.normal(size=groups)[numbers], rng.normal(size=len(numbers))


@pytest.mark.parametrize(("groups", "rows"), [(40, 3), (300, 2), (200, 4), (150, 60)])
@pytest.mark.parametrize("noise", [0, 0.4])
def test_groups_are_told_under_any_name(groups, rows, noise):
    numbers, trait, other = grouped(groups, rows)
    with pytest.warns(UserWarning, match=f"k: taken as the subject, as it numbers {groups} groups"):
        table = Table.read({"k": numbers, "y": trait + noise * other, "z": other[::-1]})
    assert table.names == ("y", "z")
    assert len(set(zip(table.subjects, numbers, strict=True))) == len(set(table.subjects)) == groups


def test_a_name_lowers_the_bar_but_is_not_enough():
    numbers, trait, other = grouped(30, 40, trait=0.6)
    assert Table.read({"site no": 101 * numbers, "y": trait + other}).names == ("y",)
    assert Table.read({"altitude": 101 * numbers, "y": trait + other}).subjects is None
    assert Table.read({"site no": 101 * numbers, "y": numbers + other}).subjects is None


def test_options_overrule_it():
    numbers, trait, other = grouped(200, 4)
    data = {"k": numbers, "y": trait, "z": other}
    for options in ({"numeric": "k"}, {"columns": ["k", "y"]}):
        assert Table.read(data, **options).names[0] == "k"
    assert Table.read(Table.read(data, numeric="k"), keep_missing=True).names[0] == "k"
    assert Table.read(data | {"who": numbers // 10}, subject="who").subjects.max() == 20


@pytest.mark.parametrize(("values", "rows"), [(30, 3), (90, 2), (365, 4)])
def test_quantities_stay(values, rows):
    x, _, noise = grouped(values, rows)
    others = {
        "bands": np.array(list("dafbec"))[(x - 1) * 6 // values],
        "u": (x - values / 2) ** 2,
        "wave": np.sin(x * 12 / values) + 0.1 * noise,
        "weekday": x % 7,
        "noise": noise,
    }
    assert Table.read({"x": x, **others}).names[0] == "x"


def test_a_measured_trait_of_a_subject_stays():
    numbers, trait, _ = grouped(600, 4)
    pounds = np.random.default_rng(2).normal(170, 30, 601).round()[numbers]
    assert Table.read({"pounds": pounds, "height": trait}).subjects is None


def test_galtons_families(shared):
    network = learn(shared / "curved-tables" / "galton-stature.txt", seed=1)
    assert network.findings.subjects == 197
    assert {frozenset((each, "Height")) for each in ("father", "mother", "Gender")} <= {
        *map(frozenset, network.edges)
    }
