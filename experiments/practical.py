"""The default search beside its peers on practical problems: expected evaluations to a target.

    python experiments/practical.py --rows tuning.jsonl
    python experiments/practical.py --rows held-out.jsonl --half held-out
    python experiments/practical.py --rows tuning.jsonl --optimisers edakit --label former

Each run is added to the rows file as it ends, and is not repeated. The table has a column for every
name in the file. A cell is the evaluations of all runs over the number that reached the target.
"""

import argparse
import json
import math
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import attrs
from practical_optimisers import PEERS, Finished, Meter, Optimiser, run_edakit
from practical_problems import HELD_OUT, TUNING, Task
from structure_common import show

import edakit as ek

HALVES = {"tuning": TUNING, "held-out": HELD_OUT}
OPTIMISERS = {"edakit": (run_edakit, (ek.Space,)), **PEERS}
QUICK_BUDGET = 100

Row = dict[str, Any]


def measure(task: Task, optimiser: Optimiser, seed: int) -> Row:
    meter, began = Meter(task), time.process_time()
    with suppress(Finished):
        optimiser(meter, seed)
    return {
        "space": type(task.space).__name__,
        "budget": task.budget,
        "target": task.target,
        "best": meter.best,
        "solved": meter.solved,
        "evaluations": meter.calls,
        "seconds": round(time.process_time() - began, 3),
    }


def expected_evaluations(runs: list[Row]) -> float:
    """A miss costs the whole budget. If every run misses, this is a lower bound."""
    spent: int = sum(run["evaluations"] if run["solved"] else run["budget"] for run in runs)
    return spent / max(1, sum(run["solved"] for run in runs))


def cell(runs: list[Row]) -> str:
    if not runs:
        return ""
    solved = sum(run["solved"] for run in runs)
    text = "> " * (not solved) + f"{expected_evaluations(runs):,.0f}"
    return text + f" ({solved}/{len(runs)})" * (solved < len(runs))


def report(rows: list[Row], families: Sequence[str]) -> None:
    runs: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        runs[row["family"], row["optimiser"]].append(row)
    names = dict.fromkeys(name for _, name in runs)
    ours, peers = [name for name in names if name not in PEERS], [n for n in PEERS if n in names]
    spaces = {row["family"]: row["space"] for row in rows}
    ratios: dict[tuple[str, str], list[float]] = defaultdict(list)
    table = []
    for family in families:
        line = {"family": family} | {name: cell(runs[family, name]) for name in ours + peers}
        theirs = [expected_evaluations(runs[family, name]) for name in peers if runs[family, name]]
        for name in ours:
            line[f"{name} / best peer"] = ""
            if theirs and runs[family, name]:
                ratio = expected_evaluations(runs[family, name]) / min(theirs)
                is_bound = not any(run["solved"] for run in runs[family, name])
                line[f"{name} / best peer"] = "> " * is_bound + f"{ratio:.2f}"
                ratios[spaces[family], name].append(ratio)
                ratios["all", name].append(ratio)
        table.append(line)
    show("Expected evaluations to the target", table)

    means = []
    for space in [*dict.fromkeys(spaces[family] for family in families if family in spaces), "all"]:
        group = [family for family in families if space in ("all", spaces.get(family))]
        line = {"space": space}
        for name in ours + peers:
            columns = [runs[family, name] for family in group]
            mean = geometric_mean(map(expected_evaluations, columns)) if all(columns) else math.nan
            line[name] = f"{mean:,.0f}" if all(columns) else ""
        for name in ours:
            own = ratios[space, name]
            is_whole = len(own) == len(group)
            line[f"{name} / best peer"] = f"{geometric_mean(own):.2f}" if is_whole else ""
        means.append(line)
    show("Geometric means, with lower bounds taken as values", means)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--rows", type=Path, required=True)
    add("--half", choices=HALVES, default="tuning")
    add("--families", nargs="+", metavar="FAMILY", help="some of those in the half")
    add("--optimisers", nargs="*", choices=OPTIMISERS, default=list(OPTIMISERS), help="to run")
    add("--label", default="edakit", help="the name under which edakit's rows are stored")
    add("--seeds", type=int, default=10, help="how many instances of each family")
    add("--silent", action="store_true", help="print no table, so that a half stays unseen")
    add("--quick", action="store_true")
    options = parser.parse_args(arguments)
    half = HALVES[options.half]
    families, seeds = (
        options.families or list(half),
        range(1, 2 if options.quick else options.seeds + 1),
    )
    if unknown := [family for family in families if family not in half]:
        parser.error(f"the {options.half} half has no {unknown[0]!r}. It has: {', '.join(half)}")
    if options.label in PEERS:
        parser.error(f"{options.label!r} is the name of a peer")

    options.rows.parent.mkdir(parents=True, exist_ok=True)
    options.rows.touch()
    rows = [json.loads(line) for line in options.rows.read_text().splitlines()]
    rows = [row for row in rows if (row["budget"] == QUICK_BUDGET) == options.quick]
    ended = {(row["family"], row["optimiser"], row["seed"]) for row in rows}
    for family, seed, name in product(families, seeds, options.optimisers):
        label, (optimiser, spaces) = options.label if name == "edakit" else name, OPTIMISERS[name]
        # Every instance of a family has the same kind of space, and one is quicker to build.
        if (family, label, seed) in ended or not isinstance(half[family](1).space, spaces):
            continue
        task = half[family](seed)
        task = attrs.evolve(task, budget=QUICK_BUDGET) if options.quick else task
        row = {"family": family, "optimiser": label, "seed": seed} | measure(task, optimiser, seed)
        rows.append(row)
        with options.rows.open("a") as file:
            print(json.dumps(row), file=file)
    if not options.silent:
        report(
            [row for row in rows if row["family"] in families and row["seed"] in seeds], families
        )


if __name__ == "__main__":
    main()
