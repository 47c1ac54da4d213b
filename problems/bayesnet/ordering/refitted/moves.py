"""Changes of the order. Each leaves the variables that it affects waiting to be refitted."""

from edakit.compiled import as_int64, below, inner, uniform
from edakit.dag.gaussian import WORK
from problems.bayesnet.ordering.refitted.grow_shrink import grow_and_shrink, is_required, matters
from problems.bayesnet.ordering.refitted.walk import Walk, copy, load, push, write_family

MIN_GAIN = 1e-3  # nats; far above rounding, and far below what matters


@inner
def move(walk: Walk, variable: int, reach: float) -> None:
    """Slide a variable each way through the order, and leave it where the graph scores highest.

    Passing another variable changes at most their two families, and only if one matters to the
    other. A slide gives up once it has lost `reach` times the cost of an edge.
    """
    rules, mover, position, size = walk.rules, walk.mover, walk.position, len(walk.order)
    start = best_place = as_int64(position[variable])
    best, free, max_loss = 0.0, rules.free[variable], reach * mover.terms.costs[1]
    for step in range(-1, 2, 2):
        position[variable] = size if step > 0 else -1  # as those that it has passed see it
        missing = load(walk, mover, variable)
        own_gain = others_gain = highest = 0.0
        place = start
        while 0 <= place < size and own_gain + others_gain > highest - max_loss:
            other = as_int64(walk.order[place])
            changes_other = place != start and walk.matters[other, variable]
            changes_mover = place == start or matters(mover, free, other)
            if changes_other or changes_mover:
                if is_required(rules, variable, other) or is_required(rules, other, variable):
                    break
                if changes_other:
                    others_gain += _try_passing(walk, other, place)
                if changes_mover:
                    limit = place + (step > 0)
                    first = walk.families[variable, 1 : 1 + missing]
                    score = grow_and_shrink(mover, rules, first, position, as_int64(limit))
                    own_gain, missing = score - walk.scores[variable], 0
                highest = max(highest, own_gain + others_gain)
                if own_gain + others_gain > best + MIN_GAIN:
                    best, best_place = own_gain + others_gain, place
                    write_family(mover, walk.trials[variable])
            place += step
        mover.counters[WORK] += 4 * abs(place - start)
    _shift(walk, variable, start, best_place)


@inner
def _try_passing(walk: Walk, other: int, place: int) -> float:
    """Find the trial family of a variable that the mover has passed, and return its gain."""
    first = walk.families[other, 1 : 1 + load(walk, walk.passed, other)]
    score = grow_and_shrink(walk.passed, walk.rules, first, walk.position, place)
    write_family(walk.passed, walk.trials[other])
    return float(score - walk.scores[other])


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
            copy(walk.families[other], walk.trials[other], as_int64(walk.families[other, 0] + 1))
    _shift(walk, variable, start, target)
    walk.mover.counters[WORK] += 4 * (start - target)
