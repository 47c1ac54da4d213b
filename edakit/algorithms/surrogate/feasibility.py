"""Models of where an evaluation is of use. Each is a process that is above 0 there."""

from contextlib import suppress

import attrs
import numpy as np

from edakit.arrays import Flags, Integers
from edakit.models.mixed.gaussian_process import GaussianProcess, Kernel, Targets
from edakit.population import MAX_VALUE, VIOLATION, Population

MAX_PROCESSES = 6  # for constraints, as each costs as much time as the value
MARGIN = 0.01  # the least clearance of a usable point, as a share of the least violation


def signed_constraints(chosen: Population) -> tuple[Integers, Population]:
    """Those that get a process of their own, and the points with only the others' violation.

    They are the most often broken. One that is cut off at 0 has no slack to learn from. Until
    a point is feasible there are none, as the violation is then what the search lowers.
    """
    amounts = chosen.constraints[chosen.is_usable]
    if not amounts.size or not (chosen.losses < np.inf).any():
        return np.empty(0, np.int64), chosen
    breaks = (amounts > 0).sum(axis=0) * (
        (amounts.min(axis=0) != 0) & (np.ptp(amounts, axis=0) > 0)
    )
    columns = np.argsort(-breaks, kind="stable")[: min(np.count_nonzero(breaks), MAX_PROCESSES)]
    if not len(columns):
        return columns, chosen
    table, rows = chosen.outcomes.copy(), chosen.is_usable
    table[rows, VIOLATION] = np.maximum(np.delete(amounts, columns, axis=1), 0).sum(axis=1)
    return columns, attrs.evolve(chosen, table=table)


def fit_slack(chosen: Population, column: int, kernel: Kernel) -> GaussianProcess:
    """On a scale that is even near the boundary, and logarithmic far from it."""
    rows = chosen.is_usable
    slack = -chosen.constraints[rows, column]
    slack = np.arcsinh(slack / np.median(abs(slack[slack != 0])))
    targets = Targets(slack[None] / slack.std(), np.zeros(1))
    return GaussianProcess.fit(chosen.solutions[rows], targets, kernel, np.mean)


def fit_success(chosen: Population, is_usable: Flags, kernel: Kernel) -> GaussianProcess:
    return GaussianProcess.fit(
        chosen.solutions, _clearances(chosen, is_usable, kernel), kernel, np.mean
    )


def _clearances(chosen: Population, is_usable: Flags, kernel: Kernel) -> Targets:
    """The smoothest values that are above 0 where usable, and minus any violation elsewhere.

    Signs alone would be a step, which a smooth kernel fits badly just where an optimum often is.
    """
    from scipy.optimize import nnls

    signs = np.where(is_usable, 1.0, -1.0)
    is_measured = chosen.violations > 0
    values = signs.copy()
    if is_measured.any():
        violations = np.minimum(chosen.violations[is_measured], MAX_VALUE)
        violations /= violations.max()
        values *= MARGIN * violations.min()
        values[is_measured] = -violations
    whitener = kernel.whitener(chosen.solutions)
    ones = whitener.sum(axis=1)
    whitener -= np.outer(ones, ones @ whitener) / (ones @ ones)  # a constant costs nothing
    with suppress(RuntimeError, np.linalg.LinAlgError):  # unsolved, the step has to do
        extra, _ = nnls((whitener * signs)[:, ~is_measured], -whitener @ values)
        values[~is_measured] += signs[~is_measured] * extra
    return Targets(values[None] / values.std(), np.zeros(1))
