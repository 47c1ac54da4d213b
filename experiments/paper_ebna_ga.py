"""Handa and Katai's experiment (2003): EBNA with a GA for its structure, on random knapsacks."""

import argparse
import time

import numpy as np
from paper_common import conduct, draw, estimate, parser, show

import edakit as ek
from edakit.arrays import Integers, Solutions
from edakit.parallel import using_threads
from edakit.study import Results, Study, mean_interval, plots
from problems.knapsack import Knapsack
from problems.knapsack.cases import random_cases

SIZES = (20, 40, 60, 80, 100)
TIMED_SIZES = (20, 40, 60, 80, 100, 200, 400, 800)
CHILDREN = 50


class NoArcs:
    """The control that differs from EBNA-GA in its structure alone."""

    def learn(
        self, selected: Solutions, sizes: Integers, rng: np.random.Generator
    ) -> list[list[int]]:
        return [[] for _ in sizes]


ALGORITHMS = {
    "SSGA": ek.ssga(children=CHILDREN),
    "EBNA-BIC": ek.ebna_bic(),
    "EBNA-GA": ek.ebna_ga(),
    "EBNA-BIC, unsmoothed": ek.ebna_bic(pseudo_count=0),
    "UMDA": ek.umda(),
    "EBNA, no arcs": ek.ebna_bic(model=ek.BayesianNetwork(NoArcs())),
}


def knapsack_study(
    algorithms: dict[str, ek.Algorithm], sizes: tuple[int, ...], options: argparse.Namespace
) -> Study:
    instances, runs, evaluations = (2, 2, 12_000) if options.quick else (10, 10, 10**7)
    sizes = (10, 20) if options.quick else sizes
    cases = random_cases(sizes, options.out, instances=instances, workers=options.jobs)
    return Study(cases, algorithms, options.runs or runs, evaluations=evaluations)


def success(options: argparse.Namespace) -> None:
    """Figures 4 and 5."""
    results = conduct(knapsack_study(ALGORITHMS, SIZES, options), "knapsack", options)
    draw(plots.success_ratio(results), "ebna-success", options)
    draw(plots.evaluations(results), "ebna-evaluations", options)
    show_by_size(results)
    show_rank_tests("ends on the better value", results, "EBNA-GA", speed=False)
    # Means of successful runs compare unlike instances; the rank test keeps each to itself.
    successes = results.where(success=True)
    show_rank_tests("succeeds sooner on the same instance", successes, "SSGA", speed=True)


def show_by_size(results: Results) -> None:
    def ratio(runs: Results) -> str:
        (row,) = runs.summary(None)
        return "{success_ratio:.2f} ({success_low:.2f}-{success_high:.2f})".format(**row)

    def needed(runs: Results) -> str:
        counts = [row["hit_at"] / 1000 for row in runs.rows if row["success"]]
        return f"{np.mean(counts):,.1f} ({np.median(counts):,.1f})" if counts else "-"

    def expected(runs: Results) -> str:
        return f"{runs.summary(None)[0]['expected_running_time'] / 1000:,.1f}"

    for title, cell in {
        "Success ratio (95% Wilson interval)": ratio,
        "Thousands of evaluations to the first hit: mean (median)": needed,
        "Expected running time, in thousands of evaluations": expected,
    }.items():
        rows = [
            {"Algorithm": name}
            | {f"n = {size}": cell(group) for size, group in runs.groups("size").items()}
            for name, runs in results.groups("algorithm").items()
        ]
        show(title, rows)


def show_rank_tests(title: str, results: Results, subject: str, *, speed: bool) -> None:
    columns = [*(f"n = {size}" for size in results.groups("size")), "All"]
    rivals = [name for name in results.groups("algorithm") if name != subject]
    rows = {name: {"Against": name} | dict.fromkeys(columns) for name in rivals}
    for test in results.rank_tests("size", speed=speed) + results.rank_tests(None, speed=speed):
        column = f"n = {test['size']}" if "size" in test else "All"
        wins = test["first_wins"]
        for ours, rival, share in (("first", "second", wins), ("second", "first", 1 - wins)):
            if test[ours] == subject:
                rows[test[rival]][column] = f"{share:.2f} (p = {test['p_value']:.1g})"
    show(f"How often {subject} {title}, ties counting half", list(rows.values()))


def batch(options: argparse.Namespace) -> None:
    """What SSGA's batch of children changes, at sizes where one child a step is affordable."""
    algorithms = {"SSGA": ALGORITHMS["SSGA"], "SSGA, one child": ek.ssga()}
    show_by_size(conduct(knapsack_study(algorithms, SIZES[:2], options), "batch", options))


def arcs(options: argparse.Namespace) -> None:
    """Which variables each structure joins, in the middle of a search."""
    size, generations, instances = (20, 2, 2) if options.quick else (80, 15, 10)
    rows = []
    for name in ("EBNA-BIC", "EBNA-GA"):
        counts, overall, joined = [], [], []
        for seed in range(1, instances + 1):
            knapsack = Knapsack.random(size, seed=seed)
            model = ek.optimize(knapsack, ALGORITHMS[name], generations=generations, seed=1).model
            rarer = model.probabilities.min(axis=1)
            counts.append(len(model.edges))
            overall.append(rarer.mean())
            if ends := [variable for edge in model.edges for variable in edge]:
                joined.append(rarer[ends].mean())
        rows.append(
            {
                "Algorithm": name,
                "Arcs": estimate(counts, 1),
                "Rarer value, all variables": estimate(overall, 3),
                "Rarer value, ends of arcs": estimate(joined, 3),
            }
        )
    show(f"Networks of generation {generations} at n = {size} (means, 95% intervals)", rows)


def timing(options: argparse.Namespace) -> None:
    """The time to learn the structure and its tables, on the same selections for both models."""
    sizes = (10, 20) if options.quick else TIMED_SIZES
    times: dict[str, list[list[float]]] = {"EBNA-BIC": [], "EBNA-GA": []}
    for size in sizes:
        selections = [rows for seed in (1, 2, 3) for rows in early_selections(size, seed)]
        for name, samples in times.items():
            samples.append(building_times(ALGORITHMS[name].model, selections))
    axes = plots.new_axes()
    for (name, samples), colour, marker in zip(
        times.items(), plots.COLOURS[1:], "s^", strict=False
    ):
        means, margins = zip(*map(mean_interval, samples), strict=True)
        axes.errorbar(sizes, means, margins, label=name, color=colour, marker=marker, capsize=2)
    axes.set(xscale="log", yscale="log", xlabel="Variables", ylabel="Milliseconds to build a model")
    axes.set_xticks(sizes, map(str, sizes))
    axes.set_xticks([], minor=True)
    axes.legend(frameon=False)
    draw(axes.figure, "ebna-model-time", options)
    rows = [
        {"n": size} | {name: estimate(samples[index], 2) for name, samples in times.items()}
        for index, size in enumerate(sizes)
    ]
    show("Milliseconds to build a model, on one thread (mean, 95% interval)", rows)


def early_selections(size: int, seed: int) -> list[Solutions]:
    """What EBNA-BIC selects in its first generations, which are those that do the searching."""
    selections: list[Solutions] = []
    ek.optimize(
        Knapsack.random(size, seed=seed),
        ALGORITHMS["EBNA-BIC"],
        generations=30,
        seed=seed,
        callbacks=lambda run: selections.append(run.search.selected.solutions),
        progress=False,
    )
    return selections


def building_times(model: ek.Model, selections: list[Solutions]) -> list[float]:
    space, rng = ek.Binary(selections[0].shape[1]), np.random.default_rng(1)
    start, times = model.start(space, space.uniform()), []
    with using_threads(1):
        model.update(start, selections[0], rng)  # compiles
        for selected in selections:
            began = time.process_time()
            model.update(start, selected, rng)
            times.append(1000 * (time.process_time() - began))
    return times


def main() -> None:
    parts = {"success": success, "batch": batch, "arcs": arcs, "timing": timing}
    options = parser(__doc__, list(parts)).parse_args()
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
