"""The choices of a steady-state genetic algorithm, whatever its genomes are."""

from edakit.arrays import Floats, Words
from edakit.compiled import kernel
from edakit.streams import below


@kernel
def tournament(fitness: Floats, stream: Words) -> int:
    """The better of two members drawn at random."""
    first, second = below(stream, len(fitness)), below(stream, len(fitness))
    return first if fitness[first] >= fitness[second] else second


@kernel
def worst(fitness: Floats) -> int:
    lowest = 0
    for member in range(len(fitness)):
        if fitness[member] < fitness[lowest]:
            lowest = member
    return lowest
