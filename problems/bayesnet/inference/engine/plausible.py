"""A value for a blank measurement that it could really have, as its mean need not be.

The mean of two peaks, or of a spike and the rest, may lie where no value does. So the distribution
is cut into equally likely slices, of which the narrowest are its highest-density region (Hyndman).
"""

from statistics import NormalDist

import numpy as np

from edakit.arrays import Flags, Floats
from edakit.compiled import kernel
from problems.bayesnet.inference.engine.mixtures import Mixture
from problems.bayesnet.network.compiled.factors import value_of
from problems.bayesnet.network.compiled.flat import FlatNetwork
from problems.bayesnet.network.distributions import NOT_APPLICABLE

SLICES = 20
PLAUSIBLE_SLICES = 16  # an 80% region
SCORES = np.array([NormalDist().inv_cdf((at + 0.5) / (SLICES + 1)) for at in range(SLICES + 1)])


@kernel
def choose_fillings(
    net: FlatNetwork, mixture: Mixture, is_wanted: Flags, guesses: Floats, answers: Floats
) -> None:
    """Replace each wanted mean by the guess, if that is plausible, or else by the plausible value
    nearest the mean, which is the one of least squared error. A guess may be NaN."""
    for place in range(len(mixture.blanks)):
        variable = mixture.blanks[place]
        node = net.nodes[variable]
        if node.states or not is_wanted[variable] or np.isnan(answers[node.column]):
            continue
        cuts, mean, nearest = _cuts(net, mixture, place), answers[node.column], np.inf
        for at in range(SLICES):
            low, high, narrower = cuts[at], cuts[at + 1], 0
            for other in range(SLICES):
                narrower += cuts[other + 1] - cuts[other] < high - low
            if narrower >= PLAUSIBLE_SLICES:
                continue
            if low <= guesses[variable] <= high:
                nearest = guesses[variable]
                break
            value = min(max(mean, low), high)
            if abs(value - mean) < abs(nearest - mean):
                nearest = value
        answers[node.column] = nearest


@kernel
def _cuts(net: FlatNetwork, mixture: Mixture, place: int) -> Floats:
    """The quantiles between the slices. Half a slice is left out at each end."""
    node = net.nodes[mixture.blanks[place]]
    points = len(SCORES) if len(mixture.spreads) else 1
    count = len(mixture.weights) * points
    values, weights, total = np.zeros(count), np.zeros(count), 0.0
    for at in range(count):
        latent = mixture.latents[at // points, place]
        if points > 1:
            latent += mixture.spreads[at // points, place] * SCORES[at % points]
        values[at] = value_of(net, node, latent)
        weights[at] = 0 if values[at] == NOT_APPLICABLE else mixture.weights[at // points]
        total += weights[at]
    cuts, done, reached = np.zeros(SLICES + 1), 0, 0.0
    for at in np.argsort(values):
        reached += weights[at] / total
        while done < len(cuts) and done + 0.5 <= reached * len(cuts):
            cuts[done], done = values[at], done + 1
    return cuts
