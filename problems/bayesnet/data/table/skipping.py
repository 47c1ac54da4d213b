"""Giving a table the rules by which its questions were skipped."""

from collections.abc import Collection, Iterable

import attrs
import numpy as np

from problems.bayesnet.data.coding import UNKNOWN
from problems.bayesnet.data.skips import NOT_APPLICABLE, Skip, label_of, rules_of
from problems.bayesnet.data.table.model import AnyTable


def with_skips(table: AnyTable, skips: Iterable[Skip]) -> AnyTable:
    """With the rules, and a last state for each category that they skip."""
    skips = tuple(skips)
    added = [
        (label_of(rules),) if size and (rules := rules_of(skips, variable)) else ()
        for variable, size in enumerate(table.sizes)
    ]
    return attrs.evolve(
        table,
        states=map(tuple.__add__, table.states, added),
        labels=tuple(map(tuple.__add__, table.labels, added)),
        skips=skips,
    )


def marked(table: AnyTable, unread: Collection[int]) -> AnyTable:
    """With "not applicable" in each blank that a rule covers."""
    codes = table.codes.copy()
    values = None if table.values is None else table.values.copy(order="K")
    for skip in (skip for skip in table.skips if skip.variable not in unread):
        size, source = table.sizes[skip.variable], skip.filter
        cells = table.codes[:, source] if table.sizes[source] else table.numbers(source)
        is_covered = skip.covers(np.where(table.applies[:, source], cells, NOT_APPLICABLE))
        rows = is_covered & (codes[:, skip.variable] == UNKNOWN)
        codes[rows, skip.variable] = max(size - 1, 0)
        if values is not None and not size:
            values[rows, np.searchsorted(table.measured, skip.variable)] = NOT_APPLICABLE
    if np.array_equal(codes, table.codes):
        return table
    return marked(attrs.evolve(table, codes=codes, values=values), unread)  # for nested rules
