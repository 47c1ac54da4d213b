import json

import attrs
import numpy as np
import pandas as pd
import pytest

import edakit as ek
from problems.bayesnet import Network, StructureLearning, Table, bootstrap, learn
from problems.cli import main

CHAIN = [("a", "b"), ("b", "c"), ("c", "d")]


def chain(kind="numbers", target="b", rows=400, seed=1):
    """Without the experiment, no arrow of a -> b -> c -> d could be told."""
    rng, columns = np.random.default_rng(seed), {}
    is_set, own = np.arange(1200) < rows, np.zeros(1200)
    for name in "abcd":
        if kind == "categories":
            own = (own > 0) ^ (rng.random(1200) < (0.5 if name == "a" else 0.15))
        else:
            own = 0.8 * own + rng.normal(size=1200)
        if name == target:
            chosen = {"categories": rng.random(1200) < 0.9, "clamped": 3}
            own = np.where(is_set, chosen.get(kind, rng.normal(3, 1, 1200)), own)
        columns[name] = own
    frame = pd.DataFrame(columns)[list("dbca")].assign(set=np.where(is_set, target, ""))
    return frame.assign(d=np.where(frame.d > 0, "high", "low")) if kind == "mixed" else frame


def supported(network):
    return sorted(edge[:2] for edge in network.edge_details if edge.direction == "supported")


@pytest.mark.parametrize("exact", [None, False])
@pytest.mark.parametrize(
    ("kind", "score"),
    [
        *((kind, "sparse") for kind in ("numbers", "clamped", "mixed", "categories")),
        *(("categories", score) for score in ("bic", "bdeu", "k2")),
        ("numbers", "bic"),
    ],
)
def test_an_experiment_settles_a_chain(kind, score, exact):
    network = learn(chain(kind), score=score, interventions="set", exact=exact, seed=1)
    assert sorted(network.edges) == supported(network) == CHAIN


def test_what_no_experiment_touches_stays_open():
    assert supported(learn(chain(target="d"), interventions="set", seed=1)) == [("c", "d")]


def test_one_row_does_not_support_the_direction_of_a_curve():
    rng = np.random.default_rng(1)
    x = rng.normal(size=500)
    data = {"x": x, "y": x**2 + rng.normal(size=500), "set": ["x"] + [""] * 499}
    network = learn(data, interventions="set", seed=1)
    assert (network.edges, supported(network)) == ([("x", "y")], [])


@pytest.mark.parametrize(
    ("kind", "score"), [("numbers", "sparse"), ("categories", "bdeu"), ("categories", "sparse")]
)
def test_a_variable_that_is_always_set_is_a_root(kind, score):
    network = learn(chain(kind, rows=1200), score=score, interventions="set", seed=1)
    assert sorted(network.edges) == supported(network) == CHAIN[1:]
    assert network.sample(5, seed=1).rows == 5


def test_a_dose_that_varies_only_where_it_is_set():
    rng, is_set = np.random.default_rng(1), np.arange(600) < 300
    dose = is_set * rng.uniform(1, 5, 600)
    data = {"y": dose + rng.normal(size=600), "dose": dose, "set": np.where(is_set, "dose", "")}
    network = learn(data, interventions="set", seed=1)
    assert supported(network) == [("dose", "y")]
    assert network.query("dose").mean == pytest.approx(0, abs=0.05)
    assert network.query("y", do={"dose": 3}).mean == pytest.approx(3, abs=0.3)


@pytest.mark.parametrize("kind", ["numbers", "clamped"])
@pytest.mark.parametrize("blanks", [0, 0.25])
def test_distributions_come_from_the_rows_that_were_not_set(kind, blanks):
    frame = chain(kind)
    frame.iloc[:, :4] = frame.iloc[:, :4].mask(np.random.default_rng(2).random((1200, 4)) < blanks)
    network = learn(frame, interventions="set", seed=1)
    assert sorted(network.edges) == CHAIN
    b, a = network.query("b", {"a": 1}), network.query("a")
    assert [b.mean, b.sd, a.mean, a.sd] == pytest.approx([0.8, 1, 0, 1], abs=0.13)
    assert network.query("c", do={"b": 3}).mean == pytest.approx(2.4, abs=0.15)
    fits = {
        each.variable: each
        for each in network.check(chain(kind, seed=5), interventions="set").variables
    }
    assert (fits["b"].rows, fits["c"].rows) == (800, 1200)
    assert fits["b"].coverage == pytest.approx(0.9, abs=0.05)


def test_the_bootstrap_keeps_each_rows_experiment():
    problem = StructureLearning(Table.read(chain(), interventions="set"))
    assert supported(bootstrap(problem, 5, seed=1, workers=1).consensus()) == CHAIN


def test_cells_name_any_number_of_columns():
    cells = ["a", " a, b c", "b c;x+y", None, "NA", "['x+y', 'a']", "gone|a"]
    data = {name: [0, 1] * 3 + [0] for name in ("a", "b c", "x+y", "gone")} | {"set": cells}
    table = Table.read(data, interventions="set", exclude="gone")
    expected = [[1, 0, 0], [1, 1, 0], [0, 1, 1], [0, 0, 0], [0, 0, 0], [1, 0, 1], [1, 0, 0]]
    assert table.interventions.tolist() == expected
    assert Table.read(table, columns=["x+y", "a"]).interventions.tolist() == [
        row[::-2] for row in expected
    ]
    lists = pd.DataFrame({"a": [0, 1], "b": [0, 1], "set": [["a", "b"], []]})
    with pytest.raises(ValueError, match="lists: join each with commas"):
        Table.read(lists, interventions="set")
    with pytest.raises(
        ValueError, match=r"row 2.*'Gone', in 'set', is no column: did you mean 'gone'"
    ):
        Table.read(data | {"set": ["a", "a,Gone", *cells[2:]]}, interventions="set")
    with pytest.raises(ValueError, match="no column 'target'"):
        Table.read(data, interventions="target")


def test_rows_with_interventions_are_not_predicted_as_if_they_had_none():
    with pytest.raises(ValueError, match="do="):
        Network.fit(chain().drop(columns="set"), CHAIN).predict("a", chain(), interventions="set")


def test_a_checkpoint_knows_the_experiments(tmp_path):
    table, path = Table.read(chain(), interventions="set"), tmp_path / "run"
    ek.optimize(StructureLearning(table, exact=False), generations=1, seed=1, checkpoint=path)
    result = ek.optimize(
        StructureLearning(table, exact=False), generations=3, seed=1, checkpoint=path
    )
    assert supported(result.best) == CHAIN
    other = attrs.evolve(table, interventions=table.interventions[::-1])
    with pytest.raises(ValueError, match="interventions"):
        ek.optimize(StructureLearning(other, exact=False), generations=4, seed=1, checkpoint=path)


def test_the_command_saves_the_supported_arrows(tmp_path):
    table, out = tmp_path / "rows.csv", tmp_path / "net.json"
    chain().to_csv(table, index=False)
    assert (
        main(["learn", str(table), "--interventions", "set", "--seed", "1", "--out", str(out)]) == 0
    )
    assert json.loads(out.read_text())["findings"]["experiments"] == [["b"]]
    assert supported(Network.read(out)) == CHAIN
