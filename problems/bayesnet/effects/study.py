"""The rows and columns that bear on one effect."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from edakit.arrays import Floats
from problems.bayesnet.data.options import MAX_STATES, TableOptions
from problems.bayesnet.data.scoring import serial_of
from problems.bayesnet.data.table import UNKNOWN, Table
from problems.bayesnet.inference.imputation.multiple import Regressions
from problems.bayesnet.learning.arguments import as_tiers
from problems.bayesnet.learning.shortcut import learn
from problems.bayesnet.network.equivalence import reached
from problems.bayesnet.network.filling.imputation import Imputation
from problems.bayesnet.network.probabilities import cells_of
from problems.sheets import as_text, listed, parse_numbers, suggestion

TREATMENT, OUTCOME = -2, -1
"""Their places in a study's table. The covariates come first."""

IMPUTATIONS = 10
BURN_IN = 6  # rounds of filling before the first that counts
SUGGESTING_SECONDS = 10


def covariates_of(treatment: str, outcome: str, adjust: Any, tiers: Any, by: str | None) -> Any:
    """The names of what came before the treatment, or None if the user has not said."""
    if treatment == outcome:
        raise ValueError(f"{treatment!r} cannot be both the treatment and the outcome")
    if adjust is not None and tiers is not None:
        raise ValueError("give either adjust or tiers, not both")
    if tiers is not None:
        adjust = _earlier(treatment, outcome, as_tiers(tiers), by)
    if adjust is None:
        return None
    named = adjust if isinstance(adjust, Iterable) and not isinstance(adjust, str) else [adjust]
    names = list(dict.fromkeys(map(as_text, [*named, *([] if by is None else [by])])))
    for role, name in ("treatment", treatment), ("outcome", outcome):
        if name in names:
            raise ValueError(f"{name!r} is the {role}, so it cannot be in adjust or by")
    return names


def _earlier(
    treatment: str, outcome: str, tiers: Sequence[Sequence[str]], by: str | None
) -> list[str]:
    tier_of: dict[str | None, int] = {}
    for number, tier in enumerate(tiers):
        for name in tier:
            if tier_of.setdefault(name, number) != number:
                raise ValueError(f"{name!r} is in two tiers")
    if len(tiers) == 1:  # a lone tier comes before all other variables
        tier_of.setdefault(treatment, 1)
    if (own := tier_of.get(treatment)) is None:
        raise ValueError(f"the treatment {treatment!r} is in no tier")
    if tier_of.get(outcome, own) < own:
        raise ValueError(f"the outcome {outcome!r} is in an earlier tier than the treatment")
    if tier_of.get(by, own) > own:
        raise ValueError(f"{by!r} is in a later tier than the treatment, so it cannot be in by")
    beside = [name for tier in tiers[own : own + 1] for name in tier]
    if beside := [name for name in beside if name not in (treatment, outcome)]:
        raise ValueError(
            f"the tiers do not say whether {listed(beside)} came before {treatment!r}: give the "
            "treatment a tier of its own"
        )
    return [name for tier in tiers[:own] for name in tier]


def request_for_covariates(table: Table, treatment: str, outcome: str) -> ValueError:
    """The error that asks what came before the treatment, with what a network suggests."""
    cause, result = _place(table, treatment), _place(table, outcome)
    with warnings.catch_warnings(action="ignore"):
        network = learn(table, forbidden=[(outcome, treatment)], seed=0, seconds=SUGGESTING_SECONDS)
    ends = {cause, result}
    joined = {one for arc in network.arcs if ends.intersection(arc) for one in arc} - ends
    later = joined & reached(network.children, ends).keys()
    before, after = (
        listed([table.names[at] for at in sorted(own)], 20) if own else "nothing"
        for own in (joined - later, later)
    )
    return ValueError(
        f"say which columns came before {treatment!r}, with adjust or tiers (--adjust A,B): the "
        "data cannot tell. For a randomised trial, adjust may be empty. Of the columns that a "
        f"learned network joins to {treatment!r} or {outcome!r}, it puts {before} before them, and "
        f"{after} after. Its arrows may be wrong, and it leaves out weak common causes"
    )


def read_study(data: Any, names: Sequence[str], options: dict[str, Any]) -> tuple[Table, Table]:
    """The table as it was read; and these of its columns, the last two being the treatment and
    the outcome, in the rows that have both."""
    settings = TableOptions(**options)
    if settings.time is not None or (isinstance(data, Table) and data.timeline):
        raise ValueError("effect takes no time: put the rows in order, and add lags as columns")
    for option in "exclude", "counts", "weights", "subject":
        for name in set(names).intersection(settings.named_columns()[option]):
            raise ValueError(f"{name!r} is named in {option}, so it can have no other part")
    if not (isinstance(data, Table) or settings.columns or settings.like):
        options = {**options, "columns": names}
    read = Table.read(data, **options)
    places = [_place(read, name) for name in names]
    cells = np.hstack([cells_of(read, places[:TREATMENT]), cells_of(read.answers, places[-2:])])
    rows = np.isfinite(cells[:, TREATMENT:]).all(axis=1) & (read.row_counts > 0)
    cells, kept, states, labels = cells[rows], read.take(rows), [], []
    for name, place, column in zip(names, places, cells.T, strict=True):
        is_known = ~np.isnan(column)
        present, codes = np.unique(column[is_known], return_inverse=True)
        if len(present) < (2 if name in names[TREATMENT:] else 1):
            raise ValueError(
                f"{name!r} does not vary among the rows that have a treatment and an outcome"
            )
        own = present.astype(int).tolist() if read.sizes[place] else []
        numbers = parse_numbers([read.states[place][state] for state in own], ".").values
        is_scale = place in read.ordered and name not in settings.ordered
        if is_scale and np.isfinite(numbers).all() and name in names[TREATMENT:]:
            column[is_known], own = numbers[codes], []  # a dose or a score of a few values
        elif own:
            column[is_known] = codes
        states.append([read.states[place][state] for state in own])
        labels.append(tuple(read.labels[place][state] for state in own))
    is_number = np.array([not own for own in states])
    study = Table(
        names,
        states,
        np.where(np.isnan(cells), UNKNOWN, np.where(is_number, 0, cells)).astype(np.int16),
        kept.counts,
        values=cells[:, is_number],
        labels=tuple(labels),
        weights=kept.weights,
        subjects=None if kept.subjects is None else np.unique_inverse(kept.subjects)[1],
    )
    return read, study if study.subjects is not None else attrs.evolve(
        study, serial=serial_of(study)
    )


def _place(table: Table, name: str) -> int:
    if name not in table.names:
        told = [str(each) for each in table.decisions if each.column == name]
        hint = told[0] if told else suggestion(name, table.names)
        raise ValueError(f"the table has no variable {name!r}: {hint}")
    return table.names.index(name)


def all_cells(study: Table) -> Floats:
    return cells_of(study, range(len(study.names)))


def imputations(study: Table, seed: int) -> Iterator[Table]:
    """The study itself, or several copies with their blanks drawn from the rest of each row.

    The draws use the treatment and the outcome. Without those, or with a state for "unknown", a
    confounder would go unadjusted wherever it is blank.
    """
    if study.is_complete:
        yield study
        return
    table, count = _with_subjects(study), len(study.names)
    has_blanks = (table.codes == UNKNOWN).any(axis=0)
    roles = [count + TREATMENT, count + OUTCOME]
    roots = [at for at in np.flatnonzero(~has_blanks).tolist() if at not in roles]
    order = [*roots, *np.flatnonzero(has_blanks).tolist(), *roles]
    graph = tuple(
        () if child in roots else tuple(order[: order.index(child)]) for child in range(len(order))
    )
    fitted = Regressions(table, graph, True, 1.0)
    imputation = Imputation(table, np.random.default_rng(seed))
    for number in range(BURN_IN + IMPUTATIONS):
        imputation.redraw(fitted, is_early=number < 2)
        if number >= BURN_IN:
            filled = imputation.completed()
            names, states, codes = study.names, study.states, filled.codes[:, :count]
            yield attrs.evolve(filled, names=names, states=states, codes=codes, labels=study.labels)


def _with_subjects(study: Table) -> Table:
    """With a last column that says whom each row is about, as that tells much of its blanks."""
    if study.subjects is None or (count := study.subjects.max() + 1) > MAX_STATES:
        return study
    return attrs.evolve(
        study,
        names=[*study.names, "+".join(study.names)],
        states=[*study.states, map(str, range(count))],
        codes=np.column_stack([study.codes, study.subjects]),
        labels=None,
    )
