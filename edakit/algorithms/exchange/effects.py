"""What giving one variable another label would do to the value and to each constraint.

An effect is what it was when last measured. Its *age* is the number of changes that other variables
have had since.
"""

from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats, Integers
from edakit.compiled import inner
from edakit.storage import stored

UNMEASURED = 2**60  # as an age


@stored("exchange.effects")
class Effects(NamedTuple):
    """The last axis of each table is the outputs: the value, and then the constraints."""

    labels: Integers
    outputs: Floats
    """At those labels, as predicted."""
    scores: Floats
    """Variables x labels x outputs. Only differences between a variable's labels count."""
    touched: Integers
    """For each variable, how many outputs it has ever moved, and then which."""
    stamps: Integers  # variables x labels
    changes: Integers  # of each variable, and then of all

    @classmethod
    def blank(cls, labels: Integers, most_labels: int, outputs: Floats) -> "Effects":
        count, width = len(labels), len(outputs)
        return cls(
            labels,
            outputs,
            scores=np.zeros((count, most_labels, width)),
            touched=np.zeros((count, 1 + width), np.int64),
            stamps=np.full((count, most_labels), -UNMEASURED),
            changes=np.zeros(count + 1, np.int64),
        )


@inner
def effect(model: Effects, variable: int, label: int, output: int) -> float:
    scores, current = model.scores, model.labels[variable]
    return float(scores[variable, label, output] - scores[variable, current, output])


@inner
def age(model: Effects, variable: int, label: int) -> int:
    others = model.changes[len(model.labels)] - model.changes[variable]
    return int(others - model.stamps[variable, label])


@inner
def change(model: Effects, variable: int, label: int) -> None:
    """From now on, the variable's effects are measured from this label."""
    former = model.labels[variable]
    for at in range(model.touched[variable, 0]):
        output = model.touched[variable, 1 + at]
        model.outputs[output] += effect(model, variable, label, output)
    model.stamps[variable, former] = model.stamps[variable, label]
    model.labels[variable] = label
    model.changes[variable] += 1
    model.changes[len(model.labels)] += 1


@inner
def measure(model: Effects, variable: int, label: int, outputs: Floats) -> None:
    """Learn the outputs after this change."""
    touched, scores = model.touched[variable], model.scores[variable]
    for output in range(len(outputs)):
        moved = outputs[output] - model.outputs[output]
        scores[label, output] = scores[model.labels[variable], output] + moved
        if moved:
            at = 1
            while at <= touched[0] and touched[at] != output:
                at += 1
            touched[at], touched[0] = output, max(touched[0], at)
    model.stamps[variable, label] += age(model, variable, label)
