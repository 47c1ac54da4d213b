import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from problems.bayesnet import Network, Table, compare, example_network
from problems.bayesnet.files import WRITTEN
from problems.bayesnet.formats.json_file import from_json, to_json

STORED = Path(__file__).with_name("network_v2.json")


def fitted(names="abcde", states=("no", "yes")):
    """A table, lines that differ by state, a warp, a softmax and a spike."""
    rng = np.random.default_rng(1)
    group, noise = rng.integers(2, size=600), rng.normal(size=(3, 600))
    x = (10 + 2 * group + (1 + 2 * group) * noise[0]).round(1)
    labels = np.array(states)
    columns = [labels[group], x, np.exp(x / 3 + noise[1] / 2), labels[(x + noise[2] > 11) * 1]]
    columns.append(rng.poisson(40, 600) * (rng.random(600) < 0.2 + 0.5 * group))
    table = Table.read(dict(zip(names, columns, strict=True)))
    return Network.fit(table, [[], [0], [1], [1], [0, 2]], "sparse")


def text_of(page):
    return " ".join(re.sub("<[^>]*>", " ", page).split())


def test_json_loses_nothing():
    network = fitted()
    text = to_json(network)
    again = from_json(text)
    assert all(word in text for word in ('"version": 3', "gate", "log_odds", "scores", "knots"))
    assert (again, again.findings, to_json(again)) == (network, network.findings, text)
    assert again.sample(20, seed=1) == network.sample(20, seed=1)


def test_tables_alone_are_still_version_1():
    assert json.loads(to_json(example_network()))["version"] == 1


def test_a_stored_version_2_file_opens():
    network = Network.read(STORED)
    wanted = 3 * math.log(0.5) + stats.norm(178, 7).logpdf(180) + stats.norm.logpdf(0.5)
    row = {"sex": "m", "height": 180, "tall": "yes", "spent": 61}
    assert network.log_likelihood(row) == pytest.approx(wanted + math.log(1 / 100))
    assert network.predict("height", {"sex": "f", "tall": None}) == pytest.approx([165])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"sd": 6', '"sd": 0', "'height': .* an sd above 0"),
        ('"sd": 6', '"sd": NaN', "'height': .* an sd above 0"),
        ("[165, 0, 13]", "[165, 0]", "'height'.* (3 coefficients|finite numbers)"),
        ("[165, 0, 13]", "[165, null, 1]", "'height'.* (3 coefficients|finite numbers)"),
        ("[165, 0, 13]", "165", "'height'.* (3 coefficients|finite numbers)"),
        ('{"sex": "m"}', '{"sex": "x"}', "'sex' is not a parent with the state 'x'"),
        ('["number"]', '["states"]', "'tall': there must be 1 coefficients"),
        ('["number"]', '["log"]', "'tall': 'log' is neither"),
        ('["number"]', "[]", "'tall': there must be one term for each parent"),
        ('["no", "yes"]', '["no"]', "'tall' must have 1 finite numbers"),
        ('"height", "states": []', '"height", "states": ["a"]', "'height' must be that of a categ"),
        ('["f", "m"]', '"fm"', "states of 'sex' must be a list"),
        ("[1, 11, 111]", "[1, 1, 111]", "'spent': .* strictly increasing"),
        ('"decimals": 1', '"decimals": 99', "'height': .* from 0 to 6 decimals"),
        ('"ceiling": 500', '"ceiling": 0', "'spent' must have .* the floor no higher"),
        ('"value": 0', '"value": Infinity', "'spent': a spike must be at a finite"),
        ('"lines"', '"rows"', "no entry for 'lines'"),
    ],
)
def test_a_damaged_distribution_is_refused(old, new, message):
    assert old in STORED.read_text()
    with pytest.raises(ValueError, match=message):
        from_json(STORED.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda own: own["mean"].clear(), "one term or more"),
        (lambda own: own["mean"][1]["table"].pop(), "finite numbers, of shape"),
        (lambda own: own["mean"][1]["axes"][0].update(parent="e"), "'e' is not a parent"),
        (lambda own: own["mean"][1]["axes"][0]["knots"].reverse(), "rising knots"),
        (lambda own: own["mean"][1]["axes"][0].pop("knots"), "knots on each axis"),
        (lambda own: own["mean"][1].update(axes=own["mean"][1]["axes"] * 2), "a parent twice"),
        (lambda own: own.update(step=-1), "a finite step"),
        (lambda own: own.update(heaps=[[2, 2], [3, 1]]), "which never fall"),
        (lambda own: own.update(heaps=[[1, 1], [3]]), "pairs of finite numbers"),
        (lambda own: own.update(data_range=[2, 1]), "the range of its data"),
        (lambda own: own.update(gate={"values": [0], "log_odds": own["mean"]}), "of shape"),
    ],
)
def test_damaged_terms_are_refused(damage, message):
    document = json.loads(to_json(fitted()))
    damage(document["variables"][2]["measurement"])
    with pytest.raises(ValueError, match=f"'c'.*{message}"):
        from_json(json.dumps(document))


def test_bif_holds_the_tabulated_network_and_says_so(tmp_path):
    network = fitted()
    notices = network.save(tmp_path / "net.bif")
    assert notices[0].startswith("cut 3 measurements into at most 8 intervals")
    assert Network.read(tmp_path / "net.bif") == network.tabulated()
    assert compare(tmp_path / "net.bif", network).shd == 0


def test_tabulated_families_agree_with_a_binned_sample():
    network = fitted()
    tabulated = network.tabulated()
    binned = Table.read(network.sample(50_000, seed=1), like=tabulated)
    counted = Network.fit(binned, network.parents, "bic")
    assert tabulated.states[4][0] == "(-inf, 0]"
    for child, family in enumerate(network.parents):
        shape = [tabulated.sizes[parent] for parent in family]
        rows = np.ravel_multi_index(binned.codes[:, family].T, shape) if family else [0]
        assert abs(tabulated.tables[child] - counted.tables[child])[rows].mean() < 0.006


def test_large_families_get_fewer_intervals_and_vast_ones_are_refused():
    table = Table.of_numbers(map(str, range(30)), np.random.default_rng(1).normal(size=(100, 30)))
    sizes = Network.fit(table, [*[[]] * 29, range(8)]).tabulated().sizes
    assert sizes == (*[3] * 8, *[8] * 21, 3)
    with pytest.raises(ValueError, match="table of '29' would have over"):
        Network.fit(table, [*[[]] * 29, range(29)]).tabulated()


def test_pgmpy_gets_the_tabulated_network_with_a_warning():
    pytest.importorskip("pgmpy")
    network = fitted()
    with pytest.warns(UserWarning, match="cut 3 measurements"):
        model = network.to_pgmpy()
    assert model.check_model()
    assert pytest.approx(network.tabulated().tables[2]) == model.get_cpds("c").get_values().T


@pytest.mark.parametrize("extension", WRITTEN)
def test_every_format_takes_measurements_and_repeats_exactly(tmp_path, extension):
    paths = [tmp_path / f"{name}{extension}" for name in "ab"]
    for path in paths:
        fitted().save(path)
    assert paths[0].read_bytes() == paths[1].read_bytes() != b""


def test_the_report_shows_equations_and_effects(tmp_path):
    Network.read(STORED).save(tmp_path / "net.html")
    text = text_of((tmp_path / "net.html").read_text(encoding="utf-8"))
    assert "Where sex is f : mean = 165 standard deviation 6" in text
    assert "Where sex is m : mean = 178 standard deviation 7" in text
    height, _, tall = text.split("height no yes ")[1].split()[6:9]
    assert float(tall) == pytest.approx(1 / (1 + math.exp(90 - float(height) / 2)), abs=0.01)
    assert "exactly 0 low (10%) median high (90%) 0.500 1 11 139.2" in text


def test_the_users_text_stays_text_beside_measurements(tmp_path):
    network = fitted([f"<i>{name}" for name in "abcde"], ("<i>no", "<i>yes"))
    network.save(tmp_path / "net.html")
    for page in ((tmp_path / "net.html").read_text(encoding="utf-8"), network._repr_html_()):
        assert "<i>" not in page
        assert "&lt;i&gt;b" in page
    assert network.to_networkx().nodes["<i>b"]["states"] == ()
    assert "<i>a" in network.describe()
