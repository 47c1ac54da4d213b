"""Changing one label or exchanging two, and what the model expects of that."""

from edakit.algorithms.exchange.effects import Effects, change, effect
from edakit.arrays import Floats, Integers, Words
from edakit.compiled import below, inner, kernel, uniform

Move = tuple[int, int, int, int]
"""A variable and its new label; and in an exchange a second such pair, or else `NONE` twice."""

NONE = -1

# These were tuned on other families than docs/benchmarks/constraints.md reports.
EXCHANGES = 0.65  # of the moves
SLACK_WORTH = 0.3  # of the penalty; without it, making room would be a barrier to every move


@inner
def draw_move(labels: Integers, sizes: Integers, stream: Words) -> Move:
    variable = below(stream, len(labels))
    label = below(stream, sizes[variable] - 1)
    label = min(label + (label >= labels[variable]), sizes[variable] - 1)
    if uniform(stream) < EXCHANGES:
        for _ in range(min(2 * sizes[variable], len(labels))):
            other = below(stream, len(labels))
            if labels[other] == label and labels[variable] < sizes[other]:
                return variable, label, other, labels[variable]
    return variable, label, NONE, NONE


@inner
def as_move(row: Integers) -> Move:
    return row[0], row[1], row[2], row[3]


@inner
def is_open(labels: Integers, move: Move) -> bool:
    """Whether each of its changes is still to be made."""
    variable, label, other, other_label = move
    return bool(label != labels[variable] and (other == NONE or other_label != labels[other]))


@inner
def make(model: Effects, move: Move) -> None:
    for at in range(0, 2 if move[2] == NONE else 4, 2):
        change(model, move[at], move[at + 1])


@kernel
def go_to(model: Effects, labels: Integers) -> None:
    for variable in range(len(labels)):
        if labels[variable] != model.labels[variable]:
            change(model, variable, labels[variable])


@inner
def worth(weights: Floats, output: int, before: float, after: float) -> float:
    """What a change of one output adds to the *merit*: the value, less the penalties."""
    if output == 0:
        return after - before
    relief = max(before, SLACK_WORTH * before) - max(after, SLACK_WORTH * after)
    return float(weights[output] * relief)


@inner
def predicted_gain(model: Effects, weights: Floats, move: Move) -> float:
    variable, label, other, other_label = move
    gain = 0.0
    for at in range(0 if other == NONE else model.touched[other, 0]):
        output = model.touched[other, 1 + at]
        before = model.outputs[output]
        gain += worth(weights, output, before, before + effect(model, other, other_label, output))
    for at in range(model.touched[variable, 0]):
        output = model.touched[variable, 1 + at]
        before = model.outputs[output]
        if other != NONE:
            before += effect(model, other, other_label, output)
        gain += worth(weights, output, before, before + effect(model, variable, label, output))
    return gain
