"""A graph by greedy search: add the best arc until none gains."""

from collections.abc import Callable

import numpy as np

from edakit.arrays import Floats, Integers, Words
from edakit.compiled import kernel
from edakit.dag.acyclicity import connect, new_reach, reaches
from edakit.dag.scorer import FamilyScorer, Workspace, extension_scores, family_score

# Gains this small are rounding. They are also told apart no finer, so ties fall alike everywhere.
MIN_GAIN = 1e-7
SCORES_PER_CALL = 20_000  # of a kernel, for which Ctrl-C and a time limit must wait
UNCHOSEN = -2


def greedy_parents(
    scorer: FamilyScorer, most: int, between_steps: Callable[[], None] = lambda: None
) -> list[list[int]]:
    """Each variable's parents, `most` at most, after adding the best arc until none gains."""
    variables = len(scorer)
    parents, counts = np.empty((variables, most), np.int64), np.zeros(variables, np.int64)
    gains, reach = np.empty((variables, variables)), new_reach(variables)
    choices, steps = np.full(variables, UNCHOSEN, np.int64), max(1, SCORES_PER_CALL // variables)
    while _grow(scorer.workspace, reach, gains, parents, counts, choices, steps):
        between_steps()
    return [row[:count] for row, count in zip(parents.tolist(), counts.tolist(), strict=True)]


def arcs_of(graph: list[list[int]]) -> list[tuple[int, int]]:
    """The (parent, child) pairs of a graph that lists each variable's parents."""
    return [(parent, child) for child, parents in enumerate(graph) for parent in parents]


@kernel
def _best_parent(gains: Floats, reach: Words, child: int) -> int:
    """The parent that gains most and closes no cycle, or -1."""
    best, highest = -1, 0.0
    for parent in range(len(gains)):
        if gains[parent] > highest + MIN_GAIN and not reaches(reach, child, parent):
            best, highest = parent, gains[parent]
    return best


@kernel
def _best_child(gains: Floats, reach: Words, choices: Integers) -> int:
    """The child of the best arc, or -1. A choice that has come to close a cycle is made again."""
    best, highest = -1, 0.0
    for child in range(len(choices)):
        if choices[child] >= 0 and reaches(reach, child, choices[child]):
            choices[child] = _best_parent(gains[child], reach, child)
        if choices[child] >= 0 and gains[child, choices[child]] > highest + MIN_GAIN:
            best, highest = child, gains[child, choices[child]]
    return best


@kernel
def _choose(
    workspace: Workspace, reach: Words, child: int, parents: Integers, gains: Floats
) -> int:
    """Fill in what each further parent would gain, and give the best."""
    extension_scores(workspace, child, parents, gains)
    score = family_score(workspace, child, parents)
    for parent in range(len(gains)):
        gains[parent] -= score
    return _best_parent(gains, reach, child)


@kernel
def _grow(
    workspace: Workspace,
    reach: Words,
    gains: Floats,
    parents: Integers,
    counts: Integers,
    choices: Integers,
    steps: int,
) -> bool:
    """Take so many steps, each a first choice or an arc, and tell whether more may be left."""
    for child in range(len(counts)):
        if steps and choices[child] == UNCHOSEN:
            choices[child] = _choose(workspace, reach, child, parents[child, :0], gains[child])
            steps -= 1
    for _ in range(steps):
        child = _best_child(gains, reach, choices)
        if child < 0:
            return False
        connect(reach, choices[child], child)
        parents[child, counts[child]] = choices[child]
        counts[child] += 1
        choices[child] = -1
        if counts[child] < parents.shape[1]:
            own = parents[child, : counts[child]]
            choices[child] = _choose(workspace, reach, child, own, gains[child])
    return True
