import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from problems.bayesnet import AnswerWarning, Network, effect, learn

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def sparse(data, tiers=None, penalty=1000, **options):
    """The penalty drops every edge that is not required."""
    return learn(data, tiers=tiers, penalty=penalty, seed=1, threads=1, **options)


def difference(network, given=None, state=None, **others):
    low, high = (network.query("y", given, do={"t": t, **others}) for t in (0, 1))
    return high.mean - low.mean if state is None else high[state] - low[state]


def slopes(frame, *names):
    return np.linalg.lstsq(frame[list(names)].assign(one=1), frame.y)[0]


def confounded(rng, rows=1000):
    x = rng.normal(size=rows)
    t = (rng.random(rows) < expit(x)).astype(int)
    return pd.DataFrame({"x": x, "t": t, "y": 0.5 * t + x + rng.normal(size=rows)})


@pytest.mark.parametrize("required", [[], [("t", "y")], [("x", "y")], [("x", "t"), ("t", "y")]])
def test_the_answer_is_the_adjusted_one_whichever_edges_are_kept(rng, required, tmp_path):
    frame = confounded(rng)
    network = sparse(frame, ["x", "t", "y"], required=required)
    assert sorted(network.edges) == sorted(required)
    assert difference(network) == pytest.approx(slopes(frame, "t", "x")[0], abs=0.01)
    assert difference(network) == pytest.approx(
        effect(frame, "t", "y", adjust="x").estimate, abs=0.03
    )
    network.save(tmp_path / "net.json")
    assert difference(Network.read(tmp_path / "net.json")) == pytest.approx(difference(network))
    assert network.query("x", do={"t": 1}).mean == network.query("x").mean
    answer = network.query("y", do={"t": 1})
    assert answer.quantile(0.5) == pytest.approx(answer.mean, abs=0.05)
    assert answer.cdf(answer.quantile(0.2)) == pytest.approx(0.2, abs=0.01)


def test_small_trials_are_neither_zero_nor_inflated():
    for rng in map(np.random.default_rng, range(8)):
        t = rng.integers(0, 2, 300)
        frame = pd.DataFrame({"x": rng.normal(size=300), "t": t, "y": rng.normal(3 * t, 10)})
        network = sparse(frame, ["x", "t", "y"], penalty=1)
        assert difference(network) == pytest.approx(slopes(frame, "t", "x")[0], abs=0.1)


def test_a_kept_curve_still_adjusts(rng):
    x = rng.normal(size=2000)
    t = (rng.random(2000) < expit(x**2 / 2 - 0.5)).astype(int)
    frame = pd.DataFrame({"x": x, "t": t, "y": 0.15 * t + x**2 + rng.normal(size=2000)})
    network = sparse(frame, ["x", "t", "y"], required=[("x", "y")])
    assert difference(network) == pytest.approx(
        effect(frame, "t", "y", adjust="x").estimate, abs=0.04
    )


def test_mediators_evidence_and_several_set_variables(rng):
    frame = confounded(rng, 3000)
    frame["m"] = rng.normal(0.6 * frame.t + 0.3 * frame.x)
    frame["y"] += frame.m
    for required in [], [("m", "y")], [("t", "m")]:
        network = sparse(frame, ["x", "t", "m", "y"], required=required)
        assert difference(network) == pytest.approx(slopes(frame, "t", "x")[0], abs=0.02)
        direct = slopes(frame, "t", "x", "m")[0]
        assert difference(network, m=0.3) == pytest.approx(direct, abs=0.03)
        assert difference(network, {"m": 0.3, "x": 0}) == pytest.approx(direct, abs=0.03)


def test_a_kept_interaction_gives_each_groups_own_effect(rng):
    t, g = rng.integers(0, 2, (2, 2000))
    frame = pd.DataFrame({"g": g, "t": t, "y": rng.normal(t * (g - 0.3))})
    network, means = sparse(frame, ["g", "t", "y"], penalty=1), frame.groupby(["g", "t"]).y.mean()
    for group in 0, 1:
        own = means[group, 1] - means[group, 0]
        assert difference(network, {"g": group}) == pytest.approx(own, abs=0.03)


def test_categories_alone(rng):
    x = rng.integers(0, 3, 3000)
    t = (rng.random(3000) < 0.3 + 0.2 * x).astype(int)
    y = np.array(list("abc"))[np.digitize(rng.normal(0.3 * t + 0.4 * x), [0, 1])]
    data = {"x": x, "t": t, "y": y}
    network, found = sparse(data, ["x", "t", "y"]), effect(data, "t", "y", adjust="x").estimate
    assert {state: difference(network, state=state) for state in "abc"} == pytest.approx(
        found, abs=0.005
    )


def test_probabilities_and_bounds_hold_far_out(rng):
    t = rng.normal(size=1000)
    spent = np.where(rng.random(1000) < 0.4, 0, rng.lognormal(0.2 * t))
    network = sparse({"t": t, "y": rng.normal(t) > 1, "spent": spent}, ["t", ["y", "spent"]])
    for dose in -30, 30:
        answers = network.marginals(do={"t": dose})
        assert answers["y"] == {False: dose < 0, True: dose > 0}
        assert answers["spent"].quantile(0.2) == 0 <= answers["spent"].mean


def test_blanks_weights_and_skipped_questions(rng):
    frame = confounded(rng, 4000)
    whole = slopes(frame, "t", "x")[0]
    gappy = frame.mask(rng.random(frame.shape) < 0.15)
    assert difference(sparse(gappy, ["x", "t", "y"])) == pytest.approx(whole, abs=0.08)
    asked = rng.integers(0, 2, 4000)
    survey = frame.assign(asked=asked, y=frame.y.where(asked == 1))
    own = slopes(frame[asked == 1], "t", "x")[0]
    assert difference(sparse(survey, [["x", "asked"], "t", "y"])) == pytest.approx(own, abs=0.03)
    uneven = frame.assign(w=1 + 8 * asked, y=frame.y + asked * frame.t)
    assert difference(sparse(uneven, ["x", "t", "y"], weights="w")) == pytest.approx(1.4, abs=0.12)


def test_blanks_among_weak_and_collinear_confounders():
    for rng in map(np.random.default_rng, range(3)):
        x = rng.normal(size=(1000, 4))
        frame = pd.DataFrame(x, columns=list("abcd")).assign(e=rng.normal(x[:, 0] + x[:, 1], 0.03))
        before, t = list(frame), (rng.random(1000) < expit(0.4 * x.sum(1))).astype(int)
        frame = frame.mask(rng.random(frame.shape) < 0.15).assign(t=t, y=rng.normal(x.sum(1) / 8))
        wanted = effect(frame, "t", "y", adjust=before).estimate
        assert difference(sparse(frame, [before, "t", "y"], 1)) == pytest.approx(wanted, abs=0.04)


@pytest.mark.parametrize("given", [None, {"x": 1}])
def test_samples_and_joint_answers_agree_with_single_ones(rng, given):
    frame = confounded(rng, 3000)
    frame["m"] = coin = rng.random(3000) < expit(frame.t + frame.x / 2)
    frame["y"] += coin
    frame["high"] = frame.y > 1
    network = sparse(frame, ["x", "t", "m", "y", "high"], required=[("m", "y"), ("y", "high")])
    answers = network.marginals(given, do={"t": 1})
    assert answers["y"].mean > frame.y.mean() + 0.3
    rows = pd.DataFrame(network.sample(20_000, 1, given=given, do={"t": 1}).to_dict())
    assert rows.y.mean() == pytest.approx(answers["y"].mean, abs=0.04)
    assert np.mean(rows.m == "True") == pytest.approx(answers["m"][True], abs=0.01)
    assert np.mean((rows.high == "True") == (rows.y > 1)) > 0.99
    joint = network.query(["y", "m"], given, do={"t": 1})
    assert joint[True,] == pytest.approx(answers["m"][True], abs=0.005)
    mean = sum(share * joint.estimates[key]["y"].mean for key, share in joint.items())
    assert mean == pytest.approx(answers["y"].mean, abs=0.02)


def test_rows_of_an_experiment_count_for_the_effect(rng):
    frame = confounded(rng, 3000).assign(set=["", "t"] * 1500)
    frame["t"] = frame.t.where(frame.set == "", rng.integers(0, 2, 3000))
    frame["y"] = rng.normal(0.5 * frame.t + frame.x)
    network = sparse(frame, ["x", "t", "y"], interventions="set")
    assert difference(network) == pytest.approx(slopes(frame, "t", "x")[0], abs=0.02)


def test_a_pair_that_nothing_orders_has_a_range(rng):
    frame = confounded(rng)
    with pytest.warns(AnswerWarning, match="y -- t"):
        answer = sparse(frame).query("y", do={"t": 1})
    change = slopes(frame, "t", "x")[0] * (1 - frame.t.mean())
    assert answer.range == pytest.approx((frame.y.mean(), frame.y.mean() + change), abs=0.01)
    assert difference(sparse(frame, forbidden=[("y", "t")])) == pytest.approx(
        slopes(frame, "t", "x")[0], abs=0.01
    )


def test_what_the_user_ruled_out_stays_out(rng):
    frame = confounded(rng)
    assert difference(sparse(frame, ["x", "t", "y"], forbidden=[("t", "y")])) == pytest.approx(0)
    given = Network.fit(frame, [("x", "y")])
    assert given.moments is None
    assert difference(given) == 0


@pytest.mark.parametrize("kind", ["state", "subject", "near copy", "pair of states"])
def test_the_covariances_give_no_row_away(rng, kind):
    frame, rare = confounded(rng, 400).assign(job=["a", "b"] * 200, secret=rng.random(400)), [0]
    options = {}
    if kind == "state":
        frame.loc[rare := [0, 1, 2, 3], "job"] = "pilot"
    elif kind == "subject":
        frame["who"], options = np.arange(400) // 8, {"subject": "who"}
        frame.loc[rare := list(range(8)), "job"] = "pilot"
    elif kind == "near copy":
        frame["copy"] = frame.x + (frame.index == 0)
    else:  # a table's residuals would hold the product of its parents
        frame["t"] = np.where(frame.job == "a", frame.index == 0, frame.t)
        frame["z"], options = frame.y > 0, {"required": [("t", "z"), ("job", "z")], "score": "bic"}
    network = sparse(frame, **options)
    frame.loc[rare, "secret"] = 1 - frame.secret[rare]
    assert network.moments.rows < 400 - len(rare)
    for own, changed in zip(network.moments, sparse(frame, **options).moments, strict=True):
        assert changed == pytest.approx(own, abs=1e-5)


@pytest.mark.parametrize("shape", [(20, 15), (30, 301)])
def test_a_wide_table_keeps_nothing_and_says_what_to_use(rng, shape, tmp_path):
    network = sparse(rng.normal(size=shape), generations=1, flexible=False)
    network.save(tmp_path / "net.json")
    assert "moments" not in json.loads((tmp_path / "net.json").read_text())
    with pytest.warns(AnswerWarning, match="use `effect`"):
        Network.read(tmp_path / "net.json").query(network.names[1], do={network.names[0]: 1})


def test_moments_that_do_not_fit_are_refused(rng, tmp_path):
    sparse(confounded(rng)).save(path := tmp_path / "net.json")
    document = json.loads(path.read_text())
    document["moments"]["means"].pop()
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match="moments"):
        Network.read(path)
