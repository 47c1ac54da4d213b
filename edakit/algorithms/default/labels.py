"""The default on bits and labels."""

import math

import attrs

from edakit.algorithms.eda import EDA
from edakit.algorithms.pairwise.algorithm import Annealer, PairwiseAnnealing
from edakit.algorithms.portfolio import Member, MemberState, Portfolio, PortfolioState
from edakit.algorithms.pyramid.algorithm import Pyramid
from edakit.context import Context
from edakit.models.base import Model
from edakit.models.categorical.guided_mutation import GuidedMutation
from edakit.models.categorical.probability_vector import ProbabilityVector
from edakit.operators.ageing import Ageing
from edakit.operators.novelty import Novelty
from edakit.run.strategy import PATIENT_EVALUATIONS

BATCH = 32

# These weights and limits were tuned on the PBO suite, and on other seeds and sizes of the other
# problems in docs/benchmarks/bits.md. Weights are of the pyramid, annealing, PBIL and mutation.
FIRST_CLIMB = (1.0, 0.01, 0.01, 0.01)
ON_PLATEAUS = (0.55, 0.01, 0.24, 0.2)
FOR_EDAS = (0.16, 0.01, 0.36, 0.47)
FOR_PYRAMID = (0.81, 0.01, 0.08, 0.1)
FOR_PYRAMID_BEHIND = (0.62, 0.01, 0.1, 0.27)
FOR_ANNEALING = (0.18, 0.72, 0.05, 0.05)
FOR_ANNEALING_AHEAD = (0.09, 0.81, 0.05, 0.05)
PBIL_ON_TRIAL = 0.25
POLISHING = 0.2  # of its credit counts for guided mutation while a walk is still cooling
MAX_RIVAL_CREDIT = 0.3  # or an EDA's many small gains would starve a pyramid that is still learning

# Shares of a walk's changes. Annealing needs some that are level, but not nearly all. A cold walk
# that leaves many gaining ones cannot settle, because its steps collide.
FROZEN, FLAT, RESTLESS = 0.005, 0.6, 0.1

# How long a member has to show its worth, in sweeps.
CLIMB_SWEEPS, PBIL_SWEEPS, PYRAMID_SWEEPS = 4, 3, 60
ANNEALING_SWEEPS, RESTLESS_SWEEPS = 96, 6

MIN_SWEEP = 3  # generations, however wide they are
CHEAP_LABELS = 64  # the EDAs' own time grows with the labels of a variable, so their share falls

PATIENT_SWEEPS = 2
PATIENT_FOR_A_TARGET = 25 * PATIENT_EVALUATIONS


@attrs.frozen
class LabelPortfolio(Portfolio):
    """A pyramid, annealing, PBIL and guided mutation, weighted by what the run has shown so far."""

    batch: int = BATCH

    def claims(self, state: PortfolioState, context: Context) -> list[float]:
        members = state.members
        sweep = max(context.sweep, MIN_SWEEP * self.batch)
        weights = _weights(members, sweep)
        pyramid, annealing, pbil, mutation = weights
        if weights is not FIRST_CLIMB and members[2].solutions < PBIL_SWEEPS * sweep:
            pbil = max(pbil, PBIL_ON_TRIAL)
        if annealing > pyramid:  # a walk gains late, so credit would starve it
            mutation += POLISHING * members[3].credit
        elif weights is not FIRST_CLIMB:
            most = math.inf if weights in (ON_PLATEAUS, FOR_EDAS) else MAX_RIVAL_CREDIT
            pyramid += members[0].credit
            pbil += min(members[2].credit, most)
            mutation += min(members[3].credit, most)
        cheap = min(CHEAP_LABELS / context.most_labels, 1)
        return [pyramid, annealing, cheap * pbil, cheap * mutation]

    def settled(self, state: PortfolioState, context: Context) -> bool:
        """A target says that there is more to find, and a pyramid can be long between two gains."""
        found_at = context.best.evaluations if context.best else 0
        patience = PATIENT_SWEEPS * context.sweep
        if context.has_target:
            patience = max(patience, PATIENT_FOR_A_TARGET, 2 * found_at)
        return context.evaluations - found_at >= patience and super().settled(state, context)

    def in_version(self, version: int) -> Portfolio:
        """The default that wrote the checkpoints of this version."""
        if version > 1:
            return self
        pyramid, _, pbil, mutation = self.members
        weighted = (pyramid, 0.55), (pbil, 0.25), (mutation, 0.2)
        return Portfolio([attrs.evolve(each, weight=old) for each, old in weighted], self.cache)


def _weights(members: list[MemberState], sweep: int) -> tuple[float, ...]:
    pyramid, annealing, pbil, mutation = members
    walk: Annealer = annealing.state
    climbed = max(pyramid.best, annealing.best)
    if not pyramid.state.ended and pyramid.solutions < CLIMB_SWEEPS * sweep:
        return FIRST_CLIMB
    if walk.first_level_share is None:
        return FOR_ANNEALING
    if walk.first_level_share > FLAT:
        return ON_PLATEAUS
    if pbil.best > climbed:
        return FOR_EDAS
    if walk.level_share > FROZEN:
        is_restless = walk.gaining_share > RESTLESS
        if annealing.best > pyramid.best and not is_restless:
            return FOR_ANNEALING_AHEAD
        # A walk finds nothing while it is hot, so it has time for another round after each gain.
        sweeps = RESTLESS_SWEEPS if is_restless else ANNEALING_SWEEPS
        if annealing.solutions < 3 * annealing.led_at + sweeps * sweep:
            return FOR_ANNEALING
    if mutation.best > climbed:
        is_stalled = pyramid.solutions - pyramid.led_at > PYRAMID_SWEEPS * sweep
        return FOR_EDAS if is_stalled else FOR_PYRAMID_BEHIND
    return FOR_PYRAMID


def for_labels(cache: int, batch: int | None, noisy: bool) -> Portfolio:
    """A pyramid for linked variables, annealing for frustrated ones, and two EDAs for the rest."""
    batch = batch or BATCH

    if noisy:
        return _under_noise(batch)

    def eda(model: Model, elite: int) -> EDA:
        elite = min(elite, batch)
        return EDA(model, batch, elite, replacement=Ageing(elite), operators=[Novelty()])

    members = [
        Member(Pyramid(batch=batch)),
        Member(PairwiseAnnealing(batch)),
        Member(eda(ProbabilityVector(0.15, margin="auto"), 6)),
        Member(eda(GuidedMutation(), 16), follows=True),
    ]
    return LabelPortfolio(members, cache, batch)


def _under_noise(batch: int) -> Portfolio:
    """A slow vector averages over many values. The pyramid serves where the noise is slight."""
    vector = ProbabilityVector(min(1, 0.15 * batch / BATCH), margin="auto")
    averaging = EDA(vector, max(batch, 4), max(batch // 4, 1))
    # Tuned on noisy linear functions, traps and Ising rings of 40 to 200 bits.
    return Portfolio([Member(averaging, 0.85), Member(Pyramid(batch=batch), 0.15)], cache=0)
