import csv
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from problems.bayesnet import Network, TableWarning, learn
from problems.cli import main

ROWS = 400
EDGES = {
    ("price[t-1]", "price"),
    ("sales[t-1]", "sales"),
    ("price[t-2]", "sales"),
    ("sales", "stock"),
    ("price[t-1]", "mood"),
}


def autoregression(shocks, slope):
    return lfilter([1], [1, -slope], shocks)


def unrelated(kind, seed):
    rng, ticks = np.random.default_rng(seed), np.arange(ROWS)
    shocks, sizes = rng.normal(size=(6, ROWS)), rng.uniform(1, 3, (6, 1))
    series = {
        "walks": shocks.cumsum(axis=1),
        "autoregressions": autoregression(shocks, 0.9),
        "trends": shocks + sizes * ticks / 100,
        "seasons": shocks + sizes * np.sin(2 * np.pi * ticks / 17.3 + sizes),
    }
    return pd.DataFrame(series[kind].T, columns=[*"abcdef"])


@pytest.fixture(scope="module")
def shop():
    shocks, days = np.random.default_rng(0).normal(size=(4, ROWS)), np.arange(ROWS)
    price = autoregression(shocks[0], 0.7)
    sales = autoregression(shocks[1] + 0.8 * np.roll(price, 2) + 4 * (days % 7 == 5), 0.5)
    return pd.DataFrame(
        {
            "day": pd.date_range("2020-01-01", periods=ROWS),
            "price": price,
            "sales": sales,
            "stock": 0.8 * sales + shocks[2] + days / 50,
            "mood": np.where(np.roll(price, 1) + shocks[3] / 2 > 0, "bad", "good"),
        }
    )


@pytest.fixture(scope="module")
def network(shop):
    return learn(shop, time="day", seed=1)


@pytest.mark.parametrize("options", [{}, {"time": True}])
@pytest.mark.parametrize("kind", ["walks", "autoregressions", "trends", "seasons"])
def test_unrelated_series_get_no_edge(kind, options):
    edges = learn(unrelated(kind, 0), seed=1, **options).edges
    assert [edge for edge in edges if edge[0][0] != edge[1]] == []


def test_related_series_keep_their_edge_and_the_notice_points_to_time():
    frame = unrelated("walks", 1)
    frame["b"] += frame["a"]
    with pytest.warns(TableWarning, match="neighbours.*time="):
        assert {*map(frozenset, learn(frame, seed=1).edges)} == {frozenset("ab")}


@pytest.mark.parametrize("keys", [[], ["x"], ["y"], ["group"], ["group", "y"]])
def test_a_sorted_table_has_the_network_of_the_shuffled_one(keys):
    rng = np.random.default_rng(0)
    group, (x, y, z) = rng.integers(3, size=ROWS), rng.normal(size=(3, ROWS))
    frame = pd.DataFrame(
        {"group": group, "x": x + group, "y": y + (x + group) ** 2, "z": z + x / 3}
    )
    with warnings.catch_warnings(action="error", category=TableWarning):
        found = learn(frame.sort_values(keys), seed=1)
    assert found.findings.score == pytest.approx(learn(frame, seed=1).findings.score)


def test_the_lags_are_found_beside_a_season_and_a_trend(network):
    assert set(network.edges) == EDGES
    assert {("[season 7]", "sales"), ("[trend]", "stock")} <= {*network.named_arcs}
    assert network.variables == ("price", "sales", "stock", "mood")
    for edge in network.edge_details:
        assert edge.confidence > 0.9
        assert edge.direction == ("supported" if edge.parent == "sales" else "imposed")


def test_shuffled_rows_with_gaps_and_blanks_give_the_same_edges(shop):
    rows = shop.sample(frac=0.97, random_state=0)
    rows["price"] = rows["price"].mask(np.arange(len(rows)) < 20)
    assert set(learn(rows, time="day", seed=1).edges) == EDGES


def test_a_curved_lag_is_found():
    x, noise = np.random.default_rng(0).normal(size=(2, ROWS))
    found = learn({"x": x, "y": np.roll(x, 3) ** 2 + noise}, time=True, seed=1)
    assert found.edges == [("x[t-3]", "y")]


def test_experiments_in_time_leave_their_rows_out_of_a_family():
    x, y = np.random.default_rng(0).normal(size=(2, ROWS))
    is_set = np.arange(ROWS) % 100 < 50
    y = np.where(is_set, y, y + 2 * np.roll(x, 1))
    data = {"x": x, "y": y, "target": np.where(is_set, "y", "")}
    found = learn(data, time=True, interventions="target", seed=1)
    assert found.query("y", {"x[t-1]": 1}).mean == pytest.approx(2, abs=0.25)


def test_constraints_hold_for_the_lags(shop):
    rules = {"forbidden": [("price", "sales")], "required": [("mood[t-1]", "stock")]}
    edges = learn(shop, time="day", seed=1, **rules).edges
    assert ("mood[t-1]", "stock") in edges
    assert not any(parent.startswith("price") and child == "sales" for parent, child in edges)
    with pytest.raises(ValueError, match="into the past"):
        learn(shop, time="day", required=[("sales", "price[t-1]")])


def test_a_panel_has_one_network_and_a_forecast_for_each_subject():
    rng = np.random.default_rng(0)
    size, (x, noise) = rng.normal(size=(60, 1)), rng.normal(size=(2, 60, 10))
    columns = {"who": np.arange(60)[:, None], "year": np.arange(2000, 2010), "size": size, "x": x}
    columns["y"] = size + np.roll(x, 1, axis=1) + noise / 2
    frame = pd.DataFrame({k: np.broadcast_to(v, x.shape).ravel() for k, v in columns.items()})
    found = learn(frame, time="year", subject="who", seed=1)
    assert set(found.edges) == {("size", "y"), ("x[t-1]", "y")}
    ahead = pd.DataFrame(found.forecast(frame, 2))
    assert ahead[["who", "year"]][:3].to_numpy().tolist() == [[0, 2010], [0, 2011], [1, 2010]]
    assert ahead["y"][::2].to_numpy() == pytest.approx(size[:, 0] + x[:, -1], abs=0.3)


@pytest.mark.parametrize("shops", [3, 30])
def test_a_series_that_subjects_share_counts_once(shops):
    rng, days = np.random.default_rng(shops), 200
    weather, news = autoregression(rng.normal(size=days), 0.7), rng.normal(size=(3, days))
    common = {"day": range(days), "weather": weather, **dict(zip("abc", news, strict=True))}
    panel = pd.concat(
        pd.DataFrame(common).assign(shop=shop, sales=np.roll(weather, 1) + rng.normal(size=days))
        for shop in range(shops)
    )
    network = learn(panel, time="day", subject="shop", seed=1)
    assert set(network.edges) == {("weather[t-1]", "weather"), ("weather[t-1]", "sales")}
    assert network.timeline.lags == 1


@pytest.mark.parametrize(("subjects", "steps"), [(3, 400), (20, 60), (200, 12)])
def test_subjects_that_differ_in_level_have_the_edges_of_one(subjects, steps):
    rng = np.random.default_rng(subjects)
    a, b, c = rng.normal(size=(3, subjects, steps)) + 3 * rng.normal(size=(3, subjects, 1))
    b += 0.6 * np.roll(a, 1, axis=1)
    panel = pd.DataFrame({"a": a.ravel(), "b": b.ravel(), "c": c.ravel()})
    panel["who"] = np.arange(subjects).repeat(steps)
    network = learn(panel, time=True, subject="who", seed=1)
    assert [edge for edge in network.edges if edge[0][0] != edge[1]] == [("a[t-1]", "b")]
    newcomer = panel[panel["who"] == 0].assign(who=-1)
    assert network.forecast(newcomer, 20)["c"][-1] == pytest.approx(c[0].mean(), abs=0.6)


def test_a_trend_in_a_panel_of_few_waves_makes_no_edge():
    rng, wave = np.random.default_rng(1), np.tile(np.arange(6), 300)
    a, b, c = wave + rng.normal(size=(3, len(wave)))
    panel = {"who": np.arange(300).repeat(6), "wave": wave, "a": a, "b": b, "c": c + 0.3 * b}
    network = learn(panel, time="wave", subject="who", seed=1)
    assert list(map(set, network.edges)) == [{"b", "c"}]


def test_a_forecast_agrees_with_the_autoregression():
    x = np.append(autoregression(np.random.default_rng(0).normal(size=3000), 0.8), 3)
    ahead = learn({"x": x}, time=True, seed=1).forecast({"x": x}, 5)
    steps = np.array(ahead["step"])
    assert ahead["x"] == pytest.approx(3 * 0.8**steps, abs=0.25)
    widths = 2 * 1.645 * np.sqrt((1 - 0.64**steps) / 0.36)
    assert np.subtract(ahead["x high"], ahead["x low"]) == pytest.approx(widths, rel=0.08)


def test_a_forecast_allows_for_the_error_of_a_fitted_trend():
    series = {"y": np.arange(30) + np.random.default_rng(1).normal(size=30)}
    ahead = learn(series, time=True, seed=1).forecast(series, 15, effort=10)
    widths = np.subtract(ahead["y high"], ahead["y low"])
    assert 1.05 < widths[-1] / widths[0] < 1.3


def test_a_forecast_has_dates_probabilities_and_the_season(network, shop):
    ahead = pd.DataFrame(network.forecast(shop, 7)).set_index("day")
    assert ahead.index[0] == "2021-02-04"
    assert ahead["sales"].idxmax() == "2021-02-08"
    assert (ahead["mood=bad"] + ahead["mood=good"]).tolist() == pytest.approx([1] * 7)


def test_a_forecast_draws_a_blank_in_the_last_row(network, shop):
    blank = shop.assign(price=shop["price"].mask(shop.index == ROWS - 1))
    full, part = (network.forecast(rows) for rows in (shop, blank))
    widths = [each["price high"][0] - each["price low"][0] for each in (full, part)]
    assert widths[1] / widths[0] == pytest.approx(np.hypot(1, 0.7), rel=0.1)


def test_rows_are_predicted_and_checked_with_their_own_lags(network, shop):
    assert np.corrcoef(network.predict("sales", shop), shop["sales"])[0, 1] > 0.9
    assert [fit.variable for fit in network.check(shop).variables] == [*network.variables]


def test_what_needs_a_joint_distribution_is_refused(network, shop):
    assert network.query("price", {"price[t-1]": 2}).mean == pytest.approx(1.4, abs=0.2)
    with pytest.raises(ValueError, match=re.escape("give 'price[t-1]' too")):
        network.query("price")
    for refused in lambda: network.sample(5), lambda: network.impute(shop), network.tabulated:
        with pytest.raises(ValueError, match="a dynamic network cannot"):
            refused()
    with pytest.raises(ValueError, match="time="):
        Network.random(3, seed=1).forecast(shop)


def test_a_saved_network_forecasts_the_same(network, shop, tmp_path):
    network.save(tmp_path / "net.json")
    read = Network.read(tmp_path / "net.json")
    assert read.edge_details == network.edge_details
    assert read.forecast(shop, 3) == network.forecast(shop, 3)


@pytest.mark.parametrize("name", ["net.svg", "net.html"])
def test_a_picture_has_a_box_for_each_variable_and_lags_on_its_lines(network, tmp_path, name):
    network.save(tmp_path / name)
    text = (tmp_path / name).read_text()
    assert (text.count('class="node"'), text.count('class="edge"')) == (4, 3)
    assert sorted(re.findall(r'paint-order="stroke">(.*?)<', text)) == ["0", "1", "2"]
    assert ">own lag 1<" in text
    assert ">season of 7<" in text


def test_feedback_is_drawn_as_two_arrows(tmp_path):
    shocks = np.random.default_rng(0).normal(size=(ROWS, 2))
    for row in range(1, ROWS):
        shocks[row] += 0.6 * shocks[row - 1, ::-1]
    found = learn(shocks, time=True, seed=1)
    assert found.save(tmp_path / "net.png") == found.save(tmp_path / "net.svg") == []
    text = (tmp_path / "net.svg").read_text()
    assert len(set(re.findall(r'class="edge".*<polygon points="([\d., ]+)"', text))) == 2


def test_the_commands_learn_and_forecast(network, shop, tmp_path, capsys):
    table, net, out = (str(tmp_path / name) for name in ("shop.csv", "net.json", "ahead.csv"))
    shop.to_csv(table, index=False, date_format="%d/%m/%Y")
    assert main(["learn", table, "--time", "day", "--seed", "1", "--out", net]) == 0
    assert "price[t-2] => sales" in capsys.readouterr().out
    assert main(["forecast", net, table, "--steps", "2", "--out", out]) == 0
    rows = list(csv.DictReader((tmp_path / "ahead.csv").read_text("utf-8-sig").splitlines()))
    assert [float(row["sales"]) for row in rows] == pytest.approx(
        network.forecast(shop, 2)["sales"]
    )
