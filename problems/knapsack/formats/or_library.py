"""The three layouts of OR-Library and Glover-Kochenberger files: numbers that wrap anywhere."""

import math
import os
import re
from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats
from problems.sheets import is_workbook, read_text

HEADING = re.compile(r" *problem +[^\s,;]+\s*", re.IGNORECASE)
MAX_QUOTED = 40  # characters of a word in a message, which stays one line


class Numbers(NamedTuple):
    profits: Floats
    weights: Floats
    capacities: Floats


class _Tokens:
    """The words of a file, taken in order, each with its line."""

    def __init__(self, path: str | os.PathLike[str], lines: list[str], first_line: int = 1) -> None:
        self.path = path
        self.words: list[str] = []
        self.lines: list[int] = []
        self.taken = 0
        self.last_line = first_line
        for line, text in enumerate(lines, first_line):
            if words := text.partition("//")[0].strip().rstrip("+").split():
                self.words += words
                self.lines += [line] * len(words)
                self.last_line = line

    def error(self, place: int, cause: str) -> ValueError:
        line = self.lines[place] if place < len(self.lines) else self.last_line
        return ValueError(f"{self.path}, line {line}: {cause}")

    def numbers(self, count: int, role: str, least: float = 0.0) -> Floats:
        start, left = self.taken, len(self.words) - self.taken
        if count > left:
            raise self.error(len(self.words), f"the data ends after {left} of {count} {role}")
        self.taken += count
        numbers = np.array([_number(word) for word in self.words[start : self.taken]])
        is_valid = np.isfinite(numbers) & (numbers >= least)
        if not is_valid.all():
            place = start + int(is_valid.argmin())
            wanted = "numbers" if least < 0 else f"numbers of at least {least:g}"
            word = self.words[place][:MAX_QUOTED]
            raise self.error(place, f"{role} must be {wanted}, not {word!r}")
        return numbers

    def size(self) -> int:
        (size,) = self.numbers(1, "sizes", least=1)
        if size % 1:
            raise self.error(self.taken - 1, f"sizes must be whole numbers, not {size:g}")
        return int(size)

    def finish(self) -> None:
        if self.taken < len(self.words):
            word = self.words[self.taken][:MAX_QUOTED]
            raise self.error(self.taken, f"{word!r} is more than the stated sizes call for")


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return math.nan


def _lines(path: str | os.PathLike[str]) -> list[str]:
    return re.split(r"\r\n?|\n", read_text(path))


def holds_instances(path: str | os.PathLike[str]) -> bool:
    """Whether a file is in one of these layouts, and so is no table of items."""
    if is_workbook(path) or re.search(r"\.[ct]sv(\.gz)?$", str(path), re.IGNORECASE):
        return False
    lines = _lines(path)
    opening = next((words for text in lines if (words := text.split())), ["0"])
    return math.isfinite(_number(opening[0])) or any(map(HEADING.fullmatch, lines))


def read_instances(path: str | os.PathLike[str]) -> list[Numbers]:
    """Every instance in a file. The optimum that a file states is not used."""
    lines = _lines(path)
    if starts := [line for line, text in enumerate(lines) if HEADING.fullmatch(text)]:
        return [
            _headed(_Tokens(path, lines[start + 1 : end], start + 2))
            for start, end in zip(starts, [*starts[1:], len(lines)], strict=True)
        ]
    tokens = _Tokens(path, lines)
    count = tokens.size() if _is_counted(tokens) else 1
    instances = [_plain(tokens) for _ in range(count)]
    tokens.finish()
    return instances


def _is_counted(tokens: _Tokens) -> bool:
    """Whether a count comes first: by the length of the file, or failing that its first line."""
    sizes = [_number(word) for word in tokens.words[:3]]
    if len(sizes) < 3:
        return False
    fits_single = len(tokens.words) == _word_count(sizes[0], sizes[1])
    fits_counted = len(tokens.words) == 1 + sizes[0] * _word_count(sizes[1], sizes[2])
    if fits_single != fits_counted:
        return fits_counted
    alone_on_its_line = tokens.lines[0] != tokens.lines[1]
    return alone_on_its_line or (tokens.lines[0] == tokens.lines[-1] and not fits_single)


def _word_count(items: float, resources: float) -> float:
    """Of one instance: two sizes and an optimum, profits, weights and capacities."""
    return 3 + items + items * resources + resources


def _plain(tokens: _Tokens) -> Numbers:
    items, resources = tokens.size(), tokens.size()
    tokens.numbers(1, "optima")
    profits = tokens.numbers(items, "profits", least=-math.inf)
    weights = tokens.numbers(resources * items, "weights").reshape(resources, items)
    return Numbers(profits, weights, tokens.numbers(resources, "capacities"))


def _headed(tokens: _Tokens) -> Numbers:
    resources, items = tokens.size(), tokens.size()
    profits = tokens.numbers(items, "profits", least=-math.inf)
    capacities = tokens.numbers(resources, "capacities")
    weights = tokens.numbers(resources * items, "weights").reshape(resources, items)
    tokens.numbers(1, "optima")
    tokens.finish()
    return Numbers(profits, weights, capacities)
