"""How often the default confidences are right, and what they cost beside the search."""

import time
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from gaussian_networks import sample_random_graph
from missing_cells import Edges, blanked, sample
from structure_common import parse, parser, show

from problems.bayesnet import Network, Table, TableWarning, learn
from problems.bayesnet.network.equivalence import compelled_arcs

# The constants were chosen on other samples of the first group, and on none of the second.
TUNED_ON = "alarm child insurance hailfinder hepar2 win95pts water ecoli70 magic-niab sangiovese"
TUNED_ON += " asia barley pathfinder munin1 arth150"
UNSEEN = "sachs andes pigs link munin healthcare magic-irri"
BANDS = 0.0, 0.25, 0.5, 0.7, 0.9, 1.0
# Nothing else in these tables can cause these columns.
REAL_TABLES = {
    "nhanes_2011_12.csv": {"Age", "Gender", "Race1", "Race3"},
    "adult.txt": {"age", "sex", "race"},
    "bfi.csv": {"age", "gender"},
    "abalone.txt": {"Sex"},
    "titanic.csv": {"age", "sex"},
    "penguins.csv": {"species", "sex"},
}
NARROWED = "nhanes_2011_12.csv", "adult.txt", "bfi.csv"


class Run(NamedTuple):
    network: Network
    search_seconds: float
    confidence_seconds: float


def run(data: Any, score: str = "sparse") -> Run:
    table = Table.read(data)
    began = time.process_time()
    network = learn(table, score=score, seed=1, threads=1, progress=False)
    searched = time.process_time()
    network.edge_details  # noqa: B018  (they are worked out when first wanted)
    return Run(network, searched - began, time.process_time() - searched)


def compelled(names: Sequence[str], edges: Edges) -> set[tuple[str, str]]:
    index = {name: place for place, name in enumerate(names)}
    parents: list[list[int]] = [[] for _ in names]
    for parent, child in edges:
        parents[index[child]].append(index[parent])
    return {(names[parent], names[child]) for parent, child in compelled_arcs(parents)}


def judged(network: Network, names: Sequence[str], truth: Edges) -> pd.DataFrame:
    """A row for each edge of the network, and for each likely one outside it."""
    assert network.findings is not None
    edges = pd.DataFrame([*network.edge_details, *network.findings.likely_edges])
    arcs, true, settled = (
        [*zip(edges.parent, edges.child, strict=True)],
        {*truth},
        compelled(names, truth),
    )
    return edges.assign(
        is_in_network=np.arange(len(edges)) < len(network.edges),
        is_true=[arc in true or arc[::-1] in true for arc in arcs],
        is_right=[arc in true for arc in arcs],
        is_compelled=[arc in settled for arc in arcs],
    )


def counted(edges: pd.DataFrame) -> dict[str, int]:
    supported = edges[edges.direction == "supported"]
    sure = edges[edges.is_in_network & (edges.confidence > 0.9)]
    return {
        "supported": len(supported),
        "right": int(supported.is_right.sum()),
        "covered": int(supported.is_compelled.sum()),
        "sure": len(sure),
        "true": int(sure.is_true.sum()),
    }


def summary(name: str, runs: pd.DataFrame) -> dict[str, Any]:
    total = runs.sum(numeric_only=True)

    def share(part: str, whole: str) -> str:
        return f"{total[part] / total[whole]:.1%}" if total[whole] else "-"

    return {
        "network": name,
        "supported": int(total["supported"]),
        "right": share("right", "supported"),
        "compelled covered": share("covered", "compelled"),
        "edges over 0.9": int(total["sure"]),
        "true": share("true", "sure"),
        "misfits": f"{total['misfit']:.0f} of {len(runs)}",
        "time / search's": f"{total['confidence'] / total['search']:.2f}",
    }


def samples(options: Any) -> Iterator[tuple[str, pd.DataFrame, Edges]]:
    for name in options.networks:
        for rows in options.rows:
            for seed in options.seeds:
                frame, truth = sample(name, options.data or Path(), rows, seed + rows)
                yield name, next(blanked(frame, seed))[1] if options.blanks else frame, truth


def calibrate(options: Any) -> None:
    counts, all_edges = [], []
    for name, frame, truth in samples(options):
        network, search, confidence = run(frame, options.score)
        assert network.findings is not None
        all_edges.append(judged(network, list(frame), truth))
        facts = {"name": name, "search": search, "confidence": confidence}
        facts |= {
            "compelled": len(compelled(list(frame), truth)),
            "misfit": network.findings.misfit,
        }
        counts.append(facts | counted(all_edges[-1]))
    runs, edges = pd.DataFrame(counts), pd.concat(all_edges)
    by_name = [summary(str(name), own) for name, own in runs.groupby("name", sort=False)]
    show("By network", [*by_name, summary("all", runs)])
    bands = edges.groupby(["is_in_network", pd.cut(edges.confidence, BANDS, include_lowest=True)])
    rows = [
        {"in the network": key[0], "confidence": str(key[1]), "edges": len(own)}
        | {"true": f"{own.is_true.mean():.0%}"}
        for key, own in bands
        if len(own)
    ]
    show("By confidence", rows)


def real_tables(folder: Path) -> None:
    rows = []
    for name, uncaused in REAL_TABLES.items():
        network, search, confidence = run(folder / name)
        assert network.findings is not None
        into = [edge for edge in network.edge_details if edge.child in uncaused]
        settled = compelled(network.names, network.edges)
        rows.append(
            {
                "table": name,
                "edges": len(network.edges),
                "misfit": network.findings.misfit,
                "impossible and compelled": sum(edge[:2] in settled for edge in into),
                "impossible and supported": sum(edge.direction == "supported" for edge in into),
                "supported": sum(edge.direction == "supported" for edge in network.edge_details),
                "time / search's": f"{confidence / search:.2f}",
            }
        )
    show("Real tables", rows)


def narrow_tables(folder: Path, count: int) -> None:
    """Complete rows of two columns that nothing causes, and of three to eight others."""
    rng, rows = np.random.default_rng(2), []
    for name in NARROWED:
        table, uncaused, found = Table.read(folder / name), REAL_TABLES[name], []
        is_known = (table.codes >= 0) & table.applies
        usual = {table.names[at] for at in np.flatnonzero(is_known.mean(axis=0) > 0.5)}
        for _ in range(count):
            others = rng.choice(sorted(usual - uncaused), rng.integers(3, 9), replace=False)
            columns = [*rng.choice(sorted(uncaused), 2, replace=False), *others]
            narrow = Table.read(table, columns=columns, drop_missing=True)
            kept = rng.permutation(narrow.rows)[: rng.choice([500, 1500, 5000])]
            edges = run(narrow.take(kept)).network.edge_details
            found += [edge for edge in edges if edge.direction == "supported"]
        impossible = sum(edge.child in uncaused for edge in found)
        rows.append(
            {"from": name, "tables": count, "supported": len(found), "impossible": impossible}
        )
    show("Narrow real tables", rows)


def widths(sizes: Sequence[int]) -> None:
    rows = []
    for size in sizes:
        for kind in "categories", "measurements":
            if kind == "categories":
                data: Any = Network.random(size, seed=1).sample(1000, seed=1)
            else:
                data = sample_random_graph(size, 4, 1000, seed=1).columns
            _, search, confidence = run(data)
            times = {"search s": f"{search:.2f}", "confidence s": f"{confidence:.2f}"}
            rows.append({"variables": size, "kind": kind, **times})
    show("Cost by width", rows)


def main(arguments: Sequence[str] | None = None) -> None:
    options = parser(__doc__)
    add = options.add_argument
    add("--networks", nargs="+", default=f"{TUNED_ON} {UNSEEN}".split())
    add("--rows", nargs="+", type=int, default=[1000, 5000])
    add("--seeds", nargs="+", type=int, default=[2])
    add("--score", default="sparse")
    add("--blanks", action="store_true", help="blank a fifth of the cells")
    add("--real", action="store_true", help="the real tables instead")
    add("--narrow", type=int, help="instead, so many narrow parts of each real survey")
    add("--widths", nargs="+", type=int, help="instead, the cost on random networks so wide")
    chosen = parse(options, arguments)
    if chosen.quick:
        chosen.networks, chosen.rows = ["random"], [300]
    warnings.simplefilter("ignore", TableWarning)
    numbers = sample_random_graph(5, 2, 100, seed=1).columns
    labels = {name: values > 0 for name, values in numbers.items()}
    for data in [numbers] if chosen.quick else [numbers, labels, numbers | {"x0": labels["x0"]}]:
        run(data)  # so that no figure includes compiling
    if chosen.real:
        real_tables(chosen.data / "real-tables")
    elif chosen.narrow:
        narrow_tables(chosen.data / "real-tables", chosen.narrow)
    elif chosen.widths:
        widths(chosen.widths)
    else:
        calibrate(chosen)


if __name__ == "__main__":
    main()
