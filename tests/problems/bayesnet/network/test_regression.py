"""What the fitter finds in a family: its curves, its products, its spread, its grid and bounds."""

import itertools
import re

import numpy as np
import pytest
import scipy
from scipy.special import expit

from problems.bayesnet import Network, Table
from problems.bayesnet.formats.json_file import from_json, to_json
from problems.bayesnet.network.distributions import NOT_APPLICABLE, Axis, Softmax, Sum, Term
from problems.bayesnet.network.regression import measurement, softmax
from problems.bayesnet.network.regression.matching import matched
from problems.bayesnet.network.regression.profile import Profile
from problems.bayesnet.network.regression.rules import with_rules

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
    assert means_at(own, *places) == pytest.approx(curve(places), abs=0.2)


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


def heaped(rng, values, share, step):
    """Whole numbers, of which a share was rounded to a longer step."""
    return np.where(rng.random(len(values)) < share, step * (values / step).round(), values.round())


@pytest.mark.parametrize(("share", "step"), [(0.5, 5), (0.9, 10), (0.3, 12)])
@pytest.mark.parametrize("scale", [lambda x: 100 + 15 * x, lambda x: 60 * np.exp(x / 3)])
def test_samples_pile_on_round_numbers_as_the_data_does(rng, scale, share, step):
    x, noise = rng.normal(size=(2, 3000))
    values = heaped(rng, scale(x + noise), share, step)
    network = fit(x, values)
    causes, found = network.sample(20_000, seed=1).values.T
    assert (found % step == 0).mean() == pytest.approx((values % step == 0).mean(), abs=0.03)
    assert np.corrcoef(causes, found)[0, 1] == pytest.approx(np.corrcoef(x, values)[0, 1], abs=0.03)
    cuts = np.arange(50.0, 130)
    reached = network.distributions[1].cumulative(cuts, causes[:4000, None]).mean(axis=0)
    assert reached == pytest.approx((found[:, None] <= cuts).mean(axis=0), abs=0.015)
    assert from_json(to_json(network)).sample(50, seed=1) == network.sample(50, seed=1)


@pytest.mark.parametrize("common", [[0.5, 1, 2], [1 / 3, 2 / 3, 4 / 3], [0.01, 1, 9]])
def test_common_values_keep_their_shares_and_rare_ones_are_not_copied(rng, common):
    rare = rng.lognormal(0, 0.5, 1400)
    found = drawn(np.append(np.repeat(common, 200), rare))
    assert (found[:, None] == common).mean(axis=0) == pytest.approx([0.1] * 3, abs=0.01)
    assert not np.isin(found, rare).any()


def test_a_lone_value_between_two_heaps_is_no_likelier_than_those_that_no_row_has(rng):
    values = np.append(2.0 * rng.integers(10, 30, 600), 41)
    found = fit(values).sample(200_000, seed=1).values
    assert 0 < (found == 41).sum() < 2 * min((found == 39).sum(), (found == 43).sum())


def test_rounding_alone_makes_no_heaps(rng):
    x = rng.normal(size=3000)
    own = last(x, (50 + 5 * x + 5 * rng.normal(size=3000)).round())
    assert own.is_linear_gaussian
    assert not own.heaps


def test_heaps_keep_the_values_that_blanks_hide(rng):
    true = rng.normal(100, 15, 4000)
    sign = true + rng.normal(0, 5, 4000)
    seen = np.where((sign > 100) & (rng.random(4000) < 0.6), np.nan, heaped(rng, true, 0.6, 5))
    found = fit(seen, sign).sample(20_000, seed=1).values[:, 0]
    assert np.nanmean(seen) < 96
    assert (found.mean(), (found % 5 == 0).mean()) == pytest.approx((100, 0.68), rel=0.01, abs=0.06)


def test_a_matched_scale_turns_any_draws_into_the_columns_distribution(rng):
    values, weights = rng.lognormal(size=4000), np.ones(4000)
    warp, shares = Profile.of(values, weights).warp, [0.02, 0.2, 0.5, 0.7, 0.9, 0.98]
    draws = rng.normal(size=20_000) / 2 + 2 * (rng.random(20_000) < 0.2)
    found = matched(warp, warp.forward(values)[None], draws, weights).inverse(draws)
    assert np.quantile(found, shares) == pytest.approx(np.quantile(values, shares), rel=0.05)


def test_a_matched_scale_keeps_heavy_tailed_draws_near_the_data(rng):
    values, weights = rng.lognormal(size=400), np.ones(400)
    warp = Profile.of(values, weights).warp
    draws = rng.normal(size=20_000) * np.where(rng.random(20_000) < 0.003, 20, 1)
    found = matched(warp, warp.forward(values)[None], draws, weights).inverse(draws)
    assert found.max() < 2 * values.max()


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


@pytest.mark.parametrize("rows", [1500, 9000])
def test_a_curve_that_all_but_decides_a_category_is_kept(rng, rows):
    day = rng.integers(360, size=rows)
    own = last(day // 30 * 1.0, np.take([*"abcd"], (day + 10) // 90 % 4))
    found = own.probabilities(np.array([[0.0], [4], [7], [10], [11]]))
    assert found.ravel() == pytest.approx(np.append(np.eye(4), [1 / 3, 0, 0, 2 / 3]), abs=0.08)


@pytest.mark.parametrize("seed", range(3))
def test_the_month_all_but_decides_the_season_of_the_bicycle_rentals(shared, seed):
    path = shared / "curved-tables" / "bike_hours.csv"
    table = Table.read(path, columns=["season", "mnth", "holiday"])
    table = table.take(np.random.default_rng(seed).random(table.rows) < 0.5)
    own = Network.fit(table, [[1, 2], [], []]).distributions[0]
    assert own.probabilities(np.array([[1.0, 0], [4, 0], [7, 0], [10, 0]])).diagonal().min() > 0.97


def test_a_rare_state_of_a_long_table_gets_its_curve(rng, monkeypatch):
    monkeypatch.setattr(softmax, "SEARCHED_CELLS", 200)
    x = rng.uniform(-2, 2, 30_000)
    own = last(x, np.where(rng.random(30_000) < expit(x**2 - 7), "b", "a"))
    places = np.array([-1.8, 0, 1.8])
    assert np.log(own.probabilities(places[:, None])[:, 1]) == pytest.approx(places**2 - 7, abs=0.7)


def test_a_skip_rule_outweighs_any_odds_among_the_answers():
    answers = Softmax(Sum.linear([0, 0], [0, 30]))
    rule, given = Term([Axis(0, [0, 5, 5.001, 9])], [[0], [0], [1], [1]]), np.array([[1.0], [8]])
    ruled = with_rules(answers, [rule], 2, True, given)
    assert ruled.probabilities(given).ravel() == pytest.approx([0, 1, 0, 0, 0, 1])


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


def test_a_rating_takes_more_parents_than_a_table_could_hold(rng):
    parents = rng.integers(0, 8, (9, 3000))
    rating = np.digitize((parents < 4).sum(axis=0) + rng.normal(size=3000), [3, 4, 5, 6])
    columns = {f"v{at}": np.char.add("s", each.astype(str)) for at, each in enumerate(parents)}
    table = Table.read({**columns, "rating": rating}, ordered=["rating"])
    network = Network.fit(table, [(name, "rating") for name in columns])
    assert network.query("rating", dict.fromkeys(columns, "s0"))[4] > 0.9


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


@pytest.mark.parametrize("seed", range(4))
def test_a_surface_stays_near_the_data_at_pairs_that_no_row_has(seed):
    one, other, noise = np.random.default_rng(seed).normal(size=(3, 3000))
    a, b = np.exp(one), np.exp(0.6 * one + 0.8 * other)
    values = np.tanh(one) * np.tanh(other) + 0.2 * noise
    ends = [np.quantile(each, [0.001, 0.5, 0.999]) for each in (a, b)]
    found = means_at(last(a, b, values), *itertools.product(*ends))
    assert values.min() - np.ptp(values) < min(found) < max(found) < values.max() + np.ptp(values)


def test_samples_have_the_tails_of_sachs(shared):
    table = Table.read(shared / "real-tables" / "sachs_continuous.txt")
    edges = [("mek", "raf"), ("raf", "plc"), ("mek", "plc"), ("raf", "pka"), ("mek", "pka")]
    edges += [(parent, "erk") for parent in ("raf", "mek", "plc", "pka")]
    erk = table.names.index("erk")
    found = Network.fit(table, edges).sample(50_000, seed=1).numbers(erk)
    assert found.mean() == pytest.approx(table.numbers(erk).mean(), rel=0.15)


@pytest.mark.parametrize("rows", [30, 1500])
@pytest.mark.parametrize("unit", [1e-9, 1, 1e12])
def test_a_saved_network_holds_no_value_of_a_row(rng, rows, unit):
    x, u, noise = rng.lognormal(size=rows), rng.uniform(0, 10, rows), rng.normal(size=rows)
    y = np.where(rng.random(rows) < 0.4, 0, np.exp(np.sin(u) + 0.3 * noise) * x)
    columns = {"x": x * unit, "u": u * unit, "y": y * unit, "band": np.where(u > 6, "a", "b")}
    network = Network.fit(columns, [("x", "y"), ("u", "y"), ("u", "band")])
    saved = np.array(re.findall(r"\d+\.?\d*(?:e[+-]\d+)?", to_json(network)), float)
    real = np.concatenate([x, u, y[y > 0]]) * unit
    assert not np.isin(saved, real).any()
    assert not np.isin(saved, [float(f"{end * unit:.6g}") for end in (x.max(), y.max())]).any()
    low, high = network.distributions[0].data_range
    assert 0 <= low < x.min() * unit < x.max() * unit < high < 1.25 * x.max() * unit
