"""Tables of measurements, beside FLOP: accuracy, the time to FLOP's score, and a very wide table.

python experiments/measurements.py --data DIR --parts accuracy real speed wide
"""

import argparse
import csv
import re
import time
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import mean, median
from typing import Any, NamedTuple

import numpy as np
from gaussian_networks import Sample, sample_network, sample_random_graph, standardised
from scipy.special import ndtri
from scipy.stats import rankdata
from structure_common import alone, parse, parser, peak_megabytes, processes, show

import edakit as ek
from edakit.arrays import Floats, Integers
from problems.bayesnet import StructureLearning, compare

FIRST_SEED = 101  # the defaults were chosen on seeds below 10
RESTARTS = 20
PENALTY = 2
SAME_SCORE = 0.001  # nats
NETWORKS = "ecoli70", "magic-niab", "magic-irri", "arth150"
NETWORK_ROWS = 2000
MAX_REPEATED = 100  # variables; FLOP takes too long on more to do so for several samples

Row = dict[str, Any]


class Graph(NamedTuple):
    variables: int
    degree: int
    hubs: bool = False
    rows: int = 1000

    def __str__(self) -> str:
        return f"{'hubs' if self.hubs else 'random'} {self.variables:,}, degree {self.degree}"


ACCURACY_GRAPHS = [
    *(Graph(50, degree) for degree in (2, 4, 8, 16)),
    Graph(50, 8, True),
    Graph(100, 4),
    Graph(100, 4, True),
    Graph(200, 4),
    Graph(200, 8, True),
    Graph(500, 2),
]
SPEED_GRAPHS = [
    *ACCURACY_GRAPHS,
    Graph(50, 16, True),
    Graph(100, 16),
    Graph(200, 8),
    Graph(500, 4),
    Graph(1000, 2),
]
WIDE = Graph(5000, 4, rows=2000)
QUICK = Graph(12, 3, rows=200)


def draw(source: Graph | Path, seed: int) -> Sample:
    if isinstance(source, Path):
        return sample_network(source, NETWORK_ROWS, seed)
    return sample_random_graph(source.variables, source.degree, source.rows, seed, source.hubs)


def learn(sample: Sample, **options: Any) -> ek.Result:
    return ek.optimize(
        StructureLearning(sample.columns, **options), seed=1, threads=1, progress=False
    )


def normal_scores(values: Floats) -> Floats:
    return np.asarray(ndtri((rankdata(values, axis=0) - 0.5) / len(values)))


def flop(values: Floats) -> tuple[list[Integers], float]:
    """The parents in one graph of FLOP's equivalence class, and FLOP's seconds."""
    import flopsearch

    values, began = standardised(values), time.process_time()
    marks = flopsearch.flop(values, float(PENALTY), restarts=RESTARTS)
    seconds = time.process_time() - began
    return oriented(marks == 1, marks == 2), seconds


@cache
def flop_on(source: Graph | Path, seed: int) -> tuple[list[Integers], float]:
    return flop(draw(source, seed).matrix())


def oriented(arrows: Any, lines: Any) -> list[Integers]:
    """Take off one possible sink after another (Dor and Tarsi)."""
    joined, left, parents = arrows | arrows.T | lines, np.ones(len(lines), bool), {}
    while left.any():
        before = len(parents)
        for sink in np.flatnonzero(left):
            near, undecided = (
                np.flatnonzero(joined[sink] & left),
                np.flatnonzero(lines[sink] & left),
            )
            makes_no_collider = (joined[np.ix_(undecided, near)].sum(axis=1) == len(near) - 1).all()
            if makes_no_collider and not (arrows[sink] & left).any():
                parents[sink], left[sink] = near, False
        if len(parents) == before:
            raise ValueError("FLOP's result is no equivalence class")
    return [parents[variable] for variable in range(len(lines))]


def distance(sample: Sample, parents: Sequence[Sequence[int] | Integers]) -> int:
    names = list(sample.columns)
    edges = [(names[one], names[child]) for child, family in enumerate(parents) for one in family]
    return compare(edges, sample.edges).shd


def accuracy(sources: Sequence[Graph | Path], samples: int) -> Iterator[Row]:
    for source in sources:
        is_large = isinstance(source, Graph) and source.variables > MAX_REPEATED
        seeds = range(FIRST_SEED, FIRST_SEED + (1 if is_large else samples))
        plain = [draw(source, seed) for seed in seeds]
        # A warp leaves the ranks as they are.
        ranked = mean(distance(each, flop(normal_scores(each.matrix()))[0]) for each in plain)
        warped = [each.warped() for each in plain]
        for form, tables, graphs in (
            ("plain", plain, [flop_on(source, seed)[0] for seed in seeds]),
            ("warped", warped, [flop(each.matrix())[0] for each in warped]),
        ):
            ours = mean(distance(each, learn(each).best.parents) for each in tables)
            theirs = mean(map(distance, tables, graphs))
            better = min(theirs, ranked)
            yield {
                "graph": source.stem if isinstance(source, Path) else str(source),
                "columns": form,
                "samples": len(seeds),
                "edges": round(mean(len(each.edges) for each in plain)),
                "edakit": f"{ours:.1f}",
                "FLOP": f"{theirs:.1f}",
                "FLOP on ranks": f"{ranked:.1f}",
                "within 10% or 3": "yes" if ours <= max(1.1 * better, better + 3) else "no",
            }


def real_samples(folder: Path) -> Iterator[tuple[str, Sample]]:
    with (folder / "light_tunnel_graph.csv").open(encoding="utf-8") as file:
        (_, *names), *rows = csv.reader(file)
    edges = [
        (row[0], name) for row in rows for name, x in zip(names, row[1:], strict=True) if x == "1"
    ]
    table = np.genfromtxt(folder / "light_tunnel.csv", delimiter=",", names=True, usecols=names)
    varied = {name: table[name] for name in names if np.ptp(table[name])}
    yield "light tunnel", Sample(varied, [edge for edge in edges if varied.keys() >= set(edge)])
    table = np.genfromtxt(folder / "sachs_continuous.txt", names=True)
    edges = re.findall(r"(\w+) --> (\w+)", (folder / "sachs_graph.txt").read_text(encoding="utf-8"))
    yield "Sachs", Sample({name: table[name] for name in table.dtype.names or ()}, edges)


def real(folder: Path) -> Iterator[Row]:
    for name, sample in real_samples(folder):
        yield {
            "table": name,
            "edges": len(sample.edges),
            "edakit": distance(sample, learn(sample).best.parents),
            "FLOP": distance(sample, flop(sample.matrix())[0]),
            "FLOP on ranks": distance(sample, flop(normal_scores(sample.matrix()))[0]),
        }


def time_to(target: float, sample: Sample, seed: int, limit: float) -> float:
    """From the columns to a network that scores so high; infinite if the limit comes first."""
    began = time.process_time()
    result = ek.optimize(
        StructureLearning(sample.columns, score="bic", penalty=PENALTY),
        target=target,
        seconds=limit,
        seed=seed,
        threads=1,
        progress=False,
    )
    return time.process_time() - began if result.stop_reason == "target" else np.inf


def speed(graphs: Sequence[Graph]) -> Iterator[Row]:
    learn(draw(QUICK, 0))  # compiles or loads the kernels
    for graph in sorted(graphs):
        sample, (parents, theirs) = draw(graph, FIRST_SEED), flop_on(graph, FIRST_SEED)
        scorer = StructureLearning(sample.columns, score="bic", penalty=PENALTY).scorer
        target = scorer.graph([family.tolist() for family in parents]) - SAME_SCORE
        ours = [time_to(target, sample, seed, max(theirs, 1)) for seed in (1, 2, 3)]
        yield {
            "graph": str(graph),
            "FLOP, s": f"{theirs:.2f}",
            "edakit, s": f"{median(ours):.3f}",
            "share": f"{median(ours) / theirs:.1%}",
            "slowest seed": f"{max(ours) / theirs:.1%}",
        }


def wide(graph: Graph, options: dict[str, Any]) -> Row:
    learn(draw(QUICK, 0))
    sample, began = draw(graph, FIRST_SEED), time.process_time()
    result = learn(sample, **options)
    return {
        "graph": f"{graph}, {graph.rows:,} rows",
        "score": f"bic, penalty {PENALTY}" if options else "default",
        "seconds": f"{time.process_time() - began:.0f}",
        "peak MB": peak_megabytes(),
        "edges": len(sample.edges),
        "SHD": distance(sample, result.best.parents),
    }


def run(options: argparse.Namespace) -> None:
    parts, quick = options.parts, options.quick
    if "accuracy" in parts:
        networks = [] if quick else [options.data / f"gaussian/{name}.json" for name in NETWORKS]
        sources = [QUICK] if quick else [*networks, *ACCURACY_GRAPHS]
        show("Accuracy: mean SHD", list(accuracy(sources, 1 if quick else options.samples)))
    if "real" in parts and not quick:
        show("Real tables: SHD", list(real(options.data / "real-tables")))
    if "speed" in parts:
        show("Time to FLOP's BIC", list(speed([QUICK] if quick else SPEED_GRAPHS)))
    if "wide" in parts:
        scores = {"score": "bic", "penalty": PENALTY}, {}
        show("A wide table", [alone(wide, QUICK if quick else WIDE, each) for each in scores])


def main(arguments: Sequence[str] | None = None) -> None:
    options, parts = parser(__doc__), ["accuracy", "real", "speed", "wide"]
    options.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options.add_argument("--samples", type=int, default=5, help="of each small graph, for accuracy")
    with processes(1) as pool:  # so that NumPy, like FLOP, has one thread
        pool.submit(run, parse(options, arguments)).result()


if __name__ == "__main__":
    main()
