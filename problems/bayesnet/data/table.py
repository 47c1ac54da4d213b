"""A table of categories and measurements: what a network is learned from, and what it samples."""

import os
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any, TypeAlias

import attrs
import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray

from edakit.arrays import Flags, Floats, Integers
from edakit.dag import Clusters
from problems.bayesnet.data.coding import UNKNOWN
from problems.bayesnet.data.column import MISSING
from problems.bayesnet.data.options import MAX_STATES, TableOptions
from problems.bayesnet.data.reader import Reader
from problems.bayesnet.data.skips import NOT_APPLICABLE, Skip, label_of, rules_of
from problems.bayesnet.data.time.choosing import choose_timeline
from problems.bayesnet.data.time.clock import Timing
from problems.bayesnet.data.time.timeline import Timeline
from problems.bayesnet.data.warning import TableWarning, warn_of
from problems.sheets import (
    Cells,
    Decision,
    Declared,
    LabelCells,
    NumberCells,
    Sheet,
    as_text,
    check_names,
    counted,
    frame_sheet,
    listed,
    number_text,
    read_sheet,
    write_coded,
)

__all__ = ["MISSING", "UNKNOWN", "Decision", "Labels", "Table", "TableWarning"]

Labels: TypeAlias = tuple[tuple[Any, ...], ...]

_BLOCK_ROWS = 16_000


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
class Table:
    """`codes[row, column]` is an index into `states[column]`, or `UNKNOWN` for a blank.

    A measurement has no states. Its numbers are in `values`, and its code is 0 where it has one.
    With `counts`, each row stands for that many observations.
    """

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
    def of_numbers(cls, names: Iterable[str], values: ArrayLike) -> "Table":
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
    def answers(self) -> "Table":
        """The table with a blank for each skipped cell, and with no state or rule for them."""
        return self._answers if self.can_skip.any() else self

    @cached_property
    def _answers(self) -> "Table":
        ends, values = self.sizes - self.can_skip, self.values
        return attrs.evolve(
            self,
            states=[own[:end] for own, end in zip(self.states, ends, strict=True)],
            labels=tuple(own[:end] for own, end in zip(self.labels, ends, strict=True)),
            codes=np.where(self.applies, self.codes, UNKNOWN),
            values=None if values is None else np.where(values == NOT_APPLICABLE, np.nan, values),
            skips=(),
        )

    def _with_skips(self, skips: Iterable[Skip]) -> "Table":
        """With the rules, and a last state for each category that they skip."""
        skips = tuple(skips)
        added = [
            (label_of(rules),) if size and (rules := rules_of(skips, variable)) else ()
            for variable, size in enumerate(self.sizes)
        ]
        return attrs.evolve(
            self,
            states=map(tuple.__add__, self.states, added),
            labels=tuple(map(tuple.__add__, self.labels, added)),
            skips=skips,
        )

    def _marked(self, unread: Collection[int]) -> "Table":
        """With "not applicable" in each blank that a rule covers."""
        codes = self.codes.copy()
        values = None if self.values is None else self.values.copy(order="K")
        for skip in (skip for skip in self.skips if skip.variable not in unread):
            size, source = self.sizes[skip.variable], skip.filter
            cells = self.codes[:, source] if self.sizes[source] else self.numbers(source)
            is_covered = skip.covers(np.where(self.applies[:, source], cells, NOT_APPLICABLE))
            rows = is_covered & (codes[:, skip.variable] == UNKNOWN)
            codes[rows, skip.variable] = max(size - 1, 0)
            if values is not None and not size:
                values[rows, np.searchsorted(self.measured, skip.variable)] = NOT_APPLICABLE
        if np.array_equal(codes, self.codes):
            return self
        return attrs.evolve(self, codes=codes, values=values)._marked(unread)  # for nested rules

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

    def take(self, rows: Integers | Flags) -> "Table":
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

    @classmethod
    def read(cls, source: Any, **options: Any) -> "Table":
        """Read a file, a pandas or polars frame, a dict of columns, a 2-D array or a Table.

        What is decided without an option is kept in `decisions`. A `TableWarning` lists the
        decisions that change data or leave it out.

        Args:
            source: The path or the data.
            **options: Such as `columns`, `categorical`, `bins`, `keep_missing` and `weights`. The
                manual's page on tables describes each.
        """
        if isinstance(source, Table) and not options:
            return source
        settings, path = TableOptions(**options), None
        if isinstance(source, Table) and source.timeline:
            raise ValueError("a table with lags cannot be read again: give its options with time")
        timeline = None if settings.like is None else settings.like.timeline
        hidden = settings.unknown
        if settings.like and timeline:  # a column that is hidden now is known in its lags
            clock, added = timeline.clock, settings.like.names[timeline.present :]
            settings = attrs.evolve(settings, time=clock.column or True, subject=clock.subject)
            settings = attrs.evolve(settings, unknown=added, optional=(*settings.optional, *hidden))
        if isinstance(source, str | os.PathLike):
            reader, path = Reader(_file_sheet(source, settings), settings), os.fspath(source)
        elif for_files := settings.for_files().keys() - {"decimal"}:
            raise ValueError(f"{min(for_files)} is an option for files only")
        elif isinstance(source, Table):
            reader, path = source._reader_for(settings), source.source
        else:
            is_pandas = nw.dependencies.is_pandas_like_dataframe(source)
            index = source.index.names if is_pandas else ()  # where it keeps times
            if settings.time in index and settings.time not in (None, *source.columns):
                source = source.reset_index()
            sheet = frame_sheet(source, settings.names)
            reader = Reader(attrs.evolve(sheet, decimal=settings.decimal), settings)
        variables = reader.encode(timeline and timeline.clock)
        numbers = [each.numbers for each in variables if each.numbers is not None]
        earlier = source.decisions if isinstance(source, Table) else ()
        were_set = {}
        if isinstance(source, Table) and source.interventions is not None:
            were_set = dict(zip(map(as_text, source.names), source.interventions.T, strict=True))
        ordered = [place for place, each in enumerate(variables) if each.coding.is_ordered]
        table = cls(
            [each.name for each in variables],
            [each.coding.states for each in variables],
            _side_by_side([each.codes for each in variables]),
            reader.counts,
            dict.fromkeys([*earlier, *reader.decisions]),
            path,
            values=np.stack(numbers).T if numbers else None,
            ordered=settings.like.ordered if isinstance(settings.like, Table) else ordered,
            weights=reader.weights,
            subjects=reader.subjects,
            interventions=reader.interventions([each.name for each in variables], were_set),
            labels=settings.like.labels
            if settings.like
            else tuple(each.labels for each in variables),
            lines=reader.sheet.lines,
            identifiers=reader.identifiers(
                source.identifiers if isinstance(source, Table) else None
            ),
            skips=tuple(reader.skips) if settings.like else (),
        )
        if reader.skips:
            table = (table if settings.like else table._with_skips(reader.skips))._marked(
                reader.unread
            )
        if reader.timing and timeline:
            columns = timeline.extended(table.columns(), reader.timing)
            columns[np.isin(table.names, hidden)] = np.nan
            table = table._with_columns(columns, timeline=timeline, timing=reader.timing)
        elif reader.timing:
            table = table._with_lags(reader.timing, settings.lags)
        if settings.weights is not None and table.sample_size < table.rows / 2:
            text = f"is so uneven that the rows count as {table.sample_size:,.0f} in the search"
            remark = Decision("weights", text, settings.weights)
            table = attrs.evolve(table, decisions=[*table.decisions, remark])
        warn_of([each for each in table.decisions if each not in earlier], settings)
        return table

    def _with_lags(self, timing: Timing, lags: int | None) -> "Table":
        """The rows that have all their lags, with those and the clock's terms as columns."""
        timeline = choose_timeline(self.columns(), self.sizes > 0, timing, lags)
        sources, terms = [variable for variable, _ in timeline.sources], timeline.terms
        added = [f"{self.names[variable]}[t-{lag}]" for variable, lag in timeline.lagged]
        is_kept = np.all([timing.before(lag) >= 0 for lag in range(timeline.lags + 1)], axis=0)
        text = (
            f"took a step as {timing.clock}, and looked {counted(timeline.lags, 'step')} back; "
            f"used {counted(int((~is_kept).sum()), 'row')} at a start or after a gap only as lags"
        )
        if terms:
            text += f"; allowed for {listed(dict.fromkeys(map(str, terms)))}"
        return self._with_columns(
            timeline.extended(self.columns(), timing),
            names=[*self.names, *added, *(term.name(self.names) for term in terms)],
            states=[*(self.states[each] for each in sources), *(term.states for term in terms)],
            labels=(*(self.labels[each] for each in sources), *(term.states for term in terms)),
            ordered=[place for place, each in enumerate(sources) if each in self.ordered],
            decisions=[*self.decisions, Decision("time", text, timing.clock.column, "lags")],
            timeline=timeline,
        ).take(is_kept)

    def _with_columns(self, columns: Floats, **changes: Any) -> "Table":
        is_measured = np.array([not states for states in changes.get("states", self.states)])
        codes = np.where(np.isnan(columns), UNKNOWN, np.where(is_measured[:, None], 0, columns))
        values = columns[is_measured].T if is_measured.any() else None
        if (were_set := self.interventions) is not None:
            changes["interventions"] = np.pad(were_set, [(0, 0), (0, len(codes) - len(self.names))])
        return attrs.evolve(self, codes=codes.T.astype(np.int16), values=values, **changes)

    def _reader_for(self, settings: TableOptions) -> Reader:
        """Reads this table again. A column stays what it is, unless an option names it."""
        header, answers = tuple(map(as_text, self.names)), self.answers
        if settings.like is None:
            changed = {*settings.bins, *settings.merge_spelling, *settings.numeric}
            gone = {*settings.missing, *[MISSING] * settings.drop_missing}
            named = {name for names in settings.named_columns().values() for name in names}
            states = {  # those that no row has are kept too
                name: [state for state in states if state not in gone]
                for name, states in zip(header, answers.states, strict=True)
                if states and name not in changed
            }
            ordered = {header[place] for place in self.ordered} - {*settings.categorical, *changed}
            skipped = {header[skip.variable] for skip in self.skips}
            numeric = {header[place] for place in self.measured} - named
            ignored = settings.ignore_skips
            may_change = None in settings.bins or settings.keep_missing is True
            settings = attrs.evolve(
                settings,
                states=states | settings.states,
                ignore_skips=ignored is True or [*(ignored or ()), *set(header) - skipped],
                ordered=[*settings.ordered, *ordered],
                numeric=[*settings.numeric, *(() if may_change else numeric)],
            )
        columns = {name: answers._cells(place) for place, name in enumerate(header)}
        sheet = frame_sheet(columns)
        return Reader(sheet, settings, self.counts, self.weights, self.subjects, self)

    def _cells(self, variable: int) -> Cells:
        if not self.sizes[variable]:
            return NumberCells(self.numbers(variable))
        texts = list(map(as_text, self.states[variable]))
        originals = dict(zip(texts, self.labels[variable], strict=True))
        cells = LabelCells(
            ["", *texts], self.codes[:, variable] + 1, Declared.CATEGORIES, originals
        )
        return cells.take(slice(None))

    def to_dict(self) -> dict[str, list[Any]]:
        """Each column's labels or numbers, one an observation: what a `DataFrame` is made from.

        A blank is None among labels. A number that is unknown or not applicable is NaN.
        """
        table, columns = self._observations(), {}
        for place, (name, states) in enumerate(zip(self.names, self.labels, strict=True)):
            labels = np.fromiter([*states, None], object)
            columns[name] = (
                labels[table.codes[:, place]] if states else table.answers.numbers(place)
            ).tolist()
        return columns

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save as .csv or .tsv, with .gz if wished: one line an observation.

        A skipped question is left blank, as in a survey's own file.
        """
        table = self.answers._observations()
        labels = [["" if state == MISSING else state for state in own] for own in table.states]
        codes: NDArray[Any] = table.codes.astype(np.int32 if len(self.measured) else np.int16)
        for place in self.measured:
            distinct, codes[:, place] = np.unique(table.numbers(place), return_inverse=True)
            labels[place] = [number_text(number) for number in distinct[np.isfinite(distinct)]]
        for place, own in enumerate(labels):
            codes[table.codes[:, place] == UNKNOWN, place] = len(own)
            own.append("")
        if all(
            "" in own[:-1] or (codes[:, at] == len(own) - 1).any() for at, own in enumerate(labels)
        ):
            labels[0] = [label or MISSING for label in labels[0]]  # an empty row is taken for a gap
        write_coded(path, self.names, labels, codes)

    def _observations(self) -> "Table":
        if self.counts is None:
            return self
        return attrs.evolve(self, counts=None).take(
            np.repeat(np.arange(len(self.codes)), self.counts)
        )


def _file_sheet(path: str | os.PathLike[str], settings: TableOptions) -> Sheet:
    names, known = settings.names, settings.known_columns()
    sheet = read_sheet(path, totals=False, known=known, **settings.for_files())
    if not names:
        return sheet
    if len(names) != len(sheet.header):
        raise ValueError(f"names has {len(names)} entries, for {len(sheet.header)} columns")
    return attrs.evolve(
        sheet, header=names, has_row_names=False, weights=sheet.weights and names[-1]
    )


def _side_by_side(columns: list[NDArray[np.int16]]) -> NDArray[np.int16]:
    """A block at a time, which stays in the cache while it is transposed."""
    codes = np.empty((len(columns[0]), len(columns)), np.int16)
    for start in range(0, len(codes), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        codes[rows] = np.stack([column[rows] for column in columns]).T
    return codes
