"""What runs when the user names no algorithm and the problem prefers none.

Each default is a composition of exported parts, which the manual repeats. The weights were tuned
on the benchmarks of bits and numbers, and on the tuning half of the practical families.
"""

import math
from typing import Any, NoReturn

import attrs

from edakit.algorithms.annealing.algorithm import GuidedAnnealing
from edakit.algorithms.base import Algorithm
from edakit.algorithms.composing.batched import Batched
from edakit.algorithms.composing.noisy_restarts import NoisyRestarts
from edakit.algorithms.composing.part import Part
from edakit.algorithms.composing.portfolio import Member, Portfolio
from edakit.algorithms.composing.restarts import Restarts
from edakit.algorithms.eda import EDA
from edakit.algorithms.numeric.coordinates import CoordinateSearch
from edakit.algorithms.numeric.quasi_newton import QuasiNewton
from edakit.algorithms.pairwise.algorithm import PairwiseAnnealing
from edakit.algorithms.pyramid.algorithm import Pyramid
from edakit.algorithms.surrogate.algorithm import SurrogateSearch
from edakit.checks import whole
from edakit.context import Context
from edakit.models.categorical.guided_mutation import GuidedMutation
from edakit.models.categorical.probability_vector import ProbabilityVector
from edakit.models.mixed.product import Product
from edakit.models.numeric.cma import CMA, usual_population
from edakit.operators.ageing import Ageing
from edakit.operators.novelty import Novelty
from edakit.spaces import BoxSpace, LabelSpace, Mixed, Permutation, Space

BATCH = 32
CHEAP_LABELS = 64  # an EDA's own time grows with the labels of a variable, so its weight falls
MAX_OPENED_VARIABLES = 100  # with more, the surrogate is slow and learns little
LABELS_OPENING, NUMBERS_OPENING = 250, 80  # numbers alone are soon better served by descents
CHEAP_BUDGET = 1000  # from which the evaluations are taken to cost less than the surrogate


def on_labels(space: LabelSpace, noisy: bool, batch: int) -> Portfolio:
    """A pyramid for linked variables, annealing for frustrated ones, and two EDAs for the rest."""
    if noisy:  # a slow vector averages over many values
        vector = ProbabilityVector(min(1, 0.15 * batch / BATCH), margin="auto")
        averaging = EDA(vector, max(batch, 4), max(batch // 4, 1))
        return Portfolio([Member(averaging, 6), Member(Pyramid(batch=batch))])

    def eda(model: Any, elite: int) -> EDA:
        elite = min(elite, batch)
        return EDA(model, batch, elite, replacement=Ageing(elite), operators=[Novelty()])

    weight = min(CHEAP_LABELS / int(space.sizes.max()), 1)
    members = [
        Member(Pyramid(batch=batch), 2),
        Member(PairwiseAnnealing(batch), 3),
        Member(eda(ProbabilityVector(0.15, margin="auto"), 6), weight),
        Member(eda(GuidedMutation(), 16), weight, follows=True),
    ]
    return Portfolio(members)


def on_numbers(space: BoxSpace, noisy: bool) -> Portfolio:
    """Axes for separable functions, descents for smooth ones, and CMA-ES for all the rest."""
    if noisy:
        averaging = NoisyRestarts(_cma_es(CMA(), space), growth=2, patience=15)
        return Portfolio([Member(averaging, follows=True, shown=True)])
    members = [
        Member(CoordinateSearch(), 2, follows=True),
        Member(Restarts(QuasiNewton(), local=True), follows=True),
        Member(Restarts(_cma_es(CMA(0.15), space, size=2), growth=2), follows=True, shown=True),
    ]
    return Portfolio(members if space.is_bounded else members[1:])


def on_mixtures(space: Mixed, noisy: bool) -> Portfolio:
    """The default of each kind of variable, beside one model of all that can change branch."""
    members = []
    for names in space.groups:
        own = space.projection(names).space
        if own.free and (isinstance(own, Permutation) or not noisy):
            weight = math.sqrt(own.free * space.free)  # so one number among many bits has turns
            members.append(Member(Part(_on(own, noisy), names), weight, follows=True))
    joint = Restarts(_cma_es(Product(CMA(0.1)), space, size=1 + noisy), growth=2)
    return Portfolio([*members, Member(joint, max(space.free, 1), follows=True, shown=True)])


def opening(context: Context) -> float:
    """The surrogate's solutions. A larger budget suggests cheaper evaluations, so it gets fewer."""
    space = context.box_space
    if _has_labels(space):
        return LABELS_OPENING
    # Someone who names the settings, and no budget, may well be running experiments by hand.
    is_by_hand = isinstance(space, Mixed) and context.budget == math.inf
    return NUMBERS_OPENING * (1 if is_by_hand else max(1 - context.budget / CHEAP_BUDGET, 0))


def _on(space: Space, noisy: bool, batch: int | None = None) -> Portfolio | GuidedAnnealing:
    if isinstance(space, LabelSpace):
        return on_labels(space, noisy, batch or BATCH)
    if isinstance(space, Permutation):
        return GuidedAnnealing(batch or (16 if noisy else 8))
    if not isinstance(space, BoxSpace):
        raise TypeError(f"there is no default for a {space}: name an algorithm")
    if isinstance(space, Mixed) and (_has_labels(space) or space.has_permutation):
        return on_mixtures(space, noisy)
    return on_numbers(space, noisy)


def _has_labels(space: BoxSpace) -> bool:
    return bool((space.sizes[space.is_label] > 1).any())


def _cma_es(model: Any, space: BoxSpace, size: int = 1) -> EDA:
    can_repeat = bool(space.sizes.max() < math.inf)
    operators = [Novelty()] if can_repeat else []
    return EDA(model, size * usual_population(space.free), 1, operators=operators)


@attrs.frozen
class BlackBox(Algorithm):
    """A run takes the algorithm that it names in `suited_to`."""

    cache: int = attrs.field(default=2**20, validator=whole(0))
    batch: int | None = attrs.field(default=None, validator=whole(optional=True))
    notices_noise = True

    def suited_to(self, space: Space, noisy: bool) -> Algorithm:
        search = attrs.evolve(_on(space, noisy, self.batch), cache=self.cache)
        if not isinstance(space, BoxSpace):
            return search
        assert isinstance(search, Portfolio)
        if space.is_bounded and len(space) <= MAX_OPENED_VARIABLES:
            opener = Member(SurrogateSearch(self.batch), opening=opening, shown=True)
            search = attrs.evolve(search, members=[opener, *search.members])
        return Batched(search, self.batch) if self.batch else search

    def begin(self, context: Context) -> NoReturn:
        raise TypeError("black_box() only chooses an algorithm: call its suited_to(space, noisy)")

    propose = learn = begin  # type: ignore[assignment]


def black_box(cache: int = 2**20, batch: int | None = None) -> BlackBox:
    """The default optimiser, for every kind of space.

    Args:
        cache: How many evaluations to remember.
        batch: The new solutions in each generation, and so the most workers that it keeps busy.
    """
    return BlackBox(cache, batch)
