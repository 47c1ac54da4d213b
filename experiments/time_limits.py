"""Whether `seconds` holds on a long mixed table, up to the saved network, and what it finds.

python experiments/time_limits.py --data DIR
"""

import tempfile
import time
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from structure_accuracy import sample_mixed_graph
from structure_common import parse, parser, show

from problems.bayesnet import Table, learn


def timed(table: Table, seconds: float, true_edges: Sequence[Any] = ()) -> dict[str, Any]:
    """From the table having been read, until the network is described and saved."""
    began = time.perf_counter()
    with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder:
        network = learn(table, seconds=seconds, seed=1, progress=False)
        network.describe()
        network.save(Path(folder) / "network.json")
    took = time.perf_counter() - began
    assert network.findings is not None
    found, true = {*map(frozenset, network.edges)}, {*map(frozenset, true_edges)}
    return {
        "limit, s": seconds,
        "took, s": f"{took:.1f}",
        "rows used": f"{network.findings.rows:,}",
        "edges": len(found),
        "true edges found": f"{len(found & true)} of {len(true)}" if true else "-",
    }


def main(arguments: Sequence[str] | None = None) -> None:
    settings = parse(parser(__doc__), arguments)
    variables, rows, seconds = (6, 5000, 0.5) if settings.quick else (30, 1_000_000, 10)
    columns, edges = sample_mixed_graph(variables, rows, seed=1)
    frame = pd.DataFrame(columns)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    gappy = frame.mask(np.random.default_rng(1).random(frame.shape) < 0.1)
    timed(Table.read(gappy[:500]), seconds)  # compiles or loads the kernels
    lines = [
        {"table": name} | timed(Table.read(each), seconds, edges)
        for name, each in [("mixed", frame), ("mixed, 10% blank", gappy)]
    ]
    if not settings.quick:
        link = Table.read(settings.data / "tables" / "link_1000.csv")
        lines.append({"table": "link_1000"} | timed(link, 30))
    show("time-limits", lines)


if __name__ == "__main__":
    main()
