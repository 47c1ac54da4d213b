"""A table of categories: what a network is learned from, and what it samples."""

import os
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from edakit.arrays import Integers
from problems.bayesnet.data.columns import MISSING
from problems.bayesnet.data.encoding import Encoder
from problems.bayesnet.data.frames import frame_sheet
from problems.bayesnet.data.options import MAX_STATES, TableOptions, as_text
from problems.sheets import Decision, Sheet, check_names, read_sheet, write_coded

__all__ = ["MISSING", "Decision", "Table"]

_SAME_ARRAY = attrs.cmp_using(np.array_equal, require_same_type=False)


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(names)


def _states(states: Iterable[Iterable[str]]) -> tuple[tuple[str, ...], ...]:
    return tuple(map(tuple, states))


def _decisions(decisions: Iterable[Decision]) -> tuple[Decision, ...]:
    return tuple(decisions)


def _whole_numbers(name: str, values: ArrayLike, most: float) -> NDArray[Any]:
    array = np.asarray(values)
    if array.size and (array.dtype.kind not in "biu" or array.min() < 0 or array.max() > most):
        raise ValueError(f"{name} must be whole numbers from 0 to {most:,}")
    return array


def _codes(codes: ArrayLike) -> NDArray[np.int16]:
    return np.ascontiguousarray(_whole_numbers("codes", codes, MAX_STATES - 1), np.int16)


def _counts(counts: ArrayLike | None) -> Integers | None:
    return None if counts is None else _whole_numbers("counts", counts, 2**53).astype(np.int64)


@attrs.frozen(repr=False, unsafe_hash=False)
class Table:
    """`codes[row, column]` is an index into `states[column]`.

    With `counts`, each row stands for that many observations.
    """

    names: tuple[str, ...] = attrs.field(converter=_names)
    states: tuple[tuple[str, ...], ...] = attrs.field(converter=_states)
    codes: NDArray[np.int16] = attrs.field(converter=_codes, eq=_SAME_ARRAY)
    counts: Integers | None = attrs.field(default=None, converter=_counts, eq=_SAME_ARRAY)
    decisions: tuple[Decision, ...] = attrs.field(default=(), converter=_decisions, eq=False)
    source: str | None = attrs.field(default=None, eq=False)
    """The file that it was read from, if any."""

    def __attrs_post_init__(self) -> None:
        check_names(self.names, "the table")
        if self.codes.shape[1:] != (len(self.names),) or len(self.states) != len(self.names):
            raise ValueError(
                "a table needs one name, list of states and column of codes a variable"
            )
        if self.counts is not None and self.counts.shape != (len(self.codes),):
            raise ValueError("a table needs one count for each row")
        for column in np.flatnonzero(self.codes.max(axis=0, initial=0) >= self.sizes):
            raise ValueError(f"column {self.names[column]!r} has a code beyond its last state")

    @cached_property
    def sizes(self) -> Integers:
        """The number of states of each variable."""
        return np.array([len(states) for states in self.states], np.int64)

    @property
    def rows(self) -> int:
        """The number of observations."""
        return len(self.codes) if self.counts is None else int(self.counts.sum())

    def __repr__(self) -> str:
        return f"<Table of {self.rows:,} rows and {len(self.names):,} columns>"

    @classmethod
    def read(cls, source: Any, **options: Any) -> "Table":
        """Read a file, a pandas or polars frame, a dict of columns, a 2-D array or a Table.

        The options are those of `TableOptions`. What was decided without one is in `decisions`.
        """
        if isinstance(source, Table) and not options:
            return source
        settings = TableOptions(**options)
        if isinstance(source, str | os.PathLike):
            sheet = read_sheet(source, **settings.for_files())
            if settings.names:
                if len(settings.names) != len(sheet.header):
                    given, found = len(settings.names), len(sheet.header)
                    raise ValueError(f"names has {given} entries, for {found} columns")
                sheet = attrs.evolve(sheet, header=settings.names)
            return cls(*Encoder(sheet, settings).encode(), source=os.fspath(source))
        for option in settings.for_files().keys() - {"decimal"}:
            raise ValueError(f"{option} is an option for files only")
        if isinstance(source, Table):
            return source._recoded(settings)
        sheet, categorical = frame_sheet(source, settings.names)
        sheet = attrs.evolve(sheet, decimal=settings.decimal)
        return cls(*Encoder(sheet, settings, categorical).encode())

    def _recoded(self, settings: TableOptions) -> "Table":
        header = tuple(map(as_text, self.names))
        if settings.like is None:  # states that no row has are kept
            changed = {*settings.bins, *settings.merge_spelling}
            gone = {*settings.missing, *[MISSING] * settings.drop_missing}
            kept = {
                name: [state for state in states if state not in gone]
                for name, states in zip(header, self.states, strict=True)
                if name not in changed
            }
            settings = attrs.evolve(settings, states=kept | settings.states)
        sheet = Sheet(
            source="the table",
            header=header,
            texts=[as_text(state) for states in self.states for state in states],
            cells=np.add(self.codes, np.cumsum(self.sizes) - self.sizes, dtype=np.int32),
            lines=np.arange(1, len(self.codes) + 1),
            line_word="row",
        )
        encoded = Encoder(sheet, settings, range(len(header)), self.counts).encode()
        decisions = dict.fromkeys([*self.decisions, *encoded.decisions])
        return Table(*encoded._replace(decisions=list(decisions)), source=self.source)

    def to_dict(self) -> dict[str, list[str]]:
        """Each column's labels, one an observation: what a `DataFrame` is made from."""
        codes = self._observations()
        return {
            name: np.array(states, object)[codes[:, column]].tolist()
            for column, (name, states) in enumerate(zip(self.names, self.states, strict=True))
        }

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save as .csv or .tsv, with .gz if wished: one line an observation."""
        labels = [["" if state == MISSING else state for state in states] for states in self.states]
        if all(MISSING in states for states in self.states):
            labels[0] = list(self.states[0])  # a row of empty cells would be taken for a gap
        write_coded(path, self.names, labels, self._observations())

    def _observations(self) -> NDArray[np.int16]:
        return self.codes if self.counts is None else np.repeat(self.codes, self.counts, axis=0)
