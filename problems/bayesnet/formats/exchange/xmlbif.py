"""XMLBIF 0.3, as Weka, JavaBayes, AIspace, aGrUM and pgmpy write it."""

from functools import partial
from xml.etree import ElementTree

from edakit.arrays import Floats
from problems.bayesnet.formats.exchange import placing
from problems.bayesnet.formats.exchange.assembly import (
    Family,
    Fault,
    Variable,
    assemble,
    read_rows,
    row_count,
    unsupported,
)
from problems.bayesnet.formats.exchange.spelling import Spelling, respell, restore_names
from problems.bayesnet.formats.exchange.xml_tree import (
    Element,
    add,
    add_comment,
    parse_xml,
    plain_text,
    xml_text,
)
from problems.bayesnet.network.model import NetworkModel

SPELLING = Spelling("XMLBIF", plain_text, plain_text)
KINDS = dict.fromkeys(["nature", "chance", "discrete"], "chance")
KINDS |= {"decision": "decision", "utility": "utility"}


def from_xmlbif(text: str) -> NetworkModel:
    root = parse_xml(text, "BIF")
    if len(networks := list(root.all("network"))) != 1:
        raise Fault(root.line, f"it holds {len(networks)} networks, not one")
    [network] = networks
    if older := next(network.all("probability"), None):  # its tables run in another order
        raise Fault(older.line, "<PROBABILITY> is of an XMLBIF before 0.3, which is not read")
    variables = list(map(_variable, network.all("variable")))
    families = (
        Family(
            definition.line,
            [member.text for member in (definition.first("for"), *definition.all("given"))],
            partial(_table, definition.first("table")),
        )
        for definition in network.all("definition")
    )
    return restore_names(assemble(variables, families), text, SPELLING)


def _variable(element: Element) -> Variable:
    name, kind = element.first("name").text, element.attributes.get("type", "nature")
    if kind.lower() not in KINDS:
        raise unsupported(element.line, name, kind)
    states = [outcome.text for outcome in element.all("outcome")]
    return Variable(element.line, name, states, KINDS[kind.lower()])


def _table(table: Element, child: Variable, parents: list[Variable]) -> Floats:
    return read_rows(table.line, table.text.split(), child, row_count(parents))


def to_xmlbif(network: NetworkModel, notices: list[str]) -> str:
    written, comments = respell(network, SPELLING, notices)
    root = ElementTree.Element("BIF", VERSION="0.3")
    body = add(root, "NETWORK")
    add(body, "NAME", "edakit")
    for child, corner in enumerate(placing.corners(written)):
        add_comment(body, comments.get(child))
        variable = add(body, "VARIABLE", TYPE="nature")
        add(variable, "NAME", written.names[child])
        for state in written.states[child]:
            add(variable, "OUTCOME", state)
        add(variable, "PROPERTY", f"position = {corner}")
    for name, family, table in zip(written.names, written.parents, written.tables, strict=True):
        definition = add(body, "DEFINITION")
        add(definition, "FOR", name)
        for parent in family:
            add(definition, "GIVEN", written.names[parent])
        add(definition, "TABLE", " ".join(map(repr, table.ravel().tolist())))
    return xml_text(root)
