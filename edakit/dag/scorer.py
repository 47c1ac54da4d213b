"""What a search knows of the data: the scores of families, from Python and inside kernels.

A scorer applies a score to one kind of table. To add one, as `counting/` does:

1. Put its arrays and one thread's scratch space in a NamedTuple, its *workspace*.
2. Write the generic functions below for that class, each marked `@implements(function, Class)`.
3. Subclass `FamilyScorer`, and export it from `edakit.dag`.
"""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, TypeAlias

import numpy as np

from edakit.arrays import Floats, Integers, Words
from edakit.compiled import generic, kernel

Workspace: TypeAlias = Any

MAX_CACHED_FAMILIES = 2**21  # 32 MiB
CACHED_FAMILIES_A_PAIR = 100  # of variables, so that a narrow table has a small cache
WORTH_TRYING = 1e-20  # as an estimate of a gain, where nothing is known
_ALL = np.array([-1])  # a mask whose sign stands for all candidates past the 63rd


@generic
def family_score(workspace: Workspace, child: int, parents: Integers) -> float:
    """The score of one variable given its parents, in nats; higher is better."""
    raise NotImplementedError


@generic
def extension_scores(workspace: Workspace, child: int, parents: Integers, scores: Floats) -> int:
    """Fill `scores` with the score of the family plus each variable, -inf for its own members.

    One that is below the family's own score may be an estimate. Returns the work done, in rough
    nanoseconds, counted and so repeatable.
    """
    raise NotImplementedError


@generic
def estimate_changes(
    workspace: Workspace, child: int, parents: Integers, gains: Floats, partners: Integers
) -> float:
    """Fill `gains` with about what the family gains if each variable comes or goes, erring upwards.

    A gain may need another variable to come too: its partner, or else -1. Returns the family's
    score. Only the search that refits parents needs this and `work_done`.
    """
    raise NotImplementedError


@generic
def work_done(workspace: Workspace) -> int:
    """By all calls so far, in rough nanoseconds."""
    raise NotImplementedError


@generic
def family_work(workspace: Workspace) -> int:
    """What one `family_score` takes, in rough nanoseconds."""
    raise NotImplementedError


@generic
def extension_bound(workspace: Workspace, child: int, parents: Integers) -> float:
    """No extension of the family scores above this. It lets a search skip hopeless ones."""
    return math.inf


@generic
def hopeless_score(workspace: Workspace, starts: Integers, parents: Integers) -> float:
    """A graph's score if its penalty is so vast that the data makes no difference; else NaN."""
    return math.nan


class FamilyScorer(ABC):
    """Scores families and graphs on one table. Threads may share it."""

    def __init__(self, variables: int, rows: float) -> None:
        self.variables, self.rows = variables, rows
        self._threads = threading.local()

    @abstractmethod
    def new_workspace(self) -> Workspace:
        """The data and the score, with scratch space of its own."""

    @property
    @abstractmethod
    def extension_work(self) -> int:
        """About the least work of one `extension_scores`, by which a search sizes its steps."""

    @property
    def tolerance(self) -> float:
        """Scores closer than this differ by rounding alone, which grows with the rows."""
        return 1e-9 + 2e-12 * self.rows

    def __len__(self) -> int:
        return self.variables

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: part for name, part in vars(self).items() if name not in ("_threads", "cache")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _threads=threading.local())

    @property
    def workspace(self) -> Workspace:
        """The first argument of the kernel-level functions. Each thread must take its own."""
        own = vars(self._threads)
        if "workspace" not in own:
            own["workspace"] = self.new_workspace()
        return own["workspace"]

    @cached_property
    def cache(self) -> Words:
        """Where `graph_score` remembers families. A newer one takes an older one's place."""
        wanted = 1 << (CACHED_FAMILIES_A_PAIR * len(self) ** 2).bit_length()
        return np.zeros((min(MAX_CACHED_FAMILIES, wanted), 2), np.uint64)

    def family(self, child: int, parents: Sequence[int]) -> float:
        """The score of one variable given its parents."""
        return float(self._families(child, parents, _ALL)[0][0])

    def families(self, child: int, candidates: Sequence[int], masks: Integers) -> Floats:
        """The scores of many parent sets. Bit i of a mask stands for the ith lowest candidate."""
        return self._families(child, candidates, masks)[0]

    @cached_property
    def family_work(self) -> int:
        """What one family's score takes, in rough nanoseconds."""
        return self._families(0, (), _ALL)[1]

    def _families(
        self, child: int, candidates: Sequence[int], masks: Integers
    ) -> tuple[Floats, int]:
        compiled, scores = _kernel_for(type(self).__module__, _families), np.empty(len(masks))
        checked = self._checked(child, candidates)
        return scores, compiled(self.workspace, int(child), checked, masks, checked.copy(), scores)

    def graph(self, parents: Sequence[Sequence[int]]) -> float:
        """The score of the graph in which variable v has the parents `parents[v]`."""
        if len(parents) != len(self):
            raise ValueError(f"the graph has {len(parents)} variables and the data {len(self)}")
        return sum(self.family(child, family) for child, family in enumerate(parents))

    def extensions(self, child: int, parents: Sequence[int]) -> Floats:
        """The family's score with each variable as one more parent; -inf for its own members."""
        scores = np.empty(len(self))
        compiled = _kernel_for(type(self).__module__, _extensions)
        compiled(self.workspace, int(child), self._checked(child, parents), scores)
        return scores

    def _checked(self, child: int, parents: Sequence[int]) -> Integers:
        family = {child, *parents}
        if len(family) <= len(parents) or min(family) < 0 or max(family) >= len(self):
            raise ValueError(
                f"a family is distinct variables from 0 to {len(self) - 1}, "
                f"not {child} with the parents {list(parents)}"
            )
        return np.array(sorted(parents), np.int64)


@cache
def _kernel_for(module: str, function: Callable[..., Any]) -> Callable[..., Any]:
    return kernel(function, serving=module)


def _families(
    workspace: Workspace,
    child: int,
    candidates: Integers,
    masks: Integers,
    parents: Integers,
    scores: Floats,
) -> int:
    for row in range(len(masks)):
        size = 0
        for place in range(len(candidates)):
            parents[size] = candidates[place]
            size += masks[row] >> min(place, 63) & 1
        scores[row] = family_score(workspace, child, parents[:size])
    return len(masks) * family_work(workspace)


def _extensions(workspace: Workspace, child: int, parents: Integers, scores: Floats) -> None:
    extension_scores(workspace, child, parents, scores)
