"""Balancing weights, and the error of a sum that is weighted by them.

The weights minimise their own variance plus the expected square of the bias that their imbalance
leaves (Hirshberg and Wager 2021). That makes them those of a ridge regression.
"""

from typing import NamedTuple

import numpy as np
import scipy

from edakit.arrays import Floats, Integers
from problems.bayesnet.data.table import Table
from problems.bayesnet.effects.models import Features

FLAT = 1e4  # the prior variance of a feature that must be balanced exactly
TUNING_ROUNDS = 6


class Correction(NamedTuple):
    """What to add to a model's own estimate, with a figure for each outcome."""

    weights: Floats
    """Of each row's residual."""
    values: Floats
    variances: Floats
    freedom: float
    confounding: Floats
    """The bias from a confounder that explains all of the outcome's noise, and half of the
    variance of the weights (Chernozhukov, Cinelli, Newey, Sharma and Syrgkanis 2022)."""


class Balancer:
    """Errors are summed by cluster. Within clusters, each one's own level is taken out first."""

    def __init__(
        self,
        study: Table,
        features: Features,
        residuals: Floats,
        clusters: Integers | None,
        is_within: bool = False,
    ) -> None:
        self.counts, self.weights = study.row_counts.astype(np.float64), study.row_weights
        rows = np.arange(len(residuals))
        if clusters is None:  # a row stands for so many clusters, each of one observation
            clusters, shares, self.copies = rows, 1 / self.counts, self.counts
        else:
            shares, self.copies = np.ones(len(rows)), np.ones(clusters.max() + 1)
        self.sums = scipy.sparse.csr_array((shares, (clusters, rows)))
        """Clusters x rows."""
        self.features, self.residuals, spare = features.values, residuals, float(study.rows)
        if is_within:
            means = self.sums * self.weights / (self.sums @ self.weights)[:, None]
            self.features = self.features - (means @ self.features)[clusters]
            self.residuals = residuals - (means @ residuals)[clusters]
            spare -= len(self.copies)
        weighted, tuned = self.features * self.weights[:, None], features.is_tuned
        gram, moments = weighted.T @ self.features, weighted.T @ self.residuals
        factor = 1.0
        for _ in range(TUNING_ROUNDS):
            self.variances = np.where(tuned, factor, 1) * features.variances
            self.inverse = np.linalg.inv(gram + np.diag(1 / self.variances))
            self.coefficients = self.inverse @ moments
            self.errors = self.residuals - self.features @ self.coefficients
            determined = 1 - self.inverse.diagonal() / self.variances
            self.squares = np.average(self.errors**2, 0, self.weights)
            self.noise = self.squares * study.rows / max(spare - determined.sum(), 1)
            # MacKay's update, in which the first factor counts as one more coefficient.
            sizes = (self.coefficients[tuned] ** 2).sum(axis=1) / (self.noise.sum() or 1)
            better = (sizes @ (1 / features.variances[tuned]) + 1) / (determined[tuned].sum() + 1)
            if better < 1.2 * factor:
                break
            factor = better

    def correct(self, wanted: Floats, deviations: Floats) -> Correction:
        """For weights under which the features should add up to `wanted`.

        `deviations` are rows x outcomes: what each row adds to the error of the model's estimate.
        """
        solved = self.inverse @ wanted
        weights = self.weights * (self.features @ solved)
        imbalance = solved**2 @ (1 / self.variances)
        # Fitted errors are too small where few clusters decide the fit (Bell and McCaffrey 2002).
        sizes = self.sums @ (weights**2 / self.weights)
        loads = self.sums @ (self.features * weights[:, None])
        total, fitted = self.copies @ sizes, self.copies @ ((loads @ self.inverse) * loads).sum(1)
        freedom = total * (total - fitted) / (self.copies @ sizes**2 or 1)  # Satterthwaite's
        if not (freedom > 0.9 and imbalance < FLAT / 100):  # too few rows or subjects
            unknown = np.full(len(self.noise), np.nan)
            return Correction(weights, unknown, unknown, np.nan, unknown)
        errors = weights[:, None] * self.errors * np.sqrt(total / (total - fitted))
        variances = self.copies @ (self.sums @ (errors + deviations)) ** 2 + imbalance * self.noise
        confounding = np.sqrt(self.squares * total * self.weights.sum())
        return Correction(weights, weights @ self.residuals, variances, freedom, confounding)
