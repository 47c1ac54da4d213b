"""GeNIe's XDSL, as GeNIe, SMILE, aGrUM and pgmpy write it."""

import re
import warnings
from functools import partial
from xml.etree import ElementTree

import numpy as np

from edakit.arrays import Floats
from problems.bayesnet.formats.exchange import placing
from problems.bayesnet.formats.exchange.assembly import (
    Family,
    Fault,
    Gap,
    Variable,
    assemble,
    noisy_max,
    read_rows,
    row_count,
    unsupported,
)
from problems.bayesnet.formats.exchange.scanner import split_declared
from problems.bayesnet.formats.exchange.spelling import Spelling, identifier, respell, restore_names
from problems.bayesnet.formats.exchange.xml_tree import (
    Element,
    add,
    add_comment,
    parse_xml,
    plain_text,
    xml_text,
)
from problems.bayesnet.network.model import NetworkModel

SPELLING = Spelling("XDSL", identifier, identifier)
LABELS = Spelling("XDSL", plain_text, plain_text)
APPLICATION = "edakit"
CHOICES = {"decision": "decision", "utility": "utility", "mau": "utility"}
LAST_REVERSED_AGRUM = (3, 3, 1)  # the newest that was tried


def from_xdsl(text: str) -> NetworkModel:
    root = parse_xml(text, "smile")
    nodes, genie = root.first("nodes").children, root.first("extensions").first("genie")
    application = genie.attributes.get("app", "")
    if application == APPLICATION:  # the nodes come parents first, and their boxes in our order
        places = {_id(box): place for place, box in enumerate(genie.all("node"))}
        nodes.sort(key=lambda node: places.get(_id(node), len(places)))
    variables = list(map(_variable, nodes))
    names = {variable.name for variable in variables}
    step = -1 if _is_reversed(application) else 1
    families = (
        Family(
            node.line,
            [_id(node), *split_declared(node.first("parents").text, names)[::step]],
            partial(TABLES[node.tag], node),
        )
        for node in nodes
        if node.tag in TABLES
    )
    return restore_names(assemble(variables, families), text, SPELLING)


def _is_reversed(application: str) -> bool:
    """Unlike GeNIe, aGrUM has so far let the first parent change fastest."""
    if not application.startswith("aGrUM"):
        return False
    if tuple(map(int, re.findall("[0-9]+", application)[:3])) <= LAST_REVERSED_AGRUM:
        return True
    warnings.warn(
        f"read the tables of {application} in GeNIe's order, though earlier versions reversed "
        "their parents: to be sure, save the network from aGrUM as .bif",
        stacklevel=1,
    )
    return False


def _id(element: Element) -> str:
    return element.attributes.get("id", "")


def _variable(node: Element) -> Variable:
    if node.tag not in (*TABLES, *CHOICES):
        raise unsupported(node.line, _id(node), node.tag)
    if "dynamic" in node.attributes:
        raise unsupported(node.line, _id(node), "temporal")
    states = list(map(_id, node.all("state")))
    return Variable(node.line, _id(node), states, CHOICES.get(node.tag, "chance"))


def _listed(node: Element, child: Variable, parents: list[Variable]) -> Floats:
    numbers = node.first("probabilities")
    return read_rows(numbers.line, numbers.text.split(), child, row_count(parents))


def _deterministic(node: Element, child: Variable, parents: list[Variable]) -> Floats:
    results = node.first("resultingstates")
    states, codes = results.text.split(), {state: code for code, state in enumerate(child.states)}
    if len(states) != (rows := row_count(parents)):
        raise Fault(results.line, f"{child.name!r} needs {rows} states here, not {len(states)}")
    table = np.zeros((rows, len(codes)))
    for row, state in zip(table, states, strict=True):
        if state not in codes:
            raise Gap(results.line, f"{child.name!r} has no state {state!r}")
        row[codes[state]] = 1
    return table


def _noisy_max(node: Element, child: Variable, parents: list[Variable]) -> Floats:
    """The parameters have a row for each state of each parent, strongest first, and the leak's.

    The child's states run from the highest to the lowest.
    """
    parameters, strengths = node.first("parameters"), node.first("strengths")
    starts = np.cumsum([0, *(len(parent.states) for parent in parents)])
    rows = read_rows(parameters.line, parameters.text.split(), child, starts[-1] + 1)
    cumulative, order, effects = rows[:, ::-1].cumsum(axis=1), strengths.text.split(), []
    for parent, start in zip(parents, starts, strict=False):
        codes = list(map(str, range(len(parent.states))))
        places = {code: start + at for at, code in enumerate(order[start : start + len(codes)])}
        if places.keys() != set(codes):
            message = f"the strengths of {child.name!r} do not order the states of {parent.name!r}"
            raise Fault(strengths.line, message)
        effects.append(cumulative[[places[code] for code in codes]])
    table = noisy_max(cumulative[-1:], effects)[:, ::-1]
    return np.asarray(table / table.sum(axis=1, keepdims=True))


def _noisy_adder(node: Element, child: Variable, parents: list[Variable]) -> Floats:
    raise Gap(node.line, f"{child.name!r} is a noisy adder; in GeNIe, change its type to general")


TABLES = {
    "cpt": _listed,
    "deterministic": _deterministic,
    "noisymax": _noisy_max,
    "noisyadder": _noisy_adder,
}


def to_xdsl(network: NetworkModel, notices: list[str]) -> str:
    written, comments = respell(network, SPELLING, notices)
    if any(len(family) > 1 for family in network.parents):
        notices.append(
            "pyAgrum misreads XDSL tables of two or more parents, as it takes the parents in the "
            "opposite order to GeNIe: give it .bif, .net or .bifxml"
        )
    root = ElementTree.Element("smile", version="1.0", id="edakit", numsamples="10000")
    nodes = add(root, "nodes")
    for child in written.order:
        add_comment(nodes, comments.get(child))
        node = add(nodes, "cpt", id=written.names[child])
        for state in written.states[child]:
            add(node, "state", id=state)
        if family := written.parents[child]:
            add(node, "parents", " ".join(written.names[parent] for parent in family))
        add(node, "probabilities", " ".join(map(repr, written.tables[child].ravel().tolist())))

    genie = add(add(root, "extensions"), "genie", version="1.0", app=APPLICATION, name="edakit")
    labels = LABELS.names(network.names)
    for name, label, (x, y) in zip(written.names, labels, placing.corners(written), strict=True):
        box = add(genie, "node", id=name)
        add(box, "name", label)
        add(box, "interior", color="eef3f9")
        add(box, "outline", color="8fa3ba")
        add(box, "font", color="000000", name="Arial", size="8")
        add(box, "position", f"{x} {y} {x + placing.WIDTH} {y + placing.HEIGHT}")
    return xml_text(root)
