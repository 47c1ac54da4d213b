"""The classifier's network: the target has a family of its own, or is learned as any variable."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import attrs
import numpy as np

import edakit as ek
from edakit.arrays import Floats
from edakit.dag import Score, Sparse
from problems.bayesnet.classifier.family import Family, class_logs, sharpening
from problems.bayesnet.classifier.folds import folds, merged
from problems.bayesnet.data.table import Table
from problems.bayesnet.interface import Network
from problems.bayesnet.learning.plan import Plan
from problems.bayesnet.learning.problem import StructureLearning
from problems.bayesnet.learning.structural_em import complete
from problems.bayesnet.network.findings import Findings
from problems.bayesnet.network.findings.assessment import Assessment
from problems.bayesnet.network.findings.cross_tables import cross_tables
from problems.bayesnet.network.fitting import distributions_for
from problems.bayesnet.network.probabilities import cells_of
from problems.bayesnet.space.constraints import NamedEdges

STRUCTURES = ("auto", "conditional", "generative")
FILLING_ROUNDS = 3  # the later ones refine the graph, and take most of the time
MAX_SOFTMAX_STATES = 8
MAX_GAP_PARENTS = 5  # on NHANES, more predicted no better and 3 did worse
PLAIN = Sparse(flexible=False)  # for graphs that only serve gaps or a trial: it is far quicker

Search: TypeAlias = Callable[[StructureLearning], Network]
Folds: TypeAlias = Sequence[tuple[Table, Table]]


def classifying_network(table: Table, structure: str, **options: Any) -> tuple[Network, str]:
    """A network to predict the last variable with, and which structure it has.

    It holds no rows. Nor has it confidences, which would take longer than all else.
    """

    def search(problem: StructureLearning) -> Network:
        network: Network = ek.optimize(problem, progress=False, **options).best
        return network

    # The classes help to fill the blanks, or the fillings would blur the features' effects.
    filled = complete(table, lambda *given: Plan.of(_for_gaps(*given)), FILLING_ROUNDS).table
    rows = merged(filled)
    if structure != "generative":
        parts = list(folds(rows))
        factor, logs = _held_out(parts)
        if structure == "conditional" or not _generative_wins(parts, logs, search):
            return _conditional(
                table, rows, Family.of(rows).sharpened(factor), search
            ), "conditional"
    problem = StructureLearning(rows, exact=False)
    learned = search(problem)
    findings, fitted = _findings(table, problem, learned), list(learned.distributions)
    return attrs.evolve(learned, tables=fitted, findings=findings, confidences=None), "generative"


def _for_gaps(
    table: Table, score: Score, start: NamedEdges, unwanted: NamedEdges
) -> StructureLearning:
    """A network that only serves gaps goes without softmaxes of many states, which fit slowly."""
    numbers = [table.names[each] for each in (*table.measured, *table.ordered)]
    wide = [table.names[each] for each in np.flatnonzero(table.sizes[:-1] > MAX_SOFTMAX_STATES)]
    slow = [(parent, child) for parent in numbers for child in wide if parent != child]
    return StructureLearning(
        table,
        attrs.evolve(score, flexible=False),  # type: ignore[misc]
        start=start,
        forbidden=[*unwanted, *slow],
        max_parents=MAX_GAP_PARENTS,
        exact=False,
    )


def _fitted(rows: Table, learned: Network) -> Network:
    """With curves and shapes, although its graph was found without them."""
    fitted = attrs.evolve(distributions_for(rows, learned.parents, Sparse(), 1.0), rounds=1)
    return attrs.evolve(learned, tables=fitted, findings=None, confidences=None)


def _held_out(parts: Folds) -> tuple[float, Floats]:
    """How much to sharpen the target's softmax, and then the log-likelihood of each row."""
    if not parts:
        return 1.0, np.empty(0)
    log_odds = np.vstack([Family.of(train).log_odds(test) for train, test in parts])
    classes = np.concatenate([test.codes[:, -1] for _, test in parts])
    factor = sharpening(log_odds, classes, _held_out_weights(parts))
    return factor, class_logs(factor * log_odds, classes)


def _generative_wins(parts: Folds, conditional_logs: Floats, search: Search) -> bool:
    """By over a standard error, since it is the one that can be sure and wrong."""
    if not parts:
        return False
    logs = [
        _class_logs(_fitted(train, search(StructureLearning(train, PLAIN, exact=False))), test)
        for train, test in parts
    ]
    leads, weights = np.concatenate(logs) - conditional_logs, _held_out_weights(parts)
    if not np.isfinite(leads).all():
        return False
    mean = np.average(leads, weights=weights)
    return bool(weights @ leads > math.sqrt(weights @ (leads - mean) ** 2))


def _held_out_weights(parts: Folds) -> Floats:
    return np.concatenate([test.row_weights for _, test in parts])


def _class_logs(network: Network, table: Table) -> Floats:
    """For each row, the log-probability of its class given its features, which are all known."""
    target = len(table.names) - 1
    logs = np.zeros((len(table.codes), network.sizes[target]))
    for child in (target, *network.children[target]):
        members = [child, *network.parents[child]]
        cells, distribution = cells_of(table, members), network.distributions[child]
        for state in range(network.sizes[target]):
            cells[:, members.index(target)] = state
            logs[:, state] += distribution.log_probability(cells[:, 0], cells[:, 1:])
    with np.errstate(invalid="ignore"):  # a row that no class allows
        return class_logs(logs, table.codes[:, target])


def _conditional(table: Table, rows: Table, family: Family, search: Search) -> Network:
    """The features get a network of their own, which serves their gaps."""
    *features, target = table.names
    apart = tuple(edge for name in features for edge in [(name, target), (target, name)])
    problem = _for_gaps(rows, PLAIN, (), apart)
    learned = search(problem)
    findings = _findings(table, problem, learned)
    logs = class_logs(family.log_odds(rows), rows.codes[:, -1])
    gain = rows.row_weights @ logs - problem.scorer.family(len(features), [])
    arcs = [(parent, len(features)) for parent in family.parents]
    findings = attrs.evolve(
        findings,
        score=findings.score + float(gain),
        strengths=findings.strengths + tuple(family.gains(rows).tolist()),
        cross_tables=findings.cross_tables + cross_tables(table, arcs),
    )
    return Network(
        table.names,
        table.states,
        [*learned.parents[:-1], family.parents],
        [*_fitted(rows, learned).distributions[:-1], family.softmax],
        labels=table.labels,
        findings=findings,
    )


def _findings(table: Table, problem: StructureLearning, learned: Network) -> Findings:
    assessment = Assessment(
        table, problem.table, learned.parents, problem.criterion, problem.scorer
    )
    return attrs.evolve(assessment(), is_learned=True)
