"""Random networks of any size."""

import numpy as np

from edakit.checks import check_whole
from problems.bayesnet.network.model import NetworkModel
from problems.bayesnet.network.probabilities import check_cells, table_shape

CONCENTRATION = 0.5  # of the Dirichlet rows: below 1, so that most edges show in the data


def random_network(
    variables: int, seed: int | None, max_parents: int, states: int | tuple[int, int]
) -> NetworkModel:
    """Each variable, in a hidden order, takes from 0 to `max_parents` of those before it."""
    least, most = states if isinstance(states, tuple | list) else (states, states)
    check_whole("variables", variables)
    check_whole("max_parents", max_parents, 0)
    check_whole("the least number of states", least)
    check_whole("the most states", most, least)
    rng = np.random.default_rng(seed)
    names = [f"V{index:0{len(str(variables - 1))}}" for index in range(variables)]
    sizes = rng.integers(least, most + 1, variables).tolist()
    order = rng.permutation(variables)
    parents: list[list[int]] = [[] for _ in names]
    for place, child in enumerate(order):
        count = min(place, int(rng.integers(max_parents + 1)))
        parents[child] = sorted(order[rng.choice(place, count, replace=False)].tolist())

    tables, cells = [], 0
    for child, name in enumerate(names):
        rows, size = table_shape(sizes, child, parents[child])
        check_cells(name, rows * size, cells)
        cells += rows * size
        tables.append(rng.dirichlet(np.full(size, CONCENTRATION), rows))
    return NetworkModel(
        names, [[f"s{code}" for code in range(size)] for size in sizes], parents, tables
    )
