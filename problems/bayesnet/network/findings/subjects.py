"""Rows that share a subject or a series: how alike they are, and the scorer that allows for it."""

import math
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from edakit.arrays import Floats, Integers, Words
from edakit.dag import (
    ClusteredScorer,
    Clusters,
    Costs,
    FamilyScorer,
    MixedScorer,
    Score,
    standardise,
)
from problems.bayesnet.data.scoring import cell_hashes, row_hashes, scorer_for
from problems.bayesnet.data.table import UNKNOWN, Table
from problems.bayesnet.data.time.timeline import Timeline

ROUNDING = 1e-6
# What an edge between two series costs beyond the usual: always, as each pair has several lags to
# try, and near a unit root. Chosen so that about one table of unrelated series in 25 gets an edge.
MIN_EXCESS, UNIT_ROOT_EXCESS, RETURNS = 1 / 3, 0.7, 30


def clusters_of(table: Table) -> Clusters | None:
    """From the known cells. None if no rows share a subject, seem to be copies or are serial."""
    if table.serial:
        return table.serial
    if table.timeline:
        return _in_time(table, table.timeline)
    return _of_subjects(table)


def _in_time(table: Table, timeline: Timeline) -> Clusters:
    """A variable's own lags account for most of what its rows share, so a child is judged by what
    they leave. Near a unit root, chance fits run higher all the same (Dickey and Fuller 1979)."""
    columns, weights = table.answers.columns(), table.row_weights
    sources = np.array([variable for variable, _ in timeline.sources])
    among, subjects = _of_subjects(table), subjects_of(table)
    shared = np.zeros(len(columns)) if among is None else among.correlations.copy()
    levels = (term.children[0] if term.kind == "level" else -1 for term in timeline.terms)
    owners, is_term = np.array([*sources, *levels]), np.arange(len(columns)) >= len(sources)
    # The clock is the same for all subjects, as the most shared of the series is.
    in_step = np.array([*timeline.shared, max(timeline.shared)])[owners]
    squares = in_step + MIN_EXCESS * ~is_term
    for variable in {*range(timeline.present)} - {*timeline.traits}:
        family = np.flatnonzero(owners == variable)
        rows = ~np.isnan(columns[family]).any(axis=0) & (weights > 0)
        own = columns[family][:, rows].T
        if len(own) <= 2 * len(family):
            continue
        if table.sizes[variable] and variable not in table.ordered:
            own = 1.0 * (own == np.bincount(own[:, 0].astype(np.int64)).argmax())
        own, _ = standardise(own, weights[rows] / weights[rows].sum())
        slopes = np.linalg.lstsq(own[:, 1:], own[:, 0])[0]
        # How often the series forgets where it was: about 5 times, by its own estimate, if never.
        returns = len(own) * (1 - slopes[: timeline.lags].sum())
        squares[family] += UNIT_ROOT_EXCESS / (1 + (returns / RETURNS) ** 2)
        if subjects is not None:
            errors, parts = own[:, 0] - own[:, 1:] @ slopes, (weights[rows], weights[rows] ** 2)
            alike = family if is_term[family[-1]] else variable  # a level takes it out of the lags
            shared[alike] = np.clip(_of_numbers(errors, subjects[rows], *parts), 0, 1)
    is_own = in_step < MIN_EXCESS
    linked = ((owners[:, None] == owners) | is_term | is_term[:, None]) & (is_own | is_own[:, None])
    return Clusters.of(np.sqrt(squares + (among.size - 1 if among else 0) * shared**2), linked)


def _of_subjects(table: Table) -> Clusters | None:
    if (subjects := subjects_of(table)) is None:
        return None
    if np.bincount(subjects, table.row_counts).max() <= 1:
        return None
    table, weights = table.answers, table.row_weights
    squares = weights**2 / np.maximum(table.row_counts, 1)  # summed over a row's observations
    regrouped = _near_copies(table, subjects) if table.subjects is None else lambda _: subjects
    correlations = np.zeros(len(table.names))
    for variable in np.flatnonzero(table.varies).tolist():
        rows = (table.codes[:, variable] != UNKNOWN) & (weights > 0)
        parts = regrouped(variable)[rows], weights[rows], squares[rows]
        if table.sizes[variable]:
            correlations[variable] = _of_states(table.codes[rows, variable].astype(int), *parts)
        else:
            correlations[variable] = _of_numbers(table.numbers(variable)[rows], *parts)
    size = float((np.bincount(subjects, weights) ** 2).sum() / squares.sum())
    clusters = Clusters(size, correlations.clip(0, 1))
    if table.repeats == 1:
        return clusters
    # Higher costs alone would let a regression fit a few rows exactly, and count their copies.
    varying = np.flatnonzero(table.varies)
    copies = int(clusters.design_effects(varying, varying).min(initial=size) + ROUNDING)
    return clusters._replace(size=max(size / copies, 1.0), copies=copies)


def subjects_of(table: Table) -> Integers | None:
    """For each row, its subject, from 0. A row and its suspected copies are one subject."""
    if table.subjects is not None:
        return np.unique_inverse(table.subjects).inverse_indices
    return _in_sets(row_hashes(table), table.repeats) if table.repeats > 1 else None


def _near_copies(table: Table, copies: Integers) -> Callable[[int], Integers]:
    """For a variable: the sets of copies, and of the other rows that differ in it alone.

    Replicates of an experiment differ in their outcome as often as any two rows do. Its
    correlation is then 0, and its edges keep all their evidence.
    """
    is_left = np.bincount(copies)[copies] < table.repeats
    left = table.take(is_left)
    keys = row_hashes(left)

    def sets(variable: int) -> Integers:
        joined = copies.copy()
        joined[is_left] = len(copies) + _in_sets(keys - cell_hashes(left, variable), table.repeats)
        return joined

    return sets


def _in_sets(keys: Words, size: int) -> Integers:
    """A number for each row, which up to `size` rows of one key share."""
    times, sets = np.unique_counts(keys).counts, np.empty(len(keys), np.int64)
    earlier = np.arange(len(keys)) - np.repeat(times.cumsum() - times, times)
    sets[np.argsort(keys, kind="stable")] = np.cumsum(earlier % size == 0) - 1
    return sets


def _of_numbers(values: Floats, subjects: Integers, weights: Floats, squares: Floats) -> float:
    """One less the squared difference between two rows of a subject, as a share of any two's."""
    values = values / (np.abs(values).max(initial=0) or 1)  # so that no square overflows
    values = values - weights @ values / weights.sum()
    totals, sums, powers = (np.bincount(subjects, weights * values**power) for power in range(3))
    pairs, variance = totals @ totals - squares.sum(), powers.sum() / totals.sum()
    return _correlation(totals @ powers - sums @ sums, pairs * variance, pairs / squares.sum())


def _of_states(codes: Integers, subjects: Integers, weights: Floats, squares: Floats) -> float:
    """Likewise for how often two rows differ, which is Fleiss's kappa."""
    _, cells = np.unique(subjects * (codes.max() + 1) + codes, return_inverse=True)
    totals, alike = np.bincount(subjects, weights), np.bincount(cells, weights)
    shares = np.bincount(codes, weights) / weights.sum()
    pairs = totals @ totals - squares.sum()
    differing = totals @ totals - alike @ alike
    return _correlation(differing, pairs * (1 - shares @ shares), pairs / squares.sum())


def _correlation(within: Any, by_chance: float, partners: float) -> float:
    """A variable that is known once for each subject is taken as a trait of the subject."""
    return 1 - within / by_chance if partners > 1e-9 and by_chance > 0 else 1.0


def costs_of(table: Table, score: Score) -> Costs:
    """A score with a prior has no costs of its own, and acts much as if it had BIC's."""
    rule = score.rule(table.sample_size, len(table.names))
    parameter = rule.parameter_cost + rule.seen_cost * bool(table.sizes.any())
    if rule.shared_prior or rule.cell_prior:
        parameter += math.log(max(table.sample_size, 1)) / 2
    is_counted = table.sizes > 0
    is_counted[list(table.ordered)] = not rule.is_flexible
    widths = np.where(is_counted, table.answers.sizes - 1.0, 1.0)
    return Costs(float(rule.edge_cost), float(parameter), widths, is_counted)


def scorer_among(clusters: Clusters | None, table: Table, score: Score) -> FamilyScorer:
    """The scorer of a complete table, whose rows may come in these clusters."""
    if clusters is not None and clusters.copies > 1:
        table = attrs.evolve(table, copies=table.copies * clusters.copies)
    return _allowing_for(clusters, scorer_for(table, score), table, score)


def rescored(
    scorer: FamilyScorer, clusters: Clusters | None, table: Table, score: Score
) -> FamilyScorer:
    """As `scorer_among`, with the models that a scorer of the same table has."""
    plain = scorer.plain if isinstance(scorer, ClusteredScorer) else scorer
    if isinstance(plain, MixedScorer):
        return _allowing_for(clusters, plain.under(score), table, score)
    return scorer_among(clusters, table, score)


def _allowing_for(
    clusters: Clusters | None, scorer: FamilyScorer, table: Table, score: Score
) -> FamilyScorer:
    if clusters is None or clusters.size == 1:
        return scorer
    return ClusteredScorer(scorer, clusters, costs_of(table, score))
