"""Rows in time: unrelated series, sorted tables, forecasts, and graphs beside PCMCI+ and VARLiNGAM.

python experiments/series.py --data DIR [--parts unrelated,sorted,forecasts,simulated,real]
"""

import re
import signal
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from structure_common import parse, parser, show

from edakit.dag import Sparse
from problems.bayesnet import Network, Table, learn
from problems.bayesnet.data.scoring import suited_to

Link: TypeAlias = tuple[str, int, str]  # parent, lag, child
Rows: TypeAlias = list[dict[str, Any]]

ROWS, MAX_LAG, BURN_IN, HORIZON = 500, 3, 100, 12
UNRELATED = ("walks", "autoregressions", "trends", "seasons")
KINDS = ("straight", "curved")
CURVES: tuple[Callable[[Any], Any], ...] = (
    lambda x: 2 * np.tanh(x),
    lambda x: x + 1.25 * x**2 * np.exp(-(x**2) / 20),
    lambda x: 2 * np.sin(x),
    lambda x: 1.5 * np.minimum(abs(x), 4),
)
SORTED = (
    *(f"real-tables/{name}" for name in ("penguins.csv", "abalone.txt", "titanic.csv", "bfi.csv")),
    *("real-tables/adult.txt", "curved-tables/wine-quality.txt", "tables/alarm_1000.csv"),
)


def unrelated(kind: str, seed: int) -> pd.DataFrame:
    """3 to 20 series of 100 to 1,000 steps. Seasons share their period."""
    rng = np.random.default_rng([seed, UNRELATED.index(kind)])
    ticks, period = np.arange(round(100 * 10 ** rng.random())), rng.choice([7, 12, 24, 30.4])
    columns = {}
    for at in range(rng.integers(3, 21)):
        low, high = {"walks": (1, 1), "autoregressions": (0.5, 0.98)}.get(kind, (0, 0.5))
        own = lfilter([1], [1, -rng.uniform(low, high)], rng.normal(size=len(ticks)))
        if kind == "trends":
            own += rng.normal(0, 6) * (ticks / len(ticks)) ** rng.choice([0.5, 1, 2])
        for harmonic in (1, 2) if kind == "seasons" else ():
            angles = 2 * np.pi * (harmonic * ticks / period + rng.random())
            own += rng.uniform(0.5, 3) / harmonic**2 * np.sin(angles)
        columns[f"x{at}"] = own
    return pd.DataFrame(columns)


def simulated(size: int, kind: str, seed: int, rows: int = ROWS) -> tuple[pd.DataFrame, set[Link]]:
    """Each series follows its last value and 1.5 others, a quarter of them within the step.

    Two thirds of the noises are not normal, which VARLiNGAM needs. A system that explodes is
    drawn again.
    """
    rng = np.random.default_rng([seed, size, KINDS.index(kind)])
    while True:
        shape, order = (rows + BURN_IN, size), rng.permutation(size).tolist()
        noises = rng.normal(size=shape), rng.uniform(-1.7, 1.7, shape), rng.laplace(0, 0.7, shape)
        values = np.choose(rng.integers(3, size=size), noises) * rng.uniform(0.7, 1.4, size)
        links = {(at, 1, at): (rng.uniform(0.2, 0.9), np.positive) for at in order}
        while len(links) < 2.5 * size:
            (parent, child), lag = rng.choice(size, 2, replace=False), rng.integers(MAX_LAG + 1)
            if lag == 0:
                parent, child = sorted((parent, child), key=order.index)
            curve: Any = CURVES[rng.integers(len(CURVES))] if kind == "curved" else np.positive
            links[parent, lag, child] = rng.choice([-1, 1]) * rng.uniform(0.15, 0.5), curve
        in_order = sorted(links.items(), key=lambda link: order.index(link[0][2]))
        for step in range(MAX_LAG, len(values)):
            for (parent, lag, child), (slope, curve) in in_order:
                values[step, child] += slope * curve(values[step - lag, parent])
            if abs(values[step]).max() > 100:
                break
        else:
            frame = pd.DataFrame(values[BURN_IN:]).add_prefix("x")
            return frame, {(f"x{parent}", int(lag), f"x{child}") for parent, lag, child in links}


def links_of(network: Network) -> set[Link]:
    links = set()
    for parent, child in network.edges:
        name, lag = re.findall(r"^(.*?)(?:\[t-(\d+)\])?$", parent)[0]
        links.add((name, int(lag or 0), child))
    return links


def by_edakit(frame: pd.DataFrame) -> set[Link]:
    return links_of(learn(frame, time=True, numeric=list(frame), seed=1, threads=1))


def by_pcmci(frame: pd.DataFrame) -> set[Link]:
    """An edge that it leaves undirected goes both ways."""
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    search = PCMCI(DataFrame(frame.to_numpy(float)), ParCorr())
    graph, names = search.run_pcmciplus(tau_max=MAX_LAG, pc_alpha=0.01)["graph"], list(frame)
    found = np.argwhere((graph != "") & (graph != "<--")).tolist()
    return {(names[parent], lag, names[child]) for parent, child, lag in found}


def by_varlingam(frame: pd.DataFrame) -> set[Link]:
    from lingam import VARLiNGAM

    scaled, names = ((frame - frame.mean()) / frame.std()).to_numpy(float), list(frame)
    found = np.argwhere(VARLiNGAM(MAX_LAG).fit(scaled).adjacency_matrices_).tolist()
    return {(names[parent], lag, names[child]) for lag, child, parent in found}


METHODS: dict[str, Callable[[pd.DataFrame], set[Link]]] = {
    "edakit": by_edakit,
    "PCMCI+": by_pcmci,
    "VARLiNGAM": by_varlingam,
    "every pair": lambda frame: {(parent, 1, child) for parent in frame for child in frame},
}


def out_of_time(*_: Any) -> NoReturn:
    raise TimeoutError


def compared(frame: pd.DataFrame, truth: set[Any], methods: Sequence[str], limit: float) -> Rows:
    """A series' own lags do not count. If the truth is pairs, no lag does."""
    truth, rows = {link for link in truth if link[0] != link[-1]}, []
    signal.signal(signal.SIGPROF, out_of_time)
    for method in methods:
        began = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, limit)
        try:
            found: set[Any] = {link for link in METHODS[method](frame) if link[0] != link[2]}
        except (TimeoutError, np.linalg.LinAlgError) as error:
            print(f"{method} gave no graph: {error!r}")
            figures = {"F1": np.nan, "precision": np.nan, "edges": np.nan}
        else:
            found = found if len(min(truth)) == 3 else {link[::2] for link in found}
            right = len(found & truth)
            figures = {"F1": 2 * right / (len(found) + len(truth))}
            figures |= {"precision": right / max(len(found), 1), "edges": len(found)}
        signal.setitimer(signal.ITIMER_PROF, 0)
        rows.append({"method": method, **figures, "CPU seconds": time.process_time() - began})
    return rows


def real_series(folder: Path) -> Iterator[tuple[str, pd.DataFrame, set[Any]]]:
    """The peers take no blanks and no constants, so all methods get the series without them."""
    for path in *sorted(folder.glob("it_monitoring/*.gz")), folder / "rivers_flood/flood.csv":
        name = path.name.split(".")[0]
        graph = "graph.csv" if name == "flood" else f"{name.rstrip('12')}_graph.csv"
        frame = pd.read_csv(path, index_col=0).reset_index(drop=True)
        frame = frame.interpolate(limit_direction="both").loc[:, frame.nunique() > 1]
        yield name, frame, set(map(tuple, pd.read_csv(path.with_name(graph), dtype=str).to_numpy()))


def false_alarms(seeds: range) -> Iterator[dict[str, Any]]:
    for kind in UNRELATED:
        row: dict[str, Any] = {"series": kind, "tables": len(seeds)}
        for label, options in {"by default": {}, "with time": {"time": True}}.items():
            found = (learn(unrelated(kind, seed), seed=1, threads=1, **options) for seed in seeds)
            row[label] = sum(any(a != b for a, _, b in links_of(each)) for each in found)
        yield row


def sorted_tables(folder: Path) -> Iterator[dict[str, Any]]:
    """Each table is sorted by each of its columns, and by that and the next; or shuffled again."""
    for name in SORTED:
        frame = pd.read_csv(folder / name, sep=None, engine="python").dropna()
        frame = frame.sample(frac=1, random_state=0).iloc[:1000, -10:]
        keys = [list(frame)[at : at + count] for at in range(frame.shape[1]) for count in (1, 2)]
        shuffled = {*map(frozenset, learn(frame, seed=1, threads=1).edges)}
        for label, frames in {
            "sorted": [frame.sort_values(key) for key in keys[:-1]],
            "shuffled": [frame.sample(frac=1, random_state=seed) for seed in range(1, 11)],
        }.items():
            began = time.process_time()
            found = [{*map(frozenset, learn(each, seed=1, threads=1).edges)} for each in frames]
            learning, tables = time.process_time() - began, [*map(Table.read, frames)]
            began = time.process_time()
            noticed = sum(bool(suited_to(Sparse(), table).serial) for table in tables)
            yield {
                "table": Path(name).stem,
                "order": label,
                "count": len(frames),
                "same edges": found.count(shuffled),
                "taken as serial": noticed,
                "the check's share of the time": (time.process_time() - began) / learning,
            }


def coverage(seeds: range) -> Iterator[dict[str, Any]]:
    """Of 90% intervals, for the steps that follow those which were learned."""
    for kind in *KINDS, *UNRELATED:
        hits = []
        for seed in seeds:
            frame = simulated(10, kind, seed)[0] if kind in KINDS else unrelated(kind, seed)
            past, future = frame[:-HORIZON], frame[-HORIZON:].reset_index(drop=True)
            ahead = learn(past, time=True, seed=1, threads=1).forecast(past, HORIZON)
            inside = [future[x].between(ahead[f"{x} low"], ahead[f"{x} high"]) for x in frame]
            hits += inside
        shares = np.mean(hits, axis=0)
        steps = {"step 1": shares[0], f"step {HORIZON}": shares[-1], "all steps": shares.mean()}
        yield {"series": kind, "count": len(hits), **steps}


def means(rows: Rows) -> Rows:
    return list(
        pd.DataFrame(rows).groupby("method", sort=False).mean().reset_index().to_dict("records")
    )


def main(arguments: Sequence[str] | None = None) -> None:
    options = parser(__doc__)
    options.add_argument("--parts", default="unrelated,sorted,forecasts,simulated,real")
    options.add_argument("--methods", default="edakit,PCMCI+,VARLiNGAM")
    options.add_argument("--sizes", default="10,30,100")
    options.add_argument("--graphs", default="10,4,2", help="of each size and kind")
    options.add_argument("--tables", type=int, default=40, help="of each kind of unrelated series")
    options.add_argument("--limit", type=float, default=100, help="CPU seconds for one graph")
    options.add_argument("--seed", type=int, default=1000)
    parsed = parse(options, arguments)
    warnings.simplefilter("ignore")
    if parsed.quick:
        show("quick", compared(*simulated(4, "straight", parsed.seed), ["edakit"], 0))
        return
    methods, seeds = parsed.methods.split(","), range(parsed.seed, parsed.seed + parsed.tables)
    for size in 3, 12:  # loads each library, and the kernels of both searches
        compared(*simulated(size, "curved", 0, 100), methods, 0)
    if "unrelated" in parsed.parts:
        show("Tables that get an edge between two series", list(false_alarms(seeds)))
    if "sorted" in parsed.parts:
        show("Sorted tables", list(sorted_tables(parsed.data)))
    if "forecasts" in parsed.parts:
        show("Coverage of 90% intervals", list(coverage(seeds[: len(seeds) // 2])))
    plan = zip(*(map(int, text.split(",")) for text in (parsed.sizes, parsed.graphs)), strict=True)
    for size, count in plan if "simulated" in parsed.parts else ():
        for kind in KINDS:
            systems = (simulated(size, kind, parsed.seed + at) for at in range(count))
            rows = [row for each in systems for row in compared(*each, methods, parsed.limit)]
            show(f"{size} variables, {kind}: means of {count}", means(rows))
    if "real" in parsed.parts:
        rows = []
        for name, frame, truth in real_series(parsed.data / "series"):
            show(name, own := compared(frame, truth, [*methods, "every pair"], parsed.limit))
            rows += own
        show("Real series: means of those that gave a graph", means(rows))


if __name__ == "__main__":
    main()
