"""Several algorithms in one run, with the effort going to whichever makes progress."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import attrs
import numpy as np

from edakit.algorithms.base import Algorithm
from edakit.arrays import Solutions
from edakit.checks import having, number, whole
from edakit.context import Best, Context
from edakit.population import Population, Proposal
from edakit.spaces import Space
from edakit.storage import Migration, stored

# Credit fades with this power of the run's length: to an eighth when the run has doubled.
FADING = 3


@attrs.frozen
class Member:
    """One algorithm of a `Portfolio`.

    Args:
        algorithm: Any algorithm that is not guided.
        weight: Its share of the solutions, beside the other weights, before any credit.
        follows: Whether it adopts the new bests that the other members find.
    """

    algorithm: Algorithm = attrs.field(validator=having("begin", "propose", "learn", "finished"))
    weight: float = attrs.field(default=1.0, validator=number(0, 1e9, above=True))
    follows: bool = False


@stored(
    "portfolio.member",
    Migration(
        "edakit.algorithms.portfolio:Account", added=lambda _: {"best": -math.inf, "led_at": 0}
    ),
)
@attrs.define
class MemberState:
    """A member's own state, and its standing in the portfolio."""

    state: Any
    best: float = -math.inf  # of its own solutions
    led_at: int = 0  # its solutions when it last found the run's best
    credit: float = 0.0
    owed: float = 0.0  # solutions
    solutions: int = 0
    generations: int = 0
    improved_at: int = -1
    finished: bool = False


@stored(
    "portfolio",
    Migration(
        "edakit.algorithms.portfolio:Ledger",
        renamed={"accounts": "members"},
        removed=("turn",),
        memo=lambda old, memo_of: (old["turn"], memo_of(old["accounts"][old["turn"]].state)),
    ),
)
@attrs.define
class PortfolioState:
    members: list[MemberState]
    best: float = -math.inf


class Contribution(NamedTuple):
    """How many solutions a member has proposed, and what it has learned."""

    solutions: int
    model: Any


class Contributions(list[Contribution]):
    """A portfolio's model: a `Contribution` for each member."""

    def likeliest(self) -> Any:
        """The likeliest solution of the model whose member has proposed most."""
        return self._busiest().likeliest()

    def plot(self, axes: Any = None) -> Any:
        """Draws the model whose member has proposed most, and returns the figure."""
        return self._busiest().plot(axes)

    def _busiest(self) -> Any:
        fitted = [each for each in self if hasattr(each.model, "likeliest")]
        if not fitted:
            raise ValueError("no member of this portfolio has a fitted model")
        return max(fitted, key=lambda each: each.solutions).model


def _members(given: Iterable[Member | Algorithm]) -> tuple[Member, ...]:
    if not isinstance(given, Iterable):
        raise TypeError(f"members must be a list, not {given!r}")
    return tuple(each if isinstance(each, Member) else Member(each) for each in given)


@attrs.frozen
class Portfolio(Algorithm[PortfolioState]):
    """Several algorithms that take turns in one run, and share one cache of evaluations.

    Solutions are shared out by weight plus credit. The weights are scaled to sum to 1, and each
    generation that finds a new best earns a credit of 1, which fades as the run goes on.

    Args:
        members: `Member`s, or algorithms, which then have a weight of 1.
        cache: How many evaluations the run remembers.

    >>> import edakit as ek
    >>> algorithm = ek.Portfolio([ek.Pyramid(), ek.pbil_rs(population=64)])
    >>> ek.maximize(sum, ek.Binary(30), algorithm, target=30, seed=1).value
    30.0
    """

    members: tuple[Member, ...] = attrs.field(converter=_members)
    cache: int = attrs.field(default=2**20, validator=whole(0))

    def __attrs_post_init__(self) -> None:
        if not self.members:
            raise ValueError("members must hold at least one algorithm")
        if any(member.algorithm.guided for member in self.members):
            raise ValueError("a member cannot be guided: it would search a problem of its own")

    def suited_to(self, space: Space, noisy: bool) -> "Portfolio":
        suited = (member.algorithm.suited_to(space, noisy) for member in self.members)
        members = [
            attrs.evolve(member, algorithm=algorithm)
            for member, algorithm in zip(self.members, suited, strict=True)
        ]
        return attrs.evolve(self, members=members)

    def begin(self, context: Context) -> PortfolioState:
        return PortfolioState(
            [MemberState(member.algorithm.begin(context)) for member in self.members]
        )

    def adopt(self, state: PortfolioState, population: Population, context: Context) -> None:
        state.best = max(state.best, float(population.fitness.max()))
        for member, standing in zip(self.members, state.members, strict=True):
            member.algorithm.adopt(standing.state, population, _view(context, standing))

    def propose(self, state: PortfolioState, context: Context) -> Proposal:
        """The turn goes to the member that is owed most. The memo holds the turn and its memo."""
        claims = [(not standing.finished, standing.owed) for standing in state.members]
        turn = claims.index(max(claims))
        algorithm, standing = self.members[turn].algorithm, state.members[turn]
        solutions, memo = Proposal.of(algorithm.propose(standing.state, _view(context, standing)))
        return Proposal(solutions, (turn, memo))

    def learn(self, state: PortfolioState, population: Population, context: Context) -> None:
        turn, memo = population.memo
        algorithm, standing = self.members[turn].algorithm, state.members[turn]
        standing.generations += 1
        standing.solutions += len(population)
        best = float(population.fitness[population.fitness.argmax()])
        standing.best = max(standing.best, best)
        if best > state.best:
            state.best, standing.improved_at = best, standing.generations
            standing.credit += 1
            standing.led_at = standing.solutions
            self._announce(state, turn, population.best(1), context)
        view = _view(context, standing)
        algorithm.learn(standing.state, population.with_memo(memo), view)
        self._share_out(state, turn, len(population), context)
        standing.finished = algorithm.finished(standing.state, view)

    def recommend(self, state: PortfolioState, context: Context) -> Solutions | None:
        each = (
            member.algorithm.recommend(standing.state, context)
            for member, standing in zip(self.members, state.members, strict=True)
        )
        recommended = [solutions for solutions in each if solutions is not None]
        return np.concatenate(recommended) if recommended else None

    def finished(self, state: PortfolioState, context: Context) -> bool:
        return all(standing.finished for standing in state.members)

    def statistics(self, state: PortfolioState, context: Context) -> tuple[float, int]:
        """The mean convergence level of the members that have one, and all their spreads."""
        total, levels, spreads = 0.0, 0, 0
        for place, member in enumerate(self.members):
            level, count = member.algorithm.statistics(state.members[place].state, context)
            spreads += count
            if not math.isnan(level):
                total, levels = total + level, levels + 1
        return total / levels if levels else math.nan, spreads

    def inspect(self, state: PortfolioState, context: Context) -> Contributions:
        return Contributions(
            Contribution(standing.solutions, member.algorithm.inspect(standing.state, context))
            for member, standing in zip(self.members, state.members, strict=True)
        )

    def claims(self, state: PortfolioState, context: Context) -> list[float]:
        """In what proportion the members share the next solutions."""
        total = sum(member.weight for member in self.members)
        return [
            member.weight / total + standing.credit
            for member, standing in zip(self.members, state.members, strict=True)
        ]

    def _announce(
        self, state: PortfolioState, turn: int, best: Population, context: Context
    ) -> None:
        for member, standing in zip(self.members, state.members, strict=True):
            if member.follows and standing is not state.members[turn]:
                member.algorithm.follow(standing.state, best, _view(context, standing))

    def _share_out(self, state: PortfolioState, turn: int, spent: int, context: Context) -> None:
        """The member whose turn it was pays for its solutions, and all earn their share of them."""
        kept = (1 - spent / sum([standing.solutions for standing in state.members])) ** FADING
        for standing in state.members:
            standing.credit *= kept
        claims = self.claims(state, context)
        for place, standing in enumerate(state.members):
            claims[place] *= not standing.finished
        each = spent / sum(claims)
        for claim, standing in zip(claims, state.members, strict=True):
            standing.owed += claim * each
        state.members[turn].owed -= spent


def _view(context: Context, standing: MemberState) -> Context:
    """The context with the member's own generations, by which operators measure patience."""
    view = object.__new__(type(context))  # five times as quick as `copy.copy`
    view.__dict__ = context.__dict__.copy()
    view.generation = standing.generations
    if best := context.best:
        view.best = Best(*best[:3], standing.improved_at, *best[4:])
    return view
