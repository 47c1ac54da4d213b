"""What the fitter finds in a family: its curves, its products, its spread, its grid and bounds."""

import numpy as np
import pytest
import scipy
from scipy.special import expit

from problems.bayesnet import Network, Table
from problems.bayesnet.network.distributions import NOT_APPLICABLE
from problems.bayesnet.network.regression import measurement, softmax
from problems.bayesnet.network.regression.profile import Profile

HOURLY = [54, 33, 23, 12, 6, 20, 76, 212, 359, 219, 174, 208]
HOURLY += [253, 254, 241, 251, 312, 461, 426, 312, 226, 172, 131, 88]


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def fit(*columns, score="sparse"):
    """The network in which the last column has the others as parents. Floats are measurements."""
    named = {f"v{at}": column for at, column in enumerate(columns)}
    numeric = [name for name, column in named.items() if column.dtype.kind == "f"]
    parents = [*[[]] * (len(columns) - 1), range(len(columns) - 1)]
    return Network.fit(Table.read(named, numeric=numeric), parents, score)


def last(*columns, **options):
    return fit(*columns, **options).distributions[-1]


def values_at(own, *given):
    return own.draw((np.arange(1000) + 0.5) / 1000, np.tile(np.array(given, float), (1000, 1)))


def means_at(own, *cases):
    return [values_at(own, *np.atleast_1d(case)).mean() for case in cases]


def drawn(*columns):
    return fit(*columns).sample(20_000, seed=1).values[:, -1]


@pytest.mark.parametrize("rows", [100, 2000])
@pytest.mark.parametrize("parents", ["normal", "lognormal", "uniform"])
def test_straight_relations_are_the_linear_gaussians_of_least_squares(rng, rows, parents):
    exact = 0
    for _ in range(10):
        x = getattr(rng, parents)(size=(rows, 3))
        y = x @ [1, -0.5, 0] + rng.normal(size=rows)
        own, design = last(*x.T, y), np.column_stack([np.ones(rows), x])
        line = design @ np.linalg.lstsq(design, y)[0]
        exact += own.is_linear_gaussian and np.allclose(own.moments(x)[0], line)
    assert exact >= 9


@pytest.mark.parametrize("noise", ["exponential", "laplace"])
def test_other_noise_leaves_a_line_straight_and_keeps_its_shape(rng, noise):
    x, errors = rng.lognormal(size=3000), getattr(rng, noise)(size=3000)
    own = last(x, 2 * x + errors)
    assert own.warp.is_identity
    assert all(term.is_straight for term in own.mean.terms)
    shares = [0.05, 0.5, 0.95]
    found = np.quantile(values_at(own, 3), shares)
    assert found == pytest.approx(6 + np.quantile(errors, shares), abs=0.15)


@pytest.mark.parametrize(
    "curve", [np.square, np.tanh, np.abs, lambda x: np.sin(3 * x), lambda x: np.exp(-4 * x**2)]
)
def test_a_mean_follows_a_curve(rng, curve):
    x, places = rng.normal(size=2000), np.linspace(-1.5, 1.5, 8)
    own = last(x, curve(x) + 0.3 * rng.normal(size=2000))
    assert means_at(own, *places) == pytest.approx(curve(places), abs=0.15)


def test_each_kind_of_day_has_its_own_rush_hours(rng):
    hour, works = rng.integers(24, size=8000), rng.integers(2, size=8000)
    means = np.where(works, np.take(HOURLY, hour), 20 + 300 * np.exp(-(((hour - 14) / 4) ** 2)))
    own = last(hour * 1.0, works, rng.negative_binomial(8, 8 / (8 + means)) * 1.0)
    found = means_at(own, (4, 1), (8, 1), (23, 1), (8, 0), (14, 0))
    assert found == pytest.approx([6, 359, 88, 52, 320], rel=0.15)


@pytest.mark.parametrize("effects", [(-7, 0), (-3, 3)])
def test_subgroups_have_their_own_effects(rng, effects):
    group, treated = rng.integers(2, size=(2, 4000))
    y = 130 + treated * np.take(effects, group) + rng.normal(0, 10, 4000)
    cases = [(0, 0), (0, 1), (1, 0), (1, 1)]
    wanted = [y[(group == one) & (treated == other)].mean() for one, other in cases]
    assert means_at(last(group, treated, y), *cases) == pytest.approx(wanted, abs=0.15)


def test_states_with_their_own_slopes_and_spreads_are_still_linear_gaussian(rng):
    group, x, noise = rng.integers(2, size=1000), *rng.normal(size=(2, 1000))
    own = last(group, x, np.where(group, -2 * x + 0.1 * noise, x + noise))
    means, spreads = own.moments(np.array([[0, 1.0], [1, 1]]))
    assert own.is_linear_gaussian
    assert [*means, *spreads] == pytest.approx([1, -2, 1, 0.1], rel=0.1)


def test_a_weak_effect_is_not_set_to_zero(rng):
    treated = np.arange(60) % 2
    y = 0.05 * treated + rng.normal(size=60)
    wanted = [y[::2].mean(), y[1::2].mean()]
    assert means_at(last(treated, y), 0, 1) == pytest.approx(wanted, abs=1e-6)


def test_past_the_data_a_mean_keeps_its_slope_and_the_spread_of_the_edge(rng):
    area = rng.uniform(30, 250, 500).round()
    own = last(area, (2 * area * rng.normal(1, 0.08, 500)).round(1))
    assert means_at(own, 15, 100, 400) == pytest.approx([30, 200, 800], rel=0.1)
    spreads = [values_at(own, each).std() for each in (15, 30, 250, 400)]
    assert spreads == pytest.approx([4.8, 4.8, 40, 40], rel=0.4)
    assert own.data_range[1] < 700


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("curve", [np.log, np.exp])
def test_the_end_slope_does_not_hang_on_the_two_outermost_rows(seed, curve):
    rng = np.random.default_rng(seed)
    x = np.append(rng.uniform(1, 4, 800), [4, 4.00001])
    edge, beyond = means_at(last(x, curve(x) * rng.lognormal(0, 0.1, 802)), 4, 6)
    assert 0.5 < (beyond - edge) / 2 / ((curve(4) - curve(3.5)) / 0.5) < 2


@pytest.mark.parametrize(("step", "origin"), [(5, 0), (0.5, 0), (0.02, 0), (2, 1), (10, 2.5)])
def test_samples_keep_to_the_grid(rng, step, origin):
    steps = (drawn(origin + (step * rng.normal(40, 9, 500).round()).round(2)) - origin) / step
    assert steps == pytest.approx(steps.round(), abs=1e-9)
    assert steps.std() == pytest.approx(9, rel=0.1)


def test_samples_keep_to_an_uneven_grid_and_its_shares(rng):
    levels, shares = np.array([0.7, 1.31, 2.2, 4.05, 7.5, 9.9]), [0.1, 0.2, 0.15, 0.25, 0.2, 0.1]
    network = fit(values := rng.choice(levels, 3000, p=shares))
    found, wanted = (
        np.mean(each == levels, axis=0)
        for each in (network.sample(20_000, 1).values, values[:, None])
    )
    assert found == pytest.approx(wanted, abs=0.02)
    assert found.sum() == pytest.approx(1)
    reached = network.distributions[0].cumulative(levels, np.empty((1, 0)))[0]
    assert reached == pytest.approx(found.cumsum(), abs=0.01)


def test_samples_keep_to_natural_bounds(rng):
    x = rng.normal(size=2000)
    days, humidity = (
        drawn(x, rng.integers(1, 32, 2000) * 1.0),
        drawn(x, (rng.normal(80 + 9 * x, 9)).round().clip(0, 100)),
    )
    assert (days.min(), days.max(), humidity.max()) == (1, 31, 100)
    assert drawn(x, rng.gamma(1, np.exp(x)).round(2)).min() >= 0


@pytest.mark.parametrize("kind", ["uniform", "lognormal", "standard_cauchy"])
def test_samples_copy_no_outlier_on_a_fine_grid(rng, kind):
    values = np.sort(getattr(rng, kind)(size=300)).round(6)
    assert np.isin(drawn(values), values[[0, 1, -2, -1]]).sum() <= 2


@pytest.mark.parametrize("kind", ["uniform", "lognormal", "standard_cauchy"])
def test_samples_copy_no_real_value(rng, kind):
    x, y = getattr(rng, kind)(size=(2, 1000))
    assert not np.isin(drawn(x, y * (1 + abs(x))), y * (1 + abs(x))).any()


@pytest.mark.parametrize("relation", [np.add, np.subtract, np.multiply, lambda a, b: a])
def test_exact_relations_stay_exact(rng, relation):
    a, b = rng.integers(1, 60, (2, 1500)) * 1.0
    one, other, found = fit(a, b, relation(a, b)).sample(2000, seed=1).values.T
    assert (found == relation(one, other)).all()


def test_a_sum_that_is_often_zero_stays_exact(rng):
    a, b = rng.integers(1, 60, (2, 1500)) * (rng.random((2, 1500)) < 0.4) * 1.0
    one, other, found = fit(a, b, a + b).sample(5000, seed=1).values.T
    assert (found == one + other).all()


def test_a_subjects_own_value_is_no_level_of_a_grid(rng):
    heights = rng.normal(170, 9, 40).round(4)
    columns = {"id": np.repeat(range(40), 8), "height": np.repeat(heights, 8)}
    network = Network.fit(Table.read(columns, subject="id"), [[]])
    assert np.isin(network.sample(500, seed=1).values, heights).mean() < 0.01


def test_a_band_of_a_number_stays_exact(rng):
    age = rng.integers(0, 90, 1500) * 1.0
    own = last(age, rng.normal(size=1500), np.where((age >= 18) & (age < 65), "works", "not"))
    given = np.column_stack([[-500, 17, 18, 64, 65, 500], np.full(6, 3)])
    assert own.probabilities(given)[:, 1] == pytest.approx([0, 0, 1, 1, 0, 0], abs=1e-6)


def test_a_few_rows_that_happen_to_be_separated_are_no_band():
    x = np.arange(8.0)
    assert last(x, np.where(x > 3, "b", "a")).probabilities(np.array([[4.0]]))[0, 0] > 0.01


def test_log_odds_follow_curves_and_products(rng):
    x, z = rng.normal(size=(2, 5000))
    own = last(x, z, np.where(rng.random(5000) < expit(x**2 - 1 + x * z), "b", "a"))
    given = np.array([[0, 0], [1.5, 0], [-1.5, 0], [1, 1], [1, -1]])
    wanted = expit(given[:, 0] ** 2 - 1 + given.prod(axis=1))
    assert own.probabilities(given)[:, 1] == pytest.approx(wanted, abs=0.06)


def test_a_skipped_parent_and_a_parents_spike_have_effects_of_their_own(rng):
    x, kind, weights = rng.uniform(0, 10, 2000), rng.integers(3, size=2000), np.ones(2000)
    y = np.choose(kind, [x, 20, -5]) + rng.normal(size=2000)
    x = np.choose(kind, [x, NOT_APPLICABLE, 0])
    profiles = Profile.of(y, weights), [Profile.of(x, weights)]
    own = measurement.fit_measurement(y, profiles[0], x[:, None], profiles[1], weights)
    assert means_at(own, 0, 1, 8, NOT_APPLICABLE) == pytest.approx([-5, 1, 8, 20], abs=0.4)


def test_a_parent_of_very_many_states_is_shrunk_towards_their_mean(rng):
    place, effects = np.arange(4000) % 1000, rng.normal(0, 0.5, 1000)
    y = effects[place] + rng.normal(size=4000)
    codes = np.column_stack([place, 0 * place])
    table = Table(["place", "y"], [map(str, range(1000)), ()], codes, values=y[:, None])
    owns = (Network.fit(table, [[], [0]], score).distributions[1] for score in ("sparse", "bic"))
    shrunk, plain = (own.moments(np.arange(1000.0)[:, None])[0] for own in owns)
    assert plain == pytest.approx(y.reshape(4, 1000).mean(axis=0), abs=0.02)
    assert (shrunk - effects).std() == pytest.approx(0.5**1.5, rel=0.1)


def test_a_softmax_takes_a_parent_of_very_many_states(rng):
    place, x = np.arange(20_000) % 100, rng.normal(size=20_000)
    log_odds = rng.normal(size=(100, 3))[place] + np.outer(x, [0, 1, -1])
    states = (log_odds + rng.gumbel(size=log_odds.shape)).argmax(axis=1)
    labels = [map(str, range(100)), (), "abc"]
    codes = np.column_stack([place, 0 * place, states])
    own = Network.fit(Table("pxs", labels, codes, values=x[:, None]), [[], [], [0, 1]])
    found = own.distributions[2].probabilities(np.column_stack([place, x]))
    assert abs(found - scipy.special.softmax(log_odds, axis=1)).mean() < 0.03


def test_terms_that_were_chosen_on_some_rows_are_fitted_to_all(rng, monkeypatch):
    monkeypatch.setattr(measurement, "SEARCHED_ROWS", 75)
    monkeypatch.setattr(softmax, "SEARCHED_CELLS", 150)
    x = rng.normal(size=20_000)
    y = x + rng.normal(size=20_000)
    assert means_at(last(x, y), 0, 1) == pytest.approx(np.polyval(np.polyfit(x, y, 1), [0, 1]))
    own = last(x, np.where(rng.random(20_000) < expit(x), "b", "a"))
    assert own.probabilities(np.array([[0], [1.0]]))[:, 1] == pytest.approx(expit([0, 1]), abs=0.01)


def test_a_plain_score_keeps_straight_lines_and_normal_noise(rng):
    x = rng.normal(size=1000)
    own = last(x, x**2, score="bic")
    assert own.is_linear_gaussian
    assert own.moments(x[:, None])[0] == pytest.approx(np.polyval(np.polyfit(x, x**2, 1), x))


def test_a_toddler_has_a_toddlers_weight_in_nhanes(shared):
    path = shared / "real-tables" / "nhanes_2011_12.csv"
    table = Table.read(path, columns=["Age", "Weight"], drop_missing=True)
    own = Network.fit(table, [[], [0]]).distributions[1]
    assert means_at(own, 3, 40) == pytest.approx([16.1, 82.3], rel=0.03)


def test_a_surface_stays_near_the_data_at_pairs_that_no_row_has(rng):
    a, b, noise = rng.normal(size=(3, 4000))
    values = np.exp(np.sin(2 * a) * b**2 / 3 + 0.1 * noise)
    far = values_at(last(a, b, values), 0.8, 40)
    assert values.mean() < far.max() <= 2 * values.max()
