"""From one column of text to the states of one variable."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats
from problems.bayesnet.data.bins import bin_labels, parse_interval, quantile_cuts
from problems.bayesnet.data.options import MAX_STATES, TableOptions
from problems.bayesnet.data.spelling import is_one_word, similar_labels, spelling_key
from problems.sheets import Decision, Numbers, Sheet, counted, listed

MISSING = "(missing)"
"""The state of an empty cell."""

FEW_LABELS = 10
FEW_WHOLE_NUMBERS = 20
HIGHEST_CODE = 80
MANY_STATES = 100
TOO_MANY_STATES = 1000

_LEADING_ZERO = re.compile(r"0[0-9]+")
_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|identifier)|id[\W_].*|no\.?|nr\.?|#|index|row|unnamed: 0)"
    r"|.*[a-z](Id|ID)"
)


@attrs.frozen(eq=False)
class Column:
    """The distinct labels of a column, and for each row the position of its label among them."""

    sheet: Sheet
    name: str
    labels: list[str]
    positions: NDArray[np.int32]
    weights: Floats
    """How many observations have each label."""
    is_categorical: bool
    """Whether its source says so. The labels are then in the order of the categories."""

    @cached_property
    def present(self) -> list[str]:
        return [label for label in self.labels if label != MISSING]

    @cached_property
    def numbers(self) -> Numbers:
        return self.sheet.parse(self.labels)

    @cached_property
    def values(self) -> Floats:
        """The distinct numbers, in order, if the column is one of numbers; else none."""
        numbers = self.numbers.values[np.isfinite(self.numbers.values)]
        if len(numbers) < 0.7 * len(self.present) or any(map(_LEADING_ZERO.fullmatch, self.labels)):
            return np.empty(0)
        return np.unique(numbers)

    @property
    def is_whole(self) -> bool:
        return bool(len(self.values) and np.all(self.values % 1 == 0))

    @property
    def missing(self) -> int:
        return int(self.weights[self.labels.index(MISSING)]) if MISSING in self.labels else 0

    @property
    def observed(self) -> int:
        return int(self.weights.sum()) - self.missing


class Coding(NamedTuple):
    """A variable's states, and the state of each label of its column."""

    states: Sequence[str]
    codes: Sequence[int]
    decisions: list[Decision]


def reason_to_leave_out(column: Column) -> str | None:
    """Why the column is an identifier or free text, if it is."""
    distinct, observed = len(column.present), column.observed
    named_so = _IDENTIFIER_NAME.fullmatch(column.name)
    if named_so and (distinct == observed > 2 or distinct > HIGHEST_CODE):
        is_identifier = column.is_whole or not len(column.values)
    elif distinct <= FEW_LABELS:
        is_identifier = False
    elif len(column.values):
        low, high = column.values[[0, -1]]
        is_serial = high - low < 1.25 * distinct
        is_long_code = low >= 1e7 and len(f"{low:.0f}") == len(f"{high:.0f}")
        is_identifier = (
            column.is_whole and distinct >= 0.98 * observed and (is_serial or is_long_code)
        )
    else:
        share = 0.5 if distinct > HIGHEST_CODE else 0.9
        is_identifier = distinct > share * observed or (
            distinct > TOO_MANY_STATES and not column.is_categorical
        )
    found = f"{distinct:,} distinct values in {observed:,}"
    return f"left out as an identifier or free text ({found})" if is_identifier else None


def is_measurement(column: Column) -> bool:
    if column.is_categorical or len(column.present) <= FEW_LABELS:
        return False
    values = column.values
    if not column.is_whole:
        return len(values) > FEW_LABELS
    are_codes = (
        values[0] in (0, 1)
        and values[-1] <= HIGHEST_CODE
        and len(values) >= values[-1] / 2
        and column.observed >= 3 * len(values)
    )
    rarely_repeat = len(values) > max(FEW_LABELS, 0.8 * column.observed)
    return (len(values) > FEW_WHOLE_NUMBERS or rarely_repeat) and not are_codes


def code_column(column: Column, options: TableOptions) -> Coding:
    name = column.name
    if name in options.states:
        coding = declared(column, _with_missing(options.states[name], column))
    elif name in options.bins or (name not in options.categorical and is_measurement(column)):
        coding = _binned(column, options.bins.get(name, options.bins[None]))
    else:
        coding = _categories(column, options)
    if len(coding.states) > MAX_STATES:
        raise ValueError(
            f"column {name!r} has {len(coding.states):,} states; the limit is {MAX_STATES:,}"
        )
    if len(set(coding.codes)) == 1:
        text = f"is always {listed([coding.states[coding.codes[0]]])}, so it stays unconnected"
        coding.decisions.append(Decision("constant", text, name, "exclude"))
    elif column.missing:
        text = f"the state {MISSING} stands for {counted(column.missing, 'missing value')}"
        coding.decisions.append(Decision("missing", text, name, "drop_missing"))
    return coding


def _with_missing(states: Sequence[str], column: Column) -> list[str]:
    named = [state or MISSING for state in states]
    if len(set(named)) < len(named) or not named:
        raise ValueError(f"the states of {column.name!r} must be one or more different labels")
    return named + [MISSING] * (MISSING in column.labels and MISSING not in named)


def declared(column: Column, states: Sequence[str]) -> Coding:
    """Match labels to given states: as they are, else by spelling, else by their number."""
    places = {state: place for place, state in enumerate(states)}
    codes = np.array([places.get(label, -1) for label in column.labels])
    for place, state in enumerate(states):
        if interval := parse_interval(state):
            codes[(codes < 0) & interval.holds(column.numbers.values)] = place
    groups = similar_labels(states)
    respelled = []
    for index in np.flatnonzero(codes < 0):
        label = column.labels[index]
        similar = groups.get(spelling_key(label), [])
        is_number = np.isfinite(column.numbers.values[index])
        if len(similar) != 1 or not (is_number or is_one_word([label, *similar], groups)):
            where = column.sheet.where(int(np.isin(column.positions, index).argmax()))
            found = "an empty cell" if label == MISSING else listed([label])
            raise ValueError(
                f"{where}: {found} in column {column.name!r} is none of its states, "
                f"{listed(states, 8)}"
            )
        codes[index] = places[similar[0]]
        respelled.append(label)
    text = f"matched {listed(respelled)} to states that are spelled otherwise"
    return Coding(states, codes.tolist(), [Decision("merged", text, column.name)] * bool(respelled))


def _lone_marker(distinct: Floats) -> str | None:
    """A number such as -99 or 9999, far outside the others, or negative alone among them."""
    for value, rest in ((distinct[0], distinct[1:]), (distinct[-1], distinct[:-1])):
        if len(rest) and re.fullmatch(r"-1|-9|-?(99+[78]?|88+|77+)", text := f"{value:.15g}"):
            gap = max(rest[0] - value, value - rest[-1])
            if gap > (rest[-1] - rest[0]) / 2 or value < 0 < rest[0]:
                return text
    return None


def _binned(column: Column, rule: int | tuple[float, ...]) -> Coding:
    values, doubtful = column.numbers
    numeric = np.isfinite(values)
    if not numeric.any():
        raise ValueError(f"column {column.name!r} cannot be binned: it holds no numbers")
    by_quantiles = isinstance(rule, int)
    cuts = (
        quantile_cuts(values[numeric], column.weights[numeric], rule)
        if isinstance(rule, int)
        else rule
    )
    bins = bin_labels(cuts)
    words = _in_order([column.labels[index] for index in np.flatnonzero(~numeric)], column)
    places = {word: place for place, word in enumerate(words, len(bins))}
    codes = np.searchsorted(cuts, values)
    for index in np.flatnonzero(~numeric):
        codes[index] = places[column.labels[index]]
    how = "by quantiles" if by_quantiles else "as given"
    text = f"binned {counted(len(np.unique(values[numeric])), 'distinct number')} {how}"
    decisions = [Decision("binned", f"{text}: {', '.join(bins)}", column.name, "bins")]
    if strays := [word for word in words if word != MISSING]:
        text = f"kept what is not a number as a state of its own: {listed(strays)}"
        decisions.append(Decision("not numbers", text, column.name, "missing"))
    if marker := _lone_marker(np.unique(values[numeric])):
        text = f"took {marker} as a number, though it looks like a code for a missing value"
        decisions.append(Decision("lone value", text, column.name, "missing"))
    if doubtful:
        text = f"took the mark in {column.labels[doubtful[0]]!r} as a decimal mark"
        decisions.append(Decision("decimal mark", text, column.name, "decimal"))
    return Coding([*bins, *words], codes.tolist(), decisions)


def _categories(column: Column, options: TableOptions) -> Coding:
    name = column.name
    weights = dict(zip(column.labels, column.weights, strict=True))
    state_of = {label: label for label in column.labels}
    groups = similar_labels(sorted(column.labels))
    merged, apart = [], []
    for spellings in groups.values():
        if len(spellings) == 1 or name in options.keep_spelling:
            continue
        if name in options.merge_spelling or is_one_word(spellings, groups):
            commonest = max(reversed(spellings), key=weights.__getitem__)
            state_of.update(dict.fromkeys(spellings, commonest))
            merged.append(f"{listed(spellings)} as {listed([commonest])}")
        else:
            apart.append(listed(spellings))
    states = _in_order(list(dict.fromkeys(state_of.values())), column)
    decisions = []
    if merged:
        decisions.append(Decision("merged", f"merged {_few(merged)}", name, "keep_spelling"))
    if apart:
        text = f"kept similar labels as different states: {_few(apart)}"
        decisions.append(Decision("kept apart", text, name, "merge_spelling"))
    if len(states) > FEW_WHOLE_NUMBERS and name not in options.categorical:
        if column.is_whole and not column.is_categorical:
            text = f"took {len(column.values)} distinct whole numbers as codes, one state each"
            decisions.append(Decision("codes", text, name, "bins"))
        elif len(states) > MANY_STATES:
            text = f"has {len(states):,} states, so an edge to it needs very many rows"
            decisions.append(Decision("many states", text, name, "exclude"))
    places = {state: place for place, state in enumerate(states)}
    return Coding(states, [places[state_of[label]] for label in column.labels], decisions)


def _few(parts: Sequence[str]) -> str:
    return "; ".join(parts[:4]) + f"; and {len(parts) - 4:,} more" * (len(parts) > 4)


def _in_order(labels: list[str], column: Column) -> list[str]:
    """Numbers and intervals by size, then words, then the missing state."""
    if column.is_categorical:
        return sorted(labels, key=lambda label: label == MISSING)
    numbers = dict(zip(column.labels, column.numbers.values.tolist(), strict=True))

    def rank(label: str) -> tuple[bool, float, str]:
        interval = parse_interval(label)
        size = interval.low if interval else numbers[label]
        return label == MISSING, size if size == size else np.inf, label

    return sorted(labels, key=rank)
