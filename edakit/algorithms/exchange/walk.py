"""A Metropolis walk on predicted effects, which evaluates the moves that it is unsure of."""

import math

import numpy as np

from edakit.algorithms.exchange.effects import Effects, age, measure
from edakit.algorithms.exchange.errors import (
    AGES,
    Errors,
    draw_error,
    is_unmeasured,
    kind_of,
    note_error,
)
from edakit.algorithms.exchange.moves import (
    NONE,
    Move,
    as_move,
    draw_move,
    is_open,
    make,
    predicted_gain,
    worth,
)
from edakit.arrays import Floats, Integers, Words
from edakit.compiled import inner, kernel, uniform

# These were tuned on other families than docs/benchmarks/constraints.md reports.
STEPS = 200  # on the model, at most, for each evaluation
OPTIMISM = 2  # times an earlier error, by which a prediction may be off
HALVED = 0.25  # of the exchanges in doubt, only the staler change is tried, which teaches the model

LEVEL = 1e-9  # a smaller loss is a rounding error


@kernel
def wander(
    model: Effects,
    errors: Errors,
    sizes: Integers,
    weights: Floats,
    temperature: float,
    record: float,
    trials: Integers,
    thresholds: Floats,
    hope: Integers,
    stream: Words,
) -> tuple[bool, int, int]:
    """Walk on the model, and fill `trials` with moves that might pass their `thresholds`.

    `hope` gets the best feasible labels on the way, if their value is predicted to beat `record`.
    Gives whether there is such a hope, the number of steps, and how many of them took a loss.
    """
    has_hope, steps, losses = False, 0, 0
    for row in range(len(trials)):
        chosen, highest = (0, model.labels[0], NONE, NONE), -math.inf
        for _ in range(STEPS):
            move = draw_move(model.labels, sizes, stream)
            if not is_open(model.labels, move):
                continue
            steps += 1
            gain, kind = predicted_gain(model, weights, move), kind_of(model, move)
            threshold, margin = temperature * math.log(1 - uniform(stream)), -math.inf
            if errors.largest[kind] >= temperature:
                margin = gain + OPTIMISM * draw_error(errors, kind, stream) - threshold
            elif gain > threshold:
                make(model, move)
                losses += gain < -LEVEL
                if model.outputs[0] > record and _is_feasible(model.outputs):
                    record, has_hope = model.outputs[0], True
                    for variable in range(len(hope)):
                        hope[variable] = model.labels[variable]
            if margin >= highest:  # with no doubt left, any move will do to keep checking
                chosen, highest, thresholds[row] = move, margin, threshold
            if margin > 0:
                break
        trials[row, 0], trials[row, 1], trials[row, 2], trials[row, 3] = _to_try(
            model, chosen, stream
        )
    return has_hope, steps, losses


@inner
def _is_feasible(outputs: Floats) -> bool:
    output = 1
    while output < len(outputs) and outputs[output] <= 0:
        output += 1
    return output == len(outputs)


@inner
def _to_try(model: Effects, move: Move, stream: Words) -> Move:
    if move[2] == NONE or not (is_unmeasured(kind_of(model, move)) or uniform(stream) < HALVED):
        return move
    staler = 2 if age(model, move[2], move[3]) > age(model, move[0], move[1]) else 0
    return move[staler], move[staler + 1], NONE, NONE


@kernel
def study(
    model: Effects, errors: Errors, weights: Floats, trials: Integers, outputs: Floats
) -> Floats:
    """Learn from the outputs of the model's labels, and then of the trials.

    Gives the part of each trial's gain that the model still does not predict.
    """
    gains = np.zeros(len(trials))
    for output in range(outputs.shape[1]):
        before = model.outputs[output] = outputs[0, output]
        for row in range(len(trials)):
            gains[row] += worth(weights, output, before, outputs[row + 1, output])
    for row in range(len(trials)):
        move = as_move(trials[row])
        note_error(errors, kind_of(model, move), gains[row] - predicted_gain(model, weights, move))
        if move[2] == NONE:
            measure(model, move[0], move[1], outputs[row + 1])
    for row in range(len(trials)):
        gains[row] -= predicted_gain(model, weights, as_move(trials[row]))
    return gains


@kernel
def accept(
    model: Effects, errors: Errors, weights: Floats, trials: Integers, needs: Floats, stream: Words
) -> int:
    """Make the moves whose predicted gains meet their needs, best first. Counts the losses.

    Each move ages the others, which must then allow for an error.
    """
    losses, margins = 0, np.empty(len(trials))
    for row in range(len(trials)):
        margins[row] = predicted_gain(model, weights, as_move(trials[row])) - needs[row]
    for _ in range(len(trials)):
        row = 0
        for other in range(len(trials)):
            row = other if margins[other] > margins[row] else row
        if margins[row] < 0:
            break
        move, margins[row] = as_move(trials[row]), -1.0
        gain, kind, allowance = predicted_gain(model, weights, move), kind_of(model, move), 0.0
        if 0 < kind < AGES and errors.counts[kind]:
            allowance = abs(draw_error(errors, kind, stream))
        if is_open(model.labels, move) and gain - allowance >= needs[row]:
            make(model, move)
            losses += gain < -LEVEL
    return losses
