"""Grids, fixed targets, corrected tests and traced arcs, with their figures."""

import itertools
import re
from pathlib import Path
from types import SimpleNamespace

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import edakit as ek
from edakit.study import Case, Results, Study, grid, instances, plots
from edakit.study.analysis.comparisons import adjusted
from edakit.study.saved.store import MemoryStore
from problems.benchmarks import HIFF, OneMax, Trap


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grid")
    rates = grid("pbil", learning_rate=np.array([0.1, 0.3]), population=[20, 40])
    study = Study(instances(OneMax, [10, 20]), rates | {"umda": ek.umda(population=30)}, 3, 900)
    assert study.run(folder, workers=1).rows == Results.open(folder).rows
    return Results.open(folder)


def test_a_grids_settings_are_columns(tuned):
    (row,) = tuned.where(learning_rate=0.3, population=40, size=20, seed=2).rows
    alone = ek.optimize(OneMax(20), ek.pbil(0.3, population=40), evaluations=900, target=20, seed=2)
    assert row["algorithm"] == "pbil learning_rate=0.3, population=40"
    assert (row["grid"], row["evaluations"]) == ("pbil", alone.evaluations)
    assert list(tuned.groups("learning_rate")) == [0.1, 0.3, None]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "a setting to vary"),
        ({"population": 5}, r"write population=\[5\]"),
        ({"population": [5, 5]}, "twice"),
        ({"selection": [ek.Truncation()]}, "need labels"),
        ({"seed": [1]}, "already have a column 'seed'"),
        ({"population": range(1, 2000), "selected": range(1, 2000)}, "at most 1,000,000"),
    ],
)
def test_a_bad_grid_is_refused(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        grid(ek.umda, **settings)


def test_a_settings_figure_has_a_line_for_each_other_setting(tuned):
    runs = tuned.where(size=10)
    (axes,) = plots.setting(runs, "learning_rate").axes
    labels = {text.get_text() for text in axes.get_legend().texts}
    assert labels == {"pbil population=20", "pbil population=40", "umda"}
    expected = [row["expected_running_time"] for row in runs.where(population=20).summary()]
    np.testing.assert_allclose(axes.containers[0].lines[0].get_ydata().astype(float), expected)
    with pytest.raises(ValueError, match="there are 2: choose"):
        plots.setting(tuned, "learning_rate")


def test_the_scaling_figure_draws_the_fit_and_names_its_exponent(tuned):
    runs = tuned.where(algorithm="umda")
    (fit,), (axes,) = runs.scaling(), plots.scaling(runs).axes
    assert f"exponent {fit['exponent']:.2f} [" in axes.get_legend().texts[0].get_text()
    sizes, costs = axes.lines[-1].get_data()
    np.testing.assert_allclose(costs, [row["expected_running_time"] for row in runs.summary()])
    assert list(sizes) == [10, 20]


@pytest.mark.parametrize("sign", [1, -1])
def test_hitting_times_are_those_of_single_evaluations(sign):
    space, direction = ek.Binary(16), "max" if sign > 0 else "min"
    algorithm, targets, times = ek.umda(population=25), [10, 13, 15, 17], []
    for seed in (1, 2, 3):
        log = []
        logging = ek.FunctionProblem(
            lambda x, log=log: log.append(x.sum()) or sign * x.sum(), space, direction
        )
        ek.optimize(logging, algorithm, evaluations=75, seed=seed, noisy=False)
        times.append([1 + np.argmax(np.r_[log, 99] >= target) for target in targets])
    times = np.where(np.array(times) > 75, np.inf, times)
    problem = ek.FunctionProblem(lambda x: sign * x.sum(), space, direction)
    results = Study({"p": problem}, {"a": algorithm}, 3, 75).run(workers=1)

    signed = [sign * target for target in targets]
    with np.errstate(divide="ignore"):
        expected = np.minimum(times, 75).sum(axis=0) / np.isfinite(times).sum(axis=0)
    assert [row["expected_running_time"] for row in results.fixed_target(signed)] == list(expected)
    shares = [row["share"] for row in results.ecdf(iter(signed), range(1, 80))]
    assert shares == pytest.approx([np.mean(times <= budget) for budget in range(1, 80)])
    assert plots.ecdf(results, targets=signed).axes[0].lines[0].get_ydata()[-1] == shares[-1]
    curve = plots.fixed_target(results).axes[0]
    assert curve.xaxis_inverted() == (sign < 0)
    assert max(sign * curve.lines[0].get_xdata()) == max(sign * np.array(results.column("value")))


def test_the_final_target_agrees_with_the_summary(tuned):
    runs = tuned.where(size=20)
    for column in ("success_ratio", "expected_running_time"):
        expected = [row[column] for row in runs.summary()]
        assert [row[column] for row in runs.fixed_target("final")] == expected


def test_a_released_folder_names_what_it_lacks(tmp_path):
    with pytest.warns(UserWarning, match="saved without found_at"):
        old = Results.open(Path(__file__).with_name("format-1"))
    for use in (plots.ecdf, plots.fixed_target, lambda runs: runs.write_ioh(tmp_path)):
        with pytest.raises(ValueError, match=r"saved by edakit 0\.1.*Run the study again"):
            use(old)
    with pytest.raises(ValueError, match="arcs=True"):
        plots.linkage(old)
    assert plots.scaling(old).axes[0].containers[0].lines[0].get_ydata()[0] > 0


@given(st.lists(st.floats(0, 1), max_size=5))
def test_holms_method_is_the_closure_of_bonferronis(p_values):
    places = range(len(p_values))
    subsets = [s for count in places for s in itertools.combinations(places, count + 1)]
    bounds = {s: min(1, len(s) * min(p_values[at] for at in s)) for s in subsets}
    expected = [max(bound for s, bound in bounds.items() if at in s) for at in places]
    assert adjusted(p_values, "holm") == pytest.approx(expected)


def test_the_correction_covers_all_the_tests_returned(tuned):
    tests = tuned.rank_tests(control="umda", correction="bonferroni")
    assert [test["first"] for test in tests] == ["umda"] * 8
    assert [test["p_adjusted"] for test in tests] == [min(8 * t["p_value"], 1) for t in tests]
    assert adjusted([0.01, 0.04, 0.03], "fdr") == pytest.approx([0.03, 0.04, 0.04])
    with pytest.raises(ValueError, match="correction must be"):
        tuned.rank_tests(correction="none")


def test_mean_ranks_get_friedmans_test():
    values = np.random.default_rng(1).integers(3, size=(8, 4)) + np.arange(4)
    plain = {"success": None, "feasible": True, "direction": "max"}
    rows = [
        plain | {"problem": p, "algorithm": a, "value": v} for (p, a), v in np.ndenumerate(values)
    ]
    ranks = Results(rows, MemoryStore()).mean_ranks()
    assert [row["mean_rank"] for row in ranks] == list(stats.rankdata(-values, axis=1).mean(axis=0))
    assert ranks[0]["p_value"] == pytest.approx(stats.friedmanchisquare(*values.T).pvalue)


@attrs.frozen
class Scripted:
    """A model whose arcs in each generation are given."""

    script: tuple

    def start(self, space, prior):
        return -1

    def sample(self, step, count, rng):
        return np.zeros((count, 6), int)

    def update(self, step, selected, rng):
        return step + 1

    def inspect(self, step, space):
        return SimpleNamespace(arcs=self.script[step])


def test_arcs_are_traced_and_held_to_the_true_linkage(tmp_path):
    script = ([], [(1, 0), (2, 3)], [(0, 1), (1, 0), (2, 1), (3, 5)])
    algorithms = {"mine": ek.EDA(Scripted(script), 4), "ssga": ek.ssga()}
    study = Study([Case("trap", Trap(6, 3))], algorithms, 2, generations=3)
    study.run(tmp_path, workers=1)
    attrs.evolve(study, arcs=True).run(tmp_path, workers=1)
    results = Results.open(tmp_path)
    assert results.arcs(results.rows[0])[2].tolist() == [[1, 0], [2, 3]]
    figures = [[row["arcs"], row["precision"], row["recall"]] for row in results.linkage_accuracy()]
    np.testing.assert_allclose(figures, [[0, np.nan, 0], [2, 1 / 2, 1 / 6], [3, 1, 3 / 6]])
    np.testing.assert_allclose(plots.linkage(results).axes[0].lines[1].get_ydata(), [0, 1 / 6, 0.5])
    with pytest.raises(ValueError, match="'hiff' has no attribute linkage"):
        plots.linkage(Study({"hiff": HIFF(4)}, ["ssga"], 1, generations=1, arcs=True).run())


def test_the_tutorial_takes_under_forty_lines():
    page = (Path(__file__).parents[3] / "docs/tutorials/variant.md").read_text("utf-8")
    code = "".join(re.findall(r"^```python\n(.*?)^```", page, re.M | re.S))
    assert len(code.splitlines()) < 40
    assert all(part in code for part in ("def update(", "plots.scaling(", "latex("))
