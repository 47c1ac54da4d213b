"""Warps by maximum likelihood, for the columns that the others predict closely.

Normal scores miss a column's true scale by about 1.3 / rows of its variance. Where little more than
that is left unexplained, the miss looks like further dependence, and invents edges. But there the
prediction also shows what the scale should be.
"""

import attrs
import numpy as np

from edakit.arrays import Floats
from edakit.dag.columns import Warp
from edakit.dag.mixed.screening.blankets import MIN_CLOSENESS, Blankets
from edakit.dag.mixed.terms import Dictionary
from edakit.dag.mixed.variables import WARPED, Number, Variable

SWEEPS = 8
MAX_TIED_SHARE = 0.05  # a spike has no density, and would stretch its piece without end


def rescaled(dictionary: Dictionary, blankets: Blankets) -> list[Variable] | None:
    """The variables of a dictionary of lines, with better warps; None if none needs one."""
    variables = list(dictionary.variables)
    responses = [
        (owner, column, coefficients)
        for owner, column, scale, coefficients in zip(*blankets, strict=True)
        if coefficients[column] ** 2 >= MIN_CLOSENESS
        and len(variables[owner].lines) > 1
        and scale == WARPED
        and variables[owner].tied_share <= MAX_TIED_SHARE
    ]
    if not responses:
        return None
    columns = dictionary.columns(dictionary.terms, slice(None))
    for owner, column, coefficients in responses * SWEEPS:
        used, variable = np.flatnonzero(coefficients), variables[owner]
        assert isinstance(variable, Number)
        errors = coefficients[used] @ columns[used] * coefficients[column]
        variables[owner] = variable = _step(variable, errors, float(coefficients[column]) ** 2)
        columns[column] = variable.at(slice(None), variable.lines[WARPED])[0]
    return variables


def _step(variable: Number, errors: Floats, precision: float) -> Number:
    """One Newton step on the mean of `precision * residual² / 2 - log(slope)`.

    `errors` is each row's residual times the precision.
    """
    basis, applies, heights = variable.basis, variable.is_own, variable.lines[WARPED][:, 0]
    shares, size = variable.weights[applies] / variable.rows, len(heights)
    errors = shares * (errors[applies] - shares @ errors[applies])
    pieces, upper = (each[applies] for each in variable.positions)
    gradient = np.bincount(pieces, errors * (1 - upper), size)
    gradient += np.bincount(pieces + 1, errors * upper, size)
    growths = np.diff(np.eye(size), axis=0) / np.diff(heights)[:, None]  # of each piece's rise
    masses = np.bincount(pieces, shares, size - 1)
    hessian = precision * basis.hat_products + (growths.T * masses) @ growths
    step = np.linalg.solve(hessian, masses @ growths - gradient)
    step /= max(1.0, -2 * (growths @ step).min())  # so that the warp keeps increasing
    return attrs.evolve(variable, warp=Warp(basis.knots, heights + step))
