"""A global search along every axis at once, for functions whose variables act apart."""

import math

import attrs
import numpy as np

from edakit.algorithms.base import Algorithm
from edakit.algorithms.numeric.losses import ROUNDING, can_probe, vertex
from edakit.arrays import Floats, Integers
from edakit.context import Context
from edakit.population import Population, Proposal
from edakit.spaces.cube import Cube
from edakit.storage import stored

MAX_MISFIT = 0.1  # between the rise of all moves at once and the sum of their own
PATIENCE = 60  # rounds with no gain to speak of
MIN_GAIN = 1e-4  # of the typical size of a term
STEP_MARGIN = 0.01  # by which STEP means to beat the best, of the median height
STEP_EVERY = 4  # rounds


@stored("profiles")
@attrs.define
class Profiles:
    """Each variable's column of `places` is in order, with its `terms` of the loss beside it."""

    cube: Cube
    base: Floats
    base_terms: Floats
    places: Floats
    terms: Floats
    loss: float | None = None
    idle_rounds: int = 0
    generations: int = 0
    finished: bool = False


@attrs.frozen
class CoordinateSearch(Algorithm[Profiles]):
    """Takes the function for a sum of one term a variable, and gives up as soon as it is not.

    A generation moves each variable alone, then all at once as a check, and then each to its best
    place so far. The places come from Brent-STEP, by Baudiš and Pošík.
    """

    @property
    def is_sequential(self) -> bool:
        return True

    def begin(self, context: Context) -> Profiles:
        cube = Cube.of_numbers(context.space, self)
        centre, zeros = cube.snapped(np.full(len(cube), 0.5)), np.zeros(len(cube))
        return Profiles(cube, centre, zeros, centre[None], zeros[None])

    def finished(self, state: Profiles, context: Context) -> bool:
        """The centre is worth its one evaluation in any run."""
        return state.finished or (state.loss is not None and not can_probe(context))

    def adopt(self, state: Profiles, population: Population, context: Context) -> None:
        best = population.best(1)
        loss = float(best.losses[0])
        if len(state.places) == 1 and loss < (math.inf if state.loss is None else state.loss):
            state.base, state.loss = state.cube.to_unit(best.solutions[0]), loss
            state.places, state.generations = state.base[None], state.generations + 1

    def propose(self, state: Profiles, context: Context) -> Proposal:
        """The memo holds its number, and the probes if the generation is made of them."""
        best = _of_rows(state.places, state.terms.argmin(axis=0))
        if state.loss is None or (state.terms.min(axis=0) < state.base_terms).any():
            return Proposal(state.cube.from_unit(best[None]), (state.generations, None))
        with np.errstate(all="ignore"):
            probes = _probes(state)
        moved = np.flatnonzero(probes != state.base)
        points = np.tile(state.base, (len(moved) + 1, 1))
        points[np.arange(len(moved)), moved] = probes[moved]
        points[-1] = probes
        return Proposal(state.cube.from_unit(points), (state.generations, probes))

    def learn(self, state: Profiles, population: Population, context: Context) -> None:
        values, (generation, probes) = population.losses, population.memo
        if generation != state.generations:
            return
        state.generations += 1
        if not np.isfinite(values).all():
            state.finished = True
        elif probes is None:
            _move_base(state, float(values[0]))
        else:
            _add_probes(state, probes, values)


def _of_rows(table: Floats, rows: Integers) -> Floats:
    """One row's entry from each column."""
    return table[rows, np.arange(len(rows))]


def _move_base(state: Profiles, loss: float) -> None:
    terms = state.terms.min(axis=0)
    if state.loss is not None:
        state.finished = loss > state.loss + ROUNDING * abs(loss) * len(terms)
        if state.loss - loss > MIN_GAIN * abs(state.terms).mean():
            state.idle_rounds = 0
    state.base = _of_rows(state.places, state.terms.argmin(axis=0))
    state.base_terms, state.loss = terms, loss


def _add_probes(state: Profiles, probes: Floats, values: Floats) -> None:
    assert state.loss is not None
    alone, together = values[:-1] - state.loss, values[-1] - state.loss
    terms = state.base_terms.copy()
    terms[probes != state.base] += alone
    places, terms = np.vstack([state.places, probes]), np.vstack([state.terms, terms])
    order = places.argsort(axis=0, kind="stable")
    state.places, state.terms = (np.take_along_axis(each, order, 0) for each in (places, terms))
    misfit = abs(together - alone.sum()) - ROUNDING * abs(state.loss) * len(values)
    state.idle_rounds += 1
    is_spent = state.idle_rounds > PATIENCE or (len(places) > 3 and not len(alone))
    state.finished = bool(is_spent or misfit > MAX_MISFIT * math.hypot(*alone))


def _probes(state: Profiles) -> Floats:
    """For each variable, the next place to try; its place in the base if none is left."""
    cube, places = state.cube, state.places
    if len(places) < 3:  # first the two ends
        side = 0.0 if len(places) == 1 else 1.0
        ends = cube.snapped(np.full(len(cube), side))
        return np.where(ends == state.base, cube.snapped(np.full(len(cube), 0.5)), ends)
    heights = state.terms - state.base_terms
    # STEP halves the interval in which the least curvature would do to beat the best.
    halves = cube.snapped((places[:-1] + places[1:]) / 2)
    roots = np.sqrt(heights + STEP_MARGIN * np.median(heights, axis=0) + 1e-300)
    is_open = (places[:-1] < halves) & (halves < places[1:])
    difficulty = np.where(is_open, (roots[:-1] + roots[1:]) / np.diff(places, axis=0), np.inf)
    probes = np.where(is_open.any(axis=0), _of_rows(halves, difficulty.argmin(axis=0)), state.base)
    if len(places) % STEP_EVERY == 2:
        return probes
    # Brent's step goes to the lowest vertex of a dip, if that would beat the best.
    triples, levels = (np.array([each[:-2], each[1:-1], each[2:]]) for each in (places, heights))
    vertices, depths = vertex(triples, levels)
    vertices = cube.snapped(np.nan_to_num(vertices))
    is_dip = (levels[1] <= np.minimum(levels[0], levels[2])) | (len(places) == 3)
    is_new = (triples[0] < vertices) & (vertices < triples[2]) & (vertices != triples[1])
    depths = np.where(is_dip & is_new, depths, 0)
    assert state.loss is not None
    promises = depths.min(axis=0) < -ROUNDING * abs(state.loss)
    return np.where(promises, _of_rows(vertices, depths.argmin(axis=0)), probes)
