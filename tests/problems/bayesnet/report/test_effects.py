"""What the report says of an edge: its effect, its curve and its counts."""

import re

import numpy as np
import pytest

from problems.bayesnet import Network, Table
from problems.bayesnet.network.distributions import Axis, Measurement, Sum, Term
from problems.bayesnet.report.cards import cards

pytestmark = pytest.mark.filterwarnings("ignore::problems.bayesnet.data.table.TableWarning")


@pytest.fixture(scope="module")
def survey():
    """Children grow, and are asked neither whether they smoke nor what they earn."""
    rng = np.random.default_rng(1)
    age, noise = rng.integers(2, 80, 3000), rng.normal(size=(4, 3000))
    height = np.interp(age, [2, 16, 80], [88, 168, 165]) + 5 * noise[0]
    is_adult, is_male = age >= 20, rng.random(3000) < 0.5
    smokes = rng.random(3000) < 0.2 + 0.3 * is_male
    columns = {
        "age": age,
        "sex": np.where(is_male, "male", "female"),
        "smokes": np.where(is_adult, np.where(smokes, "yes", "no"), ""),
        "income": np.where(is_adult, 30 + 8 * is_male + 5 * noise[1], np.nan).round(1),
        "height": height.round(1),
        "weight": (height**2 / 400 * np.exp(noise[2] / 10)).round(1),
        "reach": (height + 3 * noise[3]).round(1),
    }
    parents = [[], [], [0, 1], [0, 1], [0, 2, 3], [0, 4], [0, 4, 5]]
    return columns, Network.fit(columns, parents)


def test_every_effect_is_within_the_datas_range(reader, survey):
    columns, network = survey
    reader.open(network)
    effects = reader.effects()
    for (parent, child), effect in effects.items():
        for stretch in filter(None, [effect, effect and effect["turn"]]):
            for name, ends in (parent, ("from", "to")), (child, ("before", "after")):
                if not network.sizes[network.index(name)]:
                    low, high = np.nanmin(columns[name]), np.nanmax(columns[name])
                    assert all(low <= stretch[end] <= high for end in ends), (parent, child)
    assert all(effects.values())
    growth = effects["age", "height"]
    assert growth["share"] < 0.4  # a child's skipped questions rule out an adult's age
    for level, mean in ("from", "before"), ("to", "after"):
        own = columns["height"][columns["age"] == growth[level]]
        assert growth[mean] == pytest.approx(own.mean(), abs=4)
    assert "of cases that can have both" in reader.open_edge("age", "height")


def test_the_typical_cases_of_a_card_can_exist(survey):
    columns, network = survey
    card = cards(network)[network.index("height")]
    assert len(card.rows) >= 3
    for (age, smokes, _), _, (_, median, _) in card.rows:
        assert ("not applicable" in smokes) == (float(age) < 20)
        own = columns["height"][abs(columns["age"] - float(age)) < 1]
        assert float(median) == pytest.approx(own.mean(), abs=6)


def test_an_effect_stops_where_the_childs_data_does(reader):
    """Heads are measured up to 6 months, and their line would go on to 60 cm at 24."""
    head = Measurement(Sum.linear(36, 1), Sum.linear(-1), data_range=(35, 44))
    months = Measurement(Sum.linear(12), Sum.linear(2), floor=0)
    reader.open(Network(["months", "head"], [[], []], [[], [0]], [months, head]))
    effect = reader.effects()["months", "head"]
    assert (effect["before"], effect["after"]) == pytest.approx((38.5, 43.5), abs=0.7)


def test_a_straight_relation_has_an_equation_for_each_slope():
    slopes = Term([Axis(0), Axis(1, (0, 10))], [[[1], [21]], [[5], [-25]]])
    mean = Sum([slopes, Term([Axis(2)], [[0], [7]])])
    tables = [[[0.5, 0.5]], Measurement(Sum.linear(0), Sum.linear(0)), [[0.9, 0.1]]]
    states, y = [["f", "m"], [], ["a", "b"], []], Measurement(mean, Sum.linear(np.log(4)))
    network = Network(["sex", "x", "site", "y"], states, [[], [], [], [0, 1, 2]], [*tables, y])
    site = ("+\xa07", "site", "b")
    assert cards(network)[3].equations == (
        ([("sex", "f")], "1", [("+\xa02", "x", None), site], "4"),
        ([("sex", "m")], "5", [("\N{MINUS SIGN}\xa03", "x", None), site], "4"),
    )


def test_effects_counts_and_movements_are_among_those_who_are_asked(reader, survey):
    columns, network = survey
    reader.open(network)
    text = reader.open_edge("sex", "smokes")
    assert re.search(r"\+\u2009[23]\d pts", text)
    assert "from female to male, the chance that smokes is yes rises" in text
    assert reader.texts(".counts th") == ["sex", "no", "yes"]
    assert f"The {(columns['age'] < 20).sum()} rows in which one is not applicable" in text

    reader.give({"age": 8})
    assert not re.search("smokes|income|applicable", " ".join(reader.texts("#moved .entry")))
    assert "and 2 less likely" in reader.page.inner_text("#moved")
    reader.page.get_by_text("Clear all").click()
    reader.give({"sex": "male"})
    (moved,) = [each for each in reader.texts("#moved .entry") if each.startswith("smokes")]
    before, after = map(float, re.findall(r"([\d.]+)%", moved))
    assert moved.startswith("smokes: yes if asked")
    assert (before, after) == pytest.approx((35, 50), abs=4)


def test_a_skip_rule_is_named_by_its_edge_and_by_evidence_that_breaks_it(reader, survey):
    reader.open(survey[1])
    rule = "smokes is not asked where age is below 20."
    assert f"The edge comes from a skip rule. {rule}" in reader.open_edge("age", "smokes")
    assert reader.texts("#edges .direction.imposed").count("⇒ skip rule") == 2
    assert "constraints" not in reader.page.inner_text(".legend")
    status = reader.give({"smokes": "no", "age": 8})
    assert status == f"This evidence breaks a skip rule. Clear some of it. {rule}"
    assert reader.answers() == {}
    assert "skip rule" not in reader.give({"age": 20})


def test_rules_that_clash_through_an_unknown_filter_are_named(reader):
    rng = np.random.default_rng(1)
    sex, answers = rng.choice(["f", "m"], 400), rng.choice(["no", "yes"], 400)
    columns = {
        "pregnant": np.where(sex == "f", answers, ""),
        "beard": np.where(sex == "m", answers, ""),
    }
    reader.open(Network.fit({"sex": sex} | columns, [[], [0], [0]]))
    status = reader.give({"pregnant": "yes", "beard": "yes"})
    assert re.search("is impossible.*pregnant is not asked where sex is m. beard is not", status)


@pytest.fixture(scope="module")
def trial():
    rng = np.random.default_rng(1)
    dose, (group, treated) = rng.uniform(0, 10, 2000), rng.integers(2, size=(2, 2000))
    columns = {
        "dose": dose,
        "risk": (dose - 5) ** 2 + rng.normal(size=2000),
        "group": group,
        "treated": treated,
        "gain": treated * (6 * group - 3) + rng.normal(size=2000),
    }
    return Table.read(columns, numeric=["dose", "risk", "gain"]), [[], [0], [], [], [2, 3]]


def test_opposite_changes_do_not_cancel(reader, trial):
    reader.open(Network.fit(*trial))
    text = reader.open_edge("dose", "risk")
    assert re.search(r"↕\u20091[5-7]\b", text)
    assert re.search(r"risk falls from 1[5-7].*risk rises from .* to 1[5-7]", text)
    assert re.search(r"↕\u2009(2\.9|3\.[01])", reader.open_edge("treated", "gain"))


@pytest.mark.parametrize(("score", "least", "most"), [("sparse", 0, 1), ("bic", 12, 14)])
def test_a_misfit_is_drawn_and_a_good_fit_is_not(reader, trial, score, least, most):
    """A plain score keeps a straight line. The curves outlive the table in a file."""
    network = Network.fit(*trial, score)
    network.save(path := reader.path.with_suffix(".json"))
    loaded = Network.read(path)
    assert loaded.curves == network.curves
    reader.open(loaded)
    reader.open_edge("dose", "risk")
    assert reader.page.locator(".chart .observed").count() == 14
    assert least <= reader.page.locator(".chart .miss").count() <= most


def test_a_curve_compares_like_with_like():
    """The other parent rises with this one, and turns its slope from -1 to 1 in the data."""
    rng = np.random.default_rng(1)
    x, noise = rng.integers(20, size=4000), rng.normal(size=(2, 4000))
    z, weights = x + noise[0], rng.integers(1, 4, 4000)
    columns = {"x": x, "z": z, "y": 2 * z - x + noise[1], "w": weights}
    table = Table.read(columns, numeric=["x"], weights="w")
    curve = Network.fit(table, [[], [0], [0, 1]], "bic").curves[1]
    means = [np.average(columns["y"][x == at], weights=weights[x == at]) for at in range(20)]
    assert curve.places == tuple(range(20))
    assert curve.observed[0] == pytest.approx(means, abs=1e-3)
    assert curve.fitted[0] == pytest.approx(means, abs=0.3)
    assert curve.errors[0] == pytest.approx([(5 / (200 * 6 / 7)) ** 0.5] * 20, rel=0.25)


def test_a_curve_leaves_out_a_group_that_would_give_its_rows_away():
    columns = {"kind": ["a", "b"] * 20 + ["rare"], "pay": [*np.arange(40) + 0.5, 123.5]}
    (curve,) = Network.fit(columns, [[], [0]]).curves
    assert (curve.groups, curve.rows) == (("a", "b"), 40)
