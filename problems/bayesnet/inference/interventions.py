"""What if a variable is set: the answer, and its range over the directions that are open."""

import math
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import attrs
import numpy as np

from edakit.arrays import Floats
from problems.bayesnet.data.table import Table
from problems.bayesnet.inference.answers import Answer, AnswerWarning, Chances
from problems.bayesnet.inference.asking import Asker, ImpossibleEvidence
from problems.bayesnet.inference.dropped_edges import DroppedEdges, Move
from problems.bayesnet.inference.engine.solving import FOR_A_ROW, Engine, Scope
from problems.bayesnet.inference.orientations import arcs_of, orientations
from problems.bayesnet.network.distributions import (
    Measurement,
    ProbabilityTable,
    Softmax,
)
from problems.bayesnet.network.distributions.table import states_of
from problems.bayesnet.network.equivalence import Arc, reached
from problems.bayesnet.network.fitting import FittedDistributions
from problems.bayesnet.network.probabilities import CELLS_AT_ONCE, Parents
from problems.sheets import listed

MAX_ORIENTATIONS = 200
MAX_SAMPLED_ORIENTATIONS = 12
SAMPLED_EFFORT = 0.25  # of that for the answer itself
SIMULATED_ROWS = 20_000
MAX_SIMULATED_CELLS = 20_000_000
MAX_TABLE_CELLS = 1_000_000
MAX_EXACT_ROWS = 5000  # of a table
NOISE = 4.0  # standard errors: a smaller difference between two answers is not taken as one
EDGES_ALONE = (
    "the answer follows the learned edges alone, which miss weak effects and confounders: use "
    "`effect` (edakit effect) for the size of an effect. The network has no covariances, as "
    "happens if its table was too wide for its rows, or an older edakit saved it"
)


def intervene(
    asker: Asker, known: Mapping[int, float], treated: Mapping[int, float], targets: Sequence[int]
) -> dict[int, Answer]:
    network = asker.network
    for variable in known.keys() & treated.keys():
        raise ValueError(f"{network.names[variable]!r} is both given and set: choose one")
    intervention = _Intervention(asker, {**known, **treated}, tuple(treated), targets)
    families = intervention.families(network.parents)
    answers = intervention.ask(families, asker.effort)
    if network.findings is None:
        return answers
    dropped = network.moments and DroppedEdges(network, network.moments, known, treated)
    if network.findings.is_learned and not dropped:
        warnings.warn(EDGES_ALONE, AnswerWarning, stacklevel=4)
    alone, answers = answers, dropped.restored(answers, network.parents) if dropped else answers

    directions = zip(network.arcs, network.arc_details, strict=True)
    sure = {arc for arc, edge in directions if edge.direction in ("supported", "imposed")}
    others: list[_Other] = []
    seen, sampled = {families}, 0
    for graph in islice(orientations(network.parents, sure, treated, targets), MAX_ORIENTATIONS):
        if (families := intervention.families(graph)) in seen or not intervention.can_hold(
            families
        ):
            continue
        seen.add(families)
        try:
            own = intervention.ask(families, asker.effort * SAMPLED_EFFORT)
        except ImpossibleEvidence:
            continue
        turned = set(network.arcs) - set(arcs_of(graph))
        own = dropped.restored(own, graph) if dropped else own
        others.append(_Other(own, turned, intervention.noise(families)))
        sampled += bool(others[-1].noise or any(answer.error for answer in own.values()))
        if sampled == MAX_SAMPLED_ORIENTATIONS:
            break
    for target, answer in answers.items():
        unjoined = []
        if dropped and (unordered := dropped.unordered(target)):
            own = dropped.restored({target: alone[target]}, network.parents, effect=target)
            unjoined.append(_Other(own, {(target, variable) for variable in unordered}, 0.0))
        turned = _add_range(answer, target, others + unjoined)
        nearest = sorted(turned, key=lambda arc: (treated.keys().isdisjoint(arc), arc))
        answer.open_edges = tuple(
            (network.names[one], network.names[other]) for one, other in nearest
        )
    _warn({network.names[target]: answer for target, answer in answers.items() if answer.range})
    return answers


class World(NamedTuple):
    """What a question about several variables is put to."""

    asker: Asker
    known: Mapping[int, float]
    corrected: Mapping[int, Answer] = {}
    """In a learned network, each target's answer once the dropped edges are made up for."""
    moves: Mapping[int, Move] = {}


def intervened(
    asker: Asker, known: Mapping[int, float], treated: Mapping[int, float], targets: Sequence[int]
) -> World:
    answers, own, network = intervene(asker, known, treated, targets), asker.engine, asker.network
    parents = [() if at in treated else family for at, family in enumerate(own.parents)]
    distributions = [None if at in treated else each for at, each in enumerate(own.distributions)]
    asker = attrs.evolve(asker, engine=Engine.of(own.sizes, parents, distributions))
    if not network.moments:
        return World(asker, {**known, **treated})
    dropped = DroppedEdges(network, network.moments, known, treated)
    moves = dropped.moves(answers, fixed=reached(parents, [*known, *asker.readings]))
    return World(asker, {**known, **treated}, {at: answers[at] for at in targets}, moves)


@attrs.frozen
class _Other:
    """The answers in another orientation."""

    answers: dict[int, Answer]
    turned: set[Arc]
    noise: float
    """From distributions that were fitted to a simulation, in standard deviations."""


@attrs.frozen(eq=False, slots=False)
class _Intervention:
    asker: Asker
    known: Mapping[int, float]
    treated: Sequence[int]
    targets: Sequence[int]
    _turned: dict[tuple[int, tuple[int, ...]], tuple[Any, bool]] = attrs.field(factory=dict)

    def families(self, graph: Parents) -> tuple[tuple[int, ...] | None, ...]:
        """Each variable's parents, or None if its distribution has no bearing on the answer."""
        cut = [() if child in self.treated else family for child, family in enumerate(graph)]
        concerned = [*self.known, *self.targets, *self.asker.readings]
        needed = reached(cut, concerned).keys() - set(self.treated)
        return tuple(
            None if child not in needed else own if set(own) == set(family) else family
            for child, (family, own) in enumerate(zip(cut, self.asker.network.parents, strict=True))
        )

    def can_hold(self, families: Sequence[tuple[int, ...] | None]) -> bool:
        sizes = self.asker.network.sizes
        return all(
            math.prod(sizes[member] for member in (child, *family)) <= MAX_TABLE_CELLS
            for child, family in self._changed(families)
        )

    def noise(self, families: Sequence[tuple[int, ...] | None]) -> float:
        is_simulated = any(self._turned[changed][1] for changed in self._changed(families))
        return self._simulation.rows**-0.5 if is_simulated else 0.0

    def ask(self, families: Sequence[tuple[int, ...] | None], effort: float) -> dict[int, Answer]:
        network, distributions = self.asker.network, list[Any]()
        for changed in self._changed(families):
            if changed not in self._turned:
                self._turned[changed] = self._conditional(*changed)
        for child, family in enumerate(families):
            if family is None:
                distributions.append(None)
            elif family == network.parents[child]:
                distributions.append(network.distributions[child])
            else:
                distributions.append(self._turned[child, family][0])
        engine = Engine.of(network.sizes, [family or () for family in families], distributions)
        return attrs.evolve(self.asker, engine=engine, effort=effort).ask(self.known, self.targets)

    def _changed(
        self, families: Sequence[tuple[int, ...] | None]
    ) -> list[tuple[int, tuple[int, ...]]]:
        own = self.asker.network.parents
        return [
            (child, new)
            for child, new in enumerate(families)
            if new is not None and new != own[child]
        ]

    def _conditional(self, child: int, family: tuple[int, ...]) -> tuple[Any, bool]:
        """A variable given other parents, as the network has it; and whether it is simulated."""
        network = self.asker.network
        if (table := self._exact_table(child, family)) is not None:
            return ProbabilityTable(table, tuple(network.sizes[parent] for parent in family)), False
        graph = tuple(family if variable == child else () for variable in range(len(network.names)))
        is_flexible = bool(self._simulation.ordered) or any(map(_is_shaped, network.distributions))
        return FittedDistributions(self._simulation, graph, is_flexible, 1.0)[child], True

    def _exact_table(self, child: int, family: tuple[int, ...]) -> Floats | None:
        network, engine = self.asker.network, self.asker.engine
        sizes = [network.sizes[parent] for parent in family]
        rows, most = math.prod(sizes), min(MAX_EXACT_ROWS, CELLS_AT_ONCE // engine.columns[-1])
        if not (network.sizes[child] and 0 < rows <= most):
            return None
        # The last row knows nothing, and stands in for parents that never occur together.
        cells = np.full((rows + 1, len(network.names)), np.nan)
        cells[:-1, list(family)] = states_of(np.arange(rows), sizes)
        is_wanted = np.tile(np.arange(len(network.names)) == child, (len(cells), 1))
        effort = FOR_A_ROW._replace(cells=FOR_A_ROW.cells / len(cells) ** 0.5)
        found = engine.solve(cells, is_wanted, Scope.WANTED, effort, seed=None)
        table = found.answers[:, engine.span(child)]
        table[found.logs == -np.inf] = table[-1]
        return None if found.is_sampled.any() else table[:-1]

    @cached_property
    def _simulation(self) -> Table:
        network = self.asker.network
        rows = min(SIMULATED_ROWS, MAX_SIMULATED_CELLS // len(network.names))
        axes = self.asker.engine.net.axes
        ordered = {
            at
            for at in axes["parent"][axes["slot"] >= len(network.sizes)].tolist()
            if network.sizes[at]
        }
        return attrs.evolve(network.sample(rows, self.asker.seed), ordered=ordered)


def _is_shaped(own: Any) -> bool:
    if isinstance(own, Softmax):
        return not all(term.is_straight for term in own.log_odds.terms)
    return isinstance(own, Measurement) and not own.is_linear_gaussian


def _figures(answer: Answer) -> tuple[Floats, Floats]:
    """The probabilities or the mean, and the standard deviation of what they average."""
    if isinstance(answer, Chances):
        shares = np.array(list(answer.values()))
        return shares, np.sqrt(abs(shares * (1 - shares)))
    return np.array([answer.mean]), np.array([answer.sd])


def _add_range(answer: Answer, target: int, others: Sequence[_Other]) -> set[Arc]:
    """Returns the arcs that were turned in the orientations that answer differently."""
    own, spread = _figures(answer)
    low, high, turned = own, own, set[Arc]()
    for other in others:
        figures = _figures(other.answers[target])[0]
        error = math.hypot(answer.error, other.answers[target].error)
        # Files give probabilities to about seven digits.
        if (
            abs(figures - own)
            > NOISE * (error + other.noise * spread) + 1e-6 * spread + 1e-12 * abs(own)
        ).any():
            low, high, turned = (
                np.minimum(low, figures),
                np.maximum(high, figures),
                turned | other.turned,
            )
    ends = list(zip(low.tolist(), high.tolist(), strict=True))
    if turned and isinstance(answer, Chances):
        answer.range = dict(zip(answer, ends, strict=True))
    elif turned and not isinstance(answer, Chances):
        answer.range = ends[0]
    return turned


def _warn(answers: Mapping[str, Answer]) -> None:
    if not answers:
        return
    name, first = next(iter(answers.items()))
    ranges = first.range if isinstance(first.range, dict) else {None: first.range or (0, 0)}
    label, (low, high) = max(
        ranges.items(), key=lambda item: (round(item[1][1] - item[1][0], 9), -item[1][0])
    )
    figure = (
        f"the mean of {name!r}" if label is None else f"the probability that {name!r} is {label!r}"
    )
    edges = listed([f"{parent} -- {child}" for parent, child in first.open_edges], 4)
    more = f"; {len(answers) - 1:,} more of the answers have a range" * (len(answers) > 1)
    warnings.warn(
        f"the answer depends on directions that the data leaves open ({edges}): "
        f"{figure} ranges from {low:.4g} to {high:.4g}{more}",
        AnswerWarning,
        stacklevel=5,
    )
