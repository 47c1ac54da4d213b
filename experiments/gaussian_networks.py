"""Tables with a known graph: random linear-Gaussian ones, and samples of networks in JSON."""

import json
from collections.abc import Mapping
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from edakit.arrays import Floats, Integers

WARPS = np.exp, np.sinh, np.positive, expit


class Sample(NamedTuple):
    columns: dict[str, NDArray[Any]]
    """Floats for a measurement, and labels for a category."""
    edges: list[tuple[str, str]]

    def matrix(self) -> Floats:
        """Rows x variables, if all are measurements."""
        return np.column_stack(list(self.columns.values()))

    def warped(self) -> "Sample":
        """The standardised measurements, put through exp, sinh, nothing and a sigmoid in turn."""
        columns = dict(self.columns)
        measurements = [name for name, values in columns.items() if values.dtype.kind == "f"]
        for index, name in enumerate(measurements):
            columns[name] = WARPS[index % len(WARPS)](standardised(columns[name]))
        return Sample(columns, self.edges)


def standardised(values: Floats) -> Floats:
    scores: Floats = (values - values.mean(axis=0)) / values.std(axis=0)
    return scores


def sample_random_graph(
    variables: int, degree: int, rows: int, seed: int, hubs: bool = False
) -> Sample:
    """Weights are +-0.25 to 1 and noise variances 0.5 to 2. Columns are standardised and shuffled.

    `degree` is the mean number of neighbours. All pairs are equally likely to be joined or, with
    `hubs`, each new variable prefers parents that have many neighbours (Barabási and Albert).
    """
    rng = np.random.default_rng(seed)
    values, neighbours = np.empty((variables, rows)), np.zeros(variables)
    names = [f"x{place}" for place in rng.permutation(variables)]
    edges = []
    for child in range(variables):
        if hubs and child:
            appeal = neighbours[:child] + 1
            parents = rng.choice(child, min(child, degree // 2), False, appeal / appeal.sum())
        else:
            parents = np.flatnonzero(rng.random(child) < degree / (variables - 1))
        neighbours[parents] += 1
        neighbours[child] = len(parents)
        weights = rng.uniform(0.25, 1, len(parents)) * rng.choice([-1, 1], len(parents))
        noise = rng.normal(0, np.sqrt(rng.uniform(0.5, 2)), rows)
        values[child] = weights @ values[parents] + noise
        edges += [(names[parent], names[child]) for parent in parents]
    by_name = dict(zip(names, values, strict=True))
    return Sample({f"x{i}": standardised(by_name[f"x{i}"]) for i in range(variables)}, edges)


def sample_network(path: Path, rows: int, seed: int) -> Sample:
    """Sample a Gaussian or conditional-Gaussian network.

    `nodes[name]` has `type`, `parents` and `discrete_parents`. A discrete node has `levels` and
    `prob`; a continuous one has `continuous_parents`, `coefficients` (intercept first) and `sd`.
    These are listed by configuration of the discrete parents, of which the first changes fastest.
    """
    nodes, rng = json.loads(path.read_text(encoding="utf-8"))["nodes"], np.random.default_rng(seed)
    drawn: dict[str, NDArray[Any]] = {}
    parents = {name: node["parents"] for name, node in nodes.items()}
    for name in TopologicalSorter(parents).static_order():
        configuration, stride = np.zeros(rows, np.int64), 1
        for parent in nodes[name]["discrete_parents"]:
            configuration += stride * drawn[parent]
            stride *= len(nodes[parent]["levels"])
        drawn[name] = _draw(nodes[name], configuration, drawn, rng)
    columns = {
        name: np.array(node["levels"])[drawn[name]] if node["type"] == "discrete" else drawn[name]
        for name, node in nodes.items()
    }
    return Sample(columns, [(parent, child) for child in nodes for parent in parents[child]])


def _draw(
    node: Mapping[str, Any],
    configuration: Integers,
    drawn: Mapping[str, NDArray[Any]],
    rng: np.random.Generator,
) -> NDArray[Any]:
    rows = len(configuration)
    if node["type"] == "discrete":
        bounds = np.cumsum(node["prob"], axis=1)[configuration, :-1]
        return np.asarray((rng.random((rows, 1)) > bounds).sum(axis=1))
    inputs = np.column_stack([np.ones(rows), *(drawn[each] for each in node["continuous_parents"])])
    means = (np.array(node["coefficients"])[configuration] * inputs).sum(axis=1)
    return np.asarray(rng.normal(means, np.array(node["sd"])[configuration]))
