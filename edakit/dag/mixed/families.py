"""The scorer's generic functions, for a mixed table.

A measurement with a spike has two parts: whether it is at the spike, and its value elsewhere. Any
other variable has one. A family's score adds up those of the child's parts, given all the parents'.
"""

import math

from edakit.arrays import Floats, Integers
from edakit.compiled import as_int64, implements, inner
from edakit.dag import scorer
from edakit.dag.mixed.design import NONE
from edakit.dag.mixed.parts import estimate_part, scale_and_score
from edakit.dag.mixed.selection import WORK
from edakit.dag.mixed.workspace import Mixed


@inner
def _parts_of(workspace: Mixed, parents: Integers) -> int:
    """Put the parents' parts in the workspace, in order, and count them."""
    count = len(parents)
    for place, parent in enumerate(parents):
        workspace.parts[place] = parent
        workspace.parts[count] = rest = workspace.design.rests[parent]
        count += rest != NONE
    return count


@implements(scorer.family_score, Mixed)
def family_score(workspace: Mixed, child: int, parents: Integers) -> float:
    parts, score = workspace.parts[: _parts_of(workspace, parents)], 0.0
    for part in as_int64(child), workspace.design.rests[child]:
        if part != NONE:
            score += scale_and_score(workspace, part, parts)[1]
    return score


@implements(scorer.estimate_changes, Mixed)
def estimate_changes(
    workspace: Mixed, child: int, parents: Integers, gains: Floats, partners: Integers
) -> float:
    design, own, own_partners = workspace.design, workspace.gains, workspace.partners
    parts, score = workspace.parts[: _parts_of(workspace, parents)], 0.0
    for part in as_int64(child), design.rests[child]:
        if part == NONE:
            break
        score += estimate_part(workspace, part, parts, own, own_partners)
        for rest in range(len(gains), len(own)):
            variable, partner = design.variable_of[rest], own_partners[rest]
            if partner != NONE or own[rest] == scorer.WORTH_TRYING:
                own[variable], own_partners[variable] = max(own[variable], own[rest]), partner
            elif own[variable] != scorer.WORTH_TRYING:
                own[variable] += own[rest]
        for variable in range(len(gains)):
            partner = own_partners[variable]
            if part == child:
                gains[variable], partners[variable] = own[variable], NONE
            elif own[variable] > 0:
                gains[variable] = max(gains[variable] + own[variable], scorer.WORTH_TRYING)
            if partner != NONE and design.variable_of[partner] not in (child, variable):
                partners[variable] = design.variable_of[partner]
    gains[child] = -math.inf
    return score


@implements(scorer.extension_scores, Mixed)
def extension_scores(workspace: Mixed, child: int, parents: Integers, scores: Floats) -> int:
    """An extension by a number that a regression shows to lose is left at that estimate."""
    before, size = workspace.selection.counters[WORK], len(parents)
    extended = workspace.parents[: size + 1]
    score = estimate_changes(workspace, child, parents, scores, workspace.parents[: len(scores)])
    for parent in parents:
        scores[parent] = -math.inf
    for variable in range(len(scores)):
        is_open = scores[variable] > -math.inf
        if scores[variable] > 0 or (is_open and workspace.design.is_category[variable]):
            for place in range(size + 1):  # in order, on which the last digits depend
                parent, earlier = parents[place] if place < size else variable, 0
                for other in parents:
                    earlier += other < parent
                extended[earlier + (variable < parent)] = parent
            scores[variable] = family_score(workspace, child, extended)
        else:
            scores[variable] += score
    return int(workspace.selection.counters[WORK] - before)


@implements(scorer.family_work, Mixed)
def family_work(workspace: Mixed) -> int:
    return workspace.family_work


@implements(scorer.work_done, Mixed)
def work_done(workspace: Mixed) -> int:
    return as_int64(workspace.selection.counters[WORK])
