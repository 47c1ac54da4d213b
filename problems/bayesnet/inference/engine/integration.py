"""Answers without sampling for groups with blank measurements.

Every combination of the blank categories is listed. At each, measurements that are jointly normal
have a closed form, and a single one of any kind is integrated on a grid.
"""

import math

import numpy as np

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import inner, kernel
from problems.bayesnet.inference.engine.factors import (
    MAX_SQUARE,
    line_of,
    log_factor,
    mean_of,
    set_latent,
    warped,
)
from problems.bayesnet.inference.engine.flat import FlatNetwork
from problems.bayesnet.inference.engine.groups import Groups, Rows
from problems.bayesnet.inference.engine.mixtures import Mixture, normal_cdf, normalise, summarise
from problems.bayesnet.inference.engine.plausible import choose_fillings

MAX_NORMALS = 2000  # in one closed form, which takes their cube in time
PRODUCTS_A_FACTOR = 50  # take as long as evaluating it
MAX_SHARE_OUTSIDE = 1e-3  # of a parent beyond its floor and ceiling, which a closed form ignores
GRID_REACH = 7.0  # in normal scores
NEGLIGIBLE = 20.0  # nats below a grid's peak
MAX_GRIDS = 30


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
            logs[at] = _closed_form(
                net, members, state, is_blank, place_of, latents[at, :normals], spreads[at], scratch
            )
            _record_and_advance(net, blanks, normals, state, latents[at : at + 1])
        mixture = Mixture(blanks, logs, latents, spreads, normalise(logs))
        if _share_outside(net, members, is_blank, place_of, mixture) <= MAX_SHARE_OUTSIDE:
            return mixture

    is_affordable = normals == 1 and (combinations == 1 or work * points <= max_work)
    logs = np.zeros(int(combinations) * points if is_affordable else 0)
    latents = np.zeros((len(logs), count))
    for at in range(0, len(logs), points):
        _grid(
            net,
            members,
            blanks[0],
            state,
            latents[at : at + points],
            logs[at : at + points],
            scratch,
        )
        _record_and_advance(net, blanks, normals, state, latents[at : at + points])
    return Mixture(blanks, logs, latents, latents[:0], normalise(logs) if len(logs) else np.nan)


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
def _is_normal(net: FlatNetwork, variable: int, is_blank: Flags) -> bool:
    return bool(is_blank[variable] and not net.nodes[variable].states)


@inner
def _is_linear(net: FlatNetwork, members: Integers, is_blank: Flags) -> bool:
    """Whether blank measurements have no spikes, and enter only lines, through their own warps."""
    for variable in members:
        node = net.nodes[variable]
        if node.options and _is_normal(net, variable, is_blank):
            return False
        first = node.choice_terms if node.options else node.line_terms
        for term in net.terms[first : first + node.parents]:
            own_slot = len(net.nodes) + net.nodes[term.parent].own_feature
            if _is_normal(net, term.parent, is_blank) and (node.options or term.slot != own_slot):
                return False
    return True


@kernel
def _closed_form(
    net: FlatNetwork,
    members: Integers,
    state: Floats,
    is_blank: Flags,
    place_of: Integers,
    means: Floats,
    spreads: Floats,
    scratch: Floats,
) -> float:
    """The logarithm of the integral over the scores. It fills in their means and spreads.

    Each line is an equation of a least-squares problem. Givens rotations make that triangular,
    and unlike a precision matrix they keep their digits when a line is almost exact.
    """
    count = len(means)
    triangle, equation = np.zeros((count, count + 1)), np.zeros(count + 1)
    log = count * math.log(2 * math.pi) / 2
    for variable in members:
        node = net.nodes[variable]
        if node.options:
            log += log_factor(net, variable, state, scratch)
            continue
        if is_blank[variable]:
            state[variable] = state[len(net.nodes) + node.own_feature] = 0
        line = line_of(net, node, state)
        mean = mean_of(net, node, line, state)
        equation[count] = (mean - state[variable]) / line.sd
        if is_blank[variable]:
            equation[place_of[variable]] = 1 / line.sd
        for term in net.terms[node.line_terms : node.line_terms + node.parents]:
            if _is_normal(net, term.parent, is_blank):
                slope = net.numbers[line.coefficients + term.step]
                equation[place_of[term.parent]] = -slope / line.sd
        for pivot in range(count):
            if equation[pivot]:
                length = math.hypot(triangle[pivot, pivot], equation[pivot])
                cosine, sine = triangle[pivot, pivot] / length, equation[pivot] / length
                for at in range(pivot, count + 1):
                    old, new = triangle[pivot, at], equation[at]
                    triangle[pivot, at] = cosine * old + sine * new
                    equation[at] = cosine * new - sine * old
                equation[pivot] = 0
        log -= line.log_scale + min(equation[count] ** 2, MAX_SQUARE) / 2

    for place in range(count - 1, -1, -1):
        log -= math.log(triangle[place, place])
        mean = triangle[place, count]
        for at in range(place + 1, count):
            mean -= triangle[place, at] * means[at]
        means[place] = mean / triangle[place, place]
        equation[place], spreads[place] = 1, 0  # a row of the inverse, whose length is the spread
        for pivot in range(place, count):
            entry = equation[pivot] / triangle[pivot, pivot]
            if entry:
                spreads[place], equation[pivot] = math.hypot(spreads[place], entry), 0
                for at in range(pivot + 1, count):
                    equation[at] -= entry * triangle[pivot, at]
    return log


@inner
def _share_outside(
    net: FlatNetwork, members: Integers, is_blank: Flags, place_of: Integers, mixture: Mixture
) -> float:
    """The most that any blank parent lies beyond its bounds."""
    most = 0.0
    for variable in members:
        node = net.nodes[variable]
        for term in net.terms[
            node.line_terms : node.line_terms + node.parents * (not node.options)
        ]:
            if _is_normal(net, term.parent, is_blank):
                parent, place, share = net.nodes[term.parent], place_of[term.parent], 0.0
                for bound, sign in ((parent.floor, 1), (parent.ceiling, -1)):
                    score = warped(net, parent.own_feature, bound)
                    for at in range(len(mixture.weights)):
                        gap = (score - mixture.latents[at, place]) / mixture.spreads[at, place]
                        share += mixture.weights[at] * normal_cdf(sign * gap)
                most = max(most, share)
    return most


@kernel
def _grid(
    net: FlatNetwork,
    members: Integers,
    blank: int,
    state: Floats,
    latents: Floats,
    logs: Floats,
    scratch: Floats,
) -> None:
    """Weigh scores on a grid that moves to the peak and closes in on it. The last is the spike."""
    line = line_of(net, net.nodes[blank], state)
    mean = mean_of(net, net.nodes[blank], line, state)
    low, high, last = mean - GRID_REACH * line.sd, mean + GRID_REACH * line.sd, len(logs) - 2
    logs[-1] = -np.inf
    for _ in range(MAX_GRIDS):
        step, highest = (high - low) / last, -np.inf
        for point in range(last + 1 + (net.nodes[blank].options > 0)):
            latents[point, 0] = low + point * step if point <= last else np.nan
            set_latent(net, blank, latents[point, 0], state)
            logs[point] = math.log(step) if point <= last else 0.0
            for variable in members:
                logs[point] += log_factor(net, variable, state, scratch)
            if point <= last:
                highest = max(highest, logs[point])
        left, right = 0, last
        while logs[left] < highest - NEGLIGIBLE:
            left += 1
        while logs[right] < highest - NEGLIGIBLE:
            right -= 1
        if highest == -np.inf or (left > 0 and right < last and right - left > last / 2):
            return
        width = high - low
        low = low + (left - 1) * step if left > 0 else low - width
        high = high - (last - right - 1) * step if right < last else high + width
        if not high - low > 1e-12 * abs(low):
            return
