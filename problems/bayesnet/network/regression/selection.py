"""A regression that chooses its own blocks of features, and how far to shrink each.

The coefficients of a block have a normal prior, which is tighter for rougher curves. A block joins
if that raises the marginal likelihood by enough, in the quadratic approximation to the likelihood
(Tipping and Faul 2003). The priors' scales follow MacKay's updates.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import attrs
import numpy as np
import scipy

from edakit.arrays import Floats
from problems.bayesnet.network.regression.design import Block, Design, Part

# In nats of evidence. Chance gives a block so much once in 400 times, so straight lines stay so.
COST = 4.0
COST_A_ROW = 0.001  # less would explain under 0.2% of the variance that is left
SCREENED_SHARE = 0.5  # of the cost; a first look ignores what a block shares with the chosen ones
SCREENED_FEATURES = 6  # of each part of a product
ROUNDS = 4  # of steps that may add blocks
MAX_TRIALS = 6  # in one step
MAX_PAIRED_PARENTS = 10
SCALES = np.logspace(-1, 9, 21)  # of a prior, in units of what the data can resolve
MIN_RESOLVED = 0.2  # in those units; a rougher feature would be shrunk to nearly nothing
MARGIN = 10.0  # on the scale that a first look finds, which settles the features of a trial
POOLING = 8.0  # kept blocks share a scale, which counts in each as so many coefficients
FLAT = np.inf
RIDGE = 1e-10  # of a flat prior; it only settles what duplicated or constant parents leave open
# Blocks beyond these limits stay sparse, and only the diagonal of their curvature is used.
MAX_DENSE_CELLS = 30_000_000
MAX_GRAM_CELLS = 4_000_000
MAX_ITERATIONS = 40
TOLERANCE = 0.1  # in standard errors


class Slopes(NamedTuple):
    """A log-likelihood, with its first derivatives and minus its second, as outputs x rows."""

    value: float
    first: Floats
    second: Floats


Likelihood: TypeAlias = Callable[[Floats], Slopes]


@attrs.define(eq=False)
class Effect:
    coefficients: Floats
    """Outputs x the first few features of its block."""
    variances: Floats
    """Of the prior of each of its block's features."""
    is_kept: bool = False
    is_tuned: bool = True
    freedom: float = 0.0
    """The number of its coefficients that the data determines."""

    @property
    def width(self) -> int:
        return int(self.coefficients.shape[1])


@attrs.define(eq=False)
class Regression:
    """With several outputs, only their differences count, as in a softmax."""

    design: Design
    outputs: int = 1
    effects: dict[Block, Effect] = attrs.Factory(dict)
    fitted: Floats = attrs.field(init=False)
    """Outputs x rows."""

    def __attrs_post_init__(self) -> None:
        self.move_to(self.design)

    def move_to(self, design: Design) -> None:
        """Go on with other rows."""
        self.design, self.fitted = design, np.zeros((self.outputs, len(design.given)))
        for block, effect in self.effects.items():
            self.fitted += design.apply(block, effect.coefficients)

    def keep(self, block: Block, variance: float, is_tuned: bool = False) -> None:
        variances = variance * self.design.variances(block)
        zeros = np.zeros((self.outputs, len(variances)))
        self.effects[block] = Effect(zeros, variances, True, is_tuned)

    @property
    def coefficients(self) -> dict[Block, Floats]:
        return {block: effect.coefficients for block, effect in self.effects.items()}

    @property
    def freedom(self) -> float:
        return sum(effect.freedom for effect in self.effects.values())

    @property
    def has_grown(self) -> bool:
        return not all(effect.is_kept for effect in self.effects.values())

    def step(self, likelihood: Likelihood, may_grow: bool, is_quadratic: bool = False) -> bool:
        """Add the blocks that pay, tune the priors, and go to the posterior's mode.

        Returns whether any block was added.
        """
        before, system = set(self.effects), _System(self, likelihood(self.fitted))
        if may_grow:
            system.grow(COST + COST_A_ROW * len(self.design.given))
        # Where a block separates a softmax's states, the curvature vanishes and hides its worth
        # (Hauck and Donner 1977). So there it is judged only before it is first fitted.
        system.tune(spared=set() if is_quadratic else before)
        if is_quadratic and not system.sparse:
            system.accept(system.mode)
        else:
            system.accept(system.descend(likelihood))
        return not before.issuperset(self.effects)


class _System:
    """The normal equations of each output about the present fit, for the dense blocks."""

    def __init__(self, regression: Regression, slopes: Slopes) -> None:
        self.regression, self.slopes = regression, slopes
        self.design, self.effects = regression.design, regression.effects
        self.free_share = max(regression.outputs - 1, 1) / regression.outputs
        self.resolution = slopes.second.sum(axis=1).max()
        self.dense: list[Block] = []
        self.sparse: dict[Block, tuple[Floats, Floats]] = {}
        room = min(
            MAX_DENSE_CELLS / len(slopes.first.T), (MAX_GRAM_CELLS / len(slopes.first)) ** 0.5
        )
        for block, effect in self.effects.items():
            if block and (self.design.is_sparse(block) or effect.width > room):
                self.sparse[block] = self._diagonal(block, effect.width)
                continue
            if not effect.is_kept:
                extra = max(0, self._width(effect.variances) - effect.width)
                effect.coefficients = np.pad(effect.coefficients, [(0, 0), (0, extra)])
            self.dense.append(block)
            room -= effect.width
        features = [self.design.features(b, self.effects[b].width) for b in self.dense]
        self.features = np.vstack(features)
        self.start = np.hstack([self.effects[block].coefficients for block in self.dense])
        self.gram = self._gram(self.features)
        self.moments = slopes.first @ self.features.T + _times(self.gram, self.start)
        self._solve()

    def _gram(self, features: Floats) -> Floats:
        rooted = (features * roots for roots in np.sqrt(self.slopes.second))
        return np.array([each @ each.T for each in rooted])

    def _width(self, variances: Floats) -> int:
        return max(1, int((variances * self.resolution > MIN_RESOLVED).sum()))

    def _spans(self, blocks: list[Block]) -> dict[Block, slice]:
        ends = np.cumsum([0, *(self.effects[block].width for block in blocks)]).tolist()
        return dict(zip(blocks, map(slice, ends, ends[1:]), strict=True))

    def _precisions(self, block: Block) -> Floats:
        effect = self.effects[block]
        precisions = 1 / effect.variances[: effect.width]
        return np.asarray(precisions + RIDGE * self.resolution * (block != ()))

    def _solve(self) -> None:
        self.precisions = np.concatenate([self._precisions(block) for block in self.dense])
        factors = np.linalg.cholesky(self.gram + np.diag(self.precisions))
        self.roots = np.array([scipy.linalg.lapack.dtrtri(each.T)[0].T for each in factors])
        """Of the posterior's covariance, which is `roots.mT @ roots`."""
        self.mode = _times(self.roots.mT, _times(self.roots, self.moments))

    def _diagonal(self, block: Block, width: int | None = None) -> tuple[Floats, Floats]:
        """Outputs x features: the likelihood's slopes, and its curvatures or a little more."""
        hats, table = self.design.hats(block).T, self.design.table(block)[:, :width].T
        first, second = hats @ self.slopes.first.T, hats @ self.slopes.second.T
        return (table @ first).T, (table**2 @ second.clip(0)).T

    def grow(self, cost: float) -> None:
        least = SCREENED_SHARE * cost
        found = [each for each in self._screened(least) if each[0] > least]
        trials = sorted(found, reverse=True)[:MAX_TRIALS]
        # The simpler blocks go first, or a curved product would take their place.
        trials.sort(key=lambda each: (len(each[2]), any(part.is_curved for part in each[2])))
        for gain, scale, block in trials:
            if not self.design.is_sparse(block):
                self._try(block, scale, cost)
            elif gain > cost:
                self.sparse[block] = self._diagonal(block)
                zeros = np.zeros_like(self.sparse[block][0])
                self.effects[block] = Effect(zeros, scale * self.design.variances(block))

    def _screened(self, least: float) -> Iterator[tuple[float, float, Block]]:
        """About what each block that is not yet chosen would gain, and under which scale."""
        design = self.design
        lines = {part.parent: part for (part,) in design.lines}
        fullest = {at: Part(at, design.parents[at].curves is not None) for at in lines}
        for part in fullest.values():
            if (part,) not in self.effects:
                yield *self._evidence(*self._diagonal((part,)), design.variances((part,))), (part,)

        strengths = {parent: 0.0 for parent, part in lines.items() if not design.is_sparse((part,))}
        for block, span in self._spans(self.dense).items():
            for part in block:
                strengths[part.parent] += float(np.sum(self.mode[:, span] ** 2))
        paired = sorted(sorted(strengths, key=lambda each: -strengths[each])[:MAX_PAIRED_PARENTS])
        if len(paired) < 2:
            return
        for parts in lines, fullest:
            own = [design.features((parts[parent],), SCREENED_FEATURES) for parent in paired]
            ends, features = np.cumsum([0, *map(len, own)]), np.vstack(own, dtype="f4")
            spans, squares = dict(zip(paired, map(slice, ends, ends[1:]), strict=True)), features**2
            first = _products(features, self.slopes.first, features)
            second = _products(squares, self.slopes.second, squares)
            variances = np.hstack(
                [design.variances((parts[p],))[:SCREENED_FEATURES] for p in paired]
            )
            # No block gains more than its features would, each under its own best prior.
            ratios = (first**2 / second.clip(RIDGE)).clip(1)
            most = (ratios - 1 - np.log(ratios)).sum(axis=0) / 2
            most = np.add.reduceat(np.add.reduceat(most, ends[:-1]), ends[:-1], axis=1)
            for one, other in np.take(paired, np.argwhere(np.triu(most, 1) > least)).tolist():
                block, cells = (parts[one], parts[other]), (..., spans[one], spans[other])
                is_new = parts is lines or block != (lines[one], lines[other])
                if is_new and block not in self.effects:
                    products = np.outer(variances[spans[one]], variances[spans[other]])
                    yield *self._evidence(first[cells], second[cells], products), block

    def _evidence(
        self, slopes: Floats, curvatures: Floats, variances: Floats | float
    ) -> tuple[float, float]:
        """The most that uncorrelated features add to the log evidence, and the scale for that."""
        curvatures, squares = (curvatures * variances).ravel(), (slopes**2 * variances).ravel()
        scales = SCALES[:, None] / max(curvatures.max(), RIDGE * self.resolution, RIDGE)
        gains = (squares / (1 / scales + curvatures) - np.log1p(scales * curvatures)).sum(axis=1)
        return gains.max() / 2 * self.free_share, scales[gains.argmax(), 0]

    def _try(self, block: Block, screened_scale: float, cost: float) -> None:
        variances = self.design.variances(block)
        features = self.design.features(block, self._width(MARGIN * screened_scale * variances))
        cross, own = _products(features, self.slopes.second, self.features), self._gram(features)
        slopes = self.slopes.first @ features.T
        shared = cross @ self.roots.mT
        novel, left = own - shared @ shared.mT, slopes - _times(cross, self.mode - self.start)
        spreads = np.sqrt(variances[: len(features)])
        curvatures, axes = np.linalg.eigh(novel * np.outer(spreads, spreads))
        is_real = curvatures > 10 * RIDGE * self.resolution  # the rest is rounding error
        along = _times(axes.mT, left * spreads) * is_real
        gain, scale = self._evidence(along, curvatures * is_real, 1.0)
        if gain > cost:
            width = min(self._width(scale * variances), len(features))
            slopes, cross, own = slopes[:, :width], cross[:, :width], own[:, :width, :width]
            self.effects[block] = Effect(np.zeros(slopes.shape), scale * variances)
            self.dense.append(block)
            self.features = np.vstack([self.features, features[:width]])
            self.gram = np.block([[self.gram, cross.mT], [cross, own]])
            self.moments = np.hstack([self.moments, slopes + _times(cross, self.start)])
            self.start = np.hstack([self.start, np.zeros(slopes.shape)])
            self._solve()

    def tune(self, spared: set[Block]) -> None:
        """One of MacKay's updates. A block goes if the others have come to do its work."""
        while self._drop_weakest(spared):
            self._solve()
        squares, spreads = {}, (self.roots**2).sum(axis=1)
        posteriors = {
            b: (self.mode[:, at], spreads[:, at]) for b, at in self._spans(self.dense).items()
        }
        for block, (first, second) in self.sparse.items():
            spread = 1 / (second + self._precisions(block))
            posteriors[block] = (first + second * self.effects[block].coefficients) * spread, spread
        for block, (mode, spread) in posteriors.items():
            determined = (1 - spread * self._precisions(block)).clip(0).sum()
            self.effects[block].freedom = float(determined) * self.free_share
            if (effect := self.effects[block]).is_tuned:  # in units of its first variance
                ratios = effect.variances[0] / effect.variances[: effect.width]
                squares[block] = float((mode**2 * ratios).sum())
        tuned = {block: effect for block, effect in self.effects.items() if effect.is_tuned}
        kept = [block for block, effect in tuned.items() if effect.is_kept]
        common = (sum(squares[b] for b in kept) + 0.1) / (sum(tuned[b].freedom for b in kept) + 1)
        for block, effect in tuned.items():
            pooling, usual = (POOLING, common) if effect.is_kept else (0.01, effect.variances[0])
            variance = (squares[block] + pooling * usual) / (effect.freedom + pooling)
            effect.variances = effect.variances * (variance / effect.variances[0])
        if tuned:
            self._solve()

    def _drop_weakest(self, spared: set[Block]) -> bool:
        def gain(span: slice) -> float:  # by Savage and Dickey's ratio
            units = np.sqrt(self.precisions[span])
            roots, mode = self.roots[..., span] * units, (self.mode[:, span] * units)[..., None]
            covariance = roots.mT @ roots
            squares = (mode * np.linalg.solve(covariance, mode)).sum()
            return float(squares + np.linalg.slogdet(covariance)[1].sum()) / 2 * self.free_share

        spans = self._spans(self.dense)
        doubted = (block for block in spans.keys() - spared if not self.effects[block].is_kept)
        gains = [(gain(spans[block]), block) for block in doubted]
        if not gains or min(gains)[0] > COST / 2:
            return False
        _, block = min(gains)
        rest = np.delete(np.arange(len(self.precisions)), spans[block])
        self.gram = self.gram[:, rest][:, :, rest]
        self.moments, self.start = self.moments[:, rest], self.start[:, rest]
        self.features = self.features[rest]
        self.dense.remove(block)
        del self.effects[block]
        return True

    def _fitted(self, point: Floats) -> Floats:
        total = point[:, : len(self.features)] @ self.features
        spans = self._spans([*self.dense, *self.sparse])
        for block in self.sparse:
            total += self.design.apply(block, point[:, spans[block]])
        return total

    def accept(self, point: Floats) -> None:
        self.regression.fitted = self._fitted(point)
        for block, span in self._spans([*self.dense, *self.sparse]).items():
            self.effects[block].coefficients = point[:, span]

    def descend(self, likelihood: Likelihood) -> Floats:
        """The mode by L-BFGS, in coordinates in which the posterior is about round."""
        design, width = self.design, len(self.precisions)
        start = np.hstack([self.start, *(self.effects[each].coefficients for each in self.sparse)])
        precisions = np.concatenate([self.precisions, *map(self._precisions, self.sparse)])
        curvatures = np.hstack([start[:, :0], *(second for _, second in self.sparse.values())])
        units = (curvatures + precisions[width:]) ** -0.5
        tables = {each: design.table(each)[:, : self.effects[each].width] for each in self.sparse}

        def scaled(vectors: Floats, roots: Floats) -> Floats:
            return np.hstack([_times(roots, vectors[:, :width]), units * vectors[:, width:]])

        def loss(step: Floats) -> tuple[float, Floats]:
            point = start + scaled(step.reshape(start.shape), self.roots.mT)
            value, first, _ = likelihood(self._fitted(point))
            sparse = (first @ design.hats(block) @ table for block, table in tables.items())
            slopes = np.hstack([first @ self.features.T, *sparse])
            gradient = scaled(precisions * point - slopes, self.roots)
            return (precisions * point**2).sum() / 2 - value, gradient.ravel()

        options = {"maxiter": MAX_ITERATIONS, "gtol": TOLERANCE, "ftol": 1e-12}
        found = scipy.optimize.minimize(
            loss, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options
        )
        return np.asarray(start + scaled(found.x.reshape(start.shape), self.roots.mT))


def _products(one: Any, weights: Floats, other: Any) -> Floats:
    """Outputs x features x features: weighted sums over the rows, in the features' precision."""
    return np.array([(one * each) @ other.T for each in weights.astype(one.dtype)], np.float64)


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray((matrices @ vectors[..., None])[..., 0])
