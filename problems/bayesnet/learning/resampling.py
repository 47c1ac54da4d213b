"""The bootstrap: learn again from resampled rows, and count how often each edge comes back."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import attrs
import numpy as np

import edakit as ek
from edakit.arrays import Integers
from edakit.checks import check_whole
from edakit.dag import Sparse, topological_order
from edakit.parallel import Workers, thread_count
from edakit.progress import progress_bar
from problems.bayesnet.data.table import Table
from problems.bayesnet.interface import Network
from problems.bayesnet.learning.confidence.independences import Independences
from problems.bayesnet.learning.confidence.votes import Replicate, Votes
from problems.bayesnet.learning.problem import StructureLearning
from problems.bayesnet.network.equivalence import Arc, reached
from problems.bayesnet.network.findings.subjects import subjects_of
from problems.bayesnet.network.validation import as_parents

# With 1, most of a resample's edges can be false. With 2, it loses more true ones.
RESAMPLE_PENALTY = 1.5


def bootstrap(
    problem: StructureLearning,
    resamples: int = 100,
    algorithm: ek.Algorithm | None = None,
    *,
    seed: int | None = None,
    evaluations: int | None = None,
    generations: int | None = None,
    seconds: float | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool | None = None,
) -> "Bootstrap":
    """Learn a network from each of many resamples of a table's rows.

    Args:
        problem: The table, with the score and the constraints for every search.
        resamples: How many times the rows are drawn again, with replacement.
        algorithm: The algorithm of each search; by default the usual one.
        seed: One seed gives one result on any workers, unless `seconds` cuts searches short.
        evaluations: The most evaluations of each search.
        generations: The most generations of each search.
        seconds: The most time for each search.
        workers: The number of processes; by default one for each core.
        executor: A `concurrent.futures.Executor` or a Dask client, in place of those processes.
        progress: Whether to show a progress bar; by default only in a terminal.

    Returns:
        The learned graphs, from which come confidences and a consensus network.
    """
    check_whole("resamples", resamples)
    if seed is None:
        seed = int(np.random.default_rng().integers(2**32))
    check_whole("seed", seed, 0)
    if executor is None:
        workers = thread_count() if workers is None else workers
        check_whole("workers", workers)
        workers = min(workers, resamples) if workers > 1 else None
    limits = {"evaluations": evaluations, "generations": generations, "seconds": seconds}
    replicates: dict[int, Replicate] = {}
    with (
        Workers(partial(_replicate, problem, algorithm, limits, seed), executor, workers) as pool,
        progress_bar("bootstrap", resamples, progress) as show,
    ):
        for number, replicate in pool.map(range(resamples)):
            replicates[number] = replicate
            show(len(replicates), f"{len(replicates)} of {resamples} resamples")
    return Bootstrap(problem, [replicates[number] for number in range(resamples)], seed)


def resample(table: Table, rng: np.random.Generator) -> Table:
    """As many rows again, drawn with replacement. The states stay, even those not drawn."""
    if (subjects := subjects_of(table)) is not None:
        return _resample_subjects(table, subjects, rng)
    counts = rng.multinomial(table.rows, table.row_counts / table.rows)
    return attrs.evolve(table, counts=counts, decisions=(), source=None).take(counts > 0)


def _resample_subjects(table: Table, subjects: Integers, rng: np.random.Generator) -> Table:
    """Whole subjects are drawn, and one that is drawn twice counts as two."""
    order = np.argsort(subjects, kind="stable")
    rows = np.split(order, np.flatnonzero(np.diff(subjects[order])) + 1)
    drawn = [rows[subject] for subject in rng.integers(len(rows), size=len(rows))]
    numbers = np.repeat(np.arange(len(drawn)), [*map(len, drawn)])
    taken = table.take(np.concatenate(drawn))
    return attrs.evolve(taken, subjects=numbers, decisions=(), source=None)


def _settings(problem: StructureLearning) -> dict[str, Any]:
    """A resample repeats rows, which rewards vast families. An exact search would find them all."""
    score = problem.criterion
    if isinstance(score, Sparse):
        score = attrs.evolve(score, penalty=RESAMPLE_PENALTY * score.penalty)
    return {"score": score, "penalty": 1.0, "flexible": None, "exact": False}


def _replicate(
    problem: StructureLearning,
    algorithm: ek.Algorithm | None,
    limits: dict[str, Any],
    seed: int,
    number: int,
) -> Replicate:
    rng = np.random.default_rng([seed, number])
    resampled = attrs.evolve(problem, data=resample(problem.table, rng), **_settings(problem))
    result = ek.optimize(
        resampled, algorithm, seed=int(rng.integers(2**32)), progress=False, **limits
    )
    return Replicate.of(result.best.parents, resampled.constraints)


@attrs.frozen(eq=False, repr=False, slots=False)
class Bootstrap:
    """The graphs that `bootstrap` learned, and what they agree on."""

    problem: StructureLearning
    replicates: Sequence[Replicate]
    seed: int

    def __repr__(self) -> str:
        return f"<Bootstrap of {len(self.replicates)} resamples, seed {self.seed}>"

    def confidence(self, one: str, other: str) -> float:
        """The share of the graphs that join two variables, either way."""
        return self._votes.confidence(*self._arc(one, other))

    def direction_confidence(self, parent: str, child: str) -> float:
        """Among the graphs that join them, the share that point from `parent` to `child`.

        A graph in which the direction is arbitrary counts half for each way.
        """
        return self._votes.direction_confidence(*self._arc(parent, child))

    def annotate(self, network: Network) -> Network:
        """The same network, with the bootstrap's confidences in its details, files and drawings.

        A direction that tests on the table do not show is discounted, as it is by default.
        """
        arcs = [self._arc(*edge) for edge in network.named_arcs]
        parents: list[list[int]] = [[] for _ in self._index]
        for parent, child in arcs:
            parents[child].append(parent)
        tests = Independences(
            self.problem.assessment(as_parents(parents)), self.problem.constraints
        )
        confidences = tests.checked({arc: self._votes.shares(*arc) for arc in arcs})
        found = network.findings and attrs.evolve(network.findings, resamples=len(self.replicates))
        return attrs.evolve(network, confidences=tuple(confidences), findings=found)

    def consensus(self, threshold: float = 0.5) -> Network:
        """The network of the edges whose confidence is at least `threshold`, fitted to all rows.

        The surest go in first. One that would close a cycle or break a constraint is turned
        round if any graph had it so, and otherwise left out.
        """
        if not 0 < threshold <= 1:
            raise ValueError(f"threshold must be above 0 and at most 1, not {threshold!r}")
        problem, votes = self.problem, self._votes
        wanted = self._orient(
            {pair for pair in votes.pairs if votes.confidence(*pair) >= threshold}
        )
        most = len(problem.table.names) if problem.max_parents is None else problem.max_parents
        parents: list[list[int]] = [[] for _ in problem.table.names]
        for arc in sorted(wanted, key=lambda a: (-votes.joined(*a), -votes.seen[a], a)):
            for parent, child in (arc, (arc[1], arc[0])):
                allowed = votes.seen[parent, child] and len(parents[child]) < most
                if allowed and child not in reached(parents, [parent]):
                    parents[child].append(parent)
                    break
        return self.annotate(problem.network(tuple(tuple(sorted(family)) for family in parents)))

    def _orient(self, pairs: set[Arc]) -> list[Arc]:
        """Each pair as most graphs direct it, or else in the order of the most typical graph.

        Choosing the arbitrary directions one by one would invent colliders.
        """

        def typicality(replicate: Replicate) -> int:
            agreeing = sum((min(arc), max(arc)) in pairs for arc in replicate.arcs)
            directions = sum(1 if self._is_settled(*arc) else -1 for arc in replicate.directed)
            return 2 * agreeing - len(replicate.arcs) + directions

        order = topological_order(max(self.replicates, key=typicality).parents)
        rank = {variable: place for place, variable in enumerate(order)}
        ordered = [(a, b) if rank[a] < rank[b] else (b, a) for a, b in pairs]
        return [(b, a) if self._is_settled(b, a) else (a, b) for a, b in ordered]

    def _is_settled(self, parent: int, child: int) -> bool:
        return 2 * self._votes.directed[parent, child] > self._votes.joined(parent, child)

    def _arc(self, parent: str, child: str) -> Arc:
        for name in (parent, child):
            if name not in self._index:
                raise ValueError(f"the table has no variable {name!r}")
        return self._index[parent], self._index[child]

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.problem.table.names)}

    @cached_property
    def _votes(self) -> Votes:
        return Votes(self.replicates)
