"""The experiments of Yamanaka, Fujiki, Fukuda and Yoshihiro: PBIL-RS learns Bayesian networks."""

import argparse
from functools import partial
from itertools import chain, combinations, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from paper_common import conduct, draw, estimate, parser, show
from scipy import stats

import edakit as ek
from edakit.arrays import Floats
from edakit.study import Results, Study, mean_interval, plots
from problems.bayesnet import StructureLearning, Table, example_table, k2_ga, pbil_tm

TABLES = {"alarm": "alarm_1000.csv", "pathfinder": "pathfinder135_1000.csv"}
METHODS = {
    "PBIL-RS": ek.pbil_rs,
    "PBIL": ek.pbil,
    "PBIL + BM": ek.pbil_bm,
    "PBIL + TM": pbil_tm,
    "PBIL + PM": ek.pbil_pm,
    "K2-GA": k2_ga,
}
LEARNING_RATES = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7)
SPREADING_LEVELS = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45)
LOW_LEVEL = 0.015  # the paper sees its improvements below this convergence level


def run(
    name: str,
    algorithms: dict[str, Any],
    options: argparse.Namespace,
    *,
    runs: int,
    generations: int,
    network: str = "alarm",
    **settings: Any,
) -> Results:
    """`algorithms` holds presets, so that the quick form can shrink their populations."""
    if options.quick:
        data, runs, generations, sizes = example_table(40), 2, generations // 2, {"population": 6}
    else:
        data, sizes = options.data / TABLES[network], {}
    problems = {network: StructureLearning(Table.read(data, keep_missing=True), "aic")}
    made = {label: preset(**sizes) for label, preset in algorithms.items()}
    study = Study(problems, made, options.runs or runs, generations=generations, **settings)
    return conduct(study, name, options)


def draw_curves(results: Results, name: str, options: argparse.Namespace) -> None:
    """Early graphs score minus billions, so the axis covers only the range that matters."""
    axes = plots.new_axes()
    figure = plots.convergence(results, axes, clock="generation")
    finals = [np.median(runs.column("value")) for runs in results.groups("algorithm").values()]
    span = max(max(finals) - min(finals), 0.01 * abs(max(finals)))
    axes.set_ylim(min(finals) - 1.5 * span, max(finals) + 0.4 * span)
    axes.set_ylabel("AIC (median and quartiles)")
    draw(figure, name, options)


def methods(network: str, options: argparse.Namespace) -> None:
    """Tables 2, 3 and 4, and figure 7."""
    results = run(network, METHODS, options, runs=10, generations=500, network=network)
    draw_curves(results, f"pbil-{network}", options)
    earlier = max(results.column("generations")) * 4 // 5
    tests = {test["second"]: test for test in results.rank_tests() if test["first"] == "PBIL-RS"}
    rows = []
    for name, runs in results.groups("algorithm").items():
        values = runs.best_at([earlier])[:, 0]
        rows.append(
            {
                "Method": name,
                "AIC": estimate(runs.column("value")),
                "PBIL-RS wins": tests.get(name, {}).get("first_wins"),
                "p": tests.get(name, {}).get("p_value"),
                f"Variance at {earlier}": variance(values),
                "Generations": round(np.median(runs.column("generations"))),
                "CPU s": estimate(runs.column("cpu_seconds"), 1),
            }
        )
    show("The methods (95% intervals; median generations), and rank tests against PBIL-RS", rows)
    # One seed gives both the same search up to the first spread, so these differences are paired.
    spreading, plain = (results.where(algorithm=name) for name in ("PBIL-RS", "PBIL"))
    gains = np.subtract(spreading.column("value"), plain.column("value"))
    spreads = [spreading.history(row)["spreads"][-1] for row in spreading.rows]
    paired = {"Gain": estimate(gains.tolist()), "Seeds that gain": int((gains > 1e-6).sum())}
    show("PBIL-RS over PBIL, seed by seed", [paired | {"Spreads a run": float(np.mean(spreads))}])


def variance(values: Floats) -> str:
    """With the 95% interval that holds for normal values."""
    if (freedom := len(values) - 1) < 1:
        return "-"
    low, high = freedom * values.var(ddof=1) / stats.chi2.ppf([0.975, 0.025], freedom)
    return f"{values.var(ddof=1):,.0f} ({low:,.0f}-{high:,.0f})"


def rates(options: argparse.Namespace) -> None:
    """Figures 8 and 9."""
    presets = {f"rate {rate}": partial(ek.pbil_rs, learning_rate=rate) for rate in LEARNING_RATES}
    results = run("rates", presets, options, runs=30, generations=500)
    draw_curves(results, "pbil-rates", options)
    groups = results.groups("algorithm")
    axes = plots.new_axes()
    means, margins = zip(*(mean_interval(g.column("value")) for g in groups.values()), strict=True)
    axes.errorbar(LEARNING_RATES, means, margins, marker="o", capsize=3, color=plots.COLOURS[0])
    axes.set(xlabel="Learning rate", ylabel="Final AIC (mean, 95% interval)")
    axes.set_xticks(LEARNING_RATES)
    draw(axes.figure, "pbil-rates-final", options)
    worst = min(results.column("value"))  # which every run reaches
    rows = [
        {
            "Learning rate": rate,
            "Final AIC": estimate(runs.column("value")),
            f"Generations to reach {worst:,.0f}": estimate(
                [
                    first_generation(run, run["best"] >= worst)
                    for run in map(runs.history, runs.rows)
                ]
            ),
            "Spreads": estimate([runs.history(row)["spreads"][-1] for row in runs.rows], 1),
        }
        for rate, runs in zip(LEARNING_RATES, groups.values(), strict=True)
    ]
    show("Learning rates (means, 95% intervals)", rows)


def first_generation(history: dict[str, Any], condition: Any) -> int:
    """The first in which the condition holds, or else the last of the run."""
    return int(history["generation"][condition].min(initial=history["generation"][-1]))


def likeliest_edges(run: ek.Run) -> Any:
    return np.packbits(run.search.marginals()[:, 1] > 0.5)


def levels(options: argparse.Namespace) -> None:
    """Figures 10, 11 and 12."""
    presets = {f"H = {H}": partial(ek.pbil_rs, level=H, step=0) for H in SPREADING_LEVELS}
    traces = {"edges": likeliest_edges}
    results = run("levels", presets, options, runs=10, generations=1000, traces=traces)
    by_run = [hamming_distances(runs) for runs in results.groups("algorithm").values()]
    distances = [list(chain.from_iterable(runs)) for runs in by_run]
    axes = plots.new_axes()
    axes.boxplot(distances, whis=(0, 100), tick_labels=list(map(str, SPREADING_LEVELS)))
    axes.set(xlabel="Spreading level H", ylabel="Hamming distance between convergence points")
    draw(axes.figure, "pbil-hamming", options)
    rows = [
        {
            "H": level,
            "Pairs": sum(map(len, runs)),
            "Distance": estimate([float(np.mean(pairs)) for pairs in runs if pairs], 1),
        }
        for level, runs in zip(SPREADING_LEVELS, by_run, strict=True)
    ]
    show("A run's mean Hamming distance between convergence points (mean, 95% interval)", rows)

    fixed = results.where(algorithm="H = 0.2")
    draw(plots.convergence_level(fixed.history(fixed.rows[0])), "pbil-level", options)
    axes = plots.new_axes()
    for runs, style in (
        (results, {"label": "All levels H", "color": plots.COLOURS[-1], "s": 3}),
        (fixed, {"label": "H = 0.2", "color": plots.COLOURS[1], "s": 7}),
    ):
        level, gain = after_first_spread(runs)
        axes.scatter(gain[gain > 0], level[gain > 0], **style)
    axes.axhline(LOW_LEVEL, color="black", linestyle=":", label=f"S = {LOW_LEVEL}")
    axes.set(xlabel="Gain in AIC", ylabel="Convergence level S", xscale="log", yscale="log")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False, markerscale=2)
    draw(axes.figure, "pbil-improvements", options)
    show_improvements({"H = 0.2": fixed, "All levels H": results})


def hamming_distances(runs: Results) -> list[list[int]]:
    """A run's convergence points are its likeliest edges on the eve of each spread."""
    distances = []
    for row in runs.rows:
        points = runs.trace(row, "edges")[np.flatnonzero(np.diff(runs.history(row)["spreads"]))]
        distances.append([int(np.bitwise_count(a ^ b).sum()) for a, b in combinations(points, 2)])
    return distances


def after_first_spread(runs: Results) -> Any:
    """Level and gain of each later generation. The first descent gains all the way."""
    parts = []
    for history in map(runs.history, runs.rows):
        gain = np.diff(history["best"], prepend=np.nan) * plots.improvements(history)
        later = history["generation"] > first_generation(history, history["spreads"] > 0)
        parts.append(np.array([history["convergence"], gain])[:, later])
    return np.hstack(parts)


def show_improvements(groups: dict[str, Results]) -> None:
    rows = []
    for name, runs in groups.items():
        level, gain = after_first_spread(runs)
        low = level <= LOW_LEVEL
        rows.append(
            {
                "Runs": name,
                "Improvements": int((gain > 0).sum()),
                f"of these, at S ≤ {LOW_LEVEL}": int((low & (gain > 0)).sum()),
                "Generations": len(level),
                f"of those, at S ≤ {LOW_LEVEL}": int(low.sum()),
            }
        )
    show("Where improvements happen, after the first spread", rows)


def long(options: argparse.Namespace) -> None:
    """Figure 13."""
    results = run("long", {"PBIL-RS": ek.pbil_rs}, options, runs=10, generations=3000)
    draw(plots.convergence_level(results.history(results.rows[0])), "pbil-long", options)
    moments = [results.rows[0]["generations"] * sixths // 6 for sixths in (1, 2, 4, 6)]
    rows = []
    for row, values in zip(results.rows, results.best_at(moments), strict=True):
        history = results.history(row)
        rows.append(
            {"Seed": row["seed"], "Spreads": history["spreads"][-1]}
            | {f"AIC at {at}": round(value) for at, value in zip(moments, values, strict=True)}
            | {"Last improvement": history["generation"][plots.improvements(history)][-1]}
        )
    show("The long runs", rows)
    gains = np.diff(results.best_at(moments)).T.tolist()
    spans = [f"{start} to {end}" for start, end in pairwise(moments)]
    row = dict(zip(spans, map(estimate, gains), strict=True))
    show("Gain in AIC between generations (mean, 95% interval)", [row])
    show_improvements({"PBIL-RS": results})


def main() -> None:
    parts = {name: partial(methods, name) for name in TABLES}
    parts |= {"rates": rates, "levels": levels, "long": long}
    reader = parser(__doc__, list(parts))
    reader.add_argument("--data", type=Path, help=f"the folder of {' and '.join(TABLES.values())}")
    options = reader.parse_args()
    if options.data is None and not options.quick:
        reader.error("--data is needed, unless the run is --quick")
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
