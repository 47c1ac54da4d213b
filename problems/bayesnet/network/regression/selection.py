"""Forward selection of terms."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from edakit.arrays import Floats
from problems.bayesnet.network.distributions import Sum, Term
from problems.bayesnet.network.regression.profile import Profile

COST = 2.5  # nats a coefficient


def select(
    targets: Floats, given: Floats, parents: Sequence[Profile], weights: Floats, keep: bool = True
) -> tuple[list[Term], Floats]:
    """Terms whose outputs are features, and rows x features."""

    def block(*members: tuple[int, int]) -> Term:
        axes, table = [], np.ones(1)
        for parent, count in members:
            axis, own = parents[parent].functions(parent, count)
            axes.append(axis)
            table = np.einsum("...a,kb->...kab", table, own)
            table = table.reshape(*table.shape[:-2], -1)
        return Term(axes, table)

    def cost(blocks: dict[object, Term]) -> float:
        matrix = np.hstack([Sum([each]).at(given) for each in blocks.values()])
        errors = targets - matrix @ solve(matrix, targets, weights)
        return float(
            weights.sum() / 2 * np.log(weights @ (errors**2).sum(axis=1) + 1e-9)
            + COST * matrix.shape[1]
        )

    places = [at for at, each in enumerate(parents) if each.functions(at, 1)[1].shape[1]]
    chosen: dict[object, Term] = {(): block()} | {at: block((at, 1)) for at in places if keep}
    if all(each.is_flexible for each in parents):
        trials: list[tuple[object, Term]] = [
            (at, block((at, n))) for n in (1, 3, 8) for at in places
        ]
        small = [at for at in places if parents[at].size <= 8][:5]
        trials += [
            ((a, b), block((a, n), (b, n))) for n in (1, 3) for a, b in combinations(small, 2)
        ]
        best = cost(chosen)
        for key, term in trials:
            if (new := cost(chosen | {key: term})) < best:
                chosen[key], best = term, new
    return [*chosen.values()], np.hstack([Sum([each]).at(given) for each in chosen.values()])


def solve(matrix: Floats, targets: Floats, weights: Floats) -> Floats:
    weighted = matrix.T * weights
    return np.linalg.solve(weighted @ matrix + 1e-9 * np.eye(len(weighted)), weighted @ targets)


def sum_of(blocks: list[Term], coefficients: Floats) -> Sum:
    parts = np.split(coefficients, np.cumsum([each.table.shape[-1] for each in blocks])[:-1])
    return Sum([Term(each.axes, each.table @ own) for each, own in zip(blocks, parts, strict=True)])
