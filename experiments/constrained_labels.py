"""The default search beside tuned annealing on subsets, bits and labels with constraints.

    python experiments/constrained_labels.py --rows labels-tuning.jsonl
    python experiments/constrained_labels.py --rows labels-held-out.jsonl --half held-out
    python experiments/constrained_labels.py --rows labels-tuning.jsonl --optimisers edakit \\
        --label former --problems knapsack --budgets 10000

edakit is given the constraints. edakit-penalty is not: its objective has annealing's penalty, and
it is run only where there are constraints. Each run is credited with its best feasible solution, is
added to the rows file as it ends, and is not repeated. A cell is the median gap to the reference
value, in which a run that was never feasible counts as infinite.
"""

import math
from collections.abc import Sequence
from functools import cache, partial
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

import attrs
import numpy as np
from constrained_labels_annealing import Settings, anneal, long_runs, ranked
from constrained_labels_held_out import held_out
from constrained_labels_task import BINARY, SUBSET, Task
from constrained_labels_tuning import TUNING
from constrained_rows import Row, Rows, matching, parser
from structure_common import show

import edakit as ek
from edakit.arrays import Floats

PEER, PENALISED = "annealing", "edakit-penalty"
BUDGETS = 10_000, 100_000


@attrs.define
class Meter:
    """An objective for batches, which keeps the best feasible value within the budget."""

    task: Task
    budget: int
    penalty: float = 0.0
    calls: int = 0
    best: float = math.inf

    def __call__(self, solutions: Any) -> Floats:
        values, below, level = self.task.evaluate(solutions)
        broken = np.maximum(below, 0).sum(axis=1) + abs(level).sum(axis=1)
        counted = np.where(broken == 0, values, math.inf)[: self.budget - self.calls]
        self.best = min(self.best, float(counted.min(initial=math.inf)))
        self.calls += len(counted)
        return np.asarray(values + self.penalty * broken)


def space_of(task: Task) -> ek.Space:
    if task.kind == SUBSET:
        return ek.Subset(task.labels, task.length)
    if task.kind == BINARY:
        return ek.Binary(task.length)
    return ek.Categorical([task.labels] * task.length)


def run_edakit(task: Task, budget: int, seed: int, penalty: float = 0.0) -> float:
    """Without a penalty, it is given the constraints."""
    meter = Meter(task, budget, penalty)
    options: dict[str, Any] = {"evaluations": budget, "seed": seed}
    if task.inequalities and not penalty:
        options["violation"] = lambda solutions: task.evaluate(solutions)[1]
    if task.equalities and not penalty:
        options["equality"] = lambda solutions: task.evaluate(solutions)[2]
    ek.minimize(meter, space_of(task), vectorized=True, **options)
    return meter.best


def measure(rows: Rows, problem: str, task: Task, name: str, budget: int, seed: int) -> Row:
    if name == "edakit":
        best, extra = run_edakit(task, budget, seed), {}
    else:
        known = rows.where(problem=problem, optimiser=PEER, budget=budget)
        settings = Settings(**known[0]["settings"]) if known else tuned(task, budget)
        if name == PEER:
            best, extra = anneal(task, settings, budget, seed), {"settings": settings._asdict()}
        else:
            best, extra = run_edakit(task, budget, seed, settings.penalty), {}
    return {"best": best if best < math.inf else None} | extra


@cache
def tuned(task: Task, budget: int) -> Settings:
    return ranked(task, budget)[0]


def gaps(runs: list[Row], reference: float) -> list[float]:
    values = [math.inf if run["best"] is None else run["best"] for run in runs]
    return [100 * (value - reference) / abs(reference) for value in values]


def cell(gaps: list[float]) -> str:
    if not gaps:
        return ""
    text = f"{round(median(gaps), 2) + 0:.2f}" if median(gaps) < math.inf else "-"
    return text + f" ({gaps.count(math.inf)} of {len(gaps)} infeasible)" * (math.inf in gaps)


def report(rows: Rows, references: dict[str, float], budget: int) -> None:
    table = [{"problem": problem} for problem in [*references, "median"]]
    for name in rows.optimisers([PEER]):
        column = [
            gaps(rows.where(problem=problem, optimiser=name, budget=budget), reference)
            for problem, reference in references.items()
        ]
        column.append([median(own) for own in column] if all(column) else [])
        for line, own in zip(table, column, strict=True):
            line[name] = cell(own)
    show(f"Median gap in percent at {budget:,} evaluations", table)


def main(arguments: Sequence[str] | None = None) -> None:
    command, names = parser(__doc__, [PEER], seeds=5), [PEER, "edakit", PENALISED]
    add = command.add_argument
    add("--optimisers", nargs="*", choices=names, default=names, help="to run")
    add("--budgets", nargs="+", type=int, default=BUDGETS)
    add("--shared", type=Path, default=Path("../shared"), help="the folder that holds assignment/")
    add("--references", action="store_true", help="only print the values of long annealing runs")
    options = command.parse_args(arguments)
    half = TUNING if options.half == "tuning" else held_out(options.shared)
    problems, seeds = matching(half, options.problems), range(1, options.seeds + 1)
    if options.references:
        for problem in problems:
            make, reference, source = half[problem]
            print(f"{problem}: {long_runs(make())}, beside {reference} ({source})", flush=True)
        return

    rows = Rows(options.rows)
    labels = {PEER: PEER, "edakit": options.label, PENALISED: f"{options.label}-penalty"}
    for problem in problems if options.optimisers else []:
        task = half[problem][0]()
        for budget, seed, name in product(options.budgets, seeds, options.optimisers):
            if task.constraints or name != PENALISED:
                run = partial(measure, rows, problem, task, name, budget, seed)
                rows.add(run, problem=problem, optimiser=labels[name], budget=budget, seed=seed)
    rows.narrow(problems, seeds)
    for budget in [] if options.silent else options.budgets:
        report(rows, {problem: half[problem][1] for problem in problems}, budget)


if __name__ == "__main__":
    main()
