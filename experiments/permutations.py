"""The default on orders beside tuned annealing, pymoo's GA and the presets.

    python experiments/permutations.py gaps --data DIR --rows rows.csv
    python experiments/permutations.py large

DIR holds best_known.csv and the instances that it lists. Each run is added to the rows file as it
ends, and is not repeated.
"""

import argparse
import csv
import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import permutation_problems as orders
from permutation_problems import Instance

import edakit as ek
from edakit.algorithms.presets.orders import ehbsa, mallows, nhbsa

BUDGETS = 1000, 10_000, 100_000
BEST_MOVES = {
    orders.QAP: orders.SWAP,
    orders.FLOWSHOP: orders.INSERT,
    orders.TSP: orders.REVERSE,
    orders.LOP: orders.INSERT,
}
SCHEDULES = [(hot, hot / fall) for hot in (0.003, 0.01, 0.03, 0.1, 0.3) for fall in (3, 10, 40)]
TUNING_SEEDS = range(1001, 1003)

Optimiser = Callable[[int], float]
"""From a seed to the least cost."""


def ours(algorithm: Any, problem: Instance, budget: int) -> Optimiser:
    space = ek.Permutation(len(problem.first))
    chosen = algorithm or ek.GuidedAnnealing()
    search = partial(ek.minimize, problem.costs, space, chosen, vectorized=True, noisy=False)
    return lambda seed: search(evaluations=budget, seed=seed).value


def annealing(problem: Instance, budget: int) -> Optimiser:
    """With the best move for the kind, and the schedule that suits this instance and budget."""
    run = partial(orders.anneal, problem[:3], BEST_MOVES[problem.kind])

    @cache
    def schedule() -> tuple[float, float]:
        return min(SCHEDULES, key=lambda each: sum(run(*each, budget, s) for s in TUNING_SEEDS))

    return lambda seed: run(*schedule(), budget, seed)


def pymoo(problem: Instance, budget: int) -> Optimiser:
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.ox import OrderCrossover
    from pymoo.operators.mutation.inversion import InversionMutation
    from pymoo.operators.sampling.rnd import PermutationRandomSampling
    from pymoo.optimize import minimize

    class Costs(Problem):
        def _evaluate(self, x: Any, out: Any, *_: Any, **__: Any) -> None:
            out["F"] = problem.costs(x.astype(np.int64))

    def run(seed: int) -> float:
        parts = {"crossover": OrderCrossover(), "mutation": InversionMutation()}
        algorithm = GA(100, PermutationRandomSampling(), **parts)
        items = len(problem.first)
        costs = Costs(n_var=items, xl=0, xu=items - 1, vtype=int)
        return float(minimize(costs, algorithm, ("n_eval", budget), seed=seed).F[0])

    return run


OPTIMISERS = {
    "edakit": (partial(ours, None), 5, BUDGETS),
    "annealing": (annealing, 10, BUDGETS),
    "pymoo": (pymoo, 1, BUDGETS[-1:]),
    "ehbsa": (partial(ours, ehbsa()), 1, BUDGETS[-1:]),
    "nhbsa": (partial(ours, nhbsa()), 1, BUDGETS[-1:]),
    "mallows": (partial(ours, mallows()), 1, BUDGETS[-1:]),
}
"""Each with its number of seeds and its budgets."""

Rows = dict[tuple[str, str, int], dict[int, tuple[float, float]]]


def read_rows(path: Path) -> Rows:
    rows: Rows = defaultdict(dict)
    for name, optimiser, budget, seed, cost, seconds in csv.reader(path.read_text().splitlines()):
        rows[name, optimiser, int(budget)][int(seed)] = float(cost), float(seconds)
    return rows


def timed(run: Optimiser, seed: int) -> tuple[float, float]:
    began = time.process_time()
    return run(seed), time.process_time() - began


def show(*cells: Any) -> None:
    print("|", " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells), "|")


def head(*titles: str) -> None:
    print()
    show(*titles)
    show("---", *["---:"] * (len(titles) - 1))


def gaps(options: argparse.Namespace) -> None:
    problems = orders.read(options.data)
    options.rows.touch()
    done = read_rows(options.rows)
    for optimiser, name in product(options.optimisers, problems):
        prepare, seeds, budgets = OPTIMISERS[optimiser]
        for budget in [200] if options.quick else budgets:
            run = prepare(problems[name], budget)
            for seed in sorted({*range(1, seeds + 1)} - {*done[name, optimiser, budget]}):
                outcome = timed(run, seed)
                with options.rows.open("a", newline="") as file:
                    csv.writer(file).writerow([name, optimiser, budget, seed, *outcome])
    report(read_rows(options.rows), problems)


def report(rows: Rows, problems: dict[str, Instance]) -> None:
    """For each budget, the mean gaps in percent, and the median processor time an evaluation."""
    for budget in sorted({budget for *_, budget in rows}):
        columns = [each for each in OPTIMISERS if all((n, each, budget) in rows for n in problems)]
        head(f"{budget:,} evaluations", *columns)
        by_kind, times = defaultdict(list), []
        for name, problem in problems.items():
            runs = [np.array([*rows[name, each, budget].values()]) for each in columns]
            costs, seconds = np.array([each.mean(axis=0) for each in runs]).T
            by_kind[problem.kind].append(100 * (costs - problem.best) / abs(problem.best))
            times.append(1e6 * seconds / budget)
            show(name, *by_kind[problem.kind][-1])
        for kind, number in orders.KINDS.items():
            if number in by_kind:
                show(f"**{kind}**", *np.mean(by_kind[number], axis=0))
        show("**all**", *np.mean(np.concatenate([*by_kind.values()]), axis=0))
        show("microseconds an evaluation", *np.median(times, axis=0))


def large(options: argparse.Namespace) -> None:
    """Random tours of many cities: their length over annealing's, and our time."""
    head("cities", "evaluations", "length, as a share of annealing's", "microseconds an evaluation")
    cases = [*product((300, 1000), BUDGETS[1:]), (3000, 10_000)]
    for cities, budget in [(30, 300)] if options.quick else cases:
        points = np.random.default_rng(cities).uniform(0, 1e6, (cities, 2))
        problem = orders.instance(orders.TSP, orders.distances(points))
        ours(None, problem, 100)(0)  # loads the compiled code
        cost, seconds = timed(ours(None, problem, budget), 1)
        show(cities, budget, cost / annealing(problem, budget)(1), 1e6 * seconds / budget)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    tables = {"gaps": gaps, "large": large}
    parser.add_argument("table", choices=tables)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--rows", type=Path, default=Path("rows.csv"))
    parser.add_argument("--optimisers", nargs="*", choices=OPTIMISERS, default=list(OPTIMISERS))
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args(arguments)
    if options.table == "gaps" and options.data is None:
        parser.error("gaps needs --data")
    tables[options.table](options)


if __name__ == "__main__":
    main()
