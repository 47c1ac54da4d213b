"""Questions that were skipped by design, as those on smoking are for people who never smoked.

A skipped category has a last state for that, and a skipped measurement is `NOT_APPLICABLE`.
"""

import math
from collections.abc import Collection, Sequence
from itertools import compress
from typing import NamedTuple, Protocol

import numpy as np
import scipy

from edakit.arrays import Flags, Floats
from problems.bayesnet.data.associations import SURE, Codes, Groups, blank_entropy
from problems.sheets import as_text, number_text

NOT_APPLICABLE = math.inf
"""The cell of a measurement that was skipped. That of an unknown one is NaN."""

MIN_BLANK_SHARE = 0.98  # of the rows that a rule covers; a few are always asked by mistake
MIN_SHARE_OF_ROWS = 0.02  # that a rule covers
MAX_CHANCE = 0.01  # that all the rows of one state of a filter are blank
MAX_RULES = 5  # for one column
CANDIDATES = 4  # filters that are examined in full, for each rule
MAX_NAMED_STATES = 3


class Skip(NamedTuple):
    """A variable is not asked where its filter is in some states, or beyond a number."""

    variable: int
    filter: int
    condition: str
    states: tuple[int, ...] = ()
    below: float = -math.inf
    above: float = math.inf
    is_nested: bool = False
    """Whether it is also skipped where the filter itself is."""
    own_state: int | None = None
    """In networks of JSON version 2, each rule has a state of its own, which is merely likely."""

    def covers(self, cells: Codes | Floats) -> Flags:
        """For each of the filter's codes or numbers, or `NOT_APPLICABLE`: whether it skips."""
        is_covered = np.isin(cells, self.states) | (cells < self.below) | (cells > self.above)
        return np.where(cells == NOT_APPLICABLE, self.is_nested, is_covered)


class Survey(Protocol):
    """A table or a network."""

    @property
    def names(self) -> Sequence[str]: ...

    @property
    def states(self) -> Sequence[Sequence[str]]: ...

    @property
    def skips(self) -> Sequence[Skip]: ...


def rules_of(skips: Sequence[Skip], variable: int) -> list[Skip]:
    return [skip for skip in skips if skip.variable == variable]


def sharp_rules(skips: Sequence[Skip]) -> tuple[Skip, ...]:
    """Those that settle what a blank means."""
    return tuple(skip for skip in skips if skip.own_state is None)


def skipped_states(survey: Survey, variable: int) -> Flags:
    """For each of a variable's states, whether it stands for "not applicable"."""
    size, rules = len(survey.states[variable]), rules_of(survey.skips, variable)
    own = [size - 1 if rule.own_state is None else rule.own_state for rule in rules]
    return np.isin(np.arange(size), own)


def conditions_of(rules: Sequence[Skip]) -> str:
    return ", or ".join(rule.condition for rule in rules)


def label_of(rules: Sequence[Skip]) -> str:
    """Of the state that stands for a variable's rules."""
    return f"(not applicable: {conditions_of(rules)})" if rules else "(not applicable)"


class Coded(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def states(self) -> Sequence[str]: ...

    @property
    def codes(self) -> Codes: ...

    @property
    def numbers(self) -> Floats | None: ...


def find_skips(
    variables: Sequence[Coded], wanted: Collection[int], groups: Groups, counts: Floats
) -> dict[int, list[Skip]]:
    """The rules of each wanted variable that has any. The broadest filter comes first."""
    blanks = np.array([counts @ (each.codes < 0) for each in variables])
    rules, skipped = {}, dict[int, Flags]()
    # A filter is known more often than its question, so the rules make no cycle.
    for variable in sorted(wanted, key=blanks.__getitem__):
        found = _rules(variables, variable, blanks < blanks[variable], groups, counts)
        skips = _revised(found, variables, counts)
        skips.sort(key=lambda skip: (blanks[skip.filter], math.isfinite(skip.above)))
        if not skips or label_of(skips) in variables[variable].states:
            continue
        is_blank, is_covered = variables[variable].codes < 0, _covered(skips, variables)
        for number, skip in enumerate(skips):
            outer = skipped.get(skip.filter)
            if (
                outer is not None
                and counts @ (outer & is_blank) >= MIN_BLANK_SHARE * counts @ outer
            ):
                skips[number] = skip._replace(is_nested=True)
                is_covered |= outer
        rules[variable], skipped[variable] = skips, is_covered & is_blank
    return rules


def kept_skips(earlier: Survey, variables: Sequence[Coded]) -> dict[int, list[Skip]]:
    """The rules of a table that is read again, for each variable whose filters are unchanged."""
    places = {as_text(each.name): place for place, each in enumerate(variables)}
    now, rules = [places.get(as_text(name), -1) for name in earlier.names], {}

    def is_unchanged(variable: int) -> bool:
        answers = compress(earlier.states[variable], ~skipped_states(earlier, variable))
        return now[variable] >= 0 and [*variables[now[variable]].states] == [*answers]

    for variable in {skip.variable for skip in earlier.skips if now[skip.variable] >= 0}:
        own = rules_of(earlier.skips, variable)
        if all(is_unchanged(skip.filter) for skip in own):
            rules[now[variable]] = [
                skip._replace(variable=now[variable], filter=now[skip.filter]) for skip in own
            ]
    return rules


def _rules(
    variables: Sequence[Coded], variable: int, may_filter: Flags, groups: Groups, counts: Floats
) -> list[Skip]:
    """One at a time, each from the rows that the earlier ones leave."""
    is_blank, skips = variables[variable].codes[groups.rows] < 0, list[Skip]()
    while len(skips) < MAX_RULES:
        left = counts * ~_covered(skips, variables)
        is_left = left[groups.rows] > 0
        gains = groups.gains(is_blank & is_left, groups.counts(is_left)) * may_filter
        places = np.argsort(-gains, kind="stable")[:CANDIDATES].tolist()
        rules = [
            rule
            for place in places
            if may_filter[place]
            and (rule := _rule(variable, place, variables, left))
            and left @ _covered([rule[1]], variables) >= MIN_SHARE_OF_ROWS * counts.sum()
        ]
        if not rules:
            break
        skips.append(max(rules)[1])
    return skips


def _revised(skips: list[Skip], variables: Sequence[Coded], counts: Floats) -> list[Skip]:
    """Each rule again, from the rows that all others leave. An early one may have stood in for a
    later one, as a child's weight does for its age."""
    kept = skips[-1:]
    for number in reversed(range(len(skips) - 1)):
        left = counts * ~_covered([*skips[:number], *kept], variables)
        if rule := _rule(skips[number].variable, skips[number].filter, variables, left):
            kept.append(rule[1])
    return kept


def _covered(skips: Sequence[Skip], variables: Sequence[Coded]) -> Flags:
    is_covered = np.zeros(len(variables[0].codes), np.bool_)
    for skip in skips:
        is_covered |= skip.covers(_cells(variables[skip.filter]))
    return is_covered


def _cells(variable: Coded) -> Codes | Floats:
    return variable.codes if variable.numbers is None else variable.numbers


def _rule(
    variable: int, place: int, variables: Sequence[Coded], counts: Floats
) -> tuple[float, Skip] | None:
    """The rule on one filter, if there is one, with what it tells of the blanks in nats."""
    source, is_blank = variables[place], variables[variable].codes < 0
    known = (source.codes >= 0) & (counts > 0)
    levels, level_of = np.unique(_cells(source)[known], return_inverse=True)
    parts = counts[known], (counts * is_blank)[known]
    rows, blanks = (np.bincount(level_of, part).astype(np.float64) for part in parts)
    if len(levels) < 2:
        return None
    is_skipped = (_blank_states if source.numbers is None else _blank_tail)(blanks, rows)
    inside, outside = ((blanks[part].sum(), rows[part].sum()) for part in (is_skipped, ~is_skipped))
    gain = float(
        blank_entropy(blanks.sum(), rows.sum()) - blank_entropy(*inside) - blank_entropy(*outside)
    )
    freedom = len(levels) - 1 if source.numbers is None else 2
    is_sure = scipy.special.chdtrc(freedom, 2 * gain) < SURE
    if inside[0] < MIN_BLANK_SHARE * inside[1] or not is_sure:
        return None
    skipped, asked = levels[is_skipped].tolist(), levels[~is_skipped].tolist()
    if source.numbers is None:
        names = [source.states[state] for state in skipped]
        names[MAX_NAMED_STATES:] = ["others"] * (len(names) > MAX_NAMED_STATES)
        return gain, Skip(variable, place, f"{source.name} is {' or '.join(names)}", tuple(skipped))
    half_step = float(np.diff(levels).min()) / 2  # a number counts as the one that it rounds to
    if is_skipped[0]:
        condition = f"{source.name} is below {number_text(asked[0])}"
        return gain, Skip(variable, place, condition, below=asked[0] - half_step)
    condition = f"{source.name} is above {number_text(asked[-1])}"
    return gain, Skip(variable, place, condition, above=asked[-1] + half_step)


def _blank_states(blanks: Floats, rows: Floats) -> Flags:
    is_blank = blanks >= MIN_BLANK_SHARE * rows
    usual_share = blanks[~is_blank].sum() / max(rows[~is_blank].sum(), 1)
    return np.asarray(is_blank & (usual_share**blanks < MAX_CHANCE))


def _blank_tail(blanks: Floats, rows: Floats) -> Flags:
    """The blanker side of the best cut. Where blanks only grow likelier along the filter, that
    side still has many answers, and so makes no rule."""
    below = blanks.cumsum()[:-1], rows.cumsum()[:-1]
    above = blanks.sum() - below[0], rows.sum() - below[1]
    cut = int((blank_entropy(*below) + blank_entropy(*above)).argmin())
    is_below = np.arange(len(rows)) <= cut
    is_blanker_below = below[0][cut] / below[1][cut] > above[0][cut] / above[1][cut]
    return is_below if is_blanker_below else ~is_below
