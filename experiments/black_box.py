"""The black-box default beside gomea and pymoo's GA: best values, and evaluations to the optimum.

    python experiments/black_box.py --data DIR --rows rows.csv

DIR holds knapsack/mknapcb1.txt and knapsack/best_known.csv. Each run is added to the rows file as
it ends, and is not repeated.
"""

import argparse
import csv
import math
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median_low
from typing import Any

import attrs
import ioh
import numpy as np

import edakit as ek
from problems.benchmarks import NKLandscape, Trap
from problems.knapsack import Knapsack

BITS = 100


@attrs.define
class Meter:
    """Counts every call of a function, in the same way for every optimiser."""

    function: Callable[[Any], float]
    optimum: float
    budget: int
    calls: int = 0
    best: float = -math.inf

    @property
    def solved(self) -> bool:
        return self.best >= self.optimum - 1e-9

    @property
    def done(self) -> bool:
        return self.solved or self.calls >= self.budget

    def __call__(self, bits: Any) -> float:
        value = float(self.function(bits))
        if not self.done:
            self.calls += 1
            self.best = max(self.best, value)
        return value


def run_edakit(meter: Meter, seed: int, algorithm: ek.Algorithm | None = None) -> None:
    limits: dict[str, Any] = {"evaluations": meter.budget, "target": meter.optimum}
    ek.maximize(meter, ek.Binary(BITS), algorithm, seed=seed, **limits)


def run_gomea(meter: Meter, seed: int) -> None:
    import gomea

    class Fitness(gomea.fitness.BBOFitnessFunctionDiscrete):  # type: ignore[misc]
        def objective_function(self, objective: int, bits: Any) -> float:
            return meter(bits)

    fitness = Fitness(BITS, value_to_reach=min(meter.optimum - 1e-9, 1e300))
    tree = gomea.linkage.LinkageTree()
    gomea.DiscreteGOMEA(
        fitness=fitness,
        linkage_model=tree,
        max_number_of_evaluations=meter.budget,
        random_seed=seed,
    ).run()


def run_pymoo(meter: Meter, seed: int) -> None:
    """The GA as pymoo's manual sets it up for binary variables, at its default population."""
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.pntx import TwoPointCrossover
    from pymoo.operators.mutation.bitflip import BitflipMutation
    from pymoo.operators.sampling.rnd import BinaryRandomSampling

    class Negated(Problem):  # type: ignore[misc]
        def _evaluate(self, rows: Any, out: dict[str, Any], *_: Any, **__: Any) -> None:
            out["F"] = np.array([-meter(bits) for bits in rows.astype(np.int64)])

    algorithm = GA(
        sampling=BinaryRandomSampling(), crossover=TwoPointCrossover(), mutation=BitflipMutation()
    )
    problem = Negated(n_var=BITS, xl=0, xu=1, vtype=bool)
    algorithm.setup(problem, termination=("n_eval", meter.budget), seed=seed)
    while algorithm.has_next() and not meter.done:
        algorithm.next()


OPTIMISERS = {"edakit": run_edakit, "gomea": run_gomea, "pymoo": run_pymoo}
Case = tuple[Callable[[Any], float], float]


def pbo(number: int, seed: int) -> Case:
    problem = ioh.get_problem(number, 1, BITS, ioh.ProblemClass.PBO)
    return problem, problem.optimum.y


def trap(seed: int) -> Case:
    problem = Trap(BITS, seed=seed)
    return lambda bits: problem.evaluate(bits[None])[0], problem.best_value


def landscape(seed: int) -> Case:
    problem = NKLandscape(BITS, neighbours=4, seed=1)
    return lambda bits: problem.evaluate(bits[None])[0], math.inf


def spin_glass(seed: int) -> Case:
    couplings = np.triu(np.random.default_rng(1).normal(size=(BITS, BITS)), 1)
    return lambda bits: (2.0 * bits - 1) @ couplings @ (2.0 * bits - 1), math.inf


def knapsack(data: Path, seed: int) -> Case:
    """Profit as a percentage of the optimum, or minus the overweight: a new instance each seed."""
    index = seed % 10  # the first ten have a tightness of 0.25
    sack = Knapsack.read(data / "knapsack/mknapcb1.txt", index)
    with (data / "knapsack/best_known.csv").open() as file:
        known = {(row["file"], row["index"]): row["best"] for row in csv.DictReader(file)}
    optimum = float(known["mknapcb1.txt", str(index)])

    def score(bits: Any) -> float:
        overweight = np.maximum(sack.weights @ bits - sack.capacities, 0).sum()
        return float(-overweight if overweight else 100 * (sack.profits @ bits) / optimum)

    return score, 100.0


def all_cases(data: Path | None) -> dict[str, Callable[[int], Case]]:
    suite = sorted(ioh.ProblemClass.PBO.problems.items())
    return {
        **{f"F{number} {name}": partial(pbo, number) for number, name in suite},
        "shuffled trap": trap,
        **({"penalised knapsack": partial(knapsack, data)} if data else {}),
        "NK, 4 random neighbours": landscape,
        "dense spin glass": spin_glass,
    }


def measure(case: Case, optimiser: Any, seed: int, budget: int) -> tuple[float, float]:
    """The best value, and the evaluations to the optimum, which are infinite if it is missed."""
    meter = Meter(*case, budget)
    optimiser(meter, seed)
    return meter.best, meter.calls if meter.solved else math.inf


def standing(runs: list[tuple[float, float]]) -> tuple[float, float]:
    """Higher is better: the median best value, then fewer median evaluations to the optimum."""
    return median_low(round(best, 9) for best, _ in runs), median_low(-calls for _, calls in runs)


def cell(runs: list[tuple[float, float]]) -> str:
    best, calls = standing(runs)
    solved = sum(needed < math.inf for _, needed in runs)
    text = f"{-calls:,.0f}" if calls > -math.inf else f"best {best:.6g}"
    return text + f" ({solved}/{len(runs)})" * (0 < solved < len(runs))


def read_rows(path: Path) -> dict[tuple[str, str], dict[int, tuple[float, float]]]:
    runs: dict[tuple[str, str], dict[int, tuple[float, float]]] = defaultdict(dict)
    for case, optimiser, seed, best, calls in csv.reader(path.read_text().splitlines()):
        runs[case, optimiser][int(seed)] = float(best), float(calls)
    return runs


def report(path: Path, cases: list[str], optimisers: list[str]) -> None:
    runs = read_rows(path)
    print("| function |", " | ".join(optimisers), f"| {optimisers[0]} is behind in |")
    print("| --- " * (len(optimisers) + 2) + "|")
    for case in cases:
        columns = [list(runs[case, optimiser].values()) for optimiser in optimisers]
        ours, leader = standing(columns[0]), max(map(standing, columns))
        loss = "value" if ours[0] < leader[0] else "evaluations" * (ours < leader)
        print(f"| {case} |", " | ".join(map(cell, columns)), f"| {loss} |")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=Path, required=True)
    parser.add_argument("--data", type=Path, help="without it, the knapsack is left out")
    parser.add_argument("--optimisers", nargs="+", choices=OPTIMISERS, default=list(OPTIMISERS))
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args(arguments)
    seeds, budget = (1, 300) if options.quick else (11, 100_000)
    cases = all_cases(options.data)
    options.rows.touch()
    finished = read_rows(options.rows)
    for seed, case, optimiser in product(range(1, seeds + 1), cases, options.optimisers):
        if seed not in finished[case, optimiser]:
            outcome = measure(cases[case](seed), OPTIMISERS[optimiser], seed, budget)
            with options.rows.open("a", newline="") as file:
                csv.writer(file).writerow([case, optimiser, seed, *outcome])
    report(options.rows, list(cases), options.optimisers)


if __name__ == "__main__":
    main()
