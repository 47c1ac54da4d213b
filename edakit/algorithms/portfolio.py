"""Several algorithms in one run, with the effort going to whichever makes progress."""

import copy
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import attrs

from edakit.algorithms.base import Algorithm
from edakit.arrays import Solutions
from edakit.checks import having, number, whole
from edakit.context import Context
from edakit.population import Population
from edakit.storage import stored

# Credit fades with this power of the run's length: to an eighth when the run has doubled.
FADING = 3


@attrs.frozen
class Member:
    """An algorithm's weight before any credit. One that `follows` adopts the others' new bests."""

    algorithm: Algorithm = attrs.field(validator=having("begin", "propose", "learn", "finished"))
    weight: float = attrs.field(default=1.0, validator=number(0, 1e9, above=True))
    follows: bool = False


@stored("portfolio.member", version_1="edakit.algorithms.portfolio:Account")
@attrs.define
class Account:
    """A member's own state, and its standing in the portfolio."""

    state: Any
    credit: float = 0.0
    owed: float = 0.0  # solutions
    solutions: int = 0
    generations: int = 0
    improved_at: int = -1
    finished: bool = False


@stored("portfolio", version_1="edakit.algorithms.portfolio:Ledger")
@attrs.define
class Ledger:
    accounts: list[Account]
    turn: int = 0
    best: float = -math.inf


class Contribution(NamedTuple):
    """How many solutions a member has proposed, and what it has learned."""

    solutions: int
    model: Any


def _members(given: Iterable[Member | Algorithm]) -> tuple[Member, ...]:
    if not isinstance(given, Iterable):
        raise TypeError(f"members must be a list, not {given!r}")
    return tuple(each if isinstance(each, Member) else Member(each) for each in given)


@attrs.frozen
class Portfolio(Algorithm):
    """Each generation is one member's. All use the portfolio's cache, in place of their own.

    Solutions are shared out by weight plus credit. The weights are scaled to sum to 1, and each
    generation that finds a new best earns a credit of 1, which fades as the run goes on.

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

    def begin(self, context: Context) -> Ledger:
        return Ledger([Account(member.algorithm.begin(context)) for member in self.members])

    def adopt(self, state: Ledger, population: Population, context: Context) -> None:
        state.best = max(state.best, float(population.fitness.max()))
        for member, account in zip(self.members, state.accounts, strict=True):
            member.algorithm.adopt(account.state, population, _view(context, account))

    def propose(self, state: Ledger, context: Context) -> Solutions:
        claims = [(not account.finished, account.owed) for account in state.accounts]
        state.turn = claims.index(max(claims))
        algorithm, account = self.members[state.turn].algorithm, state.accounts[state.turn]
        return algorithm.propose(account.state, _view(context, account))

    def learn(self, state: Ledger, population: Population, context: Context) -> None:
        algorithm, account = self.members[state.turn].algorithm, state.accounts[state.turn]
        account.generations += 1
        account.solutions += len(population)
        if (best := float(population.fitness.max())) > state.best:
            state.best, account.improved_at = best, account.generations
            account.credit += 1
            self._announce(state, population.best(1), context)
        view = _view(context, account)
        algorithm.learn(account.state, population, view)
        self._share_out(state, len(population))
        account.finished = algorithm.finished(account.state, view)

    def finished(self, state: Ledger, context: Context) -> bool:
        return all(account.finished for account in state.accounts)

    def statistics(self, state: Ledger, context: Context) -> tuple[float, int]:
        """The mean convergence level of the members that have one, and all their spreads."""
        each = [
            member.algorithm.statistics(account.state, context)
            for member, account in zip(self.members, state.accounts, strict=True)
        ]
        levels = [level for level, _ in each if not math.isnan(level)]
        return sum(levels) / len(levels) if levels else math.nan, sum(count for _, count in each)

    def inspect(self, state: Ledger, context: Context) -> list[Contribution]:
        return [
            Contribution(account.solutions, member.algorithm.inspect(account.state, context))
            for member, account in zip(self.members, state.accounts, strict=True)
        ]

    def _announce(self, state: Ledger, best: Population, context: Context) -> None:
        for member, account in zip(self.members, state.accounts, strict=True):
            if member.follows and account is not state.accounts[state.turn]:
                member.algorithm.adopt(account.state, best, _view(context, account))

    def _share_out(self, state: Ledger, spent: int) -> None:
        """The member whose turn it was pays for its solutions, and all earn their share of them."""
        kept = (1 - spent / sum(account.solutions for account in state.accounts)) ** FADING
        weights = sum(member.weight for member in self.members)
        claims = []
        for member, account in zip(self.members, state.accounts, strict=True):
            account.credit *= kept
            claims.append(0 if account.finished else member.weight / weights + account.credit)
        for claim, account in zip(claims, state.accounts, strict=True):
            account.owed += spent * claim / sum(claims)
        state.accounts[state.turn].owed -= spent


def _view(context: Context, account: Account) -> Context:
    """The context with the member's own generations, by which operators measure patience."""
    view = copy.copy(context)
    view.generation = account.generations
    view.best = context.best and context.best._replace(generation=account.improved_at)
    return view
