"""Stochastic structural EM (after Friedman 1997): fill the blanks, search, and fill them again.

Its seeds are fixed, so the completed table and every score follow from the problem alone.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import attrs
import numpy as np

from problems.bayesnet.data.table import Table
from problems.bayesnet.network.fitting import FittedDistributions
from problems.bayesnet.network.imputation import Imputation
from problems.bayesnet.network.probabilities import Parents

ROUNDS = 7
EARLY_ROUNDS = 3
SINGLE_ROUNDS = 5  # those with one filling a row, which are cheaper

Search: TypeAlias = Callable[[Table, Parents, int], Parents]
"""A short search on a complete table, from a graph, with a seed."""


class Completion(NamedTuple):
    table: Table
    rounds: int


def complete(
    fitted: FittedDistributions, search: Search, goes_on: Callable[[int], bool]
) -> Completion:
    """`fitted` holds the table and the first graph. `goes_on` is asked after so many rounds."""
    imputation, rounds = Imputation(fitted.data, np.random.default_rng(0)), 0
    while rounds < ROUNDS and goes_on(rounds):
        graph = search(imputation.completed(), fitted.parents, rounds)
        fitted = attrs.evolve(fitted, parents=graph)
        if rounds == SINGLE_ROUNDS:
            imputation.multiply()
        imputation.redraw(fitted, is_early=rounds < EARLY_ROUNDS)
        rounds += 1
    return Completion(imputation.completed(), rounds)
