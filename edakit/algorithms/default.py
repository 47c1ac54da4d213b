"""What runs when the user names no algorithm and the problem prefers none."""

import math
from typing import NoReturn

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


def on_labels(space, noisy, batch=None):
    batch = batch or 32
    if noisy:
        vector = ProbabilityVector(min(1, 0.15 * batch / 32), margin="auto")
        averaging = EDA(vector, max(batch, 4), max(batch // 4, 1))
        return Portfolio([Member(averaging, 6), Pyramid(batch=batch)])

    def eda(model, elite):
        elite = min(elite, batch)
        return EDA(model, batch, elite, replacement=Ageing(elite), operators=[Novelty()])

    return Portfolio(
        [
            Member(Pyramid(batch=batch)),
            Member(PairwiseAnnealing(batch)),
            Member(eda(ProbabilityVector(0.15, margin="auto"), 6)),
            Member(eda(GuidedMutation(), 16), follows=True),
        ]
    )


def cma(model, space, size=1):
    operators = [Novelty()] * bool(space.sizes.max() < math.inf)
    return EDA(model, size * usual_population(space.free), 1, operators=operators)


def on_numbers(space, noisy):
    if noisy:
        return Portfolio(
            [Member(NoisyRestarts(cma(CMA(), space), 2, patience=15), follows=True, shown=True)]
        )
    return Portfolio(
        [
            *[Member(CoordinateSearch(), follows=True)] * space.is_bounded,
            Member(Restarts(QuasiNewton(), local=True), follows=True),
            Member(Restarts(cma(CMA(0.15), space)), follows=True, shown=True),
            Member(Restarts(cma(CMA(0.15), space, 3), growth=2), follows=True),
        ]
    )


def on_mixtures(space, noisy):
    members = [
        Member(Restarts(cma(Product(CMA(0.1)), space, 1 + noisy), 2), follows=True, shown=True)
    ]
    for names in space.groups:
        own = space.projection(names).space
        members.append(Member(Part(on(own, noisy), names), follows=True))
    return Portfolio(members)


def on(space, noisy, batch=None):
    if isinstance(space, LabelSpace):
        return on_labels(space, noisy, batch)
    if isinstance(space, Permutation):
        return GuidedAnnealing(batch or (16 if noisy else 8))
    if not isinstance(space, BoxSpace):
        raise TypeError(f"there is no default for a {space}: name an algorithm")
    if isinstance(space, Mixed) and (
        space.is_label.any() or any(isinstance(p, Permutation) for p in space.parts)
    ):
        return on_mixtures(space, noisy)
    return on_numbers(space, noisy)


def opening(context):
    space = context.space
    if space.is_label.any():
        return 250
    return (
        64 if context.budget == math.inf and isinstance(space, Mixed) else 64 - context.budget / 32
    )


@attrs.frozen
class BlackBox(Algorithm):
    """A run takes the algorithm that it names in `suited_to`."""

    cache: int = attrs.field(default=2**20, validator=whole(0))
    batch: int | None = attrs.field(default=None, validator=whole(optional=True))
    notices_noise = True

    def suited_to(self, space: Space, noisy: bool) -> Algorithm:
        algorithm = attrs.evolve(on(space, noisy, self.batch), cache=self.cache)
        if not isinstance(space, BoxSpace):
            return algorithm
        if space.is_bounded and len(space) <= 100:
            opener = Member(SurrogateSearch(self.batch), opening=opening, shown=True)
            algorithm = attrs.evolve(algorithm, members=[opener, *algorithm.members])
        return Batched(algorithm, self.batch) if self.batch else algorithm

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
