"""Exact answers for groups of blank categories: bucket elimination (Dechter), in logarithms.

Each blank has a bucket of tables. Going up, a bucket sums its blank out, and puts the result, its
message, in the bucket of the next blank that it holds. Going down, it turns the probabilities of
its message's cells into those of its own blank, and of the messages that it received.
For whole cases, it chooses its blank given those above. For the likeliest, it maximises going up.
"""

import math
from typing import NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import inner, kernel
from problems.bayesnet.inference.engine.groups import Groups, Rows
from problems.bayesnet.inference.engine.triangulation import MAX_NEIGHBOURS, triangulate
from problems.bayesnet.network.compiled.factors import (
    first_cell,
    log_factor,
    normalise,
    pick,
    set_latent,
)
from problems.bayesnet.network.compiled.flat import FlatNetwork
from problems.bayesnet.network.marginalising import Graph

MAX_BLANKS = 30_000  # their links take a bit a pair
MAX_STORED_CELLS = 40_000_000  # 640 MB at the most
REGRESSION_COST = 4  # of a cell that has to be computed, in cells of a clique


class Buckets(NamedTuple):
    """The tables are the group's factors, and then each blank's message in turn."""

    sizes: Integers
    starts: Integers
    scopes: Integers
    """Table `i` has the blanks `scopes[starts[i] : starts[i + 1]]`, the fastest first."""
    offsets: Integers
    """Where each table starts in `logs` and `shares`."""
    first: Integers
    following: Integers
    """The tables in a blank's bucket, as a linked list that ends in -1."""
    logs: Floats
    shares: Floats
    is_likeliest: bool


@kernel
def eliminate(
    net: FlatNetwork,
    graph: Graph,
    rows: Rows,
    groups: Groups,
    chosen: Flags,
    max_cells: float,
    scratch: Floats,
) -> None:
    """Answer each chosen group whose cliques have at most so many cells in all."""
    place_of = np.zeros(len(net.nodes), np.int64)
    for group in range(len(chosen)):
        if not chosen[group]:
            continue
        row, members = (
            groups.rows[group],
            groups.members[groups.starts[group] : groups.starts[group + 1]],
        )
        blanks, sizes, starts, scopes = _scopes(net, graph, members, rows.is_blank[row], place_of)
        if len(blanks) > MAX_BLANKS:
            continue
        factors = len(members)
        order, neighbours, degrees, cells = triangulate(
            sizes, starts[: factors + 1], scopes, max_cells
        )
        if cells > max_cells:
            continue
        offsets, first, following = _arrange(sizes, starts, scopes, order, neighbours, degrees)
        for factor in range(factors):
            if not net.nodes[members[factor]].is_table:
                cells += REGRESSION_COST * (offsets[factor + 1] - offsets[factor])
        if cells > max_cells or offsets[-1] > MAX_STORED_CELLS:
            continue
        logs, shares = np.zeros(offsets[-1]), np.zeros(offsets[-1] * groups.is_wanted[group])
        buckets = Buckets(
            sizes, starts, scopes, offsets, first, following, logs, shares, rows.is_likeliest
        )
        _tabulate(net, members, blanks, buckets, rows.states[row], scratch)

        # Only the buckets on the way to a wanted blank are visited again.
        is_needed, total = np.zeros(len(blanks), np.int64), 0.0
        for turn in range(len(blanks)):
            blank, message = order[turn], factors + turn
            _visit(buckets, blank, message, scratch[:0])
            is_needed[blank] |= rows.is_wanted[row, blanks[blank]]
            if degrees[blank]:
                is_needed[scopes[starts[message]]] |= is_needed[blank]
            else:
                total += logs[offsets[message]]
        groups.logs[group] = total
        for case in range(len(rows.cases) if groups.is_wanted[group] else 0):
            for blank in order[::-1]:
                _choose(buckets, blanks, blank, rows.cases[case], scratch[: sizes[blank]])
        for turn in range(len(blanks) - 1, -1, -1):
            blank, message = order[turn], factors + turn
            if is_needed[blank] and total > -np.inf:
                if not degrees[blank]:
                    shares[offsets[message]] = 1
                column = net.nodes[blanks[blank]].column
                _visit(buckets, blank, message, rows.answers[row, column : column + sizes[blank]])


@kernel
def _scopes(
    net: FlatNetwork, graph: Graph, members: Integers, is_blank: Flags, place_of: Integers
) -> tuple[Integers, Integers, Integers, Integers]:
    """The blanks, their sizes, and those of each factor, with room for those of the messages."""
    count = room = 0
    for variable in members:
        count += is_blank[variable]
        room += 1 + graph.starts[variable + 1] - graph.starts[variable]
    blanks, sizes = np.zeros(count, np.int64), np.zeros(count, np.int64)
    starts = np.zeros(len(members) + count + 1, np.int64)
    scopes = np.zeros(room + count * min(count, MAX_NEIGHBOURS), np.int64)
    count = end = 0
    for factor in range(len(members)):
        variable = members[factor]
        if is_blank[variable]:
            blanks[count], sizes[count] = variable, net.nodes[variable].states
            scopes[end] = place_of[variable] = count
            count, end = count + 1, end + 1
        for at in range(graph.starts[variable + 1] - 1, graph.starts[variable] - 1, -1):
            if is_blank[graph.parents[at]]:
                scopes[end] = place_of[graph.parents[at]]
                end += 1
        starts[factor + 1] = end
    return blanks, sizes, starts, scopes


@kernel
def _arrange(
    sizes: Integers,
    starts: Integers,
    scopes: Integers,
    order: Integers,
    neighbours: Integers,
    degrees: Integers,
) -> tuple[Integers, Integers, Integers]:
    """Add the scopes of the messages, and give every table its place and its bucket."""
    tables = len(starts) - 1
    turns, first = np.zeros(len(order), np.int64), np.zeros(len(order), np.int64)
    for turn in range(len(order)):
        turns[order[turn]], first[turn] = turn, -1
    for turn in range(len(order)):
        blank, message = order[turn], tables - len(order) + turn
        own = neighbours[blank, : degrees[blank]]
        starts[message + 1] = starts[message] + len(own)
        for one in own:  # the soonest first
            earlier = 0
            for other in own:
                earlier += turns[other] < turns[one]
            scopes[starts[message] + earlier] = one
    offsets, following = np.zeros(tables + 1, np.int64), np.zeros(tables, np.int64)
    for table in range(tables):
        cells, soonest = 1, len(order)
        for blank in scopes[starts[table] : starts[table + 1]]:
            cells, soonest = cells * sizes[blank], min(soonest, turns[blank])
        offsets[table + 1] = offsets[table] + cells
        if soonest < len(order):
            following[table], first[order[soonest]] = first[order[soonest]], table
    return offsets, first, following


@kernel
def _tabulate(
    net: FlatNetwork,
    members: Integers,
    blanks: Integers,
    buckets: Buckets,
    state: Floats,
    scratch: Floats,
) -> None:
    """Fill in each factor at every combination of its blanks."""
    for variable in blanks:
        set_latent(net, variable, 0.0, state)
    for factor in range(len(members)):
        variable, node = members[factor], net.nodes[members[factor]]
        scope = buckets.scopes[buckets.starts[factor] : buckets.starts[factor + 1]]
        run = 1
        if node.is_table and blanks[scope[0]] == variable:  # a row of a table is copied whole
            run, scope = node.states, scope[1:]
        for cell in range(buckets.offsets[factor], buckets.offsets[factor + 1], run):
            if run > 1:
                start = first_cell(net, net.terms[node.choice], state)
                for option in range(run):
                    buckets.logs[cell + option] = net.numbers[start + option]
            else:
                buckets.logs[cell] = log_factor(net, variable, state, scratch)
            for blank in scope:
                code = state[blanks[blank]] + 1
                set_latent(net, blanks[blank], code if code < buckets.sizes[blank] else 0.0, state)
                if code < buckets.sizes[blank]:
                    break


@kernel
def _visit(buckets: Buckets, blank: int, message: int, answer: Floats) -> None:
    """Go through a bucket's clique: upwards, or downwards if there is an `answer` to fill."""
    logs, shares, size = buckets.logs, buckets.shares, buckets.sizes[blank]
    scope = buckets.scopes[buckets.starts[message] : buckets.starts[message + 1]]
    count, table = 0, buckets.first[blank]
    while table >= 0:
        count, table = count + 1, buckets.following[table]
    walk = np.zeros((len(scope) + 3, count), np.int64)
    places, strides, jumps = walk[0], walk[1], walk[2:]
    messages = _start_walk(buckets, blank, scope, places, strides, jumps)
    digits, sums = np.zeros(len(scope) + 1, np.int64), np.zeros(size)
    for code in range(len(answer)):
        answer[code] = 0

    for cell in range(buckets.offsets[message], buckets.offsets[message + 1]):
        if not len(answer) or shares[cell] > 0:
            highest = -np.inf
            for code in range(size):
                log = 0.0
                for table in range(count):
                    log += logs[np.uint64(places[table] + code * strides[table])]
                sums[code], highest = log, max(highest, log)
            total = 0.0
            for code in range(size):
                log = sums[code]
                sums[code] = (
                    0 if log == -np.inf else 1 if log == highest else math.exp(log - highest)
                )
                total += sums[code]
            if not len(answer):
                is_sum = total > 1 and not buckets.is_likeliest
                logs[cell] = highest + math.log(total) if is_sum else highest
            for code in range(len(answer)):
                share = sums[code] * (shares[cell] / total)
                answer[code] += share
                for table in range(messages):
                    shares[np.uint64(places[table] + code * strides[table])] += share
        digit = 0
        while digit < len(scope) and digits[digit] == buckets.sizes[scope[digit]] - 1:
            digits[digit] = 0
            digit += 1
        digits[digit] += 1
        for table in range(count):
            places[table] += jumps[digit, table]


@inner
def _choose(buckets: Buckets, blanks: Integers, blank: int, case: Floats, logs: Floats) -> None:
    """Replace the blank's uniform number in a case by a state."""
    best = 0
    for code in range(len(logs)):
        logs[code], table = 0, buckets.first[blank]
        while table >= 0:
            cell, stride = buckets.offsets[table], 1
            for own in buckets.scopes[buckets.starts[table] : buckets.starts[table + 1]]:
                cell += stride * (code if own == blank else int(case[blanks[own]]))
                stride *= buckets.sizes[own]
            logs[code], table = logs[code] + buckets.logs[cell], buckets.following[table]
        best = code if logs[code] > logs[best] else best
    normalise(logs)
    case[blanks[blank]] = best if buckets.is_likeliest else pick(logs, case[blanks[blank]])


@inner
def _start_walk(
    buckets: Buckets,
    blank: int,
    scope: Integers,
    places: Integers,
    strides: Integers,
    jumps: Integers,
) -> int:
    """For each table: its first cell, its stride for the blank, and its jump when a digit of the
    scope goes up and those before it go back to 0. Returns how many, the first, are messages."""
    table, messages = buckets.first[blank], 0
    for at in range(len(places)):
        messages += table >= len(buckets.following) - len(buckets.sizes)
        places[at], stride = buckets.offsets[table], 1
        for own in buckets.scopes[buckets.starts[table] : buckets.starts[table + 1]]:
            if own == blank:
                strides[at] = stride
            for digit in range(len(scope)):
                if scope[digit] == own:
                    jumps[digit, at] = stride
            stride *= buckets.sizes[own]
        back = 0
        for digit in range(len(scope)):
            stride = jumps[digit, at]
            jumps[digit, at] = stride - back
            back += stride * (buckets.sizes[scope[digit]] - 1)
        table = buckets.following[table]
    return messages
