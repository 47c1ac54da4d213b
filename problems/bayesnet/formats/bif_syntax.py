"""The syntax of BIF: text in, blocks out, with no meaning given to them yet."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

MARKS = frozenset("{}()[],;|")
TOKEN = re.compile(
    r"""
      (?P<comment> //[^\r\n]* | /\*.*?(?:\*/|\Z) )
    | "[^"\r\n]*"
    | (?: [^\s{}()\[\],;|"/] | /(?![/*]) )++
    | \S
    """,
    re.VERBOSE | re.DOTALL,
)


class BifError(ValueError):
    """A fault at an offset into the text."""

    def __init__(self, offset: int, message: str) -> None:
        super().__init__(message)
        self.offset = offset


class Variable(NamedTuple):
    offset: int
    name: str
    states: list[str]


class Entry(NamedTuple):
    """A line of numbers. `kind` is "table", "default", or "(" for the row that `given` names."""

    offset: int
    kind: str
    given: list[str]
    numbers: list[float]


class Distribution(NamedTuple):
    offset: int
    heading: list[str]
    entries: list[Entry]
    properties: list[list[str]]


def phrase(tokens: list[str]) -> str:
    """One name from its words, without quotes."""
    return " ".join(token.strip('"') for token in tokens)


def split_names(tokens: list[str], *, single: bool = False) -> list[str]:
    """Names are parted by commas, and may then hold spaces; without commas, by spaces."""
    if "," in tokens or single:
        return [phrase(list(words)) for comma, words in groupby(tokens, ",".__eq__) if not comma]
    return [phrase([token]) for token in tokens]


class _Tokens:
    def __init__(self, text: str) -> None:
        self.matches = (match for match in TOKEN.finditer(text) if not match["comment"])
        self.offset = 0

    def __iter__(self) -> Iterator[str]:
        for match in self.matches:
            self.offset = match.start()
            yield match[0]

    def until(self, end: str, marks: str = "") -> list[str]:
        """The tokens before the next `end`. Any mark among them must be one of `marks`."""
        found: list[str] = []
        for token in self:
            if token == end:
                return found
            if token in MARKS and token not in marks:
                raise BifError(self.offset, f"expected {end!r}, found {token!r}")
            found.append(token)
        raise BifError(self.offset, f"the file ends where {end!r} is expected")

    def statements(self, *expected: str) -> Iterator[str]:
        """The first token of each statement, up to the brace that closes the block."""
        for token in self:
            if token == "}":
                return
            if token in expected:
                yield token
            elif token != ";":
                choices = ", ".join(map(repr, expected))
                raise BifError(self.offset, f"expected {choices} or '}}', found {token[:40]!r}")
        raise BifError(self.offset, "the file ends where '}' is expected")

    def property(self) -> list[str]:
        return self.until(";", "{}()[],|")


def parse(text: str) -> tuple[list[Variable], list[Distribution]]:
    tokens = _Tokens(text)
    variables, distributions = [], []
    for keyword in tokens:
        if keyword == "network":
            tokens.until("{", "()[],")
            for _ in tokens.statements("property"):
                tokens.property()
        elif keyword == "variable":
            variables.append(_variable(tokens))
        elif keyword == "probability":
            distributions.append(_distribution(tokens))
        elif keyword != ";":
            message = f"expected 'network', 'variable' or 'probability', found {keyword[:40]!r}"
            if keyword.startswith("<"):
                message = "this is XML; only the plain-text form of BIF is read"
            raise BifError(tokens.offset, message)
    return variables, distributions


def _variable(tokens: _Tokens) -> Variable:
    offset, name, states = tokens.offset, phrase(tokens.until("{")), []
    for keyword in tokens.statements("type", "property"):
        if keyword == "property":
            tokens.property()
            continue
        if tokens.until("[") != ["discrete"]:
            raise BifError(tokens.offset, f"{name!r} is not of type discrete")
        size = phrase(tokens.until("]"))
        tokens.until("{")
        states = split_names(tokens.until("}", ","), single=size == "1")
        if size != str(len(states)):
            raise BifError(
                tokens.offset, f"{name!r} declares {size} states and lists {len(states)}"
            )
    if not states:
        raise BifError(offset, f"{name!r} has no states")
    if len(set(states)) < len(states):
        raise BifError(offset, f"{name!r} lists a state twice")
    return Variable(offset, name, states)


def _distribution(tokens: _Tokens) -> Distribution:
    offset = tokens.offset
    tokens.until("(")
    block = Distribution(offset, tokens.until(")", ",|"), [], [])
    tokens.until("{")
    for kind in tokens.statements("(", "table", "default", "property"):
        if kind == "property":
            block.properties.append(tokens.property())
            continue
        offset = tokens.offset
        given = tokens.until(")", ",") if kind == "(" else []
        numbers = [_number(offset, word) for word in tokens.until(";", ",") if word != ","]
        block.entries.append(Entry(offset, kind, given, numbers))
    return block


def _number(offset: int, word: str) -> float:
    try:
        return float(word)
    except ValueError:
        raise BifError(offset, f"{word[:40]!r} is not a number") from None
