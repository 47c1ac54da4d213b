"""How each part of the default searches for knapsacks and for networks is switched off.

A part of a target is replaced in place for one run, so all else is the code that users run. If its
name changes, the replacement fails instead of measuring nothing.
"""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import attrs
import numpy as np

import edakit as ek
from edakit.arrays import Solutions
from problems.bayesnet.ordering.exact.search import ExactSearch
from problems.bayesnet.ordering.listed import search as listed
from problems.bayesnet.ordering.listed.growth import rotations
from problems.bayesnet.ordering.refitted import search as refitted
from problems.knapsack.solver import guided, plain, ruled
from problems.knapsack.solver.walks import Guidance, Plan, Walker

Replacement = tuple[Any, str, Any]
"""A module or a class, one of its names, and what that stands for meanwhile."""

WALK, WALK_WITH_RULES = Walker.search, ruled.RuledSearch._walk_all


@attrs.frozen
class NeverLearns(ek.ProbabilityVector):
    def update(self, vector: Any, selected: Solutions, rng: np.random.Generator) -> Any:
        return vector


def walk_from_any_sample(walker: Walker, plan: Plan, shared: Guidance, to_beat: float) -> Any:
    """A sample that does not fit sets no value to beat."""
    return WALK(walker, plan, shared, to_beat if walker.items.allows(plan.sample) else -math.inf)


def best_that_fits(search: plain.PlainSearch, samples: Solutions, context: ek.Context) -> Any:
    if context.best:
        return search._decoded(context.best.solution)
    return search._best_of(search._repaired(samples.copy()), context)


def walk_from_the_best(search: ruled.RuledSearch, *arguments: Any) -> Any:
    search.state.roamer = None
    return WALK_WITH_RULES(search, *arguments)


def no_rotations(*arguments: Any) -> tuple[Any, ...]:
    return tuple(array[:0] for array in rotations(*arguments))


def better_choice(sets: Any, *choices: Any) -> Any:
    return max(choices, key=lambda choice: listed._score(sets, choice))


REPLACEMENTS: dict[str, list[Replacement]] = {
    "prior": [(guided, "PRIOR_WIDTH", 1e300)],
    # Samples reach the tabu search as drawn. A walk that finds nothing is still made to fit.
    "repair": [
        (plain.PlainSearch, "repair", lambda search, solutions, rng: solutions),
        (plain.PlainSearch, "_start", best_that_fits),
        (Walker, "search", walk_from_any_sample),
    ],
    "tabu search": [(plain.PlainSearch, "_walk_all", lambda search, samples, *_: samples)],
    "branching": [(guided, "BRANCHING_NODES", {})],
    "dives": [(guided, "DIVE_WIDTHS", {})],
    "holding": [(module, "large_sizes", lambda sizes: sizes[:0]) for module in (plain, ruled)],
    "roaming": [(ruled.RuledSearch, "_walk_all", walk_from_the_best)],
    # HiGHS takes its place, at any size.
    "depth-first search": [
        (plain, "search_exhaustively", lambda program, side, best, nodes: (best, False)),
        (plain, "MAX_BRANCHED_ITEMS", math.inf),
    ],
    "dynamic programming": [(plain, "STATES", {})],
    "kicks": [(listed, "SEARCH_WORK", 0), (refitted, "KICKS_A_VARIABLE", 0)],
    "combining": [
        (listed, "_combine", better_choice),
        (refitted, "_combine", lambda *outcomes: max(outcomes, key=lambda each: each.score)),
    ],
    "rotations": [(listed, "rotations", no_rotations)],
    "sampled walks": [(refitted, "SAMPLED_WORK", 0)],
    # The columns' own order takes its place, and the generated tables have those shuffled.
    "pivoted start": [(refitted, "pivoted_order", lambda matrix, rows: np.arange(len(matrix)))],
    "exact search": [(ExactSearch, "within", lambda *_: None)],
}


@contextmanager
def without(part: str | None, default: ek.EDA) -> Iterator[ek.EDA]:
    """The algorithm to run inside the block. None keeps every part."""
    if part == "learning":  # a model that stays at its start leaves repeated search nothing to undo
        yield attrs.evolve(default, model=NeverLearns(), operators=[])
    elif part == "repeated search":
        yield attrs.evolve(default, operators=[])
    else:
        with ExitStack() as stack:
            for replacement in REPLACEMENTS[part] if part else []:
                stack.enter_context(patch.object(*replacement))
            yield default
