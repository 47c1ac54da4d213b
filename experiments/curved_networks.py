"""Graphs whose relations are curves, products or categories: wrong edges, and how far the
confidences hold. The peer is RESIT, from the lingam package."""

import time
import warnings
from collections.abc import Iterator, Sequence
from statistics import mean
from typing import Any

import pandas as pd
from calibration import counted, judged, run
from curved_graphs import KINDS, sample_curved_graph
from gaussian_networks import Sample
from structure_common import parser, show

from problems.bayesnet import TableWarning

FIRST_SEED = 101  # the defaults were chosen on other shapes, and on seeds below 20
SAMPLES = {12: 8, 50: 2, 200: 1}  # by the number of variables
MAX_PEER_CELLS = 12_000  # its tests of independence grow with the square of the rows


def wrong_edges(found: Sequence[tuple[str, str]], sample: Sample) -> int:
    """Missing, extra or reversed."""
    return len({frozenset(edge) for edge in {*found} ^ {*sample.edges}})


def resit(sample: Sample) -> list[tuple[str, str]]:
    """With an additive spline regression, which suits these graphs."""
    from lingam import RESIT
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import SplineTransformer

    model = RESIT(make_pipeline(SplineTransformer(8, knots="quantile"), Ridge(0.1)))
    children, parents = model.fit(sample.matrix()).adjacency_matrix_.nonzero()
    names = list(sample.columns)
    return [(names[one], names[other]) for one, other in zip(parents, children, strict=True)]


def measured(sample: Sample, has_peer: bool) -> dict[str, float]:
    network, seconds, _ = run(sample.columns)
    figures = {"wrong": wrong_edges(network.edges, sample), "seconds": seconds}
    if has_peer:
        began = time.process_time()
        figures["peer"] = wrong_edges(resit(sample), sample)
        figures["peer seconds"] = time.process_time() - began
    return figures | counted(judged(network, list(sample.columns), sample.edges))


def cases(options: Any) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    for kind in options.kinds:
        for size in options.variables:
            seeds = range(FIRST_SEED, FIRST_SEED + (options.samples or SAMPLES.get(size, 1)))
            row = {"kind": kind, "variables": size, "edges": round(1.25 * size)}
            for rows in options.rows:
                has_peer = options.peer and kind != "categories" and size * rows <= MAX_PEER_CELLS
                samples = (sample_curved_graph(size, rows, seed, kind) for seed in seeds)
                runs = pd.DataFrame([measured(each, has_peer) for each in samples])
                yield row | {"rows": rows}, runs


def main(arguments: Sequence[str] | None = None) -> None:
    options = parser(__doc__)
    add = options.add_argument
    add("--kinds", nargs="+", choices=KINDS, default=KINDS)
    add("--variables", nargs="+", type=int, default=[*SAMPLES])
    add("--rows", nargs="+", type=int, default=[300, 2000, 20_000])
    add("--samples", type=int)
    add("--peer", action="store_true", help="run RESIT too, on the small tables")
    chosen = options.parse_args(arguments)
    if chosen.quick:
        chosen.kinds, chosen.variables, chosen.rows, chosen.samples = KINDS[:1], [8], [1000], 1
    warnings.simplefilter("ignore", TableWarning)
    run(sample_curved_graph(8, 300, 0).columns)  # so that no figure includes compiling
    rows, all_runs = [], []
    for row, runs in cases(chosen):
        names = "wrong", "seconds", *(("peer", "peer seconds") if chosen.peer else ())
        rows.append(row | {key: f"{mean(runs[key]):.1f}" if key in runs else "-" for key in names})
        all_runs.append(runs)
    show("Wrong edges", rows)
    total = pd.concat(all_runs).sum()
    show("Confidences", [{key: int(total[key]) for key in ("sure", "true", "supported", "right")}])


if __name__ == "__main__":
    main()
