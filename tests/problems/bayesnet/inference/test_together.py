"""Joint answers, the likeliest case, draws and soft evidence, beside brute force and algebra."""

import math

import numpy as np
import pytest
import scipy

from problems.bayesnet import AnswerWarning, ImpossibleEvidence, Network, example_network, learn
from problems.bayesnet.data.table import UNKNOWN
from problems.bayesnet.inference import together
from problems.bayesnet.network.distributions import Axis, Measurement, Sum, Term
from tests.problems.bayesnet.inference.curved import CASES, posterior, product
from tests.problems.bayesnet.inference.test_categories import joint, limit_cells, seen, with_zeros


def question(seed):
    """Hard and soft evidence and an intervention, with the distribution that they leave."""
    network, rng = with_zeros(8, seed), np.random.default_rng(seed)
    hard, soft, treated = rng.permutation(8)[:3].tolist()
    names, states, row = network.names, network.states, np.full(8, UNKNOWN)
    row[[hard, treated]] = network.sample(1, seed).codes[0, [hard, treated]]
    weights = rng.random(network.sizes[soft]) * 5
    given = {
        names[hard]: states[hard][row[hard]],
        names[soft]: dict(zip(states[soft], weights, strict=True)),
    }
    shares = seen(joint(network, [treated]), row)
    shares = np.moveaxis(np.moveaxis(shares, soft, -1) * weights, -1, soft)
    do = {names[treated]: states[treated][row[treated]]}
    return network, {"given": given, "do": do}, shares / shares.sum()


@pytest.mark.parametrize("seed", range(25))
def test_categories_agree_with_brute_force(seed):
    network, asked, shares = question(seed)
    targets = np.random.default_rng([seed, 1]).permutation(8)[: 1 + seed % 4].tolist()
    answer = network.query([network.names[at] for at in targets], **asked)
    assert list(answer.values()) == pytest.approx(np.einsum(shares, range(8), targets).ravel())
    assert next(iter(answer)) == tuple(network.states[at][0] for at in targets)
    for at, own in enumerate(network.marginals(**asked).values()):
        assert list(own.values()) == pytest.approx(np.einsum(shares, range(8), [at]))
    case = network.likeliest(**asked).values()
    assert shares[tuple(map(tuple.index, network.states, case))] == pytest.approx(shares.max())
    counts = np.zeros(shares.shape)
    np.add.at(counts, tuple(network.sample(20_000, seed, **asked).codes.T), 1)
    assert not counts[shares == 0].any()
    low, high = scipy.stats.binom.interval(1 - 1e-7, 20_000, shares)
    assert not counts[(counts < low) | (counts > high)].size


@pytest.mark.parametrize("seed", range(3))
def test_categories_that_are_too_costly_come_near(seed, monkeypatch):
    network = Network.random(9, seed, states=(2, 3))
    given, shares = (
        {network.names[network.order[-1]]: network.states[network.order[-1]][0]},
        joint(network),
    )
    shares = seen(shares, np.where(np.arange(9) == network.order[-1], 0, UNKNOWN))
    shares /= shares.sum()
    limit_cells(monkeypatch, 1)
    monkeypatch.setattr(together, "FOR_A_QUESTION", together.FOR_A_QUESTION._replace(cells=1))
    monkeypatch.setattr(together, "FOR_A_ROW", together.FOR_A_ROW._replace(cells=60))
    pair = list(network.order[:2])
    exact = np.einsum(shares, range(9), pair).ravel()
    answer = network.query([network.names[at] for at in pair], given)
    assert list(answer.values()) == pytest.approx(exact, abs=0.01)
    assert answer.error > 0
    with pytest.warns(AnswerWarning, match="approximately"):
        codes = network.sample(20_000, 1, given=given).codes[:, pair]
    counts = np.bincount(codes[:, 0] * network.sizes[pair[1]] + codes[:, 1])
    assert counts / 20_000 == pytest.approx(exact, abs=0.015)
    with pytest.warns(AnswerWarning, match="likelier"):
        case = network.likeliest(given).values()
    assert shares[tuple(map(tuple.index, network.states, case))] > 0.7 * shares.max()


def normal(intercept, *slopes, sd=1.0):
    return Measurement(Sum.linear(intercept, *slopes), Sum.linear(math.log(sd)))


def mixture():
    """The kind shifts x, and z = x + y with noise."""
    x = Measurement(Sum([Term([Axis(0)], [[0], [3]])]), Sum([Term([Axis(0)], [[0], [-2]])]))
    distributions = [[[0.6, 0.4]], x, normal(1, sd=2), normal(0, 1, 1, sd=0.5)]
    return Network(["kind", *"xyz"], [["a", "b"], (), (), ()], [[], [0], [], [1, 2]], distributions)


@pytest.mark.parametrize(("z", "noise"), [(2.5, 0.25), ({"value": 2.5, "sd": 2}, 4.25)])
def test_a_mixture_of_normals_agrees_with_its_closed_form(z, noise):
    network, weights = mixture(), []
    answer = network.query(["x", "kind", "y"], {"z": z})
    rows = network.sample(40_000, 1, given={"z": z})
    for code, (share, mean, variance) in enumerate([(0.6, 0, 1), (0.4, 3, math.exp(-4))]):
        prior, total, key = np.array([variance, 4]), variance + 4 + noise, ("ab"[code],)
        weights.append(share * scipy.stats.norm.pdf(2.5, mean + 1, total**0.5))
        means = [mean, 1] + prior / total * (1.5 - mean)
        covariance = np.diag(prior) - np.outer(prior, prior) / total
        sds, own = np.sqrt(covariance.diagonal()), answer.estimates[key].values()
        assert [[each.mean, each.sd] for each in own] == pytest.approx(np.c_[means, sds])
        assert answer.correlations[key] == pytest.approx(covariance / np.outer(sds, sds), abs=0.03)
        drawn = rows.values[rows.codes[:, 0] == code, :2]
        assert drawn.mean(axis=0) == pytest.approx(means, abs=0.04)
        assert np.cov(drawn.T) == pytest.approx(covariance, rel=0.04, abs=0.01)
    assert list(answer.values()) == pytest.approx(weights / sum(weights))
    assert rows.codes[:, 0].mean() == pytest.approx(answer["b",], abs=0.01)
    case = network.likeliest({"z": z})  # kind b has the higher density, but the lower probability
    assert case["kind"] == "a"
    assert case["x"] == pytest.approx(answer.estimates["a",]["x"].mean)


@pytest.mark.parametrize("name", CASES)
def test_draws_follow_a_curved_posterior(name):
    network, y = CASES[name]
    x, weights = posterior(network, y)
    drawn = network.sample(4000, 1, given={"y": y}).numbers(0)
    cuts = np.quantile(x, [0.1, 0.3, 0.5, 0.7, 0.9], weights=weights, method="inverted_cdf")
    exact = (x <= cuts[:, None]) @ weights / weights.sum()
    assert (drawn <= cuts[:, None]).mean(axis=1) == pytest.approx(exact, abs=0.03)
    smooth = drawn[np.isfinite(drawn) & (drawn != 0)]
    assert len(set(smooth)) == len(smooth)


def test_draws_from_the_sampler_keep_to_a_ridge():
    with pytest.warns(AnswerWarning, match="approximately"):
        x, w, _ = product(0.05).sample(3000, 1, given={"y": 1.0}).values.T
    assert (x * w).std() == pytest.approx(0.05, rel=0.1)
    assert x.mean() == pytest.approx(product(0.05).query("x", {"y": 1.0}).mean, abs=0.1)


def test_an_intervention_on_a_measurement_leaves_its_causes():
    rows = mixture().sample(20_000, 1, do={"x": 3})
    assert rows.codes[:, 0].mean() == pytest.approx(0.4, abs=0.015)
    assert rows.values.mean(axis=0) == pytest.approx([3, 1, 4], abs=0.05)
    assert mixture().likeliest(do={"x": 3}) == pytest.approx({"kind": "a", "x": 3, "y": 1, "z": 4})


@pytest.fixture(scope="module")
def survey():
    rng = np.random.default_rng(1)
    age = rng.integers(5, 60, 1500)
    job = np.where(age < 18, "", rng.choice(["desk", "field"], 1500))
    pay = np.where(age < 18, np.nan, rng.normal(age, 5).round(1))
    return learn({"age": age, "job": job, "pay": pay}, seed=1)


def test_cases_keep_the_skip_rules(survey):
    for given in ({"job": "not applicable"}, {"job": "desk"}, {"pay": {"value": 18, "sd": 3}}):
        rows = survey.sample(2000, 1, given=given)
        is_asked = given.get("job") != "not applicable"
        assert ((rows.numbers(0) >= 18) == is_asked).all()
        assert (rows.applies[:, 1:] == is_asked).all()
    case = survey.likeliest({"age": 10})
    assert case["job"].startswith("(not applicable")
    assert math.isnan(case["pay"])
    *asked, skipped = survey.query(["job", "pay"]).estimates.values()
    assert [own["pay"].not_applicable for own in (*asked, skipped)] == pytest.approx([0, 0, 1])
    for soft in ({"job": {"desk": 1, "field": 2}}, {"pay": {"value": 30, "sd": 3}}):
        with pytest.raises(ImpossibleEvidence, match="not asked"):
            survey.marginals({"age": 10, **soft})


def test_influences_heed_soft_evidence():
    network, nearly = example_network(), {"no": 1e-12, "yes": 1}
    hard = network.influences("Satisfaction", {"Leaves": "yes"})
    soft = network.influences("Satisfaction", {"Leaves": nearly})[: len(hard)]
    assert [each.information for each in soft] == pytest.approx([each.information for each in hard])


@pytest.mark.parametrize(
    ("names", "asked", "cause"),
    [
        ([], {}, "different variables"),
        (["x", "x"], {}, "different variables"),
        (["x", "kin"], {}, "no variable 'kin'"),
        ("x", {"given": {"kind": {"a": 0.8}}}, "each of its states"),
        ("x", {"given": {"kind": {"a": 0, "b": 0}}}, "not all 0"),
        ("x", {"given": {"kind": {"a": 1, "c": 1}}}, "no state 'c'"),
        ("x", {"given": {"kind": {"a": 1, "b": "much"}}}, "finite numbers"),
        ("x", {"given": {"z": {"value": 1, "sd": 0}}}, "above 0"),
        ("x", {"given": {"z": {"value": 1, "sd": 1}}, "do": {"z": 1}}, "both given and set"),
    ],
)
def test_bad_questions_name_their_cause(names, asked, cause):
    with pytest.raises(ValueError, match=cause):
        mixture().query(names, **asked)


def test_impossible_evidence_is_refused_by_every_question():
    network = Network("abc", [["x", "y"]] * 3, [[], [0], []], [[[0.5, 0.5]], np.eye(2), [[1, 0]]])
    for given in ({"a": "x", "b": "y"}, {"a": "x", "b": {"x": 0, "y": 1}}):
        for ask in (
            network.likeliest,
            lambda own: network.query(["c"], own),
            lambda own: network.sample(5, given=own),
        ):
            with pytest.raises(ImpossibleEvidence):
                ask(given)
