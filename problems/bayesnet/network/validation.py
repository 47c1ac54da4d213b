"""Turning what a network is made from into its fields, and refusing what is malformed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from edakit.dag import topological_order
from problems.bayesnet.data.options import MAX_STATES
from problems.bayesnet.network.distributions import Distribution, ProbabilityTable
from problems.bayesnet.network.equivalence import Arc
from problems.bayesnet.network.fitting import FittedDistributions
from problems.bayesnet.network.probabilities import Model, Parents
from problems.sheets import suggestion


def as_names(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(names)


def as_states(states: Iterable[Iterable[str]]) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(labels) for labels in states)


def as_parents(parents: Iterable[Iterable[int]]) -> Parents:
    return tuple(tuple(map(int, family)) for family in parents)


def as_graph(given: Iterable[Iterable[Any]], names: Sequence[str]) -> Parents:
    """From each variable's parents by index, or from (parent, child) edges by name."""
    entries: list[Any] = [entry if isinstance(entry, str) else tuple(entry) for entry in given]
    if entries and not any(isinstance(end, str) for entry in entries for end in entry):
        return as_parents(entries)
    parents: dict[str, set[int]] = {name: set() for name in names}
    for edge in entries:
        if isinstance(edge, str) or len(edge) != 2:
            raise ValueError(f"give each edge as a pair of names, (parent, child), not {edge!r}")
        for end in edge:
            if end not in parents:
                raise ValueError(
                    f"the table has no variable {end!r}: {suggestion(str(end), names)}"
                )
        parents[edge[1]].add(names.index(edge[0]))
    return as_parents(map(sorted, parents.values()))


def as_sequence(distributions: Iterable[Any]) -> Sequence[Any]:
    return distributions if isinstance(distributions, FittedDistributions) else tuple(distributions)


def as_arcs(arcs: Iterable[Sequence[int]]) -> frozenset[Arc]:
    return frozenset((int(parent), int(child)) for parent, child in arcs)


def check_graph(network: Model) -> None:
    names, states, parents = network.names, network.states, network.parents
    if not len(names) == len(states) == len(parents) == len(network.distributions):
        raise ValueError("names, states, parents and tables must have one entry a variable")
    if not names:
        raise ValueError("a network needs one variable or more")
    _check_labels("variables", names)
    for name, labels, family in zip(names, states, parents, strict=True):
        _check_labels(f"states of {name!r}", labels)
        if len(labels) > MAX_STATES:
            raise ValueError(f"{name!r} has over {MAX_STATES:,} states")
        if len(set(family)) < len(family) or not all(0 <= p < len(names) for p in family):
            raise ValueError(f"the parents of {name!r} must be distinct variables' indices")
    topological_order(parents, names)  # refuses a cycle, by name


def check_skips(network: Model) -> None:
    variables = range(len(network.names))
    for skip in network.skips:
        if not (skip.variable in variables and skip.filter in variables):
            raise ValueError("a rule must name its question and its filter by their indices")
        own, filters = (range(network.sizes[at]) for at in (skip.variable, skip.filter))
        if skip.own_state not in (None, *own) or not set(skip.states) <= set(filters):
            raise ValueError(f"a rule of {network.names[skip.variable]!r} has an unknown state")


def checked_distributions(network: Model) -> Sequence[Distribution]:
    """The network's distributions, with a `ProbabilityTable` for each that is a plain grid."""
    if isinstance(network.distributions, FittedDistributions):
        return network.distributions
    distributions = []
    for child, given in enumerate(network.distributions):
        sizes = tuple(network.sizes[parent] for parent in network.parents[child])
        is_grid = isinstance(given, np.ndarray) or not isinstance(given, Distribution)
        distribution = ProbabilityTable(np.array(given, ndmin=2), sizes) if is_grid else given
        try:
            distribution.check(network.sizes[child], sizes)
        except ValueError as error:
            kind = "table" if is_grid else "distribution"
            raise ValueError(f"the {kind} of {network.names[child]!r} {error}") from None
        distributions.append(distribution)
    return tuple(distributions)


def _check_labels(role: str, labels: Sequence[str]) -> None:
    if not all(isinstance(label, str) for label in labels):
        raise ValueError(f"the {role} must be names, as text")
    if len(set(labels)) < len(labels):
        raise ValueError(f"{Counter(labels).most_common(1)[0][0]!r} is twice among the {role}")
