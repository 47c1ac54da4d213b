"""How far to trust a predicted gain, judged by the latest errors of predictions as old as it is."""

import math
from typing import NamedTuple

import numpy as np

from edakit.algorithms.exchange.effects import UNMEASURED, Effects, age
from edakit.algorithms.exchange.moves import NONE, Move
from edakit.arrays import Floats, Integers, Words
from edakit.compiled import below, inner
from edakit.storage import stored

AGES = 8  # classes, each four times as old as the one before; the last is for the unmeasured
KEPT = 32  # errors of each class


@stored("exchange.errors")
class Errors(NamedTuple):
    """A row for each *kind* of move: each age of a change, and then each age of an exchange."""

    latest: Floats
    counts: Integers
    largest: Floats
    """Infinite until the row is full, and for the unmeasured."""

    @classmethod
    def blank(cls) -> "Errors":
        kinds = 2 * AGES
        return cls(np.zeros((kinds, KEPT)), np.zeros(kinds, np.int64), np.full(kinds, np.inf))


@inner
def kind_of(model: Effects, move: Move) -> int:
    variable, label, other, other_label = move
    oldest, kind = age(model, variable, label), 0
    if other != NONE:
        oldest = max(oldest, age(model, other, other_label))
    for power in range(AGES - 2):
        kind += oldest >= 1 << 2 * power
    return kind + (oldest >= UNMEASURED // 2) + AGES * (other != NONE)


@inner
def is_unmeasured(kind: int) -> bool:
    return kind % AGES == AGES - 1


@inner
def note_error(errors: Errors, kind: int, error: float) -> None:
    errors.latest[kind, errors.counts[kind] % KEPT] = error
    errors.counts[kind] += 1
    if errors.counts[kind] >= KEPT and not is_unmeasured(kind):
        errors.largest[kind] = 0
        for each in errors.latest[kind]:
            errors.largest[kind] = max(errors.largest[kind], abs(each))


@inner
def draw_error(errors: Errors, kind: int, stream: Words) -> float:
    known = min(errors.counts[kind], KEPT)
    return float(errors.latest[kind, below(stream, known)]) if known else math.inf
