"""What the edges that a learned graph dropped would add to the answer about an intervention.

Two linear models regress each variable on all that come before it: one as the data has it, and one
as the network predicts it. What they differ by is added to the network's own answer.
"""

import math
from collections.abc import Callable, Collection, Mapping
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, TypeAlias

import attrs
import numpy as np
import scipy

from edakit.arrays import Floats, Integers
from edakit.dag import topological_order
from problems.bayesnet.inference.answers import Answer, Chances, Estimate, Joint, chances
from problems.bayesnet.inference.shapes import Stretched
from problems.bayesnet.inference.skip_rules import skipped_cells
from problems.bayesnet.network.distributions import Measurement
from problems.bayesnet.network.equivalence import reached
from problems.bayesnet.network.findings import GivenConstraints
from problems.bayesnet.network.findings.moments import Moments, line_owners, lines_of
from problems.bayesnet.network.model import NetworkModel
from problems.bayesnet.network.probabilities import Parents

Move: TypeAlias = Callable[[Floats, np.random.Generator], Floats]
RAKING_ROUNDS = 30


@attrs.frozen(eq=False, slots=False)
class DroppedEdges:
    network: NetworkModel
    moments: Moments
    known: Mapping[int, float]
    treated: Mapping[int, float]

    def restored(
        self, answers: Mapping[int, Answer], graph: Parents, effect: int | None = None
    ) -> dict[int, Answer]:
        """The answers of this graph, corrected. `effect` is taken to follow what is set."""
        gaps = self._gaps(graph, effect)
        return {at: self._moved(answer, at, gaps) for at, answer in answers.items()}

    def moves(self, answers: Mapping[int, Answer], fixed: Collection[int]) -> dict[int, Move]:
        """For each variable but the fixed, what brings its draws to its corrected answer.

        Its children are drawn afterwards, so it makes up only for what its parents' moves leave.
        """
        order = self._order(self.network.parents, self._stages(self.network.parents))
        gaps = self._gaps(self.network.parents) * ~np.isin(self._owners, list(fixed))
        root, owners = np.linalg.cholesky(self._modelled[np.ix_(order, order)]), self._owners[order]
        gaps[order] = root * (owners[:, None] == owners) @ np.linalg.solve(root, gaps[order])
        return {
            at: partial(_carried, self._moved(after, at, -gaps), after, self.network, at)
            for at, after in answers.items()
            if at not in fixed and gaps[self._owners == at].any()
        }

    def unordered(self, target: int) -> list[int]:
        """The set variables that neither edges nor constraints put before or after the target."""
        if target in self.known or target in self.treated:
            return []
        graph = self.network.parents
        later = reached(self._links(graph), [target]).keys() | self._forbidden_parents(target)
        return [
            at for at in self.treated if at not in later and target not in self._after(graph, at)
        ]

    @cached_property
    def _constraints(self) -> GivenConstraints:
        return (self.network.findings and self.network.findings.constraints) or GivenConstraints()

    @cached_property
    def _later_tiers(self) -> dict[int, list[int]]:
        """For each variable in a tier, those of the next."""
        tiers = [list(map(self.network.index, tier)) for tier in self._constraints.tiers]
        if len(named := list(filter(None, tiers))) == 1:
            rest = [at for at in range(len(self.network.names)) if at not in named[0]]
            named = [*named, rest] if tiers[0] else [rest, *named]
        return {at: later for tier, later in pairwise(named) for at in tier}

    @cached_property
    def _forbidden(self) -> set[tuple[int, int]]:
        index = self.network.index
        return {(index(parent), index(child)) for parent, child in self._constraints.forbidden}

    def _forbidden_parents(self, child: int) -> set[int]:
        return {parent for parent, other in self._forbidden if other == child}

    def _links(self, graph: Parents) -> list[list[int]]:
        links = [list(self._later_tiers.get(at, ())) for at in range(len(graph))]
        for child, family in enumerate(graph):
            for parent in family:
                links[parent].append(child)
        return links

    def _after(self, graph: Parents, variable: int, *effects: int) -> Collection[int]:
        """What edges, tiers or a ban on the opposite edge put after a variable."""
        links, before = self._links(graph), reached(graph, [variable])
        banned = (
            at for at in self._forbidden_parents(variable) if (variable, at) not in self._forbidden
        )
        links[variable] += [*banned, *effects]
        links = [[at for at in own if at not in before] for own in links]
        return reached(links, [variable]).keys() - {variable}

    def _stages(self, graph: Parents, effect: int | None = None) -> Integers:
        """How many set variables come before each variable."""
        stages = np.zeros(len(graph), np.int64)
        for at in self.treated:
            effects = [effect] if effect is not None and at in self.unordered(effect) else []
            stages[list(self._after(graph, at, *effects))] += 1
        return stages

    def _order(self, graph: Parents, stages: Integers) -> Integers:
        """Of the lines. What is set comes as late as it can, so all else is adjusted for."""
        order = sorted(topological_order(graph), key=lambda at: (stages[at], at in self.treated))
        return np.argsort(np.argsort(order)[self._owners], kind="stable")

    @cached_property
    def _owners(self) -> Integers:
        return line_owners(self.network)

    @cached_property
    def _covariance(self) -> Floats:
        """With one more row's worth of noise, which settles what the data leaves open."""
        variances, axes = np.linalg.eigh(self.moments.lines)
        return np.asarray((axes * (variances.clip(0) + 1 / self.moments.rows)) @ axes.T)

    @cached_property
    def _modelled(self) -> Floats:
        """The lines' covariances in the network's linear model."""
        order = self._order(self.network.parents, self._stages(self.network.parents))
        pairs, owners = np.ix_(order, order), self._owners[order]
        covariance, residuals = self._covariance[pairs], self.moments.residuals[pairs]
        root, is_own = np.linalg.cholesky(covariance), owners[:, None] == owners
        is_earlier = np.tri(len(order), dtype=np.bool_) & ~is_own
        missed = scipy.linalg.solve_triangular(root, residuals.T, lower=True).T * is_earlier
        for line in np.flatnonzero(np.isin(owners, [child for _, child in self._forbidden])):
            free = is_earlier[line] & ~np.isin(owners, list(self._forbidden_parents(owners[line])))
            slopes = np.linalg.solve(covariance[np.ix_(free, free)], residuals[line, free])
            missed[line] = slopes @ root[free]
        noise = root * is_own
        paths = np.empty_like(root)
        paths[order] = np.linalg.solve((noise + missed).T, root.T).T
        return np.asarray(paths @ (noise @ noise.T + missed @ missed.T * is_own) @ paths.T)

    @cached_property
    def _values(self) -> Floats:
        """The lines of what is known or set, centred and scaled."""
        values = np.full(len(self._owners), np.nan)
        for at, cell in {**self.known, **self.treated}.items():
            values[self._owners == at] = lines_of(self.network, at, np.array([cell]))[0]
        return np.asarray(np.nan_to_num((values - self.moments.means) / self.moments.scales))

    def _response(self, covariance: Floats, order: Integers) -> Floats:
        """Each line's mean after the intervention and given the evidence, in a linear model."""
        root = np.empty_like(covariance)  # how each line moves with each one's own noise
        root[np.ix_(order, order)] = np.linalg.cholesky(covariance[np.ix_(order, order)])
        fixed = np.flatnonzero(np.isin(self._owners, list(self.treated)))
        slopes = root[:, fixed] @ np.linalg.inv(root[np.ix_(fixed, fixed)])
        means, left = slopes @ self._values[fixed], root - slopes @ root[fixed]
        seen = np.isin(self._owners, list(self.known))
        cross = left @ left[seen].T
        return np.asarray(
            means + cross @ np.linalg.solve(cross[seen], (self._values - means)[seen])
        )

    def _gaps(self, graph: Parents, effect: int | None = None) -> Floats:
        """What each line's mean lacks. It is 0 for those that the intervention cannot change."""
        stages = self._stages(graph, effect)
        order = self._order(graph, stages)
        gaps = self._response(self._covariance, order) - self._response(self._modelled, order)
        is_moved = (stages > 0) | stages[list(self.known)].any()
        is_moved[[*self.known, *self.treated]] = False
        return np.asarray(gaps * is_moved[self._owners])

    def _moved(self, answer: Answer, target: int, gaps: Floats) -> Answer:
        """Among those who are asked. Probabilities stay probabilities, and numbers in bounds."""
        own = self._owners == target
        if not (gaps := (gaps * self.moments.scales)[own]).any():
            return answer
        if target in skipped_cells(self.network):
            gaps = gaps[:-1] / max(1 - self.moments.means[own][-1], 1 / self.moments.rows)
        if isinstance(answer, Chances):
            shares = np.array(list(answer.values()))
            asked = shares[: len(gaps) + 1]
            if total := asked.sum():
                asked[:] = (asked / total + [-gaps.sum(), *gaps]).clip(0)
                asked *= total / asked.sum()
            moved = chances(list(answer), shares.tolist(), answer.error)
            moved.outside = answer.outside
            return moved
        return _with_mean(answer, answer.mean + gaps[0], self.network.distributions[target])


def _with_mean(answer: Estimate, mean: float, own: Measurement) -> Estimate:
    """Stretched from a bound, so that none is passed and a spike there stays; or else shifted."""
    spikes = [value for value in own.specials if math.isfinite(value)]
    low, high = min([own.floor, *spikes]), max([own.ceiling, *spikes])
    mean = float(np.clip(mean, low, high))
    bounds = (low, high) if mean < answer.mean else (high, low)
    bound = next((end for end in bounds if math.isfinite(end) and end != answer.mean), None)
    if bound is None:
        shape = Stretched(answer._shape, answer.mean, mean, 1.0)
    else:
        shape = Stretched(
            answer._shape, bound, bound, max((mean - bound) / (answer.mean - bound), 1e-9)
        )
    return attrs.evolve(answer, mean=mean, sd=answer.sd * shape.factor, shape=shape)


def _carried(
    before: Any, after: Any, network: NetworkModel, at: int, cells: Floats, rng: np.random.Generator
) -> Floats:
    """Draws that follow one answer, changed as little as they can be to follow another."""
    if isinstance(after, Estimate):
        shape: Any = _with_mean(before, after.mean, network.distributions[at])._shape
        return np.where(np.isfinite(cells), shape.carry(cells), cells)
    old, new = (np.array(list(each.values())) for each in (before, after))
    if not (lacks := (new - old).clip(0)).any():
        return cells
    codes = cells.astype(np.int64)
    stays = rng.random(len(cells)) * old[codes] <= new[codes]
    return np.where(stays, cells, rng.choice(len(new), len(cells), p=lacks / lacks.sum()))


def rake(joint: Joint, answers: Mapping[int, Answer], network: NetworkModel) -> None:
    """Make a joint answer agree with the corrected answer about each of its variables."""
    margins = [list(each.values()) for each in answers.values() if isinstance(each, Chances)]
    shares = np.reshape(list(joint.values()), list(map(len, margins)))
    for axis in list(range(shares.ndim)) * RAKING_ROUNDS:
        own = np.moveaxis(shares, axis, -1)
        own *= margins[axis] / own.reshape(-1, own.shape[-1]).sum(axis=0).clip(1e-300)
    joint.update(zip(joint, (shares.ravel() / shares.sum()).tolist(), strict=True))
    for at, answer in answers.items():
        if isinstance(answer, Estimate) and not math.isnan(answer.mean):
            found = {key: own[network.names[at]] for key, own in joint.estimates.items()}
            asked = np.array([joint[key] * (1 - own.not_applicable) for key, own in found.items()])
            means = np.nan_to_num([own.mean for own in found.values()])
            gap = answer.mean - asked @ means / asked.sum()
            for key, each in found.items():
                moved = _with_mean(each, each.mean + gap, network.distributions[at])
                joint.estimates[key][network.names[at]] = moved
