"""The terms, their covariances and their costs, as arrays that kernels can read."""

import math
from typing import NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import inner
from edakit.dag.mixed.terms import Dictionary
from edakit.dag.mixed.variables import Category, Number
from edakit.dag.scores.base import Rule

# A column with less of its variance left is an exact function of others. Rounding errors are about
# 1e-15, and a sum that was written out with six digits leaves about 1e-11.
MIN_VARIANCE = 1e-10
MIN_FREEDOM = 0.01  # with no rows to spare, a parent costs more than any fit can gain
OWN_PARAMETERS = 2  # of a measurement: an intercept and a variance
# Among unrelated columns the best of all pairs competes for an edge, not the best of one column's.
# With this factor on the default's cost, about one such table in 50 gets an edge.
LONE_FACTOR = 4 / 3
NONE = -1


class Design(NamedTuple):
    covariances: Floats  # row sets x columns x columns
    rows: Floats  # by row set
    rests: Integers  # by variable: its second part, or NONE. Its first has its own number.
    variable_of: Integers  # by part, as is the next
    row_set: Integers
    # By term. The lines come first.
    starts: Integers  # of its columns
    owners: Integers  # terms x 2; the second is NONE unless it is a product
    term_risks: Floats
    # By part.
    lines: Integers  # scales x parts: a term
    first_extra: Integers  # in `extras`
    extras: Integers  # the curves and products, by their first owner
    is_category: Flags
    constants: Floats  # scales x parts: a measurement's score with no parents
    floors: Floats  # scales x parts: the variance that no parents can explain
    tied_shares: Floats  # of the commonest value
    loneliness: Floats  # an edge's surcharge is the product of its ends'
    # By column.
    risks: Floats  # of chance correlations; a surcharge is the product of two columns'
    alike: Floats  # the product of two columns', plus 1, is how many rows count as one
    shares: Floats  # of the rows that an indicator marks
    # In nats.
    line_cost: float  # of an edge with one coefficient
    coefficient_cost: float  # of each further one
    term_cost: float  # of a curve or a product, beside its coefficients
    rule: Rule


def lay_out(dictionary: Dictionary, rule: Rule, is_lone: Flags | bool = False) -> Design:
    """A variable is lone if no other clearly explains any of it."""
    variables, starts = dictionary.variables, dictionary.starts
    scales = np.array([len(variable.lines) for variable in variables])
    lines = np.array([scales.cumsum() - scales, scales.cumsum() - 1])
    owners = np.array([(*term.owners, NONE)[:2] for term in dictionary.terms], np.int64)
    extras = scales.sum() + np.argsort(owners[scales.sum() :, 0], kind="stable")
    constants, floors = np.zeros((2, 2, len(variables)))
    shares = np.zeros(starts[-1])
    for number, variable in enumerate(variables):
        if isinstance(variable, Number):
            fits = variable.fits[[0, -1]]
            constants[:, number] = fits - OWN_PARAMETERS * rule.parameter_cost
            floors[:, number] = np.exp(-2 * (fits.max() - fits + variable.entropy) / variable.rows)
        elif isinstance(variable, Category):
            shares[starts[lines[0, number]] : starts[lines[0, number] + 1]] = variable.shares
    rests = np.full(dictionary.variable_of.max() + 1, NONE)
    rests[dictionary.variable_of[len(rests) :]] = np.arange(len(rests), len(variables))
    line_cost = rule.edge_cost + rule.parameter_cost
    risks = _risks(
        dictionary.tails, float(dictionary.weights.sum()), line_cost * bool(rule.edge_cost)
    )
    return Design(
        covariances=dictionary.covariances,
        rows=np.array([first.rows for first in dictionary.firsts]),
        rests=rests,
        variable_of=dictionary.variable_of,
        row_set=dictionary.row_set,
        starts=starts,
        owners=owners,
        term_risks=np.maximum.reduceat(np.append(risks, 0.0), starts)[:-1],
        lines=lines,
        first_extra=np.searchsorted(owners[extras, 0], np.arange(len(variables) + 1)),
        extras=extras,
        is_category=np.array([isinstance(variable, Category) for variable in variables]),
        constants=constants,
        floors=np.maximum(floors, MIN_VARIANCE),
        tied_shares=np.array([each.tied_share if each.rows else 0.0 for each in variables]),
        loneliness=is_lone * np.full(len(variables), math.sqrt((LONE_FACTOR - 1) * rule.edge_cost)),
        risks=risks,
        alike=np.zeros(len(risks)),
        shares=shares,
        line_cost=float(line_cost),
        coefficient_cost=float(rule.parameter_cost + rule.seen_cost),
        term_cost=float(rule.edge_cost / 2),
        rule=rule.for_kernels(),
    )


def _risks(tails: Floats, rows: float, cost: float) -> Floats:
    """For each column, the root of the surcharge on its correlation with another like it.

    By Bernstein's inequality, such a correlation is to pass the raised cost by chance as seldom as
    that of normal columns passes the usual one.
    """
    skewness, wanted = tails.clip(0) / math.sqrt(rows), LONE_FACTOR * cost
    raised = (math.sqrt(2 * wanted) + skewness * wanted / 3) ** 2 / 2
    return np.asarray(np.sqrt((raised - wanted).clip(0) * rows / max(rows - 3, MIN_FREEDOM)))


@inner
def shortage(design: Design, rows: float, columns: int) -> float:
    """The factor on costs, as chance fits are better when a regression has few rows to spare."""
    return rows / max(rows - 3 - columns, MIN_FREEDOM) if design.rule.edge_cost else 1.0


@inner
def width_of(design: Design, term: int) -> int:
    return int(design.starts[np.uint64(term + 1)] - design.starts[np.uint64(term)])


@inner
def is_edge(design: Design, child: int, parent: int) -> bool:
    """Whether these parts bear the cost of the edge between their variables."""
    return max(child, parent) < len(design.rests)


@inner
def parent_cost(design: Design, child: int, parent: int, earlier: int) -> float:
    """Of the parent's line, after so many columns of other parents."""
    outputs = width_of(design, design.lines[0, child])
    inputs = width_of(design, design.lines[0, parent])
    first = design.line_cost if is_edge(design, child, parent) else design.coefficient_cost
    cost = first + design.coefficient_cost * max(outputs * inputs - 1, 0)
    rows = design.rows[design.row_set[child]]
    return float(cost * shortage(design, rows, earlier + outputs + inputs - 2))
