"""Where a descent stands, and the finite differences that it takes there."""

import math

import attrs
import numpy as np

from edakit.arrays import Floats, Integers
from edakit.spaces.cube import Cube
from edakit.storage import stored

DOUBLE, SINGLE = (float(np.finfo(kind).epsneg) for kind in (np.float64, np.float32))
"""The relative errors that values may have."""

# Lengths in the unit cube.
FIRST_STEP = 0.1  # of a variable
MIN_DIFFERENCE = 1e-12

MIN_RESCALING = 0.1  # of the Hessian, in one update


@stored("descent.merit-search")
@attrs.define
class MeritSearch:
    """The line search under constraints. Its merit is the loss plus penalties."""

    multipliers: Floats
    penalties: Floats
    aimed: Floats
    is_consistent: bool
    """Whether that step meets the linear models of all constraints."""
    promise: float = 0.0
    """The change of the merit that the whole of that step should bring."""
    share: float = 1.0
    excess: float = math.inf
    """How far outside the constraints the trial was that is being corrected."""
    best: tuple[float, Floats, Floats] | None = None
    """The change of the merit, the point and the outputs."""


@stored("descent")
@attrs.define
class Descent:
    """Gradients and the Hessian are in units of `scale`, so that no product overflows."""

    cube: Cube
    spread: Floats
    point: Floats
    moving: Integers
    is_central: bool
    outputs: Floats | None = None
    """The loss at the point, and then its constraints."""
    equalities: int = 0
    precision: float = DOUBLE
    scale: float = 0.0
    slopes: Floats | None = None
    """Outputs x moving variables."""
    hessian: Floats | None = None
    step: Floats | None = None
    """From where the slopes were taken."""
    direction: Floats | None = None
    """During a line search, which tries `length` next."""
    length: float = 1.0
    trials: list[tuple[float, float]] = attrs.Factory(list)
    search: MeritSearch | None = None
    has_gained: bool = False
    has_curvature: bool = False
    null_steps: int = 0
    generations: int = 0
    finished: bool = False

    def along(self, length: float) -> Floats:
        assert self.direction is not None
        point = self.point.copy()
        point[self.moving] += length * self.direction
        return point

    def offsets(self) -> Floats:
        """A row of steps for each side of the differences. One-sided ones point to the centre."""
        assert self.outputs is not None
        cube, spread = self.cube, self.spread[self.moving]
        steps = math.sqrt(self.precision) * spread
        # The error from rounding is to match that from curvature, which a Lagrangian's can hide.
        if self.hessian is not None and len(self.outputs) == 1:
            error = self.precision * abs(self.outputs[0]) / self.scale
            steps = 2 * np.sqrt(error / abs(self.hessian.diagonal()))
        steps = np.fmin(np.fmax(steps, MIN_DIFFERENCE * spread), FIRST_STEP * spread)
        if cube.has_cells:
            steps = np.maximum(steps, cube.cells(self.point)[self.moving])
        inward = np.where(self.point[self.moving] > 0.5, -steps, steps)
        return np.array([inward, -inward] if self.is_central else [inward])

    def differences(self, points: Floats, outputs: Floats) -> Floats:
        """The slopes. A side that has no value is left out, and a variable with neither has 0."""
        assert self.outputs is not None
        count, is_known = len(self.moving), outputs[:, 0] < math.inf
        moves = (points - self.point)[np.arange(len(points)), np.resize(self.moving, len(points))]
        moves = np.where(is_known, moves, 0).reshape(-1, count)
        rises = np.where(is_known, (outputs - self.outputs).T, 0).reshape(-1, *moves.shape)
        spans = abs(moves).sum(axis=0)
        slopes = (np.sign(moves) * rises).sum(axis=1) / np.where(spans > 0, spans, 1)
        self.scale = self.scale or float(abs(slopes[0]).max()) or 1.0
        slopes[0] /= self.scale
        return np.asarray(slopes)

    def first_hessian(self, gradient: Floats) -> Floats:
        first, spread = FIRST_STEP * math.sqrt(len(gradient)), self.spread[self.moving]
        return np.diag((np.linalg.norm(gradient * spread) or 1) / first / spread**2)

    def update_hessian(self, change: Floats, rescales: bool = True) -> None:
        """BFGS. It is slow to lower a curvature, so all are scaled down when one is high."""
        hessian, step = self.hessian, self.step
        assert hessian is not None
        assert step is not None
        if (curvature := step @ change) > 0:
            if rescales:
                hessian *= np.clip(curvature / (step @ hessian @ step), MIN_RESCALING, 1)
            expected = hessian @ step
            hessian += np.outer(change, change / curvature)
            hessian -= np.outer(expected, expected / (step @ expected))

    def refine(self) -> bool:
        """After a failure, hold the whole numbers still, or try other differences, if it can."""
        is_whole, self.direction = self.cube.is_whole[self.moving], None
        if is_whole.any():
            self.moving, self.hessian = self.moving[~is_whole], None
        elif not self.has_gained and self.precision == DOUBLE:
            self.precision, self.hessian = SINGLE, None
            return True
        elif self.is_central:
            return False
        self.is_central = not self.is_central
        return len(self.moving) > 0
