"""Writing BIF that R's bnlearn, pgmpy and pyAgrum all load."""

import re
from itertools import product

from problems.bayesnet.formats.exchange.spelling import Spelling, ascii_words, respell
from problems.bayesnet.network.model import NetworkModel

KEYWORDS = {
    "default",
    "discrete",
    "network",
    "probability",
    "property",
    "table",
    "type",
    "variable",
}
WORD = re.compile(r"[A-Za-z_][\w.-]*|\d+(?![eE])[A-Za-z_]\w*", re.ASCII)
INTEGER = re.compile(r"-?[0-9]+")
# pgmpy takes these for a keyword and a number, even inside a name such as "defaulted"
FALSE_KEYWORD = re.compile(r"(table|default)(?=[0-9eE])")


def _word(label: str, fallback: str, letters: str = r"[\w.-]+") -> str:
    if WORD.fullmatch(label) and re.fullmatch(letters, label):
        return f"{label}_" if label in KEYWORDS else label
    word = ascii_words(label, letters) or fallback
    return word if WORD.fullmatch(word) and word not in KEYWORDS else f"_{word}"


SPELLING = Spelling(
    "BIF",
    # R's bnlearn ends a name at a full stop or a hyphen.
    name=lambda name, fallback: FALSE_KEYWORD.sub(r"\1_", _word(name, fallback, r"\w+")),
    state=lambda state, fallback: state if INTEGER.fullmatch(state) else _word(state, fallback),
)


def to_bif(network: NetworkModel, notices: list[str]) -> str:
    """The file's text. `notices` gains a line for each variable that had to be renamed."""
    written, comments = respell(network, SPELLING, notices)
    names, states = written.names, written.states
    lines = ["network edakit {", "}"]
    for child, (name, words) in enumerate(zip(names, states, strict=True)):
        if child in comments:
            lines.append(f"// {comments[child]}")
        kind = f"  type discrete [ {len(words)} ] {{ {', '.join(words)} }};"
        lines += [f"variable {name} {{", kind, "}"]

    for name, family, table in zip(names, written.parents, written.tables, strict=True):
        given = " | " + ", ".join(names[parent] for parent in family) if family else ""
        lines.append(f"probability ( {name}{given} ) {{")
        for label, row in zip(product(*(states[parent] for parent in family)), table, strict=True):
            opening = f"({', '.join(label)})" if family else "table"
            lines.append(f"  {opening} {', '.join(map(repr, row.tolist()))};")
        lines.append("}")
    return "\n".join(lines) + "\n"
