"""Sequential Monte Carlo (Del Moral, Doucet and Jasra) for any group.

Draws from the prior are weighed by the likelihood of what is known. If that leaves too few that
count, the likelihood is brought in by degrees, and particles are resampled and moved at each.
"""

import math

import numpy as np

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import inner, kernel, uniform
from problems.bayesnet.inference.engine.mixtures import Mixture
from problems.bayesnet.inference.engine.moves import (
    REGRESSION_WORK,
    WHOLE_MOVES,
    ZERO,
    Chain,
    load,
    sweep,
    weigh,
)
from problems.bayesnet.network.compiled.factors import draw, fill_conditional, normalise
from problems.bayesnet.network.compiled.flat import FlatNetwork

POINTS_A_PARTICLE = 8  # drawn from the prior at the start, and collected at the end
KEPT_SHARE = 0.6  # of the particles: the effective sample size that a stage leaves
MAX_GROWTH = 4.0  # of the heat in a stage, so that the steps can shrink as fast
MIN_HEAT = 1e-30
MAX_SWEEPS = 20  # in a stage


@kernel
def temper(
    net: FlatNetwork, chain: Chain, count: int, max_stages: int
) -> tuple[Floats, Floats, float, bool]:
    """Points of the posterior, their weights, the log-probability of what is known, and whether
    the stages ran out so early that the points were still on their way there."""
    width = len(chain.members)
    points, logs = np.zeros((POINTS_A_PARTICLE * count, width)), np.zeros(POINTS_A_PARTICLE * count)
    for point in range(len(points)):
        for place in range(width):
            member = chain.members[place]
            if member.is_blank:
                points[point, place] = _draw(net, chain, member.variable)
            else:
                logs[point] += weigh(net, chain, member)

    heat, total = _next_heat(logs, 0.0, 1.0, count), 0.0
    if heat < 1:
        steps = np.zeros((2, 2 * width + WHOLE_MOVES))
        steps.fill(1.0)
        particles, likelihoods, total = _resample(points, logs, heat, count, uniform(chain.stream))
        stages_left, collected = max_stages, 0
        while collected < len(points):
            _settle(net, chain, particles, likelihoods, steps, heat)
            if heat < 1:
                most = min(1.0, heat * MAX_GROWTH)
                least = heat ** (1 - 1 / stages_left)
                hotter = max(least, _next_heat(likelihoods, heat, most, KEPT_SHARE * count))
                particles, likelihoods, gain = _resample(
                    particles, likelihoods, hotter - heat, count, uniform(chain.stream)
                )
                heat, total, stages_left = hotter, total + gain, stages_left - 1
                continue
            for particle in range(count):
                _copy(particles[particle], points[collected])
                logs[collected], collected = likelihoods[particle], collected + 1
    else:
        collected = 0
    lags = collected > 0 and _mean(logs[-count:]) - _mean(logs[:count]) > _sd(logs[-count:]) > 0

    for point in range(len(points)):
        if logs[point] < ZERO / 2 and _is_impossible(net, chain, points[point]):
            logs[point] = -np.inf
        elif collected:
            logs[point] = 0
    return points, logs, total + normalise(logs) - math.log(len(points)), lags


@kernel
def _settle(
    net: FlatNetwork,
    chain: Chain,
    particles: Floats,
    likelihoods: Floats,
    steps: Floats,
    heat: float,
) -> None:
    """Move the particles until their likelihoods have half forgotten where they began.

    Particles that lag behind the heat do so in every run, so no error would show it.
    """
    before = np.zeros(len(likelihoods))
    _copy(likelihoods, before)
    for _ in range(MAX_SWEEPS):
        for kind in range(2):
            sweep(net, chain, particles, likelihoods, steps[kind], heat, kind == 0)
        jump = 0.0
        for particle in range(len(before)):
            jump += (likelihoods[particle] - before[particle]) ** 2 / len(before)
        if jump >= _sd(likelihoods) ** 2:  # independent draws would give twice the variance
            return


@kernel
def _mean(numbers: Floats) -> float:
    shift = 0.0  # from the first, so that equal numbers have exactly their own mean
    for number in numbers:
        shift += (number - numbers[0]) / len(numbers)
    return float(numbers[0] + shift)


@kernel
def _sd(numbers: Floats) -> float:
    mean, variance = _mean(numbers), 0.0
    for number in numbers:
        variance += (number - mean) ** 2 / len(numbers)
    return math.sqrt(variance)


@kernel
def complete(
    net: FlatNetwork,
    chain: Chain,
    points: Floats,
    weights: Floats,
    barren: Integers,
    is_averaged: Flags,
    answers: Floats,
    blanks: Integers,
) -> Mixture:
    """Draw the blanks that have no known descendant, and keep the latents of `blanks`.

    The answer of a category that `is_averaged` gets its probabilities given each point, which is
    more precise than a count, and never 0 by chance.
    """
    latents, chances = np.zeros((len(points), len(blanks))), np.zeros(net.options)
    is_member = np.zeros(len(net.nodes), np.bool_)
    for member in chain.members:
        is_member[member.variable] = True
    for point in range(len(points)):
        weight = weights[point]
        if not weight:
            continue
        load(net, chain, points[point])
        for place in range(len(chain.members)):
            variable = chain.members[place].variable
            if is_averaged[variable]:
                node = net.nodes[variable]
                own = chances[: node.states]
                fill_conditional(net, variable, is_member, chain.state, chain.scratch, own)
                chain.work[0] += (
                    REGRESSION_WORK * len(own) * (1 + node.end_child - node.first_child)
                )
                for code in range(node.states):
                    answers[node.column + code] += weight * own[code]
        for variable in barren:
            _draw(net, chain, variable)
            node = net.nodes[variable]
            for code in range(node.states * is_averaged[variable]):
                answers[node.column + code] += weight * chain.scratch[code]
        for place in range(len(blanks)):
            latents[point, place] = chain.state[blanks[place]]
    return Mixture(blanks, weights, latents, latents[:0], 0.0)


@inner
def _draw(net: FlatNetwork, chain: Chain, variable: int) -> float:
    chain.work[0] += REGRESSION_WORK
    draw(net, variable, chain.state, chain.scratch, chain.stream)
    return float(chain.state[variable])


@inner
def _is_impossible(net: FlatNetwork, chain: Chain, latents: Floats) -> bool:
    load(net, chain, latents)
    found = False
    for place in range(len(chain.members)):
        found |= weigh(net, chain, chain.members[place]) == ZERO
    return found


@inner
def _next_heat(likelihoods: Floats, heat: float, most: float, wanted: float) -> float:
    """The highest heat, up to `most`, whose weights have the wanted effective sample size."""
    highest = -np.inf
    for log in likelihoods:
        highest = max(highest, log)
    if highest < ZERO / 2:  # no particle is possible yet, so the moves need time
        most = min(most, max(MAX_GROWTH * heat, -1 / ZERO))
    low, high, rise = MIN_HEAT, most - heat, most - heat
    for _ in range(12):
        total = squares = 0.0
        for log in likelihoods:
            weight = math.exp(rise * (log - highest))
            total, squares = total + weight, squares + weight**2
        if total**2 < wanted * squares:
            high = rise
        elif rise == high:
            return most
        else:
            low = rise
        rise = math.sqrt(low * high)
    return heat + low


@kernel
def _resample(
    points: Floats, likelihoods: Floats, rise: float, count: int, offset: float
) -> tuple[Floats, Floats, float]:
    """Systematically; with the logarithm of the mean weight."""
    weights = np.zeros(len(points))
    for point in range(len(points)):
        weights[point] = rise * likelihoods[point]
    gain = normalise(weights) - math.log(len(points))
    particles, own = np.zeros((count, points.shape[1])), np.zeros(count)
    point, reached = 0, weights[0]
    for particle in range(count):
        while reached < (particle + offset) / count and point < len(points) - 1:
            point += 1
            reached += weights[point]
        _copy(points[point], particles[particle])
        own[particle] = likelihoods[point]
    return particles, own, gain


@inner
def _copy(source: Floats, target: Floats) -> None:
    for at in range(len(source)):
        target[at] = source[at]
