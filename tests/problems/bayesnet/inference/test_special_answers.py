"""Answers about measurements that do not apply, and answers outside the data."""

import csv
import json
import math
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

from problems.bayesnet import AnswerWarning, ImpossibleEvidence, Network
from problems.cli.query import query
from tests.problems.bayesnet.inference.curved import around, chain, curve, level


@pytest.fixture(scope="module")
def survey():
    rng, rows = np.random.default_rng(1), 3000
    age = rng.integers(2, 80, rows)
    smokes = np.where(age >= 20, rng.choice(["no", "yes"], rows), None)
    daily = np.where(smokes == "yes", rng.normal(20, 3, rows), np.nan)
    columns = {
        "age": age,
        "smokes": smokes,
        "daily": daily,
        "cough": np.nan_to_num(daily) / 2 + rng.normal(0, 3, rows),
        "toys": np.where(age < 12, rng.normal(30, 5, rows), np.nan),
    }
    return Network.fit(pd.DataFrame(columns), [[], [0], [1], [2], [0]])


def test_a_mean_is_among_those_to_whom_it_applies(survey):
    answer = survey.query("daily", {"age": 40})
    assert answer.not_applicable == pytest.approx(0.5, abs=0.04)
    assert (answer.mean, answer.sd, answer.quantile(0.5)) == pytest.approx((20, 3, 20), abs=0.3)
    assert "not_applicable=0." in repr(answer)
    sampled = survey.query("daily")
    assert sampled.not_applicable == pytest.approx(1 - 60 / 78 / 2, abs=0.03)
    assert abs(sampled.mean - answer.mean) < 4 * sampled.error < 0.1
    assert survey.query("daily", {"smokes": "yes"}).not_applicable == 0


@pytest.mark.parametrize("known", [{"smokes": "no"}, {"age": 5}, {"daily": "not applicable"}])
def test_a_measurement_that_cannot_apply_has_no_mean(survey, known):
    answer = survey.query("daily", known)
    assert answer.not_applicable == 1
    assert np.isnan([answer.mean, answer.sd, answer.quantile(0.5), answer.cdf(20)]).all()


def test_not_applicable_is_evidence(survey):
    assert survey.query("smokes", {"daily": "not applicable", "age": 40})["no"] == pytest.approx(1)
    assert survey.query("cough", {"daily": math.inf}).mean == pytest.approx(0, abs=0.3)
    assert survey.query("age", {"smokes": "not applicable"}).cdf(20) == pytest.approx(1, abs=0.01)
    with pytest.raises(ValueError, match="give it a number"):
        survey.query("age", {"cough": "not applicable"})


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"smokes": "no", "daily": 10}, "'daily' is not asked where smokes is no"),
        ({"age": 5, "smokes": "no"}, "'smokes' is not asked where age is below 20"),
        ({"age": 5, "daily": 10}, "is not asked where age is below 20"),
        ({"toys": 30, "daily": 10}, "'toys' is not asked where age is above 11"),
        ({"age": 5, "toys": "not applicable"}, "skipped only where age is above 11"),
    ],
)
def test_evidence_that_breaks_a_rule_is_refused(survey, known, message):
    with pytest.raises(ImpossibleEvidence, match=message):
        survey.query("cough", known)


def test_what_is_set_is_free_of_its_own_rule(survey):
    with warnings.catch_warnings(action="ignore", category=AnswerWarning):
        answer = survey.query("cough", {"smokes": "no"}, do={"daily": 20})
        assert answer.mean == pytest.approx(10, abs=0.4)
        assert survey.query("daily", do={"smokes": "no"}).not_applicable == 1
    with pytest.raises(ImpossibleEvidence):
        survey.query("cough", {"daily": 20}, do={"smokes": "no"})


def test_influences_count_a_skip_and_leave_out_what_cannot_apply(survey):
    found = {each.variable: each for each in survey.influences("cough", {"age": 40}, effort=0.2)}
    assert found.keys() == {"daily", "smokes"}
    assert found["daily"].information > found["smokes"].information > 0.45
    assert (found["daily"].low, found["daily"].high) == pytest.approx((8.1, 11.9), abs=0.6)
    with pytest.raises(ValueError, match="does not apply"):
        survey.influences("daily", {"smokes": "no"})


def test_a_cell_that_does_not_apply_is_left_blank(survey, tmp_path):
    rows = {"age": [40, 40, 5], "smokes": [None] * 3, "daily": [None] * 3, "cough": [-3, 10, 0]}
    rows = pd.DataFrame(rows | {"toys": [None] * 3})
    wanted = pytest.approx([math.nan, 20, math.nan], abs=0.5, nan_ok=True)
    assert survey.predict("daily", rows) == wanted
    filled = survey.impute(rows)
    assert filled["daily"].astype(float).tolist() == wanted
    assert filled["smokes"].fillna("").tolist() == ["no", "yes", ""]
    as_texts = survey.impute(rows.astype(dict.fromkeys(["daily", "toys"], "string")))
    assert as_texts["daily"].notna().tolist() == [False, True, False]
    rows.to_csv(tmp_path / "new.csv", index=False)
    survey.save_predicted("daily", tmp_path / "new.csv", tmp_path / "out.csv")
    none, some, _ = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert none["daily predicted"] == none["daily sd"] == ""
    assert float(none["P(daily not applicable)"]) > 0.99 > float(some["P(daily not applicable)"])
    assert float(some["daily predicted"]) == pytest.approx(20, abs=0.5)


def bodies():
    """A height in metres puts the weight far below its floor."""
    weight = around(curve([150, 200], [50, 100]), sd=8, floor=0, data_range=(40, 120))
    return chain(around(level(175), sd=10, data_range=(150, 200)), weight)


def test_an_answer_says_that_it_is_outside_the_data():
    network = bodies()
    assert not network.query("y", {"x": 200}).outside
    for answer in network.query("y", {"x": 400}), network.query("y", do={"x": 400}):
        assert (answer.mean, answer.sd) == pytest.approx((300, 8))
        assert answer.outside == {"x": (150, 200)}
        assert repr(answer) == "Estimate(mean=300, sd=8, outside the data: x)"
    with pytest.warns(AnswerWarning, match="x from 150 to 200"):
        network.influences("y", {"x": 400})


def test_an_answer_outside_the_data_is_no_surer_than_at_its_edge(tmp_path):
    answer = bodies().query("y", {"x": 1.75})
    assert (answer.mean, answer.sd) == pytest.approx((0, 8))
    assert answer.quantile([0.05, 0.95]) == pytest.approx([0, 1.645 * 8], abs=0.02)
    (tmp_path / "new.csv").write_text("x\n1.75\n175\n")
    with pytest.warns(AnswerWarning, match="1 row outside"):
        bodies().save_predicted("y", tmp_path / "new.csv", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["y sd"].tolist() == [8, 8]


def test_a_reading_outside_the_data_is_treated_as_a_value_is():
    network, low = bodies(), {"x": {"value": 1.75, "sd": 0.01}}
    assert not network.query("y", {"x": {"value": 175, "sd": 50}}).outside
    answer = network.query("y", low)
    assert answer.outside == network.query(["x", "y"], low).outside == {"x": (150, 200)}
    assert (answer.mean, answer.sd) == pytest.approx((0, 8), abs=0.1)
    with pytest.warns(AnswerWarning, match="x from 150 to 200"):
        network.sample(10, 1, given=low)


def test_rows_outside_the_data_get_one_warning():
    rows = {"x": [100, 175, 300, None, None], "y": [None, None, None, 500, 75]}
    with pytest.warns(AnswerWarning) as caught:
        assert bodies().predict("y", rows)[1:3] == pytest.approx([75, 200])
    (warning,) = caught
    assert str(warning.message).endswith("2 rows outside the data, which had x from 150 to 200")
    with pytest.warns(AnswerWarning, match="3 rows .* x from 150 to 200.* y from 40 to 120"):
        bodies().impute(rows)


def test_a_skip_is_not_outside_the_data(survey):
    assert not survey.query("cough", {"daily": "not applicable"}).outside
    assert survey.query("smokes", {"age": 95}).outside == {"age": (2, 79)}
    chances = survey.predict_probabilities("smokes", {"age": [40, 95], "daily": [20, 20]})
    assert pickle.loads(pickle.dumps(chances)).outside.tolist() == [False, True]


def test_the_command_says_both(survey, tmp_path, capsys):
    survey.save(path := tmp_path / "survey.json")
    query(path, "daily", given=["age=95"])
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "daily (outside the data, which had age from 2 to 79)"
    assert lines[-1].startswith("  not applicable  0.")
    query(path, given=["age=95", "daily=not applicable"], json=True)
    fields = json.loads(capsys.readouterr().out)["daily"]
    assert (fields["mean"], fields["not_applicable"]) == (None, 1)
    assert fields["outside"] == {"age": [2, 79]}
