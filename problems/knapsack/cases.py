"""Random knapsacks with their proven optima, as the cases of a success-ratio study."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from edakit.checks import check_whole
from edakit.parallel import Workers
from edakit.progress import progress_bar
from edakit.storage import atomic_write, fingerprint
from edakit.study import Case
from problems.knapsack.problem import Knapsack

FORMAT = 1


def random_cases(
    sizes: Iterable[int],
    folder: str | os.PathLike[str],
    *,
    instances: int = 10,
    constraints: int = 10,
    workers: int | None = None,
) -> list[Case]:
    """`Knapsack.random` with seeds 1, 2, ... at each size. `folder` keeps the optima."""
    check_whole("instances", instances)
    knapsacks = {
        f"knapsack {size} no. {seed}": Knapsack.random(size, constraints, seed)
        for size in sizes
        for seed in range(1, instances + 1)
    }
    optima = Path(folder) / "optima"
    optima.mkdir(parents=True, exist_ok=True)
    paths = {name: optima / f"{fingerprint(knapsacks[name])}.json" for name in knapsacks}
    unsolved = [name for name, path in paths.items() if not path.exists()]
    with (
        progress_bar("optima", len(unsolved)) as update,
        Workers(Knapsack.optimum, workers=workers if len(unsolved) > 1 else None) as pool,
    ):
        solved = pool.map([knapsacks[name] for name in unsolved])
        for done, (index, optimum) in enumerate(solved, 1):
            if not optimum.proven:
                raise ValueError(f"the solver could not prove an optimum of {unsolved[index]}")
            with atomic_write(paths[unsolved[index]]) as file:
                file.write(json.dumps({"format": FORMAT, "optimum": optimum.value}).encode())
            update(done)
    return [Case(name, knapsacks[name], _stored_optimum(path)) for name, path in paths.items()]


def _stored_optimum(path: Path) -> float:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] == FORMAT:
            return float(stored["optimum"])
    except (ValueError, KeyError, TypeError):
        pass
    raise ValueError(f"{path} is no optimum of format {FORMAT}: delete it to solve again")
