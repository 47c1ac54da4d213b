"""Rows that repeat: they are all kept, and copies are no evidence for an edge."""

import itertools

import numpy as np
import pandas as pd
import pytest

from problems.bayesnet import (
    Network,
    StructureLearning,
    Table,
    TableWarning,
    bootstrap,
    example_table,
    learn,
)
from problems.bayesnet.data.scoring import row_hashes


def pairs(network):
    return {*map(frozenset, network.edges)}


def experiment(replicates=2, risks=(0.1, 0.1), seed=0):
    """A full factorial design, in which only A may bear on the outcome."""
    settings = list(itertools.product(["lo", "hi"], repeat=8)) * replicates
    frame = pd.DataFrame(settings, columns=list("ABCDEFGH"))
    draws = np.random.default_rng(seed).random(len(frame))
    return frame.assign(y=np.where(draws < np.where(frame.A == "lo", *risks), "fail", "ok"))


def unrelated(rows, seed=1):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.choice(list("abc"), (rows, 4)), columns=list("ABCD"))
    return frame.assign(**{name: rng.normal(size=rows) for name in "wxyz"})


@pytest.mark.parametrize("fit", [learn, lambda frame: Network.fit(frame, [[]] * 9)])
def test_replicates_that_agree_keep_their_share(fit):
    frame = experiment()
    network = fit(frame)
    assert network.query("y")["fail"] == pytest.approx((frame.y == "fail").mean(), abs=0.002)
    assert network.findings.rows == 512


def test_a_part_that_was_appended_twice_counts_in_distributions_and_cross_tables():
    frame = unrelated(400)
    frame = pd.concat([frame, frame[frame.A == "a"]])
    network = learn(frame, required=[("A", "B")], seed=1)
    assert network.edges == [("A", "B")]
    assert network.query("A")["a"] == pytest.approx((frame.A == "a").mean(), abs=0.003)
    (counted,) = network.findings.cross_tables
    assert np.array_equal(counted.counts, pd.crosstab(frame.A, frame.B))


@pytest.mark.parametrize("risks", [(0.02, 0.15), (0.0, 0.09)])
def test_replicates_keep_the_evidence_for_their_edges(risks):
    frame = experiment(risks=risks)
    suspected, told = learn(frame, seed=1), learn(frame.assign(n=1), counts="n", seed=1)
    assert "as copies would" in suspected.findings.decisions[0]
    assert pairs(suspected) == pairs(told) == {frozenset("Ay")}
    assert suspected.findings.strengths == pytest.approx(told.findings.strengths, abs=2)


@pytest.mark.parametrize(
    ("identifiers", "options"),
    [
        ({"run_id": range(512)}, {}),
        ({"sample": [f"S{number}" for number in range(512)]}, {}),
        ({"run_id": [0, *range(511)]}, {}),
        ({"plate_id": np.arange(512) // 2}, {}),
        ({"run_id": range(512)}, {"exclude": ["run_id"]}),
        ({"run_id": range(512)}, {"columns": list("ABCDEFGHy")}),
    ],
)
def test_rows_with_distinct_identifiers_are_no_copies(identifiers, options):
    table = Table.read(experiment().assign(**identifiers), **options)
    assert StructureLearning(table).clusters is None
    assert StructureLearning(Table.read(table, ordered=["A"])).clusters is None


def test_rows_that_were_copied_with_their_identifiers_are_copies():
    frame = unrelated(300)[["A", "B"]].assign(id=range(300))
    assert StructureLearning(pd.concat([frame] * 3)).clusters.copies == 3


@pytest.mark.parametrize("copies", [2, 7])
@pytest.mark.parametrize("kind", ["categories", "mixed", "measurements"])
def test_a_table_whose_rows_are_all_copied_gives_the_same_edges(copies, kind):
    frame = {
        "categories": pd.DataFrame(example_table(400, seed=1).to_dict()),
        "mixed": unrelated(400),
        "measurements": unrelated(400)[list("wxyz")].cumsum(axis=1),
    }[kind]
    with pytest.warns(TableWarning, match=f"many rows occur {copies} times"):
        copied = learn(pd.concat([frame] * copies), seed=1)
    assert pairs(copied) == pairs(learn(frame, seed=1))
    assert copied.findings.rows == 400 * copies


def test_copies_beside_stray_rows_or_with_blanks_add_no_edges():
    frame = unrelated(300)
    assert learn(pd.concat([frame] * 5 + [unrelated(15, seed=2)]), seed=1).edges == []
    gappy = frame.mask(np.random.default_rng(2).random(frame.shape) < 0.05)
    assert learn(pd.concat([gappy] * 2), seed=1).edges == []


def test_a_part_that_was_appended_twice_adds_no_edges():
    columns = example_table(1000, seed=1).to_dict()
    with pytest.warns(TableWarning, match="many rows occur 2 times"):
        copied = learn({name: cells + cells[:500] for name, cells in columns.items()}, seed=1)
    assert pairs(copied) == pairs(learn(columns, seed=1))


def test_the_bootstrap_draws_a_row_with_its_copies():
    problem = StructureLearning(pd.concat([unrelated(200)[list("ABCwx")]] * 3))
    assert bootstrap(problem, 4, seed=1, generations=2, workers=1).consensus().edges == []


def test_rows_that_repeat_by_chance_or_by_their_counts_are_no_copies():
    columns = example_table(20_000, seed=1).to_dict()
    for width in (3, 6, 9, 13):
        assert StructureLearning(dict(list(columns.items())[:width])).clusters is None
    assert (
        StructureLearning(Table.read({**columns, "n": [2] * 20_000}, counts="n")).clusters is None
    )
    doubled = StructureLearning({name: cells * 2 for name, cells in columns.items()})
    assert StructureLearning(doubled.table, "bic").clusters is None


def test_rows_that_differ_have_different_hashes():
    codes = np.indices([4] * 6).reshape(6, -1).T
    assert len(set(row_hashes(Table("abcdef", ["pqrs"] * 6, codes)).tolist())) == len(codes)
