"""The report as a reader uses it, in Chromium."""

import math
import re
from itertools import combinations
from pathlib import Path

import attrs
import numpy as np
import pytest
from scipy import stats

from edakit.dag import Warp
from problems.bayesnet import (
    Edge,
    Network,
    StructureLearning,
    Table,
    bootstrap,
    example_network,
    example_table,
    learn,
)
from problems.bayesnet.network.distributions import (
    Axis,
    Gate,
    Measurement,
    Softmax,
    Sum,
    Term,
    UnknownTable,
)
from problems.bayesnet.report import script_data

NAMES = ["</script><b>", "<!--<script>", "$x$", "__proto__", "年齢", "a\\", "&lt;", "{{ 7 }}"]


def assert_agrees(reader, evidence):
    """To 1e-6, or within the errors that the two state."""
    found, wanted = reader.answers(), reader.network.marginals(evidence)
    assert set(found) == set(wanted) - set(evidence)
    for name, answer in found.items():
        truth = wanted[name]
        margin = 5 * math.hypot(answer["error"], truth.error) + 1e-6
        if answer.get("asked") == 0:
            continue
        if "shares" in answer:
            assert answer["error"] < 0.01
            assert answer["shares"] == pytest.approx(list(truth.values()), abs=margin), name
        else:
            assert 1 - answer["asked"] == pytest.approx(truth.not_applicable, abs=0.03), name
            assert answer["error"] < 0.02 * truth.sd
            assert answer["mean"] == pytest.approx(truth.mean, abs=margin + truth.sd / 200), name
            assert answer["sd"] == pytest.approx(truth.sd, rel=0.08), name
            assert answer["quantiles"][100] == pytest.approx(truth.quantile(0.5), abs=truth.sd / 10)


def test_clicked_states_give_pythons_numbers_and_can_be_cleared(reader):
    network, evidence = example_network(), {"Leaves": "yes", "Usage": "heavy"}
    assert reader.open(network) == reader.give(evidence) == "Exact."
    for name in set(network.names) - set(evidence):
        shares = list(network.query(name, evidence).values())
        assert reader.bars(name) == pytest.approx(shares, abs=1e-6)
        written = reader.node(name).locator(".state span").all_text_contents()
        assert written == [f"{share:.1%}" for share in shares]
    assert reader.texts(".chip") == [f"{name} = {state}\xd7" for name, state in evidence.items()]
    before, after = (network.query("Satisfaction", each)["low"] for each in ({}, evidence))
    assert reader.texts("#moved .entry")[0] == f"Satisfaction: low{before:.1%} → {after:.1%}"

    reader.page.get_by_label("Clear Usage").click()
    reader.status()
    assert_agrees(reader, {"Leaves": "yes"})
    reader.page.get_by_text("Clear all").click()
    assert_agrees(reader, {})


def test_two_hundred_variables_are_exact_and_a_neighbourhood_is_readable(reader):
    network = Network.random(200, seed=1, max_parents=2)
    reader.open(network)
    evidence = {network.names[at]: network.states[at][0] for at in network.order[-4:]}
    assert reader.give(evidence) == "Exact."
    assert_agrees(reader, evidence)

    hub = max(range(200), key=lambda at: len(network.children[at]))
    reader.find(network.names[hub])
    near = [hub, *network.parents[hub], *network.children[hub]]
    assert sorted(reader.texts(".node .name")) == sorted(network.names[at] for at in near)
    boxes = [node.bounding_box() for node in reader.page.locator(".node").all()]
    assert min(box["width"] for box in boxes) > 110
    for a, b in combinations(boxes, 2):
        top, bottom = sorted((a, b), key=lambda box: box["y"])
        assert abs(a["x"] - b["x"]) > a["width"] or top["y"] + top["height"] < bottom["y"]
    frame, panel = (reader.page.locator(each).bounding_box() for each in ("#frame", "#panel"))
    assert frame["x"] + frame["width"] < panel["x"]
    assert panel["y"] + panel["height"] <= 700


def test_categories_beyond_exact_reach_are_sampled(reader):
    """Each two of 26 coins have a child, so the evidence ties them all. Only one child tells."""
    pairs = list(combinations(range(26), 2))
    tables = [[[0.5, 0.5]]] * 26 + [[[0.9, 0.1], [0.5, 0.5], [0.5, 0.5], [0.2, 0.8]]]
    tables += [[[0.5, 0.5]] * 4] * (len(pairs) - 1)
    names = [f"v{at}" for at in range(len(tables))]
    reader.open(Network(names, [["a", "b"]] * len(names), [[]] * 26 + pairs, tables))
    reader.page.evaluate("variables.slice(27).forEach((each) => state.evidence.set(each.index, 0))")
    assert reader.give({"v26": "b"}).startswith("Sampled")
    answer = reader.answers()["v0"]
    assert 0 < answer["error"] < 0.01
    assert answer["shares"][1] == pytest.approx(1.3 / 1.9, abs=5 * answer["error"])


def test_impossible_evidence_is_said_so(reader):
    tables = [[[0.5, 0.5]], [[1, 0], [0.5, 0.5]], [[0.3, 0.7], [0.6, 0.4]]]
    reader.open(Network("abc", [["no", "yes"]] * 3, [[], [0], [1]], tables))
    assert "is impossible" in reader.give({"a": "no", "b": "yes"})
    assert reader.bars("c") == [0, 0]
    assert reader.give({"a": "no"}) == "Exact."  # a second click clears
    assert reader.bars("a") == [0, 1]


@pytest.fixture(scope="module")
def mixed():
    """A table, lines that differ by state, a warp, a softmax, a spike and an all but exact sum."""
    rng = np.random.default_rng(1)
    group, noise = rng.integers(2, size=2000), rng.normal(size=(5, 2000))
    x = 10 + 2 * group + (1 + group) * noise[0]
    columns = {
        "group": np.array(["f", "m"])[group],
        "x": x,
        "skewed": np.exp(x / 4 + noise[1] / 2),
        "high": np.array(["no", "yes"])[(x + noise[2] > 11) * 1],
        "spent": rng.gamma(9, x) * (rng.random(2000) < 0.2 + 0.5 * group),
        "y": noise[3] + x / 2,
        "sum": noise[3] + 1.5 * x + noise[4] / 50,
    }
    return Network.fit(columns, [[], [0], [1], [1], [0, 1], [1], [1, 5]])


@pytest.mark.parametrize(
    "evidence",
    [{}, {"skewed": 30, "high": "no"}, {"spent": 0}, {"spent": 150}, {"sum": 26, "group": "f"}],
    ids=str,
)
def test_typed_values_give_pythons_numbers(reader, mixed, evidence):
    reader.open(mixed)
    assert reader.give(evidence).startswith("Sampled, with standard errors up to")
    assert_agrees(reader, evidence)
    mean, sd = map(float, reader.node("x").locator(".value span").text_content().split("±"))
    truth = mixed.query("x", evidence)
    assert (mean, sd) == pytest.approx((truth.mean, truth.sd), abs=0.1)


@pytest.fixture(scope="module")
def bent():
    """A curve, a product, a varying spread, a shape, and a gate with a spike and a skip."""
    x, arch, skipped = Axis(1, (-2, 0, 1, 2)), [4, 0, 1, 3], Axis(0, (0, 5), can_skip=True)
    product = Term([Axis(0), x], np.outer([1, -0.5], arch)[..., None])
    gate = Sum([Term([Axis(0)], [[0, -1, 0], [-1, 1, 0]]), Term([x], np.outer(arch, [0, 0, 0.4]))])
    tables = [
        [[0.6, 0.4]],
        Measurement(Sum.linear(0), Sum.linear(0), shape=Warp([-1, 0, 3], [-2, 0, 2])),
        Measurement(Sum([product]), Sum([Term([x], [[-1], [-0.5], [0], [0.2]])])),
        Measurement(
            Sum.linear(0, 0, 0.3),
            Sum.linear(-0.5),
            Warp([1, 2, 6], [-1, 0, 1]),
            gate=Gate([0, math.inf], Softmax(gate)),
        ),
        Softmax(
            Sum(
                [
                    Term(
                        [skipped, x],
                        np.multiply.outer([[0], [1], [-1]], arch)[:, 0, :, None] * [0, 1],
                    )
                ]
            )
        ),
    ]
    states = [["f", "m"], [], [], [], ["no", "yes"]]
    parents = [[], [], [0, 1], [0, 1], [3, 1]]
    return Network(["sex", "x", "y", "dose", "ill"], states, parents, tables)


@pytest.mark.parametrize(
    "evidence",
    [{}, {"y": 2.5}, {"dose": 0, "ill": "yes"}, {"dose": 4, "y": -1}],
    ids=str,
)
def test_every_part_of_a_distribution_gives_pythons_numbers(reader, bent, evidence):
    reader.open(bent)
    reader.give(evidence)
    assert_agrees(reader, evidence)


def test_a_skipped_measurement_can_be_given(reader, bent):
    reader.open(bent)
    reader.give({"dose": math.inf})
    assert reader.texts(".chip") == ["dose = not applicable\xd7"]
    rows = bent.sample(200_000, seed=1)
    men = rows.codes[rows.numbers(3) == math.inf, 0].mean()
    assert reader.bars("sex")[1] == pytest.approx(men, abs=0.015)


def test_a_network_of_version_2_gives_pythons_numbers(reader):
    reader.open(Network.read(Path(__file__).parents[1] / "formats/regressions_v2.json"))
    reader.give(evidence := {"bills": 700, "y": 3})
    assert_agrees(reader, evidence)
    assert "income is far from the usual" in reader.give({"income": 1e6})


@pytest.mark.parametrize(("rarity", "sd", "seen"), [(0.1, 1, 16), (1e-4, 5, 9)])
def test_the_error_covers_the_miss_under_far_evidence(reader, rarity, sd, seen):
    by_kind = [Sum([Term([Axis(0)], [[0], [rare]])]) for rare in (1, math.log(sd))]
    tables = [
        [[1 - rarity, rarity]],
        Measurement(*by_kind),
        Measurement(Sum.linear(0, 1), Sum.linear(math.log(0.7))),
    ]
    reader.open(Network(["kind", "x", "seen"], [["usual", "rare"], [], []], [[], [0], [1]], tables))
    reader.give({"seen": seen})
    x, answer = np.linspace(-30, 30, 6001), reader.answers()["x"]
    prior = (1 - rarity) * stats.norm.pdf(x) + rarity * stats.norm.pdf(x, 1, sd)
    truth = np.average(x, weights=prior * stats.norm.pdf(seen, x, 0.7))
    assert abs(answer["mean"] - truth) < 4 * answer["error"] < 0.1


def test_far_evidence_at_the_end_of_a_chain_is_reached_or_said_not_to_be(reader):
    steps = [Measurement(Sum.linear(0, *[1][:at]), Sum.linear(0)) for at in range(8)]
    reader.open(Network("abcdefgh", [[]] * 8, [[], *([at] for at in range(7))], steps))
    reader.give({"h": 80})
    for at, answer in enumerate(reader.answers().values(), 1):
        assert abs(answer["mean"] - 10 * at) < 5 * answer["error"] < 0.2
    assert "may be far off" in reader.give({"h": 1e12})


def test_sampling_is_seeded_and_odd_values_are_pointed_out(reader, mixed):
    reader.open(mixed)
    first = reader.answers()
    reader.open(mixed)
    assert reader.answers() == first
    assert "outside" not in reader.give({"x": 17})
    assert "x is outside the data, which has" in reader.give({"x": 22})
    assert reader.texts(".chip.doubted") == ["x = 22\xd7"]


def test_a_typed_number_is_read_or_plainly_refused(reader):
    reader.open(Network(["spent"], [[]], [[]], [Measurement(Sum.linear(0), Sum.linear(9))]))
    for text, read in [("3,200", "3200"), ("+1,234,567.5", "1234567.5"), (" .5e1", "5")]:
        reader.give({"spent": text})
        assert reader.texts(".chip") == [f"spent = {read}\xd7"]
    for text in ["1,5", "0,125", "3.200,5", "0x10", "12 kg", "1e999"]:
        reader.give({"spent": text})
        assert reader.texts(".chip") == []
        assert reader.node("spent").locator(".value:has(:invalid)").inner_text() == "not a number"


def test_a_mean_has_the_digits_that_its_error_allows(reader):
    noise = np.random.default_rng(1).normal(size=500)
    reader.open(Network.fit({"age": 30 + 14 * (noise - noise.mean()) / noise.std()}, [[]], "bic"))
    (text,) = reader.texts(".node .value span")
    assert re.fullmatch(r"(29\.[89]|30\.[01])\d \xb1 14", text)
    assert reader.page.evaluate("meanText({mean: 30, sd: 14, error: 0.06})") == "30.00"


def test_weights_and_a_bootstrap_are_said_and_the_counts_are_weighted(reader):
    """Unweighted, the two are independent."""
    columns = {"a": ["no", "yes"] * 200, "b": ["no", "no", "yes", "yes"] * 100}
    problem = StructureLearning(Table.read(columns | {"w": [3, 1, 1, 3] * 100}, weights="w"))
    network = bootstrap(problem, 3, seed=1, workers=1).annotate(problem.network(((), (0,))))
    network.save(path := reader.path.with_suffix(".json"))
    reader.open(Network.read(path))
    facts = dict(zip(reader.texts("#about dt"), reader.texts("#about dd"), strict=True))
    assert "worth 320" in facts["weights"]
    assert facts["confidence"] == "from a bootstrap of 3 resamples"
    assert "Weighted rows" in reader.open_edge("a", "b")
    assert reader.texts(".counts td") == ["no", "15075%", "5025%", "yes", "5025%", "15075%"]


def test_the_table_of_edges_is_searched_and_sorted_by_effect(reader):
    rows = [[[0.5, 0.5], [0.5 - change, 0.5 + change]] for change in (0.1, -0.4, 0.25)]
    names = ["Dose", "Sleep", "Pain", "Sleepiness"]
    reader.open(Network(names, [["no", "yes"]] * 4, [[], [0], [0], [0]], [[[0.5, 0.5]], *rows]))
    children = reader.page.locator("#edges tbody tr:visible td:nth-child(2)")
    reader.page.get_by_role("button", name="Effect", exact=True).click()
    assert children.all_text_contents() == ["Pain", "Sleepiness", "Sleep"]
    reader.page.fill("#search", "sleep DOSE")
    assert children.all_text_contents() == ["Sleepiness", "Sleep"]
    assert reader.texts("#found") == ["2 of 3 edges"]


def long_chain(count):
    """Columns would make it a ribbon. Its last variable has too many states for one line."""
    states = [list("abcdef")] * (count - 1) + [[f"state {at}" for at in range(40)]]
    tables = [np.full((6 if at else 1, len(own)), 1 / len(own)) for at, own in enumerate(states)]
    parents = [[], *([at] for at in range(count - 1))]
    return Network([f"v{at}" for at in range(count)], states, parents, tables)


def test_fifteen_variables_open_with_their_probabilities_on_a_laptop(reader):
    reader.open(long_chain(15))
    assert reader.page.locator(".node .marginal:visible").count() == 15
    assert reader.page.locator(".state").first.bounding_box()["height"] > 13


def test_on_a_phone_an_opened_edge_is_in_view_and_rows_suit_a_finger(reader):
    reader.page.set_viewport_size({"width": 390, "height": 750})
    reader.open(long_chain(15))
    reader.find("v3")
    assert reader.page.locator("#panel .state").first.bounding_box()["height"] > 30
    reader.open_edge("v3", "v4")
    assert 0 < reader.page.locator("#chosen h3").bounding_box()["y"] < 450
    assert reader.page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize("count", [3, 30])
def test_a_printed_page_fits_the_paper_and_shows_the_probabilities(reader, count):
    reader.open(long_chain(count))
    reader.page.click("#zoom-in", click_count=3)
    zoom = reader.page.evaluate("scale")
    reader.page.set_viewport_size({"width": 700, "height": 1000})
    reader.page.emulate_media(media="print")
    reader.page.wait_for_function("() => screenScale !== null")
    assert reader.page.evaluate("document.documentElement.scrollWidth") == 700
    assert reader.page.locator(".node .marginal:visible").count() == count
    assert reader.page.locator(".state:visible").first.bounding_box()["height"] > 14
    assert reader.page.locator(".controls button:visible, input:visible").count() == 0
    reader.page.emulate_media(media="screen")
    reader.page.wait_for_function(f"() => scale === {zoom}")


def test_an_effect_holds_the_other_parents_fixed_beside_the_plain_counts(reader):
    """Simpson's paradox: the treatment helps in each group, and the treated do worse."""
    rows = {(0, 0): (20, 80), (0, 1): (1, 9), (1, 0): (8, 2), (1, 1): (70, 30)}
    codes = [(*given, at) for given, row in rows.items() for at in (0, 1) for _ in range(row[at])]
    table = Table(["severe", "treated", "cured"], [["no", "yes"]] * 3, codes)
    reader.open(Network.fit(table, [[], [0], [0, 1]], "bic", equivalent_sample_size=1e-6))
    text = reader.open_edge("treated", "cured")
    assert "+\u200910 pts" in text
    assert re.search("treated goes from no to yes, the chance that cured is yes rises", text)
    assert reader.texts(".counts td") == ["no", "2825%", "8275%", "yes", "7165%", "3935%"]
    assert "\N{MINUS SIGN}\u200960 pts" in reader.open_edge("severe", "cured")


def test_a_measurements_effect_is_in_its_own_units(reader):
    tables = [[[0.5, 0.5]], Measurement(Sum([Term([Axis(0)], [[100], [75]])]), Sum.linear(1))]
    reader.open(Network(["drug", "pulse"], [["no", "yes"], []], [[], [0]], tables))
    assert "the mean of pulse falls from 100.0 to 75.0" in reader.open_edge("drug", "pulse")


def test_a_mostly_blank_column_is_marked(reader):
    labels = ["no", "yes"] * 20
    reader.open(
        Network.fit({"a": labels, "b": labels, "c": labels[:10] + [None] * 30}, [[], [0], [1]])
    )
    assert reader.texts(".sparse .name") == ["c"]


def test_the_slider_hides_unsure_edges_and_shows_likely_ones(reader):
    chain = Network.fit(example_table(100), [[], [0], [1], *[[]] * 10])
    likely = Edge(chain.names[0], chain.names[2], "arbitrary", None, 0.3, 0.5)
    findings = attrs.evolve(chain.findings, likely_edges=(likely,))
    parts = chain.names, chain.states, chain.parents, chain.distributions
    reader.open(Network(*parts, findings=findings, confidences=((1, 0.5), (0.4, 0.5))))
    for threshold, shown in [(50, ["0 1", "1 2"]), (65, ["0 1"]), (30, ["0 1", "1 2", "0 2"])]:
        reader.page.fill("#threshold", str(threshold))
        lines = reader.page.locator(".edge:not(.hidden)").all()
        assert [line.get_attribute("data-edge") for line in lines] == shown
    assert reader.texts("#shown") == ["all 2 edges, 1 likely ≥ 30%"]


def test_the_source_seed_score_and_constraints_are_shown(reader, tmp_path):
    example_table(200).write(path := tmp_path / "customers.csv")
    rules = {"required": [("Usage", "Bill")], "forbidden": [("Leaves", "Area")], "max_parents": 2}
    reader.open(network := learn(path, seed=7, generations=2, **rules))
    facts = dict(zip(reader.texts("#about dt"), reader.texts("#about dd"), strict=True))
    assert f"{network.findings.score:,.2f}" in facts.pop("score")
    assert facts == {
        "source": "customers.csv, 200 rows",
        "graph": "learned from the data",
        "seed": "7",
        "required": "Usage → Bill",
        "forbidden": "Leaves → Area",
        "parents": "at most 2",
    }


@pytest.mark.parametrize("table", [UnknownTable("b", "no rows"), [[0.5, 0.5]] * 2])
def test_a_table_that_is_unknown_or_too_large_leaves_the_rest(reader, monkeypatch, table):
    monkeypatch.setattr(script_data, "MAX_CELLS_IN_ALL", 5)
    tables = [[[0.25, 0.75]], table, [[1]] * 2]
    network = Network("abc", [["no", "yes"], ["no", "yes"], ["only"]], [[], [0], [1]], tables)
    assert reader.open(network) == "Exact. No probabilities for 2 variables."
    assert reader.bars("a") == pytest.approx([0.25, 0.75])
    assert reader.page.locator(".edge").count() == 2


def test_the_users_text_stays_text(reader):
    states = ["<b>no</b>", "</script>"]
    table = Table(NAMES, [states] * 8, [[row % 2] * 8 for row in range(8)])
    reader.open(Network.fit(table, [[], *[[child] for child in range(7)]], "bic"))
    assert reader.texts(".node .name") == reader.texts("#tables h3") == NAMES
    reader.give({NAMES[1]: states[1]})
    assert set(reader.texts(".node:not(.faded) .name")) == set(NAMES[:3])
    assert f"{NAMES[0]} goes from {states[0]} to {states[1]}" in reader.open_edge(*NAMES[:2])
    assert reader.texts(".counts th") == [NAMES[0], *states]
    assert reader.page.locator("script").count() == 3
    assert "no" not in reader.texts("b")

    reader.page.click("#edges th button")
    parents = reader.texts("#edges td:first-child")
    assert parents.index("__proto__") < parents.index("$x$") < parents.index("a\\")
