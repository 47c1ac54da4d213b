"""The default structure learner beside pgmpy, pyAgrum and bnlearn-port, on BIC.

python experiments/structure_peers.py --data DIR --jobs 2
"""

import signal
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from structure_common import alone, parse, parser, peak_megabytes, problem_for, show, warm_up

import edakit as ek
from problems.bayesnet import Network, compare, example_network, example_table

TABLES = ["alarm", "hepar2", "win95pts", "pathfinder", "andes", "pigs", "link", "munin"]

Edges = list[tuple[str, str]]
Trace = list[tuple[float, float]]
Learner = Callable[[], Edges]


def frame(path: Path) -> Any:
    """Without constant columns, which some peers refuse and which change no score."""
    import pandas

    data = pandas.read_csv(path, dtype=str, keep_default_na=False)
    return data.loc[:, data.nunique() > 1].astype("category")


def edakit_default(path: Path, trace: Trace) -> Learner:
    warm_up()
    problem = problem_for(path)

    def note(run: ek.Run) -> None:
        trace.append((run.seconds, run.context.best.value))

    return lambda: (
        ek.optimize(problem, seed=1, threads=1, callbacks=note, progress=False).best.edges
    )


def pgmpy_climbing(path: Path, trace: Trace) -> Learner:
    from pgmpy.causal_discovery import HillClimbSearch

    search, data = HillClimbSearch("bic-d", return_type="dag", show_progress=False), frame(path)
    return lambda: list(search.fit(data).causal_graph_.edges())


def pyagrum_tabu(path: Path, trace: Trace) -> Learner:
    import pyagrum

    pyagrum.setNumberOfThreads(1)
    # Labels that look like numbers would be read as ranges.
    learner = pyagrum.BNLearner(
        frame(path).apply(lambda column: "s" + column.cat.codes.astype(str))
    )
    learner.useScoreBIC().useNoPrior().useLocalSearchWithTabuList()
    return lambda: [tuple(map(learner.nameFromId, arc)) for arc in learner.learnDAG().arcs()]


def bnlearn(method: str, path: Path, trace: Trace) -> Learner:
    import pybnlearn

    data = frame(path)
    return lambda: list(getattr(pybnlearn, method)(data, score="bic").arcs)


TOOLS: dict[str, Callable[[Path, Trace], Learner]] = {
    "edakit": edakit_default,
    "bnlearn-port hc": partial(bnlearn, "hc"),
    "bnlearn-port tabu": partial(bnlearn, "tabu"),
    "pyAgrum tabu": pyagrum_tabu,
    "pgmpy hill climbing": pgmpy_climbing,
}


class Outcome(NamedTuple):
    edges: Edges
    seconds: float
    megabytes: int
    trace: Trace


def measure(tool: str, path: Path, cap: int) -> Outcome:
    trace: Trace = []
    learn = TOOLS[tool](path, trace)
    signal.alarm(0 if tool == "edakit" else cap)  # it ends the process, even inside compiled code
    began = time.perf_counter()
    edges = learn()
    signal.alarm(0)
    return Outcome(edges, time.perf_counter() - began, peak_megabytes(), trace)


def attempt(tool: str, path: Path, cap: int) -> Outcome | str:
    """The outcome, or why there is none."""
    began = time.perf_counter()
    try:
        return alone(measure, tool, path, cap)
    except BrokenExecutor:
        return f"over {cap}" if time.perf_counter() - began > cap else "crashed"
    except Exception as error:  # one peer's failure must not cost the whole table
        return f"failed: {type(error).__name__}"


def report(path: Path, truth: Network, outcomes: dict[str, Outcome | str]) -> list[dict[str, Any]]:
    problem, ours, rows = problem_for(path), outcomes["edakit"], []
    names = problem.table.names
    for tool, outcome in outcomes.items():
        row = {"table": f"{path.stem} ({len(names):,})", "tool": tool}
        row |= dict.fromkeys(["BIC", "seconds", "edakit reaches it in", "peak MB", "SHD"], "-")
        rows.append(row)
        if isinstance(outcome, str):
            row["seconds"] = outcome
            continue
        parents = [[names.index(a) for a, b in outcome.edges if b == name] for name in names]
        value = problem.scorer.graph(parents)
        row["BIC"], row["seconds"] = f"{value:,.1f}", f"{outcome.seconds:.2f}"
        row["peak MB"], row["SHD"] = (
            f"{outcome.megabytes:,}",
            str(compare(outcome.edges, truth).shd),
        )
        if isinstance(ours, Outcome):
            times = [when for when, best in ours.trace if best >= value - 0.01]
            share = f"{times[0]:.2f} ({times[0] / outcome.seconds:.0%})" if times else "never"
            row["edakit reaches it in"] = share
    return rows


def main(arguments: Sequence[str] | None = None) -> None:
    options = parser(__doc__)
    options.add_argument("--tables", nargs="+", default=TABLES)
    options.add_argument("--peers", nargs="*", choices=list(TOOLS)[1:], default=list(TOOLS)[1:])
    options.add_argument("--cap", type=int, default=60, help="the seconds allowed to a peer")
    options.add_argument("--jobs", type=int, default=1, help="runs at once, each on one thread")
    settings = parse(options, arguments)
    warm_up()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(settings.jobs) as pool:
        if settings.quick:
            example_table(500).write(path := Path(folder) / "example.csv")
            truths = {path: example_network()}
        else:
            tables, networks = settings.data / "tables", settings.data / "networks"
            truths = {
                tables / f"{name}_1000.csv": Network.read(networks / f"{name}.bif.gz")
                for name in settings.tables
            }
        tools, rows = ["edakit", *settings.peers], []
        runs = {
            path: {tool: pool.submit(attempt, tool, path, settings.cap) for tool in tools}
            for path in truths
        }
        for path, truth in truths.items():
            rows += report(path, truth, {tool: run.result() for tool, run in runs[path].items()})
    show("structure-peers", rows)


if __name__ == "__main__":
    main()
