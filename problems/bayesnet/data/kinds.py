"""What kind of column this is: an identifier, a measurement, a rating scale, or categories."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from problems.bayesnet.data.associations import MAX_PERIOD, MIN_ROWS_A_VALUE
from problems.bayesnet.data.column import MISSING, Column
from problems.bayesnet.data.spelling import spelling_key
from problems.sheets import Declared, LabelCells, listed, odd_unit, singular, split_unit

FEW_LABELS = 10  # no usual rating scale has more points
MIN_MEASURED, MIN_WHOLE_MEASURED = 3, 5  # distinct numbers, where too few are known to repeat
MIN_SCALE_POINTS = 4  # of fewer, a full table costs little more than an order, and assumes nothing
MIN_NUMBERS_AS_SCALE = 5  # four are as often codes, and an order cost the network link 160 of SHD
MAX_CODE = 100  # lists of codes, as for regions or occupations, seldom run longer
MAX_USUAL_LABELS = 80
TOO_MANY_STATES = 1000
MAX_UNITS = 4  # with more, the words after the numbers are names, as of streets

_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|identifier)|id[\W_].*|no\.?|nr\.?|#|index|row|unnamed: 0)"
    r"|.*[a-z](Id|ID)"
)
_SUBJECT_NAME = re.compile(r"subject|participant|patient|person|respondent|user", re.I)
_GROUP_NAME = re.compile(
    r"(family|household|site|cent(er|re)|clinic|hospital|school|litter|batch|cluster|group)"
    r"[\W_]?(no\.?|nr\.?|num|number|code)?",
    re.I,
)
_NUMBERED = re.compile(r"\(?(-?[0-9]+)\)?(?:[ .:=)-]+[^\W\d].*)?")


def _two_sided(negative: str, positive: str) -> list[str]:
    """Degrees of both ends around a neutral point."""
    degrees = ["slightly ", "somewhat ", "", "very ", "strongly ", "extremely ", "completely "]
    middle = ["neutral", "undecided", "neither"]
    middle += [f"neither {positive} nor {negative}", f"neither {negative} nor {positive}"]
    return [d + negative for d in reversed(degrees)] + middle + [d + positive for d in degrees]


_WORDED_SCALES = [
    _two_sided("disagree", "agree"),
    _two_sided("dissatisfied", "satisfied"),
    _two_sided("unlikely", "likely"),
    _two_sided("unimportant", "important"),
    ["never", "rarely", "seldom", "occasionally", "sometimes", "often", "very often", "always"],
    ["very poor", "poor", "fair", "average", "good", "very good", "excellent"],
    ["not at all", "slightly", "somewhat", "moderately", "very", "extremely"],
]
# These only sort a column's states. Words of one rank are parted by a stroke.
_RISING_WORDS = [
    "none/zero/no lowest verylow low/lo lower medium/med/mid/middle/moderate/intermediate/normal"
    "/average/avg higher high/hi veryhigh highest",
    "none/absent minimal mild/minor/light moderate/medium severe/major/heavy verysevere critical",
    "tiny verysmall small/little medium large/big verylarge huge",
    "verybad bad/poor ok/fair/medium/average/neutral good verygood great/excellent",
    "no/false/off/absent/negative/fail neutral/maybe yes/true/on/present/positive/pass",
    "cold cool mild warm hot",
    "short/slow/weak/young/early/few/narrow medium/middle/moderate/normal/average/adult"
    " tall/long/fast/strong/old/late/many/wide",
    "less/down/below/under/decrease/worse/before/pre same/equal/unchanged"
    " more/up/above/over/increase/better/after/post",
]


def reason_to_leave_out(column: Column) -> str | None:
    """Why the column is an identifier or free text, if it is."""
    if column.is_unrounded:
        return None
    distinct, observed = column.variety, column.observed
    named_so = _IDENTIFIER_NAME.fullmatch(column.name)
    is_unnamed = column.sheet.has_row_names and column.name == column.sheet.header[0]
    if is_unnamed and (distinct == observed or (distinct > FEW_LABELS and column.is_whole)):
        return "left out as the names of the rows"
    if named_so and (distinct == observed > 2 or distinct > MAX_USUAL_LABELS):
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
        share = 0.5 if distinct > MAX_USUAL_LABELS else 0.9
        is_identifier = distinct > share * observed or (
            distinct > TOO_MANY_STATES and not column.declared
        )
    found = f"{distinct:,} distinct values in {observed:,}"
    return f"left out as an identifier, a date or free text ({found})" if is_identifier else None


def repeated_identifiers(column: Column) -> list[str]:
    """Those that occur more than once, as when each person has several rows."""
    if not (is_named_as_identifier(column.name) and FEW_LABELS < column.variety < column.observed):
        return []
    return [label for label, rows in column.weights.items() if rows > 1 and label != MISSING]


def is_named_as_identifier(name: str) -> bool:
    return bool(_IDENTIFIER_NAME.fullmatch(name) or _SUBJECT_NAME.fullmatch(name))


def is_named_as_groups(name: str) -> bool:
    return is_named_as_identifier(name) or bool(_GROUP_NAME.fullmatch(name))


def may_number_groups(column: Column) -> bool:
    """Whole numbers that repeat, and run in series or are named so. Those that `may_be_codes`, with
    rows enough for a state each, are left to that test."""
    if not (column.is_whole and FEW_LABELS < len(values := column.values) < column.observed):
        return False
    if may_be_codes(column) and column.observed >= 2 * MIN_ROWS_A_VALUE * len(values):
        return False
    is_long = len(values) > MAX_CODE or (values[0] in (0, 1) and len(values) > 2 * MAX_PERIOD)
    is_series = is_long and values[-1] - values[0] <= 2 * len(values)
    return is_series or is_named_as_groups(column.name)


def check_one_unit(column: Column) -> None:
    """Refuse a measurement in several units, which would pass for labels or free text."""
    if not isinstance(column.cells, LabelCells) or column.declared or column.variety <= FEW_LABELS:
        return
    labels = column.labels[:TOO_MANY_STATES]
    if not column.is_numeric:
        units = Counter(singular(split_unit(label)[1]) for label in labels if " " in label)
        del units[""]
        if len(units) > MAX_UNITS or units.total() <= 2 * len(units) + len(labels) / 2:
            return
    if odd := odd_unit(labels):
        label, usual = labels[odd[0]], odd[1]
        if not column.is_numeric or np.isfinite(column.numbers.values[odd[0]]):
            raise ValueError(
                f"{column.first_with(label)}: {listed([label])} in column {column.name!r} is not "
                f"in {usual}, as most are: convert it, or name the column in categorical or exclude"
            )


def is_measurement(column: Column) -> bool:
    if column.is_unrounded:
        return True
    distinct = len(column.values) if not column.declared else 0
    least = MIN_WHOLE_MEASURED if column.is_whole else MIN_MEASURED
    rarely_repeats = distinct >= least and distinct > 0.8 * column.observed
    return distinct > FEW_LABELS or rarely_repeats


def may_be_codes(column: Column) -> bool:
    """Whole numbers that repeat and fill half their range: ages look like this, and so do codes."""
    if not column.is_whole:
        return False
    values = column.values
    return bool(
        len(values) <= MAX_CODE
        and values[-1] - values[0] <= 2 * len(values)
        and column.observed >= 3 * len(values)
    )


def in_rising_order(states: Sequence[str]) -> list[str] | None:
    """The states from lowest to highest, if all are words of one known scale."""
    keys = [re.sub("[ _-]", "", spelling_key(state)) for state in states]
    worded = [[word.replace(" ", "") for word in scale] for scale in _WORDED_SCALES]
    for scale in [*worded, *map(str.split, _RISING_WORDS)]:
        ranks = {word: rank for rank, words in enumerate(scale) for word in words.split("/")}
        if ranks.keys() >= set(keys):
            return [state for _, state in sorted(zip(map(ranks.get, keys), states, strict=True))]
    return None


def scale_order(states: Sequence[str], column: Column) -> list[str] | None:
    """The states from lowest to highest, if they have an order. Numbers come in theirs."""
    if column.declared is Declared.ORDERED:
        return list(states)
    if column.declared or not MIN_SCALE_POINTS <= len(states) <= FEW_LABELS + 1:
        return None
    if len(column.values) == len(states):
        return list(states) if len(states) >= MIN_NUMBERS_AS_SCALE else None
    numbered = {int(match[1]): state for state in states if (match := _NUMBERED.fullmatch(state))}
    is_worded = not any(map(str.isdigit, states))  # "01" and the like are codes
    if is_worded and len(numbered) == len(states):
        return [numbered[number] for number in sorted(numbered)]
    for scale in _WORDED_SCALES:
        if all(spelling_key(state) in scale for state in states):
            return sorted(states, key=lambda state: scale.index(spelling_key(state)))
    return None
