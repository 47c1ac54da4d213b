"""The problem that a guided algorithm works on: each graph is improved by a search over orders."""

from typing import Any, NamedTuple, Protocol

import attrs
import numpy as np
from numpy.typing import NDArray

import edakit as ek
from edakit.arrays import Floats, Solutions
from edakit.compiled import clock
from edakit.dag import ClusteredScorer, FamilyScorer, MixedScorer
from edakit.progress import notice
from edakit.storage import Migration, stored
from problems.bayesnet.network.probabilities import Parents
from problems.bayesnet.ordering.encoding import Encoding, Slots, new_slots
from problems.bayesnet.ordering.exact.search import MAX_EXACT_WORK, QUICK_WORK, ExactSearch
from problems.bayesnet.ordering.listed.parent_sets import ParentSets
from problems.bayesnet.ordering.listed.search import ListedSearch, Lists
from problems.bayesnet.ordering.refitted.search import RefittedSearch
from problems.bayesnet.ordering.stopping import SECOND, Improved, Progress
from problems.bayesnet.ordering.traversal import padded
from problems.bayesnet.space.constraints import Constraints
from problems.bayesnet.space.genome import Genome

PROOF_SHARE = 0.5  # of the seconds that a run has left; a longer proof might be cut short
NOTICED_WORK = 10 * SECOND


@stored("order-search.fillings")
class Fillings(NamedTuple):
    """What is in the blanks alone, row by row."""

    codes: NDArray[np.int16]
    numbers: Floats
    copies: int


@stored("order-search.recipe")
class Recipe(NamedTuple):
    """What makes the table that is scored from the one that was given."""

    rounds: int
    """Of filling its blanks. A limit of seconds may have cut them short."""
    fillings: Fillings | None = None
    """Before version 3 they were not saved, and the rounds must be made again."""
    rows: int | None = None
    """Those that were asked for, if it is a subsample."""


class Original(Protocol):
    """What is needed of the problem that the user made."""

    @property
    def scorer(self) -> FamilyScorer: ...

    @property
    def constraints(self) -> Constraints: ...

    @property
    def recipe(self) -> Recipe: ...

    @property
    def exact(self) -> bool | None: ...

    @property
    def quick_work(self) -> int:
        """What a proof may take that nobody has asked for."""

    def resumed(self, recipe: Recipe | None, /) -> "Original": ...

    def encode(self, parents: Parents, /) -> Solutions: ...

    def network(
        self, parents: Parents, search_work: int, listed: ParentSets | None, is_hurried: bool, /
    ) -> Any:
        """`listed` has every variable's best parent sets, if the graph is proven optimal."""


class LocalSearch(Protocol):
    """Settings only: what it learns is in the state that `begin` gives."""

    @property
    def slots(self) -> int:
        """The bits that each variable needs for its parents."""

    @property
    def min_work(self) -> int:
        """For each variable, before a run may end by itself."""

    def begin(self) -> Any: ...

    def improve(
        self, state: Any, encoding: Encoding, solutions: Solutions, context: ek.Context, /
    ) -> Improved:
        """At least one graph. The bits of `context.best` must keep their meaning."""


@stored("order-search.proof")
class Proof(NamedTuple):
    """What an exact search leaves."""

    score: float
    sets: ParentSets


_LISTS = ("sets", "expanded", "leader", "positions")


@stored(
    "order-search",
    Migration(
        "problems.bayesnet.ordering.working:State",
        added=lambda old: {
            "search": Lists(*(old[name] for name in _LISTS)),
            "rounds": None,
            "proof": None,
        },
        removed=_LISTS,
    ),
    Migration(
        added=lambda old: {"recipe": None if old["rounds"] is None else Recipe(old["rounds"])},
        removed=("rounds",),
    ),
)
@attrs.define
class State:
    search: Any
    slots: Slots
    recipe: Recipe | None
    progress: Progress = attrs.Factory(Progress)
    proof: Proof | None = None


class OrderProblem:
    """It joins an encoding of graphs, a local search, an exact search and a rule for stopping."""

    direction = "max"

    def __init__(self, original: Original, draft: Parents | None = None) -> None:
        """A `draft` is a graph to fall back on, should there be no time to find a better one."""
        self._adopt(original)
        self._context: ek.Context | None = None
        self._is_improving = False
        self._begin(draft)

    def _begin(self, draft: Parents | None = None) -> None:
        size, constraints = len(self.scorer), self.constraints
        slots = new_slots(size, self.search.slots)
        self._state = State(self.search.begin(), slots, self.original.recipe)
        self.encoding = Encoding(slots, constraints)
        self.space = ek.Binary(size * self.search.slots)
        start = None if constraints.start == constraints.required else constraints.start
        known = [self._encode(graph) for graph in (start, draft) if graph]
        self.initial: Solutions | None = np.array(known) if known else None

    def _encode(self, graph: Parents) -> Solutions:
        return self.encoding.encode(padded(graph, len(graph), max(map(len, graph))), 0)

    def _adopt(self, original: Original) -> None:
        self.original, self.scorer = original, original.scorer
        self.constraints = constraints = original.constraints
        plain = self.scorer.plain if isinstance(self.scorer, ClusteredScorer) else self.scorer
        self.search: LocalSearch = (
            RefittedSearch(self.scorer, plain, constraints)
            if isinstance(plain, MixedScorer)
            else ListedSearch(self.scorer, constraints)
        )
        most = {True: MAX_EXACT_WORK, None: original.quick_work, False: 0}[original.exact]
        self.exact = ExactSearch.within(most, self.scorer, constraints)
        if original.exact and self.exact is None:
            raise ValueError(
                f"an exact search of this table would take over {most // SECOND // 60} minutes, "
                "which is the limit: limit the parents of a variable, leave columns out, or use "
                "the default search"
            )

    @property
    def state(self) -> State:
        return self._state

    @state.setter
    def state(self, state: State) -> None:
        """A checkpoint's state comes here, and its scores need the table that it had."""
        if len(state.slots.parents) != len(self.scorer):
            raise ValueError("the checkpoint is from a table with another number of variables")
        if state.recipe is not self._state.recipe:
            self._adopt(self.original.resumed(state.recipe))
        state.recipe = self.original.recipe
        self._state, self.encoding = state, Encoding(state.slots, self.constraints)

    def restart(self, best: Solutions | None) -> Solutions | None:
        """Drop a saved state whose scores no longer hold, and give its best in the new slots."""
        graph = None if best is None else self.genome.families(best)
        self._begin()
        if not graph:
            return None
        solution = self._encode(graph)  # a skip that is only found today may close a cycle in it
        self.genome.repair(solution[None], self.constraints.max_parents, np.random.default_rng(0))
        return solution

    @property
    def genome(self) -> Genome:
        return self.encoding.genome

    @property
    def prior(self) -> Floats:
        """No edges: the first graphs come from random orders."""
        return np.tile([1.0, 0.0], (len(self.space), 1))

    def improve(self, solutions: Solutions, context: ek.Context) -> Solutions:
        self._is_improving = True
        improved = self._prove(context) or self.search.improve(
            self.state.search, self.encoding, solutions, context
        )
        self.state.progress.note(improved.best_score, improved.work)
        self._is_improving = False
        return improved.solutions[np.arange(len(solutions)) % len(improved.solutions)]

    def _prove(self, context: ek.Context) -> Improved | None:
        """A long proof waits for the local search, so that an interrupted run has an answer."""
        if self.exact is None:
            return None
        work = self.exact.work
        is_quick = work <= min(QUICK_WORK, PROOF_SHARE * (context.deadline - clock()) * SECOND)
        if not is_quick and not (self.original.exact and self._has_settled):
            return None
        if work >= NOTICED_WORK:
            notice(f"the exact search will take about {work // SECOND:,} s of processor time")
        if (optimum := self.exact.run(lambda: not is_quick and context.expired())) is None:
            return None
        solutions = self.encoding.encode(optimum.families, context.generation)[None]
        self.state.proof = Proof(float(self.evaluate(solutions)[0]), optimum.sets)
        # The confidences are sized by the search's work, which a proof must not shrink.
        return Improved(solutions, self.state.proof.score, self._min_work)

    def evaluate(self, solutions: Solutions) -> Floats:
        return self.genome.scores(self.scorer, solutions)

    def decode(self, solution: Solutions) -> Any:
        proof, parents = self.state.proof, self.genome.families(solution)
        is_optimal = proof and self._is_optimal(float(self.evaluate(solution[None])[0]))
        listed = proof.sets if proof and is_optimal else None
        # Only an interrupt asks for a network in the middle of a generation.
        is_stopped = self._is_improving or bool(self._context and self._context.expired())
        is_over = is_optimal or self._has_settled or not self.constraints.free.any()
        work = self.state.progress.work
        return self.original.network(parents, work, listed, is_stopped and not is_over)

    def original_solution(self, solution: Solutions) -> Solutions:
        return self.original.encode(self.genome.families(solution))

    def solved(self, context: ek.Context) -> bool:
        self._context = context  # for `decode`, which is given none
        is_proven = context.best is not None and self._is_optimal(context.best.value)
        return is_proven or not self.constraints.free.any()

    def settled(self, context: ek.Context) -> bool:
        return self._has_settled and not self.original.exact

    def _is_optimal(self, score: float) -> bool:
        return self.state.proof is not None and score >= self.state.proof.score

    @property
    def _min_work(self) -> int:
        return self.search.min_work * len(self.scorer)

    @property
    def _has_settled(self) -> bool:
        progress = self.state.progress
        return progress.generations > 0 and progress.has_settled(self._min_work)
