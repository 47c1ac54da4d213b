"""A Bayesian network over named variables. It knows no file format and no drawing."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Self

import attrs
import numpy as np

from edakit.arrays import Floats
from edakit.checks import check_whole
from edakit.dag import Score, as_score, topological_order
from problems.bayesnet.data.options import MAX_STATES
from problems.bayesnet.data.table import Table
from problems.bayesnet.network.equivalence import Arc, compelled_arcs
from problems.bayesnet.network.findings import Direction, Edge, Findings, assess
from problems.bayesnet.network.probabilities import (
    FittedTables,
    Parents,
    draw_codes,
    log_probabilities,
    posterior,
    table_shape,
)
from problems.sheets import suggestion

MAX_SAMPLED_CELLS = 1_000_000_000  # 2 GB


def _as_names(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(names)


def _as_states(states: Iterable[Iterable[str]]) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(labels) for labels in states)


def _as_parents(parents: Iterable[Iterable[int]]) -> Parents:
    return tuple(tuple(map(int, family)) for family in parents)


def _as_tables(tables: Iterable[Any]) -> Sequence[Floats]:
    if isinstance(tables, FittedTables):
        return tables
    return tuple(np.array(table, np.float64, ndmin=2) for table in tables)


def _as_arcs(arcs: Iterable[Sequence[int]]) -> frozenset[Arc]:
    return frozenset((int(parent), int(child)) for parent, child in arcs)


@attrs.frozen(eq=False, repr=False, slots=False)
class NetworkModel:
    """Variables, the parents of each (as indices into `names`), and a probability table for each.

    A table has a row for each configuration of the parents, the first parent changing slowest,
    and a column for each state.
    """

    names: tuple[str, ...] = attrs.field(converter=_as_names)
    states: tuple[tuple[str, ...], ...] = attrs.field(converter=_as_states)
    parents: Parents = attrs.field(converter=_as_parents)
    tables: Sequence[Floats] = attrs.field(converter=_as_tables)
    imposed: frozenset[Arc] = attrs.field(default=frozenset(), converter=_as_arcs, kw_only=True)
    """The (parent, child) indices whose reversal the search's constraints ruled out."""
    confidences: tuple[tuple[float, float], ...] | None = attrs.field(default=None, kw_only=True)
    """From a bootstrap, for each edge: the confidence in it, and in its direction."""
    _findings: Findings | Callable[[], Findings] | None = attrs.field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if not len(self.names) == len(self.states) == len(self.parents) == len(self.tables):
            raise ValueError("names, states, parents and tables must have one entry a variable")
        _check_labels("variables", self.names)
        for name, labels, family in zip(self.names, self.states, self.parents, strict=True):
            _check_labels(f"states of {name!r}", labels)
            if len(labels) > MAX_STATES:
                raise ValueError(f"{name!r} has over {MAX_STATES:,} states")
            if len(set(family)) < len(family) or not all(0 <= p < len(self.names) for p in family):
                raise ValueError(f"the parents of {name!r} must be distinct variables' indices")
        topological_order(self.parents, self.names)  # refuses a cycle, by name
        if not self.imposed <= set(self.arcs):
            raise ValueError("an imposed direction must be an edge of the network")
        if not isinstance(self.tables, FittedTables):
            for child, table in enumerate(self.tables):
                shape = table_shape(self.sizes, child, self.parents[child])
                _check_table(self.names[child], table, shape)

    @classmethod
    def fit(
        cls,
        table: Any,
        parents: Iterable[Iterable[int]],
        score: str | Score = "bic",
        equivalent_sample_size: float = 1.0,
        imposed: Iterable[Arc] = (),
    ) -> Self:
        """The network with these parents, its tables fitted to a Table or to what one reads."""
        if not equivalent_sample_size > 0:
            raise ValueError(f"equivalent_sample_size must be above 0: {equivalent_sample_size}")
        data, graph = Table.read(table), _as_parents(parents)
        tables = FittedTables(data, graph, equivalent_sample_size)
        findings = partial(
            assess, data, graph, as_score(score, equivalent_sample_size=equivalent_sample_size)
        )
        return cls(data.names, data.states, graph, tables, imposed=imposed, findings=findings)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        return tuple(map(len, self.states))

    @cached_property
    def arcs(self) -> tuple[Arc, ...]:
        """The edges as (parent, child) indices."""
        return tuple((p, child) for child, family in enumerate(self.parents) for p in family)

    @property
    def edges(self) -> list[tuple[str, str]]:
        """The edges as (parent, child) names."""
        return [(self.names[parent], self.names[child]) for parent, child in self.arcs]

    @cached_property
    def children(self) -> Parents:
        children: list[list[int]] = [[] for _ in self.names]
        for parent, child in self.arcs:
            children[parent].append(child)
        return _as_parents(children)

    @cached_property
    def findings(self) -> Findings | None:
        """The score, strengths and decisions on the data, if the network was fitted to any."""
        return self._findings() if callable(self._findings) else self._findings

    @cached_property
    def edge_details(self) -> list[Edge]:
        """Each of `edges` with its direction's status, its strength and its confidence."""
        supported = compelled_arcs(self.parents)
        settled = compelled_arcs(self.parents, self.imposed) if self.imposed else supported
        details = []
        for index, (arc, edge) in enumerate(zip(self.arcs, self.edges, strict=True)):
            direction: Direction = (
                "supported" if arc in supported else "imposed" if arc in settled else "arbitrary"
            )
            strength = self.findings.strengths[index] if self.findings else None
            confidence = self.confidences[index] if self.confidences else (None, None)
            details.append(Edge(*edge, direction, strength, *confidence))
        return details

    def index(self, name: str) -> int:
        """The position of a variable in `names`, `states`, `parents` and `tables`."""
        if name not in self.names:
            raise ValueError(
                f"the network has no variable {name!r}: {suggestion(name, self.names)}"
            )
        return self.names.index(name)

    def probabilities(self, name: str, given: Mapping[str, str] | None = None) -> dict[str, float]:
        """One row of a variable's table: its distribution, given a state for each parent."""
        child, given, row = self.index(name), given or {}, 0
        wanted = [self.names[parent] for parent in self.parents[child]]
        if set(given) != set(wanted):
            raise ValueError(f"give a state for exactly the parents of {name!r}: {wanted}")
        for parent, parent_name in zip(self.parents[child], wanted, strict=True):
            if given[parent_name] not in self.states[parent]:
                raise ValueError(f"{parent_name!r} has no state {given[parent_name]!r}")
            row = row * self.sizes[parent] + self.states[parent].index(given[parent_name])
        return dict(zip(self.states[child], self.tables[child][row].tolist(), strict=True))

    def sample(self, rows: int, seed: int | None = None) -> Table:
        """Draw a table of independent rows."""
        check_whole("rows", rows)
        if rows * len(self.names) > MAX_SAMPLED_CELLS:
            raise ValueError(f"{rows:,} rows make over {MAX_SAMPLED_CELLS:,} cells: draw fewer")
        if seed is not None:
            check_whole("seed", seed, 0)
        return Table(self.names, self.states, draw_codes(self, rows, np.random.default_rng(seed)))

    def log_likelihood(self, data: Any, **options: Any) -> float:
        """The log-probability of all rows, in nats. `data` and `options` go to `Table.read`."""
        table = self._read(data, options)
        logs = log_probabilities(self, range(len(self.names)), table.codes)
        if table.counts is None:
            return float(logs.sum())
        return float(logs[table.counts > 0] @ table.counts[table.counts > 0])

    def predict_probabilities(self, name: str, data: Any, **options: Any) -> Floats:
        """For each row, the probability of each state of one variable, given all the others.

        Only its parents, its children and their other parents matter, so only those are read.
        """
        target = self.index(name)
        blanket = {*self.parents[target], *self.children[target]}
        blanket.update(parent for child in self.children[target] for parent in self.parents[child])
        unknown = [
            other for at, other in enumerate(self.names) if at not in blanket or at == target
        ]
        return posterior(self, target, self._read(data, options, unknown).codes)

    def predict(self, name: str, data: Any, **options: Any) -> list[str]:
        """For each row, the likeliest state of one variable, given all the others."""
        labels = self.states[self.index(name)]
        return [
            labels[code] for code in self.predict_probabilities(name, data, **options).argmax(1)
        ]

    def __repr__(self) -> str:
        return f"<Network of {len(self.names):,} variables and {len(self.arcs):,} edges>"

    def __eq__(self, other: object) -> bool:
        """Equal networks are the same model, whatever is known of their origin."""
        return (
            isinstance(other, NetworkModel)
            and (self.names, self.states, self.parents)
            == (other.names, other.states, other.parents)
            and (
                (
                    isinstance(self.tables, FittedTables) and self.tables == other.tables
                )  # the same fit, which may be too large to make
                or all(map(np.array_equal, self.tables, other.tables))
            )
        )

    def __hash__(self) -> int:
        return hash((self.names, self.parents))

    def _read(self, data: Any, options: Mapping[str, Any], unknown: Sequence[str] = ()) -> Table:
        """Rows in this network's columns and states. A dict of single values is one row."""
        if isinstance(data, Table) and (data.names, data.states) == (self.names, self.states):
            return Table.read(data, like=self, unknown=unknown, **options) if options else data
        if isinstance(data, Mapping) and all(np.ndim(value) == 0 for value in data.values()):
            data = {name: [value] for name, value in data.items()}
        return Table.read(data, like=self, unknown=unknown, **options)


def _check_labels(role: str, labels: Sequence[str]) -> None:
    if not labels or not all(isinstance(label, str) for label in labels):
        raise ValueError(f"the {role} must be one or more names, as text")
    if len(set(labels)) < len(labels):
        raise ValueError(f"{Counter(labels).most_common(1)[0][0]!r} is twice among the {role}")


def _check_table(name: str, table: Floats, shape: tuple[int, int]) -> None:
    if table.shape != shape:
        raise ValueError(f"the table of {name!r} must have shape {shape}, not {table.shape}")
    if not ((table >= 0).all() and (abs(table.sum(axis=1) - 1) <= 1e-5).all()):
        raise ValueError(f"each row of the table of {name!r} must be probabilities that sum to 1")
