"""A Markov chain over the blanks of many rows, whose draws come to follow a network."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats, Integers, Words
from edakit.compiled import inner, kernel, streams, uniform
from edakit.parallel import thread_map
from problems.bayesnet.network.compiled.factors import (
    draw,
    encode,
    fill_conditional,
    log_children,
    log_factor,
    noise_of,
    pick,
    realised,
    set_latent,
    share_of,
    value_of,
)
from problems.bayesnet.network.compiled.flat import FlatNetwork, flatten
from problems.bayesnet.network.marginalising import Graph, group_factors

CELLS_A_BATCH = 50_000  # few enough that threads share the work evenly, and Ctrl-C is prompt
JUMPS = 7  # candidates beside the present filling
SLICES = 3  # for a measurement in a sweep; each about halves the way from a wrong start
NOISE_SCALE = 0.7  # of the logistic distribution that stands in for the noise's normal one
MAX_NOISE = 20.0  # the logistic's place for much more would round to 1


class _Row(NamedTuple):
    state: Floats
    is_blank: Flags
    informs: Flags
    scratch: Floats
    stream: Words


def redraw_blanks(
    sizes: Sequence[int],
    parents: Sequence[Sequence[int]],
    distributions: Sequence[Any],
    cells: Floats,
    is_blank: Flags,
    informs: Flags,
    sweeps: int,
    rng: np.random.Generator,
) -> None:
    """Change `cells` in place. `informs` marks what is known or has a known descendant."""
    has_blank = np.asarray(is_blank.any(axis=0))
    # A family without blanks has no bearing on the draws, and so is not fitted.
    needed = [
        distributions[child] if has_blank[[child, *family]].any() else None
        for child, family in enumerate(parents)
    ]
    net, graph = flatten(sizes, parents, needed), Graph.of(parents)
    step = CELLS_A_BATCH // len(sizes) or 1
    own_streams = streams(rng, math.ceil(len(cells) / step))

    def redraw(batch: int) -> None:
        rows = slice(batch * step, (batch + 1) * step)
        own = cells[rows].copy(order="C")
        blanks, counts = (each[rows].copy(order="C") for each in (is_blank, informs))
        groups = group_factors(graph, blanks, counts)
        widths = np.bincount(groups[blanks & counts], minlength=1)
        groups[widths[groups] < 2] = -1
        stream = own_streams[batch].copy()
        _redraw(net, graph.order, own, blanks, counts, groups, len(widths), sweeps, stream)
        cells[rows] = own

    thread_map(redraw, range(len(own_streams)))


@kernel
def _redraw(
    net: FlatNetwork,
    order: Integers,
    cells: Floats,
    is_blank: Flags,
    informs: Flags,
    groups: Integers,
    count: int,
    sweeps: int,
    stream: Words,
) -> None:
    """A jump, and then Gibbs sampling. A blank that informs nothing is drawn from its parents."""
    states, logs = encode(net, cells)[0], np.zeros((2 + JUMPS, count))
    scratch, chances, kept = np.zeros(net.options), np.zeros(net.options), np.zeros(len(order))
    for at in range(len(cells)):
        row = _Row(states[at], is_blank[at], informs[at], scratch, stream)
        _jump(net, order, row, groups[at], logs, kept)
        for _ in range(sweeps):
            for variable in order:
                if not (row.is_blank[variable] and row.informs[variable]):
                    continue
                own = chances[: net.nodes[variable].states]
                if len(own):
                    fill_conditional(net, variable, row.informs, row.state, scratch, own)
                    set_latent(net, variable, float(pick(own, uniform(stream))), row.state)
                else:
                    _slice(net, variable, row)
        for variable in order:
            if row.is_blank[variable]:
                if not row.informs[variable]:
                    draw(net, variable, row.state, scratch, stream)
                cells[at, variable] = value_of(net, net.nodes[variable], row.state[variable])


@inner
def _jump(
    net: FlatNetwork, order: Integers, row: _Row, groups: Integers, logs: Floats, kept: Floats
) -> None:
    """Redraw each group of linked blanks whole, lest they hold one another in a wrong place.

    This is conditional importance sampling. The candidate with the highest log-likelihood plus
    Gumbel noise is kept, and the last row of `logs` has that highest.
    """
    for candidate in range(1 + JUMPS):
        for variable in order:
            group = groups[variable]
            if group < 0:
                continue
            if not logs[candidate, group]:
                logs[candidate, group] = -math.log(-math.log(uniform(row.stream)))
            if not row.is_blank[variable]:
                logs[candidate, group] += log_factor(net, variable, row.state, row.scratch)
            elif candidate:
                draw(net, variable, row.state, row.scratch, row.stream)
        for variable in order:
            group = groups[variable]
            if group >= 0 and (not candidate or logs[candidate, group] >= logs[-1, group]):
                logs[-1, group], kept[variable] = logs[candidate, group], row.state[variable]
    for variable in order:
        if groups[variable] >= 0 and row.is_blank[variable]:
            set_latent(net, variable, kept[variable], row.state)


@inner
def _slice(net: FlatNetwork, variable: int, row: _Row) -> None:
    """Slice sampling (Neal) of a measurement's gate and noise, each as a number from 0 to 1.

    Candidates come from a box that shrinks from that whole square, so they can reach any peak.
    """
    share = share_of(net, variable, row.state, row.scratch, row.stream)
    noise = noise_of(net, variable, row.state, row.scratch, row.stream)
    place = 1 / (1 + math.exp(-min(max(noise, -MAX_NOISE), MAX_NOISE) / NOISE_SCALE))
    log = _try(net, variable, row, share, place)
    for _ in range(SLICES):
        level = log + math.log(uniform(row.stream))
        left, right, low, high = 0.0, 1.0, 0.0, 1.0
        while True:
            new_share = left + (right - left) * uniform(row.stream)
            new_place = low + (high - low) * uniform(row.stream)
            log = _try(net, variable, row, new_share, new_place)
            if log >= level or high - low < 1e-15:
                break
            left, right = (new_share, right) if new_share < share else (left, new_share)
            low, high = (new_place, high) if new_place < place else (low, new_place)
        share, place = new_share, new_place


@inner
def _try(net: FlatNetwork, variable: int, row: _Row, share: float, place: float) -> float:
    """Set the measurement to a point of the square, and return the log-density there."""
    below, above = math.log(place), math.log1p(-place)
    noise, node = NOISE_SCALE * (below - above), net.nodes[variable]
    set_latent(net, variable, realised(net, node, share, noise, row.state, row.scratch), row.state)
    likelihood = log_children(net, variable, row.informs, row.state, row.scratch)
    return likelihood - noise**2 / 2 - below - above
