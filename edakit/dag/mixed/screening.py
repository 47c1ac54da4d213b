"""Which curves and products to put in the dictionary.

All of them would make a search many times slower, and fill the memory on a wide table. So each
variable is first regressed on all others, as in CAM's neighbourhood selection (Bühlmann, Peters and
Ernest 2014), and a term is added if it explains some of what is left. One that is added in vain
costs only time.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import as_int64, kernel
from edakit.dag.mixed.design import LONE_FACTOR, Design, lay_out, shortage
from edakit.dag.mixed.selection import (
    SIZE,
    Selection,
    clear,
    list_columns,
    new_selection,
    offer,
    partial_covariances,
    regress,
    select,
)
from edakit.dag.mixed.terms import Dictionary, Term
from edakit.dag.mixed.variables import MAX_CURVES, RAW, WARPED, Category, Variable
from edakit.dag.scores import Rule
from edakit.parallel import thread_map

Singles: TypeAlias = NDArray[np.float32]

MAX_RESPONSES = 4  # of a category's indicators, the commonest
GROUP = 100  # variables or responses that are worked on at a time
# Multiplications that screening may take, which a wide table meets by looking at fewer columns.
CURVES_WORK, MIN_SCREENED_CURVES = 2e10, 6
PRODUCTS_WORK, FACTORS = 2e9, (12, 64)
FACTORS_A_VARIABLE = 3
PRODUCTS_A_RESPONSE = 3
MAX_DEPTH, MAX_PRODUCT_WIDTH = 5, 32  # the functions of each factor, and of both


class Blankets(NamedTuple):
    """Some columns of each variable, each regressed on all other variables."""

    owners: Integers
    coefficients: Singles  # responses x columns, those of the residual

    @property
    def is_lone(self) -> Flags:
        """By variable: whether no other clearly explains any of it."""
        return np.bincount(self.owners, np.count_nonzero(self.coefficients, axis=1) > 1) == 0


def screen(dictionary: Dictionary, rule: Rule, max_columns: int) -> Flags:
    """Add the terms that may pay, the strongest first while there is room. Gives the lone ones."""
    blankets = _blankets(lay_out(dictionary, rule))
    for candidates in (_curves, _products) if rule.is_flexible else ():
        found = sorted(candidates(dictionary, rule, blankets), key=lambda each: -each[0])
        widths = np.cumsum([term.width for _, term in found])
        if count := np.searchsorted(widths, max_columns - dictionary.starts[-1], "right"):
            dictionary.add([term for _, term in found[:count]])
            blankets = _blankets(lay_out(dictionary, rule))
    return np.append(blankets.is_lone, np.ones(len(dictionary.variables), bool))[
        : len(dictionary.variables)
    ]


def _blankets(design: Design) -> Blankets:
    responses = []
    for variable, (raw, warped) in enumerate(design.lines.T.tolist()):
        columns = range(design.starts[raw], design.starts[warped + 1])[-MAX_RESPONSES:]
        responses += [
            (variable, column, RAW if column < design.starts[warped] else WARPED)
            for column in columns
        ]
    owners, columns, scales = np.array(responses, np.int64).reshape(-1, 3).T.copy()
    coefficients, scores = (
        np.zeros((len(owners), len(design.risks)), np.float32),
        np.empty(len(owners)),
    )

    def fit(part: slice) -> None:
        selection = new_selection(design)
        parts = owners[part], columns[part], scales[part], coefficients[part], scores[part]
        _regress_on_all(design, selection, *parts, np.empty(len(selection.chosen)))

    thread_map(fit, [slice(start, start + GROUP) for start in range(0, len(owners), GROUP)])
    is_kept = np.ones(len(owners), bool)  # of a number's two scales, the better
    raw = np.flatnonzero(scales == RAW)
    is_kept[raw + (scores[raw] > scores[raw + 1])] = False
    return Blankets(owners[is_kept], coefficients[is_kept])


@kernel
def _regress_on_all(
    design: Design,
    selection: Selection,
    owners: Integers,
    columns: Integers,
    scales: Integers,
    coefficients: Singles,
    scores: Floats,
    scratch: Floats,
) -> None:
    for number in range(len(owners)):
        child, column, floor = (
            owners[number],
            columns[number],
            design.floors[scales[number], owners[number]],
        )
        rows = design.rows[design.row_set[child]]
        clear(selection, design.row_set[child])
        list_columns(selection, as_int64(0), len(design.risks))
        for term in range(len(design.owners)):
            if design.owners[term, 0] != child and design.owners[term, 1] != child:
                offer(selection, design.starts[term], design.starts[term + 1])
        partial_covariances(selection, column, selection.covariances)
        cost = (LONE_FACTOR * design.line_cost - design.coefficient_cost) * shortage(
            design, rows, as_int64(0)
        )
        left, spent = select(
            design, selection, column, rows, selection.variances[column], floor, cost
        )
        left = max(left, floor)
        scores[number] = design.constants[scales[number], child] - rows / 2 * math.log(left) - spent
        regress(selection, column, scratch)
        coefficients[number, column] = 1 / math.sqrt(left)
        for index in range(selection.counters[SIZE]):
            coefficients[number, selection.chosen[index]] = -scratch[index] / math.sqrt(left)


def _residuals(dictionary: Dictionary, blankets: Blankets) -> Singles:
    """Responses x rows, with variance 1, and 0 where a response does not apply."""
    residuals = np.empty((len(blankets.owners), len(dictionary.weights)), np.float32)
    for rows, block in dictionary.blocks(dictionary.terms):
        residuals[:, rows] = blankets.coefficients @ block.astype(np.float32)
    for residual, coefficients, owner in zip(
        residuals, blankets.coefficients, blankets.owners, strict=True
    ):
        residual -= coefficients @ dictionary.means[dictionary.row_set[owner]]
        residual *= dictionary.variables[owner].applies
    return residuals


def _leading(variable: Variable, count: int) -> Floats:
    """A number's line and smoothest curves, or the indicators of the commonest states."""
    if isinstance(variable, Category):
        return variable.lines[RAW][:, ::-1][:, :count]
    return np.hstack([variable.lines[-1], variable.curves[:, : count - 1]])


def _columns(dictionary: Dictionary, counts: list[int]) -> tuple[Integers, Singles]:
    """So many leading columns of each variable, as columns x rows, and the owner of each."""
    terms = [
        Term((number,), (_leading(variable, count),))
        for number, (variable, count) in enumerate(zip(dictionary.variables, counts, strict=True))
    ]
    blocks = [block.astype(np.float32) for _, block in dictionary.blocks(terms)]
    return np.repeat(np.arange(len(terms)), [term.width for term in terms]), np.hstack(blocks)


def _curves(dictionary: Dictionary, rule: Rule, blankets: Blankets) -> Iterator[tuple[float, Term]]:
    """Plain columns are responses too, since a near copy would hide a curve from the residuals."""
    variables = dictionary.variables
    counts = [MAX_RESPONSES if isinstance(each, Category) else 1 for each in variables]
    owners, responses = _columns(dictionary, counts)
    owners = np.append(owners, blankets.owners)
    responses = np.vstack([responses, _residuals(dictionary, blankets)])
    responses *= dictionary.weights
    responses /= np.sqrt(
        [[2 * variables[owner].rows] for owner in owners], dtype=np.float32
    ).reshape(-1, 1)
    screened = int(
        np.clip(
            CURVES_WORK / (1 + responses.size * len(variables)), MIN_SCREENED_CURVES, MAX_CURVES
        )
    )
    terms = [Term((number,), (each.curves[:, :screened],)) for number, each in enumerate(variables)]
    for start in range(0, len(terms), GROUP):
        group = [term for term in terms[start : start + GROUP] if term.width]
        blocks = (
            block.astype(np.float32) @ responses[:, rows].T
            for rows, block in dictionary.blocks(group)
        )
        gains, place = np.square(sum(blocks)) - (rule.parameter_cost + rule.seen_cost), 0
        for term in group:
            (owner,), own, place = (
                term.owners,
                gains[place : place + term.width],
                place + term.width,
            )
            totals = own.cumsum(axis=0)[:, owners != owner]
            if (pays := totals.max(axis=0) > rule.edge_cost).any():
                # A family's own residual is smaller than these, and so shows finer bends.
                width = 2 * (totals[:, pays].argmax(axis=0).max() + 2)
                yield float(totals.max()), Term((owner,), (variables[owner].curves[:, :width],))


def _products(
    dictionary: Dictionary, rule: Rule, blankets: Blankets
) -> Iterator[tuple[float, Term]]:
    """The factors to try are those of a response's blanket, then those that bear on its spread."""
    variables, weights = dictionary.variables, dictionary.weights.astype(np.float32)
    residuals = _residuals(dictionary, blankets)
    curved = {
        term.owners[0] for term in dictionary.terms[sum(len(each.lines) for each in variables) :]
    }
    counts = [
        FACTORS_A_VARIABLE if number in curved or isinstance(each, Category) else 1
        for number, each in enumerate(variables)
    ]
    owners, factors = _columns(dictionary, counts)
    count = int(np.clip(math.sqrt(PRODUCTS_WORK / (1 + residuals.size)), *FACTORS))
    ranks = np.arange(len(owners)) - np.searchsorted(owners, owners)
    sizes = np.abs(residuals)
    sizes = (sizes - np.average(sizes, 1, weights, keepdims=True)) * (weights / weights.sum())
    appeals = np.abs(sizes @ np.abs(factors).T) + np.abs(sizes @ factors.T)
    column_owners = np.repeat(
        [term.owners[0] for term in dictionary.terms], np.diff(dictionary.starts)
    )
    found: dict[tuple[int, int], float] = {}
    for child, residual, coefficients, appeal in zip(
        blankets.owners, residuals, blankets.coefficients, appeals, strict=True
    ):
        appeal = (
            appeal + np.bincount(column_owners, np.abs(coefficients), len(variables))[owners]
        ) / (1 + ranks) ** 2
        tried = np.argsort(-appeal, kind="stable")
        tried = tried[owners[tried] != child][:count]
        own = factors[tried]
        scaled = own * residual
        # Half the square of a score test that holds for any spread and any tails.
        gains = ((scaled * weights) @ own.T) ** 2 / (2 * (scaled**2 * weights) @ (own**2).T + 1e-9)
        gains *= owners[tried, None] < owners[tried]
        for _ in range(PRODUCTS_A_RESPONSE):
            if (
                gain := float(gains.max(initial=0))
            ) <= rule.edge_cost + rule.parameter_cost + rule.seen_cost:
                break
            one, other = owners[tried[list(np.unravel_index(gains.argmax(), gains.shape))]].tolist()
            found[one, other] = max(gain, found.get((one, other), 0))
            gains[np.ix_(owners[tried] == one, owners[tried] == other)] = 0
    for pair, gain in found.items():
        yield gain, _product(variables[pair[0]], variables[pair[1]], pair, gain)


def _product(one: Variable, other: Variable, owners: tuple[int, int], gain: float) -> Term:
    """Its columns run from the smoothest pair of functions. A stronger product gets more."""
    functions, depths = [], []
    for variable in one, other:
        is_category = isinstance(variable, Category)
        depth = int(np.clip(gain**0.25, 2, MAX_DEPTH))
        functions.append(_leading(variable, MAX_PRODUCT_WIDTH if is_category else depth))
        depths.append(np.arange(functions[-1].shape[1]) * (not is_category))
    pairs = sorted(
        product(*map(range, map(len, depths))),
        key=lambda pair: (max(depths[0][pair[0]], depths[1][pair[1]]), sum(pair)),
    )
    first, second = np.transpose(pairs[:MAX_PRODUCT_WIDTH])
    return Term(owners, (functions[0][:, first], functions[1][:, second]))
