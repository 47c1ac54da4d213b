"""Fitting a softmax, for a category or for a measurement's gate."""

from collections.abc import Sequence

import numpy as np
import scipy

from edakit.arrays import Floats, Integers
from problems.bayesnet.network.distributions import Axis, Softmax, Sum, Term
from problems.bayesnet.network.regression.design import Design, sample_of
from problems.bayesnet.network.regression.profile import Profile
from problems.bayesnet.network.regression.selection import (
    ROUNDS,
    Likelihood,
    Regression,
    Slopes,
)

# Of normal priors, which keep the fit finite where the parents separate the states.
SLOPE_VARIANCE = 100.0  # a standard deviation of a parent may move the log odds by about 10
STATE_VARIANCE = 4.0  # a state by about 2, so that a rare one is not taken at its word
BAND_LOG_ODDS = 20.0
SEARCHED_CELLS = 10_000  # rows x states, for each round; the chosen terms are fitted to all rows


def fit_softmax(
    codes: Floats,
    size: int,
    given: Floats,
    parents: Sequence[Profile],
    weights: Floats,
    rounds: int = ROUNDS,
) -> tuple[Softmax, float]:
    """The fit, and its log-likelihood less its effective number of parameters.

    Curves and products are sought in so many rounds, if the parents' profiles are flexible.
    """
    states, is_flexible = codes.astype(np.int64), any(each.is_flexible for each in parents)
    if size == 1:
        return Softmax(Sum.linear(0)), 0.0
    if is_flexible and (bands := _bands(states, size, given, parents, weights)):
        return bands, -float(bands.log_odds.cells)
    rows = sample_of(states, max(rounds * SEARCHED_CELLS // size, 10 * size))
    regression = Regression(Design(given[rows], parents), size if size > 2 else 1)
    regression.keep((), SLOPE_VARIANCE)
    intercept, shares = regression.effects[()], _log_shares(states[rows], weights[rows], size)
    intercept.coefficients += shares
    regression.fitted += shares
    for block in regression.design.lines:
        is_slope = parents[block[0].parent].is_number
        regression.keep(block, SLOPE_VARIANCE if is_slope else STATE_VARIANCE, is_flexible)
    likelihood = _likelihood(states[rows], weights[rows])
    regression.step(likelihood, may_grow=False)
    for _ in range(rounds if is_flexible else 1):
        if not regression.step(likelihood, may_grow=is_flexible):
            break
    if len(regression.design.given) < len(given):
        # Sampling by state moves only the intercepts (Prentice and Pyke 1979).
        intercept.coefficients += _log_shares(states, weights, size) - shares
        regression.move_to(Design(given, parents))
        likelihood = _likelihood(states, weights)
        regression.step(likelihood, may_grow=False)
    coefficients = {
        block: own if size > 2 else np.vstack([np.zeros_like(own), own])
        for block, own in regression.coefficients.items()
    }
    worth = likelihood(regression.fitted).value - regression.freedom
    return Softmax(regression.design.sum_of(coefficients)), worth


def _log_shares(states: Integers, weights: Floats, size: int) -> Floats:
    logs = np.log(np.bincount(states, weights, size) + 1 / size)[:, None]
    return np.asarray(logs - logs.mean() if size > 2 else logs[1:] - logs[0])


def _likelihood(states: Integers, weights: Floats) -> Likelihood:
    """One output is the log odds of the second of two states."""
    own = states * len(states) + np.arange(len(states))

    def slopes(log_odds: Floats) -> Slopes:
        outputs = len(log_odds)
        logs = np.vstack([np.zeros_like(log_odds), log_odds]) if outputs == 1 else log_odds
        logs = np.subtract(logs, logs.max(axis=0), order="C")  # so that ravel() gives a view
        chances = np.exp(logs)
        totals = chances.sum(axis=0)
        first = chances * (-weights / totals)
        second = first * (chances / totals - 1)
        first.ravel()[own] += weights
        value = weights @ (logs.take(own) - np.log(totals))
        return Slopes(float(value), first[-outputs:], second[-outputs:])

    return slopes


def _bands(
    states: Integers, size: int, given: Floats, parents: Sequence[Profile], weights: Floats
) -> Softmax | None:
    """Steps, if the states are exactly bands of one measurement. Any smooth fit would blur them."""
    entropy = weights.sum() * scipy.special.entr(np.bincount(states, weights) / weights.sum()).sum()
    for parent in (place for place, each in enumerate(parents) if not each.size):
        order = np.argsort(given[:, parent])
        numbers, found = given[order, parent], states[order]
        lasts = np.flatnonzero(np.diff(found))
        # The cuts must be much shorter to describe than the states themselves.
        is_simple = 0 < 2 * (len(lasts) + 1) * np.log(len(states)) < entropy
        if is_simple and (numbers[lasts] < numbers[lasts + 1]).all():
            places = np.unique([0, *lasts, *lasts + 1, len(states) - 1])
            places = places[np.isfinite(numbers[places])]
            knots, firsts = np.unique(numbers[places], return_index=True)
            knots = parents[parent].basis.blurred(knots)
            entries = np.pad(found[places[firsts]], 1, "edge")
            if can_skip := parents[parent].can_skip:
                entries = np.append(entries, found[-1])
            ends = parents[parent].knots[[0, -1]] + [-abs(knots[0]), abs(knots[-1])]
            axis = Axis(parent, [ends[0], *knots, ends[1]], can_skip)
            return Softmax(
                Sum([Term([axis], BAND_LOG_ODDS * (entries[:, None] == np.arange(size)))])
            )
    return None
