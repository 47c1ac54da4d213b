"""Hugin's NET, as Hugin, SamIam, GeNIe, R bnlearn, aGrUM and pgmpy write it."""

import re
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats
from problems.bayesnet.formats.exchange import placing
from problems.bayesnet.formats.exchange.assembly import (
    Family,
    Fault,
    Gap,
    Variable,
    assemble,
    checked_rows,
    read_numbers,
    row_count,
    unsupported,
)
from problems.bayesnet.formats.exchange.scanner import Scanner, split_family, unquoted
from problems.bayesnet.formats.exchange.spelling import (
    Spelling,
    ascii_words,
    identifier,
    respell,
    restore_names,
)
from problems.bayesnet.network.model import NetworkModel

STRING = r'"(?:[^"\\]|\\.)*+"'
COMMENT = r"%[^\n]*"
# aGrUM leaves a state such as [0;1[ unquoted, so a semicolon inside a flat list ends nothing
VALUE = rf'((?:\((?:{STRING}|[^"(){{}}])*+\)|{STRING}|[^";{{}}])*+);'
KINDS = "discrete|continuous|temporal|decision|utility|function|instance"
KEYWORDS = {*KINDS.split("|"), "class", "data", "net", "potential", "states"}


def _name(name: str, fallback: str) -> str:
    word = identifier(name, fallback)
    return word + "_" * (word in KEYWORDS or word.endswith(("node", "potential")))  # for pgmpy


def _state(state: str, fallback: str) -> str:
    """Hugin takes any string, but pgmpy parts one at spaces, commas and brackets."""
    is_plain = re.fullmatch(r"[\w.+<>=-]+", state, re.ASCII)
    return state if is_plain else ascii_words(state, r"[\w.-]+") or fallback


SPELLING = Spelling("NET", _name, _state)


class _Attribute(NamedTuple):
    line: int
    value: str


def from_net(text: str) -> NetworkModel:
    scanner = Scanner(text, COMMENT, f"{STRING}?")  # an unclosed string is passed over once
    variables, potentials = [], []
    is_class = scanner.take(r"class\s+\w+\s*\{")
    while not (scanner.take("}") if is_class else scanner.at_end):
        line = scanner.line
        if scanner.take(r"net\s*\{"):
            _attributes(scanner)
        elif is_class and scanner.take(rf"\w+\s*={VALUE}"):
            continue
        elif potential := scanner.take(r"potential\s*\(([^{};]*)\)\s*\{"):
            potentials.append((line, potential[1], _attributes(scanner)))
        else:
            variables.append(_node(scanner))
    if not scanner.at_end:
        raise Fault(scanner.line, "more follows the class; only a file of one class is read")
    names = {variable.name for variable in variables}
    families = (
        Family(line, split_family(heading, names), partial(_table, line, attributes))
        for line, heading, attributes in potentials
    )
    return restore_names(assemble(variables, families), text, SPELLING)


def _attributes(scanner: Scanner) -> dict[str, _Attribute]:
    """Those up to the brace that closes the block."""
    attributes = {}
    while not scanner.take("}"):
        line = scanner.line
        key = scanner.expect(r"([\w.-]+)\s*=", "an attribute or '}'")[1]
        attributes[key] = _Attribute(line, scanner.expect(VALUE, "a value and ';'")[1])
    return attributes


def _node(scanner: Scanner) -> Variable:
    line = scanner.line
    opening = rf"((?:(?:{KINDS})\s+)++(?:node\s)?|node\s)([^{{}};:]*+)[{{:]"
    kinds, heading = scanner.expect(opening, "'net', 'node' or 'potential'").groups()
    name = unquoted(heading)
    kind = next((kind for kind in kinds.split() if kind not in ("discrete", "node")), "chance")
    if kind not in ("chance", "decision", "utility"):
        raise unsupported(line, name, kind)
    lists = {key: _items(value) for key, (_, value) in _attributes(scanner).items()}
    states, values = lists.get("states", []), lists.get("state_values", [])
    if values and not any(states):
        is_interval = lists.get("subtype") == ["interval"]
        states = [f"{low} - {high}" for low, high in pairwise(values)] if is_interval else values
    return Variable(line, name, states, kind)


def _items(value: str) -> list[str]:
    """The strings and the bare words of a flat list."""
    inside = value.strip().removeprefix("(").removesuffix(")")
    return [
        re.sub(r'\\(["\\])', r"\1", item[1:-1]) if item.startswith('"') else item
        for item in re.findall(rf'{STRING}|[^\s"]+', inside, re.DOTALL)
        if item != ","
    ]


def _table(
    line: int, attributes: dict[str, _Attribute], child: Variable, parents: list[Variable]
) -> Floats:
    if "data" not in attributes:
        instead = "an expression in place of" if "model_data" in attributes else "no"
        raise Gap(line, f"{child.name!r} has {instead} numbers")
    line, data = attributes["data"]
    rows = read_numbers(line, re.findall(r"[^\s()]+", data), child, row_count(parents))
    # Hugin normalises, so its files hold counts, and rows of ones where nothing was entered
    sums = rows.sum(axis=1, keepdims=True)
    are_counts = (rows == rows.round()).all(axis=1, keepdims=True) & (sums > 0) & np.isfinite(sums)
    return checked_rows(line, rows / np.where(are_counts, sums, 1), child)


def to_net(network: NetworkModel, notices: list[str]) -> str:
    written, comments = respell(network, SPELLING, notices)
    lines = ["net", "{", f"  node_size = ({placing.WIDTH} {placing.HEIGHT});", "}"]
    for child, (x, y) in enumerate(placing.corners(written)):
        if child in comments:
            lines.append(f"% {comments[child]}")
        states = " ".join(f'"{state}"' for state in written.states[child])
        lines += [f"node {written.names[child]}", "{", f"  states = ({states});"]
        lines += [f"  position = ({x} {y});", "}"]
    for name, family, table in zip(written.names, written.parents, written.tables, strict=True):
        given = " | " + " ".join(written.names[parent] for parent in family) if family else ""
        data = _nested(table.reshape(*(written.sizes[parent] for parent in family), -1))
        lines += [f"potential ({name}{given})", "{", f"  data = {data};", "}"]
    return "\n".join(lines) + "\n"


def _nested(grid: Floats) -> str:
    if grid.ndim == 1:
        return f"({' '.join(map(repr, grid.tolist()))})"
    return "(" + "\n    ".join(map(_nested, grid)) + ")"
