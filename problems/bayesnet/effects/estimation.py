"""From a user's question to its answer."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import scipy

from edakit.arrays import Floats, Integers
from edakit.checks import check_whole
from edakit.parallel import one_blas_thread
from problems.bayesnet.data.bins import bin_labels, quantile_cuts
from problems.bayesnet.data.table import UNKNOWN, Table
from problems.bayesnet.effects.comparisons import Comparisons, Figures
from problems.bayesnet.effects.page import Effect
from problems.bayesnet.effects.results import Contrast, Overlap
from problems.bayesnet.effects.study import (
    IMPUTATIONS,
    OUTCOME,
    TREATMENT,
    covariates_of,
    imputations,
    read_study,
    request_for_covariates,
)
from problems.bayesnet.inference.answers import AnswerWarning
from problems.bayesnet.network.probabilities import cells_of
from problems.sheets import as_text, counted, listed

LEVEL = 0.95
MAX_COMPARED = 50  # states of the treatment, of the outcome or of `by`
GROUPS_OF_A_NUMBER = 4
OVERLAP_BINS = 20


def effect(
    data: Any,
    treatment: str,
    outcome: str,
    *,
    adjust: Iterable[str] | str | None = None,
    tiers: Iterable[Iterable[str] | str] | None = None,
    on: str = "all",
    by: str | None = None,
    baseline: Any = None,
    seed: int = 0,
    **options: Any,
) -> Effect:
    """Estimate how much a treatment changes an outcome, with a 95% interval.

    Args:
        data: A file, a data frame, a dict of columns or a `Table`.
        treatment: A category, whose states are compared with the baseline; or a dose.
        outcome: A number, whose mean is compared; or a category, whose probabilities are.
        adjust: The columns that came before the treatment. It may be empty for a randomised trial.
        tiers: In place of `adjust`, lists of names, earliest first, as `learn` takes them.
        on: Whose effect is averaged: "all" rows, or those of the "treated".
        by: A column that came before the treatment. Each of its groups gets an estimate too.
        baseline: The treatment's state that the others are compared with; by default its first.
        seed: The seed of the draws, if covariates have blanks.
        **options: Options of `Table.read`, such as `weights` and `subject`.

    Raises:
        ValueError: Neither `adjust` nor `tiers` is given. The message has a network's suggestion.

    >>> data = {"dose": [1, 2, 3, 4, 5, 6], "growth": [2.1, 3.9, 6.2, 7.8, 10.1, 12.0]}
    >>> round(effect(data, "dose", "growth", adjust=[]).estimate, 1)
    2.0
    """
    check_whole("seed", seed, 0)
    if on not in ("all", "treated"):
        raise ValueError(f"on must be 'all' or 'treated', not {on!r}")
    treatment, outcome = as_text(treatment), as_text(outcome)
    by = None if by is None else as_text(by)
    if (covariates := covariates_of(treatment, outcome, adjust, tiers, by)) is None:
        raise request_for_covariates(Table.read(data, **options), treatment, outcome)
    read, study = read_study(data, [*covariates, treatment, outcome], options)
    for name, size in zip(study.names, study.sizes, strict=True):
        if name in (treatment, outcome, by) and size > MAX_COMPARED:
            raise ValueError(f"{name!r} has {size:,} states, and {MAX_COMPARED} can be compared")
    base = _baseline(study, baseline, on)
    groups, cuts = ((), []) if by is None else _groups(study, covariates.index(by))

    found: dict[tuple[int | None, int | None], list[Figures]] = defaultdict(list)
    with one_blas_thread():
        for table in imputations(study, seed):
            comparisons = Comparisons.of(table, base, on == "treated")
            for _, state, figures in comparisons.figures(np.zeros(len(table.codes), np.int64), 1):
                found[None, state].append(figures)
            if by is not None:
                members = _members(table, covariates.index(by), cuts)
                for group, state, figures in comparisons.figures(members, len(groups)):
                    found[group, state].append(figures)

    labels, results = study.labels[TREATMENT], study.labels[OUTCOME] or (None,)
    contrasts = [
        Contrast(
            None if group is None else groups[group],
            None if state is None else labels[state],
            results[place],
            *_pooled(figures, place),
        )
        for (group, state), figures in found.items()
        for place in range(len(results) == 2, len(results))  # of two, the second says it all
    ]
    overall = [own for (group, _), own in found.items() if group is None]
    if all(np.isnan(each.estimate) for each in contrasts):
        raise ValueError(f"too few rows or subjects differ in {treatment!r} to estimate its effect")
    imbalances = abs(np.array([[each.imbalances for each in own] for own in overall]).mean(axis=1))
    answer = Effect(
        treatment,
        outcome,
        labels[base] if labels else None,
        on,
        by,
        tuple(covariates),
        study.rows,
        tuple(contrasts),
        _balance(study, np.fmax.reduce(imbalances)),
        _overlap(comparisons),
        _notes(read, study, comparisons),
        read.decisions,
        read.source,
    )
    if answer.overlap_warning:
        warnings.warn(answer.overlap_warning, AnswerWarning, stacklevel=2)
    return answer


def _baseline(study: Table, baseline: Any, on: str) -> int:
    name, states, labels = (own[TREATMENT] for own in (study.names, study.states, study.labels))
    if not states and (baseline is not None or on == "treated"):
        raise ValueError(
            f"{name!r} is a dose, so it has no baseline and no treated rows: make it a category "
            "with bins or categorical"
        )
    if baseline is None:
        return 0
    for own, wanted in (labels, baseline), (states, as_text(baseline)):
        if wanted in own:
            return own.index(wanted)
    raise ValueError(f"{name!r} has no state {baseline!r}: its states are {listed(states, 8)}")


def _groups(study: Table, place: int) -> tuple[Sequence[Any], list[float]]:
    """Their labels; and for a number, the cuts between them."""
    if study.sizes[place]:
        return study.labels[place], []
    numbers = study.numbers(place)
    known = np.isfinite(numbers)
    cuts = quantile_cuts(numbers[known], study.row_weights[known], GROUPS_OF_A_NUMBER)
    return bin_labels(cuts) + (["not applicable"] if study.can_skip[place] else []), cuts


def _members(table: Table, place: int, cuts: Sequence[float]) -> Integers:
    cells = cells_of(table, [place])[:, 0]
    groups = cells if table.sizes[place] else np.searchsorted(cuts, cells) + np.isinf(cells)
    return np.asarray(groups, np.int64)


def _pooled(figures: Sequence[Figures], outcome: int) -> tuple[Any, ...]:
    """The figures of a `Contrast`, over the imputations by Rubin's rules."""
    by_outcome = np.array([own[:4] for own in figures]).T
    estimates, variances, unadjusted, confounding = by_outcome[outcome]
    freedom, rows, unmatched = np.mean([own[4:7] for own in figures], axis=0).tolist()
    count, estimate = len(figures), float(estimates.mean())
    between = estimates.var(ddof=1) * (1 + 1 / count) if count > 1 else 0.0
    error = float(np.sqrt(variances.mean() + between))
    if between > 0:
        freedom = 1 / (1 / freedom + (between / error**2) ** 2 / (count - 1))
    margin = error * float(scipy.special.stdtrit(freedom, (1 + LEVEL) / 2))
    robustness = (
        _robustness(gap, confounding.mean()) for gap in (abs(estimate), abs(estimate) - margin)
    )
    interval = estimate - margin, estimate + margin
    return estimate, error, interval, float(unadjusted.mean()), round(rows), unmatched, *robustness


def _robustness(gap: float, confounding: float) -> float:
    """The share s at which the greatest bias, confounding * s / sqrt(1 - s), closes the gap."""
    return 0.0 if gap <= 0 else float(2 / (1 + np.sqrt(1 + (2 * confounding / gap) ** 2)))


def _balance(study: Table, imbalances: Floats) -> dict[str, tuple[float, float]]:
    """For a category, that of its least balanced state."""
    ends = np.cumsum(np.maximum(study.sizes[:TREATMENT], 1))
    parts = np.split(imbalances, ends, axis=1)[:-1]
    return {
        name: (float(before.max()), float(after.max()))
        for name, (before, after) in zip(study.names, parts, strict=False)
    }


def _overlap(comparisons: Comparisons) -> Overlap:
    models, states = comparisons.models, comparisons.study.states[TREATMENT]
    if states:
        scores, arms = 1 - models.propensities[:, comparisons.baseline], models.doses
        edges = np.linspace(0, 1, OVERLAP_BINS + 1)
    else:
        (cut,) = quantile_cuts(models.doses, models.weights, 2)
        scores, arms = models.propensities[:, 0], np.sign(models.doses - cut).clip(0)
        states = tuple(bin_labels([cut]))
        edges = np.histogram_bin_edges(scores, OVERLAP_BINS)
    counts = (
        np.histogram(scores, edges, weights=models.weights * (arms == arm))[0]
        for arm in range(len(states))
    )
    return Overlap(
        edges, {state: own / own.sum() for state, own in zip(states, counts, strict=True)}
    )


def _notes(read: Table, study: Table, comparisons: Comparisons) -> tuple[str, ...]:
    notes = []
    if dropped := read.rows - study.rows:
        notes.append(f"Left out {counted(dropped, 'row')} with no treatment or no outcome.")
    if blanks := int(study.row_counts @ (study.codes == UNKNOWN).sum(axis=1)):
        notes.append(
            f"Imputed {counted(blanks, 'blank')} {IMPUTATIONS} times, and pooled the results."
        )
    if study.weights is not None:
        notes.append(f"The rows are weighted, and are worth {study.sample_size:,.0f}.")
    if study.serial:
        notes.append("Rows resemble their neighbours, so the errors are clustered by stretches.")
    if study.subjects is not None:
        subjects = counted(int(study.subjects.max()) + 1, "subject")
        notes.append(f"The errors are clustered by {subjects}.")
        notes.append(
            "No subject's treatment changes, so subjects are compared with one another."
            if comparisons.changes is None
            else "The effect is within the subjects whose treatment changes."
        )
    return tuple(notes)
