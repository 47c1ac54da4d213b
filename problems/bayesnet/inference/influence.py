"""Which variables tell most about an outcome, and in which direction."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
import scipy

from edakit.arrays import Floats
from problems.bayesnet.inference.answers import Answer, Chances
from problems.bayesnet.inference.asking import Asker
from problems.bayesnet.inference.extrapolation import warn_outside
from problems.bayesnet.network.marginalising import group_factors, with_ancestors
from problems.bayesnet.network.probabilities import batches

SLICES = 16  # equally likely ranges, into which a measurement is cut
FULL_EFFORTS = 4  # are shared among the outcome's states or slices
MIN_SHARE = 0.02  # of the likeliest state's probability: a rarer state is not shown as an extreme
MAX_OUTCOMES = 1000
MIN_INFORMATION = 1e-12


class Influence(NamedTuple):
    """What observing one more variable would tell about an outcome."""

    variable: str
    """The name of the variable."""
    information: float
    """Its mutual information with the outcome, in nats."""
    state: Any
    """The outcome's label whose probabilities `low` and `high` are; None if they are means."""
    low: float
    """The lowest probability or mean of the outcome, over the values of the variable."""
    low_when: Any
    """The variable's label that gives `low`, or for a measurement a quarter such as '<= 21.5'."""
    high: float
    """The highest probability or mean of the outcome."""
    high_when: Any
    """The label or the quarter that gives `high`."""


def influences(
    asker: Asker, target: int, known: Mapping[int, float], state: int | None
) -> list[Influence]:
    """Each variable's joint distribution with the target comes from one question for each of the
    target's states or slices. A measurement that is the target counts only where it applies."""
    if asker.network.sizes[target] > MAX_OUTCOMES:
        raise ValueError(f"an outcome may have at most {MAX_OUTCOMES:,} states")
    network, others = asker.network, _connected(asker, target, known)
    before = asker.infer(known, [target, *others])
    if not (network.sizes[target] or before[target].not_applicable < 1):
        raise ValueError(f"{network.names[target]!r} does not apply, given this evidence")
    warn_outside(asker.outside(known), stacklevel=4)
    cells, shares, outcomes = _cases(before[target])
    cuts = {variable: _cuts(before[variable]) for variable in others}
    asker = attrs.evolve(asker, effort=asker.effort * min(1, FULL_EFFORTS / len(cells)))
    rows: dict[int, list[Floats]] = {variable: [] for variable in others}
    for cell, share in zip(cells.tolist(), shares, strict=True):
        for variable, answer in asker.infer({**known, target: cell}, others).items():
            rows[variable].append(share * _shares(answer, cuts[variable]))

    found = []
    for variable in others:
        joint = np.array(rows[variable])
        information = float(
            scipy.special.rel_entr(joint, np.outer(joint.sum(axis=1), joint.sum(axis=0))).sum()
        )
        if information < MIN_INFORMATION or (len(cuts[variable]) and not joint[:, :-1].any()):
            continue
        joint, whens = _shown(joint, network.labels[variable], cuts[variable])
        figures = outcomes.T @ (joint / joint.sum(axis=0))
        # The state that moves most, and of two that move alike the rarer.
        moves = np.ptp(figures, axis=1) - 1e-9 * (shares @ outcomes)
        shown = int(moves.argmax()) if state is None else state
        label = network.labels[target][shown] if network.sizes[target] else None
        (low, *_, high), own = figures[shown].argsort(), figures[shown].tolist()
        found.append(
            Influence(
                network.names[variable],
                information,
                label,
                own[low],
                whens[low],
                own[high],
                whens[high],
            )
        )
    return sorted(found, key=lambda influence: -influence.information)


def _connected(asker: Asker, target: int, known: Mapping[int, float]) -> list[int]:
    """The blanks that are not d-separated from the target: those that would be in its group."""
    graph, is_blank, connected = asker.posed.graph, np.isnan(asker.row(known)), []
    variables = np.arange(is_blank.size)
    for batch in batches(len(variables), len(variables)):
        factors = with_ancestors(
            graph, ~is_blank | (variables == target) | (variables == batch[:, None])
        )
        groups = group_factors(graph, is_blank.repeat(len(batch), axis=0), factors)
        connected += batch[groups[np.arange(len(batch)), batch] == groups[:, target]].tolist()
    return [variable for variable in connected if variable != target and is_blank[0, variable]]


def _cases(answer: Answer) -> tuple[Floats, Floats, Floats]:
    """The target's cells to ask about, their probabilities, and the outcome's figures at each."""
    if isinstance(answer, Chances):
        shares = np.array(list(answer.values()))
        codes = np.flatnonzero(shares)
        return codes.astype(np.float64), shares[codes], np.eye(len(shares))[codes]
    count = SLICES * 25
    values = answer.quantile((np.arange(count) + 0.5) / count).reshape(SLICES, -1)
    return (
        np.median(values, axis=1),
        np.full(SLICES, 1 / SLICES),
        values.mean(axis=1, keepdims=True),
    )


def _cuts(answer: Answer) -> Floats:
    if isinstance(answer, Chances):
        return np.empty(0)
    cuts: Floats = np.unique(answer.quantile(np.arange(1, SLICES) / SLICES))  # or one NaN
    if answer.cdf(cuts[-1]) == 1:  # a spike at the top gets a slice of its own
        cuts[-1] = np.nextafter(cuts[-1], -np.inf)
    return cuts


def _shares(answer: Answer, cuts: Floats) -> Floats:
    """Of each state; or of each slice, and then that the measurement does not apply."""
    if isinstance(answer, Chances):
        return np.array(list(answer.values()))
    shares = np.nan_to_num(np.diff(answer.cdf(cuts), prepend=0, append=1)).clip(0)
    return np.append(shares * (1 - answer.not_applicable), answer.not_applicable)


def _shown(joint: Floats, labels: Sequence[Any], cuts: Floats) -> tuple[Floats, list[Any]]:
    """The columns to compare, with their names: the usual states, or the outer quarters."""
    shares = joint.sum(axis=0)
    if labels:
        codes = np.flatnonzero(shares >= min(MIN_SHARE * shares.max(), np.sort(shares)[-2]))
        return joint[:, codes], [labels[code] for code in codes.tolist()]
    joint, reached = joint[:, :-1], shares.cumsum()[:-2] / shares[:-1].sum()
    lower, upper = abs(reached - 0.25).argmin(), abs(reached - 0.75).argmin()
    quarters = joint[:, : lower + 1].sum(axis=1), joint[:, upper + 1 :].sum(axis=1)
    return np.column_stack(quarters), [
        _bound("<=", "<", cuts[lower]),
        _bound(">", ">=", cuts[upper]),
    ]


def _bound(sign: str, sign_at_spike: str, cut: float) -> str:
    rounded = float(f"{cut:.4g}")
    return f"{sign_at_spike if rounded == np.nextafter(cut, np.inf) else sign} {rounded:.12g}"
