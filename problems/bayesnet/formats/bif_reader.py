"""Reading BIF, as the bnlearn repository, JavaBayes, aGrUM and pgmpy write it."""

import math
import unicodedata
import warnings

import numpy as np

from edakit.arrays import Floats
from problems.bayesnet.formats.bif_names import restore_names
from problems.bayesnet.formats.bif_syntax import (
    BifError,
    Distribution,
    Entry,
    Variable,
    parse,
    phrase,
    split_names,
)
from problems.bayesnet.network.model import NetworkModel
from problems.bayesnet.network.probabilities import check_cells
from problems.sheets import listed

ROUNDING = 0.02  # a row whose sum is further from 1 is a mistake, not a rounded row
SLIPS = 0.05  # published files lack the odd row or table; a file that lacks more is broken
EXACT = 1e-6  # a row whose sum is this near to 1 is kept as written


def from_bif(text: str) -> NetworkModel:
    text = unicodedata.normalize("NFC", text)  # as the cells of a table are
    try:
        return restore_names(_assemble(*parse(text)), text)
    except BifError as error:
        line = len((text[: error.offset] + ".").splitlines())
        raise ValueError(f"line {line}: {error}") from None


def _assemble(declared: list[Variable], blocks: list[Distribution]) -> NetworkModel:
    if not declared:
        raise ValueError("it declares no variables")
    variables: dict[str, Variable] = {}
    for variable in declared:
        if variables.setdefault(variable.name, variable) is not variable:
            raise BifError(variable.offset, f"{variable.name!r} is declared twice")

    index = {name: position for position, name in enumerate(variables)}
    parents: dict[str, list[int]] = {}
    tables: dict[str, Floats] = {}
    total = 0
    for block in blocks:
        child, *family = _members(block, variables)
        # aGrUM's files may hold an even table with no parents ahead of the real one
        if child.name in tables and (parents[child.name] or np.ptp(tables[child.name])):
            raise BifError(block.offset, f"{child.name!r} has a second probability block")
        cells = math.prod(len(member.states) for member in [child, *family])
        check_cells(child.name, cells, total)
        total += cells
        parents[child.name] = [index[parent.name] for parent in family]
        tables[child.name] = _table(block, child, family)
    for variable in _left_bare(declared, parents):
        parents[variable.name] = []
        tables[variable.name] = np.full((1, len(variable.states)), 1 / len(variable.states))
    states = [variable.states for variable in declared]
    return NetworkModel(
        index, states, map(parents.__getitem__, index), map(tables.__getitem__, index)
    )


def _left_bare(declared: list[Variable], parents: dict[str, list[int]]) -> list[Variable]:
    """The variables with no probability block, if they are few and nothing depends on them."""
    bare = [variable for variable in declared if variable.name not in parents]
    needed = {declared[parent].name for family in parents.values() for parent in family}
    for variable in bare:
        if variable.name in needed or len(bare) > SLIPS * len(declared):
            raise BifError(variable.offset, f"{variable.name!r} has no probability block")
    if bare:
        _warn_of_gap(listed(variable.name for variable in bare))
    return bare


def _warn_of_gap(gap: str) -> None:
    message = f"the BIF file has no probabilities for {gap}: took the states as equally likely"
    warnings.warn(message, stacklevel=1)


def _members(block: Distribution, variables: dict[str, Variable]) -> list[Variable]:
    """The child and then its parents, from `child | parents` or from a plain list."""
    bar = block.heading.index("|") if "|" in block.heading else 0
    names = [phrase(block.heading[:bar])] if bar else []
    rest = block.heading[bar + 1 :] if bar else block.heading
    names += split_names(rest, single=phrase(rest) in variables)
    for name in names or [""]:
        if name not in variables:
            raise BifError(block.offset, f"{name!r} is not a declared variable")
    if len(set(names)) < len(names):
        raise BifError(block.offset, f"the block of {names[0]!r} names a variable twice")
    return [variables[name] for name in names]


def _table(block: Distribution, child: Variable, family: list[Variable]) -> Floats:
    sizes = [len(parent.states) for parent in family]
    codes = [{state: code for code, state in enumerate(parent.states)} for parent in family]
    table = np.full((math.prod(sizes), len(child.states)), np.nan)
    default, repeats = None, []
    for entry in block.entries:
        if entry.kind == "default":
            default = _rows(entry, child, 1)
            continue
        first = 0 if entry.kind == "table" else _row_index(entry, family, codes)
        rows = table if entry.kind == "table" else table[first : first + 1]
        if not np.isnan(rows).all():
            repeats.append(entry)
        rows[:] = _rows(entry, child, len(rows))

    absent = np.isnan(table[:, 0])
    if repeats:
        if not len(repeats) == absent.sum() <= SLIPS * len(table) or default is not None:
            raise BifError(repeats[0].offset, f"this row of {child.name!r} was given before")
        _warn_of_gap(f"{child.name!r} given {_first_gap(table, family)}, and another row twice")
        table[absent] = 1 / len(child.states)
    elif default is not None:
        table[absent] = default
    elif absent.any() and family and ["function", "max"] in block.properties:
        table[absent] = _noisy_max(table, sizes)[absent]
    if np.isnan(table).any():
        gap = _first_gap(table, family)
        raise BifError(block.offset, f"{child.name!r} has no probabilities for {gap}")
    return table


def _first_gap(table: Floats, family: list[Variable]) -> str:
    row = np.isnan(table[:, 0]).argmax()
    codes = np.unravel_index(row, [len(parent.states) for parent in family])
    states = (parent.states[code] for parent, code in zip(family, codes, strict=True))
    return f"({', '.join(states)})"


def _row_index(entry: Entry, family: list[Variable], codes: list[dict[str, int]]) -> int:
    given = split_names(entry.given, single=len(family) == 1)
    if len(given) != len(family):
        raise BifError(entry.offset, f"the row names {len(given)} states for {len(family)} parents")
    row = 0
    for parent, known, state in zip(family, codes, given, strict=True):
        if state not in known:
            raise BifError(entry.offset, f"{parent.name!r} has no state {state!r}")
        row = row * len(known) + known[state]
    return row


def _rows(entry: Entry, child: Variable, count: int) -> Floats:
    """The entry's numbers as `count` distributions. In a flat table the child changes slowest."""
    wanted, found = count * len(child.states), len(entry.numbers)
    if found != wanted:
        raise BifError(entry.offset, f"{child.name!r} needs {wanted} numbers here, not {found}")
    rows = np.array(entry.numbers).reshape(-1, count).T
    if not (rows >= 0).all():
        raise BifError(entry.offset, f"a probability of {child.name!r} is not from 0 to 1")
    sums = rows.sum(axis=1, keepdims=True)
    errors = abs(sums - 1)
    if errors.max() > ROUNDING + EXACT:
        worst = sums.flat[errors.argmax()]
        raise BifError(entry.offset, f"probabilities of {child.name!r} sum to {worst:g}, not 1")
    return np.where(errors > EXACT, rows / sums, rows)


def _noisy_max(table: Floats, sizes: list[int]) -> Floats:
    """A whole table from its first row, the leak, and the rows with one parent off its first state.

    The child is the highest of independent effects, so their cumulative distributions multiply.
    """
    cumulative = table.cumsum(axis=1)
    leak = combined = cumulative[:1]
    for position, size in enumerate(sizes):
        alone = cumulative[np.arange(size) * math.prod(sizes[position + 1 :])]
        effects = np.minimum(alone, leak) / np.where(leak > 0, leak, 1)
        combined = (combined[:, None] * effects).reshape(-1, table.shape[1])
    return np.diff(np.maximum.accumulate(combined, axis=1), axis=1, prepend=0)
