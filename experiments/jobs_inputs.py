"""The files on which experiments/jobs.py times each job. Each function fills a folder."""

import csv
from pathlib import Path

import numpy as np
from gaussian_networks import sample_random_graph

from problems.bayesnet import Network, learn

SEED = 2027  # no default was tuned on these inputs


def table(folder: Path, kind: str, rows: int, columns: int, states: int = 3, **_: int) -> None:
    """table.csv from a random graph; gaps.csv, with a tenth blank; and the graph, as two networks.

    The `kind` of its columns is categories, measurements or mixed. A category is a measurement
    cut into equally likely states, whose labels do not tell their order.
    """
    sample = sample_random_graph(columns, degree=3, rows=rows, seed=SEED)
    rng, names = np.random.default_rng(SEED), list(sample.columns)
    cells = sample.matrix().round(3).astype(str).astype(object)
    stride = {"categories": 1, "mixed": 2, "measurements": None}[kind]
    for column in range(0, columns, stride) if stride else ():
        codes = sample.columns[names[column]].argsort().argsort() * states // rows
        cells[:, column] = np.char.add("s", rng.permutation(states).astype(str))[codes]
    _write(folder / "table.csv", [names, *cells])
    _write(folder / "gaps.csv", [names, *np.where(rng.random(cells.shape) < 0.1, "", cells)])
    _write(folder / "edges.csv", [("from", "to"), *sample.edges])


def fitted(folder: Path, kind: str, **sizes: int) -> None:
    """As `table`, and net.json: the true graph with at most three parents, fitted to the table."""
    table(folder, kind, **sizes)
    parents: list[list[int]] = [[] for _ in range(sizes["columns"])]
    for parent, child in list(csv.reader((folder / "edges.csv").read_text().splitlines()))[1:]:
        parents[int(child[1:])].append(int(parent[1:]))
    Network.fit(folder / "table.csv", [each[:3] for each in parents]).save(folder / "net.json")


def series(folder: Path, kind: str, rows: int, columns: int, **_: int) -> None:
    """table.csv, in which each series follows its own last value and its neighbour's.

    Of the kind "fitted", net.json is the network learned from it.
    """
    values = np.random.default_rng(SEED).normal(size=(rows, columns))
    for step in range(1, rows):
        values[step] += 0.5 * values[step - 1] + 0.3 * np.roll(values[step - 1], 1)
    cells = [[step, *row] for step, row in enumerate(values.round(3))]
    _write(folder / "table.csv", [["step", *(f"x{i}" for i in range(columns))], *cells])
    if kind == "fitted":
        learn(folder / "table.csv", time="step", seed=1).save(folder / "net.json")


def items(folder: Path, kind: str, items: int, resources: int) -> None:
    """items.csv, in which profit goes with weight, as in Chu and Beasley's instances.

    Of the kind "rules", the items come in groups of four, from which at most one may be chosen.
    """
    rng = np.random.default_rng(SEED)
    weights = rng.integers(1, 1000, (items, resources))
    profits = weights.mean(axis=1).astype(int) + rng.integers(0, 500, items)
    rows = [["name", "profit", *(f"resource {each}" for each in range(resources)), "group"]]
    rows += [[f"item {i}", profits[i], *weights[i], f"group {i // 4}"] for i in range(items)]
    rows.append(["capacity", "", *weights.sum(axis=0) // 8, ""])
    _write(folder / "items.csv", rows if kind == "rules" else [row[:-1] for row in rows])


def _write(path: Path, rows: list) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
