"""Choosing a kind of distribution for each variable, and fitting it to a table."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np
import scipy

from edakit.arrays import Flags, Floats
from edakit.dag import Score, count_table, is_flexible
from edakit.parallel import one_blas_thread
from problems.bayesnet.data.skips import rules_of
from problems.bayesnet.data.table import Table
from problems.bayesnet.network.distributions import (
    NOT_APPLICABLE,
    Distribution,
    Gate,
    Measurement,
    ProbabilityTable,
    Softmax,
    Sum,
    Term,
)
from problems.bayesnet.network.probabilities import Parents, cells_of, check_all_cells, check_cells
from problems.bayesnet.network.regression.measurement import exact_sum, fit_measurement
from problems.bayesnet.network.regression.profile import Profile
from problems.bayesnet.network.regression.rules import covered, rule_term, with_rules
from problems.bayesnet.network.regression.selection import ROUNDS
from problems.bayesnet.network.regression.softmax import fit_softmax
from problems.bayesnet.network.smoothing import smoothed_table


@attrs.frozen(unsafe_hash=False, slots=False)
class FittedDistributions(Sequence[Distribution]):
    """Each is fitted when first used: a graph from early in a search has tables that no memory
    holds, and its edges are still of use."""

    data: Table
    parents: Parents
    is_flexible: bool
    """Whether to use curves, spikes, the order of states and the smoothing that the counts call
    for. Otherwise measurements are plainly normal, and tables have a BDeu prior."""
    equivalent_sample_size: float
    complete: Table = attrs.field(default=attrs.Factory(lambda self: self.data, takes_self=True))
    """The rows to fit to: `data` with its blanks filled. A profile is taken from `data` itself."""
    usable: Flags | None = attrs.field(default=None, eq=False)
    """Rows x variables of `complete`: the rows to fit each variable to, if not all."""
    rounds: int = ROUNDS
    """In which regressions seek curves and products. One is enough to fill blanks."""
    _profiles: dict[int, Profile] = attrs.field(factory=dict, eq=False, repr=False)
    _fitted: dict[int, Distribution] = attrs.field(factory=dict, init=False, eq=False, repr=False)

    def __len__(self) -> int:
        return len(self.parents)

    def __getitem__(self, child: Any) -> Any:
        if isinstance(child, slice):
            return [self[index] for index in range(len(self))[child]]
        child = range(len(self))[child]
        if child not in self._fitted:
            check_cells(self.data.names[child], self.cells(child))
            self._fitted[child] = self._fit(child)
        return self._fitted[child]

    def __iter__(self) -> Iterator[Distribution]:
        check_all_cells(self.data.names, map(self.cells, range(len(self))))
        return (self[child] for child in range(len(self)))

    def cells(self, child: int) -> int:
        """About how many numbers the distribution takes, known before it is fitted."""
        size, *parent_sizes = self.data.sizes[[child, *self.parents[child]]].tolist()
        if self._must_be_table(child):
            return int(size * math.prod(parent_sizes))
        return int(max(size, 1) * (1 + sum(max(each, 1) for each in parent_sizes)))

    def rules(self, child: int) -> list[Term]:
        """Those by which it is skipped, as far as their filters are among its parents."""
        family = self.parents[child]
        return [
            rule_term(skip, family.index(skip.filter), self.data)
            for skip in rules_of(self.data.skips, child)
            if skip.filter in family
        ]

    def _must_be_table(self, child: int) -> bool:
        """The score adds up the effects on a rating, so it allows more than a table could hold."""
        data, family = self.data, self.parents[child]
        cells = math.prod(data.sizes[[child, *family]].tolist())
        has_levels = not set(family).isdisjoint(data.ordered)
        is_sum = has_levels or (child in data.ordered and cells > data.sample_size)
        return cells > 0 and not (self.is_flexible and is_sum)

    def _fit(self, child: int) -> Distribution:
        cells = cells_of(self.complete, [child, *self.parents[child]])
        weights = self.complete.row_weights
        if not weights.any():
            raise ValueError("the table is empty")
        masks = [self.complete.is_natural[:, child]]
        if rules := self.rules(child):  # skips that no parent explains are fitted like answers
            is_explained = len(rules) == len(rules_of(self.data.skips, child))
            masks += [
                self.complete.applies[:, child] | ~(is_explained | covered(rules, cells[:, 1:]))
            ]
        for mask in masks if self.usable is None else [*masks, self.usable[:, child]]:
            if (weights * mask).any():
                weights = weights * mask
        if not weights.all():
            cells, weights = cells[weights > 0], weights[weights > 0]
        with one_blas_thread():
            fit = self._fit_category if self.data.sizes[child] else self._fit_measurement
            return fit(child, cells[:, 0], cells[:, 1:], weights)

    def _fit_category(self, child: int, codes: Floats, given: Floats, weights: Floats) -> Any:
        size = int(self.data.sizes[child])
        if not (rules := self.rules(child)):
            return self._table_or_softmax(child, size, codes, given, weights)
        is_new = size - 1 not in codes
        asked = self._table_or_softmax(child, size - is_new, codes, given, weights)
        return with_rules(asked, rules, size - 1, is_new, self._given(child))

    def _table_or_softmax(
        self, child: int, size: int, codes: Floats, given: Floats, weights: Floats
    ) -> ProbabilityTable | Softmax:
        sizes = self.data.sizes[list(self.parents[child])].tolist()
        if self._must_be_table(child):
            return self._table(_counts(codes, size, given, sizes, weights), sizes)
        softmax, worth = fit_softmax(codes, size, given, self._family(child), weights, self.rounds)
        parameters = math.prod(sizes) * (size - 1)
        if all(sizes) and parameters <= -worth:  # else even a perfect table is worse by AIC
            counts = _counts(codes, size, given, sizes, weights)
            entropies = scipy.special.entr(counts).sum(), scipy.special.entr(counts.sum(1)).sum()
            if entropies[1] - entropies[0] - parameters >= worth:
                return self._table(counts, sizes)
        return softmax

    def _table(self, counts: Floats, parent_sizes: Sequence[int]) -> ProbabilityTable:
        if self.is_flexible:
            return ProbabilityTable(smoothed_table(counts), tuple(parent_sizes))
        smoothed = counts + self.equivalent_sample_size / counts.size
        return ProbabilityTable(smoothed / smoothed.sum(axis=1, keepdims=True), tuple(parent_sizes))

    def _fit_measurement(
        self, child: int, values: Floats, given: Floats, weights: Floats
    ) -> Measurement:
        profile, parents = self._profile(child), self._family(child)
        spikes = [] if profile.spike is None else [profile.spike]
        specials = [each for each in (*spikes, NOT_APPLICABLE) if each in values]
        fitted, asked = None, values != NOT_APPLICABLE
        if parents and profile.spike in specials:
            fitted = exact_sum(values[asked], profile, given[asked], parents, weights[asked])
            specials = specials[1:] if fitted else specials
        options = Gate.options_of(specials, values)
        rest = options == len(specials)
        fitted = fitted or fit_measurement(
            values[rest], profile, given[rest], parents, weights[rest], self.rounds
        )
        softmax = Softmax(Sum.linear(0))
        if specials:
            softmax, _ = fit_softmax(
                options, len(specials) + 1, given, parents, weights, self.rounds
            )
        if rules := self.rules(child):
            if is_new := NOT_APPLICABLE not in specials:
                specials.append(NOT_APPLICABLE)
            softmax = with_rules(softmax, rules, len(specials) - 1, is_new, self._given(child))
        return attrs.evolve(fitted, gate=Gate(specials, softmax)) if specials else fitted

    def _given(self, child: int) -> Floats:
        rows = slice(None) if self.usable is None else np.flatnonzero(self.usable[:, child])
        return cells_of(self.complete, self.parents[child], rows)

    def _family(self, child: int) -> list[Profile]:
        return [self._profile(parent) for parent in self.parents[child]]

    def _profile(self, variable: int) -> Profile:
        if variable not in self._profiles:
            data, values = self.data, cells_of(self.data, [variable])[:, 0]
            weights, subjects = data.row_weights, data.subjects
            if not (data.sizes[variable] or weights[np.isfinite(values)].any()):
                raise ValueError(f"the measurement {data.names[variable]!r} has no values")
            self._profiles[variable] = Profile.of(
                values,
                weights,
                int(data.sizes[variable]),
                is_ordered=variable in data.ordered,
                is_flexible=self.is_flexible,
                subject_rows=1 if subjects is None else np.bincount(subjects, weights).max(),
                can_skip=bool(data.can_skip[variable]),
            )
        return self._profiles[variable]


def distributions_for(
    data: Table, parents: Parents, score: Score, equivalent_sample_size: float
) -> FittedDistributions:
    return FittedDistributions(data, parents, is_flexible(score), equivalent_sample_size)


def _counts(
    codes: Floats, size: int, given: Floats, parent_sizes: Sequence[int], weights: Floats
) -> Floats:
    cells = np.column_stack([codes, given])
    return count_table(cells, [size, *parent_sizes], 0, range(1, cells.shape[1]), weights)
