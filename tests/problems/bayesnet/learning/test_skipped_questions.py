import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from problems.bayesnet import Network, StructureLearning, Table, TableWarning, bootstrap, learn
from problems.bayesnet.data.skips import NOT_APPLICABLE, skipped_states
from problems.bayesnet.data.table import UNKNOWN
from problems.bayesnet.formats.json_file import from_json, to_json

pytestmark = pytest.mark.filterwarnings("ignore::problems.bayesnet.TableWarning")
YOUNG, OLD, NO_SMOKER = "age is below 18", "age is above 59", "smokes is no"
NO_WORK = f"(not applicable: {YOUNG}, or {OLD})"


def survey(rows=2000, seed=1):
    """Work is asked from 18 to 59, smoking of adults, and cigarettes of smokers."""
    rng = np.random.default_rng(seed)
    age, sex = rng.integers(2, 81, rows), rng.choice(["f", "m"], rows)
    frame = pd.DataFrame({"age": age, "sex": sex})
    frame["work"] = np.where(rng.random(rows) < np.where(sex == "m", 0.8, 0.5), "paid", "unpaid")
    frame["smokes"] = np.where(rng.random(rows) < 0.4, "yes", "no")
    frame["cigarettes"] = rng.normal(15 + 6 * (sex == "m"), 3).round(1)
    frame["work"] = frame.work.where(frame.age.between(18, 59) & (rng.random(rows) > 0.1))
    frame["smokes"] = frame.smokes.where(age >= 18)
    frame["cigarettes"] = frame.cigarettes.where(frame.smokes == "yes")
    return frame


def rules(table):
    return {(table.names[skip.variable], skip.condition) for skip in table.skips}


@pytest.fixture(scope="module")
def network():
    return learn(survey(), seed=1, generations=4)


def test_the_rules_are_found_and_stated():
    with pytest.warns(TableWarning, match="where age is below 18, or age is above 59"):
        table = Table.read(survey())
    assert [each.kind for each in table.decisions] == ["skipped"] * 3
    assert rules(table) == {
        *[(name, YOUNG) for name in ("work", "smokes", "cigarettes")],
        ("work", OLD),
        ("cigarettes", NO_SMOKER),
    }


def test_a_question_hangs_on_its_filter_and_not_on_others_that_are_skipped_with_it(network):
    imposed = {edge[:2] for edge in network.edge_details if edge.direction == "imposed"}
    assert imposed >= {("age", "work"), ("age", "smokes"), ("smokes", "cigarettes")}
    others = {frozenset(edge) for edge in network.edges if "age" not in edge} - {
        frozenset(["smokes", "cigarettes"])
    }
    assert others == {frozenset(["sex", "work"]), frozenset(["sex", "cigarettes"])}


def test_skipped_cells_are_known_and_only_the_other_blanks_are_unknown():
    frame = survey()
    frame.loc[:49, ["smokes", "cigarettes"]] = None
    table, is_adult = Table.read(frame), frame.age >= 18
    assert table.states[2:] == (
        ("paid", "unpaid", NO_WORK),
        ("no", "yes", f"(not applicable: {YOUNG})"),
        (),
    )
    assert (table.applies[:, 2] == frame.age.between(18, 59)).all()
    assert (table.applies[:, 4] == (is_adult & (frame.smokes != "no"))).all()
    assert (table.applies[:, 4] == (table.numbers(4) != NOT_APPLICABLE)).all()
    assert ((table.codes[:, 4] == UNKNOWN) == (is_adult & (frame.index < 50))).all()
    assert table.answers == Table.read(frame, ignore_skips=True)


def test_fillings_keep_to_the_rules():
    frame = survey(1000)
    frame["spent"] = (frame.cigarettes * (frame.index % 3)).round()
    frame = frame.mask(np.random.default_rng(1).random(frame.shape) < 0.08)
    filled = StructureLearning(frame).assessment(((),) * 6).completed
    age, smokes = filled.numbers(0), filled.codes[:, 3]
    assert (filled.applies[:, 2] == ((age > 17.5) & (age < 59.5))).mean() > 0.998
    assert (filled.applies[:, 3] == (age > 17.5)).mean() > 0.998
    assert ((smokes == 1) == filled.applies[:, 4:].T).mean() > 0.998


def test_an_answer_that_was_given_by_mistake_stays():
    frame = survey()
    row = (frame.smokes == "no").idxmax()
    frame.loc[row, "cigarettes"] = 12.5
    frame["brand"] = np.where(frame.cigarettes > 0, np.where(frame.index % 2, "a", "b"), "")
    table = Table.read(frame)
    assert {("brand", NO_SMOKER), ("cigarettes", NO_SMOKER)} <= rules(table)
    assert table.numbers(4)[row] == 12.5
    assert table.applies[row, 4:].all()
    assert np.isfinite(learn(table, seed=1, generations=2).log_likelihood(frame))


def test_answers_say_what_does_not_apply(network):
    assert network.query("work", {"age": 10})[NO_WORK] == pytest.approx(1)
    assert network.query("work", {"age": 70})[NO_WORK] == pytest.approx(1)
    assert network.query("work", {"age": 40, "sex": "m"})["paid"] == pytest.approx(0.8, abs=0.05)
    assert network.query("cigarettes", {"smokes": "no"}).not_applicable == pytest.approx(1)
    assert network.query("smokes", {"cigarettes": 20})["yes"] == pytest.approx(1)
    smoker = network.query("cigarettes", {"smokes": "yes", "sex": "m", "age": 30})
    assert (smoker.mean, smoker.sd, smoker.not_applicable) == pytest.approx((21, 3, 0), abs=0.5)


def test_the_edges_from_filters_are_by_design_and_json_keeps_the_rules(network):
    again = from_json(to_json(network))
    assert again == network
    assert again.skips == network.skips
    assert again.by_design == network.by_design == {(0, 2), (0, 3), (0, 4), (3, 4)}
    assert network.findings.constraints.required == ()


def test_a_label_alone_makes_no_rule_but_in_a_file_of_version_2():
    text = (Path(__file__).parents[1] / "formats" / "regressions_v2.json").read_text()
    old = from_json(text)
    (skip,) = old.skips
    assert (old.names[skip.variable], old.names[skip.filter], skip.below) == ("drinks", "age", 40)
    assert skipped_states(old, skip.variable).tolist() == [False] * 8 + [True]
    document = json.loads(to_json(old))
    assert from_json(json.dumps(document)).skips == old.skips
    del document["variables"][skip.variable]["skips"]
    assert from_json(json.dumps(document)).skips == ()


def test_samples_skip_as_the_survey_did(network):
    drawn = pd.DataFrame(network.sample(5000, seed=1).to_dict())
    assert ((drawn.work != NO_WORK) == drawn.age.between(18, 59)).all()
    assert (drawn.cigarettes.notna() == (drawn.smokes == "yes")).all()
    assert drawn.cigarettes.mean() == pytest.approx(18, abs=0.5)


def test_a_written_sample_reads_back(network, tmp_path):
    sample = network.sample(2000, seed=1)
    sample.write(path := tmp_path / "sample.csv")
    assert pd.read_csv(path).isna().equals(pd.DataFrame(~sample.applies, columns=sample.names))
    assert Table.read(path, like=network) == sample
    assert Table.read(sample.to_dict(), like=network) == sample
    assert Table.read(path) == sample


def test_a_few_rows_keep_their_rules_when_they_are_read_again():
    few = Table.read(survey()).take(np.arange(12))
    again = Table.read(few, exclude="sex", bins={"cigarettes": [18]})
    assert rules(again) == rules(few)
    assert (again.applies == np.delete(few.applies, 1, axis=1)).all()
    assert again.states[3][-1] == f"(not applicable: {YOUNG}, or {NO_SMOKER})"


def test_tables_of_intervals_keep_the_rules_sharp(network, tmp_path):
    network.save(tmp_path / "survey.net")
    tabulated, none = network.tabulated(), f"(not applicable: {YOUNG}, or {NO_SMOKER})"
    for each in tabulated, Network.read(tmp_path / "survey.net"):
        assert each.query("work", {"age": 17})[NO_WORK] == pytest.approx(1)
        assert each.query("work", {"age": 18})[NO_WORK] == pytest.approx(0, abs=1e-9)
        assert each.query("cigarettes", {"smokes": "no"})[none] == pytest.approx(1)
        assert each.query("cigarettes", {"smokes": "yes"})[none] == pytest.approx(0, abs=1e-9)
    assert (Table.read(survey(), like=tabulated).applies == Table.read(survey()).applies).all()


def smokers(seed, is_numeric, rows=3000):
    """Smokers get three questions, of which one depends on another and one on their sex."""
    rng = np.random.default_rng(seed)
    sex, smokes = rng.random((2, rows)) < [[0.5], [0.3]]
    noise = rng.normal(size=(5, rows))
    frame = pd.DataFrame(
        {
            "daily": noise[0] + sex,
            "spent": noise[0] + sex + noise[1],
            "began": noise[2],
            "cough": noise[3] + smokes,
            "income": noise[4],
        }
    )
    frame = frame.round(2) if is_numeric else frame.map(lambda number: "uv"[number > 0.5])
    frame.loc[~smokes | (rng.random(rows) < 0.05), "daily"] = None
    frame.loc[~smokes, ["spent", "began"]] = None
    return frame.assign(sex=np.where(sex, "m", "f"), smokes=np.where(smokes, "yes", "no"))


@pytest.mark.parametrize("is_numeric", [True, False])
@pytest.mark.parametrize("seed", range(2))
def test_no_false_edge_of_a_survey_is_sure(seed, is_numeric):
    network = learn(smokers(seed, is_numeric), seed=1, generations=4)
    sure = {frozenset(edge[:2]) for edge in network.edge_details if edge.confidence > 0.8}
    true = {frozenset(["smokes", name]) for name in ("daily", "spent", "began", "cough")}
    true |= {frozenset(["sex", "daily"]), frozenset(["daily", "spent"])}
    # Two states of daily do not tell all that its number does.
    assert true <= sure <= true | ({frozenset(["sex", "spent"])} if not is_numeric else set())
    assert [edge for edge in network.edges if "began" in edge] == [("smokes", "began")]


@pytest.mark.parametrize("score", ["bic", "bdeu"])
def test_questions_that_are_skipped_together_are_not_joined_by_other_scores(score):
    network = learn(smokers(0, True), score=score, seed=1, generations=4)
    assert [edge for edge in network.edges if "began" in edge] == [("smokes", "began")]
    assert len(network.by_design) == 3


def test_the_bootstrap_resamples_skipped_questions():
    frame = smokers(0, True)[["smokes", "sex", "spent", "began"]]
    votes = bootstrap(StructureLearning(frame), 5, seed=1, generations=2, workers=1)
    assert votes.confidence("sex", "spent") == 1
    assert votes.confidence("spent", "began") < 0.5
    assert votes.consensus().query("spent", {"smokes": "no"}).not_applicable == pytest.approx(1)


def test_a_question_is_skipped_where_its_filter_is():
    frame = survey()
    frame["brand"] = np.where(frame.cigarettes > 18, np.where(frame.index % 2, "a", "b"), "")
    table = Table.read(frame)
    assert (table.applies[:, 5] == (frame.cigarettes > 18)).all()
    drawn = learn(table, seed=1, generations=2).sample(2000, seed=1)
    assert (drawn.applies[:, 5] == (drawn.answers.numbers(4) > 18)).all()


def test_only_the_blanks_of_those_who_were_asked_are_filled(network):
    people = {"age": [10, 40, 70], "sex": ["m"] * 3, "smokes": [None, "yes", "no"]}
    filled = network.impute(pd.DataFrame(people).assign(work=None, cigarettes=np.nan))
    assert filled.work.isna().tolist() == filled.cigarettes.isna().tolist() == [True, False, True]
    assert filled.work[1] == "paid"
    assert 17 < filled.cigarettes[1] < 25


def test_the_decision_can_be_reversed_and_survives_reading_again():
    assert Table.read(survey(), ignore_skips=True).skips == ()
    table = Table.read(survey(), ignore_skips=["work", "cigarettes"])
    assert rules(table) == rules(Table.read(table, exclude="sex")) == {("smokes", YOUNG)}
    table = Table.read(survey())
    assert rules(Table.read(table, exclude="sex")) == rules(table)
    assert rules(Table.read(table, exclude="age")) == {("cigarettes", NO_SMOKER)}


def test_constraints_and_a_given_graph_overrule_a_filter():
    table = Table.read(survey(500)[["age", "work"]])
    assert StructureLearning(table).constraints.required == ((), (0,))
    for rule in {"max_parents": 0}, {"tiers": ["work"]}, {"start": [("work", "age")]}:
        assert StructureLearning(table, **rule).constraints.required == ((), ())
    alone = Network.fit(table, [[], []])
    assert not alone.by_design
    assert alone.query("work")[NO_WORK] == pytest.approx(1 - table.applies[:, 1].mean(), abs=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_blanks_that_are_only_likelier_somewhere_stay_unknown(seed):
    rng = np.random.default_rng(seed)
    x, group = rng.normal(size=3000), rng.choice(list("abcdefghijklmnopqrst"), 3000)
    chances = {
        "at random": 0.9,
        "along x": 1 / (1 + np.exp(-4 * x)),
        "by group": np.where(group < "k", 0.85, 0.1),
    }
    frame = pd.DataFrame({"x": x, "group": group})
    for name, chance in chances.items():
        frame[name] = pd.Series(rng.choice(["u", "v"], 3000)).mask(rng.random(3000) < chance)
    assert Table.read(frame).skips == ()


def test_a_toddler_has_no_pulse_and_an_obese_adult_no_childs_class():
    rng = np.random.default_rng(1)
    age = rng.integers(2, 81, 3000)
    bmi = (15 + np.minimum(age, 25) / 2) * rng.lognormal(0, 0.2, 3000)
    pulse = np.where(age >= 5, rng.normal(90 - np.minimum(age, 20), 10), np.nan).round()
    group = np.where(age > 19, "", np.where(bmi > 20 + age / 3, "obese", "normal"))
    network = learn({"age": age, "bmi": bmi.round(1), "pulse": pulse, "class": group}, seed=1)
    assert network.query("pulse", {"age": 3}).not_applicable == pytest.approx(1)
    assert network.query("pulse", {"age": 40}).mean == pytest.approx(70, abs=1.5)
    adult, child = (network.query("class", {"age": age, "bmi": 35}) for age in (45, 12))
    assert adult["(not applicable: age is above 19)"] == pytest.approx(1)
    assert child["obese"] > 0.9


def test_an_obese_adult_of_nhanes_has_no_childs_class(shared):
    columns = ["Age", "Gender", "BMI", "Pulse", "BMICatUnder20yrs"]
    frame = pd.read_csv(shared / "real-tables" / "nhanes_2011_12.csv", usecols=columns)
    network = learn(frame, seed=1, generations=4)
    adult, child = (network.query(columns[-1], {"Age": age, "BMI": 35}) for age in (45, 12))
    assert adult["(not applicable: Age is below 2, or Age is above 19)"] > 0.99
    assert child["Obese"] > 0.9
    assert network.query("Pulse", {"Age": 3}).not_applicable > 0.99


@pytest.mark.parametrize("is_whole", [True, False])
def test_a_rule_on_a_measurement_is_sharp(is_whole):
    rng = np.random.default_rng(1)
    age = rng.integers(1, 90, 1500) if is_whole else rng.uniform(1, 90, 1500)
    votes = np.where(age < 18, "", rng.choice(["yes", "no"], 1500))
    network = learn({"age": age, "votes": votes}, seed=1)

    def skipped(age):
        return list(network.query("votes", {"age": age}).values())[-1]

    assert min(skipped(3), skipped(17)) > 0.999
    assert max(skipped(18 if is_whole else 18.5), skipped(80)) < 0.001
    assert network.query("votes", {"age": 18.5})["yes"] == pytest.approx(0.5, abs=0.1)
    assert list(network.query("votes").values())[-1] == pytest.approx(np.mean(age < 18), abs=0.04)


def test_a_filled_filter_and_its_question_agree():
    rng = np.random.default_rng(1)
    smokes = rng.choice(["no", "yes"], 1500, p=[0.4, 0.6])
    brand = np.where(smokes == "yes", rng.choice(list("abcd"), 1500), "")
    network = learn({"smokes": smokes, "brand": brand}, seed=1)
    filled = network.impute({"smokes": ["", "no"], "brand": ["", ""]})
    assert list(filled["smokes"]) == ["yes", "no"]
    assert filled["brand"][0] in list("abcd")
    assert filled["brand"][1] == ""
