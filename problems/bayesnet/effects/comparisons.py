"""The estimator, on a table with no blanks: a model's estimate, corrected by balancing weights."""

from collections.abc import Iterator
from typing import NamedTuple

import attrs
import numpy as np

from edakit.arrays import Flags, Floats, Integers
from edakit.dag import standardise
from problems.bayesnet.data.table import Table
from problems.bayesnet.effects.balancing import FLAT, Balancer
from problems.bayesnet.effects.models import Features, Models
from problems.bayesnet.effects.study import OUTCOME, TREATMENT, all_cells

DOSE_STEP = 0.5  # in standard deviations: a slope is taken from so far below to so far above
STRETCHES = 6  # few long clusters suit a series (Bester, Conley and Hansen 2011)
LEAST_ROOM = 0.1  # of a treatment's usual chance, or of a dose's variance


class Figures(NamedTuple):
    """Of one comparison in one group. Each array has a figure for each outcome."""

    estimates: Floats
    variances: Floats
    unadjusted: Floats
    confounding: Floats
    freedom: float
    rows: float
    unmatched: float
    """The share of its rows whose covariates all but rule out one of the compared treatments."""
    imbalances: Floats
    """2 x covariates: before and after weighting, in standard deviations."""


@attrs.frozen(eq=False)
class Comparisons:
    study: Table
    models: Models
    baseline: int
    is_on_treated: bool
    changes: Flags | None
    """If subjects are compared with themselves, the rows of those whose treatment changes."""
    clusters: Integers | None
    """Of the rows, if their errors are not independent."""

    @classmethod
    def of(cls, study: Table, baseline: int, is_on_treated: bool) -> "Comparisons":
        changes, clusters = None, study.subjects
        if (subjects := study.subjects) is not None:
            doses = all_cells(study)[:, TREATMENT]
            firsts = doses[np.unique(subjects, return_index=True)[1]]
            changes = (np.bincount(subjects, doses != firsts[subjects]) > 0)[subjects]
            changes = changes if changes.any() else None
        elif study.serial:
            clusters = np.arange(len(study.codes)) * STRETCHES // len(study.codes)
        models = Models(study, changes is not None)
        return cls(study, models, baseline, is_on_treated, changes, clusters)

    def figures(self, groups: Integers, count: int) -> Iterator[tuple[int, int | None, Figures]]:
        """For each state but the baseline, or for None if it is a dose; and for each group."""
        study, models = self.study, self.models
        members = groups[:, None] == np.arange(count)
        outcomes, covariates = self._columns([OUTCOME])[0], self._covariates()

        def arms(doses: Floats) -> Features:
            values = (members[:, :, None] * models.arms(doses)[:, None]).reshape(len(doses), -1)
            return Features.of(values, FLAT)

        def varying(doses: Floats) -> Features:
            return Features.joined([arms(doses), models.varying(doses)])

        features = Features.joined([varying(models.doses), models.steady])
        residuals = outcomes - models.expected(models.doses)
        balancer = Balancer(study, features, residuals, self.clusters, self.changes is not None)
        plain = Balancer(study, arms(models.doses), outcomes - outcomes.mean(axis=0), self.clusters)
        for state, low, high, step in self._contrasts():
            moves = (varying(high).values - varying(low).values) / step
            effects = (models.expected(high) - models.expected(low)) / step
            refined = effects + moves @ balancer.coefficients[: moves.shape[1]]
            is_target = models.doses == state if self.is_on_treated else np.ones(len(low), bool)
            is_target = is_target if self.changes is None else is_target & self.changes
            for group in range(count):
                weights = study.row_weights * (rows := is_target & members[:, group])
                shares = weights / (weights.sum() or np.nan)
                wanted, modelled = shares @ moves, shares @ effects
                deviations = shares[:, None] * (refined - shares @ refined)
                own = balancer.correct(
                    np.pad(wanted, (0, len(models.steady.variances))), deviations
                )
                raw = plain.correct(wanted[: len(plain.variances)], 0 * deviations)
                unit = 1 if models.size else models.doses.std()
                yield (
                    group,
                    state,
                    Figures(
                        modelled + own.values,
                        own.variances,
                        raw.values,
                        own.confounding,
                        own.freedom,
                        study.row_counts @ rows,
                        shares @ (self._room(state) < LEAST_ROOM),
                        np.array([raw.weights, own.weights]) @ covariates * unit,
                    ),
                )

    def _contrasts(self) -> Iterator[tuple[int | None, Floats, Floats, Floats]]:
        """Each row's treatment on both sides of a comparison, and the units between them."""
        doses, ones = self.models.doses, np.ones(len(self.models.doses))
        for state in range(self.models.size):
            if state != self.baseline:
                yield state, self.baseline * ones, state * ones, ones[:, None]
        if not self.models.size:
            steps = np.array([[-DOSE_STEP], [DOSE_STEP]]) * doses.std()
            low, high = (doses + steps).clip(doses.min(), doses.max())
            yield None, low, high, (high - low)[:, None]

    def _room(self, state: int | None) -> Floats:
        """For each row, how open its covariates leave its treatment: 1 in a trial."""
        models, weights = self.models, self.study.row_weights
        if state is None:
            left = np.cov(models.doses - models.propensities[:, 0], aweights=weights)
            return np.full(len(weights), left / np.cov(models.doses, aweights=weights))
        ratios = models.propensities / np.average(models.arms(models.doses), 0, weights)
        compared = [self.baseline] if self.is_on_treated else [self.baseline, state]
        return np.asarray(ratios[:, compared].min(axis=1))

    def _covariates(self) -> Floats:
        columns = self._columns(range(self.models.place))
        values = np.hstack([self.models.given[:, :0], *columns])
        return standardise(values, self.study.row_weights / self.study.sample_size)[0]

    def _columns(self, places: "range | list[int]") -> list[Floats]:
        """An indicator for each state, or the number. A skipped number stands at the mean."""
        cells, found = all_cells(self.study), []
        for place in places:
            column, size = cells[:, [place]], self.study.sizes[place]
            if (skipped := np.isinf(column)).any():
                column = np.where(
                    skipped, column[~skipped].sum() / max((~skipped).sum(), 1), column
                )
            found.append((column == np.arange(size)).astype(np.float64) if size else column)
        return found
