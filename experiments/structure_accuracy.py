"""How near the default score comes to the true network, beside BIC and bnlearn-port's tabu search.

python experiments/structure_accuracy.py --data DIR
"""

import argparse
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np
from gaussian_networks import Sample, sample_network, standardised
from numpy.typing import NDArray
from scipy.special import ndtri
from structure_common import parse, parser, show

import edakit as ek
from problems.bayesnet import (
    Network,
    StructureLearning,
    Table,
    TableWarning,
    compare,
    example_network,
)

NETWORKS = ["asia", "sachs", "child", "insurance", "water", "alarm", "barley", "hailfinder"]
NETWORKS += ["hepar2", "win95pts", "pathfinder", "munin1", "andes", "pigs", "link"]
FIRST_SEED = 70_000  # the scores were tuned on lower ones
TEST_ROWS = 20_000
MAX_PEER_VARIABLES = 80  # its tabu search takes minutes on more
PEER = "bnlearn-port tabu"

Row = dict[str, Any]
Draw = Callable[[np.random.Generator, int], NDArray[Any]]


def labels(shares: NDArray[Any], rng: np.random.Generator, rows: int) -> NDArray[Any]:
    return np.char.add("s", rng.choice(len(shares), rows, p=shares / shares.sum()).astype(str))


CATEGORIES: dict[str, Draw] = {
    "2 states": partial(labels, np.ones(2)),
    "3 states": partial(labels, np.ones(3)),
    "12 states": partial(labels, np.ones(12)),
    "2 states, one rare": partial(labels, np.array([0.95, 0.05])),
    "8 states, ever rarer": partial(labels, 0.3 ** np.arange(8)),
}
NUMBERS: dict[str, Draw] = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "skewed": lambda rng, rows: rng.lognormal(0, 1.5, rows),
    "spike": lambda rng, rows: rng.lognormal(size=rows) * (rng.random(rows) < 0.3),
    "count": lambda rng, rows: rng.poisson(1, rows),
}
KINDS = {name: [draw] for name, draw in CATEGORIES.items()}
KINDS["mixed"] = [*CATEGORIES.values(), *NUMBERS.values()]


def learn(table: Table | Mapping[str, Any], score: str, **limits: Any) -> Network:
    problem = StructureLearning(table, score)
    network: Network = ek.optimize(problem, seed=1, threads=1, progress=False, **limits).best
    return network


def peer_edges(columns: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Only floats are measurements to it, and it refuses a constant column."""
    import pandas
    import pybnlearn

    frame = pandas.DataFrame(columns)
    for name in frame.select_dtypes(exclude="float"):
        frame[name] = frame[name].astype(str).astype("category")
    return list(pybnlearn.tabu(frame.loc[:, frame.nunique() > 1]).arcs)


def measure(truth: Network, rows: int, seed: int, with_peer: bool) -> dict[str, float]:
    table, test = truth.sample(rows, seed), truth.sample(TEST_ROWS, FIRST_SEED - 1)
    networks = {score: learn(table, score) for score in ("sparse", "bic")}
    if with_peer and len(truth.names) <= MAX_PEER_VARIABLES:
        edges = peer_edges(table.to_dict())
        parents = [[truth.index(a) for a, b in edges if b == name] for name in truth.names]
        networks[PEER] = Network.fit(table, parents, "bic")
    figures, best = {}, truth.log_likelihood(test)
    for name, network in networks.items():
        figures[f"SHD {name}"] = float(compare(network, truth).shd)
        figures[f"KL {name}"] = (best - network.log_likelihood(test)) / TEST_ROWS
    return figures


def standard(settings: argparse.Namespace) -> Iterator[Row]:
    """Means over the samples; then the ratios to BIC, as geometric means over every sample."""
    ratios: dict[str, list[float]] = {}
    headings = [f"{what} {name}" for what in ("SHD", "KL") for name in ("sparse", "bic", PEER)]
    for name, rows in product(["example"] if settings.quick else settings.networks, settings.rows):
        path = settings.data and settings.data / "networks" / f"{name}.bif.gz"
        truth = example_network() if settings.quick else Network.read(path)
        seeds = range(FIRST_SEED + rows, FIRST_SEED + rows + settings.samples)
        runs = [measure(truth, rows, seed, settings.peer) for seed in seeds]
        row = {"network": f"{name} ({len(truth.edges):,})", "rows": f"{rows:,}"}
        row |= dict.fromkeys(headings, "-")
        for heading in runs[0]:
            what = heading.split()[0]
            offset, form = (1, "g") if what == "SHD" else (0, ".3f")  # an SHD may be 0
            row[heading] = format(fmean(run[heading] for run in runs), form)
            ratios.setdefault(heading, []).extend(
                (run[heading] + offset) / (run[f"{what} bic"] + offset) for run in runs
            )
        yield row
    means = {heading: f"{geometric_mean(each):.2f}" for heading, each in ratios.items()}
    yield {"network": "ratio to BIC", "rows": ""} | dict.fromkeys(headings, "-") | means


def independent(settings: argparse.Namespace) -> Iterator[Row]:
    """The share of tables of independent columns that get any edge."""
    rng, tables = np.random.default_rng(FIRST_SEED), 2 if settings.quick else settings.tables
    for (kind, draws), rows in product(KINDS.items(), [100] if settings.quick else [20, 100, 1000]):
        row = {"columns": kind, "rows": f"{rows:,}"}
        for width in [3] if settings.quick else [3, 10, 30, 100]:
            joined = 0
            for _ in range(tables):
                picks = rng.integers(len(draws), size=width)
                table = {f"x{i}": draws[pick](rng, rows) for i, pick in enumerate(picks)}
                joined += bool(learn(table, "sparse", generations=2).edges)
            row[f"{width} columns"] = f"{joined / tables:.0%}"
        yield row


def sample_mixed_graph(variables: int, rows: int, seed: int, ratings: bool = False) -> Sample:
    """Three neighbours a variable, on average. Half are measurements, and half categories of 2 to
    4 states, drawn by softmax. With `ratings`, all are six-point scales cut at random places."""
    rng = np.random.default_rng(seed)
    inputs: list[NDArray[Any]] = []
    columns, edges = {}, []
    for child in range(variables):
        outputs = 1 if ratings or rng.random() < 0.5 else int(rng.integers(2, 5))
        effects = np.zeros((rows, outputs))
        for parent in np.flatnonzero(rng.random(child) < 3 / (variables - 1)):
            effect = inputs[parent] @ rng.normal(size=(inputs[parent].shape[1], outputs))
            effect -= effect.mean(axis=1, keepdims=True) * (outputs > 1)  # softmax ignores it
            effects += rng.uniform(0.4, 1) * standardised(effect)
            edges.append((f"x{parent}", f"x{child}"))
        if outputs > 1:
            states = (effects + rng.gumbel(size=effects.shape)).argmax(axis=1)
            columns[f"x{child}"] = np.char.add("s", states.astype(str))
            inputs.append(np.eye(outputs)[states])
        else:
            values: NDArray[Any] = standardised(effects[:, 0] + rng.normal(size=rows))
            if ratings:
                values = np.digitize(values, ndtri(rng.dirichlet([4] * 6).cumsum()[:-1]))
            columns[f"x{child}"] = values
            inputs.append(values[:, None])
    return Sample({name: columns[name] for name in rng.permutation(list(columns)).tolist()}, edges)


def mixed(settings: argparse.Namespace) -> Iterator[Row]:
    """Mean SHD over the samples."""
    samplers: dict[str, Callable[[int, int], Sample]] = {}
    for name in [] if settings.quick else ["healthcare", "sangiovese"]:
        samplers[name] = partial(sample_network, settings.data / "gaussian" / f"{name}.json")
    variables = 6 if settings.quick else 25
    samplers["random, mixed"] = partial(sample_mixed_graph, variables)
    samplers["random, ratings"] = partial(sample_mixed_graph, variables, ratings=True)
    learners: dict[str, Callable[[Mapping[str, Any]], Any]] = {
        "sparse": lambda columns: learn(columns, "sparse").edges,
        "bic": lambda columns: learn(columns, "bic").edges,
    }
    learners |= {PEER: peer_edges} if settings.peer else {}
    for (name, sampler), rows in product(samplers.items(), settings.rows):
        samples = [sampler(rows, FIRST_SEED + rows + index) for index in range(settings.samples)]
        row = {"network": name, "rows": f"{rows:,}"}
        row["true edges"] = f"{fmean(len(sample.edges) for sample in samples):.0f}"
        for tool, learner in learners.items():
            distances = [compare(learner(each.columns), each.edges).shd for each in samples]
            row[f"SHD {tool}"] = f"{fmean(distances):.1f}"
        yield row


PARTS = {"standard": standard, "independent": independent, "mixed": mixed}


def main(arguments: Sequence[str] | None = None) -> None:
    options = parser(__doc__)
    add = options.add_argument
    add("--parts", nargs="+", choices=list(PARTS), default=list(PARTS))
    add("--networks", nargs="+", default=NETWORKS, help="of the standard part")
    add("--rows", nargs="+", type=int, default=[500, 2000, 10_000])
    add("--samples", type=int, default=1, help="of each network at each size")
    add("--tables", type=int, default=40, help="of independent columns, for each figure")
    add("--peer", action=argparse.BooleanOptionalAction, default=True, help="run bnlearn-port")
    settings = parse(options, arguments)
    if settings.quick:
        settings.rows = [500]
    for part in settings.parts:
        with warnings.catch_warnings(action="ignore", category=TableWarning):
            show(f"accuracy-{part}", list(PARTS[part](settings)))


if __name__ == "__main__":
    main()
