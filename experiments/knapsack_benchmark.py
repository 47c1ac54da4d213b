"""The default knapsack solver on OR-Library and Glover-Kochenberger instances, beside HiGHS.

    python experiments/knapsack_benchmark.py --data DIR --rows rows.csv --jobs 2

DIR holds knapsack/best_known.csv and the files that it names. Each run is added to the rows file as
it ends, and is not repeated; `--report` prints the tables of the rows that are there.
"""

import argparse
import csv
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import highspy
import numpy as np

import edakit as ek
from edakit.parallel import Workers
from problems.knapsack import Knapsack

TUNED_ON = (0, 10, 20)
SMALL = {"mknap1.txt": 1, "mknap2.txt": 1, "mknapcb1.txt": 2}  # file: the seconds it should take


class Case(NamedTuple):
    file: str
    place: int
    size: str
    best: float
    chu_beasley: float | None

    @property
    def has_peer(self) -> bool:
        return self.place in TUNED_ON and self.file.startswith(("mknapcb", "gk"))

    def gap(self, value: float) -> float:
        return (self.best - value) / self.best


class Outcome(NamedTuple):
    value: float
    seconds: float


Outcomes = dict[tuple[str, int, str], Outcome]


def read_cases(folder: Path) -> list[Case]:
    with (folder / "best_known.csv").open(newline="") as file:
        return [
            Case(
                row["file"],
                int(row["index"]),
                f"{row['m']} x {row['n']}",
                float(row["best"]),
                float(row["chu_beasley_1998"]) if row["chu_beasley_1998"] else None,
            )
            for row in csv.DictReader(file)
        ]


def by_edakit(knapsack: Knapsack, target: float, seconds: float) -> Outcome:
    # Loading the compiled code is a cost of the process, not of an instance.
    ek.optimize(Knapsack.random(60, seed=1), generations=1, threads=1, seed=1, progress=False)
    result = ek.optimize(
        knapsack, target=target, seconds=seconds, threads=1, seed=1, progress=False
    )
    return Outcome(checked_value(knapsack, np.array(result.solution)), result.seconds)


def by_highs(knapsack: Knapsack, target: float, seconds: float) -> Outcome:
    highspy.Highs.resetGlobalScheduler(True)
    solver = highspy.Highs()
    options = {"output_flag": False, "threads": 1, "mip_rel_gap": 0.0, "time_limit": seconds}
    for name, value in {**options, "objective_target": 0.01 - target}.items():
        solver.setOptionValue(name, value)
    items = np.arange(len(knapsack.profits), dtype=np.int32)
    solver.addVars(len(items), np.zeros(len(items)), np.ones(len(items)))
    solver.changeColsCost(len(items), items, -knapsack.profits)
    solver.changeColsIntegrality(len(items), items, np.ones(len(items), np.uint8))
    for weights, capacity in zip(knapsack.weights, knapsack.capacities, strict=True):
        solver.addRow(-np.inf, capacity, len(items), items, weights)
    began = time.perf_counter()
    solver.run()
    spent = time.perf_counter() - began
    return Outcome(checked_value(knapsack, np.rint(solver.getSolution().col_value)), spent)


def checked_value(knapsack: Knapsack, solution: np.ndarray) -> float:
    if (knapsack.weights @ solution > knapsack.capacities).any():
        raise AssertionError("a solver returned an overweight solution")
    return round(float(knapsack.profits @ solution), 6)


SOLVERS = {"edakit": by_edakit, "HiGHS": by_highs}


def run_missing(cases: list[Case], options: argparse.Namespace) -> None:
    """The comparison comes first, then one index of every file at a time, so a part is fair."""

    def run(job: tuple[Case, str]) -> Outcome:
        case, solver = job
        knapsack = Knapsack.read(options.data / "knapsack" / case.file, case.place)
        return SOLVERS[solver](knapsack, case.best, options.seconds)

    done = read_outcomes(options.rows)
    cases = sorted(cases, key=lambda case: (not case.has_peer, case.place % 10, case.place))
    jobs = [
        (case, solver)
        for case in cases
        for solver in list(SOLVERS)[: 1 + case.has_peer]
        if (case.file, case.place, solver) not in done
    ]
    with Workers(run, workers=options.jobs if options.jobs > 1 else None) as workers:
        for place, outcome in workers.map(jobs):
            case, solver = jobs[place]
            with options.rows.open("a", newline="") as file:
                csv.writer(file).writerow([case.file, case.place, solver, *outcome])


def read_outcomes(path: Path) -> Outcomes:
    rows = csv.reader(path.read_text().splitlines()) if path.exists() else []
    return {
        (file, int(place), solver): Outcome(float(value), float(seconds))
        for file, place, solver, value, seconds in rows
    }


def print_table(name: str, headings: list[str], rows: list[list[object]]) -> None:
    print(f"<!-- table: {name} -->")
    for row in [headings, ["---"] * len(headings), *rows]:
        print("|", " | ".join(map(str, row)), "|")
    print()


def small_row(file: str, runs: dict[Case, Outcome]) -> list[object]:
    times = [outcome.seconds for outcome in runs.values()]
    hits = sum(run.value >= case.best and run.seconds <= SMALL[file] for case, run in runs.items())
    timing = [f"{median(times):.3f}", f"{max(times):.3f}"]
    return [file.removesuffix(".txt"), f"{hits} of {len(runs)} within {SMALL[file]} s", *timing]


def gap_row(label: str, runs: dict[Case, Outcome]) -> list[object]:
    return [
        label,
        f"{sum(run.value >= case.best for case, run in runs.items())} of {len(runs)}",
        f"{mean(case.gap(run.value) for case, run in runs.items()):.4%}",
        f"{max(case.gap(run.value) for case, run in runs.items()):.4%}",
        f"{mean(case.gap(case.chu_beasley or 0) for case in runs):.4%}",
        sum(run.value < (case.chu_beasley or 0) for case, run in runs.items()),
        f"{mean(run.seconds for run in runs.values()):.2f}",
    ]


def peer_row(label: str, pairs: dict[Case, list[Outcome]]) -> list[object]:
    leads = [np.sign(ours.value - theirs.value) for ours, theirs in pairs.values()]
    row: list[object] = [label, " / ".join(str(leads.count(sign)) for sign in (1, 0, -1))]
    for side in (0, 1):
        row.append(f"{mean(case.gap(pair[side].value) for case, pair in pairs.items()):.4%}")
        row.append(f"{mean(pair[side].seconds for pair in pairs.values()):.2f}")
    return row


def report(cases: list[Case], outcomes: Outcomes) -> None:
    small: dict[str, dict[Case, Outcome]] = defaultdict(dict)
    gaps: dict[str, dict[Case, Outcome]] = defaultdict(dict)
    peers: dict[str, dict[Case, list[Outcome]]] = defaultdict(dict)
    for case in sorted(cases):
        if not (ours := outcomes.get((case.file, case.place, "edakit"))):
            continue
        label = f"{Path(case.file).stem}, {case.size}"
        if case.file in SMALL:
            small[case.file][case] = ours
        if case.chu_beasley:
            for group in [label, "overall"] + ["overall, less those tuned on"] * (
                case.place not in TUNED_ON
            ):
                gaps[group][case] = ours
        if theirs := outcomes.get((case.file, case.place, "HiGHS")):
            peers[label][case] = peers["overall"][case] = [ours, theirs]
    print_table(
        "knapsack-small",
        ["file", "optimum reached", "median seconds", "most seconds"],
        [small_row(*entry) for entry in small.items()],
    )
    headings = ["best known reached", "mean gap", "worst gap", "the GA's mean gap", "below the GA"]
    print_table(
        "knapsack-chu-beasley",
        ["file, resources x items", *headings, "mean seconds"],
        [gap_row(label, gaps[label]) for label in sorted(gaps)],
    )
    headings = [f"{solver} {figure}" for solver in SOLVERS for figure in ("gap", "seconds")]
    print_table(
        "knapsack-highs",
        ["file, resources x items", "ahead / level / behind", *headings],
        [peer_row(label, peers[label]) for label in sorted(peers)],
    )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rows", type=Path, required=True)
    parser.add_argument("--seconds", type=float, default=10.0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--report", action="store_true", help="run nothing")
    parser.add_argument("--quick", action="store_true", help="three instances, briefly")
    options = parser.parse_args(arguments)
    cases = read_cases(options.data / "knapsack")
    if options.quick:
        cases, options.seconds = (
            [case for case in cases if case.file in SMALL and not case.place],
            0.2,
        )
    if not options.report:
        run_missing(cases, options)
    report(cases, read_outcomes(options.rows))


if __name__ == "__main__":
    main()
