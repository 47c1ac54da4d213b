"""From rows with blanks to answers.

1. Keep the factors of the known cells, of the wanted blanks, and of their ancestors.
2. Split them into groups that share no blank.
3. Give each group to elimination if its blanks are categories, and otherwise to integration.
4. If either finds a group too costly, try again with each wanted blank alone, as it needs less.
5. Sample what is left.
"""

import enum
from collections.abc import Iterable, Sequence
from typing import Any, Self

import attrs
import numpy as np

from edakit.arrays import Flags, Floats, Integers
from problems.bayesnet.inference.engine.elimination import eliminate
from problems.bayesnet.inference.engine.groups import Groups, Rows, list_groups
from problems.bayesnet.inference.engine.integration import integrate, mixture_of
from problems.bayesnet.inference.engine.mixtures import Mixture
from problems.bayesnet.inference.engine.sampling import Effort, sample_group
from problems.bayesnet.network.compiled.factors import encode, known_logs
from problems.bayesnet.network.compiled.flat import FIGURES, FlatNetwork, flatten
from problems.bayesnet.network.marginalising import Graph, group_factors, with_ancestors
from problems.bayesnet.network.probabilities import batches

FOR_A_QUESTION = Effort(
    cells=4e8, evaluations=4e6, points=512, runs=10, first_cells=4000, tolerance=0.004, work=1.5e8
)
FOR_A_ROW = Effort(
    cells=5e6, evaluations=3e4, points=80, runs=4, first_cells=100, tolerance=0.06, work=2e6
)
RETRIES = 8  # the wanted blanks of a row share so many times a group's limits in step 4
NO_ROWS = np.empty((0, 0))


class Scope(enum.Enum):
    """Which groups to solve."""

    WANTED = enum.auto()
    CHECKED = enum.auto()
    """Also those that could show the row to be impossible, if they can be solved exactly."""
    LIKELIHOOD = enum.auto()
    """All, with nothing wanted."""


@attrs.define
class Solution:
    answers: Floats
    """Rows x columns, as `Node.column` lays them out. Only those of wanted blanks mean anything."""
    errors: Floats
    """Their standard errors: 0 unless sampled."""
    logs: Floats
    """Each row's log-likelihood, in that scope. In any, it is -inf for a row that proved
    impossible, and NaN for one that sampling found no way to fill."""
    log_errors: Floats
    is_sampled: Flags
    group_of: Integers = attrs.field(init=False)
    """Rows x variables. Blanks of different groups are independent."""
    mixtures: dict[tuple[int, int], Mixture] = attrs.field(factory=dict)
    """By row and variable, if they were asked for."""


@attrs.frozen(eq=False)
class Engine:
    net: FlatNetwork
    graph: Graph
    columns: list[int]
    """Where each variable's answer starts, and then their width."""
    has_zeros: bool
    sizes: Sequence[int]
    parents: Sequence[Sequence[int]]
    distributions: Sequence[Any]

    @classmethod
    def of(
        cls, sizes: Sequence[int], parents: Sequence[Sequence[int]], distributions: Iterable[Any]
    ) -> Self:
        net = flatten(sizes, parents, own := list(distributions))
        columns = np.cumsum([0, *(size or FIGURES for size in sizes)]).tolist()
        has_zeros = bool(net.nodes["has_zeros"].any())
        return cls(net, Graph.of(parents), columns, has_zeros, sizes, parents, own)

    def span(self, variable: int) -> slice:
        return slice(self.columns[variable], self.columns[variable + 1])

    def solve(
        self,
        cells: Floats,
        is_wanted: Flags,
        scope: Scope,
        effort: Effort,
        seed: int | None,
        keeps_mixtures: bool = False,
        guesses: Floats = NO_ROWS,
        cases: Floats = NO_ROWS,
        is_likeliest: bool = False,
    ) -> Solution:
        """`cells` are rows x variables, with NaN for a blank. With no seed nothing is sampled, and
        `is_sampled` marks the rows that would have been. With `guesses`, shaped as `cells`, a
        measurement gets a plausible filling in place of its mean. `cases` are those of `Rows`."""
        cells = np.ascontiguousarray(cells)
        states, is_blank = encode(self.net, cells)
        shape, count = (len(cells), self.columns[-1]), len(cells)
        # A category with one state is never solved for, and keeps this probability of 1.
        answers = np.ones(shape)
        rows = Rows(states, is_blank, is_wanted & is_blank, answers, guesses, cases, is_likeliest)
        found = Solution(
            rows.answers, np.zeros(shape), np.zeros(count), np.zeros(count), np.zeros(count, bool)
        )
        job = _Job(self, rows, found, scope, effort, np.zeros(self.net.options), keeps_mixtures)
        job.run(cells, seed)
        return found

    def groups(self, rows: Rows) -> tuple[Integers, Groups]:
        """The group of each factor, and the groups."""
        factors = with_ancestors(self.graph, rows.is_wanted | ~rows.is_blank)
        group_of = group_factors(self.graph, rows.is_blank, factors)
        return group_of, list_groups(self.net, self.graph, rows, group_of)


@attrs.frozen
class _Job:
    """A blank stops being wanted once it has its answer."""

    engine: Engine
    rows: Rows
    found: Solution
    scope: Scope
    effort: Effort
    scratch: Floats
    keeps_mixtures: bool

    def run(self, cells: Floats, seed: int | None) -> None:
        rows, logs, is_whole_row = self.rows, self.found.logs, self.scope is Scope.LIKELIHOOD
        group_of, groups = self.engine.groups(rows)
        self.found.group_of = group_of
        is_needed = is_chosen = groups.is_wanted | is_whole_row
        if is_whole_row or (self.scope is Scope.CHECKED and self.engine.has_zeros):
            is_chosen, is_whole = is_needed | groups.has_zeros, (group_of < 0) & ~rows.is_blank
            logs += known_logs(self.engine.net, cells, rows.states, is_whole, self.scratch)
        self.solve_exactly(rows, groups, is_chosen, np.arange(len(logs)), 1)
        is_left = is_needed & np.isnan(groups.logs)
        if not is_left.any():
            return
        if not (is_whole_row or len(rows.cases)):
            rows.is_wanted[:] &= is_left[group_of]
            self.retry_apart()
            groups = self.engine.groups(rows)[1]
            is_left = groups.is_wanted
        left = np.flatnonzero(is_left & (logs[groups.rows] > -np.inf))
        self.found.is_sampled[groups.rows[left]] = True
        if seed is not None:
            self.sample(groups, left, seed)

    def solve_exactly(
        self, rows: Rows, groups: Groups, is_chosen: Flags, origins: Integers, share: float
    ) -> None:
        """With a share of the limits. `origins` are the job's own rows that `rows` stand for."""
        net, graph, scratch = self.engine.net, self.engine.graph, self.scratch
        has_numbers = is_chosen & groups.has_numbers
        if (is_plain := is_chosen ^ has_numbers).any():
            eliminate(net, graph, rows, groups, is_plain, share * self.effort.cells, scratch)
        if has_numbers.any():
            settings = share * self.effort.evaluations, self.effort.points, scratch
            integrate(net, rows, groups, has_numbers, *settings)
            is_kept = has_numbers & groups.is_wanted & (groups.logs > -np.inf) & self.keeps_mixtures
            for group in np.flatnonzero(is_kept).tolist():
                row, members = groups.rows[group], groups.members_of(group)
                mixture = mixture_of(net, members, rows.states[row], rows.is_blank[row], *settings)
                self.keep(mixture, int(origins[row]), rows.is_wanted[row])
        is_solved = groups.logs == groups.logs
        np.add.at(self.found.logs, origins[groups.rows[is_solved]], groups.logs[is_solved])

    def retry_apart(self) -> None:
        """Blanks with a known descendant need the same factors, and so stay together."""
        rows, nodes = self.rows, self.engine.net.nodes
        informs = with_ancestors(self.engine.graph, ~rows.is_blank)
        tries = np.column_stack([rows.is_wanted & ~informs, (rows.is_wanted & informs).any(axis=1)])
        tries &= (tries.sum(axis=1) > 1)[:, None]
        shares = 2.0 ** -np.ceil(np.log2(np.maximum(1, tries.sum(axis=1) / RETRIES)))
        owner_of = np.repeat(np.arange(len(nodes)), np.diff(self.engine.columns))
        for share in np.unique(shares).tolist():
            all_origins, targets = np.nonzero(tries & (shares == share)[:, None])
            for batch in batches(len(targets), rows.states.shape[1] + len(owner_of)):
                origins, target = all_origins[batch], targets[batch, None]
                is_wanted = np.where(
                    target == len(nodes), informs[origins], target == np.arange(len(nodes))
                )
                is_wanted &= rows.is_wanted[origins]
                known = rows.states[origins], rows.is_blank[origins]
                guesses = rows.guesses[origins] if len(rows.guesses) else rows.guesses
                copies = Rows(*known, is_wanted, rows.answers[origins], guesses, NO_ROWS, False)
                group_of, groups = self.engine.groups(copies)
                self.solve_exactly(copies, groups, groups.is_wanted, origins, share)
                is_solved = is_wanted & ~np.isnan(groups.logs[group_of])
                some, variables = np.nonzero(is_solved)
                rows.is_wanted[origins[some], variables] = False
                some, columns = np.nonzero(is_solved[:, owner_of])
                rows.answers[origins[some], columns] = copies.answers[some, columns]

    def sample(self, groups: Groups, chosen: Integers, seed: int) -> None:
        rows, found, engine = self.rows, self.found, self.engine
        informs = with_ancestors(engine.graph, ~rows.is_blank)
        for group in chosen.tolist():
            row, members = int(groups.rows[group]), groups.members_of(group)
            sampled = sample_group(engine.net, rows, row, members, informs[row], self.effort, seed)
            found.logs[row] += sampled.log
            found.log_errors[row] = np.hypot(found.log_errors[row], sampled.log_error)
            for span in map(engine.span, members[rows.is_wanted[row, members]].tolist()):
                found.answers[row, span], found.errors[row, span] = (
                    sampled.answers[span],
                    sampled.errors[span],
                )
            if self.keeps_mixtures:
                self.keep(sampled.mixture, row, rows.is_wanted[row])

    def keep(self, mixture: Mixture, row: int, is_wanted: Flags) -> None:
        for variable in mixture.blanks[is_wanted[mixture.blanks]].tolist():
            self.found.mixtures[row, variable] = mixture
