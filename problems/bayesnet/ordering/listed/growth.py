"""Which parent sets to expand next."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Integers, Words
from edakit.compiled import as_int64, below, inner, kernel, uniform
from edakit.dag import Workspace, extension_scores, family_score, family_work
from problems.bayesnet.ordering.listed.expansion import (
    Growth,
    Scratch,
    can_grow,
    find_gainers,
    is_promising,
    list_best,
    load,
    note_expanded,
)
from problems.bayesnet.ordering.listed.parent_sets import (
    ParentSets,
    latest_member,
    size_of,
)
from problems.bayesnet.ordering.traversal import Families

# Most expansions go to the best sets that suit the order. These shares keep the rest exploring.
BLIND_SHARE = 0.3  # start from a set with an arbitrary parent in it
PAIRING_SHARE = 0.7  # of those, start from a single parent, until all pairs have met
LOOK_AHEAD_SHARE = 0.3  # of the variables, look for sets that suit a later position
ROTATED_RANKS = 16  # sets further down a list seldom end up in a good graph


class Plan(NamedTuple):
    """What each variable does in a round: score its proposals, then expand."""

    proposals: Families  # ordered by child
    first_proposal: Integers
    least_expansions: int
    quota: int  # of work

    @classmethod
    def of(
        cls, variables: int, children: Integers, proposals: Families, least: int, quota: int
    ) -> "Plan":
        first = np.bincount(children + 1, minlength=variables + 1).cumsum()
        return cls(proposals[np.argsort(children, kind="stable")], first, least, quota)


def rotations(sets: ParentSets, chosen: NDArray[np.int32], since: int) -> tuple[Integers, Families]:
    """The chosen families and the best recent ones, each with every parent in turn as the child.

    Variables that depend on one another in one direction do so in the others, even where no
    single one of them shows it.
    """
    variables = len(chosen)
    owners, ranks = np.nonzero(sets.last_used[:, :ROTATED_RANKS] == since)
    deep = np.flatnonzero(chosen >= ROTATED_RANKS)
    owners, ranks = np.append(owners, deep), np.append(ranks, chosen[deep])
    families = sets.members[owners, ranks]
    rows, places = np.nonzero((families < variables) & (families[:, 1:2] < variables))
    rotated = families[rows]
    rotated[np.arange(len(rows)), places] = owners[rows]
    return families[rows, places].astype(np.int64), rotated


@inner
def _best_start(
    growth: Growth, child: int, first: int, limit: int, parents: Integers
) -> tuple[int, int]:
    """The best set before `limit` that is worth expanding, whole or less a member.

    Gives its rank, past the last if there is none, and the size of what is now in `parents`.
    """
    sets, best = growth.sets, as_int64(0)
    last = sets.counts[child] - 1  # even this set does not fit if a required parent comes too late
    while best < last and latest_member(sets, growth.position, child, best) >= limit:
        best += 1
    for rank in range(max(first, best), sets.counts[child]):
        if latest_member(sets, growth.position, child, rank) < limit:
            for without in range(-1, size_of(sets, child, rank)):
                size = load(growth, child, sets.members[child, rank], without, parents)
                if is_promising(growth, child, parents[:size], sets.scores[child, best]):
                    return rank, size
    return sets.counts[child], 0


@inner
def _blind_start(growth: Growth, child: int, parents: Integers, stream: Words) -> tuple[int, float]:
    """A set with an arbitrary parent in it, which finds parents that tell nothing one by one.

    Gives its size, and the score that it or its extensions must beat.
    """
    sets, partners, variables = growth.sets, growth.expanded.partners, len(growth.free)
    if 2 * partners[child] < variables and uniform(stream) < PAIRING_SHARE:
        partners[child] += 1  # in turn, until every two variables have met
        rank, extra = sets.counts[child] - 1, (child + partners[child]) % variables
    else:
        rank, extra = int(sets.counts[child] * uniform(stream) ** 3), below(stream, variables)
    without = below(stream, size_of(sets, child, rank) + 1)
    size = load(growth, child, sets.members[child, rank], without, parents)
    fits = size < growth.max_parents and growth.free[child, extra]
    for place in range(size):
        fits &= parents[place] != extra
    parents[size] = extra
    return size + fits, sets.scores[child, rank]


@kernel
def grow(
    growth: Growth,
    plan: Plan,
    workspace: Workspace,
    scratch: Scratch,
    children: Integers,
    seeds: Words,
) -> int:
    """Carry out the plan for these children, touching no other's sets. Returns the work done."""
    total, parents = 0, scratch.parents
    for child in children:
        stream, limit = seeds[child], as_int64(growth.position[child])
        if uniform(stream) < LOOK_AHEAD_SHARE:  # sets that would make a later position pay
            limit += below(stream, len(growth.position) - limit)
        # Steps below zero are proposals. The scoring is called here, and once, since every
        # caller between it and the kernel would compile it again.
        last = plan.first_proposal[child + 1]
        step, cursor, work = plan.first_proposal[child] - last, as_int64(0), 0
        while step < plan.least_expansions or work < plan.quota:
            floor, size = -np.inf, 0
            blind = step > 0 and uniform(stream) < BLIND_SHARE
            if step < 0:
                size = load(growth, child, plan.proposals[last + step], as_int64(-1), parents)
            elif not blind:
                rank, size = _best_start(growth, child, cursor, limit, parents)
                work, cursor = work + 10 * max(rank - cursor, 0), rank
                blind = rank == growth.sets.counts[child]
            if blind:
                size, floor = _blind_start(growth, child, parents, stream)
            score, gainers = family_score(workspace, child, parents[:size]), as_int64(0)
            bar = max(score, floor) + growth.sets.tolerance
            if step >= 0 and can_grow(growth, workspace, child, parents[:size], bar):
                work += extension_scores(workspace, child, parents[:size], scratch.scores)
                gainers, work = find_gainers(growth, scratch, child, bar), work + len(growth.free)
            score = score if score >= floor else -np.inf
            spent, changed, ceiling = list_best(growth, scratch, child, size, score, gainers, limit)
            if step >= 0 and not blind:
                note_expanded(growth, child, parents[:size], ceiling)
            work += spent + family_work(workspace)
            step, cursor = step + 1, min(cursor, changed)
        total += work
    return total
