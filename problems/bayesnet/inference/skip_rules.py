"""Evidence about questions that can be skipped.

A distribution gives a broken rule a slight chance, so that a row which was asked by mistake still
gets a prediction. A question would then get an answer about nobody, so it is refused instead.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from edakit.arrays import Floats
from problems.bayesnet.data.skips import NOT_APPLICABLE, Skip, conditions_of, rules_of, sharp_rules
from problems.bayesnet.inference.asking import ImpossibleEvidence
from problems.bayesnet.network.model import NetworkModel


def skipped_cells(network: NetworkModel) -> dict[int, float]:
    """For each variable that can be skipped, the cell that says so."""
    cells: dict[int, float] = {
        variable: NOT_APPLICABLE
        for variable, size in enumerate(network.sizes)
        if not size and network.distributions[variable].can_skip
    }
    for skip in sharp_rules(network.skips):
        cells.setdefault(skip.variable, network.sizes[skip.variable] - 1)
    return cells


def rounded(network: NetworkModel, variable: int, values: Floats) -> Floats:
    """A measurement as the data would record it, but on the same side of each rule that it sets."""
    own = network.distributions[variable]
    nearest: Floats = own.rounded(values)
    for rule in (rule for rule in network.skips if rule.filter == variable):
        rows = rule.covers(nearest) != rule.covers(values)
        nearest[rows] = own.rounded(
            nearest[rows] + own.step * np.sign(values[rows] - nearest[rows])
        )
    return nearest


def check_skips(
    network: NetworkModel,
    known: Mapping[int, float],
    treated: Mapping[int, float],
    asked: Collection[int],
) -> None:
    """A variable that is set is free of its own rules, but is still a filter for others. The
    `asked` ones are known only to have an answer."""
    if not (rules := sharp_rules(network.skips)):
        return
    names, skipped = network.names, skipped_cells(network)
    cells = {
        variable: NOT_APPLICABLE if cell == skipped.get(variable) else cell
        for variable, cell in {**known, **treated}.items()
    }
    answered = [variable for variable in known if cells[variable] != NOT_APPLICABLE] + [*asked]
    for variable in known.keys() - answered:
        own = rules_of(rules, variable)
        if own and not any(
            rule.filter not in cells or rule.covers(np.array(cells[rule.filter])) for rule in own
        ):
            raise ImpossibleEvidence(
                f"{names[variable]!r} is given as not applicable, but by the other evidence it is "
                f"asked: it is skipped only where {conditions_of(own)}"
            )

    escaped: dict[int, list[Skip]] = defaultdict(list)
    for variable in answered:  # it grows by the unknown filters that must have been asked too
        for rule in rules_of(rules, variable):
            escaped[rule.filter].append(rule)
            if rule.is_nested and rule.filter not in {*cells, *answered}:
                answered.append(rule.filter)
    for source, own in escaped.items():
        cuts = [cut for rule in own for cut in (rule.below, rule.above) if np.isfinite(cut)]
        values = [*(range(network.sizes[source] - (source in skipped)) or cuts)]
        values += [NOT_APPLICABLE] if source in skipped else []
        tried = np.array([cells[source]] if source in cells else values)
        covers = np.array([rule.covers(tried) for rule in own])
        if covers.any(axis=0).all():
            broken = "; ".join(
                f"{names[rule.variable]!r} is not asked where {rule.condition}"
                + (f", or where {names[source]!r} is not" if rule.is_nested else "")
                for rule, covered in zip(own, covers, strict=True)
                if covered.any()
            )
            raise ImpossibleEvidence(f"the evidence needs an answer that is never given: {broken}")
