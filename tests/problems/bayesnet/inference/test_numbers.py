import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from edakit.dag import Warp
from problems.bayesnet import Network, Table
from problems.bayesnet.inference.answers import AnswerWarning
from problems.bayesnet.network.distributions import (
    Axis,
    Gate,
    Measurement,
    ProbabilityTable,
    Softmax,
    Sum,
    Term,
)

BENT = Warp([0, 1, 3, 10], [-2, 0, 1, 2])
NEARLY_NORMAL = Warp([0, 1], [0, 1 + 1e-12])  # it rules out the closed form, and changes nothing


def gaussian(coefficients, sd, shape=Warp(), **fields):  # noqa: B008
    return Measurement(Sum.linear(*coefficients), Sum.linear(math.log(sd)), shape=shape, **fields)


def by_state(*numbers):
    return Sum([Term([Axis(0)], np.reshape(numbers, (-1, 1)))])


def linear(count, seed, tight=1.0, shape=Warp()):  # noqa: B008
    """With its mean and covariance. Every third variable has the `tight` sd."""
    rng = np.random.default_rng(seed)
    slopes = np.tril(rng.normal(size=(count, count)) * (rng.random((count, count)) < 3 / count), -1)
    levels, sds = rng.normal(size=count), np.where(np.arange(count) % 3 == 2, tight, 1.0)
    parents = [np.flatnonzero(row) for row in slopes]
    lines = [gaussian([levels[v], *slopes[v, parents[v]]], sds[v], shape) for v in range(count)]
    total = np.linalg.inv(np.eye(count) - slopes)
    network = Network([f"x{v}" for v in range(count)], [()] * count, parents, lines)
    return network, total @ levels, total @ np.diag(sds**2) @ total.T


def gappy(network, rows, share):
    values = network.sample(rows, seed=1).values
    return np.where(np.random.default_rng(2).random(values.shape) < share, np.nan, values)


def closed_forms(row, mean, covariance):
    known = ~np.isnan(row)
    own = covariance[np.ix_(known, known)]
    density = stats.multivariate_normal(mean[known], own).logpdf(row[known]) if known.any() else 0
    pull = np.linalg.solve(own, covariance[known]).T
    variances = (covariance - pull @ covariance[known]).diagonal()
    return density, mean + pull @ (row - mean)[known], np.sqrt(variances.clip(0)) * ~known


@given(st.integers(0, 1000), st.sampled_from([1, 0.01]))
def test_linear_gaussians_agree_with_closed_forms(seed, tight):
    network, mean, covariance = linear(7, seed, tight)
    row = gappy(network, 1 + seed % 20, 0.6)[-1]
    density, means, sds = closed_forms(row, mean, covariance)
    known = dict(zip(network.names, row, strict=True))
    assert network.log_likelihood(known) == pytest.approx(density, abs=1e-6)
    for name, answer, centre, sd in zip(
        network.names, network.marginals(known).values(), means, sds, strict=True
    ):
        assert (answer.mean, answer.sd, answer.error) == pytest.approx((centre, sd, 0), abs=1e-6)
        assert answer.quantile(0.975) == pytest.approx(centre + 1.959964 * sd, abs=1e-5)
        assert network.query(name, known).mean == pytest.approx(centre, abs=1e-6)


@pytest.mark.parametrize("tight", [1, 1e-4])
def test_a_lone_measurement_is_integrated_on_a_grid(tight):
    network = linear(6, 5, tight, NEARLY_NORMAL)[0]
    rows = np.where(np.eye(6, dtype=bool), np.nan, network.sample(6, seed=1).values)
    rows[0, 1:] *= 30  # far beyond the prior
    for target, row in enumerate(rows):
        straight, known = linear(6, 5, tight)[0], dict(zip(network.names, row, strict=True))
        assert network.log_likelihood(known) == pytest.approx(
            straight.log_likelihood(known), rel=1e-9, abs=1e-3
        )
        found, wanted = (each.query(f"x{target}", known) for each in (network, straight))
        assert (found.mean, found.sd) == pytest.approx(
            (wanted.mean, wanted.sd), abs=1e-4 * wanted.sd
        )
        assert found.quantile([0.1, 0.5]) == pytest.approx(
            wanted.quantile([0.1, 0.5]), abs=2e-3 * wanted.sd
        )


@pytest.mark.parametrize("tight", [1, 0.01])
def test_many_linked_blanks_are_sampled_closely_and_say_how_closely(tight):
    network, mean, covariance = linear(15, 1, tight, NEARLY_NORMAL)
    rows = gappy(network, 30, 0.6)
    densities, means, sds = map(
        np.array, zip(*(closed_forms(row, mean, covariance) for row in rows), strict=True)
    )
    table = Table.of_numbers(network.names, rows)
    with pytest.warns(AnswerWarning, match="standard error of 0.0"):
        misses = (network.impute(table).values - means)[sds > 0] / sds[sds > 0]
    assert np.sqrt(np.mean(misses**2)) < 0.1
    with pytest.warns(AnswerWarning):
        assert np.median(abs(network.log_likelihood(table, per_row=True) - densities)) < 0.2
    answers = network.marginals(dict(zip(network.names, rows[0], strict=True)))
    for answer, centre, sd in zip(answers.values(), means[0], sds[0], strict=True):
        assert answer.error <= 0.03 * sd
        assert answer.mean == pytest.approx(centre, abs=5 * answer.error + 1e-4)
        assert answer.sd == pytest.approx(sd, rel=0.05)


@pytest.mark.parametrize(("count", "tight", "sds"), [(6, 1, 12), (6, 1, -40), (12, 0.1, 15)])
def test_the_error_covers_the_miss_under_far_evidence(count, tight, sds):
    network, mean, covariance = linear(count, 1, tight, NEARLY_NORMAL)
    row = np.append(np.full(count - 2, np.nan), mean[-2:])
    row[-1] += sds * covariance[-1, -1] ** 0.5
    answers = network.marginals(dict(zip(network.names, row, strict=True)), effort=0.25)
    assert any(answer.error for answer in answers.values())
    _, means, spreads = closed_forms(row, mean, covariance)
    for answer, centre, sd in zip(answers.values(), means, spreads, strict=True):
        assert abs(answer.mean - centre) <= 6 * answer.error + 1e-6 * abs(centre)
        assert answer.error <= 0.05 * sd


@pytest.mark.parametrize(("rarity", "sd", "seen"), [(0.1, 1, 16), (1e-4, 5, 9), (1e-3, 0.5, -14)])
def test_far_evidence_on_a_mixture_agrees_with_quadrature(rarity, sd, seen):
    distributions = [
        ProbabilityTable([[1 - rarity, rarity]], ()),
        Measurement(by_state(0, 1), by_state(0, math.log(sd))),
        gaussian([0, 1], 0.7),
        Softmax(Sum.linear([0, 2], [0, -0.8])),
        gaussian([1, -2], 1),
    ]
    states = [("usual", "rare"), (), (), ("no", "yes"), ()]
    names, parents = ["kind", "x", "seen", "flag", "y"], [[], [0], [1], [1], [1]]
    answer = Network(names, states, parents, distributions).query(
        "y", {"seen": seen, "flag": "yes"}, effort=0.25
    )
    x = np.linspace(-30, 30, 6001)
    prior = (1 - rarity) * stats.norm.pdf(x) + rarity * stats.norm.pdf(x, 1, sd)
    weights = prior * stats.norm.pdf(seen, x, 0.7) / (1 + np.exp(0.8 * x - 2))
    assert abs(answer.mean - np.average(1 - 2 * x, weights=weights)) < 4 * answer.error < 0.2


def test_evidence_that_the_draws_never_reach_has_no_finite_error():
    network = linear(6, 1, 1, NEARLY_NORMAL)[0]
    answers = network.marginals({"x5": 1e7}, effort=0.01).values()
    assert {answer.error for answer in answers} == {0, math.inf}


def test_a_measurement_between_categories():
    x = Measurement(by_state(-1, 1), Sum.linear(0))
    y = Softmax(Sum.linear([0, 0], [0, 2]))
    network = Network("cxy", ["ab", "", "ny"], [[], [0], [1]], [[0.3, 0.7], x, y])
    chances = [
        integrate.quad(lambda x, m=m: stats.norm.pdf(x - m) / (1 + math.exp(-2 * x)), -9, 9)[0]
        for m in (-1, 1)
    ]
    joint = np.multiply([0.3, 0.7], chances)
    assert network.predict_probabilities("c", {"y": "y"})[0] == pytest.approx(
        joint / joint.sum(), abs=1e-4
    )
    row = {"c": None, "x": None, "y": "y"}
    assert network.log_likelihood(row) == pytest.approx(math.log(joint.sum()), abs=1e-3)
    mixture = network.query("x")
    assert (mixture.mean, mixture.sd) == pytest.approx((0.4, math.sqrt(2 - 0.16)))
    assert mixture.cdf(0) == pytest.approx(stats.norm.cdf([1, -1]) @ [0.3, 0.7])
    assert mixture.cdf(mixture.quantile(0.2)) == pytest.approx(0.2)


def test_a_warped_and_bounded_measurement_is_in_its_own_units():
    own = gaussian([0.3], 1.2, warp=BENT, floor=0, ceiling=10)
    values = BENT.inverse(0.3 + 1.2 * stats.norm.ppf((np.arange(200_000) + 0.5) / 200_000)).clip(
        0, 10
    )
    network = Network("x", [()], [[]], [own])
    answer = network.query("x")
    assert (answer.mean, answer.sd) == pytest.approx((values.mean(), values.std()), rel=1e-5)
    assert answer.quantile([0, 0.01, 0.6, 1]) == pytest.approx(
        np.quantile(values, [0, 0.01, 0.6, 1]), abs=1e-4
    )
    wanted = own.log_probability(np.array([0.5, 4.0]), np.empty((2, 0)))
    assert network.log_likelihood({"x": [0.5, 4.0]}, per_row=True) == pytest.approx(wanted)


def everything():
    """Regimes, warps, bounds, a spike, and a softmax with an ordered parent."""
    spreads = by_state(*np.log([0.8, 0.3, 0.8]))
    size = Measurement(by_state(0, -1, 1), spreads, BENT, floor=0, ceiling=10)
    hurdle = Softmax(Sum([Term([Axis(0, BENT.values)], np.outer(BENT.scores, [0, 1]))]))
    spend = gaussian([2, 0.5], 1, floor=0.1, gate=Gate([0], hurdle))
    echo = gaussian([0, 1, -1], 0.2)
    sign = Softmax(Sum.linear([0, 0], [0, -0.5], [0, 1]))
    names, states = ["kind", "size", "spend", "echo", "sign"], ["abc", "", "", "", "ny"]
    return Network(
        names, states, [[], [0], [1], [1, 2], [0, 3]], [[0.5, 0.3, 0.2], size, spend, echo, sign]
    )


@pytest.mark.parametrize("known", [{}, {"sign": "y"}, {"spend": 0.0, "sign": "n"}, {"echo": 1.5}])
def test_every_kind_of_distribution_agrees_with_a_long_simulation(known):
    network = everything()
    drawn = {
        name: np.array(column) for name, column in network.sample(400_000, seed=1).to_dict().items()
    }
    weights = np.ones(400_000)
    for name, value in known.items():
        weights *= (
            stats.norm.pdf(value, drawn["size"] - drawn["spend"], 0.2)
            if name == "echo"
            else drawn[name] == value
        )
    if "echo" in known:
        del drawn["sign"]
    together = network.marginals(known)
    for name in drawn.keys() - known.keys():
        for answer in (together[name], network.query(name, known)):
            if isinstance(answer, dict):
                wanted = {
                    label: np.average(drawn[name] == label, weights=weights) for label in answer
                }
                assert answer == pytest.approx(wanted, abs=0.012)
                continue
            assert answer.mean == pytest.approx(
                np.average(drawn[name], weights=weights), abs=0.03 * answer.sd
            )
            for value in (0, 1.2):
                assert answer.cdf(value) == pytest.approx(
                    np.average(drawn[name] <= value, weights=weights), abs=0.012
                )


def test_whole_rows_have_the_likelihood_of_the_distributions():
    network = everything()
    table = network.sample(200, seed=1)
    cells = table.codes.astype(float)
    cells[:, table.measured] = table.values
    wanted = sum(
        own.log_probability(cells[:, child], cells[:, list(network.parents[child])])
        for child, own in enumerate(network.distributions)
    )
    assert network.log_likelihood(table, per_row=True) == pytest.approx(wanted)


def test_a_child_sees_its_parent_within_the_bounds_as_in_a_sample():
    network = Network("xy", [(), ()], [[], [0]], [gaussian([0], 1, floor=0), gaussian([0, 1], 1)])
    answer = network.query("y")
    assert answer.mean == pytest.approx(stats.norm.pdf(0), abs=5 * answer.error)


def test_a_wild_number_is_not_impossible():
    network = everything()
    assert sum(network.query("kind", {"size": 1e200}).values()) == pytest.approx(1)
    for value in ("tall", math.inf):
        with pytest.raises(ValueError, match="give it a number"):
            network.query("kind", {"size": value})
    with pytest.raises(ValueError, match="from 0 to 1"):
        network.query("size").quantile(50)


def test_influences_of_a_normal_chain():
    lines = [gaussian([0], 1), gaussian([0, -0.6], 0.8), gaussian([0, 0.6], 0.8), gaussian([0], 1)]
    network = Network("abcd", [()] * 4, [[], [0], [1], []], lines)
    near, far = network.influences("a")
    assert (near.variable, far.variable) == ("b", "c")
    assert near.information == pytest.approx(-math.log(1 - 0.36) / 2, rel=0.12)
    assert (near.low_when, near.high_when) == ("> 0.6745", "<= -0.6745")
    assert (near.low, near.high) == pytest.approx((-0.6 * 1.271, 0.6 * 1.271), abs=0.02)
    assert [each.variable for each in network.influences("a", {"b": 1})] == []


def test_influences_of_categories_are_exact():
    either = [[1, 0], [0, 1], [0, 1], [0, 1]]
    network = Network("abc", ["ny"] * 3, [[], [], [0, 1]], [[0.8, 0.2], [0.5, 0.5], either])
    (only,) = network.influences("a")
    wanted = stats.entropy([0.8, 0.2]) - 0.6 * stats.entropy([2, 1])
    assert only == pytest.approx(("c", wanted, "y", 0, "n", 1 / 3, "y"))
    (explained,) = network.influences("a", {"c": "y"}, state="n")
    assert explained[2:] == pytest.approx(("n", 0, "n", 0.8, "y"))
    with pytest.raises(ValueError, match="is given"):
        network.influences("a", {"a": "y"})


def test_influences_see_a_spike():
    found = {each.variable: each for each in everything().influences("size", effort=0.3)}
    assert found["spend"].low_when == "<= 0"
    assert found["kind"].low_when == "b"
