"""Transpose mutation (Kim, Ko and Kang 2013), which only a structure problem can take."""

from typing import Any

import attrs
import numpy as np

import edakit as ek
from edakit.arrays import Solutions
from edakit.checks import number
from problems.bayesnet.space.genome import HasGenome


@attrs.frozen
class TransposeMutation:
    """With probability `rate`, a solution has all its edges reversed that may be reversed."""

    rate: float = attrs.field(default=0.1, validator=number(0, 1))

    def check(self, problem: Any) -> None:
        if not isinstance(problem, HasGenome):
            raise TypeError(
                "TransposeMutation reverses edges: it needs a StructureLearning problem"
            )

    def mutate(self, solutions: Solutions, context: ek.Context) -> Solutions:
        parents, children, required = context.problem.genome
        bits, variables = np.arange(len(parents), dtype=np.int32), len(required.starts) - 1
        bit_of = np.full((variables, variables), -1, np.int32)
        bit_of[parents, children] = bits
        opposite = bit_of[children, parents]
        rows = np.flatnonzero(context.rng.random(len(solutions)) < self.rate)
        solutions[rows] = solutions[rows].take(np.where(opposite < 0, bits, opposite), axis=1)
        return solutions


def pbil_tm(rate: float = 0.1, **settings: Any) -> ek.EDA:
    """PBIL with transpose mutation."""
    return ek.pbil(**{"operators": [TransposeMutation(rate)], **settings})
