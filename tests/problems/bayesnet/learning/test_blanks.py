"""A blank is unknown: it makes no edge, hides none, and costs no row."""

import numpy as np
import pandas as pd
import pytest

import edakit as ek
from problems.bayesnet import (
    Network,
    StructureLearning,
    Table,
    TableWarning,
    bootstrap,
    compare,
    example_network,
    example_table,
    learn,
)
from problems.bayesnet.learning.plan import Plan


def chain(rows, seed=1):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    y = x + rng.normal(size=rows)
    return pd.DataFrame({"x": x, "y": y, "z": y + rng.normal(size=rows)})


def blanked(frame, share=0.2):
    return frame.mask(np.random.default_rng(2).random(frame.shape) < share)


def pairs(network):
    return {"".join(sorted(edge)) for edge in network.edges}


@pytest.fixture(scope="module")
def gappy():
    return Table.read(blanked(pd.DataFrame(example_table(2000).to_dict())))


@pytest.mark.parametrize("counted", [False, True])
def test_two_coins_that_are_blank_together_are_not_joined(counted):
    coins = pd.DataFrame(np.random.default_rng(1).choice(["H", "T"], (3000, 2)), columns=["a", "b"])
    coins[:1000] = None
    data = coins.value_counts(dropna=False).reset_index() if counted else coins
    options = {"counts": "count"} if counted else {}
    assert learn(data, seed=1, **options).edges == []
    assert pairs(learn(data, seed=1, keep_missing=True, **options)) == {"ab"}


def test_a_fifth_of_the_cells_blank_costs_few_edges_and_no_rows(gappy):
    network = learn(gappy, seed=1)
    assert compare(network, example_network()).shd <= 3
    assert network.findings.rows == 2000
    assert network.states == gappy.states
    assert np.isfinite(network.log_likelihood(gappy))


@pytest.mark.parametrize("pattern", ["at random", "by its cause", "by its effect"])
@pytest.mark.parametrize("label", [False, True])
def test_a_chain_stays_a_chain(pattern, label):
    frame = chain(4000, seed=2)
    hidden = {"at random": frame.index % 3 == 0, "by its cause": frame.x > 0.5}
    frame["y"] = frame.y.mask(hidden.get(pattern, frame.z > 1))
    if label:
        frame["coin"] = np.random.default_rng(4).choice(["H", "T"], 4000)
    network = learn(frame, seed=1, ignore_skips=True)  # a sharp cut would be a skip rule
    assert pairs(network) == {"xy", "yz"}
    drawn = pd.DataFrame(network.sample(20_000, seed=1).to_dict())
    assert (drawn.y.mean(), drawn.y.std()) == pytest.approx((0, 2**0.5), abs=0.12)


def test_columns_that_never_vary_together_are_not_joined():
    frame = chain(2000)
    frame.loc[:999, "y"], frame.loc[1000:, "z"] = np.nan, np.nan
    frame["sex"] = np.where(frame.index < 1000, "m", "f")
    assert pairs(learn(frame, ignore_skips=True, seed=1)) == {"xy", "xz"}


def test_a_graph_of_ones_own_is_fitted_without_the_bias_of_dropping_rows():
    rng = np.random.default_rng(1)
    smokes = rng.random(6000) < 0.5
    coughs = rng.random(6000) < np.where(smokes, 0.8, 0.2)
    frame = pd.DataFrame({"smokes": smokes, "coughs": coughs}).astype(object)
    frame.loc[coughs & (rng.random(6000) < 0.5), "smokes"] = None
    network = Network.fit(frame, [[], [0]])
    assert network.probabilities("smokes")["True"] == pytest.approx(0.5, abs=0.03)
    assert network.probabilities("coughs", {"smokes": "True"})["True"] == pytest.approx(
        0.8, abs=0.03
    )


def test_scores_follow_from_the_problem_alone_and_constraints_hold(gappy):
    rules = {
        "required": [("Leaves", "Bill")],
        "forbidden": [("Contract", "Leaves")],
        "max_parents": 2,
    }
    one, two = (
        ek.optimize(StructureLearning(gappy, **rules), seed=1, generations=4, threads=threads)
        for threads in (1, 2)
    )
    assert (one.value, one.best.edges) == (two.value, two.best.edges)
    assert StructureLearning(gappy, **rules).evaluate(one.solution[None]) == pytest.approx(
        one.value
    )
    assert one.best.findings.score == pytest.approx(one.value)
    assert ("Leaves", "Bill") in one.best.edges
    assert ("Contract", "Leaves") not in one.best.edges
    assert max(map(len, one.best.parents)) == 2


def test_a_checkpoint_resumes_to_the_same_end(gappy, tmp_path):
    def search(generations, **options):
        return ek.optimize(StructureLearning(gappy), generations=generations, seed=1, **options)

    search(2, checkpoint=tmp_path / "run")
    np.testing.assert_equal(search(5, checkpoint=tmp_path / "run").history, search(5).history)


def test_a_run_that_had_no_time_to_fill_the_blanks_resumes_and_spoils_no_later_run(gappy, tmp_path):
    problem, path = StructureLearning(gappy), tmp_path / "run"
    hurried = ek.optimize(problem, seconds=1e-9, seed=1, checkpoint=path)
    assert ek.optimize(problem, generations=4, seed=1, checkpoint=path).value >= hurried.value
    assert Plan.of(problem).completion.is_finished


def test_the_bootstrap_takes_blanks_measurements_and_weights():
    frame = blanked(chain(300)).assign(w=np.random.default_rng(1).uniform(0.5, 2, 300))
    problem = StructureLearning(Table.read(frame, weights="w"))
    assert bootstrap(problem, 3, seed=1, generations=2, workers=1).confidence("x", "y") == 1


def test_large_weights_invent_no_edges():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.choice(list("abc"), (500, 6))).assign(x=rng.normal(size=500))
    for columns in (frame, frame.drop(columns="x")):
        weighted = columns.assign(w=rng.uniform(1e3, 9e4, 500))
        assert learn(weighted, weights="w", seed=1).edges == []


def test_a_score_for_categories_bins_measurements_and_says_so():
    with pytest.warns(TableWarning, match="bdeu is for categories"):
        network = learn(blanked(chain(300)), score="bdeu", generations=3, seed=1)
    assert network.sizes == (4, 4, 4)


def test_learn_names_an_option_that_it_lacks():
    with pytest.raises(TypeError, match="did you mean 'keep_missing'"):
        learn(chain(20), keepmissing=True)


def test_five_blanks_in_nhanes_do_not_hide_that_diabetes_follows_bmi(shared):
    frame = pd.read_csv(shared / "real-tables" / "nhanes_2011_12.csv")
    adults = frame.loc[frame.Age >= 20, ["Age", "Gender", "BMI", "Diabetes"]]
    network = learn(adults, seed=1)
    assert "BMIDiabetes" in pairs(network)
    drawn = pd.DataFrame(network.sample(50_000, seed=1).to_dict())
    shares = (drawn.Diabetes == "Yes").groupby(pd.qcut(drawn.BMI, 4), observed=True).mean()
    assert shares.iloc[[0, -1]].tolist() == pytest.approx([0.07, 0.25], abs=0.03)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("first", [None, "x"])
def test_a_required_parent_may_come_late_in_the_first_random_order(first, seed):
    data = {"a": [first, *["x", "y"] * 24], "k": ["c"] * 49}
    assert learn(data, required=[("a", "k")], seed=seed).edges == [("a", "k")]
