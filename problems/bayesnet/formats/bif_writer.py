"""Writing BIF that pgmpy and pyAgrum both load."""

from collections.abc import Iterator
from itertools import product

from problems.bayesnet.formats.bif_names import bif_names, bif_states, renaming_comment
from problems.bayesnet.network.model import NetworkModel


def to_bif(network: NetworkModel, notices: list[str]) -> str:
    """The file's text. `notices` gains a line for each variable that had to be renamed."""
    names, states = bif_names(network.names), [bif_states(labels) for labels in network.states]
    lines = ["network edakit {", "}"]
    for name, labels, word, words in zip(network.names, network.states, names, states, strict=True):
        if changes := list(_changes(name, labels, word, words)):
            notices.append(f"in BIF, {name!r} {'; '.join(changes)}")
            lines.append(renaming_comment(word, name, labels))
        kind = f"  type discrete [ {len(words)} ] {{ {', '.join(words)} }};"
        lines += [f"variable {word} {{", kind, "}"]

    for child, (family, table) in enumerate(zip(network.parents, network.tables, strict=True)):
        given = " | " + ", ".join(names[parent] for parent in family) if family else ""
        lines.append(f"probability ( {names[child]}{given} ) {{")
        padding = ", 0.0" * (network.sizes[child] == 1)
        for codes in product(*(range(len(states[parent])) for parent in family)):
            row = 0
            for parent, code in zip(family, codes, strict=True):
                row = row * network.sizes[parent] + min(code, network.sizes[parent] - 1)
            given = ", ".join(states[p][code] for p, code in zip(family, codes, strict=True))
            numbers = ", ".join(map(repr, table[row].tolist())) + padding
            lines.append(f"  ({given}) {numbers};" if family else f"  table {numbers};")
        lines.append("}")
    return "\n".join(lines) + "\n"


def _changes(name: str, labels: tuple[str, ...], word: str, words: list[str]) -> Iterator[str]:
    if name != word:
        yield f"is renamed {word}"
    pairs = [f"{old!r} as {new}" for old, new in zip(labels, words, strict=False) if old != new]
    if pairs:
        yield f"has states renamed: {', '.join(pairs)}"
    if len(words) > len(labels):
        yield f"gets a second state, {words[-1]}, of probability 0"
