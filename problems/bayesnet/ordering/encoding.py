"""A genome whose length grows with the variables, and not with their pairs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Solutions
from edakit.compiled import kernel
from edakit.storage import stored
from problems.bayesnet.ordering.traversal import Families, Places
from problems.bayesnet.space.constraints import Constraints
from problems.bayesnet.space.genome import Genome, Graph


@stored("order-search.slots", version_1="problems.bayesnet.ordering.slots:Slots")
class Slots(NamedTuple):
    """Each variable has a row of bits. A bit stands for a parent from when a graph first has it.

    Once a row is full, the bit that has been unused for longest is given to the newcomer.
    """

    parents: NDArray[np.uint16]
    last_used: Places  # a generation


def new_slots(variables: int, width: int) -> Slots:
    themselves = np.repeat(np.arange(variables, dtype=np.uint16)[:, None], width, axis=1)
    return Slots(themselves, np.full((variables, width), -1, np.int32))


class Encoding:
    """Graphs as solutions, by the slots of a run's state."""

    def __init__(self, slots: Slots, constraints: Constraints) -> None:
        self.slots, self.free = slots, constraints.free
        variables, width = slots.parents.shape
        children = np.repeat(np.arange(variables, dtype=np.uint16), width)
        self.genome = Genome(slots.parents.ravel(), children, Graph.of(constraints.required))

    def keep(self, solution: Solutions, generation: int) -> None:
        """Let its bits keep their meaning through this generation."""
        self.slots.last_used.ravel()[solution > 0] = generation

    def encode(self, families: Families, generation: int) -> Solutions:
        bits = np.zeros(self.slots.parents.shape, np.int8)
        write_graph(self.slots, self.free, families, generation, bits)
        return bits.ravel()


@kernel
def write_graph(
    slots: Slots, free: Flags, families: Families, generation: int, bits: Solutions
) -> None:
    """Set the bits (variables x slots) of the graph's free edges.

    A bit keeps its meaning for the rest of the generation; an edge that finds none is left out.
    """
    variables, width = bits.shape
    for child in range(variables):
        for parent in families[child]:
            if parent == variables or not free[child, parent]:
                continue
            best = 0
            for slot in range(width):
                if slots.parents[child, slot] == parent:
                    best = slot
                    break
                if slots.last_used[child, slot] < slots.last_used[child, best]:
                    best = slot
            if slots.parents[child, best] == parent or slots.last_used[child, best] < generation:
                slots.parents[child, best], slots.last_used[child, best] = parent, generation
                bits[child, best] = 1
