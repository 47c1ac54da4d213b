"""The model of PBIL and UMDA: independent variables."""

from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import attrs
import numpy as np

from edakit.arrays import Floats, Integers, Solutions, Words
from edakit.checks import number
from edakit.compiled import draw, kernel, streams
from edakit.models.categorical.marginals import frequencies
from edakit.models.drawing.probabilities import draw_probabilities
from edakit.models.numeric.fitted import IndependentGaussian
from edakit.models.shares.dirichlet import Dirichlet
from edakit.models.shares.inclusion import InclusionVector
from edakit.parallel import split_rows
from edakit.spaces import BoxSpace, LabelSpace, Simplex, Space, Subset
from edakit.storage import stored

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Margin: TypeAlias = float | Literal["auto"]


@stored("probability-vector", version_1="edakit.models.probability_vector:Vector")
class Vector(NamedTuple):
    probabilities: Floats
    sizes: Integers
    template: Solutions  # no rows: it carries the space's integer type


@attrs.frozen(eq=False)
class FittedVector:
    """`model["depth"]` gives a variable's probabilities, in the order of its labels."""

    space: LabelSpace
    probabilities: Floats

    def __getitem__(self, name: str | int) -> Floats:
        variable = self.space.index(name)
        return self.probabilities[variable, : self.space.sizes[variable]]

    def likeliest(self) -> Any:
        """The solution of highest probability, in the form that the objective gets."""
        return self.space.decode(self.probabilities.argmax(axis=1))

    def plot(self, axes: "Axes | None" = None) -> "Figure":
        """Draws the probabilities, on `axes` or on a new figure, and returns the figure."""
        return draw_probabilities(self.space, self.probabilities, axes)


class Independent:
    """A model that has probabilities for each variable. A subclass adds the update."""

    def start(self, space: LabelSpace, prior: Floats) -> Vector:
        return Vector(prior, space.sizes, np.empty((0, len(space)), space.dtype))

    def sample(self, vector: Vector, count: int, rng: np.random.Generator) -> Solutions:
        variables, labels = vector.probabilities.shape
        solutions = np.empty((count, variables), vector.template.dtype)
        seeds = streams(rng, count)
        bounds = _bounds(vector.probabilities)
        fill = _draw_bits if labels == 2 else _draw_labels
        split_rows(lambda rows: fill(bounds, seeds[rows], solutions[rows]), count, variables // 4)
        return solutions

    def marginals(self, vector: Vector) -> Floats:
        return vector.probabilities

    def blend(self, vector: Vector, variables: Integers, targets: Floats, share: float) -> Vector:
        new = vector.probabilities.copy()
        new[variables] = (1 - share) * new[variables] + share * targets
        return vector._replace(probabilities=new)

    def inspect(self, vector: Vector, space: LabelSpace) -> FittedVector:
        return FittedVector(space, vector.probabilities.copy())


def check_margin(model: Any, field: "attrs.Attribute[Any]", margin: Any) -> None:
    if margin != "auto":
        number(0, 0.5)(model, field, margin)


def with_margin(vector: Vector, probabilities: Floats, margin: Margin) -> Vector:
    """The vector with these probabilities, which are first kept within the margin, in place."""
    if width := min(1 / len(probabilities), 0.5) if margin == "auto" else margin:
        keep_margin(probabilities, vector.sizes, float(width))
    return Vector(probabilities, vector.sizes, vector.template)


@attrs.frozen
class ProbabilityVector(Independent):
    """Independent variables, whose probabilities move towards the selected frequencies.

    Args:
        learning_rate: The share of the way that they move in each generation.
        margin: Keeps them from certainty. A bit stays in [margin, 1 - margin], and each of r
            labels keeps margin / (r - 1). "auto" is one over the number of variables.
    """

    learning_rate: float = attrs.field(default=0.1, validator=number(0, 1, above=True))
    margin: Margin = attrs.field(default=0.0, validator=check_margin)

    def suited_to(self, space: Space) -> Any:
        """PBIL and UMDA have a model of independent variables for each kind of space."""
        if isinstance(space, Subset):
            margin = 1 if self.margin == "auto" else self.margin * space.free
            return InclusionVector(self.learning_rate, margin)
        if isinstance(space, Simplex):
            return Dirichlet(self.learning_rate)
        return IndependentGaussian(self.learning_rate) if isinstance(space, BoxSpace) else self

    def update(self, vector: Vector, selected: Solutions, rng: np.random.Generator) -> Vector:
        old = vector.probabilities
        new = old + self.learning_rate * (frequencies(selected, old.shape[1]) - old)
        return with_margin(vector, new, self.margin)


@kernel
def _bounds(probabilities: Floats) -> Words:
    """Running totals on a scale of 2**32, as labels x variables. The last is exactly 2**32."""
    variables, labels = probabilities.shape
    bounds = np.empty((labels, variables), np.uint64)
    for variable in range(variables):
        total = running = 0.0
        for label in range(labels):
            total += probabilities[variable, label]
        for label in range(labels):
            running += probabilities[variable, label]
            bounds[label, variable] = np.uint64(running / total * 2.0**32)
    return bounds


@kernel
def _draw_bits(bounds: Words, seeds: Words, solutions: Solutions) -> None:
    for row in range(len(solutions)):
        seed = seeds[row, 0]
        for variable in range(solutions.shape[1]):
            solutions[row, variable] = draw(seed, variable) >= bounds[0, variable]


@kernel
def _draw_labels(bounds: Words, seeds: Words, solutions: Solutions) -> None:
    for row in range(len(solutions)):
        for variable in range(solutions.shape[1]):
            drawn = draw(seeds[row, 0], variable)
            label = 0
            while drawn >= bounds[label, variable]:
                label += 1
            solutions[row, variable] = label


@kernel
def keep_margin(probabilities: Floats, sizes: Integers, margin: float) -> None:
    """Raise rare labels to their floor, at the cost of what the others have above theirs."""
    for variable in range(len(sizes)):
        size = sizes[variable]
        if size == 1:
            continue
        floor = margin / (size - 1)
        above = 0.0
        for label in range(size):
            above += max(probabilities[variable, label] - floor, 0.0)
        scale = (1 - size * floor) / above if above > 0 else 0.0
        for label in range(size):
            excess = max(probabilities[variable, label] - floor, 0.0)
            probabilities[variable, label] = floor + excess * scale
