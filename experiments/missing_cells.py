"""How much blank cells cost, in accuracy and in time, beside bnlearn-port's structural EM."""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from gaussian_networks import sample_network, sample_random_graph

import edakit as ek
from edakit.study import markdown
from problems.bayesnet import Network, StructureLearning, Table, compare

Edges = list[tuple[str, str]]
BLANK_SHARE = 0.2
SECTIONS = 4
PEER_ITERATIONS = 3
NETWORKS = ("alarm", "insurance", "hepar2", "healthcare", "sangiovese", "ecoli70", "magic-niab")


def sample(name: str, shared: Path, rows: int, seed: int) -> tuple[pd.DataFrame, Edges]:
    if name == "random":
        drawn = sample_random_graph(30, 4, rows, seed)
    elif (path := shared / "gaussian" / f"{name}.json").exists():
        drawn = sample_network(path, rows, seed)
    else:
        network = Network.read(shared / "networks" / f"{name}.bif.gz")
        return pd.DataFrame(network.sample(rows, seed).to_dict()).astype("category"), network.edges
    frame = pd.DataFrame(drawn.columns)
    labelled = [name for name in frame if frame[name].dtype.kind != "f"]
    return frame.astype(dict.fromkeys(labelled, "category")), drawn.edges


def blanked(frame: pd.DataFrame, seed: int) -> Iterator[tuple[str, pd.DataFrame]]:
    """A fifth of the cells at random; and a fifth by sections, each a quarter of the columns."""
    rng, (rows, columns) = np.random.default_rng([seed, 1]), frame.shape
    yield "at random", frame.mask(rng.random(frame.shape) < BLANK_SHARE)
    section_of = np.arange(columns) * SECTIONS // columns
    yield "in sections", frame.mask((rng.random((rows, SECTIONS)) < BLANK_SHARE)[:, section_of])


def ours(frame: pd.DataFrame) -> Edges:
    problem = StructureLearning(Table.read(frame))
    edges: Edges = ek.optimize(problem, seed=1, threads=1, progress=False).best.edges
    return edges


def peer(frame: pd.DataFrame) -> Edges:
    import pybnlearn

    is_number = frame.dtypes.eq(float)
    method = "mle-g" if is_number.all() else "mle-cg" if is_number.any() else "mle"
    found = pybnlearn.structural_em(frame, method=method, max_iter=PEER_ITERATIONS)
    return [tuple(arc) for arc in found.arcs]


def measure(
    learner: Callable[[pd.DataFrame], Edges], frame: pd.DataFrame, truth: Edges
) -> tuple[float, float]:
    """SHD and CPU seconds."""
    began = time.process_time()
    edges = learner(frame)
    return compare(edges, truth).shd, time.process_time() - began


def rows_for(name: str, options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    found: dict[str, list[tuple[float, float]]] = {}
    peers: dict[str, str] = {}
    for seed in options.seeds:
        frame, truth = sample(name, options.shared, options.rows, seed)
        if seed == options.seeds[0]:
            ours(next(blanked(frame[:100], seed))[1])  # so that loading kernels is not timed
        for pattern, table in [("none", frame), *blanked(frame, seed)]:
            found.setdefault(pattern, []).append(measure(ours, table, truth))
            if name in options.peer and pattern != "none" and seed == options.seeds[0]:
                try:
                    peers[pattern] = "{:.0f} in {:.1f} s".format(*measure(peer, table, truth))
                except Exception as error:
                    peers[pattern] = type(error).__name__
    complete_shd, complete_seconds = np.mean(found.pop("none"), axis=0)
    for pattern, outcomes in found.items():
        shd, seconds = np.mean(outcomes, axis=0)
        yield {
            "network": name,
            "blanks": pattern,
            "SHD, complete": f"{complete_shd:.1f}",
            "SHD": f"{shd:.1f}",
            "1.3 x complete + 5": f"{1.3 * complete_shd + 5:.1f}",
            "seconds": f"{seconds:.1f}",
            "x complete": f"{seconds / complete_seconds:.1f}",
            "bnlearn-port, first sample": peers.get(pattern, "-"),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="the networks")
    parser.add_argument("--networks", nargs="+", default=[*NETWORKS, "random"])
    parser.add_argument(
        "--peer", nargs="*", default=["alarm", "insurance", "healthcare", "ecoli70"]
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=[101, 102, 103])
    parser.add_argument("--rows", type=int, default=2000)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(markdown([row for name in options.networks for row in rows_for(name, options)]))


if __name__ == "__main__":
    main()
