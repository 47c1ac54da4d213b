"""Answers without sampling for groups with blank measurements.

Every combination of the blank categories is listed. At each, measurements that are jointly normal
have a closed form, and a single one of any kind is integrated on a grid.
"""

import math

import numpy as np

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import inner, kernel
from problems.bayesnet.inference.engine.grids import CELL, lay_grid
from problems.bayesnet.inference.engine.groups import Groups, Rows
from problems.bayesnet.inference.engine.mixtures import Mixture, normal_cdf, summarise
from problems.bayesnet.inference.engine.plausible import choose_fillings
from problems.bayesnet.network.compiled.factors import (
    LOG_ROOT_TAU,
    log_factor,
    moments,
    normalise,
    set_latent,
    show_value,
    tamed,
    unwarped,
    warped,
)
from problems.bayesnet.network.compiled.flat import FlatNetwork

MAX_NORMALS = 2000  # in one closed form, which takes their cube in time
PRODUCTS_A_FACTOR = 50  # take as long as evaluating it
MAX_SHARE_OUTSIDE = 1e-3  # of a parent beyond its floor and ceiling, which a closed form ignores
FAR = 2.0**100  # a line's slope is measured over this, so that its level costs no digits
GRID_GROWTH, MAX_GRID_GROWTH = 3, 12  # of a grid's first points: on average, and in any one


@kernel
def integrate(
    net: FlatNetwork,
    rows: Rows,
    groups: Groups,
    chosen: Flags,
    max_work: float,
    points: int,
    scratch: Floats,
) -> None:
    """Answer each chosen group that takes at most so many evaluations of a factor."""
    for group in range(len(chosen)):
        if chosen[group]:
            row, members = (
                groups.rows[group],
                groups.members[groups.starts[group] : groups.starts[group + 1]],
            )
            mixture = mixture_of(
                net, members, rows.states[row], rows.is_blank[row], max_work, points, scratch
            )
            groups.logs[group] = mixture.log_total
            if mixture.log_total > -np.inf:
                summarise(net, mixture, rows.is_wanted[row], rows.answers[row])
                if len(rows.guesses):
                    wanted, guesses = rows.is_wanted[row], rows.guesses[row]
                    choose_fillings(net, mixture, wanted, guesses, rows.answers[row])


@kernel
def mixture_of(
    net: FlatNetwork,
    members: Integers,
    state: Floats,
    is_blank: Flags,
    max_work: float,
    points: int,
    scratch: Floats,
) -> Mixture:
    """Its blanks are the measurements, children first, and then the categories."""
    blanks, place_of = np.zeros(len(members), np.int64), np.zeros(len(net.nodes), np.int64)
    count, normals, combinations = 0, 0, 1.0
    for is_category in (False, True):
        normals = count
        for variable in members[::-1]:
            if is_blank[variable] and (net.nodes[variable].states > 0) == is_category:
                blanks[count], place_of[variable], count = variable, count, count + 1
                combinations *= max(net.nodes[variable].states, 1)
                set_latent(net, variable, 0.0, state)
    blanks, work = blanks[:count], combinations * len(members)

    is_affordable = combinations == 1 or work * (1 + normals**2 / PRODUCTS_A_FACTOR) <= max_work
    if is_affordable and normals <= MAX_NORMALS and _is_linear(net, members, is_blank):
        logs = np.zeros(int(combinations))
        latents, spreads = np.zeros((len(logs), count)), np.zeros((len(logs), count))
        for at in range(len(logs)):
            own = latents[at : at + 1], spreads[at, :normals]
            logs[at] = closed_form(net, members, state, is_blank, place_of, *own, scratch)
            _record_and_advance(net, blanks, normals, state, latents[at : at + 1])
        mixture = Mixture(blanks, logs, latents, spreads, normalise(logs))
        if _share_outside(net, members, is_blank, place_of, mixture) <= MAX_SHARE_OUTSIDE:
            return mixture

    is_affordable = normals == 1 and (combinations == 1 or work * points <= max_work)
    grids = int(combinations) if is_affordable else 0
    cells = np.empty((GRID_GROWTH * grids + MAX_GRID_GROWTH) * points, CELL)
    latents, end = np.empty((len(cells) if grids else 0, count)), 0
    for _ in range(grids):
        room = cells[end : end + MAX_GRID_GROWTH * points]
        laid = lay_grid(net, members, blanks[0], state, points, room, scratch)
        if not laid:
            end = 0
            break
        _record_and_advance(net, blanks, normals, state, latents[end : end + laid])
        end += laid
    logs = np.zeros(end)
    for at in range(end):
        latents[at, 0], logs[at] = cells[at].latent, cells[at].log
    return Mixture(blanks, logs, latents[:end], latents[:0], normalise(logs) if end else np.nan)


@inner
def _record_and_advance(
    net: FlatNetwork, blanks: Integers, first: int, state: Floats, latents: Floats
) -> None:
    """Note the present combination of the categories, and go to the next."""
    carry = 1
    for place in range(first, len(blanks)):
        for component in range(len(latents)):
            latents[component, place] = state[blanks[place]]
        carry, code = divmod(int(state[blanks[place]]) + carry, net.nodes[blanks[place]].states)
        set_latent(net, blanks[place], float(code), state)


@inner
def _is_number(net: FlatNetwork, variable: int, is_blank: Flags) -> bool:
    return bool(is_blank[variable] and not net.nodes[variable].states)


@inner
def _is_linear(net: FlatNetwork, members: Integers, is_blank: Flags) -> bool:
    """Whether blank measurements are normal, and enter only the means of normal ones, as lines."""
    for variable in members:
        node = net.nodes[variable]
        if _is_number(net, variable, is_blank) and not node.is_normal:
            return False
        for term in net.terms[node.choice : node.end]:
            is_free = node.is_normal  # until one blank has entered the term
            for axis in net.axes[term.first_axis : term.end_knots]:
                if _is_number(net, axis.parent, is_blank):
                    if not (is_free and axis.is_line):
                        return False
                    is_free = False
    return True


@kernel
def closed_form(
    net: FlatNetwork,
    members: Integers,
    state: Floats,
    is_blank: Flags,
    place_of: Integers,
    scores: Floats,
    spreads: Floats,
    scratch: Floats,
) -> float:
    """The logarithm of the integral over the scores. It fills in their spreads, and turns each row
    of `scores` from standard normal numbers into a draw, and so from zeros into the means.

    Each line is an equation of a least-squares problem. Givens rotations make that triangular,
    and unlike a precision matrix they keep their digits when a line is almost exact.
    """
    count = len(spreads)
    triangle, equation = np.zeros((count, count + 1)), np.zeros(count + 1)
    log = count * LOG_ROOT_TAU
    for variable in members:
        node = net.nodes[variable]
        if not node.is_normal:
            log += log_factor(net, variable, state, scratch)
            continue
        mean, log_sd = moments(net, node, state, scratch)
        sd = math.exp(log_sd)
        if is_blank[variable]:
            _set_unbounded(net, variable, 0.0, state)
            equation[place_of[variable]] = 1 / sd
        equation[count] = tamed((mean - state[variable]) / sd)
        for parent in net.relatives[node.first_parent : node.first_child]:
            if _is_number(net, parent, is_blank):
                _set_unbounded(net, parent, FAR, state)
                slope = (moments(net, node, state, scratch)[0] - mean) / FAR
                _set_unbounded(net, parent, 0.0, state)
                equation[place_of[parent]] = -slope / sd
        for pivot in range(count):
            if equation[pivot]:
                length = math.hypot(triangle[pivot, pivot], equation[pivot])
                cosine, sine = triangle[pivot, pivot] / length, equation[pivot] / length
                for at in range(pivot, count + 1):
                    old, new = triangle[pivot, at], equation[at]
                    triangle[pivot, at] = cosine * old + sine * new
                    equation[at] = cosine * new - sine * old
                equation[pivot] = 0
        log -= log_sd + LOG_ROOT_TAU + equation[count] ** 2 / 2

    for place in range(count - 1, -1, -1):
        log -= math.log(triangle[place, place])
        for row in range(len(scores)):
            score = triangle[place, count] + scores[row, place]
            for at in range(place + 1, count):
                score -= triangle[place, at] * scores[row, at]
            scores[row, place] = score / triangle[place, place]
        equation[place], spreads[place] = 1, 0  # a row of the inverse, whose length is the spread
        for pivot in range(place, count):
            entry = equation[pivot] / triangle[pivot, pivot]
            if entry:
                spreads[place], equation[pivot] = math.hypot(spreads[place], entry), 0
                for at in range(pivot + 1, count):
                    equation[at] -= entry * triangle[pivot, at]
    return log


@inner
def _set_unbounded(net: FlatNetwork, variable: int, score: float, state: Floats) -> None:
    node, state[variable] = net.nodes[variable], score
    show_value(net, node, unwarped(net, node.warp, score), state)


@inner
def _share_outside(
    net: FlatNetwork, members: Integers, is_blank: Flags, place_of: Integers, mixture: Mixture
) -> float:
    """The most that any blank parent lies beyond its bounds."""
    most = 0.0
    for variable in members:
        node = net.nodes[variable]
        for own in net.relatives[node.first_parent : node.first_child]:
            if _is_number(net, own, is_blank):
                parent, place, share = net.nodes[own], place_of[own], 0.0
                for bound, sign in ((parent.floor, 1), (parent.ceiling, -1)):
                    score = warped(net, parent.warp, bound)[0]
                    for at in range(len(mixture.weights)):
                        gap = (score - mixture.latents[at, place]) / mixture.spreads[at, place]
                        share += mixture.weights[at] * normal_cdf(sign * gap)
                most = max(most, share)
    return most
