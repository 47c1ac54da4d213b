"""Names that every reader of BIF accepts, and comments from which we restore the true ones."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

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
SYMBOLS = {"<=": "le", ">=": "ge", "≤": "le", "≥": "ge", "<": "lt", ">": "gt", "+": "plus"}
WORD = re.compile(r"[A-Za-z_][\w.-]*|\d+(?![eE])[A-Za-z_]\w*", re.ASCII)
INTEGER = re.compile(r"-?[0-9]+")
# pgmpy takes these for a keyword and a number, even inside a name such as "defaulted"
FALSE_KEYWORD = re.compile(r"(table|default)(?=[0-9eE.-])")
COMMENT = "// renamed: "
PADDING = "unused"


def bif_names(names: Sequence[str]) -> list[str]:
    """Variables' names. They differ in more than case, since pgmpy ignores it."""
    words = [FALSE_KEYWORD.sub(r"\1_", _word(name, f"V{n}")) for n, name in enumerate(names, 1)]
    return _distinct(names, words, ignore_case=True)


def bif_states(states: Sequence[str]) -> list[str]:
    """States' names. A lone state gets a partner of probability 0, since pyAgrum wants two."""
    padded = [*states, PADDING] if len(states) == 1 else states
    words = [
        state if INTEGER.fullmatch(state) else _word(state, f"state{number}")
        for number, state in enumerate(padded, 1)
    ]
    return _distinct(padded, words, ignore_case=False)


def _word(label: str, fallback: str) -> str:
    if WORD.fullmatch(label):
        return label + "_" * (label in KEYWORDS)
    for symbol, word in SYMBOLS.items():
        label = label.replace(symbol, f" {word} ")
    plain = "".join(c for c in unicodedata.normalize("NFKD", label) if not unicodedata.combining(c))
    word = "_".join(re.findall(r"[\w.-]+", plain, re.ASCII)) or fallback
    return word if WORD.fullmatch(word) and word not in KEYWORDS else f"_{word}"


def _distinct(labels: Sequence[str], words: list[str], *, ignore_case: bool) -> list[str]:
    """Number the words that clash. A label that needed no change has first claim on its word."""
    key = str.lower if ignore_case else str
    taken: set[str] = set()
    clashes: dict[str, int] = {}
    for position in sorted(range(len(words)), key=lambda at: words[at] != labels[at]):
        stem = words[position]
        while key(words[position]) in taken:
            clashes[stem] = clashes.get(stem, 1) + 1
            words[position] = f"{stem}_{clashes[stem]}"
        taken.add(key(words[position]))
    return words


def renaming_comment(written: str, name: str, states: Sequence[str]) -> str:
    return COMMENT + json.dumps([written, name, *states])


def _renamings(text: str) -> Iterator[list[str]]:
    for line in re.findall(rf"{COMMENT}([^\r\n]*)", text):
        try:
            record: Any = json.loads(line)
        except (ValueError, RecursionError):
            continue  # somebody else's comment
        if isinstance(record, list) and len(record) > 2 and all(type(x) is str for x in record):
            yield record


def restore_names(network: NetworkModel, text: str) -> NetworkModel:
    """Undo the renamings that the comments record, except where the file was edited since."""
    originals = {written: (name, states) for written, name, *states in _renamings(text)}
    if not originals:
        return network
    names, states = [], []
    for child, (written, labels) in enumerate(zip(network.names, network.states, strict=True)):
        name, original = originals.get(written, (written, list(labels)))
        padding_used = network.tables[child][:, len(original) :].any()
        names.append(name)
        states.append(
            original if bif_states(original) == [*labels] and not padding_used else labels
        )

    tables = []
    for child, family in enumerate(network.parents):
        members = [*family, child]
        grid = network.tables[child].reshape([network.sizes[member] for member in members])
        kept = grid[tuple(np.s_[: len(states[member])] for member in members)]
        tables.append(kept.reshape(-1, len(states[child])))
    return NetworkModel(names, states, network.parents, tables)
