"""Learning from experiments, beside GIES: simulated graphs, Sachs's cells and the light tunnel.

python experiments/interventions.py --data DIR [--parts simulated,real] [--sizes 20,50,100]
"""

import warnings
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from structure_common import parse, parser, show

from problems.bayesnet import learn
from problems.bayesnet.network.equivalence import Arc, compelled_arcs, separated_arcs

OBSERVED_ROWS, EXPERIMENT_ROWS, SET_SHARE = 1000, 100, 0.2
KINDS = ("straight", "curved")


def simulated(size: int, kind: str, seed: int, shift: float) -> tuple[pd.DataFrame, set[Arc]]:
    """1.5 edges a variable. Each experiment draws one variable anew, so many sds off its mean."""
    rng = np.random.default_rng([seed, size, KINDS.index(kind)])
    order, chosen = rng.permutation(size), rng.permutation(size)[: round(SET_SHARE * size)]
    targets = np.append(np.full(OBSERVED_ROWS, -1), chosen.repeat(EXPERIMENT_ROWS))
    values, arcs = np.zeros((len(targets), size)), set[Arc]()
    for turn, child in enumerate(order.tolist()):
        own = rng.uniform(0.7, 1.4) * rng.normal(size=len(targets))
        for parent in order[:turn][rng.random(turn) < 3 / (size - 1)].tolist():
            x = values[:, parent]
            shapes = (x, 2 * np.tanh(x), 2 * np.sin(x), 1.5 * abs(x)) if kind == "curved" else (x,)
            own += rng.choice([-1, 1]) * rng.uniform(0.4, 1) * shapes[rng.integers(len(shapes))]
            arcs.add((parent, child))
        own = (own - own[:OBSERVED_ROWS].mean()) / own[:OBSERVED_ROWS].std()
        values[:, child] = np.where(targets == child, rng.normal(shift, 1, len(own)), own)
    frame = pd.DataFrame(values, targets, [f"x{at}" for at in range(size)])
    return frame.assign(target=[f"x{at}" if at >= 0 else "" for at in targets]), arcs


def essential(arcs: set[Arc], frame: pd.DataFrame) -> set[Arc]:
    """With each arc that the experiments leave open both ways round, as GIES gives its graph."""
    parents = [[p for p, child in arcs if child == at] for at in range(frame.shape[1] - 1)]
    settled = compelled_arcs(parents, separated_arcs(parents, experiments(frame)[1]))
    return arcs | {(child, parent) for parent, child in arcs - settled}


def experiments(frame: pd.DataFrame) -> tuple[list[Any], list[list[int]]]:
    """The rows of each condition, which the index names, and what was set there."""
    groups = [rows for _, rows in frame.groupby(level=0)]
    targets = [
        [list(frame).index(name)] if (name := rows.target.iloc[0]) else [] for rows in groups
    ]
    return [rows.drop(columns="target").to_numpy(float) for rows in groups], targets


def by_gies(frame: pd.DataFrame) -> set[Arc]:
    """The package checks every insertion at every step, which is too slow for 100 variables.
    Passing over those that cannot be the step's best leaves its result the same."""
    import gies

    insertions, bounds = gies.main.score_valid_insert_operators, dict[Any, float]()
    latest, best = None, 0.0

    def promising(x: int, y: int, graph: Any, cache: Any, debug: int) -> Any:
        nonlocal latest, best
        latest, best = graph, best if graph is latest else 0.0
        if (key := (x, y, *graph[:, y].nonzero()[0], -1, *graph[y].nonzero()[0])) not in bounds:
            parents, others = gies.utils.pa(y, graph), gies.utils.neighbors(y, graph)
            subsets = (own for size in range(len(others) + 1) for own in combinations(others, size))
            bounds[key] = max(
                cache.local_score(y, {x, *parents, *own}) - cache.local_score(y, {*parents, *own})
                for own in subsets
            )
        found = insertions(x, y, graph, cache) if bounds[key] >= best - 1e-6 else []
        best = max([best, *(gain for gain, *_ in found)])
        return found

    with patch.object(gies.main, "score_valid_insert_operators", promising):
        return {(one, other) for one, other in np.argwhere(gies.fit_bic(*experiments(frame))[0])}


def compared(frame: pd.DataFrame, truth: set[Arc], has_peer: bool) -> Iterator[dict[str, Any]]:
    """`truth` has its open arcs both ways round. In F1, an open arc counts as two arrows."""
    for method in ("edakit", "GIES")[: 1 + has_peer]:
        supported = set[Arc]()
        if method == "GIES":
            found = by_gies(frame)
        else:
            rows, numeric = frame.reset_index(drop=True), list(frame)[:-1]
            network = learn(rows, interventions="target", numeric=numeric, seed=1, threads=1)
            found, details = essential(set(network.arcs), frame), network.edge_details
            pairs = zip(network.arcs, details, strict=True)
            supported = {arc for arc, edge in pairs if edge.direction == "supported"}
        yield {
            "method": method,
            "SHD": len({frozenset(arc) for arc in found ^ truth}),
            "F1": 2 * len(found & truth) / (len(found) + len(truth)),
            "edges": len(set(map(frozenset, found))),
            "supported": len(supported),
            "of them right": len(supported & truth),
        }


def real_tables(folder: Path) -> Iterator[tuple[str, pd.DataFrame, set[Arc]]]:
    sachs = pd.read_csv(folder / "sachs_conditions.csv", index_col="condition")
    targets = pd.read_csv(folder / "sachs_targets.csv", index_col="condition")["target"]
    target = sachs.index.map(targets)
    tunnel = pd.read_csv(folder / "light_tunnel.csv", index_col="experiment")
    for name, frame in ("sachs", np.log(sachs).assign(target=target)), ("light_tunnel", tunnel):
        arcs = pd.read_csv(folder / f"{name}_graph.csv").map(list(frame).index).to_numpy()
        yield name, frame.fillna({"target": ""}), {(one, other) for one, other in arcs.tolist()}


def main(arguments: Sequence[str] | None = None) -> None:
    options = parser(__doc__)
    options.add_argument("--parts", default="simulated,real")
    options.add_argument("--sizes", default="20,50,100")
    options.add_argument("--graphs", default="5,3,2", help="of each size and kind")
    options.add_argument("--kinds", default=",".join(KINDS))
    options.add_argument("--shift", type=float, default=2)
    options.add_argument("--seed", type=int, default=200)
    parsed = parse(options, arguments)
    warnings.simplefilter("ignore")
    sizes, counts = ([*map(int, text.split(","))] for text in (parsed.sizes, parsed.graphs))
    if "real" in parsed.parts and not parsed.quick:
        for name, frame, arcs in real_tables(parsed.data / "experiments"):
            show(name, list(compared(frame, arcs, True)))
    plan = [(8, 1)] if parsed.quick else zip(sizes, counts, strict=True)
    for size, count in plan if "simulated" in parsed.parts else ():
        for kind in parsed.kinds.split(","):
            rows = []
            for seed in range(parsed.seed, parsed.seed + count):
                frame, arcs = simulated(size, kind, seed, parsed.shift)
                rows += compared(frame, essential(arcs, frame), not parsed.quick)
            means = pd.DataFrame(rows).groupby("method", sort=False).mean().reset_index()
            show(f"{size} variables, {kind}: means of {count}", means.to_dict("records"))


if __name__ == "__main__":
    main()
