"""Stochastic structural EM (after Friedman 1997): fill the blanks, search, and fill them again.

Fillings echo the graph that drew them. So the first searches look only at the rows with the fewest
blanks. Fillings understate a link that their graph lacks, so most rounds take edges readily. And
they overstate one that it has, so the last rounds drop the edges that the known cells do not bear.

The seeds are fixed, so the completed table and every score follow from the problem alone.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import attrs
import numpy as np

import edakit as ek
from edakit.arrays import Flags
from edakit.compiled import clock
from edakit.dag import FamilyScorer, Rule, Score, Sparse
from problems.bayesnet.data.scoring import known_shares
from problems.bayesnet.data.table import Table
from problems.bayesnet.network.filling.imputation import Imputation
from problems.bayesnet.network.fitting import distributions_for
from problems.bayesnet.network.probabilities import Parents
from problems.bayesnet.ordering.algorithm import order_search
from problems.bayesnet.ordering.problem import Fillings, OrderProblem, Original
from problems.bayesnet.ordering.stopping import SECOND
from problems.bayesnet.space.constraints import NamedEdges
from problems.bayesnet.space.evidence import unfounded_edges

GENERATIONS = 6  # of the search in each round; with 4, dense mixed graphs kept wrong directions
MIN_GENERATIONS, MAX_WORK = 3, SECOND  # on a large table, the next round goes on from there
EARLY_ROWS = 3000  # enough for the strong edges, which are all that an early round needs
READY_EDGE_COST = 0.6  # times ln(variables), which lets in one to three chance parents a variable
KNOWN_EDGE_COST = 0.5  # of the usual one; it is under 1 as related cells tell something of a blank
MIN_ASKED = 0.8  # stricter than for the answer, since these graphs make the fillings


class Round(NamedTuple):
    share: float = 1.0
    """Of the rows, the fullest, that the search sees."""
    is_early: bool = False
    """As in `Imputation.redraw`."""
    has_copies: bool = False
    """Several fillings a row cost more, and matter only towards the end."""
    is_strict: bool = False


ROUNDS = (
    *(Round(share, is_early=True) for share in (0.15, 0.15, 0.5, 1.0)),
    *[Round(has_copies=True)] * 2,
    *[Round(has_copies=True, is_strict=True)] * 2,
)

Variant: TypeAlias = Callable[[Table, Score, NamedEdges, NamedEdges], Original]
"""The same problem with another table, score and start, and with more forbidden edges."""


class Completion(NamedTuple):
    table: Table
    rounds: int = len(ROUNDS)
    fillings: Fillings | None = None

    @property
    def is_finished(self) -> bool:
        return self.rounds == len(ROUNDS)


class _Rough(Sparse):
    """Fillings do not depend on the directions of edges."""

    def rule(self, rows: float, variables: int) -> Rule:
        return super().rule(rows, variables)._replace(is_rough=True)


class _Ready(_Rough):
    def rule(self, rows: float, variables: int) -> Rule:
        edge_cost = READY_EDGE_COST * math.log(variables + 1)
        return super().rule(rows, variables)._replace(edge_cost=edge_cost)


def complete(
    table: Table, variant: Variant, rounds: int = len(ROUNDS), deadline: float = math.inf
) -> Completion:
    """A round begins only if one as long as the last would end by the deadline."""
    if table.is_complete:
        return Completion(table)
    imputation, began = _imputation(table), clock()
    table = imputation.table
    fitted = distributions_for(table, ((),) * len(table.names), Sparse(), 1.0)
    start: NamedEdges = ()
    pairs = np.argwhere(unfounded_edges(table, MIN_ASKED)).tolist()
    unfounded = tuple((table.names[parent], table.names[child]) for child, parent in pairs)
    for number, step in enumerate(ROUNDS):
        took, began = clock() - began, clock()
        if number == rounds or began + took >= deadline:
            return _completion(imputation, number)
        score = _Rough() if step.is_strict else _Ready()
        rows = imputation.fullest(step.share)
        if step.is_early and len(rows.codes) > EARLY_ROWS:
            rows = rows.take(np.linspace(0, len(rows.codes) - 1, EARLY_ROWS, dtype=np.int64))
        problem = variant(rows, score, start, unfounded)
        network = search(problem, GENERATIONS, number, deadline, partial(_may_stop, table)).best
        graph, start = network.parents, network.named_arcs
        if step.is_strict:
            graph = _without_echoes(graph, fitted.parents, problem.scorer, table)
        fitted = attrs.evolve(fitted, parents=graph)
        if step.has_copies:
            imputation.multiply()
        imputation.redraw(fitted, step.is_early)
    return _completion(imputation, len(ROUNDS))


def restored(table: Table, rounds: int, fillings: Fillings) -> Completion | None:
    """The completion that had these fillings. None if the table was edited, and they do not fit."""
    imputation = _imputation(table)
    if fillings.copies > 1:
        imputation.multiply()
    codes, numbers = _blanks(imputation)
    if (codes.sum(), numbers.sum()) != (len(fillings.codes), len(fillings.numbers)):
        return None
    imputation.cells[codes], imputation.cells[numbers] = fillings.codes, fillings.numbers
    return Completion(imputation.completed(), rounds, fillings)


def _imputation(table: Table) -> Imputation:
    """Variants allow for subjects and copies themselves."""
    table = attrs.evolve(table, subjects=None, identifiers=None, repeats=1)
    return Imputation(table, np.random.default_rng(0))


def _completion(imputation: Imputation, rounds: int) -> Completion:
    codes, numbers = (imputation.cells[place] for place in _blanks(imputation))
    fillings = Fillings(codes.astype(np.int16), numbers, imputation.copies)
    return Completion(imputation.completed(), rounds, fillings)


def _blanks(imputation: Imputation) -> tuple[Flags, Flags]:
    """Of the categories, and of the measurements."""
    is_category = imputation.table.sizes > 0
    return imputation.is_blank & is_category, imputation.is_blank & ~is_category


def search(
    problem: Original, generations: int, seed: int, deadline: float, *callbacks: Any
) -> ek.Result:
    """A search within a run. The result that its interrupt carries is not the user's."""
    try:
        return ek.optimize(
            OrderProblem(problem),
            order_search(),
            generations=generations,
            seconds=None if deadline == math.inf else max(deadline - clock(), 1e-9),
            callbacks=callbacks,
            seed=seed,
            progress=False,
        )
    except ek.Interrupted:
        raise KeyboardInterrupt from None


def _may_stop(table: Table, run: ek.Run) -> bool:
    is_dear = run.context.problem.state.progress.work >= MAX_WORK
    has_ramped_up = run.context.generation >= MIN_GENERATIONS
    # With measurements, the search is at full strength from its first generation.
    return bool((is_dear or has_ramped_up) if len(table.measured) else (is_dear and has_ramped_up))


def _without_echoes(
    graph: Parents, drawn_by: Parents, scorer: FamilyScorer, table: Table
) -> Parents:
    """An edge that drew the fillings gains in all rows what it gains where both ends are known."""
    rule = Sparse().rule(scorer.rows, len(scorer))
    cost = KNOWN_EDGE_COST * (rule.edge_cost + rule.parameter_cost)
    shares, by_design = known_shares(table), {(skip.filter, skip.variable) for skip in table.skips}

    def pays(parent: int, child: int) -> bool:
        has_drawn = parent in drawn_by[child] or child in drawn_by[parent]
        if (parent, child) in by_design or not has_drawn:
            return True
        others = [other for other in graph[child] if other != parent]
        strength = scorer.family(child, graph[child]) - scorer.family(child, others)
        return bool(shares[parent, child] * (strength + cost) > cost)

    return tuple(
        tuple(parent for parent in family if pays(parent, child))
        for child, family in enumerate(graph)
    )
