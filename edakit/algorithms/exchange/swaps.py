"""What swapping an item of a subset would do: a sum of three terms, each with a variance.

One term belongs to the new item, one to the place that it takes, and one to the pair. All drift as
other places change. A Kalman filter that ignores covariances follows them, and their variances are
fitted by the gradient of its likelihood.
"""

import math
from typing import NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats, Integers, Words
from edakit.compiled import below, inner, kernel
from edakit.storage import stored

MEAN, UNKNOWN, DRIFT = range(3)
"""A term's mean, the share of its first variance that is left, and the swaps that it has missed."""

FITTING_RATE = 0.03
MAX_SURPRISE = 3.0  # standard deviations, in that fit
OPTIMISM = 1.25  # a sample has this mean and this deviation, in standard deviations


@stored("exchange.swaps")
class Swaps(NamedTuple):
    """The terms form a table of places x items, with a last row for items and column for places."""

    terms: Floats  # outputs x (MEAN, UNKNOWN, DRIFT) x places + 1 x items + 1
    variances: Floats  # outputs x (item, place, pair) x (at first, for each swap)
    normals: Floats  # draws, which are read from a random start

    @classmethod
    def blank(cls, k: int, n: int, outputs: int, rng: np.random.Generator) -> "Swaps":
        terms = np.zeros((outputs, 3, k + 1, n + 1))
        terms[:, UNKNOWN] = 1
        variances = np.tile([1 / k, 1 / k**2], (outputs, 3, 1))
        return cls(terms, variances, OPTIMISM * (1 + rng.standard_normal(4 * n + k * outputs)))

    def note_swap(self, place: int, old: int, new: int, effects: Floats) -> None:
        """The item that left is taken to be like the one that replaced it, less the effects."""
        terms = self.terms
        terms[:, DRIFT] += 1
        terms[:, DRIFT, place, :-1] -= 1
        terms[..., old] = terms[..., new]
        terms[:, MEAN, place, -1] -= effects
        terms[:, MEAN, -1, old] -= effects
        terms[:, MEAN, place, old] += effects
        np.minimum(terms[:, DRIFT], self._longest_drifts(), out=terms[:, DRIFT])

    def _longest_drifts(self) -> Floats:
        """No term gets more uncertain by drift than it was at first."""
        item, _, pair = (self.variances[..., 0] / self.variances[..., 1]).T
        longest = np.empty_like(self.terms[:, DRIFT])
        longest[:] = pair[:, None, None]
        longest[:, -1], longest[:, :, -1] = item[:, None], np.inf
        return longest


@inner
def _variance(terms: Floats, variances: Floats, row: int, column: int) -> float:
    unknown, drift = terms[UNKNOWN, row, column], terms[DRIFT, row, column]
    return float(unknown * variances[0] + drift * variances[1])


@kernel
def sample(model: Swaps, outputs: Floats, weights: Floats, is_open: Flags, stream: Words) -> Floats:
    """An optimistic draw of the merit after each open swap, as places x items."""
    k, n = is_open.shape
    merits, of_items = np.zeros((k, n)), np.empty(n)
    for output in range(len(outputs)):
        terms, variances = model.terms[output], model.variances[output]
        for item in range(n):
            of_items[item] = _variance(terms, variances[0], k, item)
        for place in range(k):
            normals = model.normals[below(stream, len(model.normals) - n) :]
            base = outputs[output] + terms[MEAN, place, n]
            of_place, of_pairs = _variance(terms, variances[1], place, n), variances[2]
            for item in range(n):
                mean = base + terms[MEAN, k, item] + terms[MEAN, place, item]
                variance = of_items[item] + of_place + _variance(terms, of_pairs, place, item)
                hope = math.sqrt(variance) * normals[item]
                merit = -weights[output] * max(mean - hope, 0.0) if output else mean + hope
                merits[place, item] += merit if is_open[place, item] else -math.inf
    return merits


@kernel
def observe(model: Swaps, places: Integers, items: Integers, effects: Floats) -> None:
    """Learn from swaps of one subset, with a row of effects for each."""
    k, n = model.terms.shape[2] - 1, model.terms.shape[3] - 1
    for output in range(effects.shape[1]):
        terms, variances = model.terms[output], model.variances[output]
        for trial in range(len(places)):
            cells = (k, items[trial]), (places[trial], n), (places[trial], items[trial])
            error, total, least = effects[trial, output], 1e-300, 0.0
            for term in range(3):
                row, column = cells[term]
                error -= terms[MEAN, row, column]
                total += _variance(terms, variances[term], row, column)
                least = max(least, 1e-6 * variances[term, 0])  # or a term could not come back
            step = FITTING_RATE * (min(error * error / total, MAX_SURPRISE**2) - 1) / total
            for term in range(3):
                row, column = cells[term]
                share = _variance(terms, variances[term], row, column) / total
                terms[MEAN, row, column] += share * error
                for kind in range(2):
                    part = terms[UNKNOWN + kind, row, column] * variances[term, kind]
                    fitted = variances[term, kind] * math.exp(step * part)
                    variances[term, kind] = max(fitted, least, 1e-300)
                    terms[UNKNOWN + kind, row, column] *= 1 - share
