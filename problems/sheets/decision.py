"""What a reader decided on the user's behalf, and the words that it is told in."""

import difflib
from collections.abc import Iterable

import attrs


@attrs.frozen
class Decision:
    """One choice made about the data. `option` names the option that overrides it."""

    kind: str
    text: str
    column: str | None = None
    option: str | None = None

    def __str__(self) -> str:
        return self.text if self.column is None else f"{self.column}: {self.text}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(texts: Iterable[str], most: int = 5) -> str:
    """The first few texts, quoted and cut to fit a one-line message."""
    every = list(texts)
    shown = ", ".join(repr(text if len(text) <= 60 else text[:57] + "...") for text in every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"


def suggestion(name: str, known: Iterable[str]) -> str:
    """What to say after "there is no such name"."""
    by_lower_case = {text.lower(): text for text in known}
    if close := difflib.get_close_matches(name.lower(), by_lower_case, n=1):
        return f"did you mean {by_lower_case[close[0]]!r}?"
    return f"there are {listed(by_lower_case.values(), 8)}"
