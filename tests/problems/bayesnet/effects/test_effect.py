import base64
import re
import warnings
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats
from scipy.special import expit

from problems.bayesnet import AnswerWarning, Table, effect

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def coin(rng, log_odds):
    return (rng.random(len(log_odds)) < expit(log_odds)).astype(int)


def confounded(rng, rows=2000):
    """The effect is 1 + x."""
    x = rng.normal(size=rows)
    t = coin(rng, x)
    return pd.DataFrame({"x": x, "t": t, "y": t * (1 + x) + 2 * x + rng.normal(size=rows)})


def is_near(found, truth, error):
    return abs(found.estimate - truth) < 3 * found.error < 3 * error


def test_the_interval_allows_for_rows_that_resemble_their_neighbours(rng):
    series = signal.lfilter([1], [1, -0.95], rng.normal(size=(30, 2, 300)))
    found = [effect({"t": t, "y": y}, "t", "y", adjust=[]) for t, y in series]
    assert sum(low < 0 < high for low, high in (each.interval for each in found)) >= 26
    assert "neighbours" in found[0].notes[0]
    with pytest.raises(ValueError, match="takes no time"):
        effect({"t": series[0, 0], "y": series[0, 1]}, "t", "y", adjust=[], time=True)


def test_a_plain_trial_is_a_t_test(rng):
    t = np.arange(60) % 2
    y = 3 * t + rng.normal(0, 10, 60)
    found, test = effect({"t": t, "y": y}, "t", "y", adjust=[]), stats.ttest_ind(y[1::2], y[::2])
    assert found.estimate == pytest.approx(y[1::2].mean() - y[::2].mean(), rel=1e-4)
    assert found.unadjusted == pytest.approx(found.estimate, rel=1e-4)
    assert found.interval == pytest.approx(tuple(test.confidence_interval()), rel=1e-3)
    ratio = test.statistic**2 / test.df  # Cinelli and Hazlett's formula
    assert found.robustness == pytest.approx((np.sqrt(ratio**2 + 4 * ratio) - ratio) / 2, rel=1e-3)


def test_intervals_cover_under_weak_confounders():
    found = []
    for rng in map(np.random.default_rng, range(40)):
        x = rng.normal(size=(400, 10))
        frame = pd.DataFrame(x).assign(t=coin(rng, 0.3 * x.sum(1)), y=rng.normal(0.1 * x.sum(1)))
        found.append(effect(frame, "t", "y", tiers=[range(10), "t", "y"]))
    assert abs(np.mean([each.estimate for each in found])) < 0.05
    assert np.mean([each.unadjusted for each in found]) > 0.2
    assert sum(each.interval[0] < 0 < each.interval[1] for each in found) >= 36
    assert np.mean([each.error for each in found]) < 0.125


def test_curves_and_products_are_adjusted_for(rng):
    a, b, c = rng.normal(size=(3, 2000))
    t = coin(rng, 0.5 * a**2 + 0.5 * b * c - 0.5)
    data = {"a": a, "b": b, "c": c, "t": t, "y": t + a**2 + b * c + rng.normal(size=2000)}
    assert is_near(effect(data, "t", "y", adjust=["a", "b", "c"]), 1, 0.06)


def test_whose_effect_is_averaged(rng):
    frame = confounded(rng)
    found = effect(frame, "t", "y", adjust="x")
    assert is_near(found, 1, 0.07)
    assert found.adjusted == ("x",)
    assert found.balance["x"][1] < 0.01 < 0.7 < found.balance["x"][0]
    treated = effect(frame, "t", "y", adjust="x", on="treated")
    assert is_near(treated, 1 + frame.x[frame.t == 1].mean(), 0.08)
    others = effect(frame, "t", "y", adjust="x", on="treated", baseline=1)
    assert is_near(others, -1 - frame.x[frame.t == 0].mean(), 0.08)
    weighted = effect(frame.assign(w=np.exp(frame.x / 2)), "t", "y", adjust="x", weights="w")
    assert is_near(weighted, 1.5, 0.1)


def test_groups_of_a_category_and_of_a_number(rng):
    frame = confounded(rng)
    frame["side"] = np.where(frame.x > 0, "high", "low")
    found = effect(frame, "t", "y", adjust="x", by="side")
    assert is_near(found, 1, 0.07)
    assert is_near(found.groups["high"], 1.8, 0.1)
    assert is_near(found.groups["low"], 0.2, 0.1)
    quarters = effect(frame, "t", "y", adjust=[], by="x").groups.values()
    assert [each.estimate for each in quarters] == pytest.approx([-0.3, 0.7, 1.3, 2.3], abs=0.35)


def test_a_group_with_nobody_treated_has_no_estimate(rng):
    frame = confounded(rng, 400).assign(site=["a"] * 380 + ["b"] * 20)
    frame.loc[380:, "t"] = 0
    with pytest.warns(AnswerWarning, match="overlap"):
        found = effect(frame, "t", "y", adjust="x", by="site")
    assert np.isnan(found.groups["b"].estimate)
    alone = effect(frame[:380], "t", "y", adjust="x")
    assert found.groups["a"].interval == pytest.approx(alone.interval, abs=0.05)
    assert "too few rows" in str(found)


def test_several_states_of_the_treatment_and_of_the_outcome(rng):
    x = rng.normal(size=3000)
    arm = np.argmax(np.outer(x, [0, 0.5, -0.5]) + rng.gumbel(size=(3000, 3)), axis=1)
    y = np.array([0, 1, -1])[arm] + x + rng.normal(size=3000)
    data = {"x": x, "t": np.array(["none", "pill", "shot"])[arm], "y": y}
    found = effect(data, "t", "y", adjust="x", baseline="pill")
    assert found.estimate == pytest.approx({"none": -1, "shot": -2}, abs=0.15)
    shares = {
        state: np.diff(stats.norm.cdf([-np.inf, -1, 1, np.inf], mean, 2**0.5))
        for state, mean in {"none": 0, "pill": 1, "shot": -1}.items()
    }
    truth = {
        (state, label): (shares[state] - shares["none"])[place]
        for state in ("pill", "shot")
        for place, label in enumerate("abc")
    }
    data["y"] = np.array(list("abc"))[np.digitize(y, [-1, 1])]
    assert effect(data, "t", "y", adjust="x").estimate == pytest.approx(truth, abs=0.05)
    data["y"], data["t"] = y > 1, arm == 1
    assert 0.25 < effect(data, "t", "y", adjust="x").estimate < 0.45


def test_a_dose_gives_its_mean_slope(rng):
    x = rng.normal(size=2000)
    dose = 20 + 5 * x + rng.normal(0, 10, 2000)
    data = {"x": x, "t": dose, "y": dose**2 / 200 + x + rng.normal(size=2000)}
    assert is_near(effect(data, "t", "y", adjust="x"), 0.2, 0.004)


def test_a_scale_of_a_few_numbers_counts_as_numbers(rng):
    dose = rng.choice([0, 10, 20, 40, 80], 500)
    data = {"t": dose, "y": rng.binomial(5, 0.2 + dose / 200)}
    assert is_near(effect(data, "t", "y", adjust=[]), 0.025, 0.002)
    assert list(effect(data, "t", "y", adjust=[], categorical="t").estimate) == [10, 20, 40, 80]


def test_subjects_are_compared_with_themselves(rng):
    who = np.arange(150).repeat(4)
    level = rng.normal(size=150)[who]
    t = coin(rng, level)
    data = {"who": who, "t": t, "y": t + 3 * level + rng.normal(size=600)}
    found = effect(data, "t", "y", adjust=[], subject="who")
    assert is_near(found, 1, 0.13)
    assert found.unadjusted > 2.5


def test_subjects_with_one_treatment_each_count_once(rng):
    who = np.arange(20).repeat(30)
    y = rng.normal(size=20)[who] + rng.normal(size=600)
    found = effect({"who": who, "t": who % 2, "y": y}, "t", "y", adjust=[], subject="who")
    means = y.reshape(20, 30).mean(axis=1)
    test = stats.ttest_ind(means[1::2], means[::2])
    assert found.interval == pytest.approx(tuple(test.confidence_interval()), rel=1e-3)
    assert "compared with one another" in str(found)


def test_counts_stand_for_rows():
    cells = {"size": list("ssssllll"), "t": list("aabbaabb"), "cured": [1, 0] * 4}
    counted = pd.DataFrame(cells | {"n": [81, 6, 234, 36, 192, 71, 55, 25]})
    found = effect(counted, "t", "cured", adjust="size", counts="n")
    rows = effect(counted.loc[counted.index.repeat(counted.n)], "t", "cured", adjust="size")
    assert found.estimate == pytest.approx(-0.0537, abs=0.002)  # Simpson's paradox
    assert found.unadjusted == pytest.approx(0.0457, abs=0.001)
    assert found.interval == pytest.approx(rows.interval, abs=1e-3)


def test_a_confounder_with_blanks_is_still_adjusted_for(rng):
    frame = confounded(rng, 1000)
    frame.loc[rng.random(1000) < 0.3, "x"] = np.nan
    frame.loc[:9, "y"] = np.nan
    found = effect(frame, "t", "y", adjust="x")
    assert is_near(found, 1, 0.12)
    assert found.rows == 990
    assert effect(frame, "t", "y", adjust="x").estimate == found.estimate
    assert effect(frame, "t", "y", adjust="x", seed=1).estimate != found.estimate


def test_blanks_among_many_categories_and_subjects(rng):
    x = rng.integers(0, 2, size=(400, 26))
    t = coin(rng, 2 * x[:, 0] - 1)
    frame = pd.DataFrame(x).assign(t=t, y=coin(rng, 3 * x[:, 0] - 1.5), who=np.arange(400) // 4)
    frame.loc[rng.random(400) < 0.1, 0] = np.nan
    assert is_near(effect(frame, "t", "y", adjust=range(26), subject="who"), 0, 0.08)


def test_a_skipped_question_is_a_state_of_its_own(rng):
    works = rng.integers(0, 2, 1000)
    pay = rng.normal(size=1000)
    t = coin(rng, works * pay)
    y = t + 2 * works * pay + rng.normal(size=1000)
    data = {"works": works, "pay": np.where(works, pay, np.nan), "t": t, "y": y}
    found = effect(data, "t", "y", adjust=["works", "pay"])
    assert is_near(found, 1, 0.08)
    assert not found.notes


def test_poor_overlap_is_said_and_widens_the_interval(rng):
    frame = confounded(rng)
    sound = effect(frame, "t", "y", adjust="x")
    with pytest.warns(AnswerWarning, match="overlap is poor"):
        poor = effect(frame[(frame.x > -0.3) | (frame.t == 0)], "t", "y", adjust="x")
    assert sound.overlap_warning is None
    assert poor.error > 2 * sound.error


def test_units_and_a_table_give_the_same_answer(rng):
    frame = confounded(rng, 300).assign(same=7)
    found = effect(frame, "t", "y", adjust="x")
    assert effect(Table.read(frame), "t", "y", adjust="x").interval == found.interval
    scaled = frame.assign(x=frame.x * 1e9, y=frame.y * 1e-9 + 1)
    own = effect(scaled, "t", "y", adjust=["x", "same"]).interval
    assert np.multiply(own, 1e9) == pytest.approx(found.interval, abs=0.01)


def test_it_asks_what_came_first(rng):
    with pytest.raises(ValueError, match=r"say which columns came before 't'.*'x'"):
        effect(confounded(rng, 300), "t", "y")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adjust": "y"}, "is the outcome"),
        ({"adjust": "xx"}, "no column 'xx'"),
        ({"adjust": "x", "tiers": ["x"]}, "not both"),
        ({"tiers": ["x", "y", "t"]}, "earlier tier"),
        ({"tiers": ["x", "y"]}, "in no tier"),
        ({"tiers": [["x", "t"], "y"]}, "whether 'x' came before"),
        ({"tiers": ["t", "x"], "by": "x"}, "later tier"),
        ({"adjust": "x", "on": "some"}, "'all' or 'treated'"),
        ({"adjust": "x", "baseline": 2}, "no state 2"),
        ({"adjust": "x", "numeric": "t", "on": "treated"}, "is a dose"),
        ({"adjust": "x", "subject": "x"}, "'x' is named in subject"),
        ({"adjust": [], "categorical": "y"}, "'y' has 60 states"),
        ({"adjust": "x", "missing": [1]}, "'t' does not vary"),
    ],
)
def test_a_bad_question_names_its_cause(rng, options, message):
    with pytest.raises(ValueError, match=message):
        effect(confounded(rng, 60), "t", "y", **options)


def test_two_rows_give_no_interval():
    with pytest.raises(ValueError, match="too few rows"):
        effect({"t": [0, 1], "y": [1.5, 2.5]}, "t", "y", adjust=[], numeric="y")


def test_one_subject_in_each_arm_gives_no_interval(rng):
    frame = confounded(rng, 300)
    with pytest.raises(ValueError, match="too few rows or subjects"):
        effect(frame.assign(who=frame.t), "t", "y", adjust="x", subject="who")


def test_the_page_keeps_text_as_text(rng, tmp_path):
    name = "<script>$\\bad{$\x01"
    frame = confounded(rng, 200).rename(columns={"x": name})
    found = effect(frame.assign(t=np.where(frame.t, "<b>", "_no")), "t", "y", adjust=[name])
    found.save(tmp_path / "effect.html")
    page = (tmp_path / "effect.html").read_text()
    assert not re.search("<script|<b>|\x01", page)
    assert found.table()[1][3] in page
    picture = ElementTree.fromstring(base64.b64decode(re.search('base64,([^"]+)', page)[1]))
    assert {"<script>$\\bad{$\\x01", "<b>", "_no"} <= set(picture.itertext())
    with pytest.raises(ValueError, match="extension"):
        found.save(tmp_path / "effect.csv")


def test_lalondes_surveys_recover_the_experiment(shared):
    frame = pd.read_csv(shared / "effects" / "lalonde.csv.gz")
    for source in "nsw", "cps", "psid":
        rows = frame[(frame["sample"] == source) | (frame.treat == 1)]
        with warnings.catch_warnings(action="ignore", category=AnswerWarning):
            found = effect(rows, "treat", "re78", adjust=frame.columns[2:-1], on="treated")
        assert found.interval[0] < 1794 < found.interval[1]
        assert found.error < 1200
