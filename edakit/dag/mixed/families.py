"""The scorer's generic functions, for a mixed table.

A family's score is that of the child's state, plus that of its number, less the cost of its edges.
"""

from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats, Integers
from edakit.compiled import as_int64, implements, inner
from edakit.dag import scorer
from edakit.dag.counting import families as counting
from edakit.dag.counting.terms import configurations
from edakit.dag.gaussian.terms import MIN_FREEDOM, OWN_PARAMETERS
from edakit.dag.mixed.embedding import AS_NUMBER, AS_PARENT, AS_STATE, NO_NUMBER, Embedding
from edakit.dag.mixed.parts import RAW, WARPED
from edakit.dag.mixed.regressions import (
    MAX_GROUP_CELLS,
    MAX_PARENT_COLUMNS,
    Scratch,
    additive_fit,
    grouped_fit,
    state_gain,
)

MIN_ROWS_A_COEFFICIENT = 5  # for a regression in each group
GROUPING_COST = 0.1
"""In nats a row: what two equal groups gain when one has twice the other's deviation. Real tables
are full of smaller differences, which would turn edges round and add others."""


class Mixed(NamedTuple):
    """The data, the score, and one thread's scratch space."""

    counting: counting.Counting
    embedding: Embedding
    scratch: Scratch
    parents: Integers


class Inputs(NamedTuple):
    """What a family's parents bring."""

    fitted: Integers  # the parents that there is room to fit
    numbers: int
    is_warped: bool


@inner
def _inputs(embedding: Embedding, parents: Integers) -> Inputs:
    fitted, indicators, numbers, is_warped = 0, 0, 0, False
    for parent in parents:
        indicators += embedding.indicators[parent]
        if embedding.number_of[parent] != NO_NUMBER:
            numbers += 1
            is_warped |= embedding.is_warped[embedding.number_of[parent]]
        fitted += indicators + numbers < MAX_PARENT_COLUMNS
    return Inputs(parents[:fitted], numbers, is_warped)


@inner
def _coefficients_cost(
    workspace: Mixed, child: int, parents: Integers, role: int, rows: float
) -> float:
    """The cost of the coefficients of the child's state or number, with two surcharges.

    Chance fits are better when rows run short, and when both ends of an edge have outlying rows.
    A score with an edge cost means to keep chance edges out, so its costs rise to match.
    """
    embedding, rule = workspace.embedding, workspace.counting.rule
    outputs = embedding.indicators[child] if role == AS_STATE else 1
    plain, weighted, columns = 0.0, 0.0, outputs - 1
    for parent in parents:
        numbers = int(embedding.number_of[parent] != NO_NUMBER)
        indicators = embedding.indicators[parent]
        inputs = numbers if role == AS_STATE else numbers + indicators  # states go in the table
        cost = (rule.parameter_cost + rule.seen_cost) * inputs * outputs
        own = embedding.tail_weights[child, role]
        weight = min(own, embedding.tail_weights[parent, AS_PARENT]) if inputs else 1.0
        plain, weighted = plain + cost, weighted + weight * (cost + rule.edge_cost)
        columns += numbers + indicators
    if rule.edge_cost == 0:
        return plain
    shortage = rows / max(rows - 2 - columns, MIN_FREEDOM)
    return float(weighted * shortage - rule.edge_cost * len(parents))


@inner
def _state_score(
    workspace: Mixed, child: int, parents: Integers, inputs: Inputs, by_counts: float
) -> float:
    """The score of the table by the parents' states, with what their numbers add to it."""
    embedding, rule, data = workspace.embedding, workspace.counting.rule, workspace.counting.data
    if data.sizes[child] == 1:
        return 0.0
    score = by_counts + rule.edge_cost * len(parents)
    if inputs.numbers == 0:
        return score
    certain = -rule.parameter_cost * configurations(data.sizes, parents) * (data.sizes[child] - 1)
    score = min(score + state_gain(embedding, workspace.scratch, child, inputs.fitted), certain)
    score -= _coefficients_cost(workspace, child, parents, as_int64(AS_STATE), embedding.rows)
    for parent in parents:
        if embedding.number_of[parent] != NO_NUMBER:
            score = max(score, certain + embedding.step_fits[child, embedding.number_of[parent]])
    return float(score)


@inner
def _additive_score(workspace: Mixed, child: int, parents: Integers, inputs: Inputs) -> float:
    """The score of the child's number by one regression, on the better scale."""
    embedding, rule, data = workspace.embedding, workspace.counting.rule, workspace.counting.data
    number = embedding.number_of[child]
    if number == NO_NUMBER:
        return 0.0
    fit, rows = -np.inf, embedding.number_rows[number]
    for scale in range(2 if inputs.is_warped or embedding.is_warped[number] else 1):
        fit = max(fit, additive_fit(embedding, workspace.scratch, scale, child, inputs.fitted))
    score = fit - _coefficients_cost(workspace, child, parents, as_int64(AS_NUMBER), rows)
    if data.sizes[child] > 1:  # the parents may tell only whether the child is at its spike
        alone = embedding.log_likelihoods[:, number]
        score = max(score, alone[RAW], alone[WARPED])
    return float(score - rule.parameter_cost * OWN_PARAMETERS)


@inner
def _grouped_score(workspace: Mixed, child: int, parents: Integers, inputs: Inputs) -> float:
    """The score of the child's number by a regression for each configuration; -inf if none."""
    embedding, rule, data = workspace.embedding, workspace.counting.rule, workspace.counting.data
    number, groups = embedding.number_of[child], configurations(data.sizes, parents)
    if number == NO_NUMBER or groups == 1:
        return -np.inf
    rows, coefficients = embedding.number_rows[number], inputs.numbers + 1
    has_room = groups * (coefficients + 1) ** 2 <= MAX_GROUP_CELLS
    if not has_room or groups * coefficients * MIN_ROWS_A_COEFFICIENT > rows:
        return -np.inf
    common_fit, own_fit, seen = grouped_fit(
        embedding, data, workspace.scratch, child, parents, int(groups), coefficients
    )
    weight = embedding.tail_weights[child, AS_NUMBER] if rule.edge_cost else 1.0
    cost_a_coefficient = weight * (rule.parameter_cost * groups + rule.seen_cost * seen)
    score = own_fit - (coefficients + 1) * cost_a_coefficient - GROUPING_COST * rows
    for parent in parents:
        if data.sizes[parent] > embedding.indicators[parent] + 1:  # only groups fit all its states
            score = max(score, common_fit - coefficients * cost_a_coefficient - rule.parameter_cost)
    return float(score - (weight - 1) * rule.edge_cost * len(parents))


@inner
def _scores(
    workspace: Mixed, child: int, parents: Integers, by_counts: float, bar: float
) -> tuple[float, float]:
    """The family's score without grouping, and with it. Grouping takes a pass over the rows, so
    it is tried only if the first is above `bar`."""
    inputs = _inputs(workspace.embedding, parents)
    rest = _state_score(workspace, child, parents, inputs, by_counts)
    rest -= workspace.counting.rule.edge_cost * len(parents)
    additive = rest + _additive_score(workspace, child, parents, inputs)
    if additive <= bar or len(inputs.fitted) < len(parents):
        return additive, additive
    return additive, max(additive, rest + _grouped_score(workspace, child, parents, inputs))


@inner
def _by_counts(workspace: Mixed, child: int, parents: Integers) -> float:
    if workspace.counting.data.sizes[child] == 1:
        return 0.0
    return counting.family_score(workspace.counting, child, parents)


@implements(scorer.family_score, Mixed)
def family_score(workspace: Mixed, child: int, parents: Integers) -> float:
    return _scores(workspace, child, parents, _by_counts(workspace, child, parents), -np.inf)[1]


@implements(scorer.extension_scores, Mixed)
def extension_scores(workspace: Mixed, child: int, parents: Integers, scores: Floats) -> int:
    """A second or later parent that adds nothing without grouping is not tried with it."""
    work, extended, size = workspace.scratch.work, workspace.parents, len(parents)
    work[0] = 50 * len(scores)
    if workspace.counting.data.sizes[child] > 1:
        work[0] += counting.extension_scores(workspace.counting, child, parents, scores)
    else:
        scores[:] = 0.0
    scores[child] = -np.inf
    for place in range(size):
        extended[place], scores[parents[place]] = parents[place], -np.inf
    # The family itself comes first, as variable -1, so that `_scores` is compiled only once here.
    by_counts, bar = _by_counts(workspace, child, parents), np.inf
    for variable in range(-1, len(scores)):
        if variable >= 0:
            extended[size], by_counts = variable, scores[variable]
        if by_counts > -np.inf:
            family = extended[: size + (variable >= 0)]
            additive, best = _scores(workspace, child, family, by_counts, bar)
            if variable >= 0:
                scores[variable] = best
            else:
                bar = additive if size else -np.inf
    return int(work[0])


@implements(scorer.family_work, Mixed)
def family_work(workspace: Mixed) -> int:
    return 1000 + 8 * len(workspace.embedding.weights)  # about half of them pass over the rows
