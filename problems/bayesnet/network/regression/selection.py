"""A regression that chooses its own blocks of features, and how far to shrink each.

The coefficients of a block have a normal prior, which is tighter for rougher curves. A block joins
if that raises the marginal likelihood by enough, in the quadratic approximation to the loss
(Tipping and Faul 2003). The priors' scales follow MacKay's updates.
"""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple, TypeAlias

import attrs
import numpy as np
import scipy

from edakit.arrays import Floats
from problems.bayesnet.network.regression.design import Block, Design, Part

# In nats of evidence. Chance gives a block 4.5 once in 700 times, so straight relations stay so.
FIRST_COST = 4.5
LATER_COST = 2.0
SCREENED_SHARE = 0.5  # of the cost; a first look ignores what a block shares with the chosen ones
SCREENED_FEATURES = 6  # of each part of a product
MAX_TRIALS = 8  # in one step
MAX_PAIRED_PARENTS = 10
SCALES = np.logspace(-1, 9, 21)  # of a prior, in units of what the data can resolve
TUNINGS = 2  # in one step
POOLING = 8.0  # kept blocks share a scale, which counts in each as so many coefficients
RIDGE = 1e-10  # of a flat prior; it only settles what duplicated or constant parents leave open
# Blocks beyond these limits stay sparse, and only the diagonal of their curvature is used.
MAX_DENSE_CELLS = 30_000_000
MAX_GRAM_CELLS = 4_000_000
MAX_ITERATIONS = 40
TOLERANCE = 0.01  # in nats
FLAT = np.inf


class Slopes(NamedTuple):
    """A log-likelihood, with its first derivatives and minus its second, as outputs x rows."""

    value: float
    first: Floats
    second: Floats


Likelihood: TypeAlias = Callable[[Floats], Slopes]


@attrs.define(eq=False)
class Effect:
    coefficients: Floats
    """Outputs x features."""
    scale: float
    """Times the design's variances, those of the prior."""
    is_kept: bool = False
    is_tuned: bool = True
    freedom: float = 0.0
    """The number of its coefficients that the data determines."""


@attrs.define(eq=False)
class Regression:
    """With several outputs, only their differences count, as in a softmax."""

    design: Design
    outputs: int = 1
    effects: dict[Block, Effect] = attrs.Factory(dict)

    def keep(self, block: Block, scale: float, is_tuned: bool = False) -> None:
        zeros = np.zeros((self.outputs, len(self.design.variances(block))))
        self.effects[block] = Effect(zeros, scale, True, is_tuned)

    @property
    def coefficients(self) -> dict[Block, Floats]:
        return {block: effect.coefficients for block, effect in self.effects.items()}

    @property
    def freedom(self) -> float:
        return sum(effect.freedom for effect in self.effects.values())

    @property
    def has_grown(self) -> bool:
        return not all(effect.is_kept for effect in self.effects.values())

    @property
    def free_share(self) -> float:
        return max(self.outputs - 1, 1) / self.outputs

    def fitted(self) -> Floats:
        """Outputs x rows."""
        dense, total = self._dense(), np.zeros((self.outputs, len(self.design.given)))
        for block, own in self.coefficients.items():
            if block in dense:
                total += own @ self.design.features(block)
            else:
                total += (self.design.hats(block) @ (self.design.table(block) @ own.T)).T
        return total

    def step(self, likelihood: Likelihood, cost: float | None, is_quadratic: bool) -> bool:
        """Add the blocks that gain over `cost`, tune the priors, and go to the posterior's mode.

        Returns whether any block was added.
        """
        before = set(self.effects)
        system = _System(self, self._dense(), likelihood(self.fitted()))
        if cost is not None:
            system.grow(cost)
        system.tune()
        if is_quadratic and len(system.blocks) == len(self.effects):
            for block, span in system.spans():
                self.effects[block].coefficients = system.mode[:, span]
        else:
            system.descend(likelihood)
        return not before.issuperset(self.effects)

    def _dense(self) -> list[Block]:
        room = min(MAX_DENSE_CELLS / len(self.design.given), (MAX_GRAM_CELLS / self.outputs) ** 0.5)
        blocks = [block for block in self.effects if not self.design.is_sparse(block)]
        ends = np.cumsum([self.effects[block].coefficients.shape[1] for block in blocks])
        return blocks[: max(1, np.searchsorted(ends, room, side="right"))]


class _System:
    """The normal equations of each output about the present fit, for the dense blocks."""

    def __init__(self, regression: Regression, blocks: list[Block], slopes: Slopes) -> None:
        self.regression, self.design, self.effects = (
            regression,
            regression.design,
            regression.effects,
        )
        self.blocks, self.slopes = blocks, slopes
        self.features = np.vstack([self.design.features(block) for block in blocks])
        self.gram = self._squares(self.features)
        self.start = np.hstack([self.effects[block].coefficients for block in blocks])
        self.moments = slopes.first @ self.features.T + _times(self.gram, self.start)
        self._solve()

    def spans(self) -> Iterator[tuple[Block, slice]]:
        end = 0
        for block in self.blocks:
            start, end = end, end + self.effects[block].coefficients.shape[1]
            yield block, slice(start, end)

    def _squares(self, features: Floats) -> Floats:
        rooted = (features * roots for roots in np.sqrt(self.slopes.second))
        return np.array([each @ each.T for each in rooted])

    def _precisions(self, block: Block) -> Floats:
        precisions = 1 / (self.effects[block].scale * self.design.variances(block))
        return np.asarray(precisions + RIDGE * self.gram[:, 0, 0].max() * (block != ()))

    def _solve(self) -> None:
        self.precisions = np.concatenate([self._precisions(block) for block in self.blocks])
        self.covariance = np.linalg.inv(self.gram + np.diag(self.precisions))
        self.mode = _times(self.covariance, self.moments)

    def _diagonal(self, block: Block) -> tuple[Floats, Floats]:
        """Outputs x features: the likelihood's slopes, and its curvatures or a little more."""
        hats, table = self.design.hats(block).T, self.design.table(block).T
        first, second = hats @ self.slopes.first.T, hats @ self.slopes.second.T
        return (table @ first).T, (table**2 @ second.clip(0)).T

    def grow(self, cost: float) -> None:
        found = [each for each in self._screened() if each[0] > SCREENED_SHARE * cost]
        trials = sorted(found, reverse=True)[:MAX_TRIALS]
        # Straight products go first, or a curved one would take their place.
        for gain, scale, block in sorted(
            trials, key=lambda each: any(p.is_curved for p in each[2])
        ):
            if not self.design.is_sparse(block):
                self._try(block, cost)
            elif gain > cost:
                zeros = np.zeros((len(self.mode), len(self.design.variances(block))))
                self.effects[block] = Effect(zeros, scale)

    def _screened(self) -> Iterator[tuple[float, float, Block]]:
        """About what each block that is not yet chosen would gain, and under which scale."""
        design = self.design
        lines = [part for (part,) in design.lines]
        curves = [Part(part.parent, True) for part in lines if design.parents[part.parent].curves]
        # A number with no line of its own, as in a spread, enters as a curve or not at all.
        for part in [*curves, *(part for part in lines if Part(part.parent, True) not in curves)]:
            if (part,) not in self.effects:
                yield *self._evidence(*self._diagonal((part,)), design.variances((part,))), (part,)

        strengths = dict.fromkeys([part.parent for part in lines], 0.0)
        for block, span in self.spans():
            for part in block:
                strengths[part.parent] += float(np.sum(self.mode[:, span] ** 2))
        narrow = [part.parent for part in lines if not design.is_sparse((part,))]
        paired = sorted(sorted(narrow, key=lambda each: -strengths[each])[:MAX_PAIRED_PARENTS])
        if len(paired) < 2:
            return
        parts = [part for part in [*lines, *curves] if part.parent in paired]
        own = [design.features((part,))[:SCREENED_FEATURES] for part in parts]
        ends, features = np.cumsum([0, *map(len, own)]), np.vstack(own)
        spans = dict(zip(parts, map(slice, ends, ends[1:]), strict=True))
        squares = features**2
        first = np.array([(features * each) @ features.T for each in self.slopes.first])
        second = np.array([(squares * each) @ squares.T for each in self.slopes.second])
        for pair in combinations(paired, 2):
            curved = tuple(Part(parent, Part(parent, True) in spans) for parent in pair)
            for block in {tuple(map(Part, pair)), curved} - self.effects.keys():
                one, other = (design.functions(p).variances[:SCREENED_FEATURES] for p in block)
                cells = (each[:, spans[block[0]], spans[block[1]]] for each in (first, second))
                slopes, curvatures = (each.reshape(len(first), -1) for each in cells)
                yield *self._evidence(slopes, curvatures, np.outer(one, other).ravel()), block

    def _evidence(
        self, slopes: Floats, curvatures: Floats, variances: Floats | float
    ) -> tuple[float, float]:
        """The most that uncorrelated features add to the log evidence, and the scale for that."""
        curvatures, squares = (curvatures * variances).ravel(), (slopes**2 * variances).ravel()
        scales = SCALES[:, None] / (curvatures.max() or 1)
        gains = (squares / (1 / scales + curvatures) - np.log1p(scales * curvatures)).sum(axis=1)
        return gains.max() / 2 * self.regression.free_share, scales[gains.argmax(), 0]

    def _try(self, block: Block, cost: float) -> None:
        features, roots = self.design.features(block), np.sqrt(self.design.variances(block))
        own = self._squares(features)
        cross = np.array([(features * each) @ self.features.T for each in self.slopes.second])
        slopes = self.slopes.first @ features.T
        novel = (own - cross @ self.covariance @ cross.mT) * np.outer(roots, roots)
        curvatures, directions = np.linalg.eigh(novel)
        along = _times(directions.mT, (slopes - _times(cross, self.mode - self.start)) * roots)
        is_real = curvatures > 1e-9 * own.max()  # the rest is rounding error
        gain, scale = self._evidence(along * is_real, curvatures * is_real, 1.0)
        if gain > cost:
            self.effects[block] = Effect(np.zeros(slopes.shape), scale)
            self.blocks.append(block)
            self.features = np.vstack([self.features, features])
            self.gram = np.block([[self.gram, cross.mT], [cross, own]])
            self.moments = np.hstack([self.moments, slopes + _times(cross, self.start)])
            self.start = np.hstack([self.start, np.zeros(slopes.shape)])
            self._solve()

    def tune(self) -> None:
        """MacKay's updates. A block goes if the others have come to do its work."""
        sparse = {
            block: self._diagonal(block) for block in self.effects if block not in self.blocks
        }
        tuned = {block: effect for block, effect in self.effects.items() if effect.is_tuned}
        for _ in range(TUNINGS if tuned else 0):
            squares = self._squared_coefficients(sparse)
            kept = [block for block, effect in tuned.items() if effect.is_kept]
            common = (sum(map(squares.__getitem__, kept)) + 0.1) / (
                sum(tuned[block].freedom for block in kept) + 1
            )
            for block, effect in tuned.items():
                pooling = POOLING if effect.is_kept else 1e-6
                effect.scale = (squares[block] + pooling * common) / (effect.freedom + pooling)
            self._solve()
        while self._drop_weakest():
            self._solve()
        self._squared_coefficients(sparse)

    def _squared_coefficients(
        self, sparse: dict[Block, tuple[Floats, Floats]]
    ) -> dict[Block, float]:
        """Of each block, in units of its variances. This also sets each block's freedom."""
        spreads = self.covariance.diagonal(axis1=1, axis2=2)
        posteriors = {block: (self.mode[:, at], spreads[:, at]) for block, at in self.spans()}
        for block, (first, second) in sparse.items():
            spread = 1 / (second + self._precisions(block))
            posteriors[block] = (first + second * self.effects[block].coefficients) * spread, spread
        for block, (_, spread) in posteriors.items():
            determined = (1 - spread * self._precisions(block)).clip(0).sum()
            self.effects[block].freedom = float(determined) * self.regression.free_share
        return {
            block: float((mode**2 / self.design.variances(block)).sum())
            for block, (mode, _) in posteriors.items()
        }

    def _drop_weakest(self) -> bool:
        def gain(span: slice) -> float:  # by Savage and Dickey's ratio
            roots = np.sqrt(self.precisions[span])
            covariance = self.covariance[:, span, span] * np.outer(roots, roots)
            mode = (self.mode[:, span] * roots)[..., None]
            squares = (mode * np.linalg.solve(covariance, mode)).sum()
            return float(squares + np.linalg.slogdet(covariance)[1].sum()) / 2

        spans = {block: span for block, span in self.spans() if not self.effects[block].is_kept}
        least, block = min(((gain(span), block) for block, span in spans.items()), default=(0, ()))
        if not block or least * self.regression.free_share > LATER_COST / 2:
            return False
        rest = np.delete(np.arange(len(self.features)), spans[block])
        self.features, self.gram = self.features[rest], self.gram[:, rest][:, :, rest]
        self.moments, self.start = self.moments[:, rest], self.start[:, rest]
        self.blocks.remove(block)
        del self.effects[block]
        return True

    def descend(self, likelihood: Likelihood) -> None:
        """L-BFGS, in coordinates in which the posterior is about round."""
        design, width = self.design, len(self.features)
        sparse = [block for block in self.effects if block not in self.blocks]
        starts = [self.start, *(self.effects[block].coefficients for block in sparse)]
        ends, start = np.cumsum([each.shape[1] for each in starts]), np.hstack(starts)
        spans = dict(zip(sparse, map(slice, ends, ends[1:]), strict=True))
        precisions = np.concatenate([self.precisions, *map(self._precisions, sparse)])
        curvatures = np.hstack([self.start[:, :0], *(self._diagonal(each)[1] for each in sparse)])
        units = (curvatures + precisions[width:]) ** -0.5
        roots = np.linalg.inv(np.linalg.cholesky(self.gram + np.diag(self.precisions)))

        def scaled(vectors: Floats, by: Floats) -> Floats:
            return np.hstack([_times(by, vectors[:, :width]), units * vectors[:, width:]])

        def loss(step: Floats) -> tuple[float, Floats]:
            point = start + scaled(step.reshape(start.shape), roots.mT)
            fitted = point[:, :width] @ self.features
            for block, span in spans.items():
                fitted += (design.hats(block) @ (design.table(block) @ point[:, span].T)).T
            value, first, _ = likelihood(fitted)
            others = ((first @ design.hats(block)) @ design.table(block) for block in sparse)
            gradient = precisions * point - np.hstack([first @ self.features.T, *others])
            return (precisions * point**2).sum() / 2 - value, scaled(gradient, roots).ravel()

        options = {"maxiter": MAX_ITERATIONS, "gtol": TOLERANCE, "ftol": 1e-12}
        found = scipy.optimize.minimize(
            loss, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options
        )
        point = start + scaled(found.x.reshape(start.shape), roots.mT)
        for block, span in [*self.spans(), *spans.items()]:
            self.effects[block].coefficients = point[:, span]


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray((matrices @ vectors[..., None])[..., 0])
