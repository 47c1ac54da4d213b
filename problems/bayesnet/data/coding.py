"""From one column to one variable: its states, or its numbers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats, Integers
from problems.bayesnet.data.bins import bin_labels, parse_interval, quantile_cuts
from problems.bayesnet.data.column import MISSING, Column
from problems.bayesnet.data.kinds import FEW_LABELS, in_rising_order, is_measurement, scale_order
from problems.bayesnet.data.options import MAX_STATES, TableOptions
from problems.bayesnet.data.spelling import is_one_word, similar_labels, spelling_key
from problems.sheets import Decision, Declared, NumberCells, counted, listed, split_unit

UNKNOWN = -1
"""The code of a cell whose value is not known."""

MANY_STATES = 100
USUAL_BINS = 4  # for a measurement that has to be a category, as when its blanks are a state

_NUMERAL = re.compile("0|-?[1-9][0-9]*")
_USUAL_CODE = re.compile(r"-[1789]|-?(9+[6-9]|88+|77+|[0-9]999+)(\.9+)?")


class Coding(NamedTuple):
    """A variable's states, and a code for each row.

    A measurement has no states, and the code 0 wherever it has a number.
    """

    states: Sequence[str]
    codes: NDArray[np.int16]
    decisions: list[Decision]
    is_ordered: bool = False


def code_column(column: Column, options: TableOptions, as_codes: bool = False) -> Coding:
    """With `as_codes`, numbers are labels, unless an option says otherwise."""
    name, keeps_blanks = column.name, options.keeps_missing(column.name)
    is_labelled = as_codes or name in options.categorical or name in options.ordered
    rule = options.bins.get(name, options.bins.get(None))
    if name in options.states:
        coding = declared(column, _declared_states(options.states[name], column, keeps_blanks))
    elif name in options.numeric:
        coding = measured(column)
    elif name not in options.bins and (is_labelled or not is_measurement(column)):
        coding = _categories(column, options, as_codes)
    elif rule is None and not (keeps_blanks and column.missing):
        coding = measured(column)
    else:
        coding = _binned(column, rule or USUAL_BINS, keeps_blanks)
    if len(coding.states) > MAX_STATES:
        raise ValueError(
            f"column {name!r} has {len(coding.states):,} states; the limit is {MAX_STATES:,}"
        )
    coding.decisions.extend(_remarks(coding, column))
    return coding._replace(is_ordered=coding.is_ordered or name in options.ordered)


def _remarks(coding: Coding, column: Column) -> list[Decision]:
    name, highest = column.name, coding.codes.max()
    blanks = counted(column.missing, "missing value")
    # As unsigned numbers, the unknown cells are the highest.
    if coding.states and coding.codes.view(np.uint16).min() == highest:
        where = " where it is known" * bool((coding.codes == UNKNOWN).any())
        text = f"is always {listed([coding.states[highest]])}{where}, so it stays unconnected"
        return [Decision("constant", text, name, "keep_missing" if where else "exclude")]
    if column.missing and MISSING in coding.states:
        return [
            Decision("missing", f"the state {MISSING} stands for {blanks}", name, "drop_missing")
        ]
    if column.missing:
        return [Decision("unknown", f"took {blanks} as unknown", name, "keep_missing")]
    return []


def _declared_states(states: Sequence[str], column: Column, keeps_blanks: bool) -> list[str]:
    named = [state or MISSING for state in states]
    if len(set(named)) < len(named) or not named:
        raise ValueError(f"the states of {column.name!r} must be one or more different labels")
    return named + [MISSING] * (keeps_blanks and column.missing > 0 and MISSING not in named)


def declared(column: Column, states: Sequence[str]) -> Coding:
    """Match labels to given states: as they are, else by spelling, else by their number."""
    places = {state: place for place, state in enumerate(states)}
    places = _as_truths(states) | places
    intervals = {
        place: each for place, state in enumerate(states) if (each := parse_interval(state))
    }
    if intervals and column.is_unrounded:
        rows = np.where(column.blanks, places.get(MISSING, UNKNOWN), UNKNOWN).astype(np.int16)
        for place, interval in intervals.items():
            rows[interval.holds(column.by_row)] = place
        if (column.blanks | (rows != UNKNOWN)).all():
            return Coding(states, rows, [])
    codes = np.array([places.get(label, UNKNOWN) for label in column.labels])
    for place, interval in intervals.items():
        codes[(codes == UNKNOWN) & interval.holds(column.numbers.values)] = place
    groups = similar_labels(states)
    respelled = []
    for index in np.flatnonzero(codes == UNKNOWN):
        if (label := column.labels[index]) == MISSING:
            continue
        similar = groups.get(spelling_key(label), [])
        is_number = np.isfinite(column.numbers.values[index])
        if len(similar) != 1 or not (is_number or is_one_word([label, *similar], groups)):
            raise ValueError(
                f"{column.first_with(label)}: {listed([label])} in column {column.name!r} is "
                f"none of its states, {listed(states, 8)}"
            )
        codes[index] = places[similar[0]]
        respelled.append(label)
    text = f"matched {listed(respelled)} to states that are spelled otherwise"
    decisions = [Decision("merged", text, column.name)] * bool(respelled)
    return Coding(states, _by_row(codes, column), decisions)


def nearest_states(column: Column, states: Sequence[str]) -> dict[str, str]:
    """For each number that is no state, the nearest one, if the states are a few whole numbers.

    Many of them are codes, which have no neighbours. Nor has a code for a missing value, such
    as -99, unless it is next to a state.
    """
    numerals = [state for state in states if state != MISSING]
    if not 0 < len(numerals) <= FEW_LABELS or not all(map(_NUMERAL.fullmatch, numerals)):
        return {}
    seen = np.array(numerals, np.float64)
    return {
        label: numerals[abs(seen - number).argmin()]
        for label, number in zip(column.labels, column.numbers.values, strict=True)
        if np.isfinite(number)
        and number not in seen
        and (abs(seen - number).min() <= 1 or not _is_usual_code(number))
    }


def _as_truths(states: Sequence[str]) -> dict[str, int]:
    """As in Python, 1 is True and 0 is False, if the states are nothing else."""
    known = {state.lower(): place for place, state in enumerate(states) if state != MISSING}
    for own, others in ((("false", "true"), ("0", "1")), (("0", "1"), ("False", "True"))):
        if known.keys() <= set(own):
            return {
                other: known[one] for one, other in zip(own, others, strict=True) if one in known
            }
    return {}


def _by_row(codes: Integers, column: Column) -> NDArray[np.int16]:
    return codes.astype(np.int16).take(column.positions)


def measured(column: Column) -> Coding:
    if column.words and np.isnan(column.by_row).all():
        found = listed(column.words, 3)
        raise ValueError(f"column {column.name!r} is a measurement, but has no numbers: {found}")
    return Coding(
        (), np.isnan(column.by_row) * np.int16(UNKNOWN), _doubts(column, keeps_words=False)
    )


def _binned(column: Column, rule: int | tuple[float, ...], keeps_words: bool) -> Coding:
    values = column.by_row
    numeric = np.isfinite(values)
    if not numeric.any():
        raise ValueError(f"column {column.name!r} cannot be binned: it holds no numbers")
    distinct, positions = np.unique(values[numeric], return_inverse=True)
    if isinstance(rule, int):
        weights = np.bincount(positions, None if column.counts is None else column.counts[numeric])
        cuts, how = quantile_cuts(distinct, weights.astype(np.float64), rule), "by quantiles"
    else:
        cuts, how = list(rule), "as given"
    bins = bin_labels(cuts)
    words = [*column.words, *[MISSING] * bool(column.missing)] if keeps_words else []
    codes = np.where(numeric, np.searchsorted(cuts, values), UNKNOWN)
    for code, word in enumerate(words, len(bins)):
        rows = column.blanks if word == MISSING else column.positions == column.labels.index(word)
        codes[rows] = code
    text = f"binned {counted(len(distinct), 'distinct number')} {how}"
    decision = Decision("binned", f"{text}: {', '.join(bins)}", column.name, "bins")
    decisions = [decision, *_doubts(column, keeps_words)]
    return Coding([*bins, *words], codes.astype(np.int16), decisions, is_ordered=not words)


def _doubts(column: Column, keeps_words: bool) -> list[Decision]:
    """What was decided in reading a column as numbers."""
    name, decisions = column.name, []
    if words := column.words:
        verb, role = ("kept", "a state of its own") if keeps_words else ("took", "unknown")
        text = f"{verb} what is not a number as {role}: {listed(words)}"
        decisions.append(Decision("not numbers", text, name, "missing"))
    if markers := _lone_markers(column.by_row):
        looks = "a number, though it looks" if len(markers) == 1 else "numbers, though each looks"
        text = f"took {', '.join(markers)} as {looks} like a code for a missing value"
        decisions.append(Decision("lone value", text, name, "missing"))
    if isinstance(column.cells, NumberCells):
        return decisions
    values, doubtful = column.numbers
    if unit := split_unit(column.labels[int(np.isfinite(values).argmax())])[1]:
        decisions.append(Decision("unit", f"took it as numbers, in {unit}", name, "categorical"))
    if doubtful:
        text = f"took the mark in {column.labels[doubtful[0]]!r} as a decimal mark"
        decisions.append(Decision("decimal mark", text, name, "decimal"))
    return decisions


def _is_usual_code(number: float) -> bool:
    return bool(_USUAL_CODE.fullmatch(f"{number:.15g}"))


def _lone_markers(numbers: Floats) -> list[str]:
    """Numbers such as -99 or 9999 that lie far outside the others, or are negative alone among
    them; and any other that recurs further off, as an instrument's limit does."""
    rest, usual, recurring = numbers[np.isfinite(numbers)], [], []
    for outermost in (np.min, np.max):
        while len(rest) and _is_usual_code(value := outermost(rest)):
            usual.append(value)
            rest = rest[rest != value]
        if len(rest) and (value := outermost(rest)) and np.count_nonzero(rest == value) > 1:
            recurring.append(value)
    if not len(inner := rest[~np.isin(rest, recurring)] if recurring else rest):
        return []
    low, high = rest.min(), rest.max()
    found = [x for x in usual if max(low - x, x - high) > (high - low) / 2 or x < 0 < low]
    low, high = inner.min(), inner.max()
    found += [x for x in recurring if max(low - x, x - high) > high - low > 0]
    return [f"{value:.15g}" for value in sorted(found)]


def _categories(column: Column, options: TableOptions, as_codes: bool) -> Coding:
    name = column.name
    state_of, decisions = _spellings(column, options)
    states = _in_order(list(dict.fromkeys(state_of.values())), column)
    if not options.keeps_missing(name) and MISSING in states:
        states.remove(MISSING)
    may_have_order = not (as_codes or name in options.categorical or MISSING in states)
    scale = scale_order(states, column) if may_have_order else None
    if scale and not column.declared:
        text = f"took it as an ordered scale, from {listed(scale[:1])} to {listed(scale[-1:])}"
        decisions.append(Decision("ordered", text, name, "categorical"))
    if as_codes:
        text = f"took {len(states)} numbers as codes: near ones are no more alike than far ones"
        decisions.append(Decision("codes", text, name, "numeric"))
    elif len(states) > MANY_STATES and name not in options.categorical:
        text = f"has {len(states):,} states, so an edge to it needs very many rows"
        decisions.append(Decision("many states", text, name, "exclude"))
    places = {state: place for place, state in enumerate(scale or states)}
    codes = np.array([places.get(state_of[label], UNKNOWN) for label in column.labels])
    return Coding(scale or states, _by_row(codes, column), decisions, is_ordered=bool(scale))


def _spellings(column: Column, options: TableOptions) -> tuple[dict[str, str], list[Decision]]:
    """The state of each label."""
    name = column.name
    state_of = {label: label for label in column.labels}
    groups = similar_labels(sorted(column.labels))
    merged, apart = [], []
    for spellings in groups.values():
        if len(spellings) == 1 or name in options.keep_spelling:
            continue
        if name in options.merge_spelling or is_one_word(spellings, groups):
            commonest = max(reversed(spellings), key=column.weights.__getitem__)
            state_of.update(dict.fromkeys(spellings, commonest))
            merged.append(f"{listed(spellings)} as {listed([commonest])}")
        else:
            apart.append(listed(spellings))
    decisions = []
    if merged:
        decisions.append(Decision("merged", f"merged {_few(merged)}", name, "keep_spelling"))
    if apart:
        text = f"kept similar labels as different states: {_few(apart)}"
        decisions.append(Decision("kept apart", text, name, "merge_spelling"))
    return state_of, decisions


def _few(parts: Sequence[str]) -> str:
    return "; ".join(parts[:4]) + f"; and {len(parts) - 4:,} more" * (len(parts) > 4)


def _in_order(labels: list[str], column: Column) -> list[str]:
    """Numbers and intervals by size, then words, then the missing state."""
    words = [label for label in labels if label != MISSING]
    # Types that were given no order of their own, as by astype("category"), have the alphabet's.
    is_free = not column.declared or (
        column.declared is Declared.CATEGORIES and words == sorted(words)
    )
    if is_free and (rising := in_rising_order(words)):
        return rising + [MISSING] * (len(labels) - len(words))
    if column.declared:
        return sorted(labels, key=lambda label: label == MISSING)
    numbers = dict(zip(column.labels, column.numbers.values.tolist(), strict=True))

    def rank(label: str) -> tuple[bool, float, str]:
        interval = parse_interval(label)
        size = interval.low if interval else numbers[label]
        return label == MISSING, size if size == size else np.inf, label

    return sorted(labels, key=rank)
