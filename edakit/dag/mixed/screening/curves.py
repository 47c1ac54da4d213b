"""Which curves and products to put in the dictionary."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from edakit.arrays import Floats, Integers
from edakit.dag.mixed.design import lay_out
from edakit.dag.mixed.screening.blankets import (
    MAX_RESPONSES,
    Blankets,
    blankets_of,
    with_second_opinions,
)
from edakit.dag.mixed.screening.scales import rescaled
from edakit.dag.mixed.terms import Dictionary, Singles, Term
from edakit.dag.mixed.variables import MAX_CURVES, RAW, Category, Variable
from edakit.dag.scores.base import Rule

RESCALINGS = 2
VARIABLES_AT_ONCE = 100
CURVES_SHARE = 0.6  # of the room for columns; the rest is for products
# The multiplications that screening may take. A wide table meets them by trying fewer columns.
CURVES_WORK, MIN_CURVES = 2e10, 6
PRODUCTS_WORK, MIN_FACTORS, MAX_FACTORS = 2e9, 12, 64
FACTORS_A_VARIABLE, PRODUCTS_A_RESPONSE = 3, 3
MAX_DEPTH, MAX_PRODUCT_WIDTH = 5, 32  # the functions of each factor, and their products


def screen(dictionary: Dictionary, rule: Rule) -> tuple[Dictionary, Blankets]:
    """From a dictionary of lines, one with the terms that may pay, as far as there is room."""

    def examined() -> Blankets:
        return with_second_opinions(design := lay_out(dictionary, rule), blankets_of(design))

    for _ in range(RESCALINGS * rule.is_flexible):
        if not (variables := rescaled(dictionary, blankets_of(lay_out(dictionary, rule)))):
            break
        dictionary = Dictionary(variables, dictionary.weights, dictionary.variable_of)
    if rule.is_flexible and (skips := _skips(dictionary)):
        dictionary.add(skips)
    blankets = examined()
    stages = [(_curves, CURVES_SHARE), (_products, 1)]
    for candidates, share in stages[: 1 if rule.is_rough else 2] if rule.is_flexible else ():
        found = sorted(candidates(dictionary, rule, blankets), key=lambda each: -each[0])
        if terms := _fitted_into([term for _, term in found], share * dictionary.room):
            dictionary.add(terms)
            blankets = examined()
    return dictionary, blankets


def _skips(dictionary: Dictionary) -> list[Term]:
    """That a variable does not apply may have an effect of its own. A spike's part says so."""
    return [
        Term((number,), (np.full((len(each.lines[RAW]), 1), 2.0),))
        for number, each in enumerate(dictionary.variables)
        if number == dictionary.variable_of[number] and each.rows and not each.applies.all()
    ]


def _fitted_into(terms: Sequence[Term], room: float) -> list[Term]:
    """Where room is short, the terms lose their finest columns, and then the last ones go."""
    widths, most = np.array([term.width for term in terms]), max(MAX_CURVES, MAX_PRODUCT_WIDTH)
    while most > MIN_CURVES and widths.clip(max=most).sum() > room:
        most -= 1
    kept = terms[: int((widths.clip(max=most).cumsum() <= room).sum())]
    return [Term(owners, tuple(each[:, :most] for each in own)) for owners, own in kept]


def _leading(variable: Variable, count: int) -> Floats:
    """A number's line and smoothest curves, or the indicators of the commonest states."""
    if isinstance(variable, Category):
        return variable.lines[RAW][:, ::-1][:, :count]
    return variable.basis.curves[:, :count] if count > 1 else variable.lines[-1]


def _columns(dictionary: Dictionary, counts: Sequence[int]) -> tuple[Integers, Singles]:
    """So many leading columns of each variable: the owner of each, and the columns x rows."""
    functions = map(_leading, dictionary.variables, counts)
    terms = [Term((number,), (own,)) for number, own in enumerate(functions)]
    blocks = [block.astype(np.float32) for _, block in dictionary.blocks(terms)]
    return np.repeat(np.arange(len(terms)), [term.width for term in terms]), np.hstack(blocks)


def _curves(dictionary: Dictionary, rule: Rule, blankets: Blankets) -> Iterator[tuple[float, Term]]:
    """Plain columns are responses too, since a near copy would hide a curve from the residuals."""
    variables = dictionary.variables
    counts = [MAX_RESPONSES if isinstance(each, Category) else 1 for each in variables]
    owners, responses = _columns(dictionary, counts)
    for owner, response in zip(owners, responses, strict=True):
        response *= variables[owner].usable
    owners = np.append(owners, blankets.owners)
    responses = np.vstack([responses, blankets.residuals(dictionary)])
    responses *= dictionary.weights
    responses /= np.sqrt(2 * np.array([each.rows for each in variables]))[owners, None]
    tried = max(int(CURVES_WORK / (1 + responses.size * len(variables))), MIN_CURVES)
    most = MIN_CURVES if rule.is_rough else MAX_CURVES
    terms = [
        Term((number,), (each.curves[:, : min(tried, most)],))
        for number, each in enumerate(variables)
    ]
    for start in range(0, len(terms), VARIABLES_AT_ONCE):
        some = [term for term in terms[start : start + VARIABLES_AT_ONCE] if term.width]
        blocks = dictionary.blocks(some)
        roots = sum(block.astype(np.float32) @ responses[:, rows].T for rows, block in blocks)
        gains = np.square(roots) - (rule.parameter_cost + rule.seen_cost)
        for term, end in zip(some, np.cumsum([term.width for term in some]), strict=True):
            (owner,) = term.owners
            totals = gains[end - term.width : end].cumsum(axis=0)[:, owners != owner]
            if (pays := totals.max(axis=0) > rule.edge_cost).any():
                # A family's own residual is smaller than these, and so shows finer bends.
                width = min(2 * (totals[:, pays].argmax(axis=0).max() + 2), most)
                yield float(totals.max()), Term((owner,), (variables[owner].curves[:, :width],))


def _products(
    dictionary: Dictionary, rule: Rule, blankets: Blankets
) -> Iterator[tuple[float, Term]]:
    variables, weights = dictionary.variables, dictionary.weights.astype(np.float32)
    curved = {
        term.owners[0] for term in dictionary.terms[dictionary.line_count :] if term.width > 1
    }
    counts = [
        FACTORS_A_VARIABLE if number in curved or isinstance(each, Category) else 1
        for number, each in enumerate(variables)
    ]
    (owners, factors), residuals = _columns(dictionary, counts), blankets.residuals(dictionary)
    variable_of = dictionary.variable_of
    found: dict[tuple[int, int], float] = {}
    chosen = _likely_factors(dictionary, blankets, residuals, owners, factors)
    for child, residual, tried in zip(variable_of[blankets.owners], residuals, chosen, strict=True):
        own, names = factors[tried], variable_of[owners[tried]]
        scaled = own * residual
        # Half the square of a score test that holds for any spread and any tails.
        gains = ((scaled * weights) @ own.T) ** 2 / (2 * (scaled**2 * weights) @ (own**2).T + 1e-9)
        gains *= names[:, None] < names
        for _ in range(PRODUCTS_A_RESPONSE):
            if gains.max(initial=0) > rule.edge_cost + rule.parameter_cost + rule.seen_cost:
                one, other = names[list(np.unravel_index(gains.argmax(), gains.shape))].tolist()
                pairs = [(one, other)]
                # A slope that differs between states does so whichever way its edge points.
                pairs += [(at, child) for at in pairs[0] if isinstance(variables[at], Category)]
                for pair in pairs:
                    pair = min(pair), max(pair)
                    found[pair] = max(float(gains.max()), found.get(pair, 0))
                gains[np.ix_(names == one, names == other)] = 0
    for pair, gain in found.items():
        # A line through a spike is a sum of both its parts, and so is a product with it.
        for one, other in product(*(np.flatnonzero(variable_of == each).tolist() for each in pair)):
            if variables[one].lines[RAW].size and variables[other].lines[RAW].size:
                yield gain, _product(variables, (one, other), gain)


def _likely_factors(
    dictionary: Dictionary,
    blankets: Blankets,
    residuals: Singles,
    owners: Integers,
    factors: Singles,
) -> Iterator[Integers]:
    """For each response: the factors of its blanket, and then those that bear on its spread."""
    count = int(np.clip(math.sqrt(PRODUCTS_WORK / (1 + residuals.size)), MIN_FACTORS, MAX_FACTORS))
    shares = (dictionary.weights / dictionary.weights.sum()).astype(np.float32)
    sizes = abs(residuals)
    sizes = (sizes - (sizes @ shares)[:, None]) * shares
    by_spread = abs(sizes @ abs(factors).T) + abs(sizes @ factors.T)
    roughness = 1 + np.arange(len(owners)) - np.searchsorted(owners, owners)
    column_owners = dictionary.owners[:, 0]
    for child, own, appeal in zip(blankets.owners, blankets.coefficients, by_spread, strict=True):
        by_mean = np.bincount(column_owners, abs(own), len(dictionary.variables))[owners]
        order = np.argsort(-(appeal + by_mean) / roughness**2, kind="stable")
        is_other = dictionary.variable_of[owners[order]] != dictionary.variable_of[child]
        yield order[is_other][:count]


def _product(variables: Sequence[Variable], owners: tuple[int, int], gain: float) -> Term:
    """Its columns run from the smoothest pair of functions. A stronger product gets more."""
    functions, depths, depth = [], [], int(np.clip(gain**0.25, 2, MAX_DEPTH))
    for variable in map(variables.__getitem__, owners):
        is_category = isinstance(variable, Category)
        functions.append(_leading(variable, MAX_PRODUCT_WIDTH if is_category else depth))
        depths.append(np.arange(functions[-1].shape[1]) * (not is_category))
    pairs = sorted(
        product(range(len(depths[0])), range(len(depths[1]))),
        key=lambda pair: (max(depths[0][pair[0]], depths[1][pair[1]]), sum(pair)),
    )
    first, second = np.transpose(pairs[:MAX_PRODUCT_WIDTH])
    return Term(owners, (functions[0][:, first], functions[1][:, second]))
