import math
import pickle

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from problems.bayesnet import Network, Table
from problems.bayesnet.network.distributions import ProbabilityTable, Softmax
from problems.bayesnet.network.regression import selection


def fit(columns, parents, score="sparse", **options):
    return Network.fit(Table.read(columns, **options), parents, score)


def clinic(rows=2000, seed=1):
    rng = np.random.default_rng(seed)
    sex, age = rng.choice(["f", "m"], rows), rng.integers(18, 80, rows)
    income = np.exp(rng.normal(9 + 0.02 * age + 0.3 * (sex == "m"), 0.6)).round(2)
    is_ill = rng.random(rows) < expit((age - 60) / 10)
    bills = np.where(rng.random(rows) < 0.2 + 0.6 * is_ill, rng.gamma(2, 300, rows), 0)
    columns = {"sex": sex, "age": age, "income": income, "ill": np.where(is_ill, "yes", "no")}
    return columns | {"bills": bills}


CLINIC = [[], [], [0, 1], [1], [3]]


def test_bic_fits_least_squares_in_the_users_units():
    rng = np.random.default_rng(1)
    x = 1e9 + rng.exponential(size=500)
    y = 3 * (x - 1e9) + rng.normal(size=500)
    network = fit({"x": x, "y": y}, [[], [0]], "bic")
    line, own = stats.linregress(x - 1e9, y), network.distributions[1]
    errors = y - line.intercept - line.slope * (x - 1e9)
    assert np.diff(own.moments(np.array([[1e9], [1e9 + 1]]))[0])[0] == pytest.approx(line.slope)
    wanted = stats.norm(x.mean(), x.std(ddof=1)).logpdf(x).sum()
    wanted += stats.norm(0, errors.std(ddof=2)).logpdf(errors).sum()
    assert network.log_likelihood({"x": x, "y": y}) == pytest.approx(wanted)


def test_samples_look_like_the_data():
    data = clinic()
    drawn = {k: np.array(v) for k, v in fit(data, CLINIC).sample(20_000, 1).to_dict().items()}
    assert (drawn["age"] % 1 == 0).all()
    assert (drawn["income"].round(2) == drawn["income"]).all()
    assert drawn["income"].min() > drawn["bills"].min() == 0
    assert (drawn["age"].min(), drawn["age"].max()) == (18, 79)
    for name in ("age", "income", "bills"):
        assert stats.ks_2samp(drawn[name], data[name]).statistic < 0.03
    for ill, share in (("no", 0.8), ("yes", 0.2)):
        assert (drawn["bills"][drawn["ill"] == ill] == 0).mean() == pytest.approx(share, abs=0.04)


def test_warps_and_spikes_keep_the_total_probability_at_1():
    network = fit(clinic(), CLINIC)
    income, bills = network.distributions[2], network.distributions[4]
    assert not income.warp.is_identity
    grid, given = np.linspace(-3e5, 9e5, 400_001), np.tile([1.0, 50], (400_001, 1))
    assert np.exp(income.log_probability(grid, given)).sum() * 3 == pytest.approx(1, abs=2e-3)
    assert bills.specials == (0,)
    grid = np.arange(-5000, 20_000, 0.125)
    chances = np.exp(bills.log_probability(grid, np.ones((len(grid), 1))))
    assert chances @ np.where(grid == 0, 1, 0.125) == pytest.approx(1, abs=2e-3)


def test_new_rows_are_nearly_as_likely_as_under_the_truth():
    new = clinic(seed=2)
    network = fit(clinic(), CLINIC)
    given = np.column_stack([new["sex"] == "m", new["age"]]).astype(float)
    truth = stats.lognorm(0.6, scale=np.exp(9 + given @ [0.3, 0.02])).logpdf(new["income"])
    found = network.distributions[2].log_probability(new["income"], given)
    assert found.mean() == pytest.approx(truth.mean(), abs=0.03)
    for age in (30, 60, 75):
        found = network.probabilities("ill", {"age": age})["yes"]
        assert found == pytest.approx(expit((age - 60) / 10), abs=0.04)


def test_a_value_just_beyond_the_data_is_not_absurdly_unlikely():
    values = np.append(np.random.default_rng(1).exponential(size=500), [8, 8.000001])
    assert fit({"x": values}, [[]]).log_likelihood({"x": 9.0}) > -15


def test_a_sum_of_skewed_columns_stays_exact():
    a, b = np.random.default_rng(1).lognormal(3, 1, (2, 500)).round()
    network = fit({"a": a, "b": b, "total": a + b}, [[], [], [0, 1]])
    drawn = network.sample(500, seed=1).values
    assert (drawn[:, 0] + drawn[:, 1] == drawn[:, 2]).all()
    assert network.predict("a", {"b": 10, "total": 42}) == pytest.approx([32], abs=0.05)


def test_many_ordered_parents_get_no_full_table():
    rng = np.random.default_rng(1)
    items = (3.5 + rng.normal(size=(1500, 1)) + rng.normal(size=(1500, 10))).round().clip(1, 6)
    columns = {f"item {at}": column.astype(int) for at, column in enumerate(items.T)}
    columns["odd"] = np.where(items[:, 0] % 2, "yes", "no")
    network = fit(columns, [*[[]] * 9, range(9), [0]])
    assert isinstance(network.distributions[9], Softmax)
    assert isinstance(network.distributions[10], ProbabilityTable)
    assert np.corrcoef(np.array(network.predict("item 9", columns), float), items[:, 9])[0, 1] > 0.5
    few = fit(columns, [*[[]] * 9, [0, 1, 2], []])
    wanted = few.probabilities("item 9", {"item 0": "1", "item 1": "2", "item 2": "3"})
    assert few.tables[9][8] == pytest.approx(list(wanted.values()))


@pytest.mark.parametrize("score", ["sparse", "bic"])
@pytest.mark.parametrize("rows", [1, 3, 200])
def test_awkward_columns_give_finite_answers(score, rows):
    x = np.random.default_rng(1).normal(size=rows)
    numbers = {"x": x, "copy": x, "huge": x * 1e150, "tiny": x * 1e-150, "same": x * 0 + 2.5}
    numbers["mostly 0"] = (np.arange(rows) == 0) * 7.0
    columns = numbers | {"sign": np.where(x > 0, "+", "-"), "rare": ["a"] + ["b"] * (rows - 1)}
    states = {"sign": ["+", "-"], "rare": ["a", "b", "never"]}
    table = Table.read(columns, numeric=list(numbers), states=states)
    for parents in ([range(at) for at in range(8)], [range(at + 1, 8) for at in range(8)]):
        network = Network.fit(table, parents, score)
        assert math.isfinite(network.log_likelihood(table))
        assert (network.sample(50, seed=1).numbers(4) == 2.5).all()
        assert np.isfinite(network.predict("x", table)).all()
        assert np.isfinite(network.predict_probabilities("rare", table)).all()


def test_counts_weigh_as_repeated_rows():
    table = Table.read(clinic(300))
    counts = np.random.default_rng(1).integers(0, 4, 300)
    counted = Table(table.names, table.states, table.codes, counts, values=table.values)
    repeated = table.take(np.repeat(np.arange(300), counts))
    found, wanted = (Network.fit(each, CLINIC, "sparse") for each in (counted, repeated))
    assert found.log_likelihood(counted) == pytest.approx(wanted.log_likelihood(repeated))


def test_weights_count_by_their_ratios():
    x = np.linspace(0, 1, 50)
    network = fit({"x": x, "w": 1000 * (0.5 + x)}, [[]], "bic", weights="w")
    assert network.predict("x", {"x": 0.0}) == pytest.approx([np.average(x, weights=0.5 + x)], 0.02)


def test_a_sparse_design_gives_the_same_fit(monkeypatch):
    rng = np.random.default_rng(1)
    place = rng.integers(30, size=600)
    columns = {"place": [f"p{each}" for each in place], "x": place % 5 + rng.normal(size=600)}
    columns["y"] = np.where(columns["x"] + rng.normal(size=600) > 2, "a", "b")
    wanted = fit(columns, [[], [0], [0, 1]], "bic").log_likelihood(columns)
    monkeypatch.setattr(selection, "MAX_DENSE_CELLS", 0)
    assert fit(columns, [[], [0], [0, 1]], "bic").log_likelihood(columns) == pytest.approx(
        wanted, 1e-4
    )


def test_a_network_scores_and_predicts_the_gappy_table_that_it_was_fitted_to():
    data, rng = clinic(600), np.random.default_rng(1)
    gappy = {name: np.where(rng.random(600) < 0.2, None, cells) for name, cells in data.items()}
    network = fit(gappy, CLINIC)
    assert network.log_likelihood(data) < network.log_likelihood(gappy) < 0
    assert np.corrcoef(network.predict("age", gappy), data["age"])[0, 1] > 0.5
    assert np.mean(network.predict("ill", gappy) == data["ill"]) > 0.75


def test_networks_compare_and_pickle():
    network = fit(clinic(300), CLINIC)
    rebuilt = Network(network.names, network.states, network.parents, list(network.distributions))
    assert rebuilt == network == pickle.loads(pickle.dumps(network))
    assert network != fit(clinic(300, seed=2), CLINIC)
    assert pickle.loads(pickle.dumps(rebuilt)).sample(9, seed=1) == network.sample(9, seed=1)


def test_what_only_categories_have_is_refused_for_measurements():
    network = fit(clinic(300), CLINIC)
    with pytest.raises(ValueError, match=r"'age' is a measurement.*use predict"):
        network.probabilities("age")
    with pytest.raises(ValueError, match="give it a number, not 'old'"):
        network.probabilities("ill", {"age": "old"})
    with pytest.raises(ValueError, match="'ill' has no table"):
        network.tables[3]
    with pytest.raises(ValueError, match="table of 'x' must be that of a category"):
        Network(["x"], [[]], [[]], [[1.0]])


def test_diabetes_rises_with_weight_in_nhanes(shared):
    path = shared / "real-tables" / "nhanes_2011_12.csv"
    table = Table.read(path, columns=["BMI", "Diabetes", "Age"], drop_missing=True)
    table = table.take(table.numbers(2) >= 20)
    network, bmi = Network.fit(table, [[], [0], []], "sparse"), table.numbers(0)
    shares = network.predict_probabilities("Diabetes", table)[:, table.states[1].index("Yes")]
    leanest, heaviest = bmi <= np.quantile(bmi, 0.25), bmi > np.quantile(bmi, 0.75)
    assert [shares[leanest].mean(), shares[heaviest].mean()] == pytest.approx(
        [0.07, 0.25], abs=0.01
    )
