"""What a network answers with."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, TypeAlias

import attrs
import numpy as np

from edakit.arrays import Flags, Floats
from problems.bayesnet.inference.shapes import Normals, Points, Stretched
from problems.sheets import listed

Edges: TypeAlias = tuple[tuple[str, str], ...]


class AnswerWarning(UserWarning):
    """An answer rests on sampling, on extrapolation, or on an edge's unsure direction."""


class Chances(dict[Any, float]):
    """The answer about a category: a dict from each label to its probability."""

    error: float = 0.0
    """The largest standard error of a probability; 0 unless they were sampled."""
    range: dict[Any, tuple[float, float]] | None = None
    """If an intervention depends on `open_edges`, each label's lowest and highest probability."""
    open_edges: Edges = ()
    """The edges of unsure direction whose reversal changes the answer to an intervention."""
    outside: Mapping[str, tuple[float, float]] = MappingProxyType({})
    """The measurements that were given or set outside their data, each with that data's range."""

    def __repr__(self) -> str:
        return f"Chances({super().__repr__()}{_remarks(self)})"


@attrs.define(repr=False)
class Estimate:
    """The answer about a measurement: its distribution, in its own units.

    The mean, the sd and the quantiles are among those to whom the measurement applies, and are NaN
    if it cannot apply.
    """

    mean: float
    """The mean."""
    sd: float
    """The standard deviation."""
    _shape: Normals | Points | Stretched = attrs.field(eq=False)
    error: float = 0.0
    """The standard error of the mean; 0 unless it was sampled."""
    not_applicable: float = 0.0
    """The probability that the measurement does not apply, as when its question is skipped."""
    range: tuple[float, float] | None = None
    """If an intervention depends on `open_edges`, the lowest and highest mean."""
    open_edges: Edges = ()
    """The edges of unsure direction whose reversal changes the answer to an intervention."""
    outside: Mapping[str, tuple[float, float]] = attrs.field(factory=dict)
    """The measurements that were given or set outside their data, each with that data's range."""

    def quantile(self, q: Any) -> Any:
        """Return the value below which the share `q` lies. Several shares give an array."""
        shares = np.asarray(q, np.float64)
        if not ((shares >= 0) & (shares <= 1)).all():
            raise ValueError(f"a quantile must be from 0 to 1, not {q!r}")
        values = self._ask(self._shape.quantile, shares.ravel())
        return values.reshape(shares.shape) if shares.ndim else float(values[0])

    def cdf(self, value: Any) -> Any:
        """Return the probability of at most `value`. Several values give an array."""
        values = np.asarray(value, np.float64)
        shares = self._ask(self._shape.cdf, values.ravel())
        return shares.reshape(values.shape) if values.ndim else float(shares[0])

    def _ask(self, function: Callable[[Floats], Floats], points: Floats) -> Floats:
        return np.full(len(points), np.nan) if np.isnan(self.mean) else function(points)

    def __repr__(self) -> str:
        skipped = f", not_applicable={self.not_applicable:.6g}" if self.not_applicable else ""
        return f"Estimate(mean={self.mean:.6g}, sd={self.sd:.6g}{skipped}{_remarks(self)})"


Answer: TypeAlias = Chances | Estimate


class Joint(dict[tuple[Any, ...], float]):
    """The answer about several variables: a dict from their categories' labels to a probability.

    The labels are in the order of the question. With no category, the one key is `()`.
    """

    estimates: dict[tuple[Any, ...], dict[str, Estimate]]
    """For each possible key, each measurement given those labels."""
    correlations: dict[tuple[Any, ...], Floats]
    """For each possible key, the matrix of two or more measurements, from draws."""
    error: float = 0.0
    """The largest standard error of a probability; 0 unless they were sampled."""
    outside: Mapping[str, tuple[float, float]] = MappingProxyType({})
    """The measurements that were given or set outside their data, each with that data's range."""

    def __repr__(self) -> str:
        return f"Joint({super().__repr__()}, estimates={self.estimates})"


def _remarks(answer: Answer) -> str:
    remarks = [f", error={answer.error:.2g}"] if answer.error > 0 else []
    if answer.range:
        remarks.append(f", range={answer.range}")
    if answer.outside:
        remarks.append(f", outside the data: {', '.join(answer.outside)}")
    return "".join(remarks)


class RowChances(np.ndarray[Any, np.dtype[np.float64]]):
    """Rows x states of a category. An array that is made from it is a plain one."""

    labels: tuple[Any, ...] = ()
    errors: Floats
    """For each row, the largest standard error of a probability; 0 unless it was sampled."""
    outside: Flags
    """For each row, whether it has a measurement outside the network's data."""

    def __new__(
        cls, shares: Floats, labels: Iterable[Any], errors: Floats, outside: Flags
    ) -> "RowChances":
        own = shares.view(cls)
        own.labels, own.errors, own.outside = tuple(labels), errors, outside
        return own

    def of(self, label: Any) -> Floats:
        """One label's probability in each row."""
        if label not in self.labels:
            raise ValueError(
                f"{label!r} is none of the labels {listed(list(map(str, self.labels)), 8)}"
            )
        return np.asarray(self)[:, self.labels.index(label)]

    def to_dict(self) -> dict[Any, Floats]:
        """A column for each label: what a data frame is made from."""
        return dict(zip(self.labels, np.asarray(self).T, strict=True))

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __reduce_ex__(self, protocol: Any) -> Any:
        plain = np.asarray(self)
        if not self.labels:
            return plain.__reduce__()
        return RowChances, (plain, self.labels, self.errors, self.outside)

    def __repr__(self) -> str:
        return f"{np.asarray(self)!r}" + f" with labels {self.labels}" * bool(self.labels)


def chances(labels: Sequence[Any], shares: Iterable[float], error: float = 0.0) -> Chances:
    answer = Chances(zip(labels, shares, strict=True))
    answer.error = error
    return answer
