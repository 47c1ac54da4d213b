"""From one column to one variable: its states, or its numbers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats, Integers
from problems.bayesnet.data.bins import bin_labels, parse_interval, quantile_cuts
from problems.bayesnet.data.column import MISSING, Column
from problems.bayesnet.data.kinds import is_measurement, scale_order
from problems.bayesnet.data.options import MAX_STATES, TableOptions
from problems.bayesnet.data.spelling import is_one_word, similar_labels, spelling_key
from problems.sheets import Decision, counted, listed

UNKNOWN = -1
"""The code of a cell whose value is not known."""

MANY_STATES = 100
MAX_FINE_BINS, ROWS_A_FINE_BIN = 16, 50  # 16 bins keep about 98% of a normal column's variance
USUAL_BINS = 4  # for a measurement that has to be a category, as when its blanks are a state


class Coding(NamedTuple):
    """A variable's states, and a code for each distinct value of its column.

    A measurement has no states, and the code 0 wherever it has a number.
    """

    states: Sequence[str]
    codes: Integers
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
    name, known = column.name, np.unique(coding.codes[coding.codes != UNKNOWN])
    blanks = counted(column.missing, "missing value")
    if coding.states and len(known) == 1:
        where = " where it is known" * bool((coding.codes == UNKNOWN).any())
        text = f"is always {listed([coding.states[known[0]]])}{where}, so it stays unconnected"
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
    return named + [MISSING] * (keeps_blanks and column.blank is not None and MISSING not in named)


def declared(column: Column, states: Sequence[str]) -> Coding:
    """Match labels to given states: as they are, else by spelling, else by their number."""
    places = {state: place for place, state in enumerate(states)}
    codes = np.array([places.get(label, UNKNOWN) for label in column.labels])
    for place, state in enumerate(states):
        if interval := parse_interval(state):
            codes[(codes == UNKNOWN) & interval.holds(column.numbers.values)] = place
    groups = similar_labels(states)
    respelled = []
    for index in np.flatnonzero(codes == UNKNOWN):
        if (label := column.labels[index]) == MISSING:
            continue
        similar = groups.get(spelling_key(label), [])
        is_number = np.isfinite(column.numbers.values[index])
        if len(similar) != 1 or not (is_number or is_one_word([label, *similar], groups)):
            where = column.sheet.where(int(np.isin(column.positions, index).argmax()))
            raise ValueError(
                f"{where}: {listed([label])} in column {column.name!r} is none of its states, "
                f"{listed(states, 8)}"
            )
        codes[index] = places[similar[0]]
        respelled.append(label)
    text = f"matched {listed(respelled)} to states that are spelled otherwise"
    return Coding(states, codes, [Decision("merged", text, column.name)] * bool(respelled))


def measured(column: Column) -> Coding:
    is_number = np.isfinite(column.numbers.values)
    if not is_number.any() and column.variety:
        found = listed(sorted(column.words.keys() - {MISSING}), 3)
        raise ValueError(f"column {column.name!r} is a measurement, but has no numbers: {found}")
    return Coding((), np.where(is_number, 0, UNKNOWN), _doubts(column, keeps_words=False))


def binned_for_a_u(column: Column, effect: str) -> Coding:
    """Bins so fine that little is lost to the column's other effects."""
    bins = int(np.clip(column.observed // ROWS_A_FINE_BIN, USUAL_BINS, MAX_FINE_BINS))
    coding = _binned(column, bins, keeps_words=False)
    text = (
        f"went into {len(coding.states)} bins, as {effect!r} follows it in a U that a line misses"
    )
    decisions = [Decision("curved", text, column.name, "numeric"), *coding.decisions[1:]]
    return coding._replace(decisions=decisions + _remarks(coding, column))


def _binned(column: Column, rule: int | tuple[float, ...], keeps_words: bool) -> Coding:
    values = column.numbers.values
    numeric = np.isfinite(values)
    if not numeric.any():
        raise ValueError(f"column {column.name!r} cannot be binned: it holds no numbers")
    if isinstance(rule, int):
        cuts, how = quantile_cuts(values[numeric], column.weights[numeric], rule), "by quantiles"
    else:
        cuts, how = list(rule), "as given"
    bins = bin_labels(cuts)
    words = _in_order(list(column.words), column) if keeps_words else []
    codes = np.where(numeric, np.searchsorted(cuts, values), UNKNOWN)
    for code, word in enumerate(words, len(bins)):
        codes[column.words[word]] = code
    text = f"binned {counted(len(np.unique(values[numeric])), 'distinct number')} {how}"
    decision = Decision("binned", f"{text}: {', '.join(bins)}", column.name, "bins")
    decisions = [decision, *_doubts(column, keeps_words)]
    return Coding([*bins, *words], codes, decisions, is_ordered=not words)


def _doubts(column: Column, keeps_words: bool) -> list[Decision]:
    """What was decided in reading a column as numbers."""
    (values, doubtful), name, decisions = column.numbers, column.name, []
    if words := sorted(column.words.keys() - {MISSING}):
        verb, role = ("kept", "a state of its own") if keeps_words else ("took", "unknown")
        text = f"{verb} what is not a number as {role}: {listed(words)}"
        decisions.append(Decision("not numbers", text, name, "missing"))
    if marker := _lone_marker(np.unique(values[np.isfinite(values)])):
        text = f"took {marker} as a number, though it looks like a code for a missing value"
        decisions.append(Decision("lone value", text, name, "missing"))
    if doubtful:
        text = f"took the mark in {column.labels[doubtful[0]]!r} as a decimal mark"
        decisions.append(Decision("decimal mark", text, name, "decimal"))
    return decisions


def _lone_marker(distinct: Floats) -> str | None:
    """A number such as -99 or 9999, far outside the others, or negative alone among them."""
    if len(distinct) < 2:
        return None
    for value, rest in ((distinct[0], distinct[1:]), (distinct[-1], distinct[:-1])):
        if re.fullmatch(r"-1|-9|-?(99+[78]?|88+|77+)", text := f"{value:.15g}"):
            gap = max(rest[0] - value, value - rest[-1])
            if gap > (rest[-1] - rest[0]) / 2 or value < 0 < rest[0]:
                return text
    return None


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
    return Coding(scale or states, codes, decisions, is_ordered=bool(scale))


def _spellings(column: Column, options: TableOptions) -> tuple[dict[str, str], list[Decision]]:
    """The state of each label."""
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
    if column.declared:
        return sorted(labels, key=lambda label: label == MISSING)
    numbers = dict(zip(column.labels, column.numbers.values.tolist(), strict=True))

    def rank(label: str) -> tuple[bool, float, str]:
        interval = parse_interval(label)
        size = interval.low if interval else numbers[label]
        return label == MISSING, size if size == size else np.inf, label

    return sorted(labels, key=rank)
