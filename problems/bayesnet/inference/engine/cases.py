"""Whole cases that fit one row's known cells: draws from its posterior, or the likeliest one.

Elimination writes its groups into the cases itself. The other methods leave a mixture for each.
"""

from collections.abc import Iterator

import numpy as np

from edakit.arrays import Flags, Floats
from problems.bayesnet.inference.engine.integration import closed_form
from problems.bayesnet.inference.engine.mixtures import Mixture, values_of
from problems.bayesnet.inference.engine.sampling import Effort
from problems.bayesnet.inference.engine.solving import Engine, Scope, Solution
from problems.bayesnet.network.compiled.factors import encode
from problems.bayesnet.network.filling.sampler import redraw_blanks
from problems.bayesnet.network.marginalising import with_ancestors

SWEEPS = 3  # that part the cases which came from one point of a grid or of the sampler


def draw_mixtures(
    engine: Engine, row: Floats, found: Solution, cases: Floats, rng: np.random.Generator
) -> None:
    """Draw the groups that were not eliminated."""
    is_point = np.zeros(cases.shape, np.bool_)
    for group, mixture in _mixtures(found):
        components = rng.choice(len(mixture.weights), len(cases), p=mixture.weights)
        latents = mixture.latents[components]
        if len(mixture.spreads):
            for component in np.unique(components):
                own = components == component
                latents[own] = _normals(engine, row, group, mixture, latents[own], rng)
        else:
            is_point[:] |= group & np.isnan(row)
        for at, column in zip(mixture.blanks.tolist(), latents.T, strict=True):
            is_category = engine.sizes[at]
            cases[:, at] = column if is_category else values_of(column, engine.distributions[at])
    if is_point.any():
        informs = with_ancestors(engine.graph, ~np.isnan(row)).repeat(len(cases), axis=0)
        model = engine.sizes, engine.parents, engine.distributions
        redraw_blanks(*model, cases, is_point, informs, SWEEPS, rng)


def _normals(
    engine: Engine,
    row: Floats,
    group: Flags,
    mixture: Mixture,
    latents: Floats,
    rng: np.random.Generator,
) -> Floats:
    """Some copies of one component, with draws in place of its means."""
    net, blanks, order = engine.net, mixture.blanks, engine.graph.order
    count, cells = int((net.nodes["states"][blanks] == 0).sum()), row.copy()
    cells[0, blanks[count:]] = latents[0, count:]
    place_of = np.zeros(len(order), np.int64)
    place_of[blanks] = range(len(blanks))
    latents[:, :count] = rng.standard_normal((len(latents), count))
    known = encode(net, cells)[0][0], np.isnan(row[0]), place_of
    closed_form(net, order[group[order]], *known, latents, np.zeros(count), np.zeros(net.options))
    return latents


def maximise(engine: Engine, case: Floats, is_free: Flags, effort: Effort) -> bool:
    """Give the free categories of a case their likeliest states, over all values of its blanks.

    Returns whether that was affordable for all. The others keep their states.
    """
    settings = np.where(is_free, np.nan, case), is_free, Scope.WANTED, effort, None, True
    found = engine.solve(*settings, cases=case, is_likeliest=True)
    for _, mixture in _mixtures(found):
        own = is_free[0, mixture.blanks]
        states, components = np.unique(mixture.latents[:, own], axis=0, return_inverse=True)
        best = np.bincount(components.ravel(), mixture.weights).argmax()
        case[0, mixture.blanks[own]] = states[best]
    return not found.is_sampled[0]


def _mixtures(found: Solution) -> Iterator[tuple[Flags, Mixture]]:
    """Each with the factors of its group."""
    groups = found.group_of[0]
    for group, mixture in {groups[at]: own for (_, at), own in found.mixtures.items()}.items():
        yield groups == group, mixture
