"""Integrating over one blank measurement, on a grid that is finest where its posterior is.

The grid's cells are ranges of an angle, whose tangent gives the noise, so they reach any evidence.
A cell is split in three for as long as it may hold too much of the posterior, as judged by the
slopes towards its neighbours. None is dropped, so each of several peaks is found and weighed.
"""

import math
from typing import Any

import numpy as np

from edakit.arrays import Floats, Integers
from edakit.compiled import inner, kernel
from problems.bayesnet.network.compiled.factors import (
    LOG_ROOT_TAU,
    fill_chances,
    log_factor,
    moments,
    set_latent,
    unwarped,
)
from problems.bayesnet.network.compiled.flat import SPECIAL, FlatNetwork

NOISE_SCALE = 2.0  # half of the first cells lie within this noise
MAX_SHARE = 2.0  # of a cell, in first cells: the prior alone then needs no split
MIN_WIDTH = 1e-14
CELL = np.dtype(
    [
        *((name, np.float64) for name in ("angle", "width", "latent", "log")),
        *((name, np.int64) for name in ("left", "right", "is_split")),
    ]
)


@kernel
def lay_grid(
    net: FlatNetwork,
    members: Integers,
    blank: int,
    state: Floats,
    points: int,
    cells: Any,
    scratch: Floats,
) -> int:
    """Fill the first cells with latents and the logarithms of their weights, and return how many:
    0 if there is no room. The gate's values come last."""
    node, gate = net.nodes[blank], 0.0
    room, count, done = len(cells) - node.options, points, 0
    if room < points:
        return 0
    if node.options:
        gate = fill_chances(net, node, node.options - 1, state, scratch)
    mean, log_spread = moments(net, node, state, scratch)
    spread = math.exp(log_spread)
    for at in range(points):
        cell = cells[at]
        cell.angle, cell.width = math.pi * ((at + 0.5) / points - 0.5), math.pi / points
        cell.left, cell.right = at - 1, at + 1 if at + 1 < points else -1
    while done < count:
        for at in range(done, count):
            tangent = math.tan(cells[at].angle)
            noise = NOISE_SCALE * tangent
            cells[at].latent = mean + spread * unwarped(net, node.shape, noise)
            set_latent(net, blank, cells[at].latent, state)
            log = gate + math.log(NOISE_SCALE * (1 + tangent**2)) - noise**2 / 2 - LOG_ROOT_TAU
            for variable in members:
                if variable != blank:
                    log += log_factor(net, variable, state, scratch)
            cells[at].log = log
        done = count
        if count + 2 * _mark_coarse(cells[:count], MAX_SHARE / points) > room:
            return 0
        for at in range(done):
            if cells[at].is_split:
                _split(cells, at, count)
                count += 2
    for at in range(count):
        cells[at].log += math.log(cells[at].width)
    for option in range(node.options - 1):
        cell, count = cells[count], count + 1
        cell.latent, cell.log = (option + 1) * SPECIAL, 0
        set_latent(net, blank, cell.latent, state)
        for variable in members:
            cell.log += log_factor(net, variable, state, scratch)
    return count


@inner
def _mark_coarse(cells: Any, max_share: float) -> int:
    """Shares are those of the density's cube root, which space points best (Panter and Dite)."""
    highest, total, marked = -np.inf, 0.0, 0
    for cell in cells:
        highest = max(highest, cell.log)
    for cell in cells:
        total += cell.width * math.exp((cell.log - highest) / 3)
    for cell in cells:
        slope = 0.0
        for at in (cell.left, cell.right):
            if at >= 0:
                slope = max(slope, abs((cells[at].log - cell.log) / (cells[at].angle - cell.angle)))
        most = cell.width * math.exp((cell.log + slope * cell.width / 2 - highest) / 3)
        cell.is_split = most > max_share * total and cell.width > MIN_WIDTH
        marked += cell.is_split
    return marked


@inner
def _split(cells: Any, at: int, free: int) -> None:
    """The middle third keeps the cell's place and its point."""
    cell, left, right = cells[at], cells[free], cells[free + 1]
    cell.width = left.width = right.width = cell.width / 3
    left.angle, left.left, left.right = cell.angle - cell.width, cell.left, at
    right.angle, right.left, right.right = cell.angle + cell.width, at, cell.right
    if cell.left >= 0:
        cells[cell.left].right = free
    if cell.right >= 0:
        cells[cell.right].left = free + 1
    cell.left, cell.right = free, free + 1
