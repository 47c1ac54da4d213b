"""The moves that a walk tries from one order: their choice, their lessons and their acceptance."""

import math

import numpy as np

from edakit.arrays import Floats, Integers, Solutions, Words
from edakit.cache import claim, withdraw
from edakit.compiled import inner, kernel, uniform
from edakit.models.permutation.effects import (
    ARCS,
    EDGES,
    POSITIONS,
    PRECEDENCES,
    Terms,
    length,
    list_terms,
    measure_spread,
    observe,
    predict,
)
from edakit.models.permutation.moves import (
    INSERT,
    REVERSE,
    SHIFT,
    SWAP,
    Place,
    draw_place,
    make_move,
)
from edakit.spaces.categorical import hash_labels

TACTICS = {
    "swap by positions": (SWAP, POSITIONS),
    "swap by precedences": (SWAP, PRECEDENCES),
    "insert by precedences": (INSERT, PRECEDENCES),
    "reverse by edges": (REVERSE, EDGES),
    "shift by edges": (SHIFT, EDGES),
    "shift by arcs": (SHIFT, ARCS),
}
"""A kind of move, and the model that picks among moves of that kind."""
_TACTICS = np.array(list(TACTICS.values()))

COLUMNS = TACTIC, FIRST, MIDDLE, LAST, IS_BLIND, IS_NEW = range(6)
"""A trial is a row of these. Row 0 stands for the order itself."""

# These were tuned on the generated instances of experiments/permutation_problems.py.
CANDIDATES = 12  # for each trial
BLIND = 0.2  # the share of trials that no model picks; they measure the spread
NEARBY = 0.1
OUTLIER = 10  # no change teaches more than one of so many times the usual size
LEAST_SHARE, PRIOR_SHARE, GREED = 0.005, 0.05, 3
FADING = 8  # a tactic's record covers about the latest eighth of the walk


@kernel
def chances(record: Floats) -> Floats:
    """Of each tactic, from its recent gains and trials. One without a record is taken as usual."""
    gains = trials = 1e-300
    for tactic in range(len(record)):
        gains, trials = gains + record[tactic, 0], trials + record[tactic, 1]
    shares, total = np.empty(len(record)), 0.0
    for tactic in range(len(record)):
        gained, tried = record[tactic, 0] / gains, record[tactic, 1] / trials
        shares[tactic] = ((gained + PRIOR_SHARE) / (tried + PRIOR_SHARE)) ** GREED
        total += shares[tactic]
    for tactic in range(len(record)):
        shares[tactic] = LEAST_SHARE + (1 - LEAST_SHARE * len(record)) * shares[tactic] / total
    return shares


@kernel
def draw_trials(
    orders: Solutions,
    trials: Integers,
    wanted: int,
    shares: Floats,
    tables: Floats,
    spreads: Floats,
    keys: Words,
    slots: Integers,
    known: int,
    stream: Words,
) -> tuple[int, int]:
    """Make moves in copies of one order, until `wanted` rows are new or the trials are used up.

    Gives the rows used, and the new ones among them. The others are free, and let the walk go back.
    """
    terms = np.empty(2 * orders.shape[1] + 4, np.int64), np.empty(2 * orders.shape[1] + 4)
    row = new = 0
    while row < len(trials) and new < wanted:
        if row:
            tactic, left = 0, uniform(stream)
            while tactic < len(shares) - 1 and left > shares[tactic]:
                tactic, left = tactic + 1, left - shares[tactic]
            move, model = _TACTICS[tactic, 0], _TACTICS[tactic, 1]
            is_blind = uniform(stream) < BLIND or spreads[model] == 0 or row > 2 * wanted
            candidates, spread = 1 if is_blind else CANDIDATES, spreads[model]
            place = _pick(orders[0], move, model, candidates, tables[model], spread, terms, stream)
            make_move(orders[row], move, place)
            trials[row, TACTIC], trials[row, IS_BLIND] = tactic, is_blind
            trials[row, FIRST], trials[row, MIDDLE], trials[row, LAST] = place
        hash_labels(orders[row], keys[known + new])
        trials[row, IS_NEW] = claim(keys, slots, known + new) == known + new
        new += trials[row, IS_NEW]
        row += 1
    withdraw(keys, slots, known, new)
    return row, new


@inner
def _pick(
    order: Solutions,
    move: int,
    model: int,
    candidates: int,
    table: Floats,
    spread: float,
    terms: Terms,
    stream: Words,
) -> Place:
    """Of a few random moves, the one that may do best."""
    best, highest, work = (0, 1, 1), -math.inf, 0
    for _ in range(candidates):
        place = draw_place(move, len(order), NEARBY, stream)
        count = list_terms(order, move, place, model, terms)
        mean, variance = predict(table, terms, count)
        hope = mean + spread * math.sqrt(variance)
        if hope > highest:
            best, highest = place, hope
        work += count
        if work > len(terms[0]):  # together they may cost as much as the longest move
            break
    return best


@kernel
def study(
    order: Solutions,
    trials: Integers,
    changes: Floats,
    tables: Floats,
    spreads: Floats,
    sizes: Floats,
    record: Floats,
    age: int,
    noise: float,
) -> None:
    """Teach the models and the record. Under noise, `changes` become cautious estimates.

    `sizes` holds each model's latest changes by blind trials, and `record` each tactic's gains and
    trials. `age` is the number of trials so far.
    """
    terms = np.empty(2 * len(order) + 4, np.int64), np.empty(2 * len(order) + 4)
    for row in range(1, len(trials)):
        tactic, place = trials[row, TACTIC], _place(trials[row])
        move, model = _TACTICS[tactic, 0], _TACTICS[tactic, 1]
        count, change = list_terms(order, move, place, model, terms), changes[row]
        unit = length(terms, count)
        if trials[row, IS_BLIND] and count and 0 < abs(change) < math.inf:
            spreads[model] = measure_spread(sizes[model], abs(change) / unit)
        usual = spreads[model] * unit
        change = min(max(change, -OUTLIER * usual), OUTLIER * usual)
        if usual:
            changes[row] -= observe(tables[model], terms, count, change, spreads[model], noise)
        if trials[row, IS_NEW]:
            for each in range(len(record)):
                record[each, 0] *= age / (age + FADING)
                record[each, 1] *= age / (age + FADING)
            # Any tactic can make the short moves, so it is the long ones that tell them apart.
            gain = max(min(changes[row], change), 0.0)
            record[tactic, 0] += gain * math.sqrt(place[2] - place[0])
            record[tactic, 1] += 1


@kernel
def accept(
    order: Solutions,
    origin: Solutions,
    trials: Integers,
    changes: Floats,
    temperature: float,
    stream: Words,
) -> tuple[int, float]:
    """Make in `order` the moves from `origin` that pass Metropolis's test, and that still fit.

    Gives the row of the first, or 0; and how many new trials that lose were expected to pass.
    """
    margins, losers = np.empty(len(trials)), 0.0
    for row in range(1, len(trials)):
        margins[row] = changes[row] - temperature * math.log(1 - uniform(stream))
        if changes[row] < 0 and trials[row, IS_NEW]:
            losers += math.exp(changes[row] / temperature)
    leader = 0
    while True:
        row = 0
        for other in range(1, len(trials)):
            if margins[other] >= 0 and (row == 0 or margins[other] > margins[row]):
                row = other
        if row == 0:
            return leader, losers
        margins[row] = -1.0
        move = _TACTICS[trials[row, TACTIC], 0]
        # Moves that each change nothing often do harm together.
        if not leader or changes[row] != 0:
            place = _find(order, origin, _place(trials[row]))
            if place[0] < place[1] <= place[2]:
                make_move(order, move, place)
                leader = leader or row


@inner
def _find(order: Solutions, origin: Solutions, place: Place) -> Place:
    """Where the cuts of a move in `origin` are now, unless another move has cut there too."""
    first = middle = last = 0
    for position in range(len(order)):
        first = position if order[position] == origin[place[0]] else first
        middle = position if order[position] == origin[place[1]] else middle
        last = position if order[position] == origin[place[2]] else last
    is_whole = (
        order[first - 1] == origin[place[0] - 1]
        and order[middle - 1] == origin[place[1] - 1]
        and order[(last + 1) % len(order)] == origin[(place[2] + 1) % len(order)]
    )
    return (first, middle, last) if is_whole else (0, 0, 0)


@inner
def _place(trial: Integers) -> Place:
    return trial[FIRST], trial[MIDDLE], trial[LAST]
