"""The default search beside its peers on numbers with constraints: evaluations to the optimum.

    python experiments/constrained_numbers.py --rows numbers-tuning.jsonl
    python experiments/constrained_numbers.py --rows numbers-held-out.jsonl --half held-out
    python experiments/constrained_numbers.py --rows numbers-tuning.jsonl --optimisers edakit \\
        --label former --problems '^hs'

A run ends at a feasible point within 0.1% of the optimum, or at 20,000 evaluations. Each is added
to the rows file as it ends, and is not repeated. A cell has the runs that reached the target by
2,000 and by 20,000, of how many, and the median evaluations, in which a miss counts as infinite.
A capped run was stopped for its seconds, and counts as a miss.
"""

import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from statistics import median

from constrained_numbers_held_out import held_out
from constrained_numbers_optimisers import PEERS, run_edakit
from constrained_numbers_task import BUDGET, GROUPS, Finished, Meter, Task
from constrained_numbers_tuning import TUNING
from constrained_rows import Row, Rows, matching, parser
from structure_common import show

EARLY = 2000
CAPPED = "COBYQA", "SLSQP"  # the second is slow only on integers, where it restarts at every point
PEERS_SLACK = 1e-6  # they approach an inequality from either side


def measure(task: Task, name: str, seed: int, cap: float) -> Row:
    meter = Meter(task, PEERS_SLACK * (name in PEERS), cap if name in CAPPED else math.inf)
    with suppress(Finished), warnings.catch_warnings():
        if name in PEERS:
            warnings.simplefilter("ignore")
        PEERS.get(name, run_edakit)(meter, seed)
    return {
        "group": task.group,
        "best": meter.best if meter.best < math.inf else None,
        "solved": meter.solved,
        "evaluations": meter.calls,
        "capped": meter.capped,
    }


def cell(runs: list[Row]) -> str:
    if not runs:
        return ""
    counts = [run["evaluations"] if run["solved"] else math.inf for run in runs]
    early, late = (sum(count <= limit for count in counts) for limit in (EARLY, BUDGET))
    middle, capped = median(counts), sum(run["capped"] for run in runs)
    text = f"{early}, {late} of {len(runs)}; " + (f"{middle:,.0f}" if middle < math.inf else "-")
    return text + f" ({capped} capped)" * (capped > 0)


def report(rows: Rows, problems: Sequence[str]) -> None:
    names = rows.optimisers(list(PEERS))

    def line(**field: str) -> Row:
        return field | {name: cell(rows.where(optimiser=name, **field)) for name in names}

    title = f"Runs at the target by {EARLY:,} and by {BUDGET:,}; median evaluations"
    show(title, [line(problem=problem) for problem in problems])
    groups = [line(group=group) for group in GROUPS if rows.where(group=group)]
    show("By group", [*groups, {"group": "all"} | line()])


def main(arguments: Sequence[str] | None = None) -> None:
    command, names = parser(__doc__, PEERS, seeds=5), ["edakit", *PEERS]
    command.add_argument("--optimisers", nargs="*", choices=names, default=names, help="to run")
    command.add_argument("--cap", type=float, default=3, help="CPU seconds for each scipy run")
    options = command.parse_args(arguments)
    half = TUNING if options.half == "tuning" else held_out()
    problems, seeds = matching(half, options.problems), range(1, options.seeds + 1)
    rows = Rows(options.rows)
    for problem, seed, name in product(problems, seeds, options.optimisers):
        run = partial(measure, half[problem], name, seed, options.cap)
        rows.add(
            run, problem=problem, optimiser=name if name in PEERS else options.label, seed=seed
        )
    if not options.silent:
        rows.narrow(problems, seeds)
        report(rows, problems)


if __name__ == "__main__":
    main()
