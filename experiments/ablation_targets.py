"""What each part adds to the default searches for knapsacks and for networks.

    python experiments/ablation_targets.py --data DIR [--families gk ...] [--parts learning ...]

Each default runs for a family's generations. Then the same search runs with one part switched off,
on the same instance, with the same seed and as much work. A loss is what that costs: in millionths
of the default's profit for a knapsack, and in nats for a network.
"""

import json
import math
import sys
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import mean, stdev
from typing import Any, NamedTuple

import numpy as np
from ablation_parts import without
from gaussian_networks import sample_random_graph
from knapsack_rules import KINDS, correlated, every_rule
from structure_common import parse, parser, show
from threadpoolctl import threadpool_limits

import edakit as ek
from problems.bayesnet import StructureLearning, Table, example_table
from problems.knapsack import Knapsack

Problem = Knapsack | StructureLearning
Source = Callable[[int], Problem]
"""It makes a problem from a seed."""

TIMED = "tabu search", "branching", "dives"
"""A knapsack's generation is far shorter without one of these, so CPU time is matched instead."""
FIRST_SEED = 101
QUICK_GENERATIONS, QUICK_PAIRS = 3, 2


class Family(NamedTuple):
    sources: Sequence[Source]
    """The seeds take these in turn."""
    pairs: int
    generations: int | None
    """With None, every run ends by itself."""
    parts: tuple[str, ...]
    is_for_proofs: bool = False
    """The runs mostly end in a proof, so all get the same generations and their times are news."""


class Outcome(NamedTuple):
    value: float
    proven: bool
    generations: int
    seconds: float  # of CPU time
    work: int  # as a network's search counts it
    spreads: int


class Rows:
    """The runs that are done, which are also kept in a file if one is named."""

    def __init__(self, path: Path | None) -> None:
        lines = path.read_text().splitlines() if path and path.exists() else []
        self.path = path
        self.done = {tuple(key): Outcome(*fields) for key, fields in map(json.loads, lines)}

    def outcome(self, key: tuple[Any, ...], run: Callable[[], Outcome]) -> Outcome:
        if key not in self.done:
            self.done[key] = run()
            if self.path:
                with self.path.open("a") as file:
                    print(json.dumps([key, self.done[key]]), file=file)
        return self.done[key]


def from_file(path: Path, index: int, seed: int) -> Knapsack:
    return Knapsack.read(path, index)


def generated(kind: str, seed: int) -> Knapsack:
    return KINDS[kind](np.random.default_rng(seed))


def plain(items: int, resources: int, seed: int) -> Knapsack:
    return correlated(items, resources, np.random.default_rng(seed))


def mixed_with_rules(seed: int) -> Knapsack:
    return every_rule(1000, 10, np.random.default_rng(seed), spread=1.5)


@cache
def read_table(path: Path) -> Table:
    return Table.read(path, keep_missing=True)


def categories(path: Path, seed: int) -> StructureLearning:
    return StructureLearning(read_table(path))


def measurements(variables: int, degree: int, hubs: bool, seed: int) -> StructureLearning:
    return StructureLearning(sample_random_graph(variables, degree, 500, seed, hubs).columns)


def families(data: Path) -> dict[str, Family]:
    def files(names: Sequence[str], indexes: Sequence[int]) -> list[Source]:
        folder = data / "knapsack"
        return [partial(from_file, folder / name, index) for index in indexes for name in names]

    def kinds(*names: str) -> list[Source]:
        return [partial(generated, name) for name in names]

    def tables(*names: str) -> list[Source]:
        return [partial(categories, data / f"tables/{name}.csv") for name in names]

    model = "learning", "repeated search"
    walks = *model, "prior", "repair", "tabu search"
    provers = "depth-first search", "branching"
    listed = *model, "kicks", "combining", "rotations"
    refitted = *model, "kicks", "combining", "sampled walks", "pivoted start"
    chu_beasley = files([f"mknapcb{number}.txt" for number in (6, 8, 9)], [1, 11, 21, 2, 12, 22])
    gk = files([f"gk/gk0{number}.dat" for number in (6, 7, 8, 9)], [0])
    rules = kinds("groups-400x10", "needs-500x10", "every-rule-300x5")
    mixed = kinds("mixed-500x10", "mixed-2000x5")
    small = [partial(plain, 40, 10), partial(plain, 60, 5), partial(plain, 100, 5)]
    small_rules = kinds("groups-120x3", "exactly-one-120x3", "quantities-50x3", "every-rule-100x3")
    hard = "strong", "inverse", "almost", "spanner", "multiple", "circle"
    one_resource = kinds(*(f"{kind}-2000x1000" for kind in hard))
    return {
        "chu-beasley": Family(chu_beasley, 18, 40, walks),
        "gk": Family(gk, 8, 40, walks),
        "rules": Family(rules, 12, 8, ("learning", "prior", "branching", "roaming")),
        "mixed": Family(mixed, 8, 8, ("learning", "dives", "holding")),
        "mixed-rules": Family([mixed_with_rules], 6, 8, ("holding",)),
        "easy": Family(files(["mknap2.txt"], range(48)), 48, 9, provers, True),
        "small": Family(small, 9, 9, provers, True),
        "small-rules": Family(small_rules, 8, 9, ("branching",), True),
        "one-resource": Family(one_resource, 12, 9, ("dynamic programming", *provers), True),
        "sampled": Family(tables("andes_1000", "pathfinder_1000"), 10, 20, listed),
        "real": Family(tables("plants_test", "baudio_test"), 12, 30, listed),
        "wide": Family(tables("link_1000", "bbc_test"), 6, 8, ("learning", *listed[2:])),
        "even": Family([partial(measurements, 60, 8, False)], 8, 12, refitted),
        "hubs": Family([partial(measurements, 50, 8, True)], 8, 12, refitted),
        "dense": Family([partial(measurements, 60, 16, False)], 8, 3, ("kicks", "pivoted start")),
        "narrow": Family(
            tables("sachs_discrete", "house_votes_84", "nltcs_test"), 9, None, ("exact search",)
        ),
    }


def quick_families() -> dict[str, Family]:
    """Every part, on tiny problems."""
    sources: dict[str, Source] = {
        "chu-beasley": partial(plain, 100, 10),
        "rules": partial(generated, "exactly-one-120x3"),
        "mixed": partial(generated, "mixed-100x5"),
        "small": partial(plain, 30, 3),
        "one-resource": partial(generated, "strong-2000x1000"),
        "real": lambda seed: StructureLearning(example_table(), exact=False),
        "even": partial(measurements, 21, 3, False),
        "narrow": lambda seed: StructureLearning(example_table()),
    }
    full = families(Path())
    return {
        name: full[name]._replace(
            sources=[source], pairs=QUICK_PAIRS, generations=QUICK_GENERATIONS
        )
        for name, source in sources.items()
    }


def search(problem: Problem, part: str | None, seed: int, meter: str, budget: float) -> Outcome:
    """Run until a field of the outcome reaches the budget. The last generation is finished."""
    began, last = time.process_time(), Outcome(math.nan, False, 0, 0.0, 0, 0)

    def is_spent(run: ek.Run) -> bool:
        nonlocal last
        context, seconds = run.context, time.process_time() - began
        work = 0 if isinstance(problem, Knapsack) else int(context.problem.state.progress.work)
        last = last._replace(generations=context.generation, seconds=seconds, work=work)
        return bool(getattr(last, meter) >= budget)

    with without(part, problem.default_algorithm()) as algorithm:
        result = ek.optimize(
            problem,
            algorithm,
            # With no limit, a run ends once it has settled.
            generations=None if budget == math.inf else sys.maxsize,
            callbacks=is_spent,
            seed=seed,
            threads=1,
            progress=False,
        )
    # The stop reason would hide a proof that came in the last generation.
    proven = result.best.proven if isinstance(problem, Knapsack) else result.stop_reason == "solved"
    spreads = int(result.history["spreads"][-1])
    return last._replace(value=result.value, proven=bool(proven), spreads=spreads)


def equal_work(family: Family, problem: Problem, part: str, whole: Outcome) -> tuple[str, float]:
    """The meter and the budget of the run without a part."""
    if family.generations is None:
        return "generations", math.inf
    if not isinstance(problem, Knapsack):
        return "work", whole.work
    if part in TIMED and not family.is_for_proofs:
        return "seconds", whole.seconds
    return "generations", family.generations


def summary(pairs: Sequence[tuple[float, Outcome, Outcome]]) -> dict[str, str]:
    losses, wholes, others = zip(*pairs, strict=True)
    signs = np.sign(losses).tolist()

    def totals(field: str, digits: int = 0) -> str:
        sums = (sum(getattr(each, field) for each in side) for side in (wholes, others))
        return " / ".join(f"{total:.{digits}f}" for total in sums)

    return {
        "loss": f"{mean(losses):.1f} ± {stdev(losses) / math.sqrt(len(losses)):.1f}",
        "worse / level / better": " / ".join(str(signs.count(sign)) for sign in (1, 0, -1)),
        "proven": totals("proven"),
        "spreads": totals("spreads"),
        "CPU seconds": totals("seconds", 2),
    }


def compare(name: str, family: Family, rows: Rows) -> list[dict[str, str]]:
    """A row for each part. Totals are those of the default, then those without the part."""
    by_part: dict[str, list[tuple[float, Outcome, Outcome]]] = {part: [] for part in family.parts}
    is_warm = False

    def run(problem: Problem, part: str | None, seed: int, meter: str, budget: float) -> Outcome:
        nonlocal is_warm
        if not is_warm:  # loading the compiled code is a cost of the process, and not of a run
            for absent in (None, "exact search") if "exact search" in family.parts else (None,):
                search(problem, absent, seed, "generations", QUICK_GENERATIONS)
            is_warm = True
        return search(problem, part, seed, meter, budget)

    for number in range(family.pairs):
        seed = FIRST_SEED + number
        problem, key = (
            family.sources[number % len(family.sources)](seed),
            (family.generations, seed),
        )
        limit = "generations", family.generations or math.inf
        whole = rows.outcome((name, *key, None), partial(run, problem, None, seed, *limit))
        unit = whole.value / 1e6 if isinstance(problem, Knapsack) else 1.0
        for part, pairs in by_part.items():
            limit = equal_work(family, problem, part, whole)
            other = rows.outcome((name, *key, part), partial(run, problem, part, seed, *limit))
            pairs.append((round((whole.value - other.value) / unit, 3), whole, other))
    return [{"without": part, **summary(pairs)} for part, pairs in by_part.items()]


def main(arguments: Sequence[str] | None = None) -> None:
    options, known = parser(__doc__), families(Path())
    parts = sorted({part for family in known.values() for part in family.parts})
    add = options.add_argument
    add("--families", nargs="+", choices=known, default=list(known))
    add("--parts", nargs="+", choices=parts, default=parts)
    add("--pairs", type=int, help="in place of each family's own number")
    add("--generations", type=int, help="in place of each family's own number")
    add("--rows", type=Path, help="a file that keeps each run, so that none is repeated")
    given = parse(options, arguments)
    if given.pairs is not None and given.pairs < 2:
        options.error("a standard error needs at least 2 pairs")
    if given.generations is not None and given.generations < 1:
        options.error("a run needs at least 1 generation")
    if given.quick and given.rows:
        options.error("--quick keeps no rows")
    rows = Rows(given.rows)
    with threadpool_limits(1):
        for name, family in (quick_families() if given.quick else families(given.data)).items():
            wanted = tuple(part for part in family.parts if part in given.parts)
            if name in given.families and wanted:
                family = family._replace(
                    parts=wanted,
                    pairs=given.pairs or family.pairs,
                    generations=given.generations or family.generations,
                )
                length = f"{family.generations} generations" if family.generations else "no limit"
                show(f"{name}: {family.pairs} pairs, {length}", compare(name, family, rows))


if __name__ == "__main__":
    main()
