"""The scorer that suits a table's columns, and the table as a score needs it."""

import warnings

import attrs
import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Integers, Words
from edakit.checks import check_flag
from edakit.compiled import STEP
from edakit.dag import (
    Clusters,
    FamilyScorer,
    MixedScorer,
    Score,
    Scorer,
    as_score,
    first_look,
    is_flexible,
    merge_duplicates,
    serial_clusters,
)
from problems.bayesnet.data.coding import USUAL_BINS
from problems.bayesnet.data.table import UNKNOWN, Table, TableWarning
from problems.sheets import Decision, listed

WEIGHT_STEPS = 32  # to the mean weight; rounding then moves a row by under 2% of that mean
# Chance cannot make so large a share of so many distinct rows occur a multiple of one number.
MIN_DISTINCT_ROWS, MIN_REPEATED_SHARE = 50, 0.9
# In any random sample, (rows seen twice)^2 is at most about 1.5 x (seen once) x (seen thrice).
MAX_CHANCE_PAIRS = 8


def chosen_score(score: str | Score, flexible: bool | None, **settings: float) -> Score:
    """As `as_score`. Unless `flexible` is None, it chooses the family of models."""
    check_flag("flexible", flexible)
    made = as_score(score, **settings)
    if flexible is None:
        return made
    if not isinstance(score, str):
        raise ValueError("flexible does not apply to a score object: set it in the object")
    if not attrs.has(kind := type(made)) or "flexible" not in attrs.fields_dict(kind):
        raise ValueError(f"flexible does not apply to the score {made.name}")
    return attrs.evolve(made, flexible=bool(flexible))  # type: ignore[misc]


def suited_to(score: Score, table: Table) -> Table:
    """A score with a prior, such as BDeu, is for categories, so it gets measurements binned."""
    if is_flexible(score):
        return _with_dependence_noted(table)
    if table.repeats > 1 or table.serial:  # the other scores keep their textbook meaning
        table = attrs.evolve(table, repeats=1, serial=None)
    if not len(table.measured) or not _has_prior(score, table):
        return table
    names = [table.names[variable] for variable in table.measured]
    if table.timeline:
        raise ValueError(f"the score {score.name} is for categories: give {names[0]!r} bins")
    message = (
        f"the score {score.name} is for categories, so {listed(names)} went into {USUAL_BINS} bins"
    )
    warnings.warn(f"{message}; bins= chooses others", TableWarning, stacklevel=4)
    return Table.read(table, bins=dict.fromkeys(names, USUAL_BINS))


def _has_prior(score: Score, table: Table) -> bool:
    rule = score.rule(max(table.sample_size, 1), max(len(table.names), 1))
    return bool(rule.shared_prior or rule.cell_prior)


def _with_dependence_noted(table: Table) -> Table:
    """A join or a double export repeats rows, and a series nearly does. Edges would fit noise."""
    is_told = table.counts is not None or table.subjects is not None or table.timeline
    if is_told or table.repeats > 1 or table.serial:
        return table
    if (repeats := _copies(np.unique_counts(row_hashes(table)).counts)) > 1:
        table, advice = attrs.evolve(table, repeats=repeats), "counts= avoids that"
        text = (
            f"many rows occur {repeats:,} times, as copies would: "
            "all are kept, but they may weigh less as evidence for an edge"
        )
        decision = Decision("copied rows", text, option="counts")
    elif serial := serial_of(table):
        table, advice = attrs.evolve(table, serial=serial), "if they are a series, give time="
        names = repr(table.names[serial.correlations.argmax()])
        text = f"rows resemble their neighbours (most in {names}), so they may weigh less"
        decision = Decision("serial rows", text, option="time")
    else:
        return table
    warnings.warn(f"in reading the table: {text}; {advice}", TableWarning, stacklevel=5)
    return attrs.evolve(table, decisions=(*table.decisions, decision))


def serial_of(table: Table) -> Clusters | None:
    """How far the rows depend on their neighbours, if they do."""
    if table.rows < 2 or table.counts is not None:
        return None
    some = table.take(first_look(table.rows))
    found = serial_clusters(some.columns(), table.sizes > 0)
    if found and some.rows < table.rows:
        return serial_clusters(table.columns(), table.sizes > 0)
    return found


def _copies(times: Integers) -> int:
    """How often rows were copied, given how often each distinct row occurs; 1 if they were not."""
    occurring = np.bincount(times, minlength=4)
    usual = int(occurring.argmax())
    is_throughout = len(times) >= MIN_DISTINCT_ROWS and usual > 1
    if is_throughout and np.mean(times % usual == 0) >= MIN_REPEATED_SHARE:
        return usual
    once, twice, thrice = occurring[1:4].tolist()
    has_spike = twice**2 > MAX_CHANCE_PAIRS * (once + 1) * (thrice + 1)
    return 2 if twice >= MIN_DISTINCT_ROWS and has_spike else 1


def row_hashes(table: Table) -> Words:
    """Equal for rows that agree in every cell and identifier. It is the sum of `cell_hashes`."""
    keys = np.zeros(len(table.codes), np.uint64)
    if table.identifiers is not None:
        keys += table.identifiers.astype(np.uint64)
    for variable in range(len(table.names)):
        keys += cell_hashes(table, variable)
    return keys


def cell_hashes(table: Table, variable: int) -> Words:
    is_category = table.sizes[variable]
    cells = table.codes[:, variable] if is_category else table.numbers(variable).view(np.int64)
    keys: Words = cells.astype(np.uint64)
    for _ in range(3):  # with two, a step up in one column and down in the next would cancel
        keys ^= keys >> 32
        keys += variable + 1
        keys *= STEP
    return keys


def scorer_for(table: Table, score: Score) -> FamilyScorer:
    """Categories alone are counted, unless some are skipped or the score uses their order.

    A score with a prior can only count, and takes "not applicable" as a state like any other.
    """
    if not table.is_complete:
        raise ValueError("only a complete table can be scored")
    usable = None if table.interventions is None else table.is_natural
    has_skips = table.can_skip.any() and not _has_prior(score, table)
    if len(table.measured) or has_skips or (table.ordered and is_flexible(score)):
        codes, applies = table.codes, table.applies if has_skips else None
        values = np.empty((len(codes), 0)) if table.values is None else table.values
        if applies is not None:
            codes, values = codes * applies, np.nan_to_num(values, posinf=0)
        sizes, weights = table.answers.sizes, table.row_weights
        return MixedScorer(
            codes,
            sizes,
            values,
            score,
            weights,
            ordered=table.ordered,
            applies=applies,
            usable=usable,
        )
    counts, scale = whole_counts(table)
    if usable is None:
        codes, counts = merge_duplicates(table.codes, counts)
    else:
        both, counts = merge_duplicates(np.hstack([table.codes, usable]), counts)
        codes, usable = np.hsplit(both, 2)
    return Scorer(codes, table.sizes, score, counts, scale=scale, usable=usable)


def known_shares(table: Table) -> NDArray[np.float32]:
    """Variables x variables: of the rows to which both apply, the share in which both are known."""
    shares = (table.row_weights / table.sample_size).astype(np.float32)

    def together(flags: Flags) -> NDArray[np.float32]:
        ones = flags.astype(np.float32)
        return np.asarray((ones.T * shares) @ ones)

    known = together(table.answers.codes != UNKNOWN)
    return known / together(table.applies).clip(1e-30) if table.can_skip.any() else known


def whole_counts(table: Table) -> tuple[Integers, float]:
    """A whole count for each row, and the scale at which they add up to the sample size."""
    counts = table.row_counts
    if table.weights is None:
        return counts, 1 / table.copies
    weights = table.weights / table.weights.max()
    steps = np.rint(WEIGHT_STEPS * weights / np.average(weights, weights=counts))
    counts = counts * np.maximum(steps, 1).astype(np.int64)
    counts //= np.gcd.reduce(counts)
    return counts, table.sample_size / float(counts.sum())
