"""A model's arcs over the generations, and how well they match a problem's true linkage."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np

from edakit.arrays import Integers
from edakit.run.run import Run
from edakit.study.analysis.statistics import mean_of
from edakit.study.saved.rows import Row
from edakit.study.saved.store import Arrays


class ArcTrace:
    """A callback that keeps the arcs of each generation whose fitted model has them."""

    def __init__(self) -> None:
        self.arcs: dict[int, Integers] = {}

    def __call__(self, run: Run) -> None:
        arcs = getattr(run.algorithm.inspect(run.search, run.context), "arcs", None)
        if arcs is not None:
            self.arcs[run.context.generation] = _as_pairs(arcs)

    def as_arrays(self, problem: Any) -> Arrays:
        arrays = {
            "generations": np.array(list(self.arcs), np.int64),
            "counts": np.array([len(arcs) for arcs in self.arcs.values()], np.int64),
            "pairs": np.concatenate([_as_pairs([]), *self.arcs.values()]),
        }
        if (groups := getattr(problem, "linkage", None)) is not None:
            arrays["linked"] = _as_pairs([p for group in groups for p in combinations(group, 2)])
        return {f"arcs/{name}": array for name, array in arrays.items()}


def _as_pairs(pairs: Iterable[Any]) -> Integers:
    array = np.array(list(pairs))
    if array.size and (array.dtype.kind not in "iu" or array.shape[1:] != (2,)):
        raise TypeError("a model's arcs and a problem's linkage must hold indices of variables")
    return array.astype(np.int64).reshape(-1, 2)


def arcs_by_generation(saved: Arrays) -> dict[int, Integers]:
    if not saved:
        raise ValueError("these runs did not trace their arcs: run the study with arcs=True")
    parts = np.split(saved["pairs"], np.cumsum(saved["counts"]))[:-1]
    return dict(zip(saved["generations"].tolist(), parts, strict=True))


def accuracy(runs: Iterable[tuple[Row, Arrays]]) -> list[Row]:
    """The means of each generation, over the runs that reached it."""
    figures = defaultdict(list)
    for row, saved in runs:
        generations = arcs_by_generation(saved)
        if "linked" not in saved:
            raise ValueError(f"the problem {row['problem']!r} has no attribute linkage")
        linked = _undirected(saved["linked"])
        for generation, arcs in generations.items():
            found = _undirected(arcs)
            figures[generation].append((len(found & linked), len(found), len(linked)))
    return [
        {
            "generation": generation,
            "runs": len(counts),
            "arcs": mean_of([found for _, found, _ in counts]),
            "precision": mean_of([right / found for right, found, _ in counts if found]),
            "recall": mean_of([right / linked for right, _, linked in counts if linked]),
        }
        for generation, counts in sorted(figures.items())
    ]


def _undirected(pairs: Integers) -> set[tuple[int, int]]:
    return {(low, high) for low, high in np.sort(pairs, axis=1).tolist() if low != high}
