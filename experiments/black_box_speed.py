"""Each optimiser's own microseconds an evaluation, and how the default's time grows with the space.

python experiments/black_box_speed.py cost
python experiments/black_box_speed.py growth
"""

import argparse
import math
import time

import numpy as np
from black_box_optimisers import OPTIMISERS, Meter
from black_box_problems import BITS, classic_cases

import edakit as ek
from problems.benchmarks import Trap

CASES = ("F18 LABS", "F25 NKLandscapes")
TIMED = ("edakit", "gomea", "pymoo")
WARM_UP = 3000


def own_microseconds(optimiser, case, budget):
    """The whole run less the time in the function, after a run that compiles and imports."""
    function, inside = case.function, 0.0

    def timed(bits):
        nonlocal inside
        began = time.perf_counter()
        value = function(bits)
        inside += time.perf_counter() - began
        return value

    optimiser(Meter(function, math.inf, case.space, WARM_UP), 1)
    meter, began = Meter(timed, math.inf, case.space, budget), time.perf_counter()
    optimiser(meter, 1)
    return (time.perf_counter() - began - inside) / meter.calls * 1e6


def cost(is_quick):
    print(f"| microseconds an evaluation, {BITS} bits |", " | ".join(TIMED), "|")
    print("| --- " * (len(TIMED) + 1) + "|")
    for name in CASES:
        case, budget = classic_cases(None)[name](1), 2000 if is_quick else 50_000
        costs = [own_microseconds(OPTIMISERS[each], case, budget) for each in TIMED]
        print(f"| {name} |", " | ".join(f"{cost:.1f}" for cost in costs), "|")


def one_max(bits):
    return f"OneMax, {bits:,} bits", lambda batch: batch.sum(axis=1), ek.Binary(bits), bits


def linear(bits):
    weights = np.random.default_rng(0).integers(-1000, 1000, bits)
    optimum = weights[weights > 0].sum()
    return f"linear, {bits:,} bits", lambda batch: batch @ weights, ek.Binary(bits), optimum


def separable(labels, variables=20):
    table = np.random.default_rng(0).integers(10**6, size=(variables, labels))
    return (
        f"{variables} variables of {labels:,} labels",
        lambda batch: table[np.arange(variables), batch].sum(axis=1),
        ek.Categorical([labels] * variables),
        table.max(axis=1).sum(),
    )


def trap(bits):
    problem = Trap(bits, seed=1)
    return f"shuffled trap, {bits:,} bits", problem.evaluate, problem.space, bits


def growth(is_quick, bits):
    """Runs with no limit and no target, with a vectorised function whose time is included."""
    labels = 100, 1000, 10_000
    sizes = {linear: bits, one_max: bits[-1:], separable: labels, trap: bits[:2]}
    if is_quick:
        sizes = dict.fromkeys(sizes, (100,))
    print("| no limit | optimum found at | evaluations | CPU seconds |\n" + "| --- " * 4 + "|")
    for make in sizes:
        for size in sizes[make]:
            name, function, space, optimum = make(size)
            options = {"vectorized": True, "seed": 1, "threads": 1}
            _, warm_function, warm_space, _ = make(min(size, 200))
            ek.maximize(warm_function, warm_space, evaluations=10 * WARM_UP, **options)
            began = time.process_time()
            result = ek.maximize(function, space, **options)
            seconds = time.process_time() - began
            found = f"{result.found_at:,}" if result.value == optimum else "missed"
            print(f"| {name} | {found} | {result.evaluations:,} | {seconds:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", choices=["cost", "growth"], help="by default, both")
    parser.add_argument("--bits", type=int, nargs="+", default=[100, 1000, 10_000, 100_000])
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    if options.table != "growth":
        cost(options.quick)
    if options.table != "cost":
        growth(options.quick, options.bits)


if __name__ == "__main__":
    main()
