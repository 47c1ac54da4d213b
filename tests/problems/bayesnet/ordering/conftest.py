from functools import cache
from itertools import combinations

import pytest


@pytest.fixture(scope="session")
def best_of_all_graphs():
    """The highest total of `family(child, parents)` over acyclic graphs, by dynamic programming."""

    def highest(family, size):
        @cache
        def best(variables):
            options = [
                best(rest) + family(last, parents)
                for last in variables
                for rest in [tuple(other for other in variables if other != last)]
                for count in range(len(variables))
                for parents in combinations(rest, count)
            ]
            return max(options, default=0.0)

        return best(tuple(range(size)))

    return highest
