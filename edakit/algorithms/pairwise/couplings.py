"""What changing one variable would gain, predicted from what it gained when it was last tried.

The gain has changed since only through the other variables that have changed. Each pair of
variables has a table of couplings, with a variance, and a probability that the two interact at
all. The tables are fitted by a Kalman filter that ignores covariances.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Floats, Integers, Solutions
from edakit.compiled import inner
from edakit.spaces import LabelSpace
from edakit.storage import stored

Singles = NDArray[np.float32]

MAX_COUPLED_LABELS = 2048  # over all variables: at most 26 MB of tables
PRIOR_LINK = 0.05
PRIOR_VARIANCE = 4.0  # of a gain once all other variables have changed, in squared typical gains
EFFECT = 0.6  # the chance that a change of a linked variable changes the gain
ROUNDING = 1e-7  # of single precision, beside a typical gain or a probability of 1


@stored("pairwise.couplings")
class Couplings(NamedTuple):
    """Labels are numbered through all variables: those of variable v begin at `firsts[v]`.

    In a space with too many labels, the tables of pairs have no columns and nothing is predicted.
    """

    firsts: Integers
    solution: Solutions
    scores: Singles  # of each label in `solution`; only differences within a variable count
    doubts: Singles  # the variance of each variable's predicted gains
    is_measured: Flags
    measured: Singles  # the scores when the variable was last measured
    measured_in: Solutions  # variables x variables: the solution at that time
    tables: Singles  # labels x labels
    variances: Singles  # variables x variables
    links: Singles  # variables x variables

    @classmethod
    def blank(cls, solution: Solutions, space: LabelSpace) -> "Couplings":
        firsts = np.concatenate([[0], space.sizes.cumsum()])
        variables, labels = len(space), int(firsts[-1])
        is_coupled = labels <= MAX_COUPLED_LABELS
        pairs = (variables, variables * is_coupled)
        variances = np.full(pairs, PRIOR_VARIANCE / variables, np.float32)
        np.fill_diagonal(variances, 0)
        return cls(
            firsts=firsts,
            solution=solution,
            scores=np.zeros(labels, np.float32),
            doubts=np.full(variables, np.inf, np.float32),
            is_measured=np.zeros(variables, np.bool_),
            measured=np.zeros(labels, np.float32),
            measured_in=np.zeros(pairs, solution.dtype),
            tables=np.zeros((labels, labels * is_coupled), np.float32),
            variances=variances,
            links=np.full(pairs, PRIOR_LINK, np.float32),
        )


@inner
def gain_of(model: Couplings, variable: int, label: int) -> float:
    first = model.firsts[variable]
    return float(model.scores[first + label] - model.scores[first + model.solution[variable]])


@inner
def change(model: Couplings, variable: int, label: int) -> None:
    """Give a variable of the solution another label, and predict the others' scores anew."""
    first, scores, doubts = model.firsts[variable], model.scores, model.doubts
    new, old = model.tables[first + label], model.tables[first + model.solution[variable]]
    for other in range(len(new)):
        scores[other] += new[other] - old[other]
    variances = model.variances[variable]
    for other in range(len(variances)):
        doubts[other] += variances[other]
    model.solution[variable] = label


@inner
def fit(model: Couplings, variable: int, changed: Integers, errors: Floats) -> None:
    """Learn from a variable whose scores have all just been measured. The rest is scratch space."""
    solution, before = model.solution, model.measured_in[variable]
    first, end, count = model.firsts[variable], model.firsts[variable + 1], 0
    for other in range(len(before)):
        changed[count] = other
        count += (before[other] != solution[other]) & (other != variable)
    if model.is_measured[variable] and count:
        _explain(model, variable, changed[:count], errors[: end - first])
    for other in range(len(before)):
        before[other] = solution[other]
    for label in range(first, end):
        model.measured[label] = model.scores[label]
    model.is_measured[variable] = True
    if len(before):
        model.doubts[variable] = 0


@inner
def _explain(model: Couplings, variable: int, changed: Integers, errors: Floats) -> None:
    """Share the error of the prediction among the changed variables, by their variances."""
    firsts, tables, before = model.firsts, model.tables, model.measured_in[variable]
    first, size = firsts[variable], len(errors)
    moved = mean = squared = doubt = 0.0
    for label in range(size):
        error = float(model.scores[first + label] - model.measured[first + label])
        moved += abs(error - (model.scores[first] - model.measured[first]))
        for other in changed:
            error -= tables[first + label, firsts[other] + model.solution[other]]
            error += tables[first + label, firsts[other] + before[other]]
        errors[label] = error
        mean += error / size
    for label in range(size):
        errors[label] -= mean
        squared += 2 * errors[label] ** 2 / (size - 1)
    no_effect = 1.0
    for other in changed:
        doubt += model.variances[variable, other]
        no_effect *= 1 - EFFECT * model.links[variable, other]

    for other in changed:
        link, variance = model.links[variable, other], model.variances[variable, other]
        posterior = _link_after(link, no_effect, moved > ROUNDING, squared < ROUNDING)
        share, growth = variance / doubt, posterior / link
        for label in range(size):
            for own in range(firsts[other + 1] - firsts[other]):
                sign = (own == model.solution[other]) - (own == before[other])
                row, column = first + label, firsts[other] + own
                coupling = tables[row, column] * min(growth, 1.0) + sign * share * errors[label] / 2
                tables[row, column] = tables[column, row] = coupling * (abs(coupling) > 1e-20)
        variance = (variance * (1 - share / (size - 1)) + share**2 * squared) * growth
        variance = min(max(variance, ROUNDING**2), 1 / ROUNDING**2)
        model.variances[variable, other] = model.variances[other, variable] = variance
        model.links[variable, other] = model.links[other, variable] = posterior


@inner
def _link_after(link: float, no_effect: float, has_moved: bool, was_foreseen: bool) -> float:
    """Bayes's rule, where any one of the changed variables may have moved the gain."""
    if has_moved:
        others_idle = no_effect / (1 - EFFECT * link)
        likelihood = (1 - others_idle * (1 - EFFECT)) / (1.001 - others_idle)
    else:  # the effects of known links can cancel
        likelihood = 1.0 if was_foreseen and link > 0.9 else 1 - EFFECT
    return min(max(link * likelihood / (link * likelihood + 1 - link), ROUNDING), 1 - ROUNDING)
