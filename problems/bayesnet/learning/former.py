"""A table as earlier releases read it, by which their checkpoints know it."""

import json
import warnings
from collections.abc import Mapping

import attrs
import numpy as np

from edakit.dag import Score
from edakit.storage import Identity
from problems.bayesnet.data.kinds import in_rising_order
from problems.bayesnet.data.scoring import row_hashes, suited_to
from problems.bayesnet.data.table import MISSING, UNKNOWN, Table, TableWarning

U_BINS, ROWS_A_U_BIN = (4, 16), 50  # as version 2 had them


def described_as_before(table: Table, score: Score, saved: Mapping[str, str]) -> dict[str, str]:
    """Its parts of a problem's identity. The rules for skips follow from the cells."""
    ordered = json.loads(saved.get("problem.data.ordered", "[]"))  # or the hash of a long list
    binned = [each for each in table.measured.tolist() if type(ordered) is list and each in ordered]
    former = without_copies(_in_alphabetical_order(_in_bins(table.answers, binned)), score)
    parts = Identity.of(**{"problem.data": former}).parts
    return parts | {name: saved[name] for name in ["problem.data.skips"] if name in saved}


def _in_bins(table: Table, variables: list[int]) -> Table:
    """A measurement went into bins if another column followed it in a U."""
    if not variables:
        return table
    known = table.row_counts @ (table.codes != UNKNOWN)
    bins = {table.names[v]: int(np.clip(known[v] // ROWS_A_U_BIN, *U_BINS)) for v in variables}
    with warnings.catch_warnings(action="ignore", category=TableWarning):
        return Table.read(table, bins=bins, ignore_skips=True)


def _in_alphabetical_order(table: Table) -> Table:
    states, codes = list(table.states), table.codes.copy()
    for variable, own in enumerate(table.states):
        words = [state for state in own if state != MISSING]
        if variable not in table.ordered and words and in_rising_order(words):
            states[variable] = former = (*sorted(words), *own[len(words) :])
            codes[:, variable] = np.array([*map(former.index, own), UNKNOWN])[codes[:, variable]]
    return attrs.evolve(table, states=states, codes=codes)


def without_copies(table: Table, score: Score) -> Table:
    """Copied rows were merged, whatever their identifiers."""
    with warnings.catch_warnings(action="ignore", category=TableWarning):
        table = suited_to(score, attrs.evolve(table, identifiers=None, repeats=1))
    keys = row_hashes(table)
    order = np.argsort(keys, kind="stable")
    earlier_twins = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return table.take(np.sort(order[earlier_twins % table.repeats == 0]))
