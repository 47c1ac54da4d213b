"""What a table holds."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self, TypeAlias, TypeVar

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from edakit.arrays import Flags, Floats, Integers
from edakit.dag import Clusters
from problems.bayesnet.data.coding import UNKNOWN
from problems.bayesnet.data.options import MAX_STATES
from problems.bayesnet.data.skips import NOT_APPLICABLE, Skip
from problems.bayesnet.data.time.clock import Timing
from problems.bayesnet.data.time.timeline import Timeline
from problems.sheets import Decision, check_names

Labels: TypeAlias = tuple[tuple[Any, ...], ...]

AnyTable = TypeVar("AnyTable", bound="TableModel")


def _same_array(one: NDArray[Any] | None, other: NDArray[Any] | None) -> bool:
    if one is None or other is None:
        return one is other
    return np.array_equal(one, other, equal_nan=True)


_SAME_ARRAY = attrs.cmp_using(_same_array, require_same_type=False)


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(names)


def _states(states: Iterable[Iterable[str]]) -> tuple[tuple[str, ...], ...]:
    return tuple(map(tuple, states))


def _decisions(decisions: Iterable[Decision]) -> tuple[Decision, ...]:
    return tuple(decisions)


def _indices(indices: Iterable[int]) -> tuple[int, ...]:
    return tuple(sorted(set(map(int, indices))))


def _whole_numbers(name: str, values: ArrayLike, least: int, most: int) -> NDArray[Any]:
    array = np.asarray(values)
    if array.size and (array.dtype.kind not in "biu" or array.min() < least or array.max() > most):
        raise ValueError(f"{name} must be whole numbers from {least} to {most:,}")
    return array


def _codes(codes: ArrayLike) -> NDArray[np.int16]:
    return np.ascontiguousarray(_whole_numbers("codes", codes, UNKNOWN, MAX_STATES - 1), np.int16)


def _counts(counts: ArrayLike | None) -> Integers | None:
    return None if counts is None else _whole_numbers("counts", counts, 0, 2**53).astype(np.int64)


def _floats(numbers: ArrayLike | None) -> Floats | None:
    return None if numbers is None else np.asarray(numbers, np.float64)


@attrs.frozen(repr=False, unsafe_hash=False)
class TableModel:
    """The cells, and what follows from them. `Table` adds reading and writing."""

    names: tuple[str, ...] = attrs.field(converter=_names)
    states: tuple[tuple[str, ...], ...] = attrs.field(converter=_states)
    codes: NDArray[np.int16] = attrs.field(converter=_codes, eq=_SAME_ARRAY)
    counts: Integers | None = attrs.field(default=None, converter=_counts, eq=_SAME_ARRAY)
    decisions: tuple[Decision, ...] = attrs.field(default=(), converter=_decisions, eq=False)
    source: str | None = attrs.field(default=None, eq=False)
    """The file that it was read from, if any."""
    values: Floats | None = attrs.field(
        default=None, kw_only=True, converter=_floats, eq=_SAME_ARRAY
    )
    """Rows x measurements, in the order of `measured`. NaN is unknown, and infinity skipped."""
    ordered: tuple[int, ...] = attrs.field(default=(), kw_only=True, converter=_indices)
    """The variables whose states run from lowest to highest."""
    weights: Floats | None = attrs.field(
        default=None, kw_only=True, converter=_floats, eq=_SAME_ARRAY
    )
    """As a survey has them: only their ratios matter."""
    subjects: Integers | None = attrs.field(default=None, kw_only=True, eq=_SAME_ARRAY)
    """For each row, the number of the person or unit that it is about, if rows share them."""
    interventions: Flags | None = attrs.field(default=None, kw_only=True, eq=_SAME_ARRAY)
    """Rows x variables: the cells that an experiment set, whatever their causes."""
    lines: Integers | None = attrs.field(default=None, kw_only=True, eq=False)
    """For each row, its line in the file or its row in the frame, counting from 1."""
    identifiers: Integers | None = attrs.field(default=None, kw_only=True, eq=False)
    """For each row, a number for what it had in the identifier columns that were left out."""
    repeats: int = attrs.field(default=1, kw_only=True, eq=False)
    """How many equal rows are suspected to be copies of one. Only the score heeds it."""
    serial: Clusters | None = attrs.field(default=None, kw_only=True, eq=False)
    """How far rows depend on their neighbours, if they do. Likewise."""
    _labels: Labels | None = attrs.field(default=None, kw_only=True, eq=False)
    copies: int = attrs.field(default=1, kw_only=True)
    """How often each observation is in the table, if its blanks were filled in several ways."""
    skips: tuple[Skip, ...] = attrs.field(default=(), kw_only=True)
    """The rules by which questions were skipped. A skipped category's last state says so."""
    timeline: Timeline | None = attrs.field(default=None, kw_only=True, eq=False)
    """If the rows are in time: which columns are lags, and which are terms of the clock."""
    timing: Timing | None = attrs.field(default=None, kw_only=True, eq=False)
    """When each row was, if all were kept because they were read like a dynamic network."""

    def __attrs_post_init__(self) -> None:
        check_names(self.names, "the table")
        if self.codes.shape[1:] != (len(self.names),) or len(self.states) != len(self.names):
            raise ValueError(
                "a table needs one name, list of states and column of codes a variable"
            )
        if self.counts is not None and self.counts.shape != (len(self.codes),):
            raise ValueError("a table needs one count for each row")
        if self.weights is not None and not (
            self.weights.shape == (len(self.codes),)
            and (np.isfinite(self.weights) & (self.weights > 0)).all()
        ):
            raise ValueError("a table needs one weight above 0 for each row")
        if self.interventions is not None and self.interventions.shape != self.codes.shape:
            raise ValueError("interventions must have a flag for each cell")
        limits = np.maximum(self.sizes, 1)
        if self.codes.max(initial=0) >= limits.min(initial=MAX_STATES):
            for column in np.flatnonzero(self.codes.max(axis=0) >= limits):
                raise ValueError(f"column {self.names[column]!r} has a code beyond its last state")
        values = np.empty((len(self.codes), 0)) if self.values is None else self.values
        is_known = self.is_complete or self.codes[:, self.measured] != UNKNOWN
        if (
            values.shape != (len(self.codes), len(self.measured))
            or ((values > -np.inf) != is_known).any()
        ):
            raise ValueError("values must hold a number for each known cell of each measurement")

    @classmethod
    def of_numbers(cls, names: Iterable[str], values: ArrayLike) -> Self:
        """A table in which every column is a measurement."""
        if np.isinf(values).any():
            raise ValueError("values must hold a number for each known cell of each measurement")
        codes = np.where(np.isnan(values), np.int16(UNKNOWN), np.int16(0))
        return cls(names, [()] * codes.shape[1], codes, values=values)

    @property
    def labels(self) -> Labels:
        """Each of `states` as the data had it: 1 and True are not "1" and "True"."""
        return self._labels or self.states

    @cached_property
    def sizes(self) -> Integers:
        """The number of states of each variable; 0 for a measurement."""
        return np.array([len(states) for states in self.states], np.int64)

    @cached_property
    def measured(self) -> Integers:
        """The variables that are measurements."""
        return np.flatnonzero(self.sizes == 0)

    def numbers(self, variable: int) -> Floats:
        """A measurement's column of `values`."""
        if self.values is None or self.sizes[variable]:
            raise ValueError(f"{self.names[variable]!r} is not a measurement")
        return self.values[:, np.searchsorted(self.measured, variable)]

    def columns(self) -> Floats:
        """Variables x rows: numbers or the indices of states, and NaN for blanks."""
        columns = np.where(self.codes == UNKNOWN, np.nan, self.codes).T
        if self.values is not None:
            columns[self.measured] = self.values.T
        return columns

    @cached_property
    def varies(self) -> Flags:
        """Whether each variable can tell anything about another."""
        if self.answers is not self:
            return self.answers.varies
        varies = self.sizes > 1
        if self.values is not None and len(self.values):
            varies[self.measured] = np.fmax.reduce(self.values) > np.fmin.reduce(self.values)
        return varies

    @cached_property
    def is_complete(self) -> bool:
        """Whether no cell is unknown."""
        return bool(self.codes.min(initial=0) != UNKNOWN)

    @cached_property
    def can_skip(self) -> Flags:
        """Whether each variable can be "not applicable"."""
        can_skip = np.isin(np.arange(len(self.names)), [skip.variable for skip in self.skips])
        if self.values is not None:
            can_skip[self.measured] |= (self.values == NOT_APPLICABLE).any(axis=0)
        return can_skip

    @cached_property
    def applies(self) -> Flags:
        """Rows x variables: all cells but those of skipped questions."""
        applies = self.codes != np.where(self.can_skip, self.sizes - 1, MAX_STATES)
        if self.values is not None:
            applies[:, self.measured] = self.values != NOT_APPLICABLE
        return np.asarray(applies)

    @cached_property
    def is_natural(self) -> Flags:
        """Rows x variables: the cells that follow from their parents, as nobody set them."""
        is_set = self.interventions
        return np.broadcast_to(True, self.codes.shape) if is_set is None else ~is_set

    @cached_property
    def experiments(self) -> dict[tuple[int, ...], Integers]:
        """The rows for each choice of variables that were set together, which may be none."""
        if self.interventions is None:
            return {}
        packed = np.packbits(self.interventions, axis=1)
        _, numbers, sizes = np.unique(packed, axis=0, return_inverse=True, return_counts=True)
        groups = np.split(np.argsort(numbers.ravel(), kind="stable"), sizes.cumsum()[:-1])
        return {
            tuple(np.flatnonzero(self.interventions[rows[0]]).tolist()): rows for rows in groups
        }

    @property
    def answers(self) -> Self:
        """The table with a blank for each skipped cell, and with no state or rule for them."""
        return self._answers if self.can_skip.any() else self

    @cached_property
    def _answers(self) -> Self:
        ends, values = self.sizes - self.can_skip, self.values
        return attrs.evolve(
            self,
            states=[own[:end] for own, end in zip(self.states, ends, strict=True)],
            labels=tuple(own[:end] for own, end in zip(self.labels, ends, strict=True)),
            codes=np.where(self.applies, self.codes, UNKNOWN),
            values=None if values is None else np.where(values == NOT_APPLICABLE, np.nan, values),
            skips=(),
        )

    @property
    def row_counts(self) -> Integers:
        """`counts`, or 1 for each row."""
        return np.ones(len(self.codes), np.int64) if self.counts is None else self.counts

    @property
    def rows(self) -> int:
        """The number of observations."""
        return (len(self.codes) if self.counts is None else int(self.counts.sum())) // self.copies

    @cached_property
    def row_weights(self) -> Floats:
        """What each row is worth. They add up to `sample_size`."""
        counts = self.row_counts / self.copies
        if self.weights is None:
            return counts
        weights = self.weights / self.weights.max()
        return np.asarray(counts * weights * (counts @ weights) / (counts @ weights**2))

    @property
    def sample_size(self) -> float:
        """`rows`; or with weights, Kish's effective sample size, which is never more."""
        return float(self.row_weights.sum())

    def take(self, rows: Integers | Flags) -> Self:
        """Some of the rows."""
        parts = {
            "counts": self.counts,
            "values": self.values,
            "weights": self.weights,
            "subjects": self.subjects,
            "interventions": self.interventions,
            "lines": self.lines,
            "identifiers": self.identifiers,
        }
        taken: dict[str, Any] = {
            name: part[rows] for name, part in parts.items() if part is not None
        }
        return attrs.evolve(self, codes=self.codes[rows], **taken)

    def __repr__(self) -> str:
        return f"<Table of {self.rows:,} rows and {len(self.names):,} columns>"
