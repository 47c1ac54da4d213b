"""From the variables and the tables that a file declares, in any format, to a network."""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats
from problems.bayesnet.network.distributions import UnknownTable
from problems.bayesnet.network.model import NetworkModel
from problems.bayesnet.network.probabilities import check_cells
from problems.sheets import listed

ROUNDING = 0.02  # a row whose sum is further from 1 is a mistake, not a rounded row
SLIPS = 0.05  # published files lack the odd table; one that lacks more has lost its edges too
EXACT = 1e-6  # a row whose sum is this near to 1 is kept as written


class Fault(ValueError):
    """A fault on a line of the file."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"line {line}: {message}")


class Gap(Fault):
    """A fault that leaves a table unknown, and the graph whole."""


class Variable(NamedTuple):
    line: int
    name: str
    states: list[str]
    kind: str = "chance"
    """Or, in an influence diagram, "decision" or "utility"."""


class Family(NamedTuple):
    """A variable's name and then its parents', and what makes their table once it is safe to."""

    line: int
    names: list[str]
    table: Callable[[Variable, list[Variable]], Floats]


def unsupported(line: int, name: str, kind: str) -> Fault:
    return Fault(line, f"{name!r} is a node of kind {kind!r}; only discrete nodes are read")


def assemble(declared: Sequence[Variable], families: Iterable[Family]) -> NetworkModel:
    declared, families = _without_choices(declared, families)
    variables = _by_name(declared)
    index = {name: position for position, name in enumerate(variables)}
    parents: dict[str, list[int]] = {}
    tables: dict[str, Floats | UnknownTable] = {}
    total = 0
    for family in families:
        child, *given = _members(family, variables)
        if child.name in tables and (parents[child.name] or not _is_even(tables[child.name])):
            raise Fault(family.line, f"{child.name!r} has a second table")
        cells = row_count(given) * len(child.states)
        check_cells(child.name, cells, total)
        total += cells
        parents[child.name] = [index[parent.name] for parent in given]
        try:
            tables[child.name] = family.table(child, given)
        except Gap as gap:
            tables[child.name] = UnknownTable(child.name, f"in the network's file, {gap}")
    if bare := [name for name in variables if name not in tables]:
        if len(bare) > max(1, SLIPS * len(variables)):
            raise ValueError(f"it has no table for {listed(bare)}; it may have been cut short")
        message = f"the network's file has no table for {listed(bare)}, so it names no parents"
        warnings.warn(message, stacklevel=1)
        tables |= {name: UnknownTable(name, "the network's file has none") for name in bare}
    return NetworkModel(
        variables,
        [variable.states for variable in declared],
        [parents.get(name, []) for name in variables],
        [tables[name] for name in variables],
    )


def _without_choices(
    declared: Sequence[Variable], families: Iterable[Family]
) -> tuple[list[Variable], list[Family]]:
    """An influence diagram as a network. A decision's parents only say what is known by then."""
    decisions = [each for each in declared if each.kind == "decision"]
    utilities = [each for each in declared if each.kind == "utility"]
    for nodes, notice in (
        (decisions, "took the decisions as inputs, with no parents and equally likely options"),
        (utilities, "left out the utilities"),
    ):
        if nodes:
            warnings.warn(f"{notice}: {listed(each.name for each in nodes)}", stacklevel=1)
    others = {each.name for each in decisions + utilities}
    kept = [family for family in families if others.isdisjoint(family.names[:1])]
    inputs = [Family(each.line, [each.name], _even) for each in decisions]
    return [each for each in declared if each.kind != "utility"], kept + inputs


def _even(child: Variable, _: list[Variable]) -> Floats:
    return np.full((1, len(child.states)), 1 / len(child.states))


def _by_name(declared: Sequence[Variable]) -> dict[str, Variable]:
    if not declared:
        raise ValueError("it declares no variables")
    variables: dict[str, Variable] = {}
    for variable in declared:
        line, name, states, _ = variable
        if not name:
            raise Fault(line, "a variable has no name")
        if variables.setdefault(name, variable) is not variable:
            raise Fault(line, f"{name!r} is declared twice")
        if not states:
            raise Fault(line, f"{name!r} has no states")
        if len(set(states)) < len(states):
            raise Fault(line, f"{name!r} lists a state twice")
    return variables


def _members(family: Family, variables: dict[str, Variable]) -> list[Variable]:
    for name in family.names or [""]:
        if name not in variables:
            raise Fault(family.line, f"{name!r} is not a declared variable")
    if len(set(family.names)) < len(family.names):
        raise Fault(family.line, f"the table of {family.names[0]!r} names a variable twice")
    return [variables[name] for name in family.names]


def _is_even(table: Floats | UnknownTable) -> bool:
    """aGrUM's files may hold an even table with no parents ahead of the real one."""
    return isinstance(table, np.ndarray) and not np.ptp(table)


def row_count(parents: Iterable[Variable]) -> int:
    return math.prod(len(parent.states) for parent in parents)


def read_numbers(line: int, words: Sequence[str], child: Variable, rows: int) -> Floats:
    """So many rows of a number for each state, filled row by row."""
    numbers = []
    for word in words:
        try:
            numbers.append(float(word))
        except ValueError:
            raise Fault(line, f"{word[:40]!r} is not a number") from None
    if len(numbers) != (wanted := rows * len(child.states)):
        raise Fault(line, f"{child.name!r} needs {wanted} numbers here, not {len(numbers)}")
    return np.array(numbers).reshape(rows, -1)


def checked_rows(line: int, rows: Floats, child: Variable) -> Floats:
    """Distributions of the child, normalised where they were rounded."""
    if not (rows >= 0).all():
        raise Fault(line, f"a probability of {child.name!r} is not from 0 to 1")
    sums = rows.sum(axis=1, keepdims=True)
    errors = abs(sums - 1)
    if errors.max() > ROUNDING + EXACT:
        worst = sums.flat[errors.argmax()]
        raise Fault(line, f"probabilities of {child.name!r} sum to {worst:g}, not 1")
    return np.where(errors > EXACT, rows / sums, rows)


def read_rows(line: int, words: Sequence[str], child: Variable, rows: int) -> Floats:
    """Distributions listed one after another. No numbers at all are a gap."""
    if not words:
        raise Gap(line, f"{child.name!r} has no numbers")
    return checked_rows(line, read_numbers(line, words, child, rows), child)


def noisy_max(leak: Floats, effects: Iterable[Floats]) -> Floats:
    """The table of the highest of independent effects, whose cumulative distributions multiply.

    Each parent's effect has a cumulative row for each of its states, and the leak has one row.
    """
    combined = leak
    for effect in effects:
        combined = (combined[:, None] * effect).reshape(-1, leak.shape[1])
    return np.diff(np.maximum.accumulate(combined, axis=1), axis=1, prepend=0)
