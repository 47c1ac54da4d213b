"""The default search beside Optuna on conditional spaces: the best loss after so many trials.

    python experiments/conditional.py --rows conditional-tuning.jsonl
    python experiments/conditional.py --rows conditional-held-out.jsonl --half held-out
    python experiments/conditional.py --rows conditional-tuning.jsonl --optimisers edakit \\
        --label former --problems jenatton

Each run is added to the rows file as it ends, with its best loss after each trial, and is not
repeated. A cell is the median over the seeds and, in brackets, the worst seed.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, product
from statistics import median

from conditional_problems import HELD_OUT, TUNING, Task
from conditional_spaces import Description, Settings, suggested, variables
from constrained_rows import Row, Rows, matching, parser
from structure_common import show

import edakit as ek

HALVES = {"tuning": TUNING, "held-out": HELD_OUT}
TRIALS = 100
MARKS = TRIALS // 4, TRIALS // 2, TRIALS
PEERS = {"TPE": "TPESampler", "random": "RandomSampler"}

Loss = Callable[[Settings], float]


def run_edakit(loss: Loss, description: Description, seed: int) -> None:
    ek.minimize(loss, ek.Mixed(variables(description)), evaluations=TRIALS, seed=seed)


def run_optuna(loss: Loss, description: Description, seed: int, sampler: str) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=seed))
    study.optimize(lambda trial: loss(suggested(trial, description)), n_trials=TRIALS)


def measure(task: Task, name: str, seed: int) -> Row:
    losses: list[float] = []

    def loss(settings: Settings) -> float:
        with warnings.catch_warnings(action="ignore"):  # of solvers that stop early
            losses.append(task.loss(settings))
        return losses[-1]

    if name in PEERS:
        run_optuna(loss, task.description, seed, PEERS[name])
    else:
        run_edakit(loss, task.description, seed)
    return {"curve": list(accumulate(losses[:TRIALS], min))}


def bests(runs: list[Row], trials: int) -> list[float]:
    return [run["curve"][:trials][-1] for run in runs]


def at_most(value: float, limit: float) -> str:
    """Equal error rates may differ by rounding."""
    return "yes" if value <= limit or math.isclose(value, limit) else "no"


def report(rows: Rows, problems: Sequence[str]) -> None:
    table, verdicts = [], []
    for problem, name in product(problems, rows.optimisers(list(PEERS))):
        runs, theirs = (rows.where(problem=problem, optimiser=each) for each in (name, "TPE"))
        if not runs:
            continue
        line, columns = {"problem": problem, "optimiser": name}, [bests(runs, at) for at in MARKS]
        cells = [f"{median(own):.4g} ({max(own):.4g})" for own in columns]
        table.append(line | dict(zip(map(str, MARKS), cells, strict=True)))
        if theirs and name not in PEERS:
            (_, half, whole), last = columns, bests(theirs, TRIALS)
            line["median in half the trials"] = at_most(median(half), median(last))
            line["worst seed in all the trials"] = at_most(max(whole), max(last))
            verdicts.append(line)
    show("Median (and worst) loss by the number of trials", table)
    if verdicts:
        show(f"As good as TPE is after {TRIALS} trials?", verdicts)


def main(arguments: Sequence[str] | None = None) -> None:
    command, names = parser(__doc__, PEERS, seeds=10), ["edakit", *PEERS]
    command.add_argument("--optimisers", nargs="*", choices=names, default=names, help="to run")
    options = command.parse_args(arguments)
    half, rows = HALVES[options.half], Rows(options.rows)
    problems, seeds = matching(half, options.problems), range(1, options.seeds + 1)
    for problem, seed, name in product(problems, seeds, options.optimisers):
        run = partial(measure, half[problem], name, seed)
        rows.add(
            run, problem=problem, optimiser=name if name in PEERS else options.label, seed=seed
        )
    if not options.silent:
        rows.narrow(problems, seeds)
        report(rows, problems)


if __name__ == "__main__":
    main()
