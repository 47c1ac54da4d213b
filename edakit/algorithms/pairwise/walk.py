"""A Metropolis walk that evaluates only the changes whose gains its model is unsure of."""

import math

import numpy as np

from edakit.algorithms.pairwise.couplings import ROUNDING, Couplings, change, fit, gain_of
from edakit.arrays import Floats, Integers, Solutions, Words
from edakit.cache import withdraw
from edakit.compiled import as_int64, below, inner, kernel, uniform
from edakit.operators.novelty import reserve

# These were tuned on other instances than docs/benchmarks/bits.md shows.
TRUSTED = 0.6  # a prediction stands if its standard error is below so many temperatures
OPTIMISM = 2.5  # a change is tried if so many standard errors would make it acceptable
STEPS_A_ROW = 20  # limits the time that is spent on the model for each evaluation
LEVEL_TAKEN = 0.9  # taking every level step would move linked variables in lockstep
MAX_GAIN = 30  # typical losses; a failure or a broken constraint counts as this much
SCALE_STEP = 1.003  # of the running median, for each trial


@inner
def _threshold(temperature: float, stream: Words) -> float:
    """A gain is above this with the probability that the Metropolis rule gives it, or nearly."""
    return temperature * math.log((1 - uniform(stream)) / LEVEL_TAKEN)


@kernel
def walk_on_model(
    model: Couplings,
    order: Integers,
    place: int,
    batch: int,
    temperature: float,
    stream: Words,
    chosen: Integers,
) -> tuple[int, int]:
    """Go round the variables from `place` in `order`, until a batch of trials is called for.

    `chosen` gets the variables to measure: those in doubt, and then any others. Returns the new
    place and their number.
    """
    is_chosen = np.zeros(len(model.solution), np.bool_)
    count, rows = 0, 1
    for _ in range(STEPS_A_ROW * batch if len(order) else 0):
        if rows >= batch:
            break
        place = place + 1 if place + 1 < len(order) else 0
        variable = order[place]
        if is_chosen[variable]:
            continue
        size = model.firsts[variable + 1] - model.firsts[variable]
        label = below(stream, size - 1) if size > 2 else 0
        label += label >= model.solution[variable]
        gain, threshold = gain_of(model, variable, label), _threshold(temperature, stream)
        error = math.sqrt(model.doubts[variable])
        if error < TRUSTED * temperature:
            if gain > threshold:
                change(model, variable, label)
        elif gain + OPTIMISM * error > threshold:
            chosen[count], is_chosen[variable] = variable, True
            count, rows = count + 1, rows + size - 1
    start = below(stream, len(order))
    for spare in range(start, start + min(batch, len(order))):
        variable = order[spare % len(order)]
        if not is_chosen[variable]:
            chosen[count] = variable
            count += 1
    return place, count


@kernel
def write_trials(
    solution: Solutions,
    sizes: Integers,
    chosen: Integers,
    batch: int,
    keys: Words,
    slots: Integers,
    cached: int,
    stream: Words,
    trials: Solutions,
    changes: Integers,
) -> tuple[int, int]:
    """Write the solution, and then its changes at the chosen variables, until `batch` are new.

    The cache will answer the others. `changes` gets each row's variable. Returns the number of
    rows and the number of new ones.
    """
    for row in range(len(trials)):
        for variable in range(len(solution)):
            trials[row, variable] = solution[variable]
    rows, new = 1, int(reserve(trials[0], keys, slots, cached))
    for variable in chosen:
        others = sizes[variable] - 1
        offset = below(stream, others)
        for step in range(min(others, len(trials))):
            if new < batch and rows - new < len(trials) - batch:
                label = (offset + step) % others
                trials[rows, variable] = label + (label >= solution[variable])
                changes[rows] = variable
                new += reserve(trials[rows], keys, slots, cached + new)
                rows += 1
    withdraw(keys, slots, cached, new)
    return rows, new


@kernel
def measure_and_step(
    model: Couplings,
    trials: Solutions,
    fitness: Floats,
    changes: Integers,
    unit: float,
    losses: Floats,
    scale: float,
    temperature: float,
    stream: Words,
) -> float:
    """Fit the model to the gains of the trials over the first row, and take those that pass.

    Gains are counted in `unit`. `losses` keeps a recent loss of each variable, and `scale` follows
    the median of those above 0. The temperature is in units of that. Returns the new scale.
    """
    for variable in range(len(losses)):
        if model.solution[variable] != trials[0, variable]:  # a repair, or a later proposal
            change(model, variable, as_int64(trials[0, variable]))
    changed, errors = np.empty(len(losses) + 1, np.int64), np.empty(len(trials))
    tried = 0
    for row in range(1, len(changes)):
        variable, first = changes[row], model.firsts[changes[row]]
        gain = (fitness[row] - fitness[0]) / unit if fitness[row] != fitness[0] else 0.0
        is_cliff = abs(gain) > 1 / ROUNDING**2
        gain = min(max(gain, -MAX_GAIN * scale), MAX_GAIN * scale)
        tried = tried + 1 if variable == changes[row - 1] else 1
        if tried == 1:
            model.scores[first + trials[0, variable]] = 0
            losses[variable] = math.nan if is_cliff else -gain
        model.scores[first + trials[row, variable]] = gain
        if tried == model.firsts[variable + 1] - first - 1:
            fit(model, variable, changed, errors)

    for _ in range(len(changes)):
        loss = losses[below(stream, len(losses))]
        if loss > ROUNDING * scale:
            scale *= SCALE_STEP if loss > scale else 1 / SCALE_STEP
    scale = min(max(scale, ROUNDING), 1 / ROUNDING)

    best, lead = 0, -math.inf
    for row in range(1, len(changes)):
        variable = changes[row]
        gain = gain_of(model, variable, as_int64(trials[row, variable]))
        margin = gain - _threshold(temperature * scale, stream)
        if margin > lead:
            best, lead = row, margin
        if row + 1 == len(changes) or changes[row + 1] != variable:
            if lead > 0:
                change(model, variable, as_int64(trials[best, variable]))
            lead = -math.inf
    return scale
