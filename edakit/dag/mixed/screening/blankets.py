"""Each variable regressed on all the others, which leaves a residual for screening to examine."""

import math
from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats, Integers
from edakit.compiled import as_int64, kernel
from edakit.dag.mixed.design import LONE_FACTOR, NONE, Design, shortage
from edakit.dag.mixed.selection import (
    MAX_CHOSEN,
    SIZE,
    Selection,
    clear,
    list_columns,
    new_selection,
    offer,
    partial_covariances,
    regress,
    select,
)
from edakit.dag.mixed.terms import Dictionary, Singles
from edakit.dag.mixed.variables import RAW, WARPED
from edakit.parallel import thread_map

MAX_RESPONSES = 4  # of a category's indicators, the commonest
MIN_CLOSENESS = 10  # a column's variance over its residual's
MAX_LEFT_OUT = 3
RESPONSES_A_CALL = 100  # since Ctrl-C has to wait for it


class Blankets(NamedTuple):
    """A response is a number on its better scale, or an indicator."""

    owners: Integers
    columns: Integers
    scales: Integers
    coefficients: Singles  # responses x columns: those of the residual, scaled to variance 1

    def residuals(self, dictionary: Dictionary) -> Singles:
        """Responses x rows; 0 outside a response's own rows."""
        residuals = np.empty((len(self.owners), len(dictionary.weights)), np.float32)
        for rows, block in dictionary.blocks(dictionary.terms):
            residuals[:, rows] = self.coefficients @ block.astype(np.float32)
        for residual, own, owner in zip(residuals, self.coefficients, self.owners, strict=True):
            residual -= own @ dictionary.means[dictionary.row_set[owner]]
            residual *= dictionary.variables[owner].is_own
        return residuals


def blankets_of(design: Design) -> Blankets:
    responses = [
        (variable, column, RAW if column < design.starts[warped] else WARPED)
        for variable, (raw, warped) in enumerate(design.lines.T.tolist())
        for column in range(design.starts[raw], design.starts[warped + 1])[-MAX_RESPONSES:]
    ]
    owners, columns, scales = np.array(responses, np.int64).reshape(-1, 3).T.copy()
    is_kept, raw = np.ones(len(owners), np.bool_), np.flatnonzero(scales == RAW)
    coefficients, scores = _regressions(design, owners, columns, scales, owners[:, None].copy())
    is_kept[raw + (scores[raw] > scores[raw + 1])] = False
    return Blankets(owners[is_kept], columns[is_kept], scales[is_kept], coefficients[is_kept])


def with_second_opinions(design: Design, blankets: Blankets) -> Blankets:
    """Each response again without its closest relative, for as long as that is close. A near copy
    leaves nothing of a variable to examine."""
    opinions, left_out = [blankets], blankets.owners[:, None]
    for _ in range(MAX_LEFT_OUT):
        owners, columns, scales, coefficients = opinions[-1]
        sizes, numbers = np.abs(coefficients), np.arange(len(owners))
        is_close = sizes[numbers, columns] ** 2 >= MIN_CLOSENESS
        sizes[numbers, columns] = 0
        closest = sizes[is_close].argmax(axis=1) if is_close.any() else numbers[:0]
        relatives = design.owners[np.searchsorted(design.starts, closest, "right") - 1, 0]
        left_out = np.column_stack([left_out[is_close], relatives])
        again = owners[is_close], columns[is_close], scales[is_close]
        opinions.append(Blankets(*again, _regressions(design, *again, left_out)[0]))
    return Blankets(*map(np.concatenate, zip(*opinions, strict=True)))


def _regressions(
    design: Design, owners: Integers, columns: Integers, scales: Integers, left_out: Integers
) -> tuple[Singles, Floats]:
    coefficients = np.zeros((len(owners), len(design.risks)), np.float32)
    scores = np.empty(len(owners))

    def fit(start: int) -> None:
        selection, part = new_selection(design), slice(start, start + RESPONSES_A_CALL)
        given = owners[part], columns[part], scales[part], left_out[part]
        scratch = np.empty(len(selection.chosen))
        _regress_on_all(design, selection, scratch, *given, coefficients[part], scores[part])

    thread_map(fit, range(0, len(owners), RESPONSES_A_CALL))
    return coefficients, scores


@kernel
def _regress_on_all(
    design: Design,
    selection: Selection,
    scratch: Floats,
    owners: Integers,
    columns: Integers,
    scales: Integers,
    left_out: Integers,
    coefficients: Singles,
    scores: Floats,
) -> None:
    for number in range(len(owners)):
        child, column, scale = owners[number], columns[number], scales[number]
        rows, floor = design.rows[design.row_set[child]], design.floors[scale, child]
        clear(selection, design.row_set[child])
        list_columns(selection, as_int64(0), len(design.risks))
        for term in range(len(design.owners)):
            one, other = design.owners[term, 0], design.owners[term, 1]
            other = design.variable_of[one if other == NONE else other]
            one = design.variable_of[one]
            is_open = True
            for variable in left_out[number]:
                is_open &= design.variable_of[variable] not in (one, other)
            if is_open:
                offer(selection, design.starts[term], design.starts[term + 1])
        partial_covariances(selection, column, selection.covariances)
        cost = LONE_FACTOR * design.line_cost - design.coefficient_cost
        cost *= shortage(design, rows, as_int64(0))
        left = selection.variances[column]
        left, spent = select(
            design,
            selection,
            column,
            rows,
            left,
            floor,
            cost,
            design.coefficient_cost,
            as_int64(MAX_CHOSEN),
        )
        deviation = math.sqrt(max(left, floor))
        scores[number] = design.constants[scale, child] - rows * math.log(deviation) - spent
        regress(selection, column, scratch)
        coefficients[number, column] = 1 / deviation
        for index in range(selection.counters[SIZE]):
            coefficients[number, selection.chosen[index]] = -scratch[index] / deviation
