"""Edges that a table with blanks holds too little evidence for."""

import numpy as np

from edakit.arrays import Flags
from problems.bayesnet.data.associations import FAINT_SHARE_PREDICTED, Groups, predictors_of_blanks
from problems.bayesnet.data.table import UNKNOWN, Table

MIN_ROWS_TOGETHER = 2


def unfounded_edges(table: Table, min_asked: float) -> Flags:
    """Child x parent: pairs that are never seen to vary together; and those of telling blanks.

    A column with such blanks is no parent of another unless it is known in `min_asked` of the rows
    where that one is. Its fillings in the other rows answer to no known value. They would act as a
    hidden variable, and mend whatever else the other's distribution gets wrong.
    """
    skips, with_skips, table = table.skips, table.codes.T, table.answers
    is_known = (table.codes != UNKNOWN).astype(np.float32)
    counted = is_known if table.counts is None else is_known * table.counts[:, None].astype("f4")
    together = counted.T @ is_known
    unfounded: Flags = together < MIN_ROWS_TOGETHER
    categories = np.flatnonzero(table.sizes)
    codes = np.maximum(table.codes[:, categories].T, 0).astype(np.float64)
    sums, squares = codes @ is_known, codes**2 @ is_known
    is_constant = squares * (is_known[:, categories].T @ is_known) == sums**2
    unfounded[categories] |= is_constant
    unfounded[:, categories] |= is_constant.T
    numbers = [None if size else table.numbers(v) for v, size in enumerate(table.sizes)]
    groups = Groups.of(list(zip(table.codes.T, numbers, strict=True)))
    for parent, _ in predictors_of_blanks(groups, list(with_skips), FAINT_SHARE_PREDICTED):
        filled = (with_skips[parent] == UNKNOWN) @ counted
        unfounded[:, parent] |= together[:, parent] < min_asked * (together[:, parent] + filled)
    for skip in skips:  # these rest on the design
        unfounded[skip.variable, skip.filter] = False
    return unfounded
