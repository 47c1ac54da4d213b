"""Changes of the order. Each leaves the variables that it affects waiting to be refitted."""

from edakit.compiled import as_int64, below, inner, uniform
from edakit.dag import Workspace
from problems.bayesnet.ordering.refitted.grow_shrink import (
    copy_family,
    grow_and_shrink,
    is_required,
)
from problems.bayesnet.ordering.refitted.memo import WORK
from problems.bayesnet.ordering.refitted.walk import Walk, mark_what_matters, push

MIN_GAIN = 1e-3  # nats; far above rounding, and far below what matters


@inner
def move(walk: Walk, workspace: Workspace, variable: int, reach: float) -> None:
    """Slide a variable each way through the order, and leave it where the graph scores highest.

    Passing another variable changes at most their two families, and only if one matters to the
    other. A slide gives up once it has lost `reach` times the cost of an edge.
    """
    rules, memo, position, size = walk.rules, walk.memo, walk.position, len(walk.order)
    start = best_place = as_int64(position[variable])
    if rules.is_given[variable]:
        return
    best, max_loss, mover = 0.0, reach * rules.edge_cost, walk.mover
    for step in range(-1, 2, 2):
        position[variable] = size if step > 0 else -1  # as those that it has passed see it
        copy_family(walk.families[variable], mover)
        own_gain = others_gain = highest = 0.0
        place = start
        while 0 <= place < size and own_gain + others_gain > highest - max_loss:
            other = as_int64(walk.order[place])
            if rules.is_given[other]:
                break
            changes_other = place != start and walk.matters[other, variable]
            changes_mover = place == start or walk.matters_to_mover[other]
            if changes_other or changes_mover:
                if is_required(rules, variable, other) or is_required(rules, other, variable):
                    break
                if changes_other:
                    trial = walk.trials[other]
                    copy_family(walk.families[other], trial)
                    score = grow_and_shrink(memo, workspace, rules, other, trial, position, place)
                    others_gain += score - walk.scores[other]
                if changes_mover:
                    limit = as_int64(place + (step > 0))
                    score = grow_and_shrink(
                        memo, workspace, rules, variable, mover, position, limit
                    )
                    own_gain = score - walk.scores[variable]
                    mark_what_matters(memo, mover, walk.matters_to_mover)
                highest = max(highest, own_gain + others_gain)
                if own_gain + others_gain > best + MIN_GAIN:
                    best, best_place = own_gain + others_gain, place
                    copy_family(mover, walk.trials[variable])
            place += step
        memo.counters[WORK] += 2 * abs(place - start)
    _shift(walk, variable, start, best_place)


@inner
def _shift(walk: Walk, variable: int, start: int, end: int) -> None:
    step = 1 if end > start else -1
    for place in range(start, end, step):
        other = as_int64(walk.order[place + step])
        walk.order[place], walk.position[other] = other, place
        if walk.matters[other, variable]:
            push(walk.to_refit, other)
    walk.order[end], walk.position[variable] = variable, end
    if end != start:
        push(walk.to_refit, variable)


@inner
def reverse_an_edge(walk: Walk, child: int) -> int:
    """Bring a variable before a random parent, with its ancestors that stand between the two.

    Returns one of the two, at random. Nothing changes if that would reverse a required edge.
    """
    order, position, family = walk.order, walk.position, walk.families[child]
    if family[0] == 0:
        return child
    parent = as_int64(family[1 + below(walk.stream, as_int64(family[0]))])
    if walk.rules.is_given[parent]:
        return child
    start, end = as_int64(position[parent]), as_int64(position[child])
    pulled, count, is_allowed = walk.pulled, 0, True
    walk.marks[child] = True
    for place in range(end, start, -1):
        variable = as_int64(order[place])
        if walk.marks[variable]:
            pulled[count], count = variable, count + 1
            is_allowed &= not is_required(walk.rules, variable, parent)
            for ancestor in walk.families[variable, 1 : 1 + walk.families[variable, 0]]:
                walk.marks[ancestor] = position[ancestor] > start
    for index in range(count - 1, -1, -1):
        variable = as_int64(pulled[index])
        walk.marks[variable] = False
        if is_allowed:
            _pull(walk, variable, as_int64(position[parent]))
    return child if uniform(walk.stream) < 0.5 else parent


@inner
def _pull(walk: Walk, variable: int, target: int) -> None:
    """Move a variable to an earlier place. Refitting then starts from the present families."""
    start = as_int64(walk.position[variable])
    for other in walk.order[target : start + 1]:
        if other == variable or walk.matters[other, variable]:
            copy_family(walk.families[other], walk.trials[other])
    _shift(walk, variable, start, target)
    walk.memo.counters[WORK] += 4 * (start - target)
