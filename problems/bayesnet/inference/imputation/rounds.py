"""Filling a row's gaps in turn, each given those before it, so that they fit together.

What is best for a gap alone has the least expected error. That first guess is therefore kept for as
long as it stays plausible beside the other fillings.
"""

from collections.abc import Collection, Sequence

import numpy as np

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import kernel
from problems.bayesnet.data.table import Table
from problems.bayesnet.inference.asking import Asker, Column
from problems.bayesnet.inference.engine.solving import Scope, Solution
from problems.bayesnet.inference.skip_rules import rounded
from problems.bayesnet.network.compiled.flat import FlatNetwork
from problems.bayesnet.network.distributions import NOT_APPLICABLE

PLAUSIBLE_ODDS = 0.5  # of a state against the likeliest


def fill_rows(
    asker: Asker, table: Table, targets: Sequence[int], with_shares: Collection[int] = ()
) -> dict[int, Column]:
    """Each target in the rows where it is blank. Spreads and errors are those of a gap alone."""
    network, is_target = asker.network, np.isin(np.arange(len(table.names)), targets)

    def part(rows: Integers, cells: Floats) -> dict[int, Column]:
        is_gap = np.isnan(cells) & is_target
        first = fill_cells(asker, table, rows, cells, is_gap)
        columns = {}
        for target in np.flatnonzero(is_gap.any(axis=0)).tolist() if rows[:1].any() else targets:
            best, spread, errors = asker.column(first, target, is_gap[:, target])
            if network.sizes[target] and target not in with_shares:
                spread = np.empty((len(best), 0))
            best = cells[is_gap[:, target], target].astype(best.dtype)
            columns[target] = Column(best, spread, errors)
        return columns

    asker.ranges.warn(table)
    parts = asker.map_rows(part, table)
    return {at: Column.joined(own[at] for own in parts if at in own) for at in targets}


def fill_cells(
    asker: Asker, table: Table | None, rows: Integers, cells: Floats, is_gap: Flags
) -> Solution:
    """Fill the gaps in place, and return the answers of each gap alone."""
    net = asker.posed.net
    guesses, left, is_open = np.full(cells.shape, np.nan), np.arange(len(cells)), is_gap
    first = found = asker.solve_rows(table, rows, cells, is_gap, Scope.WANTED, guesses)
    while True:
        values, guessed = cells[left], guesses[left]
        _fill_surest(net, found.answers, found.group_of, is_open, guessed, values)
        for target in np.flatnonzero(is_open.any(axis=0) & (net.nodes["states"] == 0)).tolist():
            own = is_open[:, target]
            values[own, target] = rounded(asker.network, target, values[own, target])
        cells[left], guesses[left] = values, guessed
        is_open = np.isnan(values) & is_open
        left, is_open = left[is_open.any(axis=1)], is_open[is_open.any(axis=1)]
        if not len(left):
            return first
        found = asker.solve_rows(
            table, rows[left], cells[left], is_open, Scope.WANTED, guesses[left]
        )


@kernel
def _fill_surest(
    net: FlatNetwork,
    answers: Floats,
    group_of: Integers,
    is_open: Flags,
    guesses: Floats,
    cells: Floats,
) -> None:
    """Fill the surest gap of each group, categories first. Others join it while the chance that
    any of them is wrong stays below a half, since each would then be chosen given the rest too."""
    width = cells.shape[1]
    gaps, values, risks = np.zeros(width, np.int64), np.zeros(width), np.zeros(width)
    for row in range(len(cells)):
        count = 0
        for variable in range(width):
            if not is_open[row, variable]:
                continue
            node, guess = net.nodes[variable], guesses[row, variable]
            shares, best = answers[row, node.column :], 0
            for code in range(node.states):
                best = code if shares[code] > shares[best] else best
            if node.states and guess >= 0 and shares[int(guess)] >= PLAUSIBLE_ODDS * shares[best]:
                best = int(guess)
            # A measurement with many neighbours goes early, as it splits its group.
            value, risk = shares[0], 1 + 1 / (1 + node.end_child - node.first_parent)
            if node.states:
                value, risk = best, 1 - shares[best]
            else:
                odds = PLAUSIBLE_ODDS if guess == NOT_APPLICABLE else 1 / PLAUSIBLE_ODDS
                if shares[2] > (1 if np.isnan(guess) else odds) * (1 - shares[2]):
                    value, risk = NOT_APPLICABLE, 1 - shares[2]
            values[variable] = value
            if np.isnan(guess):
                guesses[row, variable] = value
            at, count = count, count + 1
            while at and risks[at - 1] > risk:
                gaps[at], risks[at], at = gaps[at - 1], risks[at - 1], at - 1
            gaps[at], risks[at] = variable, risk
        for at in range(count):
            is_first, total = True, risks[at]
            for before in range(at):
                if group_of[row, gaps[before]] == group_of[row, gaps[at]]:
                    is_first, total = False, total + risks[before]
            if is_first or total < 0.5:
                cells[row, gaps[at]] = values[gaps[at]]
