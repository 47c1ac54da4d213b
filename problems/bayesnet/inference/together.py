"""Questions about several variables together: their joint answer, draws, and the likeliest case."""

import math
import warnings
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import attrs
import numpy as np

from edakit.arrays import Floats
from problems.bayesnet.inference.answers import AnswerWarning, Joint
from problems.bayesnet.inference.asking import MAX_EFFORT, Asker
from problems.bayesnet.inference.dropped_edges import Move
from problems.bayesnet.inference.engine.cases import draw_mixtures, maximise
from problems.bayesnet.inference.engine.mixtures import MIN_APPLICABLE
from problems.bayesnet.inference.engine.solving import FOR_A_QUESTION, FOR_A_ROW, Scope
from problems.bayesnet.inference.imputation.rounds import fill_cells
from problems.bayesnet.inference.skip_rules import rounded
from problems.bayesnet.network.distributions import NOT_APPLICABLE
from problems.bayesnet.network.marginalising import with_ancestors
from problems.bayesnet.network.probabilities import batches

MAX_COMBINATIONS = 100_000
MAX_WITH_MEASUREMENTS = 1000  # as each combination is then a question of its own
DRAWS = 10_000  # give a correlation a standard error of about 0.01 at most
BLOCKS = 100  # of categories that are chosen again, if all together are too costly


def joint(asker: Asker, known: Mapping[int, float], targets: Sequence[int]) -> Joint:
    network = asker.network
    categories = [at for at in targets if network.sizes[at]]
    numbers = [at for at in targets if not network.sizes[at]]
    most = MAX_WITH_MEASUREMENTS if numbers else MAX_COMBINATIONS
    if (count := math.prod(network.sizes[at] for at in categories)) > most:
        raise ValueError(f"these have {count:,} combinations of states, and the limit is {most:,}")
    asker.solve(known, [])  # refuses impossible evidence
    shares, errors = _chain_rule(asker, known, categories)
    keys = product(*(network.labels[at] for at in categories))
    answer = Joint(zip(keys, shares.ravel().tolist(), strict=True))
    answer.error, answer.outside = float(errors.max()), asker.outside(known)
    answer.estimates, answer.correlations = {}, {}
    for key, codes in zip(answer, np.ndindex(shares.shape), strict=True):
        if numbers and answer[key] > MIN_APPLICABLE:
            own = {**known, **dict(zip(categories, codes, strict=True))}
            found: dict[int, Any] = asker.ask(own, numbers)
            answer.estimates[key] = {network.names[at]: found[at] for at in numbers}
            if len(numbers) > 1:
                cells = draw(asker, own, math.ceil(DRAWS * asker.effort), {})[0][:, numbers]
                answer.correlations[key] = _correlations(cells)
    return answer


def _chain_rule(
    asker: Asker, known: Mapping[int, float], categories: Sequence[int]
) -> tuple[Floats, Floats]:
    """Probabilities with an axis for each category, and their standard errors."""
    engine, row, shares, errors = asker.posed, asker.row(known), np.ones(()), np.zeros(())
    for turn, target in enumerate(categories):
        shape = (*shares.shape, engine.sizes[target])
        given, unsure, earlier = np.zeros(shape), np.zeros(shape), np.argwhere(shares > 0)
        effort = FOR_A_QUESTION.times(asker.effort / len(earlier))
        if target in known:
            given[..., int(known[target])] = 1
        for batch in () if target in known else batches(len(earlier), engine.columns[-1]):
            cells, places = row.repeat(len(batch), axis=0), (*earlier[batch].T, ...)
            cells[:, categories[:turn]] = earlier[batch]
            is_wanted = np.tile(np.arange(row.size) == target, (len(batch), 1))
            found = engine.solve(cells, is_wanted, Scope.WANTED, effort, asker.seed)
            is_possible = found.logs[:, None] > -np.inf
            given[places] = found.answers[:, engine.span(target)] * is_possible
            unsure[places] = found.errors[:, engine.span(target)]
        errors = np.hypot(errors[..., None] * given, shares[..., None] * unsure)
        shares = shares[..., None] * given
    if not shares.any():
        asker.solve(known, categories)  # says why
    return shares / shares.sum(), errors


def _correlations(cells: Floats) -> Floats:
    """Among the rows in which all apply. One that does not vary has NaN."""
    cells = cells[(cells != NOT_APPLICABLE).all(axis=1)]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.asarray(np.corrcoef((cells - cells[:1]).T))


def draw(
    asker: Asker, known: Mapping[int, float], count: int, moves: Mapping[int, Move]
) -> tuple[Floats, bool]:
    """So many rows of cells from the posterior, and whether they are only approximately so."""
    network, engine, row = asker.network, asker.posed, asker.row(known)
    rng, sizes = np.random.default_rng(asker.seed), np.array(engine.sizes)
    row[:, sizes == 1] = 0  # the engine takes these as known
    informs = (with_ancestors(engine.graph, ~np.isnan(row)) & np.isnan(row))[0]
    cases = np.where(informs, rng.random((count, row.size)), np.nan_to_num(row))
    found = asker.solve(known, np.flatnonzero(informs).tolist(), cases)
    draw_mixtures(engine, row, found, cases, rng)
    for at in engine.graph.order[np.isnan(row[0, engine.graph.order])].tolist():
        for batch in () if informs[at] else batches(count, sizes[at] + len(engine.parents[at])):
            given = cases[batch[:, None], list(engine.parents[at])]
            cases[batch, at] = engine.distributions[at].draw(rng.random(len(batch)), given)
        if at in moves:
            cases[:, at] = moves[at](cases[:, at], rng)
        if not sizes[at]:
            cases[:, at] = rounded(network, at, cases[:, at])
    return cases[:, : len(network.names)], bool(found.is_sampled[0])


def likeliest(asker: Asker, known: Mapping[int, float]) -> Floats:
    """The categories' likeliest states together, and then the measurements as `impute` has them."""
    engine, row, first = asker.posed, asker.row(known), np.zeros(1, np.int64)
    is_free = np.isnan(row) & (np.array(engine.sizes) > 0)
    case = np.where(is_free, 0, row)
    asker.solve(known, [])  # refuses impossible evidence
    careful = attrs.evolve(asker, effort=MAX_EFFORT)  # as it fills a single row
    if not maximise(engine, case, is_free, FOR_A_QUESTION):
        case, rng = row.copy(), np.random.default_rng(asker.seed)
        fill_cells(careful, None, first, case, is_free)
        for share in rng.random(math.ceil(BLOCKS * asker.effort)):
            maximise(engine, case, is_free & (rng.random(row.shape) < share), FOR_A_ROW)
        text = "an exact search is too costly, so a likelier case than this may exist"
        warnings.warn(text, AnswerWarning, stacklevel=3)
    fill_cells(careful, None, first, case, np.isnan(case))
    return np.asarray(case[0, : len(asker.network.names)])
