"""A group's blanks as a mixture, and the probabilities, means and spreads that follow from it."""

import math
from typing import Any, NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import inner, kernel
from problems.bayesnet.network.compiled.factors import locate, unwarped, value_of, warped
from problems.bayesnet.network.compiled.flat import SPECIAL, FlatNetwork
from problems.bayesnet.network.distributions import NOT_APPLICABLE, Measurement

REACH = 9.0  # normal scores, beyond which nothing counts
MIN_APPLICABLE = 1e-12  # a skip rule leaves a smaller chance than this, and not 0


class Mixture(NamedTuple):
    """In each component, each blank's latent is a point, or else normal about it."""

    blanks: Integers
    weights: Floats
    latents: Floats
    """Components x blanks."""
    spreads: Floats
    """The same; or with no components, if all are points."""
    log_total: float
    """Of the weights, before they were scaled to add up to 1; NaN if there is no answer."""


def values_of(latents: Floats, own: Measurement) -> Floats:
    is_special = latents >= SPECIAL
    values = own.warp.inverse(np.where(is_special, 0, latents)).clip(own.floor, own.ceiling)
    values[is_special] = np.array(own.specials)[(latents[is_special] / SPECIAL).astype(int) - 1]
    return values


@inner
def normal_cdf(score: float) -> float:
    return math.erfc(-score / math.sqrt(2)) / 2


@kernel
def summarise(net: FlatNetwork, mixture: Mixture, is_wanted: Flags, answers: Floats) -> None:
    """Write the answer of each wanted blank."""
    for place in range(len(mixture.blanks)):
        if not is_wanted[mixture.blanks[place]]:
            continue
        node = net.nodes[mixture.blanks[place]]
        for code in range(node.states):
            answers[node.column + code] = 0
        total = skipped = mean = squares = 0.0
        for component in range(len(mixture.weights)):
            weight, latent = mixture.weights[component], mixture.latents[component, place]
            value = value_of(net, node, latent)
            if node.states:
                answers[node.column + int(latent)] += weight
            elif value == NOT_APPLICABLE:
                skipped += weight
            elif weight > 0:
                value = min(max(value, node.usual_low), node.usual_high)
                shift = variance = 0.0
                if len(mixture.spreads):
                    spread = mixture.spreads[component, place]
                    shift, variance = _moments(net, node, latent, spread, value)
                total += weight  # West's update, which loses no digits to a large mean
                gap = value + shift - mean
                mean += gap * (weight / total)
                squares += weight * (variance + gap * (value + shift - mean))
        if not node.states:
            column, applies = node.column, total > MIN_APPLICABLE
            answers[column] = mean if applies else np.nan
            answers[column + 1] = math.sqrt(abs(squares) / total) if applies else np.nan
            answers[column + 2] = (skipped if applies else 1.0) if skipped > MIN_APPLICABLE else 0.0


@inner
def _moments(
    net: FlatNetwork, node: Any, centre: float, spread: float, origin: float
) -> tuple[float, float]:
    """The mean above `origin`, and the variance, of the value of a normal score. The value is
    linear in the score between the warp's knots, and constant beyond the bounds."""
    low, high = max(node.floor, node.usual_low), min(node.ceiling, node.usual_high)
    count = net.rulers[node.warp].knots
    knots = net.rulers[node.warp].start + count
    start = min(max((warped(net, node.warp, low)[0] - centre) / spread, -REACH), REACH)
    end = min(max((warped(net, node.warp, high)[0] - centre) / spread, -REACH), REACH)
    first = second = 0.0
    for bound, share, is_near in (
        (low, normal_cdf(start), start > -REACH),
        (high, normal_cdf(-end), end < REACH),
    ):
        if is_near:
            first, second = first + share * (bound - origin), second + share * (bound - origin) ** 2
    piece = locate(net.numbers, knots, count, centre + spread * start)[0] if count else 0
    while start < end:
        piece += 1
        stop = end
        if piece < count - 1:
            stop = min(end, (net.numbers[knots + piece] - centre) / spread)
        if stop > start:
            left = unwarped(net, node.warp, centre + spread * start) - origin
            right = unwarped(net, node.warp, centre + spread * stop) - origin
            slope = (right - left) / (stop - start)
            level, share = left - slope * start, normal_cdf(stop) - normal_cdf(start)
            before = math.exp(-(start**2) / 2) / math.sqrt(2 * math.pi)
            after = math.exp(-(stop**2) / 2) / math.sqrt(2 * math.pi)
            first += level * share + slope * (before - after)
            second += level**2 * share + 2 * level * slope * (before - after)
            second += slope**2 * (share + start * before - stop * after)
            start = stop
    return first, max(second - first**2, 0.0)
